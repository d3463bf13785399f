"""The loss as a surface that can be turned, with the paths drawn over it."""

import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QImage,
    QMouseEvent,
    QOpenGLContext,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats, Progress
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.marks import DOTTED_STEPS, brush, pen
from descent_lab.gui.plots.polylines import ink, simplified
from descent_lab.gui.theme import CONTROL, TICK, Theme

if TYPE_CHECKING:
    from descent_lab.gui.plots.surface_mesh import SurfaceMesh

NO_OPENGL = "The 3-D view needs OpenGL, which this display lacks.\nEverything else works."


@cache
def has_opengl() -> bool:
    if QGuiApplication.platformName() in ("offscreen", "minimal"):
        return False
    context = QOpenGLContext()
    return context.create() and context.format().version() >= (2, 1)


def load_opengl(progress: Progress) -> None:
    """The libraries take a third of a second to import, which is best done on a worker thread."""
    with suppress(ImportError, OSError, AttributeError):  # as PyOpenGL fails with no driver
        import_module("descent_lab.gui.plots.surface_mesh")


class Surface(QWidget):
    retitled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.title = "Surface"
        self.relief: SurfaceMesh | None = None
        self._ground_key: object = None
        self._picture: QImage | None = None
        self._held_at: QPointF | None = None
        self.setAccessibleName("Surface of the loss")

    def show_region(self, snapshot: Snapshot, pair: list[int], box: Floats, theme: Theme) -> None:
        self._snapshot, self._pair, self._box, self._theme = snapshot, pair, box, theme
        if not has_opengl() or "descent_lab.gui.plots.surface_mesh" not in sys.modules:
            self.setAccessibleDescription(NO_OPENGL)
            self.update()
            return
        if self.relief is None:
            from descent_lab.gui.plots.surface_mesh import SurfaceMesh

            self.relief = SurfaceMesh()
            self.destroyed.connect(self.relief.view.deleteLater)
        if (key := (snapshot.problem, *pair, *box.flat, theme)) != self._ground_key:
            self._ground_key = key
            with np.errstate(all="ignore"):
                self.relief.shape(snapshot.problem, pair, snapshot.slice_point, box, theme)
            self._photograph()
            kind = "Surface" if snapshot.problem.size == 2 else "Surface of the slice"
            self.title = f"{kind} ({'log height; ' * self.relief.log_height}drag to turn)"
            self.retitled.emit()
        self.update()

    def _photograph(self) -> None:
        """At twice the size, to smooth its edges, unless it is being turned."""
        if self.relief and not self.size().isEmpty():
            sharp = self._held_at is None and self.devicePixelRatio() < 1.5
            image = self.relief.picture(self.size() * (1 + sharp))
            smoothly = Qt.TransformationMode.SmoothTransformation
            self._picture = image.scaled(self.size(), mode=smoothly) if sharp else image
            self.update()

    def turn(self, across: float = 30, up: float = 0) -> None:
        if self.relief:
            self.relief.view.orbit(across, up)
            self._photograph()

    def resizeEvent(self, event: object) -> None:
        self._photograph()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held_at = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held_at is not None:
            moved, self._held_at = event.position() - self._held_at, event.position()
            self.turn(-moved.x() / 2, moved.y() / 2)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held_at = None
        self._photograph()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.relief:
            distance = self.relief.view.opts["distance"] * 0.999 ** event.angleDelta().y()
            self.relief.view.opts["distance"] = min(max(distance, 3), 10)
            self._photograph()

    def pixels(self, places: Floats) -> Floats:
        assert self.relief
        return self.relief.project(places) * [self.width(), self.height()]

    def path_pixels(self, points: Floats, losses: Floats) -> Floats:
        """NaN for what is well outside the box."""
        assert self.relief
        places = self.relief.places(points[:, self._pair], losses)
        places[~(np.abs(places) <= 1.4).all(axis=1)] = np.nan
        return self.pixels(places)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter, np.errstate(all="ignore"):
            if self._picture is None:
                centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), centred, self.accessibleDescription())
                return
            snapshot = self._snapshot
            painter.drawImage(self.rect(), self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_labels(painter)
            if (best := snapshot.best) is not None:
                spot = self.path_pixels(best[None], snapshot.problem.losses(best[None]))
                self._paint_dots(painter, spot, self._theme.text, 4.5)
            for trail in filter(None, (*snapshot.pins, snapshot.preview, snapshot.trail)):
                self._paint_trail(painter, trail, trail is snapshot.trail)

    def _paint_trail(self, painter: QPainter, trail: Trail, current: bool) -> None:
        colour, pixels = self._theme.run(trail.colour), self.path_pixels(trail.points, trail.loss)
        corners = simplified(pixels)
        strokes = np.hstack([corners[:-1], corners[1:]])
        strokes = strokes[np.isfinite(strokes).all(axis=1)]
        heavy = ink(strokes[:, 2:] - strokes[:, :2]) > 12_000
        painter.setPen(pen(colour, 1 if heavy else (2.5 if current else 2) * self._theme.boldness))
        painter.drawLines([QLineF(*stroke) for stroke in strokes.tolist()])
        self._paint_dots(painter, pixels[: DOTTED_STEPS * current], colour, 3)
        self._paint_dots(painter, pixels[-1:], colour, 7 if current else 5)

    def _paint_dots(self, painter: QPainter, pixels: Floats, colour: str, radius: float) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(brush(colour))
        radius *= self._theme.boldness
        for x, y in pixels[np.isfinite(pixels).all(axis=1)].tolist():
            painter.drawEllipse(QPointF(x, y), radius, radius)

    def _paint_labels(self, painter: QPainter) -> None:
        theme, symbols = self._theme, self._snapshot.problem.point_symbols
        for axis, index in enumerate(self._pair):
            ends = self._box[:, axis]
            digits = 3 + int(np.log10(max(np.abs(ends).max() / np.ptp(ends), 1)))
            low, high = (show(value, digits) for value in ends)
            for along, text in ((-0.85, low), (0, symbols[index]), (0.9, high)):
                place = (along, -1.22, 0) if axis == 0 else (-1.3, along, 0)
                x, y = self.pixels(np.array([place], dtype=float))[0]
                painter.setPen(QColor(theme.secondary if along else theme.text))
                painter.setFont(theme.font(TICK if along else CONTROL))
                painter.drawText(
                    QRectF(x - 80, y - 20, 160, 40), Qt.AlignmentFlag.AlignCenter, text
                )
