"""Tables written across the page, as textbooks print them: x on one line and y on the next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from descent_lab.engine.data.reading.cells import EMPTY, TEXT, kinds_of
from descent_lab.engine.data.reading.layout import Layout, find_layout
from descent_lab.engine.data.reading.rows import Grid, Row, grid_of

_MOST_VARIABLES = 3
_FEWEST_UNNAMED_VALUES = 8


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
