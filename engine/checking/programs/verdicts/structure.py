"""Mistakes that show in a program's form or in its data, whatever its steps are."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from descent_lab.engine.base.numerals import counted
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.probe.syntax import called_name, span
from descent_lab.engine.checking.programs.source import is_stored, last_name, stored_in
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.diagnosis.finding import Finding

_SQUASHING = (
    ({"sigmoid", "Sigmoid"}, ("BCEWithLogitsLoss", "binary_cross_entropy_with_logits")),
    ({"softmax", "Softmax"}, ("CrossEntropyLoss", "cross_entropy")),
)
_REORDERING = ("shuffle", "permutation", "randperm", "sample", "sort_values")
_SHUFFLING = ("shuffle", "permutation", "randperm", "sample", "choice", "randint")


def missing_values(study: Study) -> Judged | None:
    if np.isfinite(study.walk.points).all() and len(study.walk.points) > 1:
        return None
    trace = study.traces[0]
    read = {last_name(node) for node in study.used}
    start = study.replayer.at_start()
    for variable, values in sorted(start.items(), key=lambda pair: pair[0].last_name not in read):
        is_parameter = variable.last_name in study.names
        if values.size > 1 and not is_parameter and (gaps := np.isnan(values)).any():
            rows = np.flatnonzero(gaps.reshape(len(values), -1).any(axis=1))
            return _nan_finding(variable.name, rows.tolist())
    for node in study.used:
        values = trace.get(span(node), np.zeros(1))
        if np.isnan(values).any():
            is_read = isinstance(getattr(node, "ctx", None), ast.Load)
            if is_read and values.size > 1 and span(node) not in study.varying:
                rows = np.flatnonzero(
                    np.isnan(values.squeeze()).reshape(max(values.shape), -1).any(axis=1)
                )
                return _nan_finding(study.program.written(node), rows.tolist())
            break
    return None


def _nan_finding(name: str, rows: list[int]) -> Judged:
    finding = Finding(
        "missing-values",
        f"{name} holds NaN in {counted(len(rows), 'row')}.",
        f"The first is at index {rows[0]}. One NaN makes every sum over the rows NaN, and then "
        "every parameter. Drop or fill those rows, and check that no column was divided by a "
        "spread of 0.",
    )
    return Judged("settings", finding.headline, finding.detail, findings=(finding,))


def early_exit(study: Study) -> Any:
    """A return or a break that ends a loop on its first pass, whatever happens."""
    program = study.program
    loops = [
        each for each in (*study.loops, *study.statements) if isinstance(each, ast.For | ast.While)
    ]
    loops += [
        each for s in study.statements for each in program.above(s) if isinstance(each, ast.For)
    ]
    for loop in loops:
        if not any(isinstance(each, ast.Continue) for each in ast.walk(loop)):
            for statement in loop.body:
                if isinstance(statement, ast.Return | ast.Break):
                    return statement
    return None


def broadcast(study: Study) -> tuple[Any, str] | None:
    """Where a column meets a flat array of the same length, and the shapes."""
    trace = study.traces[0]
    for node in study.used:
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.MatMult):
            sides = [node.left, node.right]
        elif isinstance(node, ast.Call) and node in study.flow.upstream(study.differentiated):
            sides = node.args[:2] if span(node) in trace and trace[span(node)].size == 1 else []
        else:
            continue
        shapes = [trace[span(each)].shape[1:] for each in sides if span(each) in trace]
        rows = max((length for shape in shapes for length in shape), default=0)
        is_mixed = (rows, 1) in shapes and ((rows,) in shapes or (1, rows) in shapes)
        is_product = isinstance(getattr(node, "op", 0), ast.Mult)
        if (
            is_mixed
            and rows > 2
            and rows != study.replayer.size
            and (not is_product or span(node) in study.varying)
        ):
            a, b = (study.program.written(each) for each in sides)
            return node, (
                f"{a} has shape {shapes[0]} and {b} has shape {shapes[1]}, so together they make "
                f"a {rows} × {rows} table"
            )
    return None


def integer_parameters(study: Study) -> tuple[Any, str] | None:
    """An integer array that is written in place, with the statement that makes it."""
    for variable in study.replayer.variables:
        later = [each for each in study.visible if each.path == variable.path[: len(each.path)]]
        points = study.walk.points[:, study.replayer.places[variable]]
        is_whole = "int" in variable.kind and variable.kind != "int" and later
        if is_whole and "int" in later[0].kind and len(points) > 1 and not (points % 1).any():
            made = (
                node
                for node in ast.walk(study.program.tree)
                if isinstance(node, ast.Assign | ast.Call)
                and study.program.statement(node) not in study.statements
                and _makes_integers(node)
                and (node in study.feeding or getattr(node, "value", 0) in study.feeding)
            )
            found = sorted(
                made, key=lambda n: last_name(getattr(n, "targets", [n])[0]) != variable.last_name
            )
            update = (each.node for each in study.updates)
            return next(iter([*found, *update, study.loops[0]])), variable.name
    return None


def _makes_integers(node: Any) -> bool:
    call = getattr(node, "value", node)
    values = [each.value for each in ast.walk(call) if isinstance(each, ast.Constant)]
    makers = ("array", "zeros_like", "ones_like", "full", "zeros", "ones", "randint", "matrix")
    if called_name(call) not in makers or any(isinstance(each, float) for each in values):
        return False
    return called_name(call) not in ("zeros", "ones") or "int" in ast.unparse(call)


def empty_batches(study: Study) -> Any:
    """The slice that leaves most steps with no rows."""
    counts = [
        [trace[span(node)].size for trace in study.measured.traces if span(node) in trace]
        for node in study.used
    ]
    if not any(sizes and 2 * sizes.count(0) >= len(sizes) for sizes in counts):
        return None
    return batch_slice(study)


def batch_slice(study: Study) -> Any:
    slices = [n for n in study.feeding if isinstance(n, ast.Slice) or called_name(n) == "slice"]
    moving = [n for n in slices if any(isinstance(each, ast.Name) for each in ast.walk(n))]
    return max(moving, key=lambda node: node.lineno, default=None)


def lone_shuffle(study: Study, x_names: Collection[str], y_name: str) -> Any:
    """Before the loop, the features are reordered and the targets are not, or the reverse."""
    calls = [n for n in study.program.nodes.values() if called_name(n) in _REORDERING]

    counts = {each.last_name for each in study.replayer.at_start() if not each.shape}

    def reordering(names: Collection[str]) -> set[Any]:
        above = study.flow.feeding(names, counts)
        found = {each for each in calls if each in above}
        for call in (each for each in calls if called_name(each) == "shuffle"):  # in place
            later = {last_name(n) for n in above if getattr(n, "lineno", 0) > call.lineno}
            if {*map(last_name, call.args)} & {*names, *later} - {""}:
                found.add(call)
        return found

    of_x, of_y = reordering(x_names), reordering([y_name])
    return min(of_x ^ of_y, key=span, default=None)


def is_random(study: Study) -> bool:
    return any(called_name(node) in _SHUFFLING for node in study.program.nodes.values())


def compounding_rate(study: Study) -> Any:
    """A schedule in terms of the step's number that is applied to the rate of the last step."""
    rates = {last_name(each.rate) for each in study.updates}
    for loop in [each for each in study.loops if isinstance(each, ast.For)]:
        for statement in loop.body:
            read = {last_name(node) for node in ast.walk(getattr(statement, "value", ast.Pass()))}
            changed = stored_in([statement]) & rates
            is_own = isinstance(statement, ast.AugAssign) or changed & read
            if changed and is_own and last_name(loop.target) in read:
                return statement
    return None


def assignment_of(study: Study, name: str) -> Any:
    """The last statement that sets a variable, other than those in a step."""
    found = [
        node
        for node in ast.walk(study.program.tree)
        if isinstance(node, ast.Assign)
        and node not in study.statements
        and name in stored_in([node])
    ]
    return max(found, key=span, default=None)


def shared_array(study: Study) -> tuple[Any, str] | None:
    """Two names for one array, as after `a = b = np.zeros(3)`, that are both changed in place."""
    stored = (each for each in study.ran if is_stored(each))
    changed = {
        last_name(each)
        for each in stored
        if isinstance(each, ast.Subscript) or isinstance(study.program.parent(each), ast.AugAssign)
    }
    changed &= {each.last_name for each in study.visible if each.shape}
    for node in ast.walk(study.program.tree):
        if isinstance(node, ast.Assign) and not isinstance(node.value, ast.Constant):
            names = [name for name in map(last_name, node.targets) if name in changed]
            if len(names) > 1:
                return node, f"{names[0]} and {names[1]} are one and the same array"
    return None


def squashed_twice(study: Study) -> tuple[Any, str] | None:
    """A sigmoid or a softmax before one of torch's losses that applies its own."""
    # A function must run in a step, where a layer is made beforehand.
    calls = [
        n
        for n in study.feeding
        if study.is_torch and (n in study.ran or called_name(n)[:1].isupper())
    ]
    names = {called_name(node): node for node in calls}
    for squashers, losses in _SQUASHING:
        if (loss := next((name for name in losses if name in names), None)) is not None:
            for name in squashers & names.keys():
                return names[name], f"{loss} applies its own {name.lower()}"
    return None


def shuffles(study: Study) -> Iterator[Any]:
    """The statements that reorder rows or pick them, the likeliest to be at fault first."""
    program = study.program
    scope = {*study.loops, *filter(None, map(program.function, study.ran))}
    calls = [n for s in scope for n in ast.walk(s) if called_name(n) in _SHUFFLING]
    drawing = sorted({program.statement(each) for each in calls}, key=span)
    orders = {last_name(t) for each in drawing for t in getattr(each, "targets", ())}
    indexed = [
        program.statement(node)
        for statement in sorted(scope, key=span)
        for node in ast.walk(statement)
        if isinstance(node, ast.Subscript) and orders & {last_name(n) for n in ast.walk(node.slice)}
    ]
    copied = [
        node
        for statement in sorted(scope, key=span)
        for node in ast.walk(statement)
        if isinstance(node, ast.Assign) and node.value in study.feeding
        if re.fullmatch(r"\w+(\.copy\(\)|\[:\])?", program.written(node.value))
        if any(program.parent(node) is program.parent(each) for each in indexed)
    ]
    yield from drawing[1:] or copied or indexed or drawing
    # pandas pairs rows by their labels, not by their order.
    yield from sorted((n for n in study.feeding if called_name(n) == "reset_index"), key=span)
