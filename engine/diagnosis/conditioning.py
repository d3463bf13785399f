"""The finding that the loss is ill-conditioned: a valley too long and thin to get along."""

import numpy as np

from descent_lab.engine.base.numerals import show_estimate, show_grouped
from descent_lab.engine.diagnosis.cures import (
    ADAM,
    DECORRELATE,
    GAUSS_NEWTON,
    MOMENTUM,
    NEWTON,
    SCALE,
    first_that_works,
)
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.diagnosis.stopping import impossible_target
from descent_lab.engine.problems.fit import Fit

_THIN = 100  # the condition number from which a valley counts as ill-conditioned
_PATIENCE = 10_000  # steps
_FASTER_RULES = (MOMENTUM, ADAM, NEWTON)


def _condition(facts: Evidence) -> float:
    if quadratic := facts.problem.quadratic:
        return quadratic.condition
    curvatures = facts.problem.curvatures(facts.trend.point)
    if curvatures[0] < -curvatures[-1]:
        return 1.0  # more a ridge than a valley
    return float(curvatures[0] / np.abs(curvatures).min())


def is_thin(facts: Evidence) -> bool:
    return _condition(facts) >= _THIN


def _held_up(facts: Evidence) -> bool:
    """The valley, and nothing else, is what makes the run slow."""
    trend = facts.trend
    if facts.point_kind != "slope" or facts.plan.rule.is_second_order or facts.kinked:
        return False
    # A curved valley is thinner in some places than in others.
    if not _condition(facts) >= (_THIN if facts.problem.quadratic else _THIN / 3):
        return False
    if facts.plan.rule.rate_is == "distance":
        # These rules cope with many a thin valley, so only a long run that failed shows it.
        failed = facts.ending and facts.step >= 1000 and not facts.broke_down
        steady = facts.plan.batches or trend.rises < 0.1
        return bool(failed and steady and _short_along_the_valley(facts))
    if facts.problem.quadratic:
        hopeless = _condition(facts) > _PATIENCE
        if facts.unstable or facts.decayed or (hopeless and not facts.linear):
            return hopeless
        return facts.takes_over(_PATIENCE) and not facts.step + facts.needed < _PATIENCE / 10
    if facts.rate_is_low or facts.exploded or trend.probe.kind != "minimum" or not trend.age:
        return False
    return trend.pace < 1e-3 * trend.span and facts.takes_over(_PATIENCE)


def _short_along_the_valley(facts: Evidence) -> bool:
    """Most of the way that is left lies in the directions of low curvature."""
    problem, start = facts.problem, facts.plan.start
    if not (quadratic := problem.quadratic):
        return False
    gentle = quadratic.directions[:, quadratic.curvatures < quadratic.curvatures[0] * 3 / _THIN]
    best = quadratic.nearest_minimum(facts.point)
    along = gentle @ ((facts.point - best) @ gentle)
    short, across = problem.tolerances(best, np.array([along, facts.point - best - along]), start)
    return bool(short > across)


def ill_conditioned(facts: Evidence) -> Finding | None:
    if not _held_up(facts):
        return None
    problem, condition = facts.problem, _condition(facts)
    ratio = (
        show_grouped(round(condition, 0))
        if problem.quadratic
        else f"about {show_estimate(condition)}"
    )
    why = (
        f"The loss curves {ratio if condition < 1e15 else 'over 1e15'} times more sharply across "
        "the valley than along it (the condition number). Steps that are safe across it barely "
        "move along it."
    )
    if facts.estimate:
        why += f" At this rate about {show_estimate(facts.estimate)} more steps are needed."
    headline = "The valley is so long and thin that the point barely moves along it."
    if facts.unstable:
        headline = "The valley is so long and thin that every stable rate is slow."
    if not (fit := problem.fit):
        return Finding("ill-conditioned", headline, why, first_that_works(facts, _FASTER_RULES))
    if fit.model.tree:  # scaling by the start's derivatives can't straighten a curved valley
        cures = [GAUSS_NEWTON, *([] if fit.scaled else [SCALE]), MOMENTUM]
        return Finding("ill-conditioned", headline, why, first_that_works(facts, cures))
    if problem.scaled and facts.plan.scale != "whiten":
        why += " The features are scaled, but that does not undo their correlation."
    cures = [DECORRELATE] if problem.scaled else [SCALE, DECORRELATE]
    if impossible_target(facts):
        cures = [Cure(cure.label, {**cure.changes, "stop": None}) for cure in cures]
    headline = _looks_right(facts, fit) or headline
    return Finding("ill-conditioned", headline, why, first_that_works(facts, cures))


def _looks_right(facts: Evidence, problem: Fit) -> str:
    """When the fit passes by eye, name the coefficient that is furthest out."""
    if not problem.quadratic or (best := problem.exact(facts.plan.start)) is None:
        return ""
    worst_lately = max(problem.excess_loss(facts.point), problem.excess_loss(facts.trend.point))
    if facts.unstable or worst_lately > 0.001 * problem.loss_unit * problem.y_scale**2:
        return ""
    theta = facts.here.theta[0]
    yardstick = np.maximum(np.abs(best), problem.y_scale / problem.term_sizes())
    worst = int((np.abs(theta - best) / yardstick).argmax())
    name = f"the coefficient of {problem.term_names[worst]}"
    if not problem.model.is_weight[worst]:
        name = "the intercept"
    gap = float(theta[worst] - best[worst])
    off = "too high" if gap > 0 else "short" if best[worst] > 0 else "too low"
    return (
        f"The {'line' if problem.size == 2 else 'fit'} looks right, but {name} is "
        f"{show_grouped(abs(gap), 2)} {off}: the point barely moves along a thin valley."
    )
