"""The validation loss along a run, at a cost that does not grow from frame to frame."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats, Ints

if TYPE_CHECKING:
    from descent_lab.engine.runs.history import History

_CELLS = 3_000_000  # rows × parameters × steps, for each of the first steps and the search
_MOST_IN_A_ROW = 1000  # steps


class ValidationCurve(NamedTuple):
    """Up to some step, which is the last of `numbers`. The best is among them."""

    numbers: Ints
    loss: Floats
    best_step: int
    best_loss: float
    best_point: Floats

    @property
    def has_risen(self) -> bool:
        """By enough to show in three digits."""
        return bool(self.loss[-1] > 1.005 * self.best_loss)


class ValidationRecord:
    """Tries every early step, ever fewer later ones, and then those around the lowest."""

    def __init__(self, history: "History") -> None:
        fit, self._history = history.problem.fit, history
        assert fit
        assert fit.data.validation
        rows = len(fit.data.validation.y) if fit.is_costly else fit.size
        affordable = _CELLS // (rows * fit.size)
        self._in_a_row = min(affordable, _MOST_IN_A_ROW)
        self._growth = 1 + min(1, max(0.03, 3 / (affordable + 1)))
        self._numbers, self._loss = np.empty(0, dtype=np.int64), np.empty(0)
        self._next = 0
        self._between = lru_cache(64)(self._measure)
        self.up_to = lru_cache(2)(self._up_to)

    def _measure(self, first: int, last: int) -> tuple[Ints, Floats]:
        steps = self._history.steps(first, last)
        return steps.numbers, np.nan_to_num(steps.validation_loss, nan=np.inf, posinf=np.inf)

    def _up_to(self, step: int) -> ValidationCurve:
        parts = [(self._numbers, self._loss)]
        while self._next <= step:
            last = max(self._next, min(step, self._in_a_row))
            parts.append(self._between(self._next, last))
            self._next = last + 1 if last < self._in_a_row else int(last * self._growth) + 1
        self._numbers, self._loss = map(np.concatenate, zip(*parts, strict=True))
        count = np.searchsorted(self._numbers, step)
        parts = [(self._numbers[:count], self._loss[:count]), self._between(step, step)]
        if (ending := self._history.ending_at(step)) and ending.rule == "patience":
            stopped_for = step - int(dict(self._history.settings.stop or ())["patience"])
            parts.append(self._between(stopped_for, stopped_for))
        numbers, loss = _in_order(parts)
        if 0 < (best := int(loss.argmin())) < len(loss) - 1:
            first, last = numbers[[best - 1, best + 1]].tolist()
            if 2 < last - first <= self._in_a_row:
                numbers, loss = _in_order([(numbers, loss), self._between(first, last)])
                best = int(loss.argmin())
        at = int(numbers[best])
        point = self._history.steps(at, at).points[0]
        return ValidationCurve(numbers, loss, at, float(loss[best]), point)


def _in_order(parts: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    numbers, loss = map(np.concatenate, zip(*parts, strict=True))
    numbers, places = np.unique(numbers, return_index=True)
    return numbers, loss[places]
