"""Findings about a point that goes to and fro."""

import math

import numpy as np

from descent_lab.engine.base.numerals import round_down, show, show_estimate, show_point
from descent_lab.engine.diagnosis.conditioning import is_thin
from descent_lab.engine.diagnosis.cures import (
    ALL_ROWS,
    LINE_SEARCH,
    decay,
    first_that_works,
    smaller_rate,
    use_rate,
)
from descent_lab.engine.diagnosis.evidence import Evidence, has_fixed_length
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.diagnosis.rate import swings_for_long
from descent_lab.engine.problems.problem import Quadratic


def cycle(facts: Evidence) -> Finding | None:
    problem, points = facts.problem, facts.trend.cycle
    if points is None:
        return None
    if problem.tolerances(facts.point, points - facts.point, facts.plan.start).max() <= 2:
        return None  # it only dithers on the spot
    route = " → ".join(show_point(theta.round(12), 4) for theta in problem.to_theta(points[:4]))
    return Finding(
        "cycle",
        f"The point goes round the same {len(points):,} places for ever.",
        f"It goes {route}{' → …' if len(points) > 4 else ''} and back, so more steps can't help.",
        first_that_works(facts, decay(facts))
        if facts.kinked or has_fixed_length(facts.plan.rule)
        else smaller_rate(facts),
    )


def oscillating(facts: Evidence) -> Finding | None:
    plan = facts.plan
    if plan.batches or plan.rule.search or facts.exploded or facts.unbounded:
        return None
    if not facts.linear:
        return _hovering(facts)
    if facts.kinked:
        return _at_a_kink(facts)
    return _swinging(facts) if facts.momentum else _zigzagging(facts)


def _zigzagging(facts: Evidence) -> Finding | None:
    trend, exact = facts.trend, facts.problem.quadratic
    if not trend.age or not (exact or trend.crossings > 0.9) or not trend.quadratic:
        return None
    steepest, gentlest = trend.quadratic.curvatures[[0, -1]]
    product = facts.rate * steepest
    if not 1 + 1e-9 < product < 2 * (1 - 1e-12):
        return None
    # An overshoot that dies more slowly than the rest is there from first to last, if at all.
    offset = (trend.late.points[0] - trend.quadratic.minimiser) @ trend.quadratic.directions[:, 0]
    lasts = exact and offset and product - 1 >= 1 - facts.rate * gentlest
    seen = trend.crossings > 0.9 and (
        exact or facts.converged or (trend.age >= 8 and not trend.rises)
    )
    if not (lasts or seen):
        return None
    return Finding(
        "oscillating",
        "Each step overshoots, but by less each time.",
        f"The rate {show(facts.rate)} is between {show(1 / steepest, 4)}, above which steps "
        f"overshoot, and the stable limit {show(2 / steepest, 4)}. Each swing is about "
        f"{show(product - 1, 3)} of the one before, so they die away.",
        first_that_works(facts, [use_rate(round_down(1 / steepest))]),
    )


def _swinging(facts: Evidence) -> Finding | None:
    """Some overshoot is how momentum works. It is a fault when it is what keeps the run going."""
    plan, trend = facts.plan, facts.trend
    if facts.converged or not swings_for_long(facts) or trend.rises < 0.2 or trend.age < 16:
        return None
    if facts.rate * trend.steepest >= (plan.stable_product or 0):
        return None
    halving = 2 * math.log(2) / -math.log(facts.momentum)
    usual = ", ".join(f"{each.symbol} = {show(each.default)}" for each in plan.rule.hyper.values())
    return Finding(
        "oscillating",
        "Momentum carries the point downhill and up again.",
        f"Each step keeps {show(facts.momentum)} of the velocity, so a swing can take "
        f"{show_estimate(halving)} steps to halve. {trend.seen}",
        first_that_works(
            facts, [Cure(f"Use {usual} and a rate to suit", {"hyper": (), "rate": None})]
        ),
    )


def _at_a_kink(facts: Evidence) -> Finding | None:
    if facts.converged or facts.trend.age < 8 or facts.trend.crossings < 0.1:
        return None
    return Finding(
        "oscillating",
        "The point keeps jumping over a kink.",
        "The gradient does not shrink as the kink gets nearer, so the steps shrink only if the "
        f"rate does. {facts.trend.seen}",
        first_that_works(facts, [*decay(facts), LINE_SEARCH]),
    )


def _hovering(facts: Evidence) -> Finding | None:
    trend = facts.trend
    hopping = trend.stalled or (trend.crossings > 0.9 and facts.settings.schedule == "constant")
    if facts.converged or not has_fixed_length(facts.plan.rule) or not hopping:
        return None
    if trend.age < (32 if facts.ending else 512) or max(trend.rises, trend.crossings) < 0.1:
        return None
    return Finding(
        "oscillating",
        f"{facts.plan.rule.title} keeps going to and fro instead of settling.",
        "It divides by the size of recent gradients, so its steps do not shrink as the gradient "
        f"does. {trend.seen}",
        first_that_works(facts, [_well_conditioned(facts, cure) for cure in decay(facts)]),
    )


def _well_conditioned(facts: Evidence, cure: Cure) -> Cure:
    """In a thin valley, a falling rate would run out long before the point got there."""
    if facts.settings.table is None or not is_thin(facts):
        return cure
    label = f"Scale and {cure.label.lower()}"
    return Cure(label, {**cure.changes, "scale": "auto", "rate": None})


def noisy(facts: Evidence) -> Finding | None:
    batches, quadratic, trend = facts.plan.batches, facts.problem.quadratic, facts.trend
    if not batches or not facts.ending or facts.converged or facts.exploded:
        return None
    if not (_jitters(facts, quadratic) if quadratic else facts.only_noise_is_left):
        return None
    gentle = _gentle_decay(facts, quadratic) if quadratic else None
    all_rows = first_that_works(facts, [ALL_ROWS])
    return Finding(
        "noisy",
        "The point jitters instead of settling, because each batch pulls a different way.",
        f"This is noise, not divergence. It grows with the rate, and with batches as small as "
        f"{batches.size:,}. {trend.seen}",
        lambda: gentle or all_rows(),
    )


def _jitters(facts: Evidence, quadratic: Quadratic) -> bool:
    trend = facts.trend
    if not trend.stalled or trend.rises < 0.1 or facts.unstable:
        return False
    if trend.late.loss.max() > 1000 * facts.first_loss:
        return False  # the steps are too long, whatever the batches add
    points = np.concatenate([trend.early.points, trend.late.points])
    offsets = (points - quadratic.minimiser) @ quadratic.directions
    drifting = np.abs(offsets.mean(axis=0)) > 10 * offsets.std(axis=0)
    return not (is_thin(facts) and drifting.any())


def _gentle_decay(facts: Evidence, quadratic: Quadratic) -> Cure | None:
    """A 1/t schedule, where theory says that it converges (Robbins and Monro, 1951)."""
    settings, batches = facts.settings, facts.plan.batches
    # Otherwise some rows count for more than others, however small the rate becomes.
    fair = facts.linear and batches and (settings.shuffle or not batches.short)
    if not fair or settings.schedule != "constant" or is_thin(facts):
        return None
    # A rate that fell any faster than this would run out before the point arrived.
    pull = facts.mean_rate * quadratic.curvatures[-1] / (1 - facts.momentum)
    gently = round_down(min(max(pull / 2, 1e-9), 0.1))
    return Cure("Let the rate decay", {"schedule": "inverse", "decay": gently})
