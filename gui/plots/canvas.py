"""Draws marks by name, reusing their items from one frame to the next."""

from collections.abc import Callable, Hashable, Sequence
from html import escape
from typing import Any, TypeVar

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QGraphicsItem

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.axis import Axis
from descent_lab.gui.plots.marks import Dots, Line, Screen, arrow, brush, pen
from descent_lab.gui.theme import TICK, Theme

Item = TypeVar("Item", bound=QGraphicsItem)


def as_points(points: ArrayLike) -> Floats:
    return np.asarray(points, dtype=float).reshape(-1, 2)


class Canvas(pg.PlotWidget):
    """Marks stack in the order in which they are drawn. One that is not drawn again is hidden."""

    theme: Theme

    def __init__(self, view: pg.ViewBox, axes: Sequence[Axis]) -> None:
        self.view = view
        super().__init__(viewBox=view, axisItems={axis.orientation: axis for axis in axes})
        self.layer = pg.ItemGroup()  # its units are pixels, up and right from the centre
        self.layer.setParentItem(view)
        self.layer.setTransform(QTransform.fromScale(1, -1))
        self.marks: dict[str, Any] = {}
        self.for_export = False
        self._drawn: list[str] = []
        self._keys: dict[str, Hashable] = {}

    def begin_drawing(self) -> None:
        self._drawn, self.screen_map = [], Screen(self.view, self.for_export)
        self.layer.setPos(*(self.screen_map.size / 2))

    def finish_drawing(self) -> None:
        for name, mark in self.marks.items():
            if mark.isVisible() != (name in self._drawn):
                mark.setVisible(name in self._drawn)

    def is_new(self, name: str, key: Hashable) -> bool:
        """Whether `key` differs from the last one given under this name."""
        changed, self._keys[name] = self._keys.get(name) != key, key
        return changed

    def is_stale(self, name: str, key: Hashable) -> bool:
        """For a costly mark that changes only with `key` and the view. If not stale, it is kept."""
        stale = self.is_new(name, (key, self.theme, self.screen_map.key))
        if not stale and name in self.marks:
            self.mark(name, Line)
        return stale

    def mark(self, name: str, make: Callable[[], Item]) -> Any:
        if name not in self.marks:
            self.marks[name] = make()
            self.marks[name].setParentItem(self.layer)
        if self.marks[name].zValue() != len(self._drawn):
            self.marks[name].setZValue(len(self._drawn))
        self._drawn.append(name)
        return self.marks[name]

    def keep_as_picture(self, name: str) -> None:
        """Let Qt reuse a costly mark's pixels from frame to frame."""
        if not self.for_export:
            self.marks[name].setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def line(
        self,
        name: str,
        points: ArrayLike,
        colour: str,
        width: float = 2.5,
        dashed: bool = False,
        separate: bool = False,
    ) -> None:
        line_pen = pen(colour, width * self.theme.boldness, dashed)
        self.mark(name, Line).draw(self.screen_map, as_points(points), line_pen, separate)

    def dots(
        self,
        name: str,
        points: ArrayLike,
        colour: str,
        size: float,
        hollow: bool = False,
        symbol: str = "o",
    ) -> None:
        bold = self.theme.boldness
        edge = pen(self.theme.card, 1.2) if size > 8 and symbol != "x" else pen(colour, 0.5)
        edge = pen(colour, 2 * bold) if hollow else edge
        fill = brush(colour, 0.0 if hollow else 1.0)
        self.mark(name, Dots).draw(
            self.screen_map, as_points(points), size * bold, fill, edge, symbol
        )

    def arrow(self, name: str, tail: Floats, tip: Floats, colour: str, width: float = 2.2) -> None:
        strokes = arrow(self.screen_map, tail, tip, 11 * self.theme.boldness)
        self.line(name, strokes, colour, width, separate=True)

    def text(
        self, name: str, place: ArrayLike, text: str, colour: str, anchor: tuple[float, float]
    ) -> None:
        item = self.mark(name, pg.TextItem)
        if self.is_new(f"text {name}", (text, colour, anchor, self.theme)):
            item.setFont(self.theme.font(TICK))
            item.fill = brush(self.theme.card, 0.75)
            item.setText(text, colour)
            item.setAnchor(anchor)
        item.setPos(*self.screen_map.to_pixels(as_points(place))[0])

    def key(self, entries: Sequence[tuple[str, str]]) -> None:
        """A legend of (name, colour) in the top right corner."""
        item = self.mark("key", pg.TextItem)
        if self.is_new("key", (*entries, self.theme)):
            lines = (
                f'<span style="color:{colour}">■</span> {escape(name[:40])}'
                for name, colour in entries
            )
            item.setFont(self.theme.font(TICK))
            item.fill = brush(self.theme.card, 0.8)
            item.setHtml(f'<div style="color:{self.theme.text}">{"<br>".join(lines)}</div>')
            item.setAnchor((1, 0))
            if not self.for_export:
                item.textItem.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        item.setPos(*(self.screen_map.size / 2))

    def remark(self, text: str, below: bool = False) -> None:
        """A few words along the top edge, or the bottom."""
        screen = self.screen_map
        place = screen.centre[0], (screen.low if below else screen.high)[1]
        self.text("remark", place, text, self.theme.wrong, (0.5, float(below)))

    def current_point(self, place: Floats, colour: str, glowing: bool = False) -> None:
        """The point, or a sign at the edge if it has left the view."""
        screen = self.screen_map
        if glowing:
            self.dots("glow", place, self.theme.highlight, 30)
        if screen.holds(place):
            self.dots("point", place, colour, 14)
            return
        pixel = np.nan_to_num((place - screen.centre) / screen.per_pixel)
        edge = np.clip(pixel, 4 - screen.size / 2, screen.size / 2 - 4)
        tail = edge - 24 * np.sign(pixel - edge)
        self.arrow("beyond", screen.to_points(tail), screen.to_points(edge), colour, 4)
        self.remark("The point is off the chart", below=edge[1] > 0)
