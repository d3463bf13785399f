"""Gathering a table's rows, without the comments, footnotes and other tables among them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress

import numpy as np

from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.data.reading.cells import (
    DELIMITER,
    EMPTY,
    GAPS,
    MISSING,
    NUMBER,
    TEXT,
    VALUES,
    Cells,
    Piece,
    as_written,
    kind_of_shape,
)
from descent_lab.engine.data.reading.layout import Layout, other_table_note
from descent_lab.engine.data.reading.limits import check_rows
from descent_lab.engine.data.reading.number_forms import MARKS
from descent_lab.engine.data.reading.rows import COMMENT, Grid, Row, Source

_PLAIN = {
    decimal: re.compile(rf"\s*+[-+]?9*+[{mark}]?9*+(?:[eE][-+]?9++)?\s*+")
    for decimal, mark in MARKS.items()
}
_STARTS_WITH_A_NUMBER = re.compile(r"[-+$.]?\d")
_FOOTNOTE = re.compile(r"[*†(©]|(?:source|note)s?\b|.*[:：]|(?:\S++\s++){3}", re.IGNORECASE)


class Body:
    """The rows of the table, as pieces of columns."""

    def __init__(self, source: Source, layout: Layout, convert_early: bool) -> None:
        self.pieces: list[list[Piece]] = [[] for _ in range(layout.width)]
        # The decimal mark assumed for columns that began with nothing but plain numbers.
        self.plain: dict[int, str] = {}
        self.notes: list[str] = []
        self._layout = layout
        self._lines: list[Ints] = []
        self._last_data = layout.start - 1
        self._heading: int | None = None  # a line that may open another table

        count = 0
        for grid in source.grids(layout.start, layout.width, self.plain):
            first = not self._lines
            count += self._add(grid)
            check_rows(count)
            if self.notes:
                break
            if first and self._lines and convert_early:
                self._find_plain_columns()

    @cached_property
    def lines(self) -> Ints:
        return np.concatenate(self._lines) if self._lines else np.empty(0, np.int64)

    def _find_plain_columns(self) -> None:
        fitting = {}
        for place, (piece,) in enumerate(self.pieces):
            if isinstance(piece, Cells):
                shapes = [s for s in piece.shape_counts if kind_of_shape(s) not in GAPS]
                fitting[place] = [
                    decimal
                    for decimal, plain in _PLAIN.items()
                    if shapes and all(map(plain.fullmatch, shapes))
                ]
        usual = "comma" if ["comma"] in fitting.values() else "point"
        self.plain.update({p: usual if usual in d else d[0] for p, d in fitting.items() if d})

    def _add(self, grid: Grid) -> int:
        lines, columns = grid.lines, grid.columns
        if not len(lines):
            return 0
        pieces = [self._piece(place, column) for place, column in enumerate(columns)]
        ragged = self._ragged(grid)
        keep = self._filter_rows(grid, sorted(ragged | self._irregular_rows(pieces)))
        if not keep.any():
            return 0
        if ragged or not keep.all():
            lines, flags = lines[keep], keep.tolist()
            pieces = [
                self._piece(place, list(compress(c, flags)) if isinstance(c, list) else c[keep])
                for place, c in enumerate(columns)
            ]
        self._lines.append(lines)
        for gathered, piece in zip(self.pieces, pieces, strict=True):
            gathered.append(piece)
        return len(lines)

    def _filter_rows(self, grid: Grid, irregular: Sequence[int]) -> Bools:
        """Which rows belong to the table. Regular ones do, until another table starts."""
        lines = grid.lines
        keep = np.zeros(len(lines), dtype=bool)
        start = 0
        for stop in (*irregular, len(lines)):
            if start < stop:
                keep[start:stop] = self._meet_data(lines[start], lines[stop - 1])
            if stop < len(lines) and not self.notes:
                keep[stop] = self._keeps(grid, stop)
            if self.notes:
                break
            start = stop + 1
        return keep

    def _piece(self, place: int, column: list[str] | Floats) -> Piece:
        if not isinstance(column, list):
            return column
        cells = Cells(column)
        decimal = self.plain.get(place)
        if decimal == "point" or (decimal == "comma" and "." not in cells.packed):
            spelled = (
                column if decimal == "point" else cells.packed.replace(",", ".").split(DELIMITER)
            )
            with suppress(ValueError):
                values = np.array(spelled, dtype=float)
                if np.isfinite(values).all() and "_" not in cells.packed:
                    return values
        return cells

    def _ragged(self, grid: Grid) -> set[int]:
        """The rows whose cells may be out of place. Many programs leave off empty last cells."""
        width, spaced = self._layout.width, self._layout.separator == "spaces"
        return {index for index, cells in grid.ragged.items() if spaced or any(cells[width:])}

    def _irregular_rows(self, pieces: Sequence[Piece]) -> set[int]:
        """The rows that may not be data. In most files there are none."""
        places = self._layout.pattern.places
        found = _rows_of_kinds(pieces[places[0]], TEXT)
        if gaps := _rows_of_kinds(pieces[places[0]], GAPS):
            found |= gaps & _rows_of_kinds(pieces[places[-1]], GAPS + TEXT)
        first = pieces[0]
        if isinstance(first, Cells) and any(marker in first.packed for marker in "#%/!"):
            comments = {shape for shape in first.shape_counts if COMMENT.match(shape)}
            found |= first.rows_shaped(comments)
        return found

    def _meet_data(self, first: int, last: int) -> bool:
        """Note that these lines hold data. False if they are the start of another table."""
        if self._heading is not None and first - self._heading <= 2:
            self.notes.append(other_table_note(self._heading))
            return False
        self._heading, self._last_data = None, int(last)
        return True

    def _keeps(self, grid: Grid, index: int) -> bool:
        """Whether this is a row of the table. One of the wrong length is mended or voided."""
        layout, pattern = self._layout, self._layout.pattern
        cells = grid.ragged.get(index)
        if cells is None:
            cells = [c[index] if isinstance(c, list) else _text(c[index]) for c in grid.columns]
        if not any(cells):
            return False
        line = int(grid.lines[index])
        row = Row(line, cells)
        if row.is_blank or row.is_comment or self._is_commented_out(row):
            return False
        if layout.header and row.filled == layout.header.filled:
            self._heading = None  # the header again, as in files that were joined
            return False
        if layout.separator == "tab" and len(row.filled) == layout.width < len(cells):
            row = Row(line, row.filled)  # extra tabs that only line the columns up
            _overwrite(grid, index, row.cells)
        adjoins = line == self._last_data + 1
        if pattern.count_labels(row) and not adjoins and _FOOTNOTE.match(row.filled[0]):
            return False
        if not pattern.is_data(row) and not self._is_row_without_values(row, adjoins):
            if pattern.is_heading(row) and not adjoins:
                self._heading = line
            elif self._heading is not None and len(row.value_places) > 1:
                self._meet_data(line, line)
            return False
        if len(row.cells) != layout.width and not self._lines_up(row):
            written = " | ".join(map(as_written, row.cells[:6]))
            fault = f"{written} ({len(row.cells)} cells for {layout.width} columns)"
            _overwrite(grid, index, [fault] * layout.width)
        return self._meet_data(line, line)

    def _is_commented_out(self, row: Row) -> bool:
        marked = row.kinds.startswith(TEXT) and row.cells[0].lstrip().startswith(("#", "%", "//"))
        return marked and (self._layout.pattern.places[0] == 0 or not row.value_places)

    def _is_row_without_values(self, row: Row, adjoins: bool) -> bool:
        """Tell "Bob,," and "NA,NA", which are rows, from a footnote or a subheading."""
        pattern = self._layout.pattern
        if MISSING in row.kinds_at(pattern.places) and not pattern.count_labels(row):
            return True
        if adjoins and _STARTS_WITH_A_NUMBER.match(row.filled[0]):
            return True
        if adjoins and self._layout.separator != "spaces" and len(row.value_places) > 1:
            return True
        if len(row.cells) != self._layout.width or _FOOTNOTE.match(row.filled[0]):
            return False
        return adjoins and (len(row.filled) > 1 or not pattern.count_labels(row))

    def _lines_up(self, row: Row) -> bool:
        """Whether each cell of a row that is too short or too long is surely in its column."""
        layout, pattern = self._layout, self._layout.pattern
        if len(row.cells) < layout.width:
            return layout.separator != "spaces" or pattern.is_whole(row)
        usual = pattern.example.kinds.ljust(layout.width + 1, EMPTY)
        shifted = any(
            k == NUMBER and u not in VALUES for k, u in zip(row.kinds, usual, strict=False)
        )
        return not shifted and not pattern.count_labels(row)


def _text(value: float) -> str:
    return "" if np.isnan(value) else str(value)


def _overwrite(grid: Grid, index: int, cells: Sequence[str]) -> None:
    for column, cell in zip(grid.columns, cells, strict=True):
        column[index] = cell


def _rows_of_kinds(piece: Piece, kinds: str) -> set[int]:
    if not isinstance(piece, Cells):  # NaN is an empty cell
        return set(np.flatnonzero(np.isnan(piece)).tolist() if EMPTY in kinds else ())
    return piece.rows_shaped({s for s in piece.shape_counts if kind_of_shape(s) in kinds})
