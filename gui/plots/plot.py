"""What all flat plots share: axes, framing, the mouse, and marks that are drawn by name."""

from collections.abc import Callable, Hashable, Sequence
from html import escape
from typing import Any, TypeVar

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QGraphicsItem

from engine.session.snapshot import Snapshot
from engine.types import Floats
from gui.plots.axis import Axis, Scale
from gui.plots.marks import Dots, Line, Screen, arrow, brush, pen
from gui.theme import Theme

Item = TypeVar("Item", bound=QGraphicsItem)
# Told the mouse's place, whether this is the drag's first move, and whether it is the last.
Dragger = Callable[[Floats, bool, bool], None]
GRAB_PIXELS = 12


def as_points(points: ArrayLike) -> Floats:
    return np.asarray(points, dtype=float).reshape(-1, 2)


def padded(points: ArrayLike, margin: float = 0.08) -> Floats:
    """The box around some points, as rows (low, high), never of zero size."""
    rows = np.clip(np.nan_to_num(as_points(points)), -1e150, 1e150)
    low, high = rows.min(axis=0), rows.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    span = np.where(
        high - low > 1e-12 * size + 1e-150, high - low, np.where(size > 1e-150, size, 1) * 2
    )
    return np.array([low - margin * span, high + margin * span])


class _View(pg.ViewBox):
    """Offers clicks and drags to the plot before treating them as panning."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.disableAutoRange()
        self._dragger: Dragger | None = None

    def _place(self, position: Any) -> Floats:
        point = self.mapToView(position)
        return np.array([point.x(), point.y()])

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self.getViewWidget().click(
            self._place(event.pos()), event.button() == Qt.MouseButton.RightButton
        )

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            wanted = axis is None and event.button() == Qt.MouseButton.LeftButton
            self._dragger = (
                self.getViewWidget().grab_at(self._place(event.buttonDownPos())) if wanted else None
            )
        if self._dragger:
            event.accept()
            self._dragger(self._place(event.pos()), event.isStart(), event.isFinish())
        else:
            super().mouseDragEvent(event, axis)


class Plot(pg.PlotWidget):
    """A subclass frames itself in `frame` and calls `line`, `dots` and so on in `draw`.

    Marks stack in the order of the calls. One that is not drawn again is hidden.
    """

    retitled = Signal()
    presented = Signal()
    # The settings that a drag asks for, whether it has just begun, and whether it has ended.
    dragged = Signal(object, bool, bool)

    def __init__(self, theme: Theme) -> None:
        self.view = _View()
        self.axes = Axis("bottom"), Axis("left")
        super().__init__(
            viewBox=self.view, axisItems={axis.orientation: axis for axis in self.axes}
        )
        self.plotItem.hideButtons()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.canvas = pg.ItemGroup()  # its units are pixels, up and right from the centre
        self.canvas.setParentItem(self.view)
        self.canvas.setTransform(QTransform.fromScale(1, -1))
        self.marks: dict[str, Any] = {}
        self.title, self.zoomed = "", False
        self.snapshot: Snapshot | None = None
        self.for_export = False
        self._drawn: list[str] = []
        self._keys: dict[str, Hashable] = {}
        self._busy = False
        self.set_theme(theme)
        self.view.sigRangeChangedManually.connect(self._zoomed_by_hand)
        self.view.sigResized.connect(self.redraw)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.setBackground(theme.paper)
        self.plotItem.layout.setContentsMargins(2, 10, 28 * theme.zoom, 2)  # room for end ticks
        self.redraw()

    def _zoomed_by_hand(self, *_: object) -> None:
        self.zoomed = True
        self.retitled.emit()
        self.redraw()

    def reframe(self) -> None:
        """Forget any zooming, and frame the plot afresh at the next snapshot."""
        self.zoomed = False
        self._keys.clear()
        self.retitled.emit()

    def redraw(self, *_: object) -> None:
        if self.snapshot and self.isVisible():
            self.present(self.snapshot)

    def present(self, snapshot: Snapshot) -> None:
        if self._busy:
            return
        self._busy, self.snapshot, self._drawn = True, snapshot, []
        try:
            with np.errstate(all="ignore"):
                for _ in range(3):  # new tick labels can change the room that there is to fill
                    room, box = self.view.size(), self.frame(snapshot)
                    if box is not None and not self.zoomed:
                        self.set_box(box)
                    self.plotItem.layout.activate()
                    if self.view.size() == room:
                        break
                self.screen_map = Screen(self.view, self.for_export)
                self.canvas.setPos(*(self.screen_map.size / 2))
                self.draw(snapshot)
        finally:
            self._busy = False
        for name, mark in self.marks.items():
            if mark.isVisible() != (name in self._drawn):
                mark.setVisible(name in self._drawn)
        self.presented.emit()

    def frame(self, snapshot: Snapshot) -> Floats | None:
        """Name the plot and its axes. Returns the box to show, or None to stay put."""
        raise NotImplementedError

    def draw(self, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def click(self, place: Floats, right: bool) -> None:
        """Most plots do nothing."""

    def grab_at(self, place: Floats) -> Dragger | None:
        """What a drag from here moves. None pans the view."""
        return None

    @property
    def box(self) -> Floats:
        return np.array(self.view.viewRange()).T

    def set_box(self, box: Floats) -> None:
        if not np.array_equal(box, self.box):
            self.view.setRange(xRange=box[:, 0].tolist(), yRange=box[:, 1].tolist(), padding=0)

    def name(
        self, title: str, x: str, y: str, scales: Sequence[Scale] = ("plain", "plain")
    ) -> None:
        for axis, text, scale in zip(self.axes, (x, y), scales, strict=True):
            axis.describe(text, scale, self.theme)
        if title != self.title:
            self.title = title
            self.setAccessibleName(title)
            self.retitled.emit()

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
            self.marks[name].setParentItem(self.canvas)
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
        edge = pen(self.theme.paper, 1.2) if size > 8 and symbol != "x" else pen(colour, 0.5)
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
            item.setFont(self.theme.font(0.9))
            item.fill = brush(self.theme.paper, 0.75)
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
            item.setFont(self.theme.font(0.85))
            item.fill = brush(self.theme.paper, 0.8)
            item.setHtml(f'<div style="color:{self.theme.ink}">{"<br>".join(lines)}</div>')
            item.setAnchor((1, 0))
            if not self.for_export:
                item.textItem.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        item.setPos(*(self.screen_map.size / 2))

    def remark(self, text: str, below: bool = False) -> None:
        """A few words along the top edge, or the bottom."""
        screen = self.screen_map
        place = screen.centre[0], (screen.low if below else screen.high)[1]
        self.text("remark", place, text, self.theme.warning, (0.5, float(below)))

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

    def is_near(self, place: Floats, target: Floats) -> bool:
        gap = np.diff(self.screen_map.to_pixels(np.array([place, target])), axis=0)[0]
        return bool(np.hypot(*gap) <= GRAB_PIXELS * self.theme.boldness)

    def tidy(self, place: Floats) -> Floats:
        """A place rounded to the digits that a pixel can tell apart."""
        digits = -np.floor(np.log10(self.screen_map.per_pixel))
        return np.array([round(float(v), int(d)) for v, d in zip(place, digits, strict=True)])

    def adopt_view(self, other: "Plot") -> None:
        """Look at what another plot of this kind is looking at."""
        self.zoomed = other.zoomed
        if other.zoomed:
            self.set_box(other.box)
