"""Checks that the layout comes to rest. A scroll bar that comes and goes freezes the window."""

from weakref import WeakSet

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

_MOST_CHANGES = 100


class Settling:
    """Delivers what an action has posted, and goes on for as long as a scroll bar changes."""

    def __init__(self):
        self._watched, self._changed = WeakSet(), []

    def watch(self, window):
        for area in window.findChildren(QAbstractScrollArea):
            if area not in self._watched:
                self._watched.add(area)
                name = f"{type(area).__name__} “{area.accessibleName()}”"
                for bar in (area.horizontalScrollBar(), area.verticalScrollBar()):
                    bar.rangeChanged.connect(
                        lambda _, most, n=name: self._changed.append((n, most))
                    )

    def finish(self):
        self._changed.clear()
        seen = -1
        while seen < (seen := len(self._changed)):
            assert seen < _MOST_CHANGES, f"a scroll bar never comes to rest\n{self._changed[-8:]}"
            for kind in ("MetaCall", "LayoutRequest", "DeferredDelete"):
                QApplication.sendPostedEvents(None, QEvent.Type[kind])
