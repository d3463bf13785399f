"""Finding the table among the first rows of a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.cells import NUMBER, TEXT
from descent_lab.engine.data.reading.header import (
    check_not_oversplit,
    holds_only_years,
    is_numbered_header,
    is_units,
    names_in,
)
from descent_lab.engine.data.reading.limits import check_columns
from descent_lab.engine.data.reading.names import Name, names_from
from descent_lab.engine.data.reading.pattern import Pattern, find_pattern
from descent_lab.engine.data.reading.rows import Row

_MOST_LINES_UNDER_A_HEADER = 3


class NoTable(InputError):
    """There are no rows of numbers."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a table starts, what its rows look like, and its column names."""

    pattern: Pattern
    start: int  # the first line that may hold data
    names: list[Name]  # one for each column
    header: Row | None
    separator: str | None  # None in a workbook
    notes: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return len(self.names)


def other_table_note(line: int) -> str:
    return f"Another table, at line {line}, was left out. To read that one, use --header {line}."


def find_layout(rows: Sequence[Row], separator: str | None, header: int | None) -> Layout:
    """Where the table starts and what its columns are called. `header` is the user's word."""
    rows = [row for row in rows if not row.is_blank]
    below = [row for row in rows if row.line > (header or 0)]
    pattern = find_pattern(_first_table(below) if header else below)
    if pattern is None:
        raise NoTable(_why_no_table(rows, header))
    check_columns(pattern.example.reach)
    search = _LayoutSearch(rows, pattern, separator)
    return search.named_by(header) if header else search.search(wants_header=header is None)


def _why_no_table(rows: Sequence[Row], header: int | None) -> str:
    if header:
        return f"It has no rows of numbers below line {header}, which was given as the header."
    if not rows:
        return "It is empty: there are no rows of data."
    if len(rows) == 1:
        return "It has one line of text and no rows of numbers below it."
    return f"It has no rows of numbers in lines 1 to {rows[-1].line}."


def _first_table(rows: Sequence[Row]) -> Sequence[Row]:
    seen_numbers = False
    for index, row in enumerate(rows):
        if seen_numbers and not row.value_places and row.line > rows[index - 1].line + 1:
            return rows[:index]
        seen_numbers = seen_numbers or bool(row.value_places)
    return rows


class _LayoutSearch:
    """Looks for the header and the first row of a table whose pattern is known."""

    def __init__(self, rows: Sequence[Row], pattern: Pattern, separator: str | None) -> None:
        self._rows = rows
        self._pattern = pattern
        self._separator = separator
        self._body = [row for row in rows if pattern.is_whole(row)][-50:]

    def named_by(self, line: int) -> Layout:
        index = next((i for i, row in enumerate(self._rows) if row.line == line), None)
        if index is None:
            raise InputError(f"Line {line}, which was given as the header, is empty.", "header")
        return self._under(index, self._names(index) or self._rows[index].cells)

    def search(self, wants_header: bool) -> Layout:
        sections = self._sections()
        chosen = max(sections, key=len)
        self._body = [self._rows[index] for index in chosen[:50]]
        notes = tuple(
            other_table_note(self._rows[max(0, section[0] - 1)].line)
            for section in sections
            if len(section) > 2 and section[0] < chosen[0]
        )[:3]
        first = chosen[0]
        found = self._header_above(first) if wants_header else None
        if wants_header and self._is_header_with_numbers(first - 1, found):
            found = first - 1, list(self._rows[first - 1].cells)
        if found:
            index, cells = found
            if self._separator == "comma" and not self._rows[index].is_comment:
                check_not_oversplit(self._rows[index], cells, self._pattern)
            return self._under(index, cells, notes)
        while first and self._continues(self._rows[first - 1]):
            if self._pattern.count_labels(self._rows[first - 1]) and not self._adjoins(first - 1):
                break  # a title with a number in it
            first -= 1
        row = self._rows[first]
        if wants_header and is_numbered_header(row, self._rows[first + 1 :], self._pattern):
            return self._under(first, row.cells, notes)
        names = [Name()] * self._pattern.width
        return Layout(self._pattern, row.line, names, None, self._separator, notes)

    def _is_header_with_numbers(self, index: int, other: tuple[int, list[str]] | None) -> bool:
        """Whether a row such as "Country, 2015, Population" names the columns below it."""
        if index < 0 or (other and other[0] == index):
            return False
        row, pattern = self._rows[index], self._pattern
        names = [row.cells[p] for p in pattern.places if row.kinds_at([p]) == TEXT]
        if not names or len(row.cells) != pattern.width or row.is_comment:
            return False
        if not row.value_places or any(not re.match(r"\W*[^\W\d]", name) for name in names):
            return False
        if other is None:
            return self._adjoins(index) or (holds_only_years(row) and pattern.width > 2)
        # Below other names it is a row with a stray word, unless those are in a preamble.
        return holds_only_years(row) and self._adjoins(index) and not self._adjoins(index - 1)

    def _continues(self, row: Row) -> bool:
        """Whether a row above the first whole one is data with gaps, and not a title."""
        pattern = self._pattern
        is_title = pattern.count_labels(row) or len(row.filled) < min(2, pattern.width)
        return (
            len(row.cells) == pattern.width
            and not row.is_comment
            and (pattern.is_data(row) or not is_title)
        )

    def _sections(self) -> list[list[int]]:
        """The whole rows, divided where a new heading shows that another table begins."""
        rows, pattern = self._rows, self._pattern
        sections: list[list[int]] = [[]]
        heading: list[str] | None = None
        for index, row in enumerate(rows):
            if pattern.is_whole(row):
                sections[-1].append(index)
            elif pattern.is_heading(row):
                above = rows[index - 1]
                set_apart = row.line > above.line + 1 or not pattern.is_data(above)
                after_stray_numbers = heading is None and len(sections[-1]) <= 2
                if sections[-1] and row.filled != heading and (set_apart or after_stray_numbers):
                    sections.append([])
                if not sections[-1]:
                    heading = row.filled
        return [section for section in sections if section]

    def _names(self, index: int) -> list[str] | None:
        return names_in(self._rows[index], self._body, self._pattern, self._separator)

    def _header_above(self, first: int) -> tuple[int, list[str]] | None:
        """The nearest row of names. One in a comment, or one of units, is the last resort."""
        fallback = None
        passed = 0
        for index in reversed(range(first)):
            row = self._rows[index]
            if self._pattern.is_whole(row) or passed > _MOST_LINES_UNDER_A_HEADER:
                break
            cells = self._names(index)
            if cells is None:
                passed += not (row.is_comment or self._continues(row))
            elif row.is_comment:
                if fallback is None and not passed and first - index <= 3:
                    fallback = index, cells
            elif fallback and (self._rows[fallback[0]].is_comment and len(row.filled) < 2):
                break
            elif is_units(row) and index and self._adjoins(index - 1) and self._names(index - 1):
                fallback = index, cells
            else:
                return index, cells
        return fallback

    def _adjoins(self, index: int) -> bool:
        return self._rows[index].line + 1 == self._rows[index + 1].line

    def _under(self, index: int, cells: Sequence[str], notes: tuple[str, ...] = ()) -> Layout:
        rows, pattern = self._rows, self._pattern
        lined_up = Row(0, cells)
        check_columns(lined_up.reach)
        width = max(pattern.width, lined_up.reach)
        start = rows[index].line + 1
        if not pattern.count_values(lined_up):  # a number here is a sum made beside the table
            cells = ["" if k == NUMBER else c for c, k in zip(cells, lined_up.kinds, strict=True)]
        above: Sequence[str] = ()
        units: Sequence[str] = ()
        if index and self._adjoins(index - 1) and not rows[index - 1].is_comment:
            upper = rows[index - 1]
            if len(upper.filled) > 1 and len(upper.cells) == len(cells):
                above = upper.cells
        for lower in rows[index + 1 : index + 3]:
            if not is_units(lower) or pattern.is_data(lower) or not pattern.count_labels(lower):
                break
            units, start = units or lower.cells, lower.line + 1
        padded = [[*part, *[""] * width][:width] for part in (cells, above, units)]
        return Layout(pattern, start, names_from(*padded), rows[index], self._separator, notes)
