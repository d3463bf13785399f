"""Proves that a run repeats itself for ever."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.plan import Plan

_LONGEST = 256
_MOST_CELLS = 200_000  # rows × parameters × steps, where each step is a pass over the rows


def cycle_from(plan: Plan, step: int, state: Floats) -> Floats | None:
    """The states (period, width) that lead from `state` back to it bit for bit, if any do.

    Looking costs an eighth of the steps so far, at most. On many rows, only short cycles are found.
    """
    settings = plan.settings
    changes_ahead = any(at > step for at, _ in settings.rate_changes)
    if plan.is_noisy or changes_ahead or step < settings.warmup or settings.schedule != "constant":
        return None
    if plan.rule.rate_is == "share" and not plan.rule.uses_hessian:
        return None  # each step of a line search lowers the loss
    fit, longest = plan.problem.fit, min(step // 8, _LONGEST)
    if fit and fit.is_costly:
        longest = min(longest, max(_MOST_CELLS // (fit.rows * fit.size), 2))
    states, _ = plan.advance(state, step, longest)
    returns = np.flatnonzero((states == state).all(axis=1))
    if not returns.size or returns[0] == 0:
        return None
    cycle = states[: returns[0] + 1]
    # A rule that counts its steps, as Adam does, must have stopped depending on the count.
    return cycle if np.array_equal(plan.advance(state, 10**12, len(cycle))[0], cycle) else None
