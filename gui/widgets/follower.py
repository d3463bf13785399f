"""A view of text that keeps up with the cursor, but no faster than it can be read."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller

_WHILE_RUNNING_MS = 90  # under a step's length at ten steps a second


class Follower(QWidget):
    """A subclass shows a snapshot in `refresh`, which is called only while it is visible."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self._behind = self._has_changed = False
        self._rest = QTimer(self, singleShot=True, interval=_WHILE_RUNNING_MS)
        self._rest.timeout.connect(self._rested)
        controller.changed.connect(self._changed)
        controller.moved.connect(self._moved)

    def refresh(self, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def _changed(self) -> None:
        """That is shown at once, or a click could land on a row that has gone."""
        self._has_changed = not self.controller.snapshot.dragging

    def _moved(self) -> None:
        hurried = self.controller.player.active or self.controller.snapshot.dragging
        self._behind = hurried and self._rest.isActive() and not self._has_changed
        self._has_changed = False
        if self.isVisible() and not self._behind:
            self.refresh(self.controller.snapshot)
            if hurried:
                self._rest.start()

    def _rested(self) -> None:
        if self._behind:
            self._moved()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh(self.controller.snapshot)
