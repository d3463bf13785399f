"""Where the experiment in a window came from."""

from dataclasses import dataclass, replace
from pathlib import Path

from descent_lab.engine.files.experiment_file import is_experiment


def stamp_of(path: Path | None) -> str:
    """Changes whenever the file does. Empty if there is no such file."""
    try:
        facts = path.stat() if path else None
    except OSError:
        return ""
    return f"{facts.st_mtime_ns} {facts.st_size} {facts.st_ino}" if facts else ""


@dataclass(frozen=True)
class Origin:
    """A file, a built-in lesson, or neither."""

    source: Path | None = None  # the file that was opened
    path: Path | None = None  # the .descent file that Save writes
    lesson: str | None = None
    stamp: str = ""  # of `file`, when it was last read or written here

    @staticmethod
    def of(source: Path | None, lesson: str | None = None) -> "Origin":
        source = source and source.absolute()
        path = source if source and is_experiment(source) else None
        return Origin(source, path, lesson, stamp_of(source))

    @property
    def file(self) -> Path | None:
        return self.path or self.source

    @property
    def changed_on_disk(self) -> bool:
        return stamp_of(self.file) not in ("", self.stamp)

    def saved_to(self, path: Path) -> "Origin":
        return replace(self, path=path.absolute(), stamp=stamp_of(path))
