"""Chooses a rate that is safe, quick, and slow enough to watch."""

import numpy as np

from descent_lab.engine.base.numerals import round_down
from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.line_probe import probe_line
from descent_lab.engine.problems.problem import Problem, length
from descent_lab.engine.runs.response import response
from descent_lab.engine.settings.settings import Settings

# With equal curvatures, each step covers this share of the way. All would leave nothing to see.
_SHARE = 0.3
WITH_INERTIA = 0.3  # the share of plain descent's rate that momentum gets
_TOO_MANY_TO_WATCH = 50_000  # rows, whose steps are slow enough as it is


@np.errstate(all="ignore")
def auto_rate(problem: Problem, settings: Settings, start: Floats) -> float:
    rule, gain = settings.rule, 1.0
    if rule.is_second_order:
        return 1.0
    if rule.usual_rate and problem.fit and problem.fit.cost.smoothed:
        return rule.usual_rate  # at a kink, no rate is stable
    is_distance, shrinks = rule.rate_is == "distance", rule.slows_itself
    if rule.rate_is == "unknown" and not rule.usual_rate:
        slope = problem.gradients(start[None])[0]  # NaN at a cusp, where `gradient` raises
        is_proportional, gain, shrinks = response(settings, start, slope)
        is_distance, gain = not is_proportional, float(f"{np.clip(gain, 1e-100, 1e100):.2g}")
    if is_distance:
        way = start if (best := problem.best(start)) is None else best - start
        # AdaGrad's steps shrink from the first; the others keep theirs near the rate.
        rate = (_SHARE if shrinks else 0.02) * (float(np.abs(way).max()) or 1.0) / gain
        if decay := settings.hyperparameters.get(rule.decays_weights):
            rate = min(rate, _SHARE / decay)
        return round_down(rate)
    # Adadelta creeps at first, and near the minimum turns into plain descent.
    share = 1.0 if rule.usual_rate else _SHARE
    if problem.quadratic:
        steepest, gentlest = (float(problem.quadratic.curvatures[end]) for end in (0, -1))
        rate = min(1 / steepest, share / gentlest)
    elif problem.fit:
        rate = _for_a_fit(problem.fit, settings, start)
    else:
        rate = share / (_steepest_nearby(problem, start) or 3.0)
    if rule.search:
        return round_down(8 * rate)  # the search only ever shrinks it
    if (
        (fit := problem.fit)
        and settings.batch
        and settings.batch < fit.rows
        and not fit.cost.levels_off
    ):
        rate = _for_batches(fit, settings.batch, rate, start) * (1 - settings.inertia)
    elif rule.inertia:
        rate *= WITH_INERTIA
    return round_down(min(rate / gain, rule.usual_rate or np.inf))


def _for_a_fit(fit: Fit, settings: Settings, start: Floats) -> float:
    def steepest(points: list[Floats]) -> float:
        return max(float(np.abs(fit.curvatures(point)).max()) for point in points)

    if fit.lasso and fit.cost.is_squared and fit.is_convex:  # its curvature is the same everywhere
        curvatures = fit.curvatures(start)
        return float(min(1 / curvatures[0], _SHARE / max(curvatures[-1], 1e-300)))
    found = fit.optimum(start)
    end = start if found.point is None else found.point
    on_the_way = [start + share * (end - start) for share in (0, 0.5, 1)]
    if fit.cost.levels_off:
        rate = _for_a_steady_slope(fit, settings, start, end)
        # The model may curve where the loss does not.
        return rate if fit.is_convex else min(rate, 1 / (steepest(on_the_way) or 1e-300))
    if fit.classifier:
        rate = (1.9 if fit.is_convex else 1.0) / fit.classifier.steepest()  # 2 is the stable limit
        if found.point is None or fit.lasso or not len(found.curvatures):
            return rate / 2
    else:
        rate = 1 / (steepest(on_the_way) or 1.0)
        if found.point is None or fit.lasso or not len(found.curvatures):
            return float(np.clip(_SHARE * rate, 1e-300, 1e100))
    share = 1 if fit.rows > _TOO_MANY_TO_WATCH else _SHARE
    return float(min(rate, 1 / found.curvatures[0], share / found.curvatures[-1]))


def _for_a_steady_slope(fit: Fit, settings: Settings, start: Floats, best: Floats) -> float:
    """The gradient does not tell how far there is to go, so the rate must."""
    slope, way = length(fit.gradient(start)), length(best - start) or fit.weight_scale
    if not slope:
        return way
    falls = settings.schedule != "constant" or settings.rule.search
    curvatures = fit.optimum(start).curvatures
    # Without a kink, the minimum has a curvature, and a rate that suits it settles by itself.
    settling = _SHARE / float(curvatures[0]) if len(curvatures) and not fit.cost.smoothed else 0.0
    return max(way / slope / 30, settling) if falls else settling or way / slope / 1000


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
    scores = np.zeros(len(rows)) if fit.classifier else fit.model.scores(features, start)
    curvature = np.abs(fit.row_loss.curvatures(scores, fit.data.y[rows]))
    steepest_row = float((fit.model.jacobian(features, start) ** 2).sum(axis=1).max())
    if not fit.cost.averaged:
        full_rate *= fit.rows / size
    return min(full_rate / 3, 0.5 / (fit.weight(size) * steepest_row * float(curvature.max() or 1)))
