"""Steps many runs at once, by the same equations as the ordinary loop."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.formulas.code import define, evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import Node, walk
from descent_lab.engine.runs.basins.searches import search_for_many
from descent_lab.engine.runs.loop import python_lines
from descent_lab.engine.runs.plan import Plan

_QUICK = {"number", "name", "neg", "+", "-", "*", "/", "abs", "sign", "max", "min", "sqrt"}


def _power(base: Any, exponent: Any) -> Any:
    """On single numbers it keeps the loop's bits, and gives NaN where the loop would raise."""
    return (base if np.ndim(base) else np.float64(base)) ** exponent


def _nanoseconds(*trees: Node) -> float:
    def cost(node: Node) -> float:
        is_square = node.op == "^" and node.args[1].value == 2
        return 0.5 if node.op in _QUICK or is_square else 12

    return sum(cost(node) for node in walk(trees) if node.args)


class ManyStepper:
    """One rule on one problem. Every array is (size, count), with a column for each run."""

    def __init__(self, plan: Plan) -> None:
        self.plan, problem, equations = plan, plan.problem, plan.equations
        self.carried = equations.state
        self.search, search_cost = search_for_many(plan)
        found = [plan.rule.search.name] if plan.rule.search else []
        self.constants = {
            name: value[:, None] if np.ndim(value) else np.float64(value)
            for name, value in plan.stepper.values.items()
            if not callable(value)
        }
        self.inputs = [*self.carried, "g", "rate", "t", *self.constants, *found]
        identifier = "each_{}".format
        results = ", ".join(map(identifier, self.carried))
        body = [*python_lines(equations.lines, identifier), f"return {results},"]
        self.update = define([*map(identifier, self.inputs)], body, ARRAY | {"pow": _power})
        self.is_free = fit.is_free[:, None] if (fit := problem.fit) and fit.fixed else None
        # Roughly, for one step of one run. Work is bounded by this, never by the clock.
        self.nanoseconds = search_cost + problem.size * (
            2 + _nanoseconds(*(tree for _, tree in equations.lines))
        )
        if fit and (fit.is_costly or plan.batches):
            rows = plan.batches.size if plan.batches else fit.rows
            typed = 2 * _nanoseconds(fit.model.tree) if fit.model.tree else 0
            self.nanoseconds += rows * (8 + fit.size * (0.5 + typed))
        else:
            self.nanoseconds += _nanoseconds(*problem.gradient_trees) or problem.size**2 / 2

    @cached_property
    def _from_trees(self) -> Callable[..., tuple[Any, ...]]:
        return evaluator(self.plan.problem.gradient_trees, self.plan.problem.names, ARRAY)

    def gradients(self, points: Floats, step: int) -> Floats:
        problem, batches = self.plan.problem, self.plan.batches
        if (fit := problem.fit) and batches:
            rows = batches.rows(step)
            batch = fit.model.features(fit.data.x[rows]), fit.data.y[rows], fit.weight(len(rows))
            return fit.batch_gradients(points.T, batch).T
        if fit and fit.is_costly:
            whole = fit.all_features, fit.data.y, fit.weight(fit.rows)
            return fit.batch_gradients(points.T, whole).T
        if not problem.gradient_trees:
            return problem.gradients(points.T).T
        slopes = np.empty_like(points)
        for row, value in zip(slopes, self._from_trees(*points), strict=True):
            row[:] = value
        return slopes


class ManyRuns:
    """Runs that are all at the same step. The caller turns numpy's warnings off."""

    def __init__(self, stepper: ManyStepper, starts: Floats, varied: Mapping[str, Floats]) -> None:
        """`varied` gives each run its own rate or hyperparameters, in arrays of shape (count,)."""
        self._stepper, self._varied, self.step = stepper, dict(varied), 0
        self._state = [starts, *(np.zeros_like(starts) for _ in stepper.carried[1:])]

    @property
    def points(self) -> Floats:
        return self._state[0]

    def advance(self) -> None:
        stepper, plan, before = self._stepper, self._stepper.plan, self._state
        values: dict[str, Any] = stepper.constants | self._varied
        values |= zip(stepper.carried, before, strict=True)
        rate, own = np.float64(plan.rate(self.step)), self._varied.get("rate")
        values["rate"] = rate if own is None else own * (rate / plan.first_rate)
        values["g"] = stepper.gradients(self.points, self.step)
        if noise := plan.stepper.noise:
            values["g"] += noise.between(self.step, self.step + 1).T
        values["t"] = np.float64(self.step + 1)
        if plan.rule.search and stepper.search:
            values[plan.rule.search.name] = stepper.search(values)
        try:
            after = stepper.update(*map(values.get, stepper.inputs))
        except ArithmeticError:  # between a typed rule's plain numbers, as in 1/0
            after = [np.nan] * len(before)
        shape = self.points.shape
        self._state = [a if getattr(a, "shape", ()) == shape else np.full(shape, a) for a in after]
        if stepper.is_free is not None:
            pairs = zip(self._state, before, strict=True)
            self._state = [np.where(stepper.is_free, new, old) for new, old in pairs]
        self.step += 1

    def keep(self, which: Bools) -> None:
        self._state = [part.compress(which, axis=1) for part in self._state]
        self._varied = {name: values[which] for name, values in self._varied.items()}
