"""What is remembered from one launch to the next."""

import os
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QSettings, QStandardPaths

T = TypeVar("T")
HOME = "DESCENT_LAB_HOME"  # names a folder to use in place of the user's own
_NAME = "descent-lab"
_MOST_RECENT = 8


def windows_folder() -> Path:
    """Where each window keeps a record of what it has open. On Windows it does not roam."""
    usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericConfigLocation)
    return Path(os.environ.get(HOME) or Path(usual, _NAME), "windows")


class Preferences:
    """Named values, in the user's settings file."""

    def __init__(self) -> None:
        ini, home = QSettings.Format.IniFormat, os.environ.get(HOME)
        self._store = (
            QSettings(str(Path(home, f"{_NAME}.ini")), ini)
            if home
            else QSettings(ini, QSettings.Scope.UserScope, _NAME, _NAME)
        )

    def get(self, name: str, default: T) -> T:
        value = self._store.value(name, default, type(default))
        return value if isinstance(value, type(default)) else default

    def set(self, name: str, value: Any) -> None:
        self._store.setValue(name, value)

    @property
    def folder(self) -> Path:
        return Path(self.get("folder", "."))

    @folder.setter
    def folder(self, folder: Path) -> None:
        self.set("folder", str(folder))

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.get("recent", "").splitlines()]

    def remember_file(self, path: Path) -> None:
        path = path.absolute()
        files = [path, *(other for other in self.recent_files if other != path)]
        self.set("recent", "\n".join(map(str, files[:_MOST_RECENT])))
        self.folder = path.parent
