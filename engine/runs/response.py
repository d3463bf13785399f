"""Measures how a rule of which nothing is known answers a steady gradient."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.loop import LoopBuilder
from descent_lab.engine.settings.settings import Settings

_STEPS = 30
_LARGER = 100.0
_RATE = 1e-6  # small, so that a rule that keeps theta in a range seldom meets its edge


class Response(NamedTuple):
    """Good enough to choose a first rate by. It proves nothing about the rule."""

    is_proportional: bool  # a larger gradient gives a larger step
    gain: float  # the usual step over the rate, and over the gradient too if it is proportional
    shrinks: bool = False  # the steps get much shorter by themselves


@np.errstate(all="ignore")
def response(settings: Settings, start: Floats, gradient: Floats) -> Response:
    equations, slope = settings.rule.parsed, float(np.abs(gradient).max())
    if settings.rule.search or not 0 < slope < math.inf:
        return Response(True, 1.0)
    builder = LoopBuilder(len(start), False, (*equations.state, "g"), equations.shared)
    builder.add(equations.lines)
    loop = builder.build(settings.hyperparameters, {})

    def steps(size: float) -> Floats:
        """How far each step goes for each unit of rate, beyond what it does at half that rate."""
        state = np.concatenate([start, np.zeros(loop.width - 2 * len(start)), size * gradient])
        fast, slow = (loop.run(state, 0, [rate] * _STEPS, ())[0] for rate in (2 * _RATE, _RATE))
        if min(len(fast), len(slow)) < _STEPS:
            return np.full(_STEPS, np.nan)
        apart = (fast - slow)[:, : len(start)]
        return np.asarray(np.abs(np.diff(apart, axis=0, prepend=0)).max(axis=1) / _RATE)

    usual = steps(1)
    gain = float(usual.max())
    if not 0 < gain < math.inf:
        return Response(True, 1.0)
    # A clipped gradient is in proportion where it is small, and that is where the run must settle.
    small, smaller = (float(steps(_LARGER**-power).max()) for power in (1, 2))
    if not small < math.sqrt(_LARGER) * smaller:
        near = smaller * _LARGER**2
        return Response(True, (near if gain < near < math.inf else gain) / slope)
    return Response(False, gain, bool(usual[-1] < 0.3 * gain))
