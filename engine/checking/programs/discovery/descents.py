"""Finds the loops that descend, and their parameters."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from descent_lab.engine.checking.programs.choice import LoopChoice
from descent_lab.engine.checking.programs.discovery.histories import (
    changes,
    counts,
    histories,
    in_turns,
)
from descent_lab.engine.checking.programs.discovery.parameters import (
    parameters_among,
    tensor_parameters,
    updated_in_text,
)
from descent_lab.engine.checking.programs.discovery.updates import assigned_sums
from descent_lab.engine.checking.programs.probe.syntax import called_name
from descent_lab.engine.checking.programs.running.process import Process
from descent_lab.engine.checking.programs.running.replayer import Replayer
from descent_lab.engine.checking.programs.source import Script, stored_in

_PASSES = 3
_MOST_CANDIDATES, _MOST_UNCERTAIN = 40, 4


@dataclass(frozen=True)
class Descent:
    """A loop that updates parameters."""

    replayer: Replayer
    certain: bool  # the parameters feed back into their own steps, or the student named them


def find_descents(
    process: Process, program: Script, entries: list[list[Any]], choice: LoopChoice | None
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
        passes = [entry["passes"][number] for entry in entries[number]]
        replayer = Replayer(process, program, number, passes.index(max(passes)), number)
        if descent := _examine(replayer, choice.names if choice else ()):
            found.append(Descent(_widened(descent.replayer, entries), descent.certain))
            if descent.certain:
                settled |= {loop for loop, _ in entries[number][0]["around"]}
    certain = [each for each in found if each.certain]
    return sorted(certain, key=lambda each: each.replayer.tick) or found[::-1][:_MOST_UNCERTAIN]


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
    # What the loop hands out, pass by pass, is no parameter.
    items = stored_in([getattr(replayer.program.loops[replayer.tick], "target", ast.Pass())])
    history = {v: values for v, values in histories(surveys).items() if v.path[0] not in items}
    ends = replayer.but(variables=tuple(history)).each_at_end()
    changed = [
        each
        for (each, values), end in zip(history.items(), ends, strict=True)
        if changes(values)
        or (end is not None and end.size == each.size and changes(np.array([values[0], end])))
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
    if tensors := tensor_parameters(replayer, surveys[0], history):
        moving = any(changes(history[each]) for each in tensors)
        found, others = (tensors, []) if moving else ([], tensors)
    else:
        summed = assigned_sums(replayer.program, traces[0])
        # What changes its size at once is a table that gains columns, unless it is updated.
        movers = [
            v for v in changed if len(history[v]) > 1 or v.last_name in summed or len(surveys) == 1
        ]
        movers = [each for each in movers if not counts(history[each])][:_MOST_CANDIDATES]
        found = parameters_among(replayer, movers, history, summed)
        others = updated_in_text(replayer, traces, history, found)
    variables = tuple(each for each in history if each in found or each in others)
    if not variables or in_turns([history[each] for each in variables]):
        return None
    return Descent(replayer.but(variables=variables), bool(found))


def _differentiates(replayer: Replayer, reply: dict[str, Any]) -> bool:
    """In a program that has tensors to train, a step asks for their gradients."""
    keys = [*reply["traces"][0], *reply["reached"]]
    nodes = [replayer.program.nodes.get(key, ast.Pass()) for key in keys]
    names = {called_name(each) or getattr(each, "attr", "") for each in nodes}
    return (
        bool(names & {"backward"} or "grad" in map(called_name, nodes))
        or "backward" not in replayer.program.text
    )
