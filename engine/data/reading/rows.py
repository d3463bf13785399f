"""Rows as they come from a file, before it is known which of them are data."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.reading.cells import EMPTY, VALUES, kinds_of

# The table is looked for in this many lines at the top, comments aside.
SAMPLE_ROWS = 1000
SAMPLE_CELLS = 20_000

COMMENT = re.compile(r"\s*+(?:#++|%++|//++|!++)(?:\s|$)")
_RULE = re.compile(r"[-=_+:|~─━ ]*+|```\w*")


@dataclass(frozen=True, eq=False)
class Row:
    """One line of a file or row of a sheet, split into cells."""

    line: int
    cells: Sequence[str]
    text: str = ""  # the line before it was split; a workbook has none

    @cached_property
    def kinds(self) -> str:
        return kinds_of(self.cells)

    @cached_property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @cached_property
    def value_places(self) -> tuple[int, ...]:
        return tuple(place for place, kind in enumerate(self.kinds) if kind in VALUES)

    @property
    def reach(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return len(self.kinds.rstrip(EMPTY))

    @property
    def is_comment(self) -> bool:
        return bool(self.cells) and bool(COMMENT.match(self.cells[0]))

    @property
    def is_blank(self) -> bool:
        """Whether it is empty, or only a line drawn across the table."""
        return all(len(cell) > 2 and _RULE.fullmatch(cell) for cell in self.filled)

    def kinds_at(self, places: Sequence[int]) -> str:
        kinds = self.kinds
        return "".join(kinds[place] if place < len(kinds) else EMPTY for place in places)


@dataclass(frozen=True, eq=False)
class Grid:
    """Some thousands of rows, column by column."""

    lines: Ints
    columns: list[list[str] | Floats]
    # The rows that had too few or too many cells, as they were.
    ragged: Mapping[int, Sequence[str]] = field(default_factory=dict)


def grid_of(lines: Sequence[int] | Ints, rows: Sequence[Sequence[str]], width: int) -> Grid:
    ragged = {index: row for index, row in enumerate(rows) if len(row) != width}
    columns: list[list[str] | Floats] = [
        [row[place] if place < len(row) else "" for row in rows] for place in range(width)
    ]
    return Grid(np.array(lines, dtype=np.int64), columns, ragged)


class Source(Protocol):
    """Text or a sheet."""

    top: list[Row]  # the first rows, in which the table is looked for

    def grids(self, start: int, width: int, plain: Mapping[int, str]) -> Iterator[Grid]:
        """The rows from line `start` on.

        `plain` gives the decimal mark of the columns that have held only plain numbers so far,
        and may change between grids. A grid of nothing but whole rows may hold those as floats,
        with NaN for an empty cell.
        """
        ...
