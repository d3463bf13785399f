"""Many points as an image in which a lone outlier still shows."""

from typing import cast

import numpy as np
from PySide6.QtGui import QColor, QImage

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.drawing.screen import Screen

_CELL_PIXELS = 2
_AT_ONCE = 65536  # keeps the work in the processor's cache


def density_image(screen: Screen, x: Floats, y: Floats, colour: str) -> QImage:
    """It covers the view."""
    from pyqtgraph.functions import ndarray_to_qimage  # loaded just after the launch

    across, up = np.maximum(screen.size // _CELL_PIXELS, 1).astype(int)
    per_unit = np.array([across, up]) / (screen.high - screen.low)
    counts = np.zeros((across + 2) * (up + 2), dtype=int)
    for first in range(0, len(x), _AT_ONCE):
        # Points out of view land in a border that is then cut off.
        column, row = (
            np.clip((values[first : first + _AT_ONCE] - low) * scale + 1, 0, cells + 1).astype(
                np.int32
            )
            for values, low, scale, cells in zip(
                (x, y), screen.low, per_unit, (across, up), strict=True
            )
        )
        counts += np.bincount(column * (up + 2) + row, minlength=len(counts))
    inner = counts.reshape(across + 2, up + 2)[1:-1, 1:-1].T[::-1]
    image = np.empty((up, across, 4), dtype=np.uint8)
    tint = QColor(colour)
    image[..., :3] = tint.red(), tint.green(), tint.blue()
    strength = np.log(np.maximum(inner, 1)) / np.log(max(inner.max(), 2))
    image[..., 3] = np.where(inner > 0, 90 + 130 * strength, 0)
    return cast(QImage, ndarray_to_qimage(image, QImage.Format.Format_RGBA8888)).copy()
