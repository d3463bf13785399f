"""What a window had open, kept on disk for a later launch.

Each window has a folder of its own, and holds a lock on it for as long as it is open.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile

from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.files.atomic import writing
from descent_lab.engine.files.experiment_file import SUFFIX, save_experiment
from descent_lab.engine.session.experiment import Experiment
from descent_lab.gui.files.document import edits_of
from descent_lab.gui.files.origin import Origin

_STATE = "state.json"


@dataclass(frozen=True)
class WindowState:
    """All but the experiment, which is slow to write and changes less often."""

    name: str = ""
    origin: Origin = field(default_factory=Origin)
    unsaved: bool = False
    step: int | None = None  # None: as in the experiment
    view: dict[str, Any] = field(default_factory=dict)
    copy: str = ""  # the name of the experiment's copy; none is needed if its origin has it
    reopening: bool = False  # left set if reopening it brought the program down


class WindowRecord:
    """One window's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)  # stale only once its process has gone
        self.state, self.written_at = WindowState(), 0.0
        self.copied: Experiment | None = None  # the edits that the copy holds

    @staticmethod
    def new(root: Path) -> "WindowRecord":
        return WindowRecord(root / os.urandom(8).hex())

    @staticmethod
    def left_behind(root: Path) -> list["WindowRecord"]:
        """Those of windows that are no longer open, newest first. The caller has their locks."""
        records = []
        with suppress(OSError):
            for folder in root.iterdir():
                if folder.is_dir() and (record := WindowRecord(folder))._lock.tryLock(0):
                    record._read()
                    records.append(record)
        return sorted(records, key=lambda record: -record.written_at)

    @property
    def copy(self) -> Path | None:
        return self._folder / self.state.copy if self.state.copy else None

    def _read(self) -> None:
        try:
            entries = json.loads((self._folder / _STATE).read_bytes())
            origin = entries.pop("origin")
            named = filter(origin.get, ("source", "second", "path"))
            paths = {name: Path(origin[name]) for name in named}
            self.state = WindowState(**entries, origin=Origin(**origin | paths))
            self.written_at = (self._folder / _STATE).stat().st_mtime
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            for copy in self._folder.glob(f"*{SUFFIX}"):  # it may be someone's only one
                self.state = WindowState("an experiment", unsaved=True, copy=copy.name)
                self.written_at = copy.stat().st_mtime

    def write(
        self, state: WindowState, experiment: Experiment | None, progress: Progress = no_progress
    ) -> None:
        """A new copy has a new name, so that the state on disk always describes its own."""
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked() and not self._lock.tryLock(0):
            raise OSError(f"{self._folder.parent} can't be written to")
        self._folder.mkdir(mode=0o700, exist_ok=True)
        edits, name = experiment and edits_of(experiment), self.state.copy if experiment else ""
        if experiment and edits != self.copied:
            name = f"{os.urandom(4).hex()}{SUFFIX}"
            save_experiment(self._folder / name, experiment, progress)
        self.write_state(replace(state, copy=name))
        self.copied = edits
        for file in self._folder.iterdir():
            if file.name not in (_STATE, name):
                file.unlink()

    def write_state(self, state: WindowState) -> None:
        with writing(self._folder / _STATE) as file:
            json.dump(asdict(state), file, indent=1, default=str)
        self.state = state

    def release(self) -> None:
        self._lock.unlock()

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.release()
