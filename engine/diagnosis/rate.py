"""Findings about a rate that is too large or too small."""

import math

from descent_lab.engine.base.numerals import show, show_estimate, show_grouped
from descent_lab.engine.diagnosis.cures import (
    ADAM,
    NEWTON,
    first_that_works,
    larger_rate,
    smaller_rate,
)
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding

_PATIENCE = 2000  # steps


def rate_too_large(facts: Evidence) -> Finding | None:
    if facts.converged or facts.falls_forever:
        return None
    if limit := facts.plan.stable_limit:
        return _beyond_the_limit(facts, limit)
    if (
        facts.settings.optimizer == "newton"
        and facts.rate >= 2
        and (facts.problem.quadratic or facts.trend.has_risen)
    ):
        return Finding(
            "rate-too-large",
            f"The rate {show(facts.rate)} is too large: for Newton's method it must be below 2.",
            "A rate of 1 steps to the bottom of the bowl that fits here, so a rate of 2 lands as "
            "high on the far side.",
            smaller_rate(facts),
        )
    if facts.exploded and (not facts.plan.rule.search or facts.trend.crossings > 0.5):
        return Finding(
            "rate-too-large",
            f"The rate {show(facts.rate)} is too large: the steps overshoot and the loss soars.",
            f"The loss began at {show_grouped(facts.first_loss)} and is now "
            f"{show_grouped(facts.loss)}.",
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
    detail = "Each step lands on the far side, and they have stopped closing in."
    if (product := facts.plan.stable_product) and facts.rate * facts.trend.steepest > product:
        detail += f" The curvature below allows at most {show(product / facts.trend.steepest, 3)}."
    return Finding(
        "rate-too-large",
        f"The rate {show(facts.rate)} is too large to settle: the point keeps jumping across.",
        detail,
        smaller_rate(facts),
    )


def _beyond_the_limit(facts: Evidence, limit: float) -> Finding | None:
    quadratic, rate = facts.problem.quadratic, facts.rate
    assert quadratic
    if facts.broke_down and rate < limit:
        rate = facts.plan.first_rate  # a schedule brought it down too late
    unstable = quadratic.directions[
        :, rate * quadratic.curvatures >= limit * quadratic.curvatures[0] * (1 - 1e-12)
    ]
    # A point exactly on the valley floor stays on it.
    if not ((facts.trend.late.points - quadratic.minimiser) @ unstable).any():
        return None
    outcome = "never any nearer" if rate <= limit * (1 + 1e-12) else "further out each time"
    return Finding(
        "rate-too-large",
        f"The rate {show(rate)} is too large: it must be below {show(limit, 4)}.",
        f"The steps jump across the valley, {outcome}. The limit is "
        f"{show(limit * quadratic.curvatures[0], 4)} divided by the largest curvature, "
        f"{show_grouped(quadratic.curvatures[0])}.",
        smaller_rate(facts),
    )


def _bouncing(facts: Evidence) -> bool:
    plan, trend = facts.plan, facts.trend
    if plan.batches or plan.rule.rate_is == "distance" or trend.probe.kind != "bottom":
        return False
    if facts.ending and facts.ending.rule == "loss-change" and trend.crossings > 0.5:
        # A step that crosses to the same height fools this stop rule.
        return bool(abs(trend.late.change[-1]) < 1e-3 * trend.pace * trend.late.gradient_norm[-1])
    if trend.age < 8:
        return False
    if not plan.stable_product:
        return trend.stalled and facts.settings.optimizer == "newton" and trend.crossings > 0.5
    restless = trend.crossings >= 0.3 or trend.rises >= 0.2
    if facts.rate * trend.steepest >= plan.stable_product:
        return restless or (trend.was_lower and trend.age >= 64)
    return restless and trend.age >= 512 and trend.stalled and not swings_for_long(facts)


def swings_for_long(facts: Evidence) -> bool:
    return facts.settings.hyperparameters.get("beta", 0) > 0.9


def left_domain(facts: Evidence) -> Finding | None:
    if not facts.ending or "domain" not in facts.ending.reason:
        return None
    detail = (
        "A root or logarithm of a negative number, or a division by zero, is what gives NaN in a "
        "program."
    )
    if facts.trend.probe.kind in ("bottom", "corner"):
        headline, cure = (
            "The next step jumps over the lowest ground and beyond.",
            smaller_rate(facts),
        )
    else:
        headline, cure = "The function falls all the way to the edge of its domain.", None
        detail += " A smaller rate would only take longer to get there."
    return Finding("left-domain", headline, detail, cure)


def rate_too_small(facts: Evidence) -> Finding | None:
    plan, trend = facts.plan, facts.trend
    if facts.point_kind != "slope" or facts.broke_down or facts.falls_forever:
        return None
    if trend.rises > 0.1 and not plan.batches:
        return None
    if not facts.timid:
        return _decayed_too_soon(facts) or _outgrown(facts)
    if not _crawling(facts):
        return None
    wait = "each step covers only a sliver of the way"
    if facts.estimate:
        wait = f"about {show_estimate(facts.estimate)} more steps are needed"
    room = f"Rates up to {show(plan.stable_limit, 4)} are stable." if plan.stable_limit else ""
    return Finding(
        "rate-too-small",
        f"The rate {show(plan.base_rate(facts.step))} is too small: {wait}.",
        f"About {show(plan.suited_rate)} would suit this problem. {room}".strip(),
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


def _outgrown(facts: Evidence) -> Finding | None:
    """The rate had to suit a steep start, and the run has left that behind."""
    trend, problem = facts.trend, facts.problem
    if problem.quadratic or not facts.linear or facts.decayed or trend.probe.kind != "bottom":
        return None
    curvature = max(*abs(problem.curvatures(trend.point)), trend.steepest)
    if not trend.age or facts.rate * curvature > 1e-3 or not facts.takes_over(_PATIENCE):
        return None
    return Finding(
        "rate-too-small",
        f"The rate {show(facts.plan.base_rate(facts.step))} is too small for the ground here.",
        "Near the start the ground is far more curved, so no one rate suits the whole way.",
        first_that_works(facts, [ADAM, NEWTON]),
    )


def _decayed_too_soon(facts: Evidence) -> Finding | None:
    base, trend = facts.plan.base_rate(facts.step), facts.trend
    if not facts.decayed or trend.rises > 0.1:
        return None
    if not (facts.ending or facts.needed > facts.steps_left):
        return None
    cures = [
        Cure("Keep the rate constant", {"schedule": "constant"}),
        Cure("Use a constant rate that suits", {"schedule": "constant", "rate": None}),
    ]
    return Finding(
        "rate-too-small",
        "The schedule has cut the rate too soon, and the point barely moves.",
        f"The rate began at {show(base)} and is down to {show(facts.rate, 3)}.",
        first_that_works(facts, cures[base > facts.plan.suited_rate :], arrive=False),
    )
