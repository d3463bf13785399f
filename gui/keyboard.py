"""Shares Space and the arrows between the run and the control that has the focus.

After a click they drive the run, as a presenter expects. After Tab they work the control, so that
everything can be done from the keyboard.
"""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QTabBar,
    QWidget,
)

_SIDEWAYS = (Qt.Key.Key_Left, Qt.Key.Key_Right)
_KEYS_OF: dict[type[QWidget], tuple[Qt.Key, ...]] = {
    QAbstractButton: (Qt.Key.Key_Space,),
    QComboBox: (Qt.Key.Key_Space,),
    QAbstractSlider: _SIDEWAYS,
    QTabBar: _SIDEWAYS,
    QAbstractItemView: (*_SIDEWAYS, Qt.Key.Key_Space),
}


class KeySharing(QObject):
    """Gives a control its own keys only when it was reached without the mouse."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._tabbed_to = False
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._focus_changed)

    def _focus_changed(self, old: QWidget | None, new: QWidget | None) -> None:
        self._tabbed_to = QApplication.mouseButtons() == Qt.MouseButton.NoButton
        if new and isinstance(new, tuple(_KEYS_OF)):
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self._tabbed_to = False
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        wanted = (keys for kind, keys in _KEYS_OF.items() if isinstance(watched, kind))
        if taken := self._tabbed_to and event.key() in next(wanted, ()):
            event.accept()
        return taken
