"""Tells the parameters from the other variables that a loop changes."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.discovery.histories import History, changes
from descent_lab.engine.checking.programs.discovery.updates import (
    RATE_NAME,
    assigned_sums,
    factors,
    sums,
    updates_in,
)
from descent_lab.engine.checking.programs.probe.syntax import called_name, span
from descent_lab.engine.checking.programs.running.replayer import NOTHING, Replayer, Trace, Variable
from descent_lab.engine.checking.programs.source import Script, is_stored, last_name

_NO_ARITHMETIC = {"append", "print", "copy", "deepcopy", "len", "zip", "enumerate", "list"}
_NO_ARITHMETIC |= {"tuple", "array", "asarray", "format", "str", "round", "float", "watch", "range"}


def parameters_among(
    replayer: Replayer, movers: list[Variable], history: History, summed: set[str]
) -> list[Variable]:
    """A parameter's value is used twice: to find the step, and to add the step to.

    A velocity or a running total is used once, and a cached value does not survive a step alone.
    `summed` are the names that the text adds to.
    """
    program = replayer.program
    uses = {each: _uses(replayer, each, movers, history) for each in movers}
    added_to = [v for v in movers if any(_is_added_to(program, node) for node in uses[v])]
    places = {each: {*map(program.statement, uses[each])} for each in movers}
    twice = [
        v for v in added_to or movers if len(uses[v]) > 1 and not _is_rate(program, v, history[v])
    ]
    if any(len(places[each]) > 1 for each in twice):
        # A running average, as in `m += 0.1 * (g - m)`, is used twice, but only to update itself.
        twice = [each for each in twice if len(places[each]) > 1 or history[each][0].any()]
    twice = [v for v in twice if not _is_velocity(v, twice, history, program.numbers)]
    once = [each for each in added_to if len(uses[each]) == 1]
    held = twice + [each for each in once if each.last_name in summed]
    # One step at just the right rate lands on the same spot from anywhere, so the text counts too.
    found = [v for v in twice if v.last_name in summed or _is_carried(replayer, v, held, history)]
    if not found:  # the gradient may be worked out after the update, for the next step
        once = [v for v in once if not _is_velocity(v, once, history, program.numbers)]
        mapped = [each for each in movers if len(uses[each]) == 1 and each.size > 1]
        found = [v for v in once or mapped if _feeds_back(replayer, v, history[v][0])]
    # As after `b =- rate * db`: it is read, and set to the step alone.
    assigned = _assigned_steps(program, {each.last_name for each in found})
    found += [v for v in movers if uses[v] and v.last_name in assigned and v not in found]
    # A row of sparse data reads only some of the entries of a dictionary.
    holders = {v.path[:-1] for v in found if v.path[1:] and v.path[-1][0] == "item"}
    return found + [v for v in movers if v.path[:-1] in holders and not uses[v]]


def _uses(
    replayer: Replayer, variable: Variable, movers: list[Variable], history: History
) -> list[Any]:
    """The expressions that do arithmetic on the value that a variable has as a step begins."""
    first = history[variable][0]
    program, start = replayer.program, _nudged(np.nan_to_num(first, posinf=0, neginf=0))
    # Those that may be the same array, as after `m = v = np.zeros(3)`, are given their own.
    twins = [
        v for v in movers if v is not variable and v.shape and np.array_equal(history[v][0], first)
    ]
    given = [(each.path, first.tolist()) for each in twins]
    alone = replayer.but(variables=(variable,))
    reply = alone.ask(1, start=given + alone.split(start), traced=True)
    point = alone.joined(reply["points"][0]) if reply["points"] else None
    if point is None or not reply["traces"]:
        return []
    trace = alone.traces(reply)[0]
    found: list[Any] = []
    for number in point[[0, -1]]:
        reads = [
            program.nodes.get(key) for key, values in trace.items() if (values == number).any()
        ]
        uses = [each for each in reads if each and _is_operand(program, each)]
        found = max(found, uses, key=len)
    return found


def _is_added_to(program: Script, node: Any) -> bool:
    """It is a term of a sum, or a multiple of it is the first term."""
    if isinstance(node, ast.AugAssign):
        return isinstance(node.op, ast.Add | ast.Sub)
    term, parent = node, program.parent(node)
    while isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mult):
        term, parent = parent, program.parent(parent)
    if not isinstance(parent, ast.BinOp):
        return called_name(parent) in ("add", "subtract")
    is_first = term is parent.left and isinstance(parent.op, ast.Add | ast.Sub)
    return is_first or (term is node and isinstance(parent.op, ast.Add))


def _is_operand(program: Script, node: Any) -> bool:
    if isinstance(node, ast.AugAssign):
        return True
    if is_stored(node):
        return False
    parent = program.parent(node)
    if isinstance(parent, ast.Attribute | ast.keyword):
        parent = program.parent(parent)
    if name := called_name(parent):
        return name not in _NO_ARITHMETIC and name not in program.functions
    return isinstance(parent, ast.BinOp | ast.UnaryOp | ast.AugAssign)


def _is_rate(program: Script, variable: Variable, values: Floats) -> bool:
    """It is multiplied by a number that is written in the program, and is never added to."""
    if any(last_name(base) == variable.last_name for _, base, _ in sums(program)):
        return False
    ratio = values[1, 0] / values[0, 0] if values.shape[1] == 1 and len(values) > 1 else np.nan
    is_written = np.isclose(program.numbers, [[ratio], [1 / ratio]], 1e-12, 0).any()
    return bool(is_written and 0 < ratio < np.inf)


def _is_velocity(
    variable: Variable, others: list[Variable], history: History, numbers: list[float]
) -> bool:
    """It starts at 0, and is then in proportion to another variable's last step."""
    values = history[variable]
    if len(values) < 3 or values[0].any():
        return False
    for other in others:
        if other is not variable and history[other].shape == values.shape:
            steps, own = np.diff(history[other], axis=0).ravel(), values[1:].ravel()
            factor = abs(own @ steps / (steps @ steps))
            is_written = np.isclose([1, *numbers], [[factor], [1 / factor]], 1e-6, 0).any()
            if is_written and np.allclose(abs(own), factor * abs(steps), 1e-6, 0):
                return True
    return False


def _feeds_back(replayer: Replayer, variable: Variable, first: Floats) -> bool:
    """Moving it changes its next few steps, some of which may be rejected."""
    alone = replayer.but(variables=(variable,))
    walks = [alone.walk(6, start).points for start in (first, _nudged(first))]
    if (count := min(map(len, walks))) < 3:
        return False
    steps = [np.diff(walk[1:count], axis=0) for walk in walks]
    return not np.allclose(steps[0], steps[1], 1e-7, 1e-12 * (1 + np.abs(walks[0]).max()))


def _assigned_steps(program: Script, parameters: set[str]) -> set[str]:
    """The variables that are set to a multiple of what the parameters' updates multiply by."""
    changes = [change for _, base, change in sums(program) if last_name(base) in parameters]
    rates = {last_name(next(factors(each))) for each in changes if len([*factors(each)]) > 1}
    return {
        last_name(node.targets[0])
        for node in ast.walk(program.tree)
        if isinstance(node, ast.Assign) and last_name(next(factors(node.value))) in rates - {""}
        if len([*factors(node.value)]) > 1 and last_name(node.targets[0]) not in rates
    }


def _is_carried(
    replayer: Replayer, variable: Variable, among: list[Variable], history: History
) -> bool:
    others = [(each.path, history[each][0].tolist()) for each in among if each is not variable]
    alone, first = replayer.but(variables=(variable,)), np.nan_to_num(history[variable][0])
    ends = [
        alone.walk(1, start, held=[others], traced=NOTHING).points[1:]
        for start in (first, _nudged(first))
    ]
    return not len(ends[0]) or not np.array_equal(ends[0], ends[1])


def _nudged(values: Floats) -> Floats:
    """Numbers near these that nothing else in a program is likely to equal."""
    return np.asarray(values + np.random.default_rng(1).uniform(1, 2, values.shape) / 1024)


def tensor_parameters(
    replayer: Replayer, survey: dict[Any, Any], history: History
) -> list[Variable]:
    """What torch differentiates by, if the loop changes it or its cost depends on it."""
    leaves = [each for each in history if survey.get(each.path, [0])[-1]]

    def values(variable: Variable, point: Floats) -> bytes:
        (seen,) = replayer.but(variables=(variable,)).at(point[None]) or [{}]
        calls = (v for k, v in seen.items() if isinstance(replayer.program.nodes.get(k), ast.Call))
        return b"".join(each.tobytes() for each in calls if each.size == 1)

    return [
        each
        for each in leaves
        if changes(history[each])
        or values(each, history[each][0]) != values(each, _nudged(history[each][0]))
    ]


def updated_in_text(
    replayer: Replayer, traces: list[Trace], history: History, found: list[Variable]
) -> list[Variable]:
    """Variables that the text treats as parameters, though their steps ignore them or are lost."""
    program = replayer.program
    updates = updates_in(program, traces)
    if found:
        names = {each.last_name for each in found}
        rates = {program.written(each.rate) for each in updates if each.name in names}
        updates = [each for each in updates if program.written(each.rate) in rates]
        updates = [each for each in updates if not _inside_another(program, each.node, updates)]
    kept = assigned_sums(program)
    wanted = {e.name for e in updates if e.name in kept or RATE_NAME.search(last_name(e.rate))}
    loop = program.loops[replayer.tick]
    if not found and not wanted and isinstance(loop, ast.stmt):  # perhaps it follows the loop
        later = [each for each in program.block(loop) if each.lineno > loop.lineno]
        wanted = {
            last_name(base)
            for node, base, change in sums(program)
            if program.statement(node) in later
            and any(RATE_NAME.search(last_name(each)) for each in factors(change))
            and span(node) not in traces[0]
        }
    first_of_each: dict[str, Variable] = {each.last_name: each for each in found}
    for each in history:
        first_of_each.setdefault(each.last_name, each)
    return [first_of_each[name] for name in wanted if name in first_of_each]


def _inside_another(program: Script, node: Any, updates: Sequence[Any]) -> bool:
    """Such as a trial step within a test, which is not assigned to anything."""
    return not isinstance(node, ast.AugAssign) and not isinstance(
        program.parent(node), ast.Assign | ast.Tuple | ast.Expr | ast.Return
    )
