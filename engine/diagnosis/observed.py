"""Findings that assume nothing about how a step is chosen, and so say only what was seen."""

import numpy as np

from descent_lab.engine.base.numerals import counted, show, show_grouped
from descent_lab.engine.diagnosis.cures import (
    NO_NOISE,
    decay,
    first_that_works,
    smaller_rate,
    use_rate,
)
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding


def undefined_rule(facts: Evidence) -> Finding | None:
    if facts.cause != "rule-undefined":
        return None
    return Finding(
        "rule-undefined",
        "Look for a division by zero, or a root or logarithm of a negative number.",
        "That is what gives NaN in a program. Remembered values start at 0, which is why the "
        "built-in rules add a small ε to what they divide by.",
    )


def at_an_edge(facts: Evidence) -> Finding | None:
    """A rule that ends in clip, min or max holds a parameter against the slope."""
    low, high = facts.plan.allowed_range
    if facts.converged or not facts.step or np.isinf([low, high]).all():
        return None
    point, slopes = facts.point, facts.here.gradient[0]
    pushes_out = np.where(slopes > 0, point == low, (point == high) & (slopes < 0))
    if not (held := pushes_out & (facts.trend.late.points[-2:] == point).all(axis=0)).any():
        return None
    index = int(held.argmax())
    name = facts.problem.symbols[index] + "′" * facts.problem.scaled
    return Finding(
        "at-an-edge",
        f"The rule holds {name} at {show(point[index])}, the edge of its range.",
        "The loss goes on falling beyond the edge, where its slope is "
        f"{show_grouped(slopes[index], 4)}. The lowest point within a range need not be level.",
    )


def uphill(facts: Evidence) -> Finding | None:
    """Overshooting raises the loss too, but each such step sets off downhill."""
    path, plan = facts.trend.path, facts.plan
    if facts.converged or plan.is_noisy or plan.rule.rate_is != "unknown" or facts.trend.step < 2:
        return None
    if facts.trend.climbs < 1 or not (np.diff(path.loss) > 0).all():
        return None
    return Finding(
        "uphill",
        "The steps go uphill.",
        f"The loss has risen from {show_grouped(facts.first_loss)} to {show_grouped(facts.loss)}. "
        "The gradient points uphill, so a rule that descends subtracts it. Check the signs.",
    )


def soaring(facts: Evidence) -> Finding | None:
    if facts.converged or facts.unbounded or not facts.exploded or uphill(facts):
        return None
    return Finding(
        "soaring",
        "The loss soars.",
        f"The loss began at {show_grouped(facts.first_loss)} and is now "
        f"{show_grouped(facts.loss)}.",
        smaller_rate(facts),
    )


def noisy(facts: Evidence) -> Finding | None:
    trend, noise = facts.trend, facts.settings.noise
    if not noise or not facts.ending or facts.converged or trend.age < 16 or trend.rises < 0.1:
        return None
    slope = float(np.sqrt(np.mean(trend.late.gradient**2)))
    if not slope < noise or facts.exploded:
        return None
    advice = " A falling rate calms it." if facts.settings.schedule == "constant" else ""
    headline = "The noise is now larger than the slope, and the point jitters instead of settling."
    if facts.cause == "settled" or not facts.rate:
        headline = "The rate died away, and left the point where the noise had pushed it."
    return Finding(
        "noisy",
        headline,
        f"Over the last {counted(len(trend.late) - 1, 'step')} the slope was about "
        f"{show(slope, 2)}, and the noise's deviation is {show(noise)}.{advice}",
        first_that_works(facts, [NO_NOISE]),
    )


def to_and_fro(facts: Evidence) -> Finding | None:
    trend = facts.trend
    if facts.converged or facts.exploded or facts.plan.is_noisy or not trend.stalled:
        return None
    if trend.age < (32 if facts.ending else 512) or trend.crossings < 0.1:
        return None
    third = use_rate(float(f"{facts.plan.base_rate(facts.step) / 3:.1g}"))
    return Finding(
        "oscillating",
        "The point keeps going to and fro instead of settling.",
        trend.seen,
        first_that_works(facts, [third, *decay(facts)]),
    )


def weight_decay(facts: Evidence) -> Finding | None:
    name, late = facts.plan.rule.decays_weights, facts.trend.late
    strength = facts.settings.hyperparameters.get(name)
    if not strength or facts.converged or facts.exploded or facts.trend.age < 32:
        return None
    pull = strength * late.rate[:-1] @ late.points[:-1]
    if fit := facts.problem.fit:
        pull *= fit.is_free
    wanted = late.points[-1] - late.points[0] + pull  # the rest of the steps
    # Where a point only hops about the minimum, the slope does not point one way.
    against = (late.gradient @ pull < 0).mean() > 0.9
    if not against or not 0.5 < pull @ wanted / (wanted @ wanted) < 1.5:
        return None
    others = tuple((dict(facts.settings.hyper) | {name: 0.0}).items())
    return Finding(
        "weight-decay",
        "Weight decay is holding the point back.",
        f"Each step shrinks the parameters by the rate times λ = {show(strength)} of their size. "
        "Lately that has undone most of the progress downhill.",
        first_that_works(facts, [Cure("Turn weight decay off", {"hyper": others})]),
    )
