"""Writes a run as a short numpy program that needs nothing else."""

import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from descent_lab.engine.base.types import Floats, Progress, no_progress
from descent_lab.engine.files.atomic import writing
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.code import statements
from descent_lab.engine.formulas.tree import Node, variables
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.problems.formula import Formula
from descent_lab.engine.problems.least_squares.fit import LeastSquares
from descent_lab.engine.runs.batches import Batches, shuffles
from descent_lab.engine.runs.loop import update_code
from descent_lab.engine.runs.plan import Plan


def write_script(path: Path, plan: Plan, steps: int, progress: Progress = no_progress) -> None:
    with writing(path) as file:
        for line in script_lines(plan, steps, progress):
            file.write(line + "\n")


def script_lines(plan: Plan, steps: int, progress: Progress = no_progress) -> Iterator[str]:
    problem = plan.problem
    yield f'"""{plan.rule.title}, as run in Descent Lab."""\n\nimport numpy as np\n'
    if isinstance(problem, LeastSquares):
        yield from _data(problem, progress)
        yield from _features(problem)
        yield from _least_squares(plan, problem)
    elif isinstance(problem, Formula):
        yield from _formula(plan, problem)
    if plan.rule.search:
        yield "\n" + _without_types(plan.rule.search.function)
    if plan.batches:
        yield from _batches(plan, plan.batches)
    yield from _loop(plan, steps)
    yield '\nprint("loss:", loss(theta))'
    if problem.scaled:
        yield "theta = to_data_units @ theta"
    yield "print(theta.tolist())"


def _array(values: Floats) -> str:
    return f"np.array({values.tolist()})".replace("], [", "],\n    [")


def _data(problem: LeastSquares, progress: Progress) -> Iterator[str]:
    data = problem.data
    # As escaped literals, names can't break out of the comment.
    yield f"# Columns: {', '.join(map(repr, (*data.x_names, data.y_name)))}"
    yield 'ROWS = """'
    size = max(1, 8192 // data.x.shape[1])
    for first in range(0, problem.rows, size):
        part = slice(first, first + size)
        columns = [*data.x[part].T.tolist(), data.y[part].tolist()]
        yield "\n".join(" ".join(map(repr, row)) for row in zip(*columns, strict=True))
        progress(first / problem.rows)
    yield '"""\ndata = np.loadtxt(ROWS.splitlines(), ndmin=2)\nx, y = data[:, :-1], data[:, -1]\n'


def _features(problem: LeastSquares) -> Iterator[str]:
    basis, scaling = problem.basis, problem.scaling
    ones = "np.ones(len(y)), " if basis.intercept else ""
    powers = f"for power in range(1, {basis.degree + 1})"
    terms = "x" if basis.degree == 1 else f"*(column**power for column in x.T {powers})"
    if scaling.name == "whiten":
        yield "# Features are centred, then mixed so that they are uncorrelated, with deviation 1."
        yield f"centre, width = {_array(basis.centre)}, {_array(basis.width)}"
        yield "u = (x - centre) / width"
        lead = "u" if basis.intercept else "(x / width)"
        terms = f"*(a * b**(power - 1) for a, b in zip({lead}.T, u.T) {powers})"
        yield f"X = np.column_stack([{ones}{terms}]) @ {_array(scaling.to_basis)}"
    else:
        yield f"X = np.column_stack([{ones}{terms}])"
    if scaling.name in ("standard", "range"):
        what = "mean and deviation" if scaling.name == "standard" else "minimum and range"
        yield f"# Scale each feature by its {what}."
        yield f"X = (X - {_array(scaling.shift)}) / {_array(scaling.spread)}"
    if problem.scaled:
        yield f"to_data_units = {_array(scaling.to_theta)}"


def _least_squares(plan: Plan, problem: LeastSquares) -> Iterator[str]:
    cost = problem.cost
    twice, mean = "" if cost.halved else "2 * ", " / len(y)" if cost.averaged else ""
    yield "\n\ndef loss(theta):\n    errors = X @ theta - y"
    yield f"    return errors @ errors{' / 2' if cost.halved else ''}{mean}"
    yield f"\n\ndef gradient(theta{', X, y' if plan.batches else ''}):"
    yield f"    errors = X @ theta - y\n    return {twice}X.T @ errors{mean}\n"
    if "hessian" in plan.equations.search_arguments:
        yield f"\ndef hessian(theta):\n    return {twice}X.T @ X{mean}\n"


def _formula(plan: Plan, problem: Formula) -> Iterator[str]:
    names = {name: name.replace("lambda", "lam") for name in problem.names}

    def function(title: str, results: dict[str, Node], returned: str) -> str:
        unpack = f"{', '.join(names.values())}{',' * (problem.size == 1)} = theta"
        body = [unpack, *statements(results, names, numpy=True), f"return {returned}"]
        return f"\ndef {title}(theta):\n" + "".join(f"    {line}\n" for line in body)

    slopes = {f"d_{name}": slope for name, slope in zip(names, problem.gradient_trees, strict=True)}
    yield function("loss", {"value": problem.tree}, "value")
    yield function("gradient", slopes, f"np.array([{', '.join(slopes)}])")
    if "hessian" in plan.equations.search_arguments:
        bends = dict(
            zip((f"d_{a}_{b}" for a in names for b in names), problem.hessian_trees, strict=True)
        )
        yield function("hessian", bends, f"np.reshape([{', '.join(bends)}], (len(theta), -1))")


def _without_types(function: Callable[..., object]) -> str:
    """A function's own code, for a program that has none of this package's names."""
    head, body = inspect.getsource(function).split(":\n", 1)
    names = ", ".join(re.findall(r"(\w+): ", head))
    return f"{head.split('(')[0]}({names}):\n" + body.replace("NoStep", "ArithmeticError")


def _loop(plan: Plan, steps: int) -> Iterator[str]:
    settings, equations = plan.settings, plan.equations
    yield f"\ntheta = {_array(plan.start)}"
    yield from (f"{name} = np.zeros_like(theta)" for name in equations.state[1:])
    yield from (f"{name} = {value!r}" for name, value in settings.hyperparameters.items())
    schedule = built_in(SCHEDULES[settings.schedule].equation)
    rate = "rate" if settings.schedule == "constant" else "base_rate"
    yield f"{rate} = {plan.first_rate!r}"
    each_step = []
    if settings.rate_changes:
        yield f"rate_changes = {dict(settings.rate_changes)}"
        each_step.append(f"{rate} = rate_changes.get(k, {rate})")
    if "decay" in variables(schedule):
        yield f"decay = {settings.decay_in_use!r}"
        names = {"rate": rate, "decay": "decay", "k": "k", "drops": f"k // {settings.decay_every}"}
        each_step += statements({"rate": schedule}, names, numpy=True)
    if "t" in equations.names:
        each_step.append("t = k + 1")
    each_step.append(f"g = gradient(theta{', X[rows], y[rows]' if plan.batches else ''})")
    update = [
        line.replace("excess_loss", "loss") for line in update_code(settings.optimizer, numpy=True)
    ]
    if "excess_loss" in equations.search_arguments:
        give_up = "except ArithmeticError:  # at the minimum, rounding hides any further drop"
        update[:1] = ["try:", f"    {update[0]}", give_up, "    break"]
    numbers = f"range({steps:_})"
    yield (
        f"\nfor k, rows in zip({numbers}, batches()):" if plan.batches else f"\nfor k in {numbers}:"
    )
    yield from (f"    {line}" for line in (*each_step, *update))


def _batches(plan: Plan, batches: Batches) -> Iterator[str]:
    orders = "[np.arange(len(y))]"
    if plan.settings.shuffle:
        yield "\n" + _without_types(shuffles)
        orders = f"shuffles({plan.settings.seed}, deal, {batches.epochs_per_shuffle}, len(y))"
    yield "\ndef batches():\n    for deal in range(10**9):"
    yield f"        for order in {orders}:"
    yield f"            for first in range(0, len(y), {batches.size}):"
    yield f"                yield order[first : first + {batches.size}]\n"
