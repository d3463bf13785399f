"""The rate of every step: what was set, then the warm-up and the schedule."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.optimizers.schedules import SCHEDULES, WARM_UP
from descent_lab.engine.settings.settings import Settings

_NAMES = ("rate", "decay", "k", "drops", "span", "t", "warmup")


@cache
def _evaluator(equation: str) -> Callable[..., tuple[Any, ...]]:
    return evaluator([built_in(equation)], _NAMES, ARRAY)


class Rates:
    """The rate of a step is that with which the run leaves it."""

    def __init__(self, settings: Settings, first: float) -> None:
        self._settings = settings
        self._change_steps = [step for step, _ in settings.rate_changes]
        self._bases = [first, *(rate for _, rate in settings.rate_changes)]

    def base(self, step: int) -> float:
        """The rate that was set for this step, before any warm-up or schedule."""
        return self._bases[bisect_right(self._change_steps, step)]

    def equation(self, step: int) -> str:
        settings = self._settings
        return WARM_UP if step < settings.warmup else SCHEDULES[settings.schedule].equation

    def operands(self, steps: Ints) -> dict[str, Any]:
        """What the names in those equations stand for."""
        settings = self._settings
        k = np.maximum(steps - settings.warmup, 0)
        if settings.schedule_ends:
            k = np.minimum(k, settings.span)  # a cosine would rise again
        base = np.take(self._bases, np.searchsorted(self._change_steps, steps, "right"))
        drops = k // settings.decay_every
        values = base, settings.decay_in_use, k, drops, settings.span, steps + 1, settings.warmup
        return dict(zip(_NAMES, values, strict=True))

    @np.errstate(all="ignore")
    def at(self, steps: Ints) -> Floats:
        settings, values = self._settings, self.operands(steps).values()
        rates: Floats = _evaluator(SCHEDULES[settings.schedule].equation)(*values)[0]
        if settings.warmup:
            return np.where(steps < settings.warmup, _evaluator(WARM_UP)(*values)[0], rates)
        return rates

    def between(self, first: int, last: int) -> Iterable[float]:
        changes = bisect_right(self._change_steps, last) - bisect_right(self._change_steps, first)
        settings = self._settings
        if settings.schedule == "constant" and first >= settings.warmup and not changes:
            return repeat(self.base(first), last - first)
        return list(self.at(np.arange(first, last)).tolist())
