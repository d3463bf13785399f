"""Finds the loops that descend, and their parameters."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.probe.syntax import called_name, span
from descent_lab.engine.checking.programs.process import Process
from descent_lab.engine.checking.programs.replayer import (
    NOTHING,
    Replayer,
    Trace,
    Variable,
    surveyed,
)
from descent_lab.engine.checking.programs.source import Program, is_stored, last_name
from descent_lab.engine.checking.programs.updates import (
    RATE_NAME,
    assigned_sums,
    factors,
    sums,
    updates_in,
)

_PASSES = 3
_MOST_CANDIDATES = 40
_NO_ARITHMETIC = {"append", "print", "copy", "deepcopy", "len", "zip", "enumerate", "list"}
_NO_ARITHMETIC |= {"tuple", "array", "asarray", "format", "str", "round", "float", "watch", "range"}

History = dict[Variable, Floats]  # a variable's values before each of the first few passes


@dataclass(frozen=True)
class Choice:
    """The loop and the variables that the student has named."""

    line: int  # any line of the loop
    names: tuple[str, ...] = ()  # as the program writes them; none leaves them to be found


@dataclass(frozen=True)
class Descent:
    """A loop that updates parameters."""

    replayer: Replayer
    certain: bool  # the parameters feed back into their own steps, or the student named them


def watched(program: Program) -> Choice | None:
    """What a call to `descent_lab.watch` names."""
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Call) and called_name(node) == "watch" and node.keywords:
            names = [ast.unparse(each.value) for each in node.keywords if each.arg != "loss"]
            return Choice(node.lineno, tuple(names))
    return None


def find_descents(
    process: Process, program: Program, entries: list[list[Any]], choice: Choice | None
) -> list[Descent]:
    """In the order written. Uncertain ones are given only when there is no other."""
    ran = [number for number, each in enumerate(entries) if each]
    if choice:
        around = [
            n for n in ran if program.loops[n].lineno <= choice.line <= program.loops[n].end_lineno
        ]
        ran = around[-1:] or ran
    found: list[Descent] = []
    settled: set[int] = set()  # loops that only repeat a descent
    for number in sorted(ran, key=lambda number: -len(entries[number][0]["around"])):
        if number in settled:
            continue
        counts = [entry["passes"][number] for entry in entries[number]]
        replayer = Replayer(process, program, number, counts.index(max(counts)), number)
        if descent := _examine(replayer, choice.names if choice else ()):
            found.append(Descent(_widened(descent.replayer, entries), descent.certain))
            if descent.certain:
                settled |= {loop for loop, _ in entries[number][0]["around"]}
    certain = [each for each in found if each.certain]
    return sorted(certain, key=lambda each: each.replayer.tick) or found[::-1]


def _widened(replayer: Replayer, entries: list[list[Any]]) -> Replayer:
    """With the loop over epochs, if each of its passes carries on where the last left off."""
    own = entries[replayer.tick]
    if not own[0]["around"]:
        return replayer
    if len(own) > 1:
        ended, resumed = (
            replayer.but(entry=0).at_end(),
            replayer.but(entry=1).walk(0, precise=False).points,
        )
        carries_on = ended is not None and np.array_equal(resumed[:1], [ended], equal_nan=True)
        if not carries_on or own[0]["around"] != own[1]["around"]:
            return replayer
    outer, entry = own[0]["around"][-1]
    is_early = len(own) == 1 and entries[outer][entry]["passes"][outer] != 1
    return replayer if is_early else replayer.but(outer=outer, entry=entry)


def _examine(replayer: Replayer, names: Sequence[str]) -> Descent | None:
    surveys = replayer.ask(_PASSES, survey=True)["surveys"]
    if not surveys:
        return None
    history = _histories(surveys)
    ends = replayer.but(variables=tuple(history)).each_at_end()
    changed = [
        each
        for (each, values), end in zip(history.items(), ends, strict=True)
        if _changes(values)
        or (end is not None and end.size == each.size and _changes(np.array([values[0], end])))
    ]
    if names:
        wanted = {name.replace('"', "'") for name in names}
        named = [each for each in history if {each.name, each.name.removesuffix("[-1]")} & wanted]
        return Descent(replayer.but(variables=tuple(named)), True) if named else None
    reply = replayer.ask(2, traced=True)
    if not (traces := replayer.traces(reply)):
        return None
    if any(facts[-1] for facts in surveys[0].values()) and not _differentiates(replayer, reply):
        return None
    if tensors := _tensors(replayer, surveys[0], history):
        moving = any(_changes(history[each]) for each in tensors)
        found, others = (tensors, []) if moving else ([], tensors)
    else:
        summed = assigned_sums(replayer.program, traces[0])
        # What changes its size at once is a table that gains columns, unless it is updated.
        movers = [
            v for v in changed if len(history[v]) > 1 or v.last_name in summed or len(surveys) == 1
        ]
        movers = [each for each in movers if not _counts(history[each])][:_MOST_CANDIDATES]
        found = _parameters(replayer, movers, history, summed)
        others = _updated(replayer, traces, history, found)
    variables = tuple(each for each in history if each in found or each in others)
    if not variables or _in_turns([history[each] for each in variables]):
        return None
    return Descent(replayer.but(variables=variables), bool(found))


def _changes(values: Floats) -> bool:
    return len(values) == 1 or not np.array_equal(values[1:], values[:-1], equal_nan=True)


def _counts(values: Floats) -> bool:
    steps = np.diff(values, axis=0)
    return bool(
        values[0].size == 1 and len(steps) and (abs(steps) == 1).all() and np.ptp(steps) == 0
    )


def _in_turns(histories: list[Floats]) -> bool:
    """Each pass changes other parameters than the last, so that a step is the whole loop."""
    if (count := min(map(len, histories))) < 3:
        return False
    points = np.hstack([each[:count].reshape(count, -1) for each in histories])
    first, second = np.diff(points[:3], axis=0) != 0
    return bool(first.any() and second.any() and not (first & second).any())


def _histories(surveys: list[dict[Any, Any]]) -> History:
    """Of a list that grows or a table that is filled in, the variable is the newest row."""
    steps = [{each.path: (each, values) for each, values in surveyed(s).items()} for s in surveys]
    history: History = {}
    objects = set()
    for path, (variable, first) in steps[0].items():
        values = [step[path][1] for step in steps if path in step]
        identity = surveys[min(1, len(surveys) - 1)].get(path, (0, 0, 0))[2]
        if identity and (identity, surveys[0][path][2]) in objects:
            continue  # another name for the same array
        objects.add((identity, surveys[0][path][2]))
        lengths = [len(each) if each.ndim else 0 for each in values]
        if len(values) > 2 and first.ndim and lengths[0] < lengths[1] < lengths[2]:
            end = 0 if np.array_equal(values[2][1:], values[1]) else -1
            path, values = (*path, ("item", end)), [each[end] for each in values]
        elif row := _filled_row(values):
            path = (*path, ("row", *row))
            values = [
                np.asarray(each.take(row[1] + step, row[0])) for step, each in enumerate(values)
            ]
        alike = [each.ravel() for each in values if each.size == values[0].size]
        history[Variable(path, values[0].shape, variable.kind)] = np.array(alike)
    return history


def _filled_row(values: list[Floats]) -> tuple[int, int] | None:
    """The axis and the first row, where each pass writes the row after that of the last."""
    if len(values) < 4 or len({each.shape for each in values}) > 1 or values[0].ndim > 3:
        return None
    for axis in range(min(2, values[0].ndim)):
        rows = []
        for before, after in pairwise(values):
            differs = (before != after) & ~(np.isnan(before) & np.isnan(after))
            rows.append(np.unique(np.nonzero(differs)[axis]).tolist())
        first = rows[0][0] if rows[0] and values[0].shape[axis] > 4 else 0
        if first and rows == [[first + step] for step in range(len(rows))]:
            return axis, first - 1
    return None


def _nudged(values: Floats) -> Floats:
    """Numbers near these that nothing else in a program is likely to equal."""
    return np.asarray(values + np.random.default_rng(1).uniform(1, 2, values.shape) / 1024)


def _differentiates(replayer: Replayer, reply: dict[str, Any]) -> bool:
    """In a program that has tensors to train, a step asks for their gradients."""
    keys = [*reply["traces"][0], *reply["reached"]]
    nodes = [replayer.program.nodes.get(key, ast.Pass()) for key in keys]
    names = {called_name(each) or getattr(each, "attr", "") for each in nodes}
    return (
        bool(names & {"backward"} or "grad" in map(called_name, nodes))
        or "backward" not in replayer.program.text
    )


def _tensors(replayer: Replayer, survey: dict[Any, Any], history: History) -> list[Variable]:
    """What torch differentiates by, if the loop changes it or its cost depends on it."""
    leaves = [each for each in history if survey.get(each.path, [0])[-1]]

    def values(variable: Variable, point: Floats) -> bytes:
        (seen,) = replayer.but(variables=(variable,)).at(point[None]) or [{}]
        calls = (v for k, v in seen.items() if isinstance(replayer.program.nodes.get(k), ast.Call))
        return b"".join(each.tobytes() for each in calls if each.size == 1)

    return [
        each
        for each in leaves
        if _changes(history[each])
        or values(each, history[each][0]) != values(each, _nudged(history[each][0]))
    ]


def _parameters(
    replayer: Replayer, movers: list[Variable], history: History, summed: set[str]
) -> list[Variable]:
    """A parameter's value is used twice: to find the step, and to add the step to.

    A velocity or a running total is used once. A cached value does not survive a step alone.
    """
    uses = {each: _uses(replayer, each, history[each][0]) for each in movers}
    used = [v for v in movers if len(uses[v]) > 1 and not _is_rate(replayer.program, v, history[v])]
    # A running average, as in `m += 0.1 * (g - m)`, is used twice, but only to update itself.
    averages = [v for v in used if len(set(uses[v])) == 1 and not history[v][0].any()]
    if any(len(set(uses[each])) > 1 for each in used):
        used = [each for each in used if each not in averages]
    used = [
        each for each in used if not _is_velocity(each, used, history, replayer.program.numbers)
    ]
    # One step at just the right rate lands on the same spot from anywhere, so the text counts too.
    once = [v for v in movers if len(uses[v]) == 1 and v.last_name in summed]
    mapped = [v for v in movers if len(uses[v]) == 1 and v.size > 1 and v not in once]
    held = used + once
    found = [v for v in used if v.last_name in summed or _is_carried(replayer, v, held, history)]
    if not found:  # the gradient may be worked out after the update, for the next step
        once = [
            each for each in once if not _is_velocity(each, once, history, replayer.program.numbers)
        ]
        found = [each for each in once or mapped if _feeds_back(replayer, each, history[each][0])]
    # As after `b =- rate * db`: it is read, and set to the step alone.
    assigned = _assigned_steps(replayer.program, {each.last_name for each in found})
    found += [v for v in movers if uses[v] and v.last_name in assigned and v not in found]
    # A row of sparse data reads only some of the entries of a dictionary.
    holders = {v.path[:-1] for v in found if v.path[1:] and v.path[-1][0] == "item"}
    return found + [v for v in movers if v.path[:-1] in holders and not uses[v]]


def _uses(replayer: Replayer, variable: Variable, first: Floats) -> list[Any]:
    """The statement of each operation on the value that the variable has as a step begins."""
    program, start = replayer.program, _nudged(np.nan_to_num(first, posinf=0, neginf=0))
    alone = replayer.but(variables=(variable,))
    reply = alone.ask(1, start=alone.split(start), traced=True)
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
        found = max(found, [*map(program.statement, uses)], key=len)
    return found


def _is_operand(program: Program, node: Any) -> bool:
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


def _is_rate(program: Program, variable: Variable, values: Floats) -> bool:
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
    """Moving it changes its second step."""
    alone = replayer.but(variables=(variable,))
    walks = [alone.walk(2, start).points for start in (first, _nudged(first))]
    if min(map(len, walks)) < 3:
        return False
    steps = [walk[2] - walk[1] for walk in walks]
    return not np.allclose(steps[0], steps[1], 1e-7, 1e-12 * (1 + np.abs(walks[0]).max()))


def _assigned_steps(program: Program, parameters: set[str]) -> set[str]:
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


def _updated(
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


def _inside_another(program: Program, node: Any, updates: Sequence[Any]) -> bool:
    """Such as a trial step within a test, which is not assigned to anything."""
    return not isinstance(node, ast.AugAssign) and not isinstance(
        program.parent(node), ast.Assign | ast.Tuple | ast.Expr | ast.Return
    )
