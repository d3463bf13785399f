"""What a table's rows look like, which is how they are told from the text around them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from descent_lab.engine.data.reading.cells import DATE, GAPS, MEASURE, NUMBER, TEXT, VALUES
from descent_lab.engine.data.reading.rows import Row

_UNSPLIT = re.compile(r"\d[,;|\t]|[,;|\t][-+$]?\d")


@dataclass(frozen=True, eq=False)
class Pattern:
    """Which columns of a table's rows hold values."""

    example: Row  # a typical row

    @property
    def places(self) -> tuple[int, ...]:
        """The columns that hold numbers or dates."""
        return self.example.value_places

    @property
    def width(self) -> int:
        return len(self.example.cells)

    @cached_property
    def _kinds(self) -> str:
        return self.example.kinds_at(self.places)

    @cached_property
    def _counted(self) -> dict[str, tuple[int, int]]:
        """Values and labels by a row's kinds, of which a table has only a few."""
        return {}

    def _count(self, row: Row) -> tuple[int, int]:
        if row.kinds not in self._counted:
            kinds = row.kinds_at(self.places)
            labels = sum(
                kind == TEXT or (usual == NUMBER and kind in (MEASURE, DATE))
                for kind, usual in zip(kinds, self._kinds, strict=True)
            )
            self._counted[row.kinds] = len(kinds) - sum(map(kinds.count, GAPS)) - labels, labels
        return self._counted[row.kinds]

    def count_values(self, row: Row) -> int:
        return self._count(row)[0]

    def count_labels(self, row: Row) -> int:
        """How many cells hold words, or "2019 sales", where numbers belong."""
        return self._count(row)[1]

    def is_whole(self, row: Row) -> bool:
        return self.count_values(row) == len(self.places) and not row.is_comment

    def is_data(self, row: Row) -> bool:
        return self.count_values(row) >= max(1, self.count_labels(row)) and not row.is_comment

    def is_heading(self, row: Row) -> bool:
        """Whether it is all words, and more than a title."""
        several = len(row.filled) >= min(2, self.width)
        is_words = TEXT in row.kinds and not any(k in VALUES for k in row.kinds)
        return several and is_words and not row.is_comment

    def score(self, rows: Sequence[Row]) -> float:
        """How good a table the rows make. It compares ways to split the same lines."""
        regular = sum(
            len(row.cells) == self.width and self.is_data(row) and not self.count_labels(row)
            for row in rows
        )
        cells = zip(self.example.cells, self.example.kinds, strict=True)
        unsplit = sum(kind == TEXT and bool(_UNSPLIT.search(cell)) for cell, kind in cells)
        return regular * _weight(self.places) * len(self.places) / (len(self.places) + unsplit)


def _weight(places: tuple[int, ...]) -> int:
    # A fit needs two columns, and lines such as "Rows: 7" often outnumber a short table.
    return 30 if len(places) > 1 else 1


def find_pattern(rows: Sequence[Row]) -> Pattern | None:
    """The commonest arrangement of numbers, or None if there are no numbers."""
    # From the bottom up, so that a tie goes to the data and not to the lines above it.
    numeric = [row for row in reversed(rows) if row.value_places and not row.is_comment]
    if not numeric:
        return None
    counts = Counter(row.value_places for row in numeric)
    places = max(counts, key=lambda key: (counts[key] * _weight(key), len(key)))
    alike = [row for row in numeric if row.value_places == places]
    kinds = Counter(row.kinds for row in alike).most_common(1)[0][0]
    return Pattern(next(row for row in alike if row.kinds == kinds))
