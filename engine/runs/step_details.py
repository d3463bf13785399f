"""One step taken slowly, keeping every value that the loop throws away."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.formulas.code import define, evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import Node, variables
from descent_lab.engine.optimizers.searches import NoStep
from descent_lab.engine.runs.batches import BatchBlock
from descent_lab.engine.runs.loop import batch_code, scope_for
from descent_lab.engine.runs.plan import Plan


@dataclass(frozen=True)
class Assignment:
    name: str
    tree: Node
    inputs: Mapping[str, Any]  # every name's value just before this line
    result: Floats


@dataclass(frozen=True)
class StepDetails:
    """The step that leaves `step`. Without `lines`, `obstacle` says why there is none."""

    plan: Plan
    step: int
    point: Floats
    rows: Ints | None  # of the mini-batch
    loss: float  # on those rows
    gradient: Floats
    lines: tuple[Assignment, ...] = ()
    obstacle: str = ""

    @property
    def next_point(self) -> Floats | None:
        return self.lines[-1].result if self.lines else None

    def gradient_part(self) -> Floats | None:
        """Where the step would land with no momentum. The rest of the step is the momentum's."""
        if not self.lines or not self.plan.rule.momentum:
            return None
        forgotten = {**self.lines[0].inputs, self.plan.rule.momentum: 0 * self.point}
        return apply_rule(self.plan, forgotten)[-1].result


@np.errstate(all="ignore")
def apply_rule(plan: Plan, values: Mapping[str, Any]) -> tuple[Assignment, ...]:
    lines = []
    for name, tree in plan.equations.lines:
        used = sorted(variables(tree))
        result = evaluator([tree], used, ARRAY | {"pow": pow})(*(values[key] for key in used))[0]
        lines.append(Assignment(name, tree, values, result))
        values = {**values, name: result}
    return tuple(lines)


def _on_batch(plan: Plan, point: Floats, block: BatchBlock) -> tuple[Floats, float]:
    """The gradient, by the loop's own lines, and the loss."""
    suffixes = [f"_{index}" for index in range(len(point))] if plan.on_floats else [""]
    gradient_of = define(
        ["batch", *(f"theta{suffix}" for suffix in suffixes)],
        [*batch_code(len(point), plan.on_floats), f"return g{', g'.join(suffixes)}"],
        {},
    )
    (batch,) = block.for_loop(plan.on_floats)
    gradient = gradient_of(batch, *(point.tolist() if plan.on_floats else [point]))
    return np.atleast_1d(gradient), float(block.losses(point[None])[0])


@np.errstate(all="ignore")
def step_details(plan: Plan, step: int, state: Floats) -> StepDetails:
    problem, size = plan.problem, plan.problem.size
    point, rows, loss = state[:size].copy(), None, problem.loss(state[:size])
    try:
        if plan.batches:
            rows = plan.batches.rows(step)
            gradient, loss = _on_batch(plan, point, next(plan.batches.blocks(step, step + 1)))
        else:
            gradient = problem.gradient(point)
    except (ArithmeticError, ValueError):
        nothing = np.full(size, np.nan)
        return StepDetails(
            plan, step, point, rows, loss, nothing, obstacle="there is no slope here"
        )
    values = scope_for(problem, plan.settings.optimizer, plan.settings.hyperparameters)
    values |= {"g": gradient, "rate": plan.rate(step), "t": step + 1}
    for index, name in enumerate(plan.equations.state):
        values[name] = state[index * size : (index + 1) * size].copy()
    try:
        if search := plan.rule.search:
            find = values[search.function.__name__]
            values[search.name] = find(*map(values.get, plan.equations.search_arguments))
    except NoStep as error:
        return StepDetails(plan, step, point, rows, loss, gradient, obstacle=str(error))
    lines = apply_rule(plan, values)
    if not all(np.isfinite(line.result).all() for line in lines):
        return StepDetails(plan, step, point, rows, loss, gradient, obstacle="the update overflows")
    return StepDetails(plan, step, point, rows, loss, gradient, lines)
