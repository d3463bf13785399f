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
    stamp: str = ""  # of `files`, when it was last read or written here
    second: Path | None = None  # the file that was read beside `source`

    @staticmethod
    def of(source: Path | None, lesson: str | None = None, second: Path | None = None) -> "Origin":
        source = source and source.absolute()
        path = source if source and is_experiment(source) else None
        return Origin(
            source, path, lesson, stamp_of(source) + stamp_of(second), second and second.absolute()
        )

    @property
    def file(self) -> Path | None:
        return self.path or self.source

    @property
    def files(self) -> list[Path]:
        """What to open to have it again."""
        return [self.path] if self.path else [*filter(None, (self.source, self.second))]

    @property
    def changed_on_disk(self) -> bool:
        return "".join(map(stamp_of, self.files)) not in ("", self.stamp)

    def saved_to(self, path: Path) -> "Origin":
        return replace(self, path=path.absolute(), stamp=stamp_of(path))
