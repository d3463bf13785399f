"""What stays still while the runs move: the surface, its floor and its axes."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.marks import Picture
from descent_lab.gui.plots.surface.axes import SurfaceAxes
from descent_lab.gui.plots.surface.camera import CORNERS, Camera
from descent_lab.gui.plots.surface.heights import HeightField, in_box
from descent_lab.gui.plots.surface.paths import stretches
from descent_lab.gui.theme import Theme, mix

PADDING = 10.0


class Scene:
    """A height field, seen from one viewpoint in a pane of one size."""

    def __init__(
        self,
        field: HeightField,
        camera: Camera,
        titles: Sequence[Axis],
        size: Floats,
        margins: Floats,
        theme: Theme,
    ) -> None:
        """`margins` are the room for labels, as rows (left, top), (right, bottom)."""
        self.field, self._size, self._theme = field, size, theme
        self._rim = field.outline(160)
        self._solid = np.vstack([field.scattered(24), self._rim[in_box(self._rim)], CORNERS])
        post = CORNERS[camera.project(CORNERS)[:, 0].argmin()] * [1, 1, 0] + [0, 0, 1]
        self.camera = camera.fitted(np.vstack([self._solid, post]), size, margins)
        self.axes = SurfaceAxes(field, self.camera, titles, theme)

    @property
    def overflow(self) -> Floats:
        """How far the labels reach into the pane's padding, in the shape of the margins."""
        low, high = self.axes.extent
        return np.asarray(np.maximum(PADDING - np.array([low, self._size - high]), 0))

    @property
    def rect(self) -> QRectF:
        """The whole pixels that the surface and the floor may cover."""
        pixels = self.camera.project(self._solid)
        low = np.clip(np.floor(pixels.min(axis=0)) - 4, 0, self._size)
        high = np.clip(np.ceil(pixels.max(axis=0)) + 4, 0, self._size)
        low[1] = 0  # a narrow peak may stand between the samples
        return QRectF(*low, *(high - low))

    def draw(self, canvas: Canvas, picture: Picture, with_labels: bool) -> None:
        theme, camera = self._theme, self.camera
        self.axes.draw_lines(canvas)
        canvas.add("surface", picture)
        seen = in_box(self._rim) & ~self.field.hides(self._rim, camera.to_eye)
        rim = stretches(camera.project(self._rim), seen[:-1] & seen[1:])
        ink = mix(theme.ramp[-1], theme.text, 0.3) if theme.is_dark else theme.loss
        canvas.line("rim", canvas.screen.to_points(rim), ink, 1 / theme.boldness, opacity=0.85)
        if with_labels:
            self.axes.draw_labels(canvas)
