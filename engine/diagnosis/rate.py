"""Findings about a rate that is too large or too small."""

import math

import numpy as np

from descent_lab.engine.base.numerals import show, show_estimate, show_grouped, show_point
from descent_lab.engine.diagnosis.cures import (
    ADAM,
    AUTOMATIC_RATE,
    NEWTON,
    first_that_works,
    larger_rate,
    smaller_rate,
)
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.problems.line_probe import probe_line
from descent_lab.engine.problems.problem import length

_PATIENCE = 2000  # steps


def rate_too_large(facts: Evidence) -> Finding | None:
    rule, trend = facts.plan.rule, facts.trend
    if facts.converged or facts.unbounded:
        return None
    if facts.plan.stable_limit:
        return beyond_the_limit(facts)
    if rule.uses_hessian and facts.rate >= 2 and (facts.problem.quadratic or trend.has_risen):
        return Finding(
            "rate-too-large",
            f"The rate {show(facts.rate)} is too large: for Newton's method it must be below 2.",
            "A rate of 1 steps to where the gradient would be zero if the loss were quadratic, so "
            "a rate of 2 lands as far away on the other side.",
            smaller_rate(facts),
        )
    if facts.exploded and not (rule.uses_hessian and trend.climbs > 0.25):
        rate = facts.plan.base_rate(facts.step) if facts.decayed else facts.rate
        return Finding(
            "rate-too-large",
            f"The rate {show(rate)} is too large: the steps overshoot and the loss soars.",
            f"The loss began at {show_grouped(facts.first_loss)} and is now "
            f"{show_grouped(facts.loss)}.",
            smaller_rate(facts),
        )
    if facts.cause == "overflow" and _leaps(facts):
        return Finding(
            "rate-too-large",
            f"The rate {show(facts.rate)} is too large: the next step overshoots by far.",
            f"The gradient norm is {show_grouped(facts.here.gradient_norm[0], 4)}.",
            smaller_rate(facts),
        )
    if facts.plan.batches and facts.unstable:
        return Finding(
            "rate-too-large",
            f"The rate {show(facts.rate)} is too large: the steps overshoot wildly.",
            "This is more than the noise of batches. With all the rows, it would diverge.",
            smaller_rate(facts),
        )
    if not _bouncing(facts):
        return None
    detail = trend.seen
    if (product := facts.plan.stable_product) and facts.rate * trend.steepest > product:
        where = show_point(trend.probe.point.round(12))
        detail += f" The curvature at {where} allows at most {show(product / trend.steepest, 3)}."
    fault = " to settle: the steps keep overshooting."
    if not max(trend.rises, trend.crossings):
        fault = ": a step overshot, and the loss is still higher than it was."
    headline = f"The rate {show(facts.rate)} is too large{fault}"
    return Finding("rate-too-large", headline, detail, smaller_rate(facts))


def beyond_the_limit(facts: Evidence) -> Finding | None:
    quadratic, rate, limit = facts.problem.quadratic, facts.rate, facts.plan.stable_limit
    if not quadratic or not limit or facts.converged:
        return None
    ran_out = facts.ending and facts.settings.schedule_ends and facts.loss > facts.first_loss
    if (facts.broke_down or ran_out) and rate < limit:
        rate = facts.plan.first_rate  # a schedule brought it down too late
    unstable = quadratic.directions[
        :, rate * quadratic.curvatures >= limit * quadratic.curvatures[0] * (1 - 1e-12)
    ]
    # A point exactly on the valley's axis stays on it.
    if not ((facts.trend.late.points - quadratic.minimiser) @ unstable).any():
        return None
    outcome = "never shrink" if rate <= limit * (1 + 1e-12) else "grow"
    return Finding(
        "rate-too-large",
        f"The rate {show(rate)} is too large: it must be below {show(limit, 4)}.",
        f"At this rate the steps overshoot, and the swings {outcome}. The limit is "
        f"{show(limit * quadratic.curvatures[0], 4)} divided by the largest curvature, "
        f"{show_grouped(quadratic.curvatures[0])}.",
        smaller_rate(facts),
    )


def _leaps(facts: Evidence) -> bool:
    """The next step is many times longer than the slope under the point."""
    kind, lowest = facts.trend.probe
    if not facts.linear or not len(facts.ahead) or kind not in ("minimum", "kink"):
        return False
    return length(facts.ahead[0] - facts.point) > 10 * length(lowest - facts.point)


def _bouncing(facts: Evidence) -> bool:
    plan, trend = facts.plan, facts.trend
    if plan.batches or plan.rule.rate_is == "distance" or trend.probe.kind != "minimum":
        return False
    if facts.ending and facts.ending.rule == "loss-change" and trend.crossings > 0.5:
        # A step that crosses to the same height fools this stop rule.
        return bool(abs(trend.late.change[-1]) < 1e-3 * trend.pace * trend.late.gradient_norm[-1])
    if trend.age < 8:
        return False
    if not plan.stable_product:
        return False  # a search chooses the steps, so the rate may not be to blame
    restless = trend.crossings >= 0.3 or trend.rises >= 0.2
    if facts.rate * trend.steepest >= plan.stable_product:
        return restless or (trend.was_lower and trend.age >= 64)
    return restless and trend.age >= 512 and trend.stalled and not swings_for_long(facts)


def swings_for_long(facts: Evidence) -> bool:
    return facts.momentum > 0.9


def left_domain(facts: Evidence) -> Finding | None:
    if facts.cause != "left-domain" or facts.converged:
        return None
    headline = _way_out(facts) or "The function has no value where the next step lands."
    return Finding(
        "left-domain",
        headline,
        "A root or logarithm of a negative number, or a division by zero, is what gives NaN in a "
        "program.",
        smaller_rate(facts),
    )


def _way_out(facts: Evidence) -> str:
    """What the loss does along the next step, if that sets off downhill."""
    problem, point = facts.problem, facts.point
    if not len(facts.ahead) or not (move := facts.ahead[0] - point) @ facts.here.gradient[0] < 0:
        return ""
    kind, lowest = probe_line(problem, point, move)
    if not length(lowest - point) <= length(move) * (1 + 1e-6):
        return ""
    if kind in ("minimum", "kink"):
        if facts.unbounded:
            return ""  # what looks like a kink may be a pole
        return "The next step jumps over the lowest point on its way, and beyond."
    losses = problem.losses(np.linspace(point, lowest, 500))
    at_edge = kind == "edge" or math.isnan(problem.loss(lowest + 1e-6 * (lowest - point)))
    falls = at_edge and not (np.diff(losses) > 0).any()
    return "The function falls all the way to the edge of its domain." if falls else ""


def rate_too_small(facts: Evidence) -> Finding | None:
    plan, trend = facts.plan, facts.trend
    if facts.point_kind != "slope" or facts.broke_down or facts.unbounded:
        return None
    if facts.only_noise_is_left:
        return None
    if max(trend.rises, trend.crossings) > 0.1 and not plan.batches:
        return None
    if not facts.rate_is_low:
        return _decayed_too_soon(facts) or _low_curvature(facts)
    if not _crawling(facts):
        return None
    wait = "each step covers very little of the way"
    if facts.estimate:
        wait = f"about {show_estimate(facts.estimate)} more steps are needed"
    room = f"Rates up to {show(plan.stable_limit, 4)} are stable." if plan.stable_limit else ""
    return Finding(
        "rate-too-small",
        f"The rate {show(plan.base_rate(facts.step))} is too small: {wait}.",
        f"The automatic rate is {show(plan.suited_rate)}. {room}".strip(),
        larger_rate(facts),
    )


def _crawling(facts: Evidence) -> bool:
    if not math.isnan(facts.needed):
        return facts.takes_over(_PATIENCE)
    if facts.plan.batches and facts.trend.stalled and facts.trend.rises > 0.1:
        return False  # what is left is noise, which a larger rate would add to
    return facts.takes_over(_PATIENCE) or facts.plan.base_rate(facts.step) < (
        facts.plan.suited_rate / 100
    )


def _low_curvature(facts: Evidence) -> Finding | None:
    """Often the rate had to suit a steep start, and the run has left that behind."""
    trend, problem = facts.trend, facts.problem
    if problem.quadratic or not facts.linear or facts.decayed or trend.probe.kind != "minimum":
        return None
    curvature = max(*abs(problem.curvatures(trend.point)), trend.steepest)
    if not trend.age or facts.rate * curvature > 1e-3 or not facts.takes_over(_PATIENCE):
        return None
    here, at_start = (abs(problem.curvatures(at)).max() for at in (facts.point, facts.plan.start))
    detail = f"The curvature here is {show_grouped(here, 3)}."
    if at_start > 100 * here:
        detail += f" At the start it is {show_grouped(at_start, 3)}, so no one rate suits both."
    return Finding(
        "rate-too-small",
        f"The rate {show(facts.rate)} is too small for the curvature here.",
        detail,
        first_that_works(facts, [ADAM, NEWTON]),
    )


def _decayed_too_soon(facts: Evidence) -> Finding | None:
    base, trend = facts.plan.base_rate(facts.step), facts.trend
    if not facts.decayed or max(trend.rises, trend.climbs) > 0.1:
        return None
    if not (facts.ending or facts.needed > facts.steps_left):
        return None
    cures = [Cure("Keep the rate constant", {"schedule": "constant"}), AUTOMATIC_RATE]
    return Finding(
        "rate-too-small",
        "The schedule has cut the rate too soon, and the point barely moves.",
        f"The rate began at {show(base)} and is down to {show(facts.rate, 3)}.",
        first_that_works(facts, cures),
    )
