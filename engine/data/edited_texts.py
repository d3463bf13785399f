"""A column's texts after edits, without copying the millions that did not change."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Ints


@dataclass(frozen=True, eq=False)
class EditedTexts(Mapping[int, str]):
    """The original texts, and what was done to them. Its fields count rows as they first were."""

    original: Mapping[int, str]
    typed: Mapping[int, str] = field(default_factory=dict)  # "" where a text was cleared
    deleted: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # rising

    @staticmethod
    def of(texts: Mapping[int, str]) -> "EditedTexts":
        return texts if isinstance(texts, EditedTexts) else EditedTexts(texts)

    def with_text(self, row: int, text: str) -> "EditedTexts":
        return replace(self, typed={**self.typed, self._original_row(row): text})

    def without(self, rows: Ints) -> "EditedTexts":
        original_rows = rows + np.searchsorted(self._kept_before, rows, side="right")
        return replace(self, deleted=np.sort(np.append(self.deleted, original_rows)))

    def _original_row(self, row: int) -> int:
        return row + bisect_right(self._kept_before.data, row)

    @cached_property
    def _kept_before(self) -> Ints:
        """For each deleted row, how many rows before it remain."""
        return self.deleted - np.arange(len(self.deleted))

    def __getitem__(self, row: int) -> str:
        first = self._original_row(row)
        if text := self.typed.get(first, self.original.get(first)):
            return text
        raise KeyError(row)

    def items(self) -> Any:
        unchanged = (pair for pair in self.original.items() if pair[0] not in self.typed)
        deleted = self.deleted.data
        for pairs in (unchanged, self.typed.items()):
            for first, text in pairs:
                before = bisect_left(deleted, first)
                if text and (before == len(deleted) or deleted[before] != first):
                    yield first - before, text

    def __iter__(self) -> Iterator[int]:
        return (row for row, _ in self.items())

    def __len__(self) -> int:
        return sum(1 for _ in self)
