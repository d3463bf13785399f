"""What a student's program may call: `descent_lab.watch` and `descent_lab.check_gradient`."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from .values import filled, packed


def watch(**variables: Any) -> None:
    """Call this once in each step, as in `watch(w=w, b=b, loss=cost)`.

    It tells `descent-lab debug` which loop and which variables to follow, and does nothing else.
    """


class GradientCheck:
    """A gradient beside the one found by nudging the cost. It is true if they agree."""

    def __init__(self, yours: list[float], nudged: list[float], agrees: list[bool]) -> None:
        self.yours, self.nudged, self.agrees = yours, nudged, agrees

    def __bool__(self) -> bool:
        return all(self.agrees)

    def __repr__(self) -> str:
        lines = [f"{'part':>4}  {'yours':>14}  {'should be':>14}"]
        for place, (yours, nudged, agrees) in enumerate(zip(self.yours, self.nudged, self.agrees)):
            lines.append(f"{place:4}  {yours:14.7g}  {nudged:14.7g}  {'' if agrees else 'wrong'}")
        verdict = "matches the cost" if self else "is not that of the cost"
        return "\n".join([f"The gradient {verdict} at this point.", *map(str.rstrip, lines)])


def _numbers(value: Any, what: str) -> list[float]:
    if (block := packed(value)) is not None:
        return list(array("d", block[1]))
    if isinstance(value, (list, tuple)) and value:
        return [number for item in value for number in _numbers(item, what)]
    raise TypeError(f"{what} must be numbers, not {type(value).__name__}.")


def check_gradient(
    cost: Callable[..., Any], gradient: Callable[..., Any], at: Any
) -> GradientCheck:
    """Compare `gradient(at)` with the slopes of `cost` there, and return the comparison.

    `at` is a number, a list or an array. A tuple is several arguments, as for `cost(w, b)`.
    """
    point = _numbers(at, "The point")

    def call(function: Callable[..., Any], numbers: list[float]) -> Any:
        given = filled(deepcopy(at), iter(numbers))
        return function(*given) if isinstance(given, tuple) else function(given)

    def slope(place: int, width: float) -> tuple[float, float]:
        """The central difference, and the rounding error that it may hold."""
        low, high = (
            _numbers(call(cost, [*point[:place], value, *point[place + 1 :]]), "The cost")
            for value in (point[place] - width, point[place] + width)
        )
        if len(low) != 1:
            raise ValueError(f"The cost must be one number, not {len(low)}.")
        if not math.isfinite(low[0] + high[0]):
            raise ValueError("The cost is not finite near this point. Choose another.")
        return (high[0] - low[0]) / (2 * width), 1e-15 * (abs(low[0]) + abs(high[0])) / width

    yours = _numbers(call(gradient, point), "The gradient")
    if len(yours) != len(point):
        raise ValueError(f"The gradient has {len(yours)} parts, but the point has {len(point)}.")
    nudged, agrees = [], []
    for place, value in enumerate(point):
        # Of several widths, the best is where the next one changes the answer least.
        tries = [slope(place, max(abs(value), 1) * 10.0**-power) for power in range(3, 10)]
        doubt, best = min((abs(a - b) + noise, a) for (a, noise), (b, _) in zip(tries, tries[1:]))
        nudged.append(best)
        agrees.append(abs(yours[place] - best) <= 1e-5 * abs(best) + 10 * doubt)
    return GradientCheck(yours, nudged, agrees)
