"""The rows and columns of a table that a fit uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.errors import InputError
from engine.table import Column, Table
from engine.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    x_columns: tuple[Column, ...]
    y_column: Column
    x: Floats  # one row per used row, one column per feature
    y: Floats
    rows: Ints  # each used row's place in the table

    @property
    def x_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.x_columns)

    @property
    def y_name(self) -> str:
        return self.y_column.name

    @property
    def rows_skipped(self) -> int:
        return len(self.table) - len(self.rows)

    def describe_skipped(self) -> str:
        """How many rows went, which lines and why; empty when none did."""
        return f"{self.rows_skipped} rows skipped" if self.rows_skipped else ""


def choose_columns(
    table: Table, x: Sequence[str] = (), y: str | None = None
) -> tuple[tuple[Column, ...], Column]:
    """The named columns, with defaults for those not named."""
    by_name = {column.name: column for column in table.columns}
    if unknown := [name for name in (*x, y) if name and name not in by_name]:
        raise InputError(f"No column {unknown[0]}. The columns are {', '.join(by_name)}.", "x")
    return tuple(by_name[n] for n in x) or table.columns[:1], by_name[y or table.names[-1]]


def select(table: Table, x: Sequence[str] = (), y: str | None = None) -> Dataset:
    """The rows that have a number in every chosen column."""
    x_columns, y_column = choose_columns(table, x, y)
    features = np.column_stack([column.values for column in x_columns])
    rows = np.flatnonzero(np.isfinite(features).all(axis=1) & np.isfinite(y_column.values))
    return Dataset(table, x_columns, y_column, features[rows], y_column.values[rows], rows)
