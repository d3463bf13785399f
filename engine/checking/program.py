"""A gradient descent program as a student might have written it, right or wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.algebra import dot
from descent_lab.engine.formulas.built_in import statement
from descent_lab.engine.formulas.tree import call, number, variable
from descent_lab.engine.problems.fit import Batch
from descent_lab.engine.runs.loop import Loop, LoopBuilder
from descent_lab.engine.runs.plan import Plan

# Veltkamp's splitting: rounds a float to the 24 bits of a float32.
_TO_FLOAT32 = ("_big = theta * 536870913.0", "theta = _big - (_big - theta)")
_ARRAY_STEP_COST = 25  # a step on arrays, counted in steps on floats


@dataclass(frozen=True, eq=False)
class Program:
    """The plan's own update rule, with more equations put around it.

    In those, `_kept` is carried from step to step and starts at 0, and `rows_in(_batch)` is the
    number of rows in this step's mini-batch.
    """

    plan: Plan
    start: Floats
    rate_factor: float = 1.0
    before_update: tuple[str, ...] = ()
    after_update: tuple[str, ...] = ()
    # Groups of parameters that are updated one after another, each from a fresh gradient.
    turns: tuple[tuple[int, ...], ...] = ()
    # A wrong gradient, A·θ − b, as (A, b) for a batch, or for all the rows when given None.
    linear_gradient: Callable[[Any], tuple[Floats, Floats]] | None = None
    wrong_losses: Callable[[Floats], Floats] | None = None
    prints_scaled: bool = False  # it prints the parameters of the scaled features
    float32: bool = False

    @property
    def rate(self) -> float:
        return self.plan.first_rate * self.rate_factor

    @property
    def first_state(self) -> Floats:
        return self.plan.stepper.first_state(self.start, None if self._is_plan else self._loop)

    @property
    def step_cost(self) -> float:
        """Roughly how long a step takes, where a plain step on two floats is 1."""
        plan, turns = self.plan, len(self.turns) or 1
        if self._on_floats:
            return turns * plan.problem.size / 2 * len(plan.equations.lines)
        fit = plan.problem.fit
        rows = plan.batches.size if plan.batches else fit.rows if fit and fit.is_costly else 0
        cost = _ARRAY_STEP_COST * (5 if plan.rule.search else len(plan.equations.state))
        return turns * (cost * (2 if self.linear_gradient else 1) + rows * plan.problem.size / 20)

    def printed(self, points: Floats) -> Floats:
        return points if self.prints_scaled else self.plan.problem.to_theta(points)

    def losses(self, points: Floats) -> Floats:
        return (self.wrong_losses or self.plan.problem.losses)(points)

    @cached_property
    def first_loss(self) -> float:
        return abs(float(self.losses(self.start[None])[0]))

    def advance(self, state: Floats, step: int, count: int) -> Floats:
        """The states after `step`. There are fewer than `count` if the arithmetic breaks down."""
        if self._is_plan:
            return self.plan.advance(state, step, count)[0]  # the very bits that are on screen
        return self.plan.stepper.advance(state, step, count, self._rates, self._loop)[0]

    def _rates(self, first: int, last: int) -> list[float]:
        return list((self.plan.rates_at(np.arange(first, last)) * self.rate_factor).tolist())

    @property
    def _is_plan(self) -> bool:
        return self.is_right and self.rate_factor == 1

    @property
    def is_right(self) -> bool:
        changes = self.before_update, self.after_update, self.turns, self.linear_gradient
        return not (any(changes) or self.float32)

    @property
    def _on_floats(self) -> bool:
        return self.plan.stepper.on_floats and not self.plan.batches

    @cached_property
    def _loop(self) -> Loop:
        plan, stepper = self.plan, self.plan.stepper
        before = [*map(statement, self.before_update)]
        after = map(statement, (*self.after_update, *(_TO_FLOAT32 if self.float32 else ())))
        update = (*before, *plan.equations.statements, *after)
        builder = stepper.builder(self._on_floats, ["_kept"] if "_kept" in dict(before) else [])
        for turn in self.turns or [None]:
            self._add_gradient(builder)
            builder.add(update, only=turn)
        functions = {
            "trunc": (lambda value: float(int(value))) if self._on_floats else np.trunc,
            "rows_in": lambda batch: len(batch[1]),
            "wrong_gradient": self._wrong_gradient,
        }
        return stepper.build(builder, functions)

    def _wrong_gradient(self, point: Floats, batch: Batch | None) -> Floats:
        assert self.linear_gradient
        matrix, offsets = self.linear_gradient(batch)
        return np.asarray(matrix.dot(point) - offsets)

    def _add_gradient(self, builder: LoopBuilder) -> None:
        names = self.plan.problem.names
        if not self.linear_gradient:
            self.plan.stepper.add_gradient(builder)
        elif self._on_floats:
            rows = zip(*self.linear_gradient(None), strict=True)
            trees = (call("-", dot(row, map(variable, names)), number(b)) for row, b in rows)
            builder.add_gradient(tuple(trees), names)
        else:
            builder.add_call("g", "wrong_gradient", "theta", "_batch")
