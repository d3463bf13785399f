"""Finds a program's learning rate, so that its loop can be replayed at another."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from descent_lab.engine.checking.programs.discovery.updates import RATE_NAME
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.fixes.edits import Change, Edit
from descent_lab.engine.checking.programs.probe.variables import Path
from descent_lab.engine.checking.programs.running.replayer import Replayer, Variable
from descent_lab.engine.checking.programs.source import last_name

_IN_OPTIMIZER = ("attribute", "param_groups"), ("item", 0), ("item", "lr")  # torch's


@dataclass(frozen=True)
class Rate:
    """The rate, and every place that has it when the loop begins."""

    value: float
    line: int | None
    paths: tuple[Path, ...]
    extents: tuple[tuple[int, int], ...]  # of the number in the text
    can_change: bool = False

    def replayer_at(self, replayer: Replayer, rate: float, edit: Edit | None = None) -> Replayer:
        changes: list[Change] = [*edit.changes] if edit else []
        changes += [
            (start, end, repr(rate))
            for start, end in self.extents
            if not any(start < last and first < end for first, last, _ in changes)
        ]
        text = Edit(None, tuple(changes), "", 0).applied(replayer.program.text)
        return replayer.with_text(text).but(given=tuple((path, [rate]) for path in self.paths))


def find_rate(study: Study) -> Rate | None:
    """The factor in the updates, or else a variable that is named as the rate and acts as one."""
    held = {
        variable: float(values.item())
        for variable, values in study.replayer.at_start().items()
        if variable.size == 1 and variable not in study.replayer.variables
    }
    updates = [
        each
        for each in study.updates
        if each.name in study.names or RATE_NAME.search(last_name(each.rate))
    ]
    if len(values := {value for each in updates for value in each.rates}) > 1:
        return None
    if updates:
        rate = _traced(study, [each.rate for each in updates], values.pop(), held)
        return rate and replace(rate, can_change=_is_obeyed(study, rate))
    for rate in filter(None, _named(study, held)):
        if _is_obeyed(study, rate):
            return replace(rate, can_change=True)
    return None


def _traced(
    study: Study, nodes: list[Any], value: float, held: dict[Variable, float]
) -> Rate | None:
    """Back from where it is used to where it is written."""
    above = study.flow.upstream(nodes)
    names = {*map(last_name, above)}
    written = [node for node in above if isinstance(node, ast.Constant) and node.value == value]
    paths = (v.path for v, own in held.items() if own == value and v.last_name in names)
    line = max((node.lineno for node in written), default=None)
    if not 1e-300 < value < 1e300:
        return None
    return Rate(value, line, tuple(paths), tuple(map(study.program.extent, written)))


def _named(study: Study, held: dict[Variable, float]) -> Iterator[Rate | None]:
    by_name = {variable.last_name: value for variable, value in held.items()}
    for node in study.used:
        if RATE_NAME.search(name := last_name(node)) and name in by_name:
            yield _traced(study, [node], by_name.pop(name), held)
    if not study.is_torch or "scheduler" in study.program.text.lower():
        return  # a schedule keeps a rate of its own
    for node in ast.walk(study.program.tree):
        call, target = getattr(node, "value", None), getattr(node, "targets", [None])[0]
        for given in getattr(call, "keywords", ()) if isinstance(target, ast.Name) else ():
            value = by_name.get(last_name(given.value), getattr(given.value, "value", None))
            if given.arg != "lr" or not isinstance(value, int | float):
                continue
            if rate := _traced(study, [given.value], value, held):
                yield replace(rate, paths=(*rate.paths, (last_name(target), *_IN_OPTIMIZER)))


def _may_come_between(study: Study, rate: Rate, node: Any) -> bool:
    """It may run after the rate is set and before the loop. Only the top level runs in order."""
    program, loop = study.program, study.loops[-1]
    if program.statement(node) in study.statements:
        return False
    if program.function(node) or program.parent(loop) is not program.tree:
        return True
    return not (node.lineno > loop.end_lineno or node.lineno < (rate.line or 0) <= loop.lineno)


def _is_obeyed(study: Study, rate: Rate) -> bool:
    """Whether a replay at another rate is what the program would do with that rate written in."""
    names = {Variable(path, (), "").last_name for path in rate.paths}
    for node in study.feeding:
        is_earlier = isinstance(node, ast.BinOp) and _may_come_between(study, rate, node)
        if is_earlier and names & {*map(last_name, ast.walk(node))}:
            return False  # worked out from the rate before the loop, and so not in a replay
    replayers = study.replayer, rate.replayer_at(study.replayer, rate.value / 2), study.replayer
    whole, half, again = (np.diff(each.walk(1).points, axis=0) for each in replayers)
    if whole.shape != half.shape or not np.array_equal(whole, again):
        return False
    # Whatever the rule, half the rate makes half the first step. But a parameter that is updated
    # after another may see its new value.
    return bool(((whole != 0) & np.isclose(2 * half, whole, 1e-4, 0)).any())
