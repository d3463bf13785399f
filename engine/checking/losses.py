"""The things that a number printed as "loss" may be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.roles import Roles
from descent_lab.engine.checking.trace import Column
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.runs.plan import Plan

_ROOT = "rmse"


@dataclass(frozen=True)
class LossReading:
    """One meaning for a printed loss."""

    column: Column
    convention: str = ""  # a cost other than the settings' own, or the root of the MSE
    factor: float = 1.0  # from the settings' cost to that one
    lag: int = 0  # 1 if it was worked out before the update that it is printed with
    of_batch: bool = False

    def from_ours(self, loss: Floats) -> Floats:
        scaled = loss * self.factor
        return np.sqrt(scaled) if self.convention == _ROOT else scaled

    def to_ours(self, printed: Floats) -> Floats:
        return (printed**2 if self.convention == _ROOT else printed) / self.factor

    def describe(self) -> str:
        text = f"{self.column.name} is the loss"
        if self.of_batch:
            text += " on the last batch"
        elif self.lag:
            text += " before that step's update"
        if self.convention == _ROOT:
            text += ", as the root of the MSE"
        elif self.convention:
            cost = LOSSES[self.convention]
            text += f", as {cost.title} ({cost.equation}), which is not the cost set here"
        return text


def loss_readings(roles: Roles, plan: Plan) -> list[LossReading]:
    """The likeliest first."""
    timings = [(0, False), *[(1, False)] * roles.has_parameters, *[(0, True)] * bool(plan.batches)]
    return [
        LossReading(column, convention, factor, lag, of_batch)
        for column in roles.losses
        for lag, of_batch in timings
        for convention, factor in _conventions(plan, of_batch)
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
