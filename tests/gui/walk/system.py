"""Stands in for the system's own dialogs, so that the walk stays inside its folder."""

import sys

from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from descent_lab.gui.files import picker


class System:
    """Answers at random, unless `next_path` says what to pick."""

    def __init__(self, folder, random, monkeypatch, note):
        self._folder, self._random, self._note = folder, random, note
        self.next_path = None
        monkeypatch.setattr(picker, "_pick_name", self._to_save)
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", self._several)
        monkeypatch.setattr(QFileDialog, "getOpenFileName", self._one)
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder / "outputs"))
        monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: True)

    def _pick(self, paths):
        path, self.next_path = self.next_path, None
        path = path or (self._random.choice(paths) if self._random.random() < 0.95 else None)
        self._note(path.name if path else "cancelled")
        return path

    def to_open(self):
        saved = sorted(self._folder.glob("written/*.descent"))
        return [*sorted(self._folder.glob("data/*")), *saved * 2]

    def _to_save(self, parent, title, suggested, kinds):
        return self._pick([self._folder / "written" / f"{n}{kind}" for n in "ab" for kind in kinds])

    def _several(self, *_):
        count = 2 if not self.next_path and self._random.random() < 0.05 else 1
        return [str(path) for _ in range(count) if (path := self._pick(self.to_open()))], ""

    def _one(self, parent, title, *_, **__):
        if "Python" in title:
            return sys.executable, ""
        part = "programs" if "Debug" in title else "outputs"
        return str(self._pick(sorted(self._folder.glob(f"{part}/*.*"))) or ""), ""
