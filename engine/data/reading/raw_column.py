"""What a column holds, judged before any of it is converted."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from descent_lab.engine.base.types import Ints
from descent_lab.engine.data.reading.cells import (
    DATE,
    MEASURE,
    NUMBER,
    TEXT,
    Cells,
    Labels,
    Piece,
    as_written,
    kind_of_shape,
    kinds_of,
    shape_of,
)
from descent_lab.engine.data.reading.texts import placed

# Called between pieces of work. It reports progress, and may raise Cancelled.
Tick = Callable[[], None]


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column's cells before conversion, with the line of each."""

    name: str
    pieces: Sequence[Piece]
    lines: Ints
    tick: Tick

    @property
    def text_pieces(self) -> list[Cells]:
        return [cells for _, cells in placed(self.pieces)]

    def shape_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for cells in self.text_pieces:
            self.tick()
            counts.update(cells.shape_counts)
        return counts

    def kind(self) -> str:
        """NUMBER, DATE or TEXT: whichever most of the cells are."""
        text_pieces = self.text_pieces
        if len(text_pieces) < len(self.pieces):
            return NUMBER
        if any(isinstance(cells, Labels) for cells in text_pieces):
            return TEXT
        # A column of names has as many shapes as cells, so it is recognised from a sample.
        if len(text_pieces) > 1:
            chosen = text_pieces[:: len(text_pieces) // 10 + 1]
            sample = "".join(kinds_of(c.unpack()[:: len(c) // 100 + 1]) for c in chosen)
            if sample.count(TEXT) > 0.75 * len(sample):
                return TEXT
        kinds: Counter[str] = Counter()
        for shape, count in self.shape_counts().items():
            kinds[kind_of_shape(shape)] += count
        kinds[NUMBER] += kinds[MEASURE]
        return max((NUMBER, DATE, TEXT), key=kinds.__getitem__)

    def first(self, wanted: Callable[[str], object]) -> tuple[int, str]:
        """The line and text of the first cell that is wanted. There must be one."""
        return next(
            (int(self.lines[start + index]), as_written(cell))
            for start, cells in placed(self.pieces)
            for index, cell in enumerate(cells.unpack())
            if wanted(cell)
        )

    def quote(self, shapes: Sequence[str]) -> str:
        """The first cell with one of these shapes, for a message."""
        wanted = set(shapes)
        line, text = self.first(lambda cell: shape_of(cell) in wanted)
        return f'"{text}" on line {line}'
