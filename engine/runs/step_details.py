"""One step taken slowly, keeping every value that the loop throws away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.tree import Node, variables
from descent_lab.engine.optimizers.searches import NoStep
from descent_lab.engine.runs.loop import ON_ARRAYS
from descent_lab.engine.runs.plan import Plan


@dataclass(frozen=True)
class Assignment:
    """One line of the rule, with what went in and what came out."""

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
    rule_is_undefined: bool = False  # that is the obstacle

    @property
    def true_gradient(self) -> Floats:
        """Without the noise, which `gradient` includes."""
        if not self.plan.settings.noise:
            return self.gradient
        return np.asarray(self.plan.problem.gradients(self.point[None])[0])

    @property
    def next_point(self) -> Floats | None:
        return last_move(self.lines).result if self.lines else None

    def gradient_part(self) -> Floats | None:
        """Where the step would land with no momentum. The rest of the step is the momentum's."""
        if not self.lines or not self.plan.rule.momentum:
            return None
        forgotten = {**self.lines[0].inputs, self.plan.rule.momentum: 0 * self.point}
        return last_move(apply_rule(self.plan, forgotten)).result


def last_move(lines: Sequence[Assignment]) -> Assignment:
    """The line that gives the next point. Those after it only remember things."""
    return next(line for line in reversed(lines) if line.name == "theta")


@np.errstate(all="ignore")
def apply_rule(
    plan: Plan, values: Mapping[str, Any], is_free: Bools | None = None
) -> tuple[Assignment, ...]:
    lines, values = [], {"_l1": 0.0, **values}  # a forecast leaves the proximal step out
    for name, tree in plan.equations.lines:
        try:
            value = _value(tree, values, plan)
        except (ArithmeticError, ValueError) as error:  # floats raise, where arrays would not
            value = np.inf if isinstance(error, OverflowError) else np.nan
        result = np.broadcast_to(value, np.shape(values["theta"]))
        if is_free is not None and name in plan.equations.state:
            result = np.where(is_free, result, values[name])
        lines.append(Assignment(name, tree, values, result))
        values = {**values, name: result}
    return tuple(lines)


def _value(tree: Node, values: Mapping[str, Any], plan: Plan) -> Any:
    used = sorted(variables(tree))
    evaluate = evaluator([tree], used, ON_ARRAYS | plan.stepper.functions)
    return evaluate(*(values[name] for name in used))[0]


@np.errstate(all="ignore")
def step_details(plan: Plan, step: int, state: Floats) -> StepDetails:
    size, rows = plan.problem.size, plan.batches.rows(step) if plan.batches else None
    at = partial(StepDetails, plan, step, state[:size].copy(), rows)
    try:
        gradient, loss = plan.stepper.gradient_and_loss(state, step)
    except (ArithmeticError, ValueError):
        loss = plan.problem.loss(state[:size])
        return at(loss, np.full(size, np.nan), obstacle="there is no slope here")
    values = plan.stepper.values | {"g": gradient, "rate": plan.rate(step), "t": step + 1.0}
    for index, name in enumerate(plan.equations.state):
        values[name] = state[index * size : (index + 1) * size].copy()
    try:
        if search := plan.rule.search:
            values[search.name] = _value(search.statement[1], values, plan)
        lines = apply_rule(plan, values, fit.is_free if (fit := plan.problem.fit) else None)
    except NoStep as error:
        return at(loss, gradient, obstacle=str(error))
    carried = {line.name: line.result for line in lines if line.name in plan.equations.state}
    is_sound = all(np.isfinite(result).all() for result in carried.values())
    if plan.rule.rate_is == "unknown" and (name := _without_a_value(plan, step, state, lines)):
        reason = f"the rule's equation for {name} has no value here"
        return at(loss, gradient, obstacle=reason, rule_is_undefined=True)
    if not is_sound:
        return at(loss, gradient, obstacle="the update overflows")
    return at(loss, gradient, lines)


def _without_a_value(plan: Plan, step: int, state: Floats, lines: Sequence[Assignment]) -> str:
    """The name that the first undefined line sets, if that is what keeps the loop from going on."""
    free = fit.is_free if (fit := plan.problem.fit) else slice(None)
    for line in lines:
        used = {name: line.inputs[name] for name in variables(line.tree)}
        if not all(np.isfinite(value).all() for value in used.values()):
            break
        try:
            with np.errstate(over="call", call=_overflow, divide="raise", invalid="raise"):
                _value(line.tree, {k: v[free] if np.ndim(v) else v for k, v in used.items()}, plan)
        except OverflowError:
            continue
        except (ArithmeticError, ValueError):
            states, _ = plan.advance(state, step, 1)  # on arrays, min(1/0, 1) is simply 1
            return "" if len(states) and np.isfinite(states).all() else line.name
    return ""


def _overflow(kind: str, flag: int) -> None:
    raise OverflowError
