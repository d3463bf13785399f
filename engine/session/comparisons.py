"""Ready-made races. The first of each list becomes the current run."""

import math
from collections.abc import Sequence

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import round_down
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.stepper import Stepper
from descent_lab.engine.runs.tuning import tuned_rate
from descent_lab.engine.session.experiment import COLOURS
from descent_lab.engine.settings.settings import Settings

FOUR_RACERS = ("gd", "momentum", "adam", "adagrad")
# AdamW is Adam with a pull towards 0. Adadelta is the first to go if the colours run out.
ALL_RACERS = (*(name for name in RULES if name not in ("adamw", "adadelta")), "adadelta")


def three_rates(plan: Plan) -> list[Settings]:
    """This rate, a third of it, and three times it."""
    rate = min(max(plan.first_rate, 1e-300), 1e300)
    others = (round_down(rate * factor, 2) for factor in (0.3, 3))
    return [plan.settings, *(plan.settings.but(rate=other) for other in others)]


def three_batch_sizes(plan: Plan) -> list[Settings]:
    """One row, all of them, and a size between. The current size is among them."""
    if not (fit := plan.problem.fit) or fit.rows < 3:
        raise InputError("Batches need data with at least 3 rows.")
    if plan.rule.search:
        raise InputError(f"{plan.rule.title} needs all the rows at every step.")
    own = plan.batches.size if plan.batches else None
    between = max(2, int(round_down(math.sqrt(fit.rows))))
    others = [size for size in (1, None, between) if size != own][:2]
    return [plan.settings, *(plan.settings.but(batch=size) for size in others)]


def _is_worth_racing(optimizer: str, plan: Plan) -> bool:
    """It must apply. On a convex fit, Gauss-Newton would only repeat Newton's steps."""
    rule, fit = RULES[optimizer], plan.problem.fit
    try:
        Stepper(plan.settings.but(optimizer=optimizer, hyper=()), plan.problem, plan.batches)
    except InputError:
        return False
    return rule.uses_hessian or not (rule.is_second_order and fit and fit.is_convex)


def tuned_optimizers(
    plan: Plan, names: Sequence[str] = ALL_RACERS, progress: Progress = no_progress
) -> list[Settings]:
    """The current rule and those named. If it is not one of them, it takes the last one's place.

    A rate means something different to each rule, so one search tunes them all. It is slow.
    """
    settings = plan.settings
    rivals = [
        settings.but(optimizer=name, hyper=())
        for name in names
        if name != settings.optimizer and _is_worth_racing(name, plan)
    ][: min(len(names), COLOURS) - 1]
    racers: list[Settings] = []

    def overall(share: float) -> None:
        progress((len(racers) + share) / (1 + len(rivals)))

    for racer in (settings, *rivals):
        racers.append(racer.but(rate=tuned_rate(Plan(racer), overall)))
    return racers
