"""Notices that a file has been saved."""

from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

_SETTLE_MS = 150  # an editor may save in several parts


class FileWatch(QObject):
    """Its folder is watched too, since many editors save by renaming another file over it."""

    saved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._path: Path | None = None
        self._stamp: object = None
        self._watcher = QFileSystemWatcher(self)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._look)
        self._watcher.fileChanged.connect(lambda: self._settle.start())
        # Not started afresh, or a program that keeps writing beside itself would put it off.
        self._watcher.directoryChanged.connect(
            lambda: self._settle.isActive() or self._settle.start()
        )

    def watch(self, path: Path | None) -> None:
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        self._path = path
        self._stamp = self._stamped()

    def _stamped(self) -> object:
        """Also watches it again, as a file that was replaced is no longer watched."""
        if not self._path:
            return None
        try:
            facts = self._path.stat()
        except OSError:
            return None
        watched = {*self._watcher.files(), *self._watcher.directories()}
        for path in {self._path.as_posix(), self._path.parent.as_posix()} - watched:
            self._watcher.addPath(path)
        return facts.st_mtime_ns, facts.st_size, facts.st_ino

    def _look(self) -> None:
        if (stamp := self._stamped()) not in (None, self._stamp):
            self._stamp = stamp
            self.saved.emit()
