"""Lines to cells."""

import csv
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.reading.cells import DATE, TEXT, kinds_of
from descent_lab.engine.data.reading.number_forms import MARKS
from descent_lab.engine.data.reading.plain_numbers import plain_numbers

CHARACTERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "spaces": " ", "comma": ","}

_WORD = re.compile(r'"[^"]*+"|[^ \t]++')
_MOST_LINES_IN_A_CELL = 100


@dataclass(frozen=True)
class Splitter:
    """Splits lines at one separator, respecting quotes."""

    separator: str
    # For text in which a space may also fall inside a cell: splits one line.
    regroup: Callable[[str], list[str]] | None = None

    def split(self, records: Iterable[str]) -> list[list[str]]:
        if self.regroup:
            return [self.regroup(record) for record in records]
        if self.separator == "spaces":
            records = (record.replace("\t", " ").strip() for record in records)
        records = list(records)
        try:
            rows = list(self._reader([*records, ""]))[:-1]
        except csv.Error:
            rows = []
        # Fewer rows mean that a quote never closed, and swallowed the lines after it.
        return rows if len(rows) == len(records) else list(map(self._split_alone, records))

    def records(self, lines: list[str]) -> tuple[list[int], list[str]]:
        """Join the lines that a quoted cell runs across. Also gives where each record starts."""
        odd = [index for index, line in enumerate(lines) if '"' in line and line.count('"') % 2]
        if not odd:
            return list(range(len(lines))), lines
        ends: dict[int, int] = {}
        taken = -1
        for first, last in pairwise(odd):
            close = first > taken and last - first < _MOST_LINES_IN_A_CELL
            if close and self._is_one_record(lines[first : last + 1]):
                ends[first] = taken = last
        inside = {index for first, last in ends.items() for index in range(first + 1, last + 1)}
        starts = [index for index in range(len(lines)) if index not in inside]
        return starts, [
            "\n".join(lines[i : ends[i] + 1]) if i in ends else lines[i] for i in starts
        ]

    def numbers(self, text: str, width: int, plain: Mapping[int, str]) -> Floats | None:
        """The quickest way, where every column is plain numbers: (width, lines), or None."""
        marks = {MARKS[decimal] for decimal in plain.values()}
        delimiter = CHARACTERS[self.separator]
        if self.regroup or len(plain) < width or len(marks) > 1 or delimiter in (" ", *marks):
            return None
        return plain_numbers(text, delimiter, marks.pop(), width)

    def columns(
        self, lines: list[str], text: str, width: int, plain: Mapping[int, str]
    ) -> list[list[str] | Floats] | None:
        """The quick way, for lines that are all whole rows. None if they are not."""
        delimiter = None if self.separator == "spaces" else CHARACTERS[self.separator]
        if self.regroup or not text.strip() or (delimiter and f'{delimiter} "' in text):
            return None
        floats = {place for place, decimal in plain.items() if decimal == "point"}
        attempts = [(lines, floats)] if floats else []
        only_commas = len(plain) == width and not floats
        if only_commas and delimiter != "," and "." not in text:
            attempts = [(text.replace(",", ".").split("\n"), set(plain))]
        for spelled, numeric in (*attempts, (lines, set())):
            fields = np.dtype([("", float if i in numeric else object) for i in range(width)])
            try:
                table = np.loadtxt(
                    spelled, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1
                )
            except ValueError:
                continue
            if len(table) != len(lines):
                return None
            found = [table[name] for name in fields.names or ()]
            if all(np.isfinite(found[place]).all() for place in numeric):
                return [c.copy() if i in numeric else c.tolist() for i, c in enumerate(found)]
        return None

    def _reader(self, records: list[str], strict: bool = False) -> Iterator[list[str]]:
        delimiter = CHARACTERS[self.separator]
        return csv.reader(records, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def _split_alone(self, record: str) -> list[str]:
        if len(record) > csv.field_size_limit():
            raise InputError(f"It has a line of over {csv.field_size_limit():,} characters.")
        rows = list(self._reader([record, ""]))
        return (
            rows[0]
            if len(rows) == 2
            else next(self._reader([record.replace('"', "").replace("\n", " ")]))
        )

    def _is_one_record(self, lines: list[str]) -> bool:
        try:
            return len(list(self._reader(lines, strict=True))) == 1
        except csv.Error:
            return False


def split_point(line: str) -> list[str]:
    """Split "(1, 2)", as points are written in a maths class."""
    return re.split("[,;]", line.strip("()[], \t"))


def split_at_wide_gaps(line: str) -> list[str]:
    return re.split(r"\s{2,}+|\t", line.strip())


def split_phrases(line: str) -> list[str]:
    """Split at spaces, but keep "New York", "2024-03-01 12:00" and "2.1 ± 0.2" together."""
    words = list(_WORD.finditer(line))
    kinds = kinds_of([word[0] for word in words])
    cells: list[list[str]] = []
    for index, word in enumerate(words):
        if (index and {word[0], words[index - 1][0]} & {"±", "+/-", "+-"}) or (
            index
            and line[words[index - 1].end() : word.start()] == " "
            and (kinds[index - 1] == kinds[index] == TEXT or _is_clock_of(words, kinds, index))
        ):
            cells[-1].append(word[0])
        else:
            cells.append([word[0]])
    return [" ".join(cell).strip('"') for cell in cells]


def _is_clock_of(words: list[re.Match[str]], kinds: str, index: int) -> bool:
    both_dates = kinds[index - 1] == kinds[index] == DATE
    return both_dates and ":" in words[index][0] and ":" not in words[index - 1][0]


def aligned_like(lines: Sequence[str]) -> Callable[[str], list[str]]:
    """A way to split lines by where their words stand, given lines that show the columns."""
    spans = sorted({word.span() for line in lines for word in _WORD.finditer(line.expandtabs())})
    borders: list[float] = []
    reached = spans[0][1] if spans else 0
    for start, end in spans:
        if start > reached:
            borders.append((reached + start) / 2)
        reached = max(reached, end)

    def split(line: str) -> list[str]:
        cells: list[list[str]] = [[] for _ in range(len(borders) + 1)]
        for word in _WORD.finditer(line.expandtabs()):
            cells[bisect_right(borders, sum(word.span()) / 2)].append(word[0].strip('"'))
        # Two spaces, so that numbers that land in one cell never pass for grouped thousands.
        return [("  " if "".join(cell)[:1].isdigit() else " ").join(cell) for cell in cells]

    return split
