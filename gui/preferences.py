"""What is remembered from one launch to the next."""

from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QSettings

T = TypeVar("T")
_MOST_RECENT = 8


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "descent-lab", "descent-lab"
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
