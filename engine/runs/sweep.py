"""The same run at many rates."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.optimizers.rules import Hyper
from descent_lab.engine.runs.auto_rate import WITH_INERTIA
from descent_lab.engine.runs.forecast import steps_needed
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Resolved

RATES = 50
STEPS = 1000
_NO_CYCLE_TEST = Resolved(stop=("settled",))  # so that each loss is that of the same step


@dataclass(frozen=True)
class Trial:
    """How a run went at one rate."""

    rate: float
    loss: float  # after the last step; infinite if the run broke down
    needed: float  # steps to converge; infinite if it never does, or if that can't be told
    estimated: bool  # `needed` is beyond the steps taken, and comes from the curvature


def rates_to_try(plan: Plan, count: int = RATES) -> list[float]:
    """Four decades, the last of which holds the rate at which things go wrong."""
    edge = 6 * plan.suited_rate
    if plan.stable_product and plan.rule.inertia:  # it is given a lower rate, yet bears a higher
        edge *= plan.stable_product / 2 / WITH_INERTIA
    edge = plan.stable_limit or edge
    top = math.floor(math.log10(min(max(edge * 1.3, 1e-300), 1e300))) + 1
    return [float(f"{rate:.3g}") for rate in np.logspace(top - 4, top, count)]


def second_setting(plan: Plan) -> str | None:
    """The hyperparameter to sweep against the rate: the rule's first that is a share, like β."""

    def is_share(hyper: Hyper) -> bool:
        return 0.01 <= hyper.default < 1 if hyper.any_sign else hyper.below == 1

    shares = (name for name, hyper in plan.rule.hyper.items() if is_share(hyper))
    return next(shares, None)


def sweep(plan: Plan, steps: int = STEPS, progress: Progress = no_progress) -> list[Trial]:
    rates, trials = rates_to_try(plan), list[Trial]()
    for rate in rates:
        run = Run(plan.settings.but(rate=rate, steps=steps, stop=None, resolved=_NO_CYCLE_TEST))
        run.run_to(steps, lambda share: progress((len(trials) + share) / len(rates)))
        trials.append(_judge(run, rate))
    return trials


def _judge(run: Run, rate: float) -> Trial:
    if run.ending and run.ending.status in ("diverged", "undefined"):
        return Trial(rate, math.inf, math.inf, estimated=False)
    end, plan, quadratic = run.steps(run.last, run.last), run.plan, run.problem.quadratic
    loss = float(end.loss[0])
    if run.converged(run.last):
        return Trial(rate, loss, bisect_left(range(run.last), True, key=run.converged), False)
    if quadratic and plan.stable_product and not (run.settings.rate_varies or plan.is_noisy):
        return Trial(
            rate, loss, run.last + steps_needed(plan, quadratic, end.points[0], rate), True
        )
    return Trial(rate, loss, math.inf, estimated=False)
