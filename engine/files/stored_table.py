"""A table as it is stored in an experiment file.

A column's numbers are written many to a string. That keeps the file compact and readable, and lets
millions of them be converted a little at a time.
"""

from dataclasses import dataclass, field

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats, Progress
from descent_lab.engine.data.table import Column, Kind, Table

_PER_STRING = 500
_GAP = "?"


@dataclass(frozen=True)
class StoredColumn:
    """A column as the file has it."""

    name: str
    values: tuple[str, ...]
    kind: Kind = "number"
    texts: dict[str, str] = field(default_factory=dict)
    doubt: str = ""
    named: bool = True
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredTable:
    """A table as the file has it."""

    name: str
    columns: tuple[StoredColumn, ...]
    # (row, line) wherever the source's line numbers stop following on; otherwise 1, 2, 3, …
    lines: tuple[tuple[int, int], ...] = ()
    totals: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()


def store(table: Table, progress: Progress) -> StoredTable:
    def strings(values: Floats, place: int) -> tuple[str, ...]:
        made = []
        for first in range(0, len(values), _PER_STRING):
            text = " ".join(map(repr, values[first : first + _PER_STRING].tolist())) + " "
            made.append(text.replace(".0 ", " ").replace("nan", _GAP).rstrip())
            progress((place + first / len(values)) / len(table.columns))
        return tuple(made)

    columns = tuple(
        StoredColumn(
            column.name,
            strings(column.values, place),
            column.kind,
            {str(row): text for row, text in column.texts.items()},
            column.doubt,
            column.named,
            column.aliases,
        )
        for place, column in enumerate(table.columns)
    )
    jumps = np.flatnonzero(np.diff(table.lines, prepend=0) != 1)
    lines = tuple(zip(jumps.tolist(), table.lines[jumps].tolist(), strict=True))
    return StoredTable(table.name, columns, lines, tuple(sorted(table.totals)), table.notes)


def restore(stored: StoredTable, progress: Progress) -> Table:
    columns = []
    for place, column in enumerate(stored.columns):
        parts = [np.empty(0)]
        try:
            for done, text in enumerate(column.values):
                parts.append(np.array(text.replace(_GAP, "nan").split(), dtype=float))
                progress((place + done / len(column.values)) / len(stored.columns))
            texts = {int(row): text for row, text in column.texts.items()}
        except ValueError:
            raise InputError(
                f"column “{column.name}” holds something that is not a number"
            ) from None
        values = np.concatenate(parts)
        if np.isinf(values).any() or not all(0 <= row < len(values) for row in texts):
            raise InputError(f"column “{column.name}” has a value or a row out of range")
        columns.append(
            Column(
                column.name, values, column.kind, texts, column.doubt, column.named, column.aliases
            )
        )
    if len({len(column.values) for column in columns}) != 1:
        raise InputError("a table's columns are missing or differ in length")
    if len({column.name.casefold() for column in columns}) != len(columns):
        raise InputError("two columns have the same name")
    steps = np.ones(len(columns[0].values), dtype=np.int64)
    if not all(0 <= row < len(steps) for row in (*stored.totals, *dict(stored.lines))):
        raise InputError("a table refers to a row that it does not have")
    shift = 0
    for row, line in sorted(dict(stored.lines).items()):
        steps[row] += line - row - 1 - shift
        shift = line - row - 1
    return Table(
        stored.name, tuple(columns), np.cumsum(steps), frozenset(stored.totals), stored.notes
    )
