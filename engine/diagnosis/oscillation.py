"""Findings about a point that goes to and fro."""

import math

import numpy as np

from descent_lab.engine.base.numerals import round_down, show, show_estimate
from descent_lab.engine.diagnosis.cures import LINE_SEARCH, decay, first_that_works, use_rate
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding
from descent_lab.engine.diagnosis.rate import swings_for_long
from descent_lab.engine.diagnosis.valley import is_thin
from descent_lab.engine.problems.problem import Quadratic
from descent_lab.engine.runs.batches import Batches


def oscillating(facts: Evidence) -> Finding | None:
    plan = facts.plan
    if plan.batches or plan.rule.search or facts.exploded or facts.falls_forever:
        return None
    if facts.trend.probe.kind == "corner" and facts.linear:
        return _at_a_corner(facts)
    if not facts.linear:
        return _hovering(facts)
    if facts.settings.hyperparameters.get("beta"):
        return _swinging(facts)
    return _zigzagging(facts)


def _zigzagging(facts: Evidence) -> Finding | None:
    trend, quadratic = facts.trend, facts.problem.quadratic
    product = facts.rate * trend.steepest
    if not trend.age or not 1 + 1e-9 < product < 2 * (1 - 1e-12):
        return None
    # In a bowl, an overshoot that dies more slowly than the rest is there from first to last.
    lasts = quadratic and product - 1 >= 1 - facts.rate * quadratic.curvatures[-1]
    seen = trend.crossings > 0.9 and (
        quadratic or facts.converged or (trend.age >= 8 and not trend.rises)
    )
    if not (lasts or seen):
        return None
    return Finding(
        "oscillating",
        "Each step overshoots the valley floor, but by less each time.",
        f"The rate {show(facts.rate)} is between {show(1 / trend.steepest, 4)}, above which steps "
        f"overshoot, and the stable limit {show(2 / trend.steepest, 4)}. Each swing is "
        f"{show(product - 1, 3)} of the one before, so they die away.",
        first_that_works(facts, [use_rate(round_down(1 / trend.steepest))], arrive=False),
    )


def _swinging(facts: Evidence) -> Finding | None:
    """Some overshoot is how momentum works. It is a fault when it is what keeps the run going."""
    plan, trend = facts.plan, facts.trend
    if facts.converged or not swings_for_long(facts) or trend.rises < 0.2 or trend.age < 16:
        return None
    if facts.rate * trend.steepest >= (plan.stable_product or 0):
        return None
    beta = facts.settings.hyperparameters["beta"]
    halving = 2 * math.log(2) / -math.log(beta)
    changes = {"hyper": (("beta", 0.9),), "rate": None}
    return Finding(
        "oscillating",
        "Momentum carries the point past the minimum and back, again and again.",
        f"With β = {show(beta)}, a swing can take {show_estimate(halving)} steps to halve.",
        first_that_works(facts, [Cure("Use β = 0.9 and a rate to suit", changes)], arrive=False),
    )


def _at_a_corner(facts: Evidence) -> Finding | None:
    if facts.converged or facts.trend.age < 8 or facts.trend.crossings < 0.1:
        return None
    return Finding(
        "oscillating",
        "The point keeps hopping over a sharp corner.",
        "The slope does not shrink as the corner gets nearer, so neither do the steps. Only a "
        "falling rate lets the point land.",
        first_that_works(facts, [*decay(facts), LINE_SEARCH]),
    )


def _hovering(facts: Evidence) -> Finding | None:
    trend = facts.trend
    hopping = trend.stalled or (trend.crossings > 0.9 and facts.settings.schedule == "constant")
    if facts.converged or facts.plan.rule.slows_itself or not hopping:
        return None
    if trend.age < (32 if facts.ending else 512) or max(trend.rises, trend.crossings) < 0.1:
        return None
    return Finding(
        "oscillating",
        f"{facts.plan.rule.title} keeps hopping to and fro instead of settling.",
        "It divides by the size of recent gradients, so its steps do not shrink as the slope "
        "does. A falling rate lets it land.",
        first_that_works(facts, [_on_round_bowl(facts, cure) for cure in decay(facts)]),
    )


def _on_round_bowl(facts: Evidence, cure: Cure) -> Cure:
    """In a thin valley, a falling rate would run out long before the point got there."""
    if facts.settings.table is None or not is_thin(facts):
        return cure
    label = f"Scale and {cure.label.lower()}"
    return Cure(label, {**cure.changes, "scale": "auto", "rate": None})


def noisy(facts: Evidence) -> Finding | None:
    batches, quadratic, trend = facts.plan.batches, facts.problem.quadratic, facts.trend
    if not batches or not quadratic or not facts.ending or facts.converged or facts.exploded:
        return None
    if not trend.stalled or trend.rises < 0.1 or facts.unstable:
        return None
    points = np.concatenate([trend.early.points, trend.late.points])
    offsets = (points - quadratic.minimiser) @ quadratic.directions
    drifting = np.abs(offsets.mean(axis=0)) > 10 * offsets.std(axis=0)
    if is_thin(facts) and drifting.any():
        return None
    return Finding(
        "noisy",
        "The point jitters around the minimum, because each batch pulls a different way.",
        f"This is noise, not divergence. Batches larger than {batches.size:,}, or a rate that "
        "falls, make it smaller.",
        _quieter(facts, batches, quadratic),
    )


def _quieter(facts: Evidence, batches: Batches, quadratic: Quadratic) -> Cure:
    settings, rule = facts.settings, facts.plan.rule
    # Otherwise some rows count for more than others, however small the rate becomes.
    fair = facts.linear and (settings.shuffle or not batches.short)
    if fair and settings.schedule == "constant" and not is_thin(facts):
        # A rate that fell any faster than this would run out before the point arrived.
        pull = (
            facts.mean_rate
            * quadratic.curvatures[-1]
            / (1 - settings.hyperparameters.get("beta", 0))
        )
        gently = round_down(min(max(pull / 2, 1e-9), 0.1))
        return Cure("Let the rate decay", {"schedule": "inverse", "decay": gently})
    schedule = "constant" if facts.linear or rule.slows_itself else "inverse"
    changes = {"batch": None, "rate": None, "schedule": schedule}
    return _on_round_bowl(facts, Cure("Use all the rows", changes))
