"""Turning gathered cells into columns, with the style that the whole file supports."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from descent_lab.engine.base.types import Ints
from descent_lab.engine.data.reading.cells import DATE, DELIMITER, NUMBER, Cells, Piece
from descent_lab.engine.data.reading.coded_dates import with_dates_decoded
from descent_lab.engine.data.reading.date_column import DateColumn
from descent_lab.engine.data.reading.names import Name, unique_names
from descent_lab.engine.data.reading.number_column import NumberColumn
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.raw_column import RawColumn, Tick
from descent_lab.engine.data.reading.texts import Texts
from descent_lab.engine.data.table import Column, Kind

_MOST_NOTES = 5

Style = NumberColumn | DateColumn | None


@dataclass(frozen=True, eq=False)
class RawTable:
    """A table's cells, gathered but not yet converted."""

    names: Sequence[Name]
    pieces: Sequence[Sequence[Piece]]  # for each column
    lines: Ints
    separator: str | None = None
    # The decimal mark that was assumed for the pieces that were converted early, by column.
    plain: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Columns:
    """The converted columns, and the styles in which they were read."""

    columns: tuple[Column, ...]
    decimal: str | None
    dates: str | None
    notes: tuple[str, ...]


def make_columns(table: RawTable, options: ReadOptions, tick: Tick) -> Columns | None:
    """The columns, or None if some were converted early in a style that proved wrong."""
    places = [
        place
        for place, pieces in enumerate(table.pieces)
        if table.names[place].text or not all(map(_is_empty, pieces))
    ]
    names = unique_names([table.names[place].text for place in places])
    raws = [
        RawColumn(name, table.pieces[place], table.lines, tick)
        for name, place in zip(names, places, strict=True)
    ]
    styles = [_style_of(raw) for raw in raws]

    numbers = [style for style in styles if isinstance(style, NumberColumn)]
    marks = _proven(numbers)
    for number in numbers:
        number.settle(options.decimal, marks, table.separator)
    dates = [style for style in styles if isinstance(style, DateColumn)]
    orders = _proven(dates)
    for date in dates:
        date.settle(options.dates, orders)

    for place, raw, style in zip(places, raws, styles, strict=True):
        assumed = table.plain.get(place)
        if assumed and not _confirms_early_pieces(style, assumed, raw, bool(marks)):
            return None
    made = zip(raws, styles, (table.names[place] for place in places), strict=True)
    decoded = [with_dates_decoded(_column(*parts)) for parts in made]
    notes = [style.note for style in styles if style and not style.doubt]
    notes += [note for _, note in decoded]
    return Columns(
        tuple(column for column, _ in decoded),
        _commonest([None if n.doubt else n.decimal for n in numbers if n.has_marks]),
        _commonest([None if d.doubt else d.order for d in dates if d.order]),
        tuple(filter(None, notes))[:_MOST_NOTES],
    )


def _confirms_early_pieces(
    style: Style, assumed: str, raw: RawColumn, file_has_proof: bool
) -> bool:
    """Whether the pieces that were converted early, with an assumed decimal mark, can stand."""
    early = [piece for piece in raw.pieces if not isinstance(piece, Cells)]
    if not early:
        return True
    if not isinstance(style, NumberColumn) or style.doubt or style.decimal != assumed:
        return False
    return style.has_marks or file_has_proof or not any((p % 1 > 0).any() for p in early)


def _is_empty(piece: Piece) -> bool:
    return isinstance(piece, Cells) and not piece.packed.replace(DELIMITER, "").strip()


def _style_of(raw: RawColumn) -> Style:
    kind = raw.kind()
    if kind == NUMBER:
        style = NumberColumn(raw)
        return None if style.is_text else style
    return DateColumn(raw) if kind == DATE else None


def _proven(styles: Iterable[NumberColumn | DateColumn]) -> set[str]:
    return {vote for style in styles for vote, _ in style.votes.most_common(1)}


def _commonest(choices: list[str | None]) -> str | None:
    """None while any column is in doubt, so that passing the answer back settles nothing."""
    return Counter(choices).most_common(1)[0][0] if choices and all(choices) else None


def _column(raw: RawColumn, style: Style, name: Name) -> Column:
    values = np.empty(len(raw.lines))
    start = 0
    for piece in raw.pieces:
        if isinstance(piece, Cells):
            raw.tick()
            piece = style.convert(piece) if style else np.full(len(piece), np.nan)
        values[start : start + len(piece)] = piece
        start += len(piece)
    kind: Kind = "number" if style else "text"
    if isinstance(style, DateColumn) and style.is_clock:
        style.count_past_midnight(values)
    elif isinstance(style, DateColumn):
        kind = "date"
    return Column(
        raw.name,
        values,
        kind,
        Texts(raw.pieces, values),
        style.doubt if style else "",
        named=bool(name.text),
        aliases=name.aliases,
    )
