"""Takes the steps of one rule on one problem."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.built_in import statement
from descent_lab.engine.formulas.tree import call, variable
from descent_lab.engine.optimizers.equations import with_proximal_step
from descent_lab.engine.optimizers.searches import Search, backtrack
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.batches import BatchBlock, Batches, gradient_from_sums
from descent_lab.engine.runs.float_searches import line_on_floats, newton_on_floats
from descent_lab.engine.runs.loop import Loop, LoopBuilder
from descent_lab.engine.runs.noise import Noise
from descent_lab.engine.settings.settings import Settings

RatesBetween = Callable[[int, int], Iterable[float]]  # of the steps from one number up to another


class Stepper:
    """A state is the point, then what the rule remembers, each of shape (size,).

    With batches, the last entry is the loss on the batch that led there. A large fit on all
    its rows ends with the gradient and the loss at the point, so that each is worked out once.
    """

    def __init__(self, settings: Settings, problem: Problem, batches: Batches | None) -> None:
        self._problem, self._batches, self._rule = problem, batches, settings.rule
        fit, self.equations = problem.fit, settings.rule.parsed
        check_fits(settings, problem, batches)
        self.noise = Noise(settings.noise, settings.seed, problem.size) if settings.noise else None
        self.on_floats = bool(problem.gradient_trees) and not settings.rule.search
        self.records_loss = bool(fit and fit.is_large) and not batches
        self.values: dict[str, Any] = {
            **settings.hyperparameters,
            "_hessian": problem.newton_hessian,
            "_excess_loss": problem.excess_loss,
            "_loss_after": problem.loss_after,
            "_dot": np.dot,
        }
        self.functions: dict[str, Any] = {"gradient": problem.step_gradient}
        self._float_newton = None
        if search := self._rule.search:
            if (
                self._rule.uses_hessian
                and problem.hessian_trees
                and settings.resolved.solver == "elimination"
            ):
                self._float_newton = newton_on_floats(problem)
            self.functions[search.function.__name__] = self._search_on_arrays(search)
        self._free = None
        if fit and fit.fixed:
            self._free = np.flatnonzero(fit.is_free).tolist()
        if fit and fit.lasso:
            self.equations = with_proximal_step(self.equations)
            # Momentum multiplies a steady gradient, and so must the penalty that balances it.
            self.values["_l1"] = fit.lasso_weights * fit.lasso / fit.rows / (1 - settings.inertia)
        if fit:
            self.values["_gauss_newton"] = fit.gauss_newton
            self.functions |= {"batch_gradient": fit.batch_gradient, "evaluate": fit.evaluate}

    def _search_on_arrays(self, search: Search) -> Callable[..., Any]:
        if newton := self._float_newton:
            return lambda theta, g, hessian: np.array(newton(theta.tolist(), g.tolist(), hessian))
        if self._rule.uses_hessian and (solve := self._problem.hessian_solver):
            return lambda theta, g, hessian: solve(g)
        return search.function

    def _search_loop_on_floats(self) -> Loop | None:
        """It gives the bits that arrays do, as a built-in search is followed by mere arithmetic."""
        search, values, functions = self._rule.search, self.values, self.functions
        if not search or self._rule.rate_is != "share":
            return None
        if self._float_newton:
            functions = functions | {search.function.__name__: self._float_newton}
        elif search.function is backtrack and self._problem.excess_loss_tree:
            values = values | line_on_floats(self._problem)
        else:
            return None
        self.add_gradient(builder := self.builder(True))
        builder.add_search(*search.statement)
        builder.add(self.equations.lines)
        return builder.build(values, functions)

    def builder(self, on_floats: bool, also_carried: Sequence[str] = ()) -> LoopBuilder:
        carried = (*self.equations.state, *also_carried)
        return LoopBuilder(self._problem.size, on_floats, carried, self.equations.shared)

    def add_gradient(self, builder: LoopBuilder) -> None:
        problem = self._problem
        if builder.on_floats and self._batches:
            trees, sums = gradient_from_sums(problem.names)
            builder.add_gradient(trees, problem.names, sums)
        elif builder.on_floats and self.noise:
            draws = [f"noise{index}" for index in range(problem.size)]
            pairs = zip(problem.gradient_trees, map(variable, draws), strict=True)
            builder.add_gradient(tuple(call("+", *pair) for pair in pairs), problem.names, draws)
        elif builder.on_floats:
            builder.add_gradient(problem.gradient_trees, problem.names)
        elif self._batches:
            builder.add_call("g", "batch_gradient", "theta", "_batch")
        else:
            builder.add_call("g", "gradient", "theta")
            if self.noise:
                builder.add([statement("g = g + _batch")])

    def build(self, builder: LoopBuilder, functions: Mapping[str, Any] | None = None) -> Loop:
        return builder.build(self.values, self.functions | dict(functions or {}))

    @cached_property
    def loop(self) -> Loop:
        if loop := self._search_loop_on_floats():
            return loop
        if not self.records_loss:
            self.add_gradient(builder := self.builder(self.on_floats))
            builder.add(self.equations.statements, only=self._free)
            return self.build(builder)
        builder = self.builder(False, ["g"])
        builder.add(self.equations.statements, only=self._free)
        builder.add_call("_both", "evaluate", "theta")
        builder.add_call("g", "first", "_both")
        builder.add_call("_loss", "second", "_both")
        parts = {"first": itemgetter(0), "second": itemgetter(1)}
        return builder.build(self.values, self.functions | parts, singles=["_loss"])

    def first_state(self, start: Floats, loop: Loop | None = None) -> Floats:
        state = np.zeros((loop or self.loop).width + bool(self._batches))
        state[: len(start)] = start
        if self.records_loss and not loop and (fit := self._problem.fit):
            state[-len(start) - 1 :] = np.concatenate(fit.evaluate(start))
        return state

    def _items(self, block: BatchBlock, loop: Loop | None) -> Iterable[Any]:
        if loop or self._problem.is_costly:
            return block.trimmed()
        return block.sums() if self.on_floats else block.padded()

    def advance(
        self, state: Floats, step: int, count: int, rates: RatesBetween, loop: Loop | None = None
    ) -> tuple[Floats, Exception | None]:
        """The states after `step`, and what cut them short if anything did.

        `loop` takes the place of the rule's own, and is given each batch as a `Batch`.
        """
        run = (loop or self.loop).run
        if self.noise:
            draws = self.noise.between(step, step + count)
            items = draws.tolist() if (loop or self.loop).on_floats else draws
            return run(state, step, rates(step, step + count), items)
        if not self._batches:
            return run(state, step, rates(step, step + count), repeat(None))
        parts, size = [np.empty((0, len(state)))], self._problem.size
        for block in self._batches.blocks(step, step + count):
            states, failure = run(
                state, step, rates(step, step + len(block)), self._items(block, loop)
            )
            left = np.vstack([state[:size], states[:, :size]])[:-1]
            parts.append(np.column_stack([states, block.losses(left)]))
            if failure:
                return np.concatenate(parts), failure
            state, step = parts[-1][-1], step + len(block)
        return np.concatenate(parts), None

    @cached_property
    def _gradient_loop(self) -> Loop:
        builder = LoopBuilder(self._problem.size, self.on_floats, ("theta", "g"), ())
        self.add_gradient(builder)
        return self.build(builder)

    def gradient_and_loss(self, state: Floats, step: int) -> tuple[Floats, float]:
        """The very bits that the step from here uses, on its batch if it has one."""
        problem, size = self._problem, self._problem.size
        point = state[:size]
        if self.records_loss:
            return state[-size - 1 : -1], float(state[-1])
        if self.noise:
            noisy = problem.gradient(point) + self.noise.between(step, step + 1)[0]
            return noisy, problem.loss(point)
        if not self._batches:
            return problem.gradient(point), problem.loss(point)
        block = next(self._batches.blocks(step, step + 1))
        states, _ = self._gradient_loop.run(np.tile(point, 2), step, [0], self._items(block, None))
        return states[0, size:], float(block.losses(point[None])[0])


def check_fits(settings: Settings, problem: Problem, batches: Batches | None) -> None:
    """Refuses a rule that can't work on this problem, with the reason."""
    rule, fit, field = settings.rule, problem.fit, "optimizer"
    if rule.search and batches:
        reason, field = "needs all the rows at every step", "batch"
    elif rule.search and settings.noise:
        reason, field = "needs the true gradient, with no noise", "noise"
    elif not fit and "_gauss_newton" in rule.parsed.names:
        reason = "needs data, and a model to fit to it"
    elif fit and fit.lasso and not rule.stable_below:
        reason = "has no proximal step for an L1 penalty. Use gradient descent or momentum"
    elif fit and fit.cost.smoothed and rule.is_second_order:
        reason = f"needs curvature, and {fit.cost.title} has none"
    else:
        return
    raise InputError(f"{rule.title} {reason}.", field)
