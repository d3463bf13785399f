"""A column's values as categories: class labels, or 0/1 features."""

from collections import defaultdict
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.table import Column

MAX_CLASSES = 20
NO_LABEL = -1
_BLOCK = 1 << 16  # rows at a time, so that the window's thread gets its turn
_GAPS = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"}
_DASHES = {"-", "--", "–", "—"}
# Ways to write two classes. They are merged only in a column that holds nothing else.
_SYNONYMS = (
    dict.fromkeys(("no", "n", "false", "f", "0"), "no")
    | dict.fromkeys(("yes", "y", "true", "t", "1"), "yes"),
    dict.fromkeys(("female", "f"), "f") | dict.fromkeys(("male", "m"), "m"),
)


class Categories(NamedTuple):
    """Sorted labels, and each row's place among them."""

    labels: tuple[str, ...]
    codes: Ints  # (rows,)

    def among(self, rows: Ints) -> "Categories":
        """For these rows, which all have labels, and with only the labels that they have."""
        codes = self.codes[rows]
        present = np.bincount(codes, minlength=len(self.labels)) > 0
        labels = tuple(label for label, kept in zip(self.labels, present, strict=True) if kept)
        return Categories(labels, (np.cumsum(present) - 1)[codes])


_known = WeakKeyDictionary[Column, Categories]()


def categories(column: Column) -> Categories:
    if column not in _known:
        _known[column] = _of_text(column) if column.kind == "text" else _of_numbers(column)
    return _known[column]


def _of_numbers(column: Column) -> Categories:
    present = np.isfinite(column.values)
    values = np.unique(column.values[present])
    codes = np.where(present, np.searchsorted(values, column.values), NO_LABEL)
    return Categories(tuple(map(exact_text, values.tolist())), codes)


def _of_text(column: Column) -> Categories:
    """Yes, yes and YES are one label, written as it first appears."""
    cells = [""] * len(column.values)
    for row, text in column.texts.items():
        cells[row] = text
    for row in np.flatnonzero(np.isfinite(column.values)).tolist():
        cells[row] = exact_text(column.values[row])
    blocks = [slice(first, first + _BLOCK) for first in range(0, len(cells), _BLOCK)]
    keys = {cell: _key(cell) for block in blocks for cell in dict.fromkeys(cells[block])}
    found = set(keys.values()) - _GAPS
    if len(found - _DASHES) > 1 and "+" not in found:
        found -= _DASHES
    same = next((words for words in _SYNONYMS if found <= words.keys()), {})
    if len({same.get(key) for key in found}) < 2:  # N and F may well be two classes
        same = {}
    keys = {cell: same.get(key, key) for cell, key in keys.items() if key in found}
    written = {key: cell.strip() for cell, key in reversed(keys.items())}
    places = {key: place for place, key in enumerate(sorted(written))}
    code_of = defaultdict(lambda: NO_LABEL, {cell: places[key] for cell, key in keys.items()})
    codes = np.empty(len(cells), np.int64)
    for block in blocks:
        codes[block] = list(map(code_of.__getitem__, cells[block]))
    return Categories(tuple(written[key] for key in places), codes)


def _key(cell: str) -> str:
    text = " ".join(cell.split()).casefold().rstrip(".")
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] in "'\"" else text


def looks_like_classes(column: Column) -> bool:
    """Text whose values repeat, or numbers that are all 0 or 1, or all −1 or 1."""
    if column.kind == "text":
        first_keys = {_key(text) for _, text in islice(column.texts.items(), 1000)}
        if len(first_keys - _GAPS - _DASHES) > MAX_CLASSES:  # spares sorting a million names
            return False
        return 2 <= len(categories(column).labels) <= min(MAX_CLASSES, len(column.values) // 2)
    return two_labels(column.values) in ((0, 1), (-1, 1))


def two_labels(values: Floats) -> tuple[float, float] | None:
    """0 and 1, −1 and 1, or 1 and 2, if four or more numbers are all one or the other."""
    if (np.abs(values[:1000]) > 2).any():  # spares most columns a pass
        return None
    values = values[np.isfinite(values)]
    if len(values) < 4 or (pair := (values.min(), values.max())) not in ((0, 1), (-1, 1), (1, 2)):
        return None
    return pair if ((values == pair[0]) | (values == pair[1])).all() else None


def classes(column: Column, rows: Ints) -> Categories:
    found = categories(column).among(rows)
    if len(found.labels) < 2:
        raise InputError(
            f"Every row of “{column.name}” is “{found.labels[0][:40]}”. Classifying needs rows of "
            "at least two classes.",
            "y",
        )
    if len(found.labels) > MAX_CLASSES:
        hint = "" if column.kind == "text" else " For a quantity, use the linear model."
        raise InputError(
            f"“{column.name}” has {len(found.labels):,} different values, and at most "
            f"{MAX_CLASSES} classes can be told apart.{hint}",
            "y",
        )
    return found


def indicators(column: Column, rows: Ints, most: int) -> list[Column]:
    """One 0/1 column for each label but the first, with a value for each of `rows`."""
    labels, codes = categories(column).among(rows)
    if len(labels) > min(most, len(rows) - 1, max(4, len(rows) / 2)) and len(labels) > 1:
        raise InputError(
            f"“{column.name}” has {len(labels):,} different texts in {len(rows):,} rows, so it "
            "looks like a name or an id rather than a few categories. Leave it out.",
            "x",
        )
    if len(labels) == 1:
        raise InputError(f"“{column.name}” is “{labels[0][:40]}” in every row. Leave it out.", "x")
    return [
        Column(f"{column.name}={label}", (codes == code).astype(float))
        for code, label in enumerate(labels)
        if code
    ]
