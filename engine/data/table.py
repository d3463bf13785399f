"""A table of data as it was understood. Never changed in place: an edit makes a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from descent_lab.engine.base.types import Floats, Ints

# Dates are days since 1970-01-01, with the time of day as the fraction.
Kind = Literal["number", "date", "text"]


@dataclass(frozen=True, eq=False)
class Column:
    """A named column: its numbers, and the text of the cells that hold none."""

    name: str
    values: Floats  # NaN where the cell holds no number
    kind: Kind = "number"
    # Row -> what was written, for cells that hold something other than a number.
    texts: Mapping[int, str] = field(default_factory=dict)
    # Set when the column has two readings: says so, and names the option that settles it.
    doubt: str = ""
    named: bool = True  # False when the source gave no name, so that one was made up
    aliases: tuple[str, ...] = ()  # what the other rows of a header call it


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length, and where their rows came from."""

    name: str
    columns: tuple[Column, ...]  # names are unique, ignoring case
    lines: Ints  # each row's line in the source, from 1
    totals: frozenset[int] = frozenset()  # rows that sum up other rows and are never fitted
    notes: tuple[str, ...] = ()  # what the user should know about how the source was read

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)


def table_of(name: str, columns: Mapping[str, Sequence[float] | Floats]) -> Table:
    """A table of plain numbers."""
    made = tuple(Column(key, np.array(values, dtype=float)) for key, values in columns.items())
    return Table(name, made, np.arange(1, len(made[0].values) + 1))
