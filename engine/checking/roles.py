"""Which printed column is which parameter, and which is the loss."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.checking.labels import Vocabulary
from descent_lab.engine.checking.trace import Column

_MOST_WAYS = 12

Parameters = tuple[Column | None, ...]


@dataclass(frozen=True, eq=False)
class Roles:
    """One assignment of columns to parameters and the loss."""

    parameters: Parameters
    losses: tuple[Column, ...]  # those that may be the loss; several only when none is labelled

    @property
    def has_parameters(self) -> bool:
        return any(self.parameters)


def possible_roles(columns: Sequence[Column], vocabulary: Vocabulary) -> list[Roles]:
    """Every way to read these columns that their labels allow, the likeliest first."""
    losses = _fullest([column for column in columns if column.label.role == "loss"])[:1]
    unknown = [column for column in columns if column.label.role == "unknown"]
    fullest = max((len(column.cells) for column in columns), default=0)
    # A word that comes once in a long log is a remark, not a column.
    unknown = [column for column in _fullest(unknown) if 2 * len(column.cells) >= fullest]
    labelled = orders = list(_by_label(columns, vocabulary))
    if not any(column and 2 * len(column.cells) >= fullest for column in chain(*labelled)):
        orders = [*_by_place(unknown, vocabulary), *labelled]
    found = [
        Roles(order, tuple(losses or [column for column in unknown if column not in order][:4]))
        for order in dict.fromkeys(orders)
    ]
    nothing = (None,) * vocabulary.size
    if losses and not found:
        found.append(Roles(nothing, tuple(losses)))
    elif len(unknown) == 1 and not losses and not labelled:
        found.append(Roles(nothing, tuple(unknown)))
    return found[:_MOST_WAYS]


def _fullest(columns: list[Column]) -> list[Column]:
    most = max((len(column.cells) for column in columns), default=0)
    return [column for column in columns if 2 * len(column.cells) > most]


def _by_label(columns: Sequence[Column], vocabulary: Vocabulary) -> Iterator[Parameters]:
    roles = ("named", "intercept", "slope", "vector")
    labelled = _fullest([column for column in columns if column.label.role in roles])
    named, intercepts, slopes, vectors = (
        sorted((column for column in labelled if column.label.role == role), key=_index)
        for role in roles
    )
    size, first_slope = vocabulary.size, int(vocabulary.has_intercept)
    placed: list[Column | None] = [None] * size
    if len(named) == size and len({column.label for column in named}) == 1:
        yield tuple(named)  # x = [1, 2]
        return
    for column in reversed(named):
        placed[vocabulary.places[column.label.word]] = column
    if intercepts and first_slope:
        placed[0] = intercepts[0]
    numbered = vectors if len(vectors) >= len(slopes) else slopes
    if len(slopes) > size - bool(placed[0]) and len({each.label for each in slopes}) == 1:
        raise InputError(
            f"Your “{slopes[0].label.word[:30]}” holds {len(slopes)} numbers, but the model has "
            f"{counted(size - first_slope, 'weight')}. If you fit more columns, choose them here. "
            "If not, it has become an array: sum the gradient over the rows.",
            "trace",
        )
    if len(numbered) == size and not any(placed):
        yield from _either_end(numbered, vocabulary)
        return
    if len(numbered) == size - first_slope and not named and (placed[0] or numbered is slopes):
        placed[first_slope:] = numbered
    elif len(numbered) < size and vocabulary.is_data:
        for column in numbered:
            if 0 <= (place := _index(column) - 1 + first_slope) < size and _index(column) >= 0:
                placed[place] = placed[place] or column
    if not any(placed):
        return
    yield tuple(placed)
    if size == 2 and {column.label.word for column in labelled} == {"a", "b"} and not named:
        yield tuple(reversed(placed))  # y = a + bx is as common as y = ax + b


def _index(column: Column) -> int:
    digits = re.search(r"\d{1,3}$", column.label.word)
    return int(digits[0]) if digits else -1


def _by_place(columns: list[Column], vocabulary: Vocabulary) -> Iterator[Parameters]:
    for first in range(len(columns) - vocabulary.size + 1):
        yield from _either_end(columns[first : first + vocabulary.size], vocabulary)


def _either_end(columns: list[Column], vocabulary: Vocabulary) -> Iterator[Parameters]:
    yield tuple(columns)
    if vocabulary.has_intercept:
        yield (columns[-1], *columns[:-1])
