"""Findings about how a run ends."""

import math

from descent_lab.engine.base.numerals import show_grouped, show_point
from descent_lab.engine.diagnosis.cures import ALL_ROWS, MORE_STEPS, decay, first_that_works
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure, Finding

_DEFAULT_STOP = Cure("Stop when settled", {"stop": None})


def impossible_target(facts: Evidence) -> bool:
    quadratic, target = facts.problem.quadratic, dict(facts.settings.stop or ()).get("loss")
    reached = facts.ending and facts.ending.rule == "loss"
    return bool(
        quadratic and target is not None and target <= quadratic.lowest_loss and not reached
    )


def unreachable_target(facts: Evidence) -> Finding | None:
    if not facts.problem.quadratic or not impossible_target(facts):
        return None
    target = dict(facts.settings.stop or ())["loss"]
    why = "That is the value at the function's minimum"
    if facts.problem.fit and target <= 0:
        why = "A sum of squares is never negative"
    elif (fit := facts.problem.fit) and fit.penalty:
        why = "Even the best fit has that much error and penalty"
    elif fit:
        why = "No fit passes through every point, so even the best one leaves that much error"
    return Finding(
        "unreachable-target",
        f"A loss below {show_grouped(target)} is impossible: the lowest there is "
        f"{show_grouped(facts.problem.quadratic.lowest_loss, 7)}.",
        f"{why}, and this stop rule can never fire.",
        lambda: _DEFAULT_STOP,
    )


def stopped_early(facts: Evidence) -> Finding | None:
    if not facts.ending or not facts.ending.rule or facts.point_kind != "slope":
        return None
    if facts.ending.rule == "patience":  # which is meant to stop short of the minimum
        return None
    exact = facts.problem.exact(facts.plan.start)
    where = "" if exact is None or len(exact) > 6 else f" The minimum is at {show_point(exact)}."
    return Finding(
        "stopped-early",
        "The stop rule fired away from a minimum.",
        f"It only shows that {facts.ending.reason}.{_gradient_left(facts)}{where}",
        first_that_works(facts, [_DEFAULT_STOP]),
    )


def _gradient_left(facts: Evidence) -> str:
    norm = facts.here.gradient_norm[0]
    return f" The gradient norm is {show_grouped(norm, 4)}." if math.isfinite(norm) else ""


def unexplained(facts: Evidence) -> Finding:
    """For a run that ended unconverged with no cause found: only what was seen."""
    early = facts.trend.early
    since = int(early.numbers[-1]) if facts.step > 1 else 0
    before = float(early.loss[-1]) if since else facts.first_loss
    seen = f"The loss is {show_grouped(facts.loss)}."
    if since < facts.step:
        seen = f"The loss was {show_grouped(before)} at step {since:,} and is now "
        seen += f"{show_grouped(facts.loss)}."
    seen += _gradient_left(facts)
    if facts.cause == "jitter":
        return Finding(
            "noisy" if facts.plan.is_noisy else "oscillating",
            "The point jitters instead of settling.",
            f"At this constant rate, its steps have stopped shrinking. {facts.trend.seen}",
            first_that_works(facts, [*decay(facts), *([ALL_ROWS] if facts.plan.batches else [])]),
        )
    model = facts.problem.fit.model if facts.problem.fit else None
    idle = " or ".join(model.without_effect(facts.point)) if model else ""
    if model and idle and model.is_on_plateau(facts.point):
        headline = f"The point is on a plateau: the predictions do not move with {idle}."
        return Finding("plateau", headline, f"{seen} Start from values that suit the data.")
    if facts.cause != "step-limit":
        headline = f"{facts.plan.rule.title} can get no further from here."
        if not facts.rate:
            headline = "The schedule has brought the rate down to 0."
        return Finding("stuck", headline, seen, first_that_works(facts, []))
    if not facts.step:
        headline = "The start is not a minimum."
    elif facts.loss < before and not facts.trend.stalled and facts.trend.rises < 0.1:
        headline = "The loss was still falling."
    else:
        headline = "The loss was not falling steadily."
    return Finding("out-of-steps", headline, seen, first_that_works(facts, [MORE_STEPS]))
