"""Writes a run as a short numpy program that needs nothing else."""

import builtins
import inspect
import keyword
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.files.atomic import writing
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.code import array_text, expression, statements
from descent_lab.engine.formulas.tree import Node, variables
from descent_lab.engine.optimizers.schedules import SCHEDULES, WARM_UP
from descent_lab.engine.optimizers.typed import TYPED
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.batches import Batches, shuffles
from descent_lab.engine.runs.loop import python_lines
from descent_lab.engine.runs.noise import normal_draws
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import Settings

_FROM_PROBLEM = {
    "_hessian": "hessian",
    "_gauss_newton": "hessian",
    "_excess_loss": "loss",
    "_loss_after": "lambda theta, g, a: loss(theta - a * g)",
    "_dot": "np.dot",
    "_l1": "l1",
}
_SCORES = """z = X @ theta.reshape({0}, -1).T
z -= z.max(axis=1, keepdims=True)
p = np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)
is_own = y[:, None] == np.arange({0})
"""
_SOFTMAX = {
    "values": _SCORES + "values = np.log(np.exp(z).sum(axis=1)) - z[is_own]",
    "slopes": _SCORES + "slopes = p - is_own",
    "curvatures": _SCORES + "curvatures = p[:, :, None] * (np.eye({0}) - p[:, None])",
}
_LOOP_NAMES = {"np", "k", "rows", "x", "X", "y", "base_rate", "rate_changes", "decay", "l1", "held"}
_DEFINED = re.compile(r"^(?:def )?(\w+(?:, \w+)*)(?: =|\()", re.MULTILINE)


def write_script(path: Path, plan: Plan, steps: int, progress: Progress = no_progress) -> None:
    with writing(path) as file:
        for line in script_lines(plan, steps, progress):
            file.write(line + "\n")


def script_lines(plan: Plan, steps: int, progress: Progress = no_progress) -> Iterator[str]:
    problem = plan.problem
    title = "A typed rule" if plan.settings.optimizer == TYPED else plan.rule.title
    yield f'"""{title}, as run in Descent Lab."""\n\nimport numpy as np\n'
    if fit := problem.fit:
        yield from _data(fit, progress)
    definitions = list(_definitions(plan))
    yield from definitions
    own = {name for names in _DEFINED.findall("\n".join(definitions)) for name in names.split(", ")}
    yield from _loop(plan, steps, {*own, *_LOOP_NAMES, *keyword.kwlist, *dir(builtins)})
    yield '\nprint("loss:", loss(theta))'
    if problem.scaled:
        yield "theta = to_data_units @ theta"
    yield "print(theta.tolist())"


def _definitions(plan: Plan) -> Iterator[str]:
    if fit := plan.problem.fit:
        yield from fit.model.script_lines(plan.rule.uses_hessian)
        yield from _fit(plan, fit)
    else:
        yield from _formula(plan, plan.problem)
    if plan.rule.search:
        yield "\n" + _without_types(plan.rule.search.function)
    if plan.batches:
        yield from _batches(plan, plan.batches)
    if plan.settings.noise:
        yield from _noise(plan)


def _data(problem: Fit, progress: Progress) -> Iterator[str]:
    data = problem.data
    # As escaped literals, names can't break out of the comment.
    yield f"# Columns: {', '.join(map(repr, (*data.x_names, data.y_name)))}"
    if data.classes:
        yield f"# The classes, from 0: {', '.join(map(repr, data.classes))}"
    yield 'ROWS = """'
    size = max(1, 8192 // data.x.shape[1])
    for first in range(0, problem.rows, size):
        part = slice(first, first + size)
        columns = [*data.x[part].T.tolist(), data.y[part].tolist()]
        yield "\n".join(" ".join(map(repr, row)) for row in zip(*columns, strict=True))
        progress(first / problem.rows)
    yield '"""\ndata = np.loadtxt(ROWS.splitlines(), ndmin=2)\nx, y = data[:, :-1], data[:, -1]\n'


def _function(title: str, arguments: str, body: Iterable[str]) -> str:
    return f"\ndef {title}({arguments}):\n" + "".join(f"    {line}\n" for line in body)


def _fit(plan: Plan, fit: Fit) -> Iterator[str]:
    row, mean = fit.row_loss, " / len(y)" if fit.cost.averaged else ""
    times = f"{row.factor!r} * " if row.factor != 1 else ""
    if fit.penalty:
        yield f"penalty = {array_text(fit.strengths)}  # λ/m, for each parameter"
    if fit.fixed:
        yield f"is_free = np.array({fit.is_free.tolist()})"

    def body(name: str, tree: Node) -> list[str]:
        if count := len(fit.data.classes) * (len(fit.data.classes) > 2):
            return [line.format(count) for line in _SOFTMAX[name].splitlines()]
        lines = [("p", row.prediction), ("e", built_in("p - y")), (name, tree)]
        scores = "z = scores(theta, X)" if fit.model.tree else "z = X @ theta"
        return [scores, *python_lines(lines, str, numpy=True)]

    def penalty(order: int, form: str) -> str:
        term = expression(fit.penalty.tree(order), {"w": "theta"}, True) if fit.penalty else ""
        return f" + {form.format(f'penalty * ({term})')}" if term else ""

    over = f" / {fit.cost.divisor}" if fit.cost.divisor != 1 else ""
    total = f"np.sum(values){over}{mean}{penalty(0, 'np.sum({})')}"
    if fit.lasso:
        strengths = np.where(fit.model.is_weight, fit.lasso / fit.rows, 0.0)
        total += f" + {array_text(strengths)} @ np.abs(theta)"
    yield "\n" + _function("loss", "theta", [*body("values", row.value), f"return {total}"])
    jacobian = "jacobian(theta, X)" if fit.model.tree else "X"
    total = f"{times}(slopes.T @ {jacobian}).ravel(){mean}{penalty(1, '{}')}"
    result = f"return is_free * ({total})" if fit.fixed else f"return {total}"
    arguments = "theta, X, y" if plan.batches else "theta"
    yield _function("gradient", arguments, [*body("slopes", row.delta), result])
    if plan.rule.is_second_order:
        lines = [*body("curvatures", row.curvature), *_hessian(plan, fit)]
        total = f"{times}H{mean}{penalty(2, 'np.diag({})')}"
        if fit.fixed:
            total = f"({total}) * np.outer(is_free, is_free)"
        origin = plan.start
        if (
            plan.rule.uses_hessian
            and (still := fit.newton_hessian(origin) - fit.hessian(origin)).any()
        ):
            total += f" + {array_text(np.asarray(still.round(6)))}"
        yield _function("hessian", "theta", [*lines, f"return {total}"])


def _hessian(plan: Plan, fit: Fit) -> Iterator[str]:
    """Lines that set H to the sum over the rows."""
    if len(fit.data.classes) > 2:
        yield 'H = np.einsum("rab,ri,rj->aibj", curvatures, X, X).reshape(len(theta), -1)'
        return
    if fit.cost.levels_off and not plan.rule.uses_hessian:
        yield from python_lines([("slopes", fit.row_loss.delta)], str, numpy=True)
        yield "curvatures = np.where(e == 0, curvatures, slopes / e)"
    yield "J = jacobian(theta, X)" if fit.model.tree else "J = X"
    yield f"H = (J.T * {'curvatures' if plan.rule.uses_hessian else 'np.abs(curvatures)'}) @ J"
    if fit.model.tree and plan.rule.uses_hessian:
        yield from python_lines([("slopes", fit.row_loss.delta)], str, numpy=True)
        yield "H += (slopes @ second_derivatives(theta, X)).reshape(H.shape)"


def _formula(plan: Plan, problem: Problem) -> Iterator[str]:
    names = {name: name.replace("lambda", "lam") for name in problem.names}

    def function(title: str, results: dict[str, Node], returned: str) -> str:
        unpack = f"{', '.join(names.values())}{',' * (problem.size == 1)} = point"
        body = [unpack, *statements(results, names, numpy=True), f"return {returned}"]
        return _function(title, "point", body)

    assert problem.tree
    slopes = {f"d_{name}": tree for name, tree in zip(names, problem.gradient_trees, strict=True)}
    yield function("loss", {"value": problem.tree}, "value")
    yield function("gradient", slopes, f"np.array([{', '.join(slopes)}])")
    if plan.rule.uses_hessian:
        entries = (f"d_{a}_{b}" for a in names for b in names)
        second = dict(zip(entries, problem.hessian_trees, strict=True))
        yield function("hessian", second, f"np.reshape([{', '.join(second)}], (len(point), -1))")


def _without_types(function: Callable[..., object]) -> str:
    """A function's own code, for a program that has none of this package's names."""
    head, body = inspect.getsource(function).split(":\n", 1)
    names = ", ".join(re.findall(r"(\w+): ", head))
    return f"{head.split('(')[0]}({names}):\n" + body.replace("NoStep", "ArithmeticError")


def _apart_from(own: set[str], name: str) -> str:
    """A rule's name, kept apart from the script's own, of which none ends in an underscore."""
    taken = name.rstrip("_") in own or re.fullmatch(r"part\d+_*", name)
    return _FROM_PROBLEM.get(name) or (f"{name}_" if taken else name)


def _loop(plan: Plan, steps: int, own: set[str]) -> Iterator[str]:
    settings, equations, identifier = plan.settings, plan.equations, partial(_apart_from, own)
    yield f"\ntheta = {array_text(plan.start)}"
    yield from (f"{identifier(name)} = np.zeros_like(theta)" for name in equations.state[1:])
    for name, value in settings.hyperparameters.items():
        yield f"{identifier(name)} = {value!r}"
    if "_l1" in equations.names:
        yield f"l1 = {array_text(plan.stepper.values['_l1'])}"
    rate = "base_rate" if settings.rate_varies else "rate"
    yield f"{rate} = {plan.first_rate!r}"
    each_step = []
    if settings.rate_changes:
        yield f"rate_changes = {dict(settings.rate_changes)}"
        each_step.append(f"{rate} = rate_changes.get(k, {rate})")
    if settings.decay_in_use:
        yield f"decay = {settings.decay_in_use!r}"
    if settings.rate_varies:
        each_step.append(f"rate = {_scheduled_rate(settings)}")
    if "t" in equations.names:
        each_step.append("t = k + 1.0")
    each_step.append(f"g = gradient(theta{', X[rows], y[rows]' if plan.batches else ''})")
    if settings.noise:
        each_step.append("g = g + next(noise)")
    update = list[str]()
    for name, tree in equations.statements:
        update += python_lines([(name, tree)], identifier, numpy=True)
        if name == "theta" and not variables(tree) & {"theta", "g"}:  # it may be one number
            update.append("theta = theta * np.ones_like(g)")
    if (fit := plan.problem.fit) and fit.fixed:  # some rules move theta even where g is 0
        yield "held = theta"
        update.append("theta = np.where(is_free, theta, held)")
    if equations.names & {"_excess_loss", "_loss_after"}:
        give_up = "except ArithmeticError:  # at the minimum, rounding hides any further drop"
        update[:1] = ["try:", f"    {update[0]}", give_up, "    break"]
    numbers = f"range({steps:_})"
    yield (
        f"\nfor k, rows in zip({numbers}, batches()):" if plan.batches else f"\nfor k in {numbers}:"
    )
    yield from (f"    {line}" for line in (*each_step, *update))


def _scheduled_rate(settings: Settings) -> str:
    warmup = settings.warmup
    k = f"(k - {warmup})" if warmup else "k"
    names = {"rate": "base_rate", "decay": "decay", "k": k, "t": "(k + 1)", "warmup": str(warmup)}
    names |= {"drops": f"{k} // {settings.decay_every}", "span": str(settings.span)}
    rising, later = (
        expression(built_in(text), names, numpy=True)
        for text in (WARM_UP, SCHEDULES[settings.schedule].equation)
    )
    return f"{rising} if k < {warmup} else {later}" if warmup else later


def _noise(plan: Plan) -> Iterator[str]:
    settings = plan.settings
    yield "\n" + _without_types(normal_draws)
    draws = f"normal_draws({settings.seed}, block, {plan.problem.size})"
    yield f"\nnoise = ({settings.noise!r} * row for block in range(10**9) for row in {draws})"


def _batches(plan: Plan, batches: Batches) -> Iterator[str]:
    orders = "[np.arange(len(y))]"
    if plan.settings.shuffle:
        yield "\n" + _without_types(shuffles)
        orders = f"shuffles({plan.settings.seed}, block, {batches.epochs_per_shuffle}, len(y))"
    yield "\ndef batches():\n    for block in range(10**9):"
    yield f"        for order in {orders}:"
    yield f"            for first in range(0, len(y), {batches.size}):"
    yield f"                yield order[first : first + {batches.size}]\n"
