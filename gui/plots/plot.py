"""What all flat plots share: a title, axes, and a frame that the user may zoom."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt, Signal

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.axis import Axis, Scale
from descent_lab.gui.plots.canvas import Canvas, as_points
from descent_lab.gui.plots.mouse import Dragger, MouseView
from descent_lab.gui.theme import Theme

GRAB_PIXELS = 12


def padded(points: ArrayLike, margin: float = 0.08) -> Floats:
    """The box around some points, as rows (low, high), never of zero size."""
    rows = np.clip(np.nan_to_num(as_points(points)), -1e150, 1e150)
    low, high = rows.min(axis=0), rows.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    span = np.where(
        high - low > 1e-12 * size + 1e-150, high - low, np.where(size > 1e-150, size, 1) * 2
    )
    return np.array([low - margin * span, high + margin * span])


class Plot(Canvas):
    """A subclass frames itself in `frame` and calls `line`, `dots` and so on in `draw`."""

    retitled = Signal()
    presented = Signal()
    pointed_at = Signal(str)  # the quantity under the pointer
    # The settings that a drag asks for, whether it has just begun, and whether it has ended.
    dragged = Signal(object, bool, bool)

    def __init__(self, theme: Theme) -> None:
        self.axes = Axis("bottom"), Axis("left")
        super().__init__(MouseView(), self.axes)
        self.plotItem.hideButtons()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.title, self.subtitle, self.lit, self.zoomed = "", "", "", False
        self.snapshot: Snapshot | None = None
        self._busy = self._outgrown = False
        self.set_theme(theme)
        self.view.sigRangeChangedManually.connect(self._zoomed_by_hand)
        self.view.sigResized.connect(self._resized)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.setBackground(theme.card)
        self.plotItem.layout.setContentsMargins(2, 10, 28 * theme.zoom, 2)  # room for end ticks
        self.redraw()

    def light(self, quantity: str) -> None:
        self.lit = quantity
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

    def _resized(self, *_: object) -> None:
        """A change of layout resizes several times over. Only the last size is drawn."""
        self._outgrown = not self._busy

    def paintEvent(self, event: object) -> None:
        if self._outgrown:
            self.redraw()
        super().paintEvent(event)

    def present(self, snapshot: Snapshot) -> None:
        if self._busy:
            return
        self._busy, self._outgrown, self.snapshot = True, False, snapshot
        try:
            with np.errstate(all="ignore"):
                for _ in range(3):  # new tick labels can change the room that there is to fill
                    room, box = self.view.size(), self.frame(snapshot)
                    if box is not None and not self.zoomed:
                        self.set_box(box)
                    self.plotItem.layout.activate()
                    if self.view.size() == room:
                        break
                self.begin_drawing()
                self.draw(snapshot)
        finally:
            self._busy = False
        self.finish_drawing()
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
