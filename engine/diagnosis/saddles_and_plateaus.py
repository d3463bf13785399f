"""Findings about a loss that has no minimum where the run is looking for one."""

from collections.abc import Iterator

import numpy as np

from descent_lab.engine.base.numerals import show, show_grouped, show_point
from descent_lab.engine.diagnosis.cures import ADAM, PLAIN_DESCENT, first_that_works, smaller_rate
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.problems.critical_points import directions


def stationary(facts: Evidence) -> Finding | None:
    if facts.point_kind not in ("saddle", "maximum"):
        return None
    if facts.exploded and not facts.plan.rule.uses_hessian:
        return None  # it was thrown there by chance
    if facts.point_kind == "maximum":
        what, around = "a maximum", "no point nearby is higher"
    else:
        what, around = "a saddle", "the loss rises one way and falls another"
    where = show_point(np.round(facts.point, 6), 4)
    detail = f"The gradient is about zero near {where}, but {around}."
    if facts.plan.rule.uses_hessian:
        detail += " Newton's method heads for any stationary point, not only for minima."
    cure = first_that_works(facts, _nudges(facts))
    return Finding(facts.point_kind, f"The point is at {what}, not a minimum.", detail, cure)


def _nudges(facts: Evidence) -> Iterator[Cure]:
    """Starts that are a little way towards where the loss falls."""
    problem, point = facts.problem, facts.trend.point
    offsets = 0.05 * facts.trend.span * directions(problem, point)
    downhill = offsets[int(np.nan_to_num(problem.losses(point + offsets), nan=np.inf).argmin())]
    moved = problem.to_theta(facts.plan.start + downhill)
    start = tuple(float(f"{value:.4g}") for value in np.round(moved, 12))
    changes, label = {"start": start}, f"Start from {show_point(start)}"
    if facts.plan.rule.uses_hessian:
        yield PLAIN_DESCENT
    else:
        yield Cure(label, changes)
        yield Cure(f"{label} at a rate to suit", {**changes, "rate": None})
    yield Cure(f"{label} by gradient descent", {**changes, **PLAIN_DESCENT.changes})


def uphill(facts: Evidence) -> Finding | None:
    """A Newton step sets off uphill only where the Hessian has a negative eigenvalue."""
    trend = facts.trend
    if not facts.plan.rule.uses_hessian or facts.point_kind not in ("slope", "flat"):
        return None
    if trend.climbs < 0.9 or not trend.loss > trend.late.loss[0]:
        return None
    return Finding(
        "uphill",
        "Newton's method is going uphill, because the loss curves downwards here.",
        "It heads for where the gradient would be zero. With negative curvature that is uphill.",
        first_that_works(facts, [PLAIN_DESCENT]),
    )


def plateau(facts: Evidence) -> Finding | None:
    if (fit := facts.problem.fit) and (fit.is_convex or fit.is_large or _has_none(facts)):
        return None
    if facts.problem.quadratic or facts.point_kind not in ("flat", "slope") or facts.unbounded:
        return None
    # A level place may be within reach of a point that is itself on a steep side.
    flat = facts.point_kind == "flat"
    flat = flat and facts.here.gradient_norm[0] < 0.02 * max(1, abs(facts.loss))
    slow = flat or _barely_moves(facts)
    gradient = show(facts.here.gradient_norm[0], 3)
    if (facts.ending or (slow and _is_level(facts, np.inf))) and facts.trend.asymptote:
        headline = "The function levels off this way, and never reaches a minimum."
        detail = f"The gradient norm is {gradient}, and the loss falls towards an asymptote."
    elif flat or (slow and _is_level(facts, _drop_nearby(facts))):
        headline = "The point is on a plateau, where the loss is almost level."
        detail = f"The gradient norm is {gradient}, which leaves descent little to go on."
    else:
        return None
    return Finding("plateau", headline, detail, first_that_works(facts, [ADAM]))


def _has_none(facts: Evidence) -> bool:
    return bool((fit := facts.problem.fit) and fit.optimum(facts.plan.start).recedes)


def _barely_moves(facts: Evidence) -> bool:
    trend = facts.trend
    first_step = facts.rate * trend.late.gradient_norm[-1] if facts.linear else np.inf
    pace = trend.pace if trend.age else first_step
    return bool(pace <= 1e-3 * trend.span and not facts.needed < 500)


def _drop_nearby(facts: Evidence) -> float:
    problem, trend = facts.problem, facts.trend
    if problem.is_costly:
        return 0.0  # the search takes thousands of losses
    rings = np.linspace(0.1, 3, 30)[:, None, None] * directions(problem, trend.point)
    around = problem.losses(trend.point + trend.span * rings.reshape(-1, problem.size))
    return float(trend.loss - around[np.isfinite(around)].min(initial=trend.loss))


def _is_level(facts: Evidence, drop: float) -> bool:
    """Gradient and curvature are small beside the drop that is to be had, and beside the loss."""
    span, scale = facts.trend.span, min(drop, max(1, abs(facts.loss)))
    slope = max(facts.trend.late.gradient_norm[-1], facts.here.gradient_norm[0])
    curvature = np.abs(facts.problem.curvatures(facts.trend.point)).max()
    return bool(slope * span < 0.01 * scale and curvature * span * span < 0.1 * scale)


def unbounded(facts: Evidence) -> Finding | None:
    if not facts.unbounded:
        return None
    # The run may have jumped over a local minimum.
    cure = smaller_rate(facts, or_any_other=False) if facts.ending else lambda: None
    return Finding(
        "unbounded",
        "The function has no lower bound.",
        f"The loss has gone from {show_grouped(facts.first_loss)} to {show_grouped(facts.loss)}, "
        "and there is no lowest value for any rate to find. Check the formula's signs.",
        cure,
    )
