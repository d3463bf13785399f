"""Chooses a rate that is safe, quick, and slow enough to watch."""

import numpy as np

from descent_lab.engine.base.numerals import round_down
from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.line_probe import probe_line
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.settings.settings import Settings

# With equal curvatures, each step covers this share of the way. All would leave nothing to see.
_SHARE = 0.3


@np.errstate(all="ignore")
def auto_rate(problem: Problem, settings: Settings, start: Floats) -> float:
    if settings.rule.uses_hessian:
        return 1.0
    if settings.rule.rate_is == "distance":
        way = problem.quadratic.nearest_minimum(start) - start if problem.quadratic else start
        # AdaGrad's steps shrink from the first; the others keep theirs near the rate.
        share = _SHARE if settings.rule.slows_itself else 0.02
        return round_down(share * (float(np.abs(way).max()) or 1.0))
    if problem.quadratic:
        steepest, gentlest = (float(problem.quadratic.curvatures[end]) for end in (0, -1))
        rate = min(1 / steepest, _SHARE / gentlest)
    else:
        rate = _SHARE / (_steepest_nearby(problem, start) or 3.0)
    if settings.rule.rate_is == "share":
        return round_down(8 * rate)  # the search only ever shrinks it
    if (fit := problem.fit) and settings.batch and settings.batch < fit.rows:
        rate = _for_batches(fit, settings.batch, rate, start) * (1 - settings.inertia)
    elif settings.rule.inertia:
        rate *= _SHARE
    return round_down(rate)


def _steepest_nearby(problem: Problem, start: Floats) -> float:
    reach = max(1.0, float(np.abs(start).max())) / 4
    offsets = np.vstack([np.zeros(problem.size), np.eye(problem.size), -np.eye(problem.size)])
    places, point = list(start + reach * offsets), start
    # The rate must also suit the minimum, which may be far more curved than the start.
    for _ in range(3 if problem.size > 1 else 1):
        kind, point = probe_line(problem, point)
        if kind != "minimum":
            break
        places.append(point)
    steepest = max(np.abs(problem.curvatures(place)).max() for place in places)
    return float(steepest) if 1e-100 < steepest < 1e100 else 0.0


def _for_batches(fit: Fit, size: int, full_rate: float, start: Floats) -> float:
    """One far-out row makes its batch much steeper than the whole data."""
    x = fit.data.x
    rows = [*x.argmin(axis=0), *x.argmax(axis=0), *range(0, len(x), len(x) // 2000 + 1)]
    features = fit.model.features(x[rows])
    curvature = np.abs(fit.row_loss.curvatures(fit.model.scores(features, start), fit.data.y[rows]))
    steepest_row = float((fit.model.jacobian(features, start) ** 2).sum(axis=1).max())
    if not fit.cost.averaged:
        full_rate *= fit.rows / size
    return min(full_rate / 3, 0.5 / (fit.weight(size) * steepest_row * float(curvature.max() or 1)))
