"""Rows from xlsx, xls and ods files."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO

import numpy as np
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.base.types import Progress
from descent_lab.engine.data.reading.cells import spell
from descent_lab.engine.data.reading.limits import MAX_BYTES, check_bytes, check_columns, check_rows
from descent_lab.engine.data.reading.rows import SAMPLE_CELLS, SAMPLE_ROWS, Grid, Row, grid_of

_BYTES_PER_CELL = 8
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,10})"[^<>]{0,200}+(?<!/)><[vif]')


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is not an Exception
        raise InputError(
            f"It has a password, is damaged, or is a binary file but not a workbook ({error}). "
            "Save the data as CSV or xlsx, with no password."
        ) from None


class Workbook:
    """An open workbook and the names of its sheets."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        self._progress = progress
        with _refusing_damage():
            if data.startswith(b"PK"):
                _check_extents(data, progress)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.names = tuple(sheet.name for sheet in sheets)
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def sheet(self, name: str, header: int | None) -> "SheetSource":
        with _refusing_damage():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
        return SheetSource(sheet, header, self._progress)


class SheetSource:
    """The rows of one sheet, a block at a time."""

    def __init__(self, sheet: CalamineSheet, header: int | None, progress: Progress) -> None:
        check_columns(sheet.width)
        self._sheet = sheet
        self._progress = progress
        self._rows_at_a_time = max(20, SAMPLE_CELLS // max(1, sheet.width))
        first = max(header or 1, sheet.start[0] + 1 if sheet.start else 1)
        rows = islice(self._rows_from(first), min(SAMPLE_ROWS, self._rows_at_a_time))
        self._timed: set[int] = set()  # the columns that have held a time or a duration
        self.top = [Row(line, cells) for line, cells in enumerate(self._spelled(list(rows)), first)]

    def grids(self, start: int, width: int, plain: Mapping[int, str]) -> Iterator[Grid]:
        remaining = self._rows_from(start)
        while rows := list(islice(remaining, self._rows_at_a_time)):
            self._progress(start / (self._sheet.total_height + 2))
            lines = np.arange(start, start + len(rows))
            start += len(rows)
            if all(type(cell) in (float, int) for row in rows for cell in row):
                values = np.array(rows, dtype=float)
                if np.isfinite(values).all():
                    yield Grid(lines, list(values.T))
                    continue
            yield grid_of(lines, self._spelled(rows), width)

    def _spelled(self, rows: Sequence[Sequence[object]]) -> list[list[str]]:
        columns = list(zip(*rows, strict=True))
        for place, column in enumerate(columns):
            if not {datetime.time, datetime.timedelta}.isdisjoint(map(type, column)):
                self._timed.add(place)
            if place in self._timed:
                columns[place] = tuple(map(_as_duration, column))
        return [list(map(_spell, row)) for row in zip(*columns, strict=True)]

    def _rows_from(self, line: int) -> Iterator[Sequence[object]]:
        if self._sheet.start is not None:
            with _refusing_damage():
                yield from islice(self._sheet.iter_rows(preserve_errors=True), line - 1, None)


def _spell(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else spell(cell)


def _as_duration(cell: object) -> object:
    """A time of 24:00 or more arrives as a date just after the workbook's day zero."""
    if not isinstance(cell, datetime.date) or cell.year > 1904:
        return cell
    moment = datetime.datetime.fromisoformat(cell.isoformat())
    if cell.year == 1904:
        return moment - datetime.datetime(1904, 1, 1)
    # Excel counts a 29 February 1900.
    return moment - datetime.datetime(1899, 12, 31 if (cell.year, cell.month) < (1900, 3) else 30)


def _check_extents(data: bytes, progress: Progress) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                with archive.open(member) as sheet:
                    _check_extent(sheet, progress)


def _check_extent(sheet: IO[bytes], progress: Progress) -> None:
    """calamine lays a sheet out in full, so one cell in a far corner would exhaust memory."""
    columns = rows = 0
    carried = b""
    while chunk := sheet.read(1 << 19):
        progress(0.0)
        if cells := _FILLED_CELL.findall(carried + chunk):
            letters, numbers = zip(*cells, strict=True)
            columns = max(columns, *map(_column_number, set(letters)))
            rows = max(rows, *map(int, numbers))
        carried = chunk[-256:]
    check_rows(rows)
    if rows * columns * _BYTES_PER_CELL > MAX_BYTES:
        check_columns(columns)
        check_bytes(rows * columns * _BYTES_PER_CELL, " once unpacked")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))
