"""Edits to a table. Each returns a new one and leaves the old for Undo."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text, parse_number
from descent_lab.engine.data.edited_texts import EditedTexts
from descent_lab.engine.data.table import Column, Table

_EPOCH = datetime(1970, 1, 1)


def date_text(days: float) -> str:
    try:
        moment = _EPOCH + timedelta(milliseconds=round(days * 86_400_000))
    except OverflowError:
        return exact_text(days)
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def cell_text(column: Column, row: int) -> str:
    value = float(column.values[row])
    if math.isnan(value):
        return column.texts.get(row, "")
    return date_text(value) if column.kind == "date" else exact_text(value)


def parse_cell(column: Column, text: str) -> float | str:
    """What was typed into a cell. Nothing at all is a gap."""
    if not text.strip():
        return math.nan
    if column.kind == "text":
        return text.strip()
    if column.kind != "date":
        return parse_number(text, "value")
    try:
        return (datetime.fromisoformat(text.strip()) - _EPOCH) / timedelta(days=1)
    except (ValueError, TypeError):
        raise InputError("Type a date as in 2024-03-31.", "value") from None


def set_cells(table: Table, row: int, values: Mapping[str, float | str]) -> Table:
    def changed(column: Column) -> Column:
        numbers, cell, texts = column.values.copy(), values[column.name], column.texts
        numbers[row] = math.nan if isinstance(cell, str) else cell
        if isinstance(cell, str) or row in texts:
            texts = EditedTexts.of(texts).with_text(row, cell if isinstance(cell, str) else "")
        return replace(column, values=numbers, texts=texts)

    return replace(
        table, columns=tuple(changed(c) if c.name in values else c for c in table.columns)
    )


def add_row(table: Table, values: Mapping[str, float | str]) -> Table:
    def longer(column: Column) -> Column:
        cell, texts = values.get(column.name, math.nan), column.texts
        if isinstance(cell, str) and column.kind == "text":
            texts = EditedTexts.of(texts).with_text(len(table), cell)
            cell = math.nan
        return replace(column, values=np.append(column.values, float(cell)), texts=texts)

    columns = tuple(map(longer, table.columns))
    return replace(
        table, columns=columns, lines=np.append(table.lines, table.lines.max(initial=0) + 1)
    )


def delete_rows(table: Table, rows: Collection[int]) -> Table:
    kept = np.ones(len(table), dtype=bool)
    kept[list(rows)] = False
    gone = np.flatnonzero(~kept)
    columns = tuple(
        replace(c, values=c.values[kept], texts=EditedTexts.of(c.texts).without(gone))
        for c in table.columns
    )
    totals = frozenset(row - int(np.searchsorted(gone, row)) for row in table.totals if kept[row])
    return replace(table, columns=columns, lines=table.lines[kept], totals=totals)


def same_rows(earlier: Table, rows: Sequence[int], later: Table) -> list[int]:
    """Where these rows are after some edits. Any that were deleted are left out."""
    if later.lines is earlier.lines:
        return [*rows]
    found: list[int] = np.flatnonzero(np.isin(later.lines, earlier.lines[rows])).tolist()
    return found if len(found) <= len(rows) else []  # rows that share a line can't be told apart
