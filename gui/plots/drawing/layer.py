"""Marks that seldom change, though they lie over some that do."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PySide6.QtGui import QPainter, QPixmap

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.marks import Mark, is_raster


@dataclass(eq=False)
class Layer(Mark):
    """A canvas of its own, painted once on a clear pixmap."""

    canvas: Canvas
    _pixmaps: dict[float, QPixmap] = field(default_factory=dict)

    @cached_property
    def footprint(self) -> Floats:
        parts = (mark.footprint for mark in self.canvas.marks.values())
        return np.vstack([np.empty((0, 2)), *parts])

    def paint(self, painter: QPainter) -> None:
        if not is_raster(painter):
            self.canvas.paint(painter)
            return
        ratio, rect = painter.device().devicePixelRatioF(), self.canvas.screen.rect.toAlignedRect()
        if ratio not in self._pixmaps:
            pixmap = self._pixmaps[ratio] = QPixmap(rect.size() * ratio)
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill("transparent")
            with QPainter(pixmap) as own:
                own.setRenderHint(QPainter.RenderHint.Antialiasing)
                own.translate(-rect.topLeft())
                self.canvas.paint(own)
        painter.drawPixmap(rect.topLeft(), self._pixmaps[ratio])
