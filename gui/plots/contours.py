"""Two parameters: contours, the path and the gradient arrow."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QBrush, QPainter, QPainterPath, QPen

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots import levels
from descent_lab.gui.plots.landscape import Landscape, parameter_title
from descent_lab.gui.plots.marks import Screen, brush, pen
from descent_lab.gui.theme import Theme, mix

_ARROW_PIXELS = 52


class Bands(pg.GraphicsObject):
    """Shaded more deeply towards the bottom."""

    def __init__(self) -> None:
        super().__init__()
        self.levels: list[levels.Band] = []
        self._shapes: list[tuple[QPainterPath, QBrush]] = []
        self._pen, self._rect = QPen(), QRectF()

    def draw(self, screen: Screen, bands: list[levels.Band], theme: Theme) -> None:
        self.prepareGeometryChange()
        self.levels, self._shapes, self._pen = bands, [], pen(theme.border, 1)
        self._rect = screen.rect
        for depth, band in enumerate(bands, 1):
            if band.outlines:
                rings = [np.vstack([ring, ring[0]]) for ring in band.outlines]
                points = screen.to_pixels(np.vstack(rings))
                joined = np.ones(len(points), dtype=np.int32)
                joined[np.cumsum([len(ring) for ring in rings]) - 1] = 0
                path = pg.arrayToQPath(*np.ascontiguousarray(points.T), connect=joined)
                self._shapes.append(
                    (path, brush(mix(theme.card, theme.hairline, (depth / len(bands)) ** 1.5)))
                )
        self.update()

    def boundingRect(self) -> QRectF:
        return self._rect

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(self._pen)
        for path, fill in self._shapes:
            painter.setBrush(fill)
            painter.drawPath(path)


class ContourPlot(Landscape):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.pair = [0, 1]
        self._floor: Floats | None = None

    def project(self, trail: Trail) -> Floats:
        return trail.points[:, self.pair]

    def frame(self, snapshot: Snapshot) -> Floats | None:
        problem = snapshot.problem
        if max(self.pair) >= problem.size:
            self.pair = [0, 1]
        held = "start" if problem.best(snapshot.plan.start) is None else "best"
        title = "Contours of the loss" if problem.size == 2 else f"Slice (others at {held})"
        across, up = (parameter_title(problem, index) for index in self.pair)
        self.name(title, across, up)
        region = self.region(snapshot)
        if problem.fit and not problem.scaled:
            return region
        # Both axes are in the same units, so equal curvatures must look equal.
        size = np.maximum([self.view.width(), self.view.height()], 1)
        per_pixel = (region[1] - region[0]) / size
        if per_pixel.max() > 8 * per_pixel.min() and not problem.scaled:
            return region
        return np.asarray(region.mean(axis=0) + np.outer([-0.5, 0.5], size * per_pixel.max()))

    def draw(self, snapshot: Snapshot) -> None:
        theme, problem, pair = self.theme, snapshot.problem, self.pair
        if self.is_stale("bands", (problem, *pair, *snapshot.slice_point)):
            found = levels.bands(
                problem, pair, snapshot.slice_point, self.box, self.screen_map.per_pixel
            )
            self.mark("bands", Bands).draw(self.screen_map, found, theme)
            self.keep_as_picture("bands")
            self._floor = levels.valley_floor(problem, pair, self.box)
        if self._floor is not None:
            self.line("valley floor", self._floor, theme.secondary, 1.2, dashed=True)
            place = self._floor[0] + 0.99 * (self._floor[1] - self._floor[0])
            if self.screen_map.holds(place):
                self.text("valley label", place, "valley floor", theme.secondary, (1, -0.35))
        if (goal := snapshot.best) is not None:
            self.dots("optimum", goal[pair], theme.text, 20, symbol="star")
        here, colour = self.draw_paths(snapshot)[-1], theme.run(snapshot.trail.colour)
        if self.screen_map.holds(here):
            self._draw_next_step(snapshot, here, colour)
        self.current_point(here, colour, glowing=snapshot.phase == "loss")

    def _draw_next_step(self, snapshot: Snapshot, here: Floats, colour: str) -> None:
        theme, screen, details = self.theme, self.screen_map, snapshot.details
        if (ahead := snapshot.next_point) is None:
            return
        ghost = ahead[self.pair]
        unpushed = details.gradient_part() if snapshot.view.split_arrows else None
        if unpushed is not None:
            corner = unpushed[self.pair]
            self.arrow("gradient part", here, corner, theme.text)
            self.arrow("momentum part", corner, ghost, theme.loss)
            self.text("gradient key", screen.low, "→ from the gradient", theme.text, (0, 2))
            self.text("momentum key", screen.low, "→ from momentum", theme.loss, (0, 1))
        else:
            # A fixed length, since the gradient's own units are not those of the axes.
            way = -details.gradient[self.pair] / screen.per_pixel
            tip = here + way / np.hypot(*way) * _ARROW_PIXELS * theme.boldness * screen.per_pixel
            if snapshot.phase == "gradient":
                self.arrow("gradient glow", here, tip, theme.highlight, 10)
            self.arrow("gradient", here, tip, theme.text)
        if snapshot.phase == "update":
            self.dots("ghost glow", ghost, theme.highlight, 30)
        self.dots("ghost", ghost, colour, 13, hollow=True)
