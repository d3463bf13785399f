"""The things that a number printed as "loss" may be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.replay import Replay
from descent_lab.engine.checking.roles import Roles
from descent_lab.engine.checking.trace import Column
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.runs.plan import Plan

_ROOT = "rmse"
_TIMINGS = {
    "after": "",
    "before": " before that step's update",
    "batch": " on the last batch",
    "batches": " averaged over the epoch's batches",
    "rows": " averaged over the epoch's rows",
}


@dataclass(frozen=True)
class LossReading:
    """One meaning for a printed loss."""

    column: Column
    timing: str
    convention: str  # a cost other than the settings' own, or the root of the MSE
    factor: float  # from the settings' cost to that one

    def from_ours(self, loss: Floats) -> Floats:
        scaled = loss * self.factor
        return np.sqrt(scaled) if self.convention == _ROOT else scaled

    def to_ours(self, printed: Floats) -> Floats:
        return (printed**2 if self.convention == _ROOT else printed) / self.factor

    def describe(self) -> str:
        text = f"{self.column.name} is the loss{_TIMINGS[self.timing]}"
        if self.convention == _ROOT:
            text += ", as the root of the MSE"
        elif self.convention:
            cost = LOSSES[self.convention]
            text += f", as {cost.title} ({cost.equation}), which is not the cost set here"
        return text


def loss_readings(roles: Roles, steps: Ints, plan: Plan) -> list[LossReading]:
    """The likeliest first."""
    timings = ["after", "before"] if roles.has_parameters or plan.batches else ["after"]
    if batches := plan.batches:
        timings.append("batch")
        if not (steps % batches.per_epoch).any():
            timings += ["batches", "rows"] if batches.short else ["batches"]
    return [
        LossReading(column, timing, convention, factor)
        for column in roles.losses
        for timing in timings
        for convention, factor in _conventions(plan, timing == "batch")
    ]


def _conventions(plan: Plan, of_batch: bool) -> Iterator[tuple[str, float]]:
    yield "", 1.0
    if (fit := plan.problem.fit) and not fit.penalty:
        rows = plan.batches.size if plan.batches and of_batch else fit.rows
        ours = fit.cost.share(rows)
        for name, cost in LOSSES.items():
            if cost != fit.cost and cost.value == fit.cost.value:
                yield name, cost.share(rows) / ours
        if fit.cost.is_squared:
            yield _ROOT, LOSSES["mse"].share(rows) / ours


def losses_at(replay: Replay, steps: Ints, timing: str) -> Floats:
    """Under the settings' cost. NaN where the replay does not reach back far enough."""
    program, batches = replay.program, replay.program.plan.batches
    if not batches or timing in ("after", "before"):
        return program.losses(replay.points(steps - (timing == "before")))
    sizes = np.full(1 if timing == "batch" else batches.per_epoch, batches.size)
    sizes[-1] = batches.short if timing == "rows" else batches.size
    each = steps[:, None] + np.arange(1 - len(sizes), 1)
    losses = replay.states(each.ravel())[:, -1].reshape(each.shape)
    return np.where(each[:, 0] > replay.step, losses @ sizes / sizes.sum(), np.nan)
