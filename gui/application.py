"""Opens the files that macOS sends as events, where other systems give them as arguments."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

if TYPE_CHECKING:
    from descent_lab.gui.window import MainWindow


class Application(QApplication):
    """An event filter would do as well, but would be called for every widget's events too."""

    file_sent = Signal(str)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_sent.emit(event.file())
            return True
        return super().event(event)


class FileRequests(QObject):
    """Opens together the files that were sent together, once the window is free to."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._paths: list[Path] = []
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._open)
        if isinstance(application := QApplication.instance(), Application):
            application.file_sent.connect(self._note)

    def _note(self, name: str) -> None:
        self._paths.append(Path(name))
        self._timer.start()

    def _open(self) -> None:
        # What is reopened from the last launch must not replace the file that was asked for.
        if not (self._window.reopener.waiting or QApplication.activeModalWidget()):
            self._timer.stop()
            paths, self._paths = self._paths, []
            self._window.opener.open_file(*paths)
