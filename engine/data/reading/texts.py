"""What was written in the cells of a column that hold no number."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.reading.cells import Cells, Piece, as_written


def placed(pieces: Sequence[Piece]) -> Iterator[tuple[int, Cells]]:
    """The pieces that are still text, each with the row that it starts at."""
    start = 0
    for piece in pieces:
        if isinstance(piece, Cells):
            yield start, piece
        start += len(piece)


class Texts(Mapping[int, str]):
    """Unpacks only the piece that is asked for, so a million cells cost a few megabytes."""

    def __init__(self, pieces: Sequence[Piece], values: Floats) -> None:
        self._values = values
        self.text_pieces = {
            start: cells
            for start, cells in placed(pieces)
            if np.isnan(values[start : start + len(cells)]).any()
        }
        self._starts = list(self.text_pieces)
        self._unpacked: tuple[int, list[str]] = (-1, [])

    def __getitem__(self, row: int) -> str:
        if index := bisect_right(self._starts, row):
            start = self._starts[index - 1]
            unpacked = self._unpacked
            if unpacked[0] != start:
                unpacked = self._unpacked = start, self.text_pieces[start].unpack()
            cells = unpacked[1]
            is_gap = row - start < len(cells) and math.isnan(self._values[row])
            if is_gap and (text := as_written(cells[row - start])):
                return text
        raise KeyError(row)

    def __iter__(self) -> Iterator[int]:
        return (row for row, _ in self.items())

    def items(self) -> Any:
        """As a mapping's, without a search for each row."""
        for start, piece in self.text_pieces.items():
            cells = piece.unpack()
            written = {cell: as_written(cell) for cell in set(cells)}
            gaps = np.flatnonzero(np.isnan(self._values[start : start + len(cells)]))
            for index in gaps.tolist():
                if text := written[cells[index]]:
                    yield start + index, text

    def __len__(self) -> int:
        return sum(1 for _ in self)
