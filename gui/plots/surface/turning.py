"""Turns and zooms the surface, by mouse or by keyboard."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.surface.camera import Viewpoint

_DEGREES_PER_PIXEL = 0.4
_Key, _Type = Qt.Key, QEvent.Type
# Degrees across, degrees up, and a zoom. The near side goes the way of the arrow, as in a drag.
_KEYS: dict[int, tuple[float, float, float]] = {
    _Key.Key_Left: (-6, 0, 1),
    _Key.Key_Right: (6, 0, 1),
    _Key.Key_Up: (0, -4, 1),
    _Key.Key_Down: (0, 4, 1),
    _Key.Key_Plus: (0, 0, 1.25),
    _Key.Key_Equal: (0, 0, 1.25),
    _Key.Key_Minus: (0, 0, 0.8),
}


class Turning(QObject):
    """Watches a widget's input, and keeps the viewpoint that it asks for."""

    moved = Signal()

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.viewpoint = Viewpoint()
        self.held_at: QPointF | None = None
        # Not on a click, after which the arrows should still step the run.
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.installEventFilter(self)

    def move_to(self, viewpoint: Viewpoint) -> None:
        self.viewpoint = viewpoint
        self.moved.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            return self._key(event)
        if isinstance(event, QMouseEvent | QWheelEvent) and isinstance(watched, QWidget):
            if event.type() == _Type.MouseButtonPress:
                watched.clearFocus()
            return self._mouse(event, np.maximum([watched.width(), watched.height()], 1))
        return False

    def _key(self, event: QKeyEvent) -> bool:
        others = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        if event.key() not in _KEYS or event.modifiers() & others:
            return False
        if event.type() == _Type.KeyPress:
            across, up, zoom = _KEYS[event.key()]
            self.move_to(self.viewpoint.turned(across, up).zoomed(zoom, np.zeros(2)))
        event.accept()  # which also holds back the window's shortcuts
        return True

    def _mouse(self, event: QMouseEvent | QWheelEvent, size: Floats) -> bool:
        spot, before = event.position(), self.held_at
        if isinstance(event, QWheelEvent):
            about = np.array([spot.x(), spot.y()]) / size - 0.5
            self.move_to(self.viewpoint.zoomed(1.0015 ** event.angleDelta().y(), about))
            return True
        self.held_at = spot if event.buttons() else None
        if before is not None:
            shift = np.array([spot.x() - before.x(), spot.y() - before.y()])
            shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            if shifted or event.buttons() != Qt.MouseButton.LeftButton:
                self.move_to(self.viewpoint.panned(shift / size))
            else:
                self.move_to(self.viewpoint.turned(*(shift * _DEGREES_PER_PIXEL).tolist()))
        return event.type() != _Type.MouseMove or self.held_at is not None
