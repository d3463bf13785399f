"""Findings about ground that has no minimum where the run is looking for one."""

from collections.abc import Iterator

import numpy as np

from descent_lab.engine.base.numerals import show, show_grouped, show_point
from descent_lab.engine.diagnosis.cures import ADAM, PLAIN_DESCENT, first_that_works, smaller_rate
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.problems.critical_points import directions


def stationary(facts: Evidence) -> Finding | None:
    if facts.point_kind not in ("saddle", "maximum") or facts.exploded:
        return None
    if facts.point_kind == "maximum":
        what, ground = "a maximum", "the ground falls away on every side"
    else:
        what, ground = "a saddle", "the ground rises one way and falls another"
    detail = f"The gradient is about zero near {show_point(np.round(facts.point, 6), 4)}, but "
    detail += f"{ground}."
    if facts.settings.optimizer == "newton":
        detail += " Newton's method heads for any level point, not only for minima."
    cure = first_that_works(facts, _nudges(facts))
    return Finding(facts.point_kind, f"The point is at {what}, not a minimum.", detail, cure)


def _nudges(facts: Evidence) -> Iterator[Cure]:
    """Starts that are a little way towards where the ground falls."""
    problem, point = facts.problem, facts.trend.point
    offsets = 0.05 * facts.trend.span * directions(problem, point)
    downhill = offsets[int(np.nan_to_num(problem.losses(point + offsets), nan=np.inf).argmin())]
    start = tuple(float(f"{value:.4g}") for value in np.round(facts.plan.start + downhill, 12))
    changes, label = {"start": start}, f"Start from {show_point(start)}"
    if facts.settings.optimizer == "newton":
        yield PLAIN_DESCENT
        yield Cure(f"{label} with gradient descent", {**changes, **PLAIN_DESCENT.changes})
    else:
        yield Cure(label, changes)
        yield Cure(f"{label} at a rate to suit", {**changes, "rate": None})


def uphill(facts: Evidence) -> Finding | None:
    trend = facts.trend
    if facts.settings.optimizer != "newton" or facts.point_kind != "slope" or not trend.age:
        return None
    if (
        facts.rate >= 2
        or trend.rises < 1
        or facts.problem.curvatures(trend.late.points[-2])[-1] >= 0
    ):
        return None
    return Finding(
        "uphill",
        "Newton's method is going uphill, because the ground here curves downwards.",
        "It heads for where the slope would be zero, and on a dome that is the top.",
        first_that_works(facts, [PLAIN_DESCENT]),
    )


def plateau(facts: Evidence) -> Finding | None:
    if facts.problem.quadratic or facts.exploded or facts.broke_down:
        return None
    if facts.point_kind != "flat" and not (
        facts.point_kind == "slope" and _creeps_on_the_level(facts)
    ):
        return None
    detail = f"The gradient is only {show(facts.here.gradient_norm[0], 3)}"
    if facts.trend.probe.kind == "level":
        headline = "The function levels off this way, and never reaches a minimum."
        detail += ", and it keeps shrinking for as far as the ground falls."
    else:
        headline = "The point is on a plateau, where the ground is almost level."
        detail += ", which leaves descent little to go on. Try another start or another rule."
    cures = [ADAM, Cure("Let the rate be chosen", {"rate": None})]
    return Finding("plateau", headline, detail, first_that_works(facts, cures))


def _creeps_on_the_level(facts: Evidence) -> bool:
    problem, trend = facts.problem, facts.trend
    span, slope = trend.span, float(trend.late.gradient_norm[-1])
    pace = trend.pace if trend.age else facts.rate * slope if facts.linear else np.inf
    if pace > 1e-3 * span or facts.needed < 500 or facts.falls_forever:
        return False
    rings = np.linspace(0.1, 3, 30)[:, None, None] * directions(problem, trend.point)
    around = problem.losses(trend.point + span * rings.reshape(-1, problem.size))
    lowest = around[np.isfinite(around)].min(initial=trend.loss)
    depth = max(trend.loss - lowest, facts.first_loss - trend.loss)
    if trend.quadratic:
        depth = 0  # a plain bowl is in sight, however high the start was
    bend = np.abs(problem.curvatures(trend.point)).max()
    return bool(slope * span < 0.01 * depth and bend * span * span < 0.1 * depth)


def unbounded(facts: Evidence) -> Finding | None:
    if not facts.falls_forever:
        return None
    return Finding(
        "unbounded",
        "The function has no lower bound: it falls for ever from here.",
        f"The loss has gone from {show_grouped(facts.first_loss)} to {show_grouped(facts.loss)}, "
        "and there is no lowest value for any rate to find. Check the formula's signs.",
        smaller_rate(facts) if facts.ending else None,  # it may have jumped a local minimum
    )
