"""Keeps the surface quick to turn and sharp when still."""

import math
from collections.abc import Iterator
from time import perf_counter

import numpy as np
from PySide6.QtCore import QObject, QRectF, QTimer, Signal
from PySide6.QtGui import QImage

from descent_lab.gui.plots.drawing.marks import Picture
from descent_lab.gui.plots.surface.camera import Camera
from descent_lab.gui.plots.surface.colouring import Colouring
from descent_lab.gui.plots.surface.heights import HeightField
from descent_lab.gui.plots.surface.raster import Raster

_DRAFT_PIXELS, _MOST_PIXELS = 140_000, 9_000_000
_REST_MS = 70  # with no change, before the sharp picture is begun
_SLICE_SECONDS = 0.005


def _image(raster: Raster) -> QImage:
    height, width = raster.pixels.shape
    return QImage(raster.pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)


class Rendering(QObject):
    """Gives a coarse picture at once, and sharpens it in spare moments."""

    sharpened = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.picture = Picture(QImage(), QRectF(), smooth=True)
        self._work: Iterator[None] = iter(())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._sharpen_a_little)

    @property
    def is_sharp(self) -> bool:
        return not self._timer.isActive()

    def begin(
        self,
        field: HeightField,
        camera: Camera,
        colouring: Colouring,
        rect: QRectF,
        ratio: float,
        at_once: bool,
    ) -> None:
        """`ratio` is the screen's pixels to each of `rect`. With `at_once`, there is no draft."""
        box = np.array([[rect.left(), rect.top()], [rect.right(), rect.bottom()]])
        area = max(rect.width() * rect.height(), 1)

        def render(density: float, most: int, layers: int) -> Iterator[None]:
            raster = Raster(field, camera, colouring, box, min(density, math.sqrt(most / area)))
            yield from raster.fill(layers)
            self.picture.image, self.picture.rect = _image(raster), rect

        # Four samples to each of a coarse screen's pixels smooth the edges.
        self._work = render(ratio if ratio >= 2 else 2 * ratio, _MOST_PIXELS, layers=25)
        for _ in self._work if at_once else render(ratio, _DRAFT_PIXELS, layers=3):
            pass
        if not at_once:
            self._timer.start(_REST_MS)

    def _sharpen_a_little(self) -> None:
        until = perf_counter() + _SLICE_SECONDS
        for _ in self._work:
            if perf_counter() > until:
                self._timer.start(0)
                return
        self.sharpened.emit()
