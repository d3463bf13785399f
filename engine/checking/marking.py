"""Checks a folder of a class's printed outputs."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.checking.check import check_against
from descent_lab.engine.checking.search import Programs
from descent_lab.engine.checking.trace_file import read_trace
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import Settings

MAX_FILES = 5000
COLUMNS = ("file", "verdict", "mistake", "first_mismatch", "same_result", "feedback")
_LITTER = (".", "~$", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Mark:
    """One file's result."""

    path: Path
    name: str  # within the folder
    report: dict[str, Any]  # as `check --json` has it; the verdict may also be "unreadable"

    @property
    def result(self) -> str:
        return str(self.report["mistake"] or self.report["verdict"])

    @property
    def feedback(self) -> str:
        return f"{self.report['headline']}\n{self.report['detail']}".strip()


class Marks(tuple[Mark, ...]):
    """A folder's results, in the order of the files' names."""

    __slots__ = ()

    def tally(self) -> dict[str, int]:
        """How many have each mistake or other verdict, the commonest first."""
        return dict(Counter(each.result for each in self).most_common())

    def as_json(self) -> dict[str, Any]:
        files = [{"file": each.name, **each.report} for each in self]
        return {"files": files, "tally": self.tally()}

    def as_text(self) -> str:
        names = [each.name if each.name.isprintable() else ascii(each.name) for each in self]
        width = min(max(map(len, names)), 40)
        lines = [f"{name:{width}}  {each.result}" for name, each in zip(names, self, strict=True)]
        tally = [f"{count:5}  {result}" for result, count in self.tally().items()]
        return "\n".join([*lines, "", f"{counted(len(self), 'file')}:", *tally])


def mark(
    settings: Settings,
    folder: Path,
    leave_out: Callable[[Path], bool] = lambda path: False,
    progress: Progress = no_progress,
) -> Marks:
    """Every file in the folder and those within it. They are only read, never run."""
    if not folder.exists():
        raise InputError(f"Cannot read {folder}: there is no such file or folder.", "trace")
    paths = list(islice(_files(folder), MAX_FILES + 1)) if folder.is_dir() else [folder]
    if len(paths) > MAX_FILES:
        raise InputError(f"{folder} has more than {MAX_FILES:,} files, the most to mark.", "trace")
    paths = [
        each for each in paths if not (each.is_file() and (leave_out(each) or is_gradebook(each)))
    ]
    if not paths:
        raise InputError(f"There are no files to mark in {folder}.", "trace")
    programs, marks = Programs(Plan(settings)), list[Mark]()
    for path in sorted(paths, key=_as_in_a_class_list):
        try:
            text = read_trace(path) if path.is_file() else ""  # a pipe would never end
            checked = check_against(programs, text, lambda _: progress(len(marks) / len(paths)))
            report = checked.as_json()
        except Cancelled:
            raise
        except Exception as error:  # whatever one file does, the others must be marked
            cause = str(error) if isinstance(error, InputError) else f"Check failed: {error!r}."
            report = dict.fromkeys(("mistake", "first_mismatch"))
            report |= {"verdict": "unreadable", "headline": cause, "detail": ""}
        name = path.name if path == folder else path.relative_to(folder).as_posix()
        marks.append(Mark(path, name, report))
    return Marks(marks)


def is_gradebook(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return ",".join(COLUMNS).encode() in file.read(100)
    return False


def _as_in_a_class_list(path: Path) -> tuple[list[str], Path]:
    """ana comes before Zoe, and s2 before s10."""
    return [re.sub(r"\d+", lambda n: n[0].zfill(20), part.casefold()) for part in path.parts], path


def _files(folder: Path) -> Iterator[Path]:
    """A folder that can't be listed counts as a file, so that its student is not lost."""
    closed: list[OSError] = []
    for inside, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = [name for name in folders if not name.startswith(_LITTER)]
        yield from (Path(inside, name) for name in names if not name.startswith(_LITTER))
    yield from (Path(error.filename) for error in closed)
