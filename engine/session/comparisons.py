"""Ready-made races. The first of each list is the current run."""

from descent_lab.engine.base.numerals import round_down
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import Settings


def three_rates(plan: Plan) -> list[Settings]:
    """This rate, a third of it, and three times it."""
    rate = min(max(plan.first_rate, 1e-300), 1e300)
    others = (round_down(rate * factor, 2) for factor in (0.3, 3))
    return [plan.settings, *(plan.settings.but(rate=other) for other in others)]


def all_optimizers(plan: Plan) -> list[Settings]:
    """A rate means something different to each rule, so each rival gets one that suits it."""
    settings = plan.settings
    rivals = [
        settings.but(optimizer=name, hyper=(), rate=None)
        for name, rule in RULES.items()
        if name != settings.optimizer and not (rule.search and plan.batches)
    ]
    return [settings, *rivals]
