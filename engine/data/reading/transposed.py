"""Tables written across the page, with x on one line and y on the next, or years on top."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from descent_lab.engine.data.reading.cells import EMPTY, TEXT, VALUES, kinds_of, spell
from descent_lab.engine.data.reading.layout import Layout, find_layout
from descent_lab.engine.data.reading.limits import MAX_COLUMNS
from descent_lab.engine.data.reading.names import Name, name_key, tidy
from descent_lab.engine.data.reading.rows import Grid, Row, Source, grid_of
from descent_lab.engine.data.reading.totals import is_sum_label

_MOST_VARIABLES = 3
_FEWEST_UNNAMED_VALUES = 8
_FEWEST_YEARS = 5
_YEAR = re.compile(r"\s*+(?:[XY]|YR)?(1[5-9]\d\d|2[01]\d\d)(?: \[YR\d{4}\])?\s*+")
_MULTIPLE = re.compile(r"(?<=\d)[kMB]$")  # as Gapminder writes 10.5k
_EXPONENTS = {"k": "e3", "M": "e6", "B": "e9"}


class TransposedSource:
    """The table with its lines as columns. Its first column becomes line 1, the header."""

    def __init__(self, lines: Sequence[Sequence[str]]) -> None:
        self.top = [Row(line, cells) for line, cells in enumerate(zip(*lines, strict=True), 1)]

    def grids(self, start: int, width: int, plain: Mapping[int, str]) -> Iterator[Grid]:
        rows = self.top[start - 1 :]
        yield grid_of([row.line for row in rows], [row.cells for row in rows], width)


def transpose(top: Sequence[Row], layout: Layout) -> tuple[TransposedSource, Layout] | None:
    """The table turned upright, if it is a few lines that are each a name and many numbers."""
    rows = [row for row in top if row.line >= layout.start and row.value_places]
    if layout.header:  # only a line of years over one line of values
        rows = [layout.header, *rows] if layout.header.value_places and len(rows) == 1 else []
    if not 2 <= len(rows) <= _MOST_VARIABLES:
        return None
    lines = [_name_and_values(row) for row in rows]
    names = {line[0] for line in lines}
    count = len(lines[0]) - 1
    if names == {""}:
        runs_across = len(lines) == 2 and count >= _FEWEST_UNNAMED_VALUES
    else:
        runs_across = len(names - {""}) == len(lines) < count
    if not runs_across or any(len(line) != count + 1 for line in lines):
        return None
    if any(TEXT in kinds_of(line[1:]) for line in lines):
        return None
    source = TransposedSource(lines)
    note = "The table runs across the page, so each line was read as a column."
    upright = find_layout(source.top, None, header=1 if any(names) else 0)
    return source, replace(upright, header=None, separator=layout.separator, notes=(note,))


def by_year(
    source: Source, layout: Layout, wanted: Sequence[str]
) -> tuple[TransposedSource, Layout] | None:
    """A table with years across its top, turned so that each of its rows is a column."""
    above = (row for row in source.top if row.line <= layout.start and not row.is_comment)
    header = next((row for row in above if _years_in(row)), None)
    if header is None or (layout.header and layout.header.line > header.line):
        return None
    headings, years = [name_key(cell) for cell in header.cells], _years_in(header)
    names_a_year = {headings[place] for place in years} & set(map(name_key, wanted))
    if names_a_year or (wanted and all(map(str.isdecimal, wanted))):
        return None  # one year against another
    rows: list[list[str]] = []
    for grid in source.grids(header.line + 1, len(headings), {}):
        for index, cells in enumerate(zip(*grid.columns, strict=True)):
            row = Row(0, [spell(cell) for cell in cells])
            if row.is_comment or not any(kind in VALUES for kind in row.kinds_at([*years])):
                continue
            ragged = grid.ragged.get(index, ())
            out_of_place = any(ragged[len(headings) :]) or (ragged and layout.separator == "spaces")
            if out_of_place or len(rows) + 2 > MAX_COLUMNS:
                return None
            rows.append(list(row.cells))
    rows_of_years = sum(_years_in(Row(0, row)).keys() == years.keys() for row in rows)
    if not rows or 2 * rows_of_years > len(rows):
        return None
    if len(rows) == min(years) == 1 and transpose(source.top, layout):
        return None  # x on one line and y on the next, and x keeps its name
    rows.sort(key=lambda row: not is_sum_label(row[0]))  # last, a total would be the default y
    names = _row_names([row[: min(years)] for row in rows], headings)
    lines = [["Year", *years.values()]] + [
        [name.text, *(_MULTIPLE.sub(lambda m: _EXPONENTS[m[0]], row[place]) for place in years)]
        for name, row in zip(names, rows, strict=True)
    ]
    turned = TransposedSource(lines)
    note = (
        "The years run across the top, so each row was read as a column. "
        f"To keep the years as columns, use --header {header.line}."
    )
    upright = find_layout(turned.top, None, header=1)
    return turned, replace(
        upright,
        names=[Name("Year", (tidy(header.cells[0]),)), *names],
        header=None,
        separator=layout.separator,
        notes=(note,),
    )


def _years_in(row: Row) -> dict[int, str]:
    """By place, if the row is a label and then several years in order."""
    years = {at: found[1] for at, cell in enumerate(row.cells) if (found := _YEAR.fullmatch(cell))}
    steps = [int(later) - int(earlier) for earlier, later in pairwise(years.values())]
    in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    is_header = len(years) >= _FEWEST_YEARS and min(years) > 0 and in_order
    return years if is_header and row.kinds[0] not in VALUES else {}


def _row_names(labels: Sequence[Sequence[str]], headings: Sequence[str]) -> list[Name]:
    """From the first labels that tell the rows apart. The others, such as codes, are aliases."""
    places: list[int] = []
    told_apart = 1
    for place in sorted(range(len(labels[0])), key=lambda at: "code" in headings[at]):
        count = len({tuple(row[at] for at in (*places, place)) for row in labels})
        if count > told_apart:
            places, told_apart = [*places, place], count
    return [
        Name(": ".join(tidy(row[at]) for at in places or [0]), tuple(filter(None, map(tidy, row))))
        for row in labels
    ]


def _name_and_values(row: Row) -> list[str]:
    """The row as its name and its values, from x,1,2,3 or x = [1, 2, 3]."""
    first, *rest = row.cells[len(row.kinds) - len(row.kinds.lstrip(EMPTY)) : row.reach]
    if kinds_of([first]) != TEXT:
        return ["", first, *rest]
    name, *value = re.split("[=:]", first, maxsplit=1)
    values = [cell for cell in value if cell.strip()] + [cell for cell in rest if cell != "="]
    if len(values) > 1 and "[" in values[0]:
        values[0], values[-1] = values[0].rpartition("[")[2], values[-1].partition("]")[0]
    return [name, *values]
