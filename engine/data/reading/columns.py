"""Turning gathered cells into columns, with the style that the whole file supports."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Ints
from descent_lab.engine.data.reading.body import Body
from descent_lab.engine.data.reading.cells import DATE, JOINT, NUMBER, Cells, Piece
from descent_lab.engine.data.reading.date_column import DateColumn
from descent_lab.engine.data.reading.layout import Layout
from descent_lab.engine.data.reading.names import Name, unique_names
from descent_lab.engine.data.reading.number_column import NumberColumn
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.survey import Survey, Tick
from descent_lab.engine.data.reading.texts import Texts
from descent_lab.engine.data.table import Column, Kind

Style = NumberColumn | DateColumn | None


@dataclass(frozen=True, eq=False)
class Columns:
    columns: tuple[Column, ...]
    decimal: str | None
    dates: str | None


def make_columns(body: Body, layout: Layout, options: ReadOptions, tick: Tick) -> Columns | None:
    """The columns, or None if some were converted early in a style that proved wrong."""
    lines: Ints = body.lines
    places = [
        place
        for place, pieces in enumerate(body.pieces)
        if layout.names[place].text or not all(map(_is_empty, pieces))
    ]
    names = unique_names([layout.names[place].text for place in places])
    surveys = [Survey(n, body.pieces[p], lines, tick) for n, p in zip(names, places, strict=True)]
    styles = [_style_of(survey) for survey in surveys]

    numbers = [style for style in styles if isinstance(style, NumberColumn)]
    marks = _proven(numbers)
    for number in numbers:
        number.settle(options.decimal, marks, layout.separator)
    dates = [style for style in styles if isinstance(style, DateColumn)]
    orders = _proven(dates)
    for date in dates:
        date.settle(options.dates, orders)

    for place, survey, style in zip(places, surveys, styles, strict=True):
        if place in body.plain and not _bears_out(style, body.plain[place], survey, bool(marks)):
            return None
    made = zip(surveys, styles, (layout.names[place] for place in places), strict=True)
    return Columns(
        tuple(_column(*parts) for parts in made),
        _commonest([None if n.doubt else n.decimal for n in numbers if n.has_marks]),
        _commonest([None if d.doubt else d.order for d in dates if d.order]),
    )


def _bears_out(style: Style, assumed: str, survey: Survey, file_has_proof: bool) -> bool:
    """Whether the pieces that were converted early, with an assumed decimal mark, can stand."""
    early = [piece for piece in survey.pieces if not isinstance(piece, Cells)]
    if not early:
        return True
    if not isinstance(style, NumberColumn) or style.doubt or style.decimal != assumed:
        return False
    return style.has_marks or file_has_proof or all((np.rint(p) == p).all() for p in early)


def _is_empty(piece: Piece) -> bool:
    return isinstance(piece, Cells) and not piece.packed.replace(JOINT, "").strip()


def _style_of(survey: Survey) -> Style:
    kind = survey.kind()
    if kind == NUMBER:
        style = NumberColumn(survey)
        return None if style.is_text else style
    return DateColumn(survey) if kind == DATE else None


def _proven(styles: Iterable[NumberColumn | DateColumn]) -> set[str]:
    return {vote for style in styles for vote, _ in style.votes.most_common(1)}


def _commonest(choices: list[str | None]) -> str | None:
    """None while any column is in doubt, so that passing the answer back settles nothing."""
    return Counter(choices).most_common(1)[0][0] if choices and all(choices) else None


def _column(survey: Survey, style: Style, name: Name) -> Column:
    values = np.empty(len(survey.lines))
    start = 0
    for piece in survey.pieces:
        if isinstance(piece, Cells):
            survey.tick()
            piece = style.convert(piece) if style else np.full(len(piece), np.nan)
        values[start : start + len(piece)] = piece
        start += len(piece)
    kind: Kind = "number" if style else "text"
    if isinstance(style, DateColumn) and not style.is_clock:
        kind = "date"
    return Column(
        survey.name,
        values,
        kind,
        Texts(survey.pieces, values),
        style.doubt if style else "",
        named=bool(name.text),
        aliases=name.aliases,
    )
