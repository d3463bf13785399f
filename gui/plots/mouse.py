"""A widget that can be panned and zoomed, and that tells clicks from drags."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.drawing.screen import Screen

# Told the mouse's place, whether this is the drag's first move, and whether it is the last.
Dragger = Callable[[Floats, bool, bool], None]

_CLICK_PIXELS = 4


def _spot(event: QMouseEvent | QWheelEvent) -> Floats:
    return np.array([event.position().x(), event.position().y()])


class MouseView(QWidget):
    """Offers clicks and drags to its subclass before treating them as panning."""

    being_dragged: ClassVar["MouseView | None"] = None  # there is only one mouse
    is_read_only = False  # nothing on it can be dragged

    def __init__(self) -> None:
        super().__init__()
        self.box = np.array([[0.0, 0.0], [1.0, 1.0]])  # rows (low, high)
        self.screen_map = Screen(self.box, QRectF(0, 0, 1, 1))
        self.pointer: Floats | None = None  # in pixels
        self._pressed: tuple[Floats, Screen] | None = None
        self._dragger: Dragger | None = None
        self._moved = False
        self._wheeling = QTimer(self, singleShot=True, interval=150)
        self._wheeling.timeout.connect(self.redraw)
        self.setMouseTracking(True)

    @property
    def panning(self) -> bool:
        """Or zooming. Until that ends, a plot may leave out what is costly."""
        by_drag = self._pressed is not None and self._moved and self._dragger is None
        return by_drag or self._wheeling.isActive()

    def click(self, place: Floats, right: bool) -> None:
        """Most plots do nothing."""

    def grab_at(self, place: Floats) -> Dragger | None:
        """What a drag from here moves. None pans the view."""
        return None

    def look_at(self, box: Floats) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def hover(self) -> None:
        raise NotImplementedError

    def let_go(self) -> None:
        """Forget the press, so that a drag does not edit whatever comes next."""
        self._pressed = self._dragger = None
        if MouseView.being_dragged is self:
            MouseView.being_dragged = None

    def _zoom_to(self, box: Floats) -> None:
        spans, size = box[1] - box[0], np.abs(box).max(axis=0)
        if ((spans > 1e-13 * size + 1e-200) & (size < 1e200)).all():
            self.look_at(box)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._dragger is None and self.screen_map.rect.contains(event.position()):
            self._pressed, self._moved = (_spot(event), self.screen_map), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = _spot(event)
        if self._pressed is None or not event.buttons():
            self.pointer = spot if self.screen_map.rect.contains(event.position()) else None
            self.hover()
            return
        (origin, screen), first = self._pressed, not self._moved
        if first and np.hypot(*(spot - origin)) < _CLICK_PIXELS:
            return
        self._moved, self.pointer = True, None
        if first and event.buttons() == Qt.MouseButton.LeftButton and not self.is_read_only:
            self._dragger = self.grab_at(screen.to_points(origin))
        if self._dragger:
            MouseView.being_dragged = self
            self._dragger(self.screen_map.to_points(spot), first, False)
        else:
            moved = screen.to_points(origin) - screen.to_points(spot)
            self._zoom_to(np.array([screen.low, screen.high]) + moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, dragger, place = (
            self._pressed,
            self._dragger,
            self.screen_map.to_points(_spot(event)),
        )
        self.let_go()
        if dragger:
            dragger(place, False, True)
        elif pressed and self._moved:
            self.redraw()  # now in full detail
        elif pressed:
            self.click(place, event.button() == Qt.MouseButton.RightButton)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Over an axis, only that axis zooms."""
        rect, (x, y) = self.screen_map.rect, _spot(event)
        factor = 0.998 ** event.angleDelta().y()
        factors = np.where([x >= rect.left(), y <= rect.bottom()], factor, 1)
        pivot = self.screen_map.to_points(_spot(event))
        self._wheeling.start()
        self._zoom_to(pivot + (self.box - pivot) * factors)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.hover()

    def hideEvent(self, event: QEvent) -> None:
        self.let_go()
