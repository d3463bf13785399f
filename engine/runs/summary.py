"""Short descriptions of a run's settings."""

from collections.abc import Callable, Sequence

from descent_lab.engine.base.numerals import show
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import SCALES, Settings


def run_name(plan: Plan, among_optimizers: bool = False) -> str:
    """What tells this run from others on the same problem."""
    settings = plan.settings
    rates = [plan.first_rate, *(rate for _, rate in settings.rate_changes[-2:])]
    parts = [f"rate {' → '.join(map(show, rates))}"]
    if settings.optimizer != Settings.optimizer or among_optimizers:
        parts.insert(0, plan.rule.title)
    parts += [f"{plan.rule.hyper[name].symbol} {show(value)}" for name, value in settings.hyper]
    if settings.schedule != "constant":
        parts.append(SCHEDULES[settings.schedule].title.lower())
    if settings.warmup:
        parts.append(f"warm-up {settings.warmup:,}")
    if settings.noise:
        parts.append(f"noise {show(settings.noise)}")
    if plan.batches:
        parts.append(f"batch {plan.batches.size:,}")
    if plan.problem.scaled:
        parts.append("decorrelated" if plan.scale == "whiten" else "scaled")
    if fit := plan.problem.fit:
        if settings.cost not in ("auto", fit.model.link.loss):
            parts.append(fit.cost.title)
        parts += [
            f"{n.upper()} {show(v)}" for n, v in (("l2", settings.l2), ("l1", settings.l1)) if v
        ]
    return ", ".join(parts)


def short_namer(plans: Sequence[Plan]) -> Callable[[Plan], str] | None:
    """In a race of optimizers or of batch sizes, that is all that a run needs for a name."""
    for namer in (_rule_name, _batch_name):
        if len({*map(namer, plans)}) == len(plans) > 1:
            return namer
    return None


def _rule_name(plan: Plan) -> str:
    return plan.rule.title


def _batch_name(plan: Plan) -> str:
    return f"batch {plan.batches.size:,}" if plan.batches else "all rows"


def choices_made(plan: Plan) -> list[str]:
    """What the program decided by itself."""
    choices = []
    if plan.settings.scale == "auto":
        what = "parameters" if plan.settings.is_typed else "features"
        choices.append(f"{what} {SCALES[plan.scale]}")
    if plan.settings.rate is None:
        choices.append(f"rate {show(plan.first_rate)}")
    return choices
