"""The facts about one step of a run that several findings draw on."""

import math
from functools import cached_property

from descent_lab.engine.base.types import Floats
from descent_lab.engine.diagnosis.trend import trend_at
from descent_lab.engine.optimizers.rules import Rule
from descent_lab.engine.runs.forecast import momentum_kept, steps_needed
from descent_lab.engine.runs.history import History

_FAR_BELOW = 1 / 15  # of the rate that suits the problem


def has_fixed_length(rule: Rule) -> bool:
    """Its steps stay about as long as the rate, however small the gradient becomes."""
    return rule.rate_is == "distance" and not rule.slows_itself


class Evidence:
    """Findings are set off by the `trend`, which is steady, and quote the numbers of `here`."""

    def __init__(self, run: History, step: int) -> None:
        self.run = run
        self.step, self.ending = step, run.ending_at(step)
        self.plan, self.problem, self.settings = run.plan, run.problem, run.settings
        self.here, self.trend = run.steps(step, step), trend_at(run, step)
        self.point, self.loss = self.here.points[0], float(self.here.loss[0])
        self.first_loss = float(run.steps(0, 0).loss[0])
        self.rate = self.plan.rate(step)
        self.steps_left = 0 if self.ending else self.settings.steps - step
        self.broke_down = bool(self.ending and self.ending.broke_down)
        self.cause = self.ending.cause if self.ending else None
        self.point_kind = self.problem.point_kind(self.point, self.plan.start)
        self.converged = self.point_kind == "minimum"

    @property
    def follows_theory(self) -> bool:
        """Enough is known of the steps to name the cause of what they do."""
        settings = self.settings
        return not (
            self.plan.rule.rate_is == "unknown" or settings.noise or self.step < settings.warmup
        )

    @property
    def linear(self) -> bool:
        """The step is in proportion to the gradient, so that curvature foretells the run."""
        return self.plan.rule.rate_is == "multiple"

    @property
    def kinked(self) -> bool:
        """Very far from the origin, the probe is too coarse to tell a kink from a ripple."""
        return self.trend.probe.kind == "kink" and self.trend.span < 1e6

    @cached_property
    def exploded(self) -> bool:
        """The loss is far above where it began, and not on its way back."""
        trend, quadratic = self.trend, self.problem.quadratic
        if self.ending and self.ending.status == "diverged":
            return self.loss > self.first_loss
        depth = max(
            self.first_loss - (quadratic.lowest_loss if quadratic else 0), abs(self.first_loss)
        )
        climb = (3 if trend.age >= 4 else 100) * depth
        if trend.age >= 2 and trend.rises == 1 and trend.loss - self.first_loss > climb:
            return True
        # A function with ripples may swing far below its start too, as the steps grow.
        now = min(trend.loss, self.loss)
        if trend.age >= 4 and now > 1e6 * max(abs(trend.early.loss).max(), depth) > 0:
            return True
        recovering = trend.age >= 2 and trend.late.loss.max() < trend.early.loss.max() / 2
        return bool(trend.late.loss.min() - self.first_loss > 100 * depth > 0 and not recovering)

    @cached_property
    def unbounded(self) -> bool:
        if self.problem.quadratic or self.problem.fit or self.converged:
            return False
        if self.broke_down and self.loss < min(-1e50, self.first_loss):
            return True
        return self.trend.unbounded

    @cached_property
    def ahead(self) -> Floats:
        """The point that the next step would lead to, as (1, size); empty if there is none."""
        states, _ = self.plan.advance(self.here.states[0], self.step, 1)
        return states[:, : self.problem.size]

    @property
    def diverging(self) -> bool:
        """More steps would only take it further away."""
        if self.converged or self.cause == "cycle":
            return False
        limit = self.plan.stable_limit
        unstable = limit and self.rate > limit and self.settings.schedule == "constant"
        growing = self.exploded and self.loss >= self.trend.early.loss.max()
        return bool((unstable and self.loss > self.first_loss) or growing)

    @cached_property
    def momentum(self) -> float:
        return momentum_kept(self.plan)

    @property
    def rate_is_low(self) -> bool:
        return self.plan.base_rate(self.step) < _FAR_BELOW * self.plan.suited_rate

    @property
    def mean_rate(self) -> float:
        """On average, batches follow the path that all the rows would take at this rate."""
        fit = self.problem.fit
        summed = self.plan.batches if fit and not fit.cost.averaged else None
        return self.rate / (summed.per_epoch if summed else 1)

    @cached_property
    def needed(self) -> float:
        """More steps to converge if the rate stays as it is; NaN where that can't be told."""
        plan, trend = self.plan, self.trend
        if not self.linear or not trend.quadratic:
            return math.nan
        if plan.batches:
            return steps_needed(plan, trend.quadratic, plan.start, self.mean_rate) - self.step
        if self.problem.quadratic:
            return steps_needed(plan, trend.quadratic, self.point, self.rate)
        needed = steps_needed(plan, trend.quadratic, trend.point, self.rate)
        return max(needed - (self.step - trend.step), 1)

    @cached_property
    def only_noise_is_left(self) -> bool:
        """On a fit that is not quadratic, the batches' mean path has had time to arrive."""
        fit = self.problem.fit
        if not (fit and self.plan.batches and self.linear) or self.problem.quadratic:
            return False
        best = fit.optimum(self.plan.start)
        if best.point is None or not len(best.curvatures) or fit.cost.smoothed:
            return False
        is_near = self.loss - best.loss < 0.1 * (self.first_loss - best.loss)
        return bool(is_near and self.trend.age * self.mean_rate * best.curvatures[-1] > 10)

    @property
    def unstable(self) -> bool:
        """Curvature says that the steps grow, rather than that they are too small to count."""
        return self.needed == math.inf and self.mean_rate * self.trend.steepest > 1

    @property
    def decayed(self) -> bool:
        """A schedule has left only a small share of a useful rate."""
        return self.rate <= _FAR_BELOW * min(self.plan.base_rate(self.step), self.plan.suited_rate)

    @property
    def estimate(self) -> float | None:
        """`needed`, where it can be promised."""
        steady = not self.plan.batches and self.settings.schedule == "constant"
        return self.needed if steady and math.isfinite(self.needed) and not self.unbounded else None

    def takes_over(self, steps: int) -> bool:
        """The whole run needs more steps than this, or more than it has left."""
        if math.isnan(self.needed):
            return self.trend.step >= steps // 10 or bool(self.ending)
        long = self.step + self.needed > steps and self.needed > steps / 10
        return long or self.needed > self.steps_left
