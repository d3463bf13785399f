"""What every flat plot does: frame itself, keep its backdrop, light up, and paint."""

from collections.abc import Callable, Hashable

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPixmap

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.axis import Axes, Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.marks import Mark
from descent_lab.gui.plots.drawing.screen import Screen, as_points
from descent_lab.gui.plots.mouse import MouseView
from descent_lab.gui.theme import Theme

GRAB_PIXELS = 12
# What each part of a step lights up.
_PHASES = {"predict": "model", "gradient": "gradient", "update": "next"} | dict.fromkeys(
    ("errors", "loss", "stop"), "loss"
)


def padded(points: ArrayLike, margin: float = 0.08) -> Floats:
    """The box around some points, as rows (low, high), never of zero size."""
    rows = np.clip(np.nan_to_num(as_points(points)), -1e150, 1e150)
    low, high = rows.min(axis=0), rows.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    span = np.where(
        high - low > 1e-12 * size + 1e-150, high - low, np.where(size > 1e-150, size, 1) * 2
    )
    return np.array([low - margin * span, high + margin * span])


class Plot(MouseView):
    """A subclass has `frame`, `describe` and `draw`, and perhaps a backdrop that seldom changes."""

    retitled = Signal()
    presented = Signal()
    pointed_at = Signal(str)  # the quantity under the pointer
    # The settings that a drag asks for, whether it has just begun, and whether it has ended.
    dragged = Signal(object, bool, bool)
    view_asked = Signal(object)  # changes to the view's options

    grid = "both"  # or "level", or none
    has_axes = True  # along its edges
    has_readout = False  # it draws something at the pointer
    least_width = 170
    footer_height = 0.0  # pixels kept free under the axes

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.theme, self.title, self.subtitle, self.lit = theme, "", "", ""
        self.axes, self.shows_ticks = (Axis(), Axis()), True
        self.snapshot: Snapshot | None = None
        self.zoomed = self.for_export = False
        self.may_move: Callable[[], bool] = lambda: False  # of its own accord
        self.frozen = False  # the axes stay as they are
        self.backdrop = self.canvas = Canvas(self.screen_map, theme)
        self._layout: Axes | None = None
        self._picture: QPixmap | None = None
        self._keys: dict[str, Hashable] = {}
        self.pointing_at = ""
        self._busy = self._outdated = self.dragging = False

    def frame(self, snapshot: Snapshot) -> Floats | None:
        """The box to show, or None to stay put. It is not asked during a drag or a film."""
        raise NotImplementedError

    def describe(self, snapshot: Snapshot) -> None:
        """Call `name`."""
        raise NotImplementedError

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        """The backdrop is drawn again only when this changes, or the view does."""
        return None

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        """Marks that are costly, and lie behind the rest."""

    def paint_footer(self, painter: QPainter) -> None:
        """It is kept with the backdrop."""

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        raise NotImplementedError

    @property
    def marks(self) -> dict[str, Mark]:
        return self.backdrop.marks | self.canvas.marks

    @property
    def refusal(self) -> str:
        """Why it has nothing to draw, if that is so."""
        return ""

    def name(self, title: str, subtitle: str, x: Axis, y: Axis) -> None:
        self.axes = x, y
        if (title, subtitle) != (self.title, self.subtitle):
            self.title, self.subtitle = title, subtitle
            self.setAccessibleName(title)
            self.setAccessibleDescription(subtitle)
            self.retitled.emit()

    def is_new(self, name: str, key: Hashable) -> bool:
        """Whether `key` differs from the last one given under this name."""
        changed, self._keys[name] = name not in self._keys or self._keys[name] != key, key
        return changed

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.redraw()

    def light(self, quantity: str) -> None:
        self.lit = quantity
        self.redraw()

    def set_box(self, box: Floats) -> None:
        self.box = box
        self.redraw()

    def look_at(self, box: Floats) -> None:
        self._set_zoomed(True)
        self.set_box(box)

    def _set_zoomed(self, zoomed: bool) -> None:
        if zoomed != self.zoomed:
            self.zoomed = zoomed
            self.retitled.emit()

    def unzoom_for(self, key: Hashable) -> bool:
        """Whether the axes now mean something else, in which case any zoom is forgotten."""
        if changed := self.is_new("meaning", key):
            self._set_zoomed(False)
        return changed

    def reframe(self) -> None:
        """Forget any zooming, and frame the plot afresh at the next snapshot."""
        self._set_zoomed(False)
        self._keys.clear()

    def adopt_view(self, other: "Plot") -> None:
        """Look at what another plot of this kind is looking at."""
        if other.zoomed:
            self.zoomed, self.box = True, other.box
            self._keys["meaning"] = other._keys.get("meaning")

    def redraw(self, *_: object) -> None:
        """When it is next painted, however often it is asked before then."""
        if not self._busy:
            self._outdated = True
            self.update()

    def present(self, snapshot: Snapshot) -> None:
        self._prepare(snapshot)
        self.update()

    def _prepare(self, snapshot: Snapshot) -> None:
        if self._busy:
            return
        self._busy, self._outdated, self.snapshot = True, False, snapshot
        try:
            with np.errstate(all="ignore"):
                self._lay_out(snapshot)
                self._draw_layers(snapshot)
        finally:
            self._busy = False
        self.presented.emit()

    def _lay_out(self, snapshot: Snapshot) -> None:
        dragging = MouseView.being_dragged is not None or snapshot.dragging
        still = self.frozen or (dragging and self.dragging and "backdrop" in self._keys)
        self.dragging = dragging
        for _ in range(3):  # new ticks can change the room that there is to fill
            rect = self.screen_map.rect
            if not still and (box := self.frame(snapshot)) is not None and not self.zoomed:
                self.box = box
            self.describe(snapshot)
            room = QRectF(self.rect()).adjusted(0, 0, 0, -self.footer_height)
            if self.has_axes:
                self._layout = Axes(*self.axes, self.box, room, self.theme, rect.left())
                room = self._layout.rect
            self.screen_map = Screen(self.box, room)
            if room == rect:
                break

    def _draw_layers(self, snapshot: Snapshot) -> None:
        screen, theme, before = self.screen_map, self.theme, self.canvas
        key = self.backdrop_key(snapshot), screen.key, theme, self.axes, self.shows_ticks
        if self.is_new("backdrop", key):
            self.backdrop, self._picture = Canvas(screen, theme), None
            self.draw_backdrop(self.backdrop, snapshot)
            self.backdrop.place_labels()
        self.canvas = Canvas(screen, theme, (self.lit, _PHASES.get(snapshot.phase or "", "")))
        self.draw(self.canvas, snapshot)
        if self.dragging and before.screen.key == screen.key:
            self.canvas.carry_labels(self.backdrop, before)
        else:
            self.canvas.place_labels(self.backdrop, before)

    def paint(self, painter: QPainter) -> None:
        """All of it, as lines and text, for an export."""
        self._paint_backdrop(painter)
        self.canvas.paint(painter)

    def _paint_backdrop(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._layout and self.grid:
            self._layout.paint_grid(painter, self.screen_map, self.grid == "both")
        self.backdrop.paint(painter)
        if self._layout:
            self._layout.paint(painter, self.screen_map, self.shows_ticks)
        self.paint_footer(painter)

    def resizeEvent(self, event: QEvent) -> None:
        self._picture = None
        self.redraw()

    def paintEvent(self, event: QEvent) -> None:
        if self._outdated and self.snapshot:
            self._prepare(self.snapshot)
        ratio = self.devicePixelRatioF()
        with np.errstate(all="ignore"):
            if self._picture is None or self._picture.devicePixelRatio() != ratio:
                self._picture = QPixmap(self.size() * ratio)
                self._picture.setDevicePixelRatio(ratio)
                self._picture.fill(QColor(self.theme.card))
                with QPainter(self._picture) as painter:
                    self._paint_backdrop(painter)
            with QPainter(self) as painter:
                painter.drawPixmap(0, 0, self._picture)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.canvas.paint(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.snapshot:
            super().mousePressEvent(event)

    def hover(self) -> None:
        spot, quantity, cursor = self.pointer, "", Qt.CursorShape.ArrowCursor
        if spot is not None and self.snapshot:
            with np.errstate(all="ignore"):
                quantity = self.canvas.quantity_at(spot, 9 * self.theme.boldness)
                if not self.is_read_only and self.grab_at(self.screen_map.to_points(spot)):
                    cursor = Qt.CursorShape.OpenHandCursor
        self.setCursor(cursor)
        if quantity != self.pointing_at:
            self.pointing_at = quantity
            self.pointed_at.emit(quantity)
        if self.has_readout:
            self.redraw()

    def is_near(self, place: Floats, target: Floats) -> bool:
        return self.screen_map.apart(place, target) <= GRAB_PIXELS * self.theme.boldness

    def tidy(self, place: Floats) -> Floats:
        """A place rounded to the digits that a pixel can tell apart."""
        digits = -np.floor(np.log10(self.screen_map.per_pixel))
        return np.array([round(float(v), int(d)) for v, d in zip(place, digits, strict=True)])
