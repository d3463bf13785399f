"""A gradient descent program as a student might have written it, right or wrong."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.functions import SCALAR
from descent_lab.engine.runs.loop import Batch, Loop, loop_around, scope_for, update_code
from descent_lab.engine.runs.plan import Plan

# Veltkamp's splitting: rounds a float to the 24 bits of a float32.
_TO_FLOAT32 = ("big = theta# * 536870913.0", "theta# = big - (big - theta#)")
_ARRAY_STEP_COST = 25  # a step on arrays, counted in steps on floats
_rule_code = cache(update_code)  # a fit writes hundreds of programs


def _on_batch(point: Floats, batch: Batch) -> tuple[Floats, float]:
    """The gradient and the loss."""
    features, y, weight = batch
    errors = features.dot(point) - y
    return weight * errors.dot(features), weight / 2 * errors.dot(errors)


@dataclass(frozen=True, eq=False)
class Program:
    """The plan's own update rule, with lines of Python put around it.

    In those lines `#` marks a name that each parameter has its own copy of. `kept#` is carried
    from step to step and starts at 0. With mini-batches, `batch` is this step's.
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
        state = np.zeros(self._loop.width + bool(self.plan.batches))
        state[: len(self.start)] = self.start
        return state

    @property
    def step_cost(self) -> float:
        """Roughly how long a step takes, where a plain step on two floats is 1."""
        plan, turns = self.plan, len(self.turns) or 1
        if self._on_floats:
            return turns * plan.problem.size / 2 * len(plan.equations.lines)
        rows = plan.batches.size if plan.batches else 0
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
        plan = self.plan
        if self.is_right and self.rate_factor == 1:
            return plan.advance(state, step, count)[0]  # the very bits that are on screen
        rates = plan.rates_at(np.arange(step, step + count)) * self.rate_factor
        if not plan.batches:
            return self._loop.run(state, step, rates.tolist(), repeat(None))[0]
        self._batch_losses.clear()
        batches = plan.batches.between(step, step + count)
        states = self._loop.run(state, step, rates.tolist(), batches)[0]
        return np.column_stack([states, self._batch_losses[: len(states)]])

    @cached_property
    def _batch_losses(self) -> list[float]:
        """Where the loop leaves each step's loss on its batch."""
        return []

    @property
    def is_right(self) -> bool:
        changes = self.before_update, self.after_update, self.turns, self.linear_gradient
        return not (any(changes) or self.float32)

    @property
    def _on_floats(self) -> bool:
        plan = self.plan
        return bool(plan.problem.gradient_code) and not plan.batches and not plan.rule.search

    @cached_property
    def _loop(self) -> Loop:
        plan, size = self.plan, self.plan.problem.size
        parts = [*plan.equations.state, *["kept"] * ("kept#" in "".join(self.before_update))]
        each_step = []
        for turn in self.turns or (tuple(range(size)),):
            each_step += self._gradient_code()
            if self._on_floats:
                each_step += self._update_code(f"_{index}" for index in turn)
            elif self.turns:
                each_step += [f"old_{name} = {name}" for name in parts] + self._update_code([""])
                mask = [index in turn for index in range(size)]
                each_step += [f"{name} = where({mask}, {name}, old_{name})" for name in parts]
            else:
                each_step += self._update_code([""])
        if plan.batches:
            each_step.insert(0, "batch_losses.append(on_batch(theta, batch)[1])")
        return loop_around(each_step, parts, size, self._on_floats, self._scope())

    def _scope(self) -> dict[str, Any]:
        settings = self.plan.settings
        hyper = settings.hyperparameters
        if self._on_floats:
            scope = SCALAR | hyper | {"trunc": lambda value: float(int(value))}
        else:
            scope = scope_for(self.plan.problem, settings.optimizer, hyper)
            scope |= {"trunc": np.trunc, "where": np.where, "linear": self.linear_gradient}
        return scope | {"on_batch": _on_batch, "batch_losses": self._batch_losses}

    def _gradient_code(self) -> list[str]:
        if self.linear_gradient and self._on_floats:
            slopes, offsets = (part.tolist() for part in self.linear_gradient(None))
            return [
                f"g_{i} = {' + '.join(f'{a!r}*theta_{j}' for j, a in enumerate(row))} - {b!r}"
                for i, (row, b) in enumerate(zip(slopes, offsets, strict=True))
            ]
        if self.linear_gradient:
            return ["slopes, offsets = linear(batch)", "g = slopes.dot(theta) - offsets"]
        if self._on_floats:
            return [*self.plan.problem.gradient_code]
        return ["g = on_batch(theta, batch)[0]" if self.plan.batches else "g = gradient(theta)"]

    def _update_code(self, suffixes: Iterable[str]) -> list[str]:
        after = (*self.after_update, *(_TO_FLOAT32 if self.float32 else ()))
        return [
            line.replace("#", suffix)
            for suffix in suffixes
            for line in (
                *self.before_update,
                *_rule_code(self.plan.settings.optimizer, suffix),
                *after,
            )
        ]
