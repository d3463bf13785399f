"""The one reader of data, for files and the clipboard."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.data.reading.body import Body
from descent_lab.engine.data.reading.coded_dates import with_dates_decoded
from descent_lab.engine.data.reading.columns import make_columns
from descent_lab.engine.data.reading.decoding import decode
from descent_lab.engine.data.reading.layout import Layout, NoTable, find_layout
from descent_lab.engine.data.reading.limits import check_bytes, check_columns
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.rows import Source
from descent_lab.engine.data.reading.text_source import TextSource
from descent_lab.engine.data.reading.totals import find_totals
from descent_lab.engine.data.reading.transposed import turned
from descent_lab.engine.data.table import Table

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WORK_IT_OUT = ReadOptions()


@dataclass(frozen=True, eq=False)
class Reading:
    table: Table
    sheets: tuple[str, ...]  # empty for text
    used: ReadOptions  # what was worked out; None where the file gave no reason to choose
    plain: bool  # two columns of numbers and nothing to ask about


def read_file(
    path: Path, options: ReadOptions = _WORK_IT_OUT, progress: Progress = no_progress
) -> Reading:
    with _naming(path.name or str(path)):
        data = _contents(path)
        if data.startswith(_WORKBOOK_SIGNATURES):
            return _read_workbook(data, path.name, options, _Meter(progress))
        text, encoding = decode(data, options.encoding)
        del data
        return _read_text(text, path.name, replace(options, encoding=encoding), _Meter(progress))


def read_text(
    text: str, name: str, options: ReadOptions = _WORK_IT_OUT, progress: Progress = no_progress
) -> Reading:
    with _naming(name):
        check_bytes(len(text))
        return _read_text(text, name, options, _Meter(progress))


class _Meter:
    """Progress that never goes back, though a file is passed over more than once."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._done = 0.0

    def gathered(self, fraction: float) -> None:
        self._report(0.8 * fraction)

    def tick(self) -> None:
        self._report(self._done + (1 - self._done) / 200)

    def finish(self) -> None:
        self._report(1.0)

    def _report(self, done: float) -> None:
        self._done = max(self._done, done)
        self._progress(self._done)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # sums of huge numbers may overflow, harmlessly
            yield
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}", error.field) from None
    except MemoryError:
        raise InputError(f"Cannot read {name}. There is not enough memory.") from None


def _contents(path: Path) -> bytes:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError("It is a folder (a directory), not a file.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError("It is not an ordinary file.")
        check_bytes(status.st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no such file: {path}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{getattr(error, 'strerror', None) or error}.") from None


def _read_text(text: str, name: str, options: ReadOptions, meter: _Meter) -> Reading:
    source = TextSource(text, options.separator, options.header, meter.gathered)
    separator = source.splitter.separator
    layout = find_layout(source.top, separator, options.header)
    return _read_table(source, layout, name, replace(options, sheet=None), meter)


def _read_workbook(data: bytes, name: str, options: ReadOptions, meter: _Meter) -> Reading:
    from descent_lab.engine.data.reading.workbook import Workbook

    book = Workbook(data, meter.gathered)
    wanted = book.visible or book.names if options.sheet is None else [book.find(options.sheet)]
    tables = []
    refusals: list[InputError] = []
    for sheet in wanted:
        try:
            source = book.sheet(sheet, options.header)
            tables.append((sheet, source, find_layout(source.top, None, options.header)))
        except InputError as refusal:
            refusals.append(refusal)
        if sum(len(layout.pattern.places) > 1 for _, _, layout in tables) > 1:
            break
    if not tables:
        raise refusals[0] if refusals else InputError("It has no sheets.")
    # A cover sheet may hold a date or a number, but not two columns of them.
    sheet, source, layout = max(tables, key=lambda table: len(table[2].pattern.places) > 1)
    used = replace(options, sheet=sheet, encoding=None)
    reading = _read_table(source, layout, name, used, meter)
    alone = len(tables) == 1 and all(isinstance(refusal, NoTable) for refusal in refusals)
    return replace(reading, sheets=book.names, plain=reading.plain and alone)


def _read_table(
    source: Source, layout: Layout, name: str, options: ReadOptions, meter: _Meter
) -> Reading:
    across = turned(source.top, layout) if options.header is None else None
    if across:
        source, layout = across
    made = None
    convert_early = True
    while made is None:
        body = Body(source, layout, convert_early)
        made = make_columns(body, layout, options, meter.tick)
        convert_early = False
    decoded = [with_dates_decoded(column) for column in made.columns]
    columns, lines = tuple(column for column, _ in decoded), body.lines
    if not len(lines):
        raise InputError("It has no rows of numbers.")
    check_columns(len(columns))
    notes = (*layout.notes, *body.notes, *(note for _, note in decoded if note))
    table = Table(name, columns, lines, find_totals(columns), notes)
    used = replace(
        options,
        separator=layout.separator,
        header=layout.header.line if layout.header else None if across else 0,
        decimal=options.decimal or made.decimal,
        dates=options.dates or made.dates,
    )
    numeric = all(column.kind != "text" and not column.doubt for column in columns)
    meter.finish()
    return Reading(table, (), used, len(columns) == 2 and numeric and not notes)
