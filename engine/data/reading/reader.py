"""The one reader of data, for files and the clipboard."""

import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Ints, Progress, no_progress
from descent_lab.engine.data.reading.body import Body
from descent_lab.engine.data.reading.cells import TEXT, Cells, Labels, Piece, in_pieces
from descent_lab.engine.data.reading.columns import Columns, RawTable, make_columns
from descent_lab.engine.data.reading.decoding import decode
from descent_lab.engine.data.reading.formats import binary_format, text_format
from descent_lab.engine.data.reading.layout import Layout, NoTable, find_layout
from descent_lab.engine.data.reading.limits import check_bytes, check_columns, check_rows
from descent_lab.engine.data.reading.names import Name, name_key, tidy
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.rows import COMMENT, Source
from descent_lab.engine.data.reading.sheets import (
    SheetOutline,
    best_sheet,
    check_not_elsewhere,
    find_sheet,
)
from descent_lab.engine.data.reading.text_source import TextSource
from descent_lab.engine.data.reading.totals import find_totals, is_sum_label
from descent_lab.engine.data.reading.transposed import by_year, transpose
from descent_lab.engine.data.table import Table

_AUTOMATIC = ReadOptions()


@dataclass(frozen=True, eq=False)
class Reading:
    """A table, and how it was read."""

    table: Table
    used: ReadOptions  # what was worked out; None where the file gave no reason to choose
    plain: bool  # two columns of numbers and nothing to ask about
    sheets: tuple[str, ...] = ()  # empty for text
    ignored: tuple[str, ...] = ()  # the options that mean nothing for this format
    target: str | None = None  # the column to predict, if it came in a file of its own

    def noting(self, note: str) -> "Reading":
        table = replace(self.table, notes=(note, *self.table.notes))
        return replace(self, table=table, plain=False)


def read_file(
    path: Path,
    options: ReadOptions = _AUTOMATIC,
    progress: Progress = no_progress,
    wanted: Sequence[str] = (),
    labels_alone: bool = False,
) -> Reading:
    """`wanted` names the columns that will be fitted, so that their sheet is the one read.

    With `labels_alone`, text that holds no numbers is one column, with a label on each line.
    """
    with _naming(path.name or str(path)):
        reader = _Reader(path.name, options, progress, wanted)
        data = _contents(path)
        if (format_name := binary_format(data)) == "workbook":
            return reader.workbook(data)
        if format_name != "text":
            reading = reader.structured(format_name, data)
            return replace(reading, ignored=(*reading.ignored, "encoding"))
        text, encoding = decode(data, options.encoding)
        del data
        try:
            reading = reader.text(text)
        except NoTable:
            if not labels_alone or not text.strip():
                raise
            reading = reader.labels(text)
    if not options.encoding and not encoding.startswith("utf"):
        reading = reading.noting(
            f"The text is not Unicode, so {encoding} was assumed. "
            "If names look garbled, choose another with --encoding."
        )
    return replace(reading, used=replace(reading.used, encoding=encoding))


def read_text(
    text: str, name: str, options: ReadOptions = _AUTOMATIC, progress: Progress = no_progress
) -> Reading:
    with _naming(name):
        check_bytes(len(text))
        reading = _Reader(name, options, progress).text(text)
    return replace(reading, ignored=(*reading.ignored, "encoding"))


def read_columns(columns: Mapping[Any, Any], options: ReadOptions = _AUTOMATIC) -> Reading:
    """From a mapping of names to columns, or a DataFrame."""
    with _naming("the data"):
        return _Reader("Data", options, no_progress).structured("columns", columns)


class _ReadProgress:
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


class _Reader:
    """One reading of one source, with a method for each kind of format."""

    def __init__(
        self, name: str, options: ReadOptions, progress: Progress, wanted: Sequence[str] = ()
    ) -> None:
        self._name, self._options, self._wanted = name, options, wanted
        self._progress = _ReadProgress(progress)

    def text(self, text: str) -> Reading:
        text = text.removeprefix("\ufeff")
        if (format_name := text_format(text)) != "text":
            return self.structured(format_name, text)
        options = self._options
        source = TextSource(text, options.separator, options.header, self._progress.gathered)
        layout = find_layout(source.top, source.splitter.separator, options.header)
        reading = self._rows(source, layout)
        return replace(reading, used=replace(reading.used, sheet=None))

    def labels(self, text: str) -> Reading:
        """The first line is the column's name, unless it is among the labels below it."""
        source = TextSource(text.removeprefix("\ufeff"), "tab", None, self._progress.gathered)
        rows = [
            (line, cell)
            for grid in source.grids(self._options.header or 1, 1, {})
            for line, cell in zip(grid.lines.tolist(), map(str, grid.columns[0]), strict=True)
            if cell.strip() and not COMMENT.match(cell) and not cell.startswith("```")
        ]
        check_rows(len(rows))
        header = self._options.header
        if header is None and rows:
            header = name_key(rows[0][1]) not in map(name_key, {cell for _, cell in rows[1:]})
        line, name = rows.pop(0) if header and rows else (0, "")
        lines = np.array([line for line, _ in rows], dtype=np.int64)
        pieces = in_pieces([cell for _, cell in rows], Labels)
        reading = self._of_pieces([Name(tidy(name))], [pieces], lines)
        return replace(reading, used=replace(reading.used, header=line))

    def workbook(self, data: bytes) -> Reading:
        from descent_lab.engine.data.reading.workbook import Workbook

        book, header = Workbook(data, self._progress.gathered), self._options.header
        opened: dict[str, tuple[Source, Layout]] = {}
        refusals: list[InputError] = []

        def outlines(names: Sequence[str]) -> Iterator[SheetOutline]:
            for name in names:
                try:
                    if name not in opened:
                        source = book.sheet(name, header)
                        opened[name] = source, find_layout(source.top, None, header)
                    yield _outline(name, *opened[name])
                except InputError as refusal:
                    refusals.append(refusal)

        given = self._options.sheet
        names = book.visible or book.names if given is None else [find_sheet(book.names, given)]
        found: list[SheetOutline] = []
        for outline in outlines(names):
            found.append(outline)
            if len(found) > 1 and any(sheet.suffices(self._wanted) for sheet in found):
                break
        if not found:
            raise refusals[0] if refusals else InputError("It has no sheets.")
        chosen = best_sheet(found, self._wanted)
        alone = len(found) == 1 and all(isinstance(refusal, NoTable) for refusal in refusals)
        check_not_elsewhere(chosen, outlines(book.names), self._wanted)
        reading = self._on_sheet(self._rows(*opened[chosen.name]), chosen, book.names, alone)
        used = replace(reading.used, encoding=None)
        return replace(reading, used=used, ignored=("separator", "encoding"))

    def structured(self, format_name: str, content: object) -> Reading:
        from descent_lab.engine.data.reading.structured import structured_tables

        tables = structured_tables(format_name, content, self._progress.tick)
        outlines = {
            name: SheetOutline(
                name,
                [column for column, _ in columns],
                sum(not isinstance(pieces[0], Cells) for _, pieces in columns),
                sum(map(len, columns[0][1])),
            )
            for name, columns in tables.items()
        }
        if self._options.sheet is None:
            chosen = best_sheet(list(outlines.values()), self._wanted)
        else:
            chosen = outlines[find_sheet(list(tables), self._options.sheet)]
        check_not_elsewhere(chosen, outlines.values(), self._wanted)
        names, pieces = zip(*tables[chosen.name], strict=True)
        lines = np.arange(1, chosen.rows + 1)
        reading = self._of_pieces([Name(tidy(name)) for name in names], pieces, lines)
        reading = replace(reading, ignored=("separator", "header"))
        return self._on_sheet(reading, chosen, tuple(tables), False) if len(tables) > 1 else reading

    def _of_pieces(
        self, names: Sequence[Name], pieces: Sequence[Sequence[Piece]], lines: Ints
    ) -> Reading:
        made = make_columns(RawTable(names, pieces, lines), self._options, self._progress.tick)
        assert made  # nothing was converted early
        return self._finish(made, lines, ())

    def _on_sheet(
        self, reading: Reading, chosen: SheetOutline, sheets: tuple[str, ...], alone: bool
    ) -> Reading:
        if not alone and self._options.sheet is None:
            reading = reading.noting(
                f'Sheet "{chosen.name}" was read. Choose another with --sheet.'
            )
        return replace(reading, sheets=sheets, used=replace(reading.used, sheet=chosen.name))

    def _rows(self, source: Source, layout: Layout) -> Reading:
        transposed = None
        if self._options.header is None:
            transposed = by_year(source, layout, self._wanted) or transpose(source.top, layout)
        if transposed:
            source, layout = transposed
        made = None
        convert_early = True
        while made is None:
            body = Body(source, layout, convert_early)
            raw = RawTable(layout.names, body.pieces, body.lines, layout.separator, body.plain)
            made = make_columns(raw, self._options, self._progress.tick)
            convert_early = False
        reading = self._finish(made, body.lines, (*layout.notes, *body.notes))
        header = layout.header.line if layout.header else None if transposed else 0
        return replace(
            reading, used=replace(reading.used, separator=layout.separator, header=header)
        )

    def _finish(self, made: Columns, lines: Ints, notes: tuple[str, ...]) -> Reading:
        columns, options = made.columns, self._options
        if not len(lines) or not columns:
            raise InputError("It has no rows of numbers.")
        check_columns(len(columns))
        totals, note = find_totals(columns, lines)
        notes = tuple(filter(None, (*notes, *made.notes, note)))
        used = replace(
            options, decimal=options.decimal or made.decimal, dates=options.dates or made.dates
        )
        numeric = all(column.kind != "text" and not column.doubt for column in columns)
        self._progress.finish()
        table = Table(self._name, columns, lines, totals, notes)
        return Reading(table, used, len(columns) == 2 and numeric and not notes)


def _outline(name: str, source: Source, layout: Layout) -> SheetOutline:
    rows = sum(
        row.line >= layout.start
        and layout.pattern.is_data(row)
        and not (TEXT in row.kinds and is_sum_label(row.cells[row.kinds.index(TEXT)]))
        for row in source.top
    )
    columns = [text for column in layout.names for text in (column.text, *column.aliases)]
    return SheetOutline(name, columns, len(layout.pattern.places), rows)
