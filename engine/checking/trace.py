"""What a student's program printed, as rows and labelled columns."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Bools, Floats, Progress
from descent_lab.engine.checking.entries import Key, Line, lines_of
from descent_lab.engine.checking.labels import UNLABELLED, Label, Vocabulary
from descent_lab.engine.checking.lines import MAX_LINES, TOO_LONG, tidy_lines

_MOST_COLUMNS = 250
_LONGEST_NUMBER = 400  # "%f" of the largest float


@dataclass(frozen=True, eq=False)
class Column:
    """One printed quantity, down the rows."""

    label: Label
    name: str  # what to call it when saying how the text was read
    cells: dict[int, str]  # by row
    length: int

    @cached_property
    def printed(self) -> Bools:
        printed = np.zeros(self.length, dtype=bool)
        printed[list(self.cells)] = True
        return printed

    @cached_property
    def values(self) -> Floats:
        return self._spread([float(text) for text in self.cells.values()])

    @cached_property
    def units(self) -> Floats:
        """What a 1 in the last printed place is worth."""
        return self._spread([10.0 ** last_place(text) for text in self.cells.values()])

    def _spread(self, values: list[float]) -> Floats:
        spread = np.full(self.length, math.nan)
        spread[list(self.cells)] = values
        return spread


@dataclass(frozen=True, eq=False)
class Trace:
    """All the printed quantities."""

    columns: tuple[Column, ...]
    length: int
    starts: frozenset[int]  # rows that call themselves the start


def last_place(text: str) -> int:
    """The power of ten of a number's last printed digit."""
    digits, _, exponent = text.lower().partition("e")
    if exponent and not float(digits):
        return -320  # 0.0e+00 is exactly 0
    return int(min(max(float(exponent or 0) - len(digits.partition(".")[2]), -320), 308))


def parse_trace(text: str, vocabulary: Vocabulary, progress: Progress) -> Trace:
    texts = tidy_lines(text, lambda done: progress(done / 4))
    lines: list[Line] = []
    for index, line in enumerate(lines_of(texts, vocabulary)):
        if index % 1000 == 0:
            progress(0.25 + 0.75 * index / len(texts))
        cells = {
            key: number
            for key, number in line.cells.items()
            if key.label.role != "other" and len(number) <= _LONGEST_NUMBER
        }
        if cells and (lines or not _counts_rows(cells, vocabulary)):
            lines.append(line._replace(cells=cells))
    if not lines:
        raise InputError(
            "There are no parameters or losses in the trace. Give what your program printed, "
            "such as “step 1: w=0.65 b=0.058”.",
            "trace",
        )
    rows = _rows(_reshaped(lines, vocabulary.size))
    cells_of: dict[Key, dict[int, str]] = {}
    for index, row in enumerate(rows):
        for key, number in row.cells.items():
            cells_of.setdefault(key, {})[index] = number
    kept = set(sorted(cells_of, key=lambda key: -len(cells_of[key]))[:_MOST_COLUMNS])
    widths = Counter(key.label for key in cells_of)
    columns = (
        Column(key.label, _name(key, widths[key.label]), cells, len(rows))
        for key, cells in cells_of.items()
        if key in kept
    )
    starts = frozenset(index for index, row in enumerate(rows) if row.is_start)
    return Trace(tuple(columns), len(rows), starts)


def _counts_rows(cells: dict[Key, str], vocabulary: Vocabulary) -> bool:
    """As “m = 97” or a shape does, before the loop."""
    label, numbers = next(iter(cells)).label, [*cells.values()]
    is_step = label.role == "step" and label.word != "n"
    return numbers[0] in vocabulary.row_counts and "".join(numbers).isdigit() and not is_step


def _name(key: Key, width: int) -> str:
    if key.label == UNLABELLED:
        return f"column {key.place + 1}"
    return f"“{key.label.word[:30]}{f'[{key.place}]' if width > 1 else ''}”"


def _reshaped(lines: list[Line], size: int) -> list[Line]:
    """A history printed as one list becomes rows, and parameters printed downwards one row."""
    if len(lines) == size > 1 and all([*line.cells] == [Key(UNLABELLED, 0)] for line in lines):
        downwards = (line.cells[Key(UNLABELLED, 0)] for line in lines)
        return [Line({Key(UNLABELLED, at): text for at, text in enumerate(downwards)}, False, 0)]
    if len(lines) > size + 2 or (len(lines) > 2 and lines[1].cells.keys() == lines[2].cells.keys()):
        return lines
    histories = [rows for line in lines if (rows := _history(line, size))]
    if not histories:
        return lines
    if len(histories[0]) > MAX_LINES:
        raise InputError(TOO_LONG, "trace")
    alike = [rows for rows in histories if len(rows) == len(histories[0])]
    return [
        Line({key: text for part in parts for key, text in part.items()}, False, 0)
        for parts in zip(*alike, strict=True)
    ]


def _history(line: Line, size: int) -> list[dict[Key, str]]:
    labels, numbers = {key.label for key in line.cells}, [*line.cells.values()]
    label = labels.pop()
    if labels or len(numbers) <= (1 if label.role == "loss" else size + 2 * (not line.brackets)):
        return []
    if line.brackets == 1 and label.role == "unknown" and len(numbers) <= size + 2:
        return []
    width = max(len(numbers) // line.brackets, 1) if line.brackets > 1 else 1
    if len(numbers) % width or (line.brackets > 1 and width == 1 and len(numbers) <= size + 2):
        return []
    return [
        {Key(label, place): text for place, text in enumerate(numbers[first : first + width])}
        for first in range(0, len(numbers), width)
    ]


def _rows(lines: list[Line]) -> list[Line]:
    """One step may be printed over several lines. A row ends when something comes round again."""
    counted = [at for at, line in enumerate(lines) if _counters(line)]
    is_log = len(counted) > 1
    body = lines[counted[0] : counted[-1]] if is_log else []
    usual = {key for line in body for key in line.cells}
    rows: list[Line] = []
    for at, line in enumerate(lines):
        last = rows[-1] if rows else line
        again = any(key in last.cells and key.label.role != "step" for key in line.cells)
        if counters := _counters(line):
            theirs = _counters(last)
            moved_on = any(theirs.get(key, text) != text for key, text in counters.items())
            again = again or moved_on or (is_log and not theirs)
        elif is_log and at > counted[-1] and _counters(last):
            again = again or not usual.issuperset(line.cells)  # a closing summary
        if again or not rows or (last.is_start and not line.is_start and bool(counters)):
            rows.append(line._replace(cells=dict(line.cells)))
        else:
            last.cells.update(line.cells)
    return rows


def _counters(line: Line) -> dict[Key, str]:
    return {key: text for key, text in line.cells.items() if key.label.role == "step"}
