"""Saves a table as CSV."""

import csv
from itertools import chain
from pathlib import Path

import numpy as np

from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.data.edits import cell_text
from descent_lab.engine.data.reading.cells import FORMULA_START
from descent_lab.engine.data.table import Column, Table
from descent_lab.engine.files.atomic import writing

_BLOCK_CELLS = 8192


def as_spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula. The reader undoes this."""
    return f"'{text}" if FORMULA_START.match(text) else text


def _cells(column: Column, rows: range) -> list[str]:
    values = column.values[rows.start : rows.stop]
    if column.kind == "number":
        cells = [text.removesuffix(".0") for text in map(repr, values.tolist())]
    else:
        numbers = zip(rows, np.isfinite(values).tolist(), strict=True)
        cells = [cell_text(column, row) if is_number else "" for row, is_number in numbers]
    for gap in np.flatnonzero(np.isnan(values)).tolist():
        cells[gap] = as_spreadsheet_text(column.texts.get(rows[gap], ""))
    return cells


def write_table(path: Path, table: Table, progress: Progress = no_progress) -> None:
    size = max(1, _BLOCK_CELLS // len(table.columns))
    # Without the byte-order mark, Excel garbles text that is not ASCII.
    texts = chain(table.names, (text for c in table.columns for _, text in c.texts.items()))
    with writing(path, "utf-8" if all(map(str.isascii, texts)) else "utf-8-sig") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_spreadsheet_text, table.names))
        for first in range(0, len(table), size):
            rows = range(first, min(first + size, len(table)))
            writer.writerows(zip(*(_cells(column, rows) for column in table.columns), strict=True))
            progress(rows.stop / len(table))
