"""Tables written across the page, as textbooks print them: x on one line and y on the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from engine.reading.cells import EMPTY, TEXT
from engine.reading.layout import Layout, find_layout
from engine.reading.rows import Grid, Row, grid_of

_MOST_VARIABLES = 3


class TurnedSource:
    """The table with its lines as columns. Its first column becomes line 1, the header."""

    def __init__(self, rows: Sequence[Row]) -> None:
        across = zip(*(row.cells for row in rows), strict=True)
        filled = (cells for cells in across if "".join(cells).strip())
        self.top = [Row(line, cells) for line, cells in enumerate(filled, 1)]

    def grids(self, start: int, width: int, plain: Mapping[int, str]) -> Iterator[Grid]:
        rows = self.top[start - 1 :]
        yield grid_of([row.line for row in rows], [row.cells for row in rows], width)


def turned(top: Sequence[Row], layout: Layout) -> tuple[TurnedSource, Layout] | None:
    """The table turned upright, if it is a few lines that are each a name and many numbers."""
    rows = [row for row in top if row.line >= layout.start and row.value_places]
    if layout.header:  # only a line of years over one line of values
        rows = [layout.header, *rows] if layout.header.value_places and len(rows) == 1 else []
    if not 2 <= len(rows) <= _MOST_VARIABLES or len({len(row.cells) for row in rows}) > 1:
        return None
    named = all(row.kinds.lstrip(EMPTY).startswith(TEXT) for row in rows)
    if not named or len(layout.pattern.places) <= len(rows):
        return None
    source = TurnedSource(rows)
    note = "The table runs across the page, so each line was read as a column."
    upright = find_layout(source.top, None, header=1)
    return source, replace(upright, header=None, separator=layout.separator, notes=(note,))
