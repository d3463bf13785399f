"""Gives the verdict on a whole program, once it has run."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from descent_lab.engine.checking.programs.choice import LoopChoice
from descent_lab.engine.checking.programs.discovery.descents import Descent, find_descents
from descent_lab.engine.checking.programs.fixes.edits import Edit, tidied
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.result import Debugged, Fix
from descent_lab.engine.checking.programs.running.process import Process, TooSlow
from descent_lab.engine.checking.programs.running.replayer import NOTHING
from descent_lab.engine.checking.programs.source import Script
from descent_lab.engine.checking.programs.verdicts import errors, idle_loops
from descent_lab.engine.checking.programs.verdicts.case import Case, LoopEnd
from descent_lab.engine.checking.programs.verdicts.checks import verdict
from descent_lab.engine.checking.programs.verdicts.judged import Judged

# What a diverging run raises in plain Python, where numpy would give inf or nan.
_OF_DIVERGENCE = re.compile(r"^(Overflow|FloatingPoint)Error|^ValueError: (math domain|expected a)")
_SEVERITY = ("mistake", "unknown", "settings", "correct")


class Decision(NamedTuple):
    """The result, and the descent that it is about if there is one."""

    result: Debugged
    case: Case | None = None
    judged: Judged | None = None


@np.errstate(all="ignore")
def decide(
    program: Script,
    process: Process,
    facts: dict[str, Any],
    choice: LoopChoice | None,
    limit: float,
) -> Decision:
    error = None if facts["timed_out"] else facts["error"]
    failure = errors.raised(program, process.python, error) if error else None
    may_be_a_symptom = error and _OF_DIVERGENCE.search(f"{error['kind']}: {error['message']}")
    if failure and not may_be_a_symptom:
        return Decision(failure)
    if used_up := idle_loops.used_up(program, facts):
        return Decision(used_up)
    if len(program.loops) != len(facts["entries"]):
        detail = "It ran, but its syntax is too new or too deeply nested for Descent Lab to follow."
        return Decision(failure or Debugged(program, "unknown", "It could not be decided", detail))
    descents = find_descents(process, program, facts["entries"], choice)
    cases = list(_judged(descents, facts))
    if not descents and choice and choice.names and not failure:
        detail = f"No loop that ran starts with numbers in {' or '.join(choice.names)}."
        return Decision(Debugged(program, "unknown", "The variables were not found", detail))
    if not cases:
        return Decision(failure or idle_loops.no_descent(program, limit, facts))
    case, judged = _worst(cases)
    result = _result(case, judged)
    if failure:
        if result.verdict not in ("mistake", "settings") or result.steps < 2:
            return Decision(failure)
        where = f" at {program.where(failure.line)}" if failure.line else ""
        result = replace(
            result, detail=f"{result.detail} It ended with {facts['error']['kind']}{where}."
        )
    return Decision(result, case, judged)


def _ending(descent: Descent, facts: dict[str, Any]) -> LoopEnd:
    replayer = descent.replayer
    entry = facts["entries"][replayer.outer][replayer.entry]
    steps, left_at = entry["passes"][replayer.tick], entry["left_at"]
    if replayer.tick == replayer.outer and left_at and steps:
        # A pass that is left before its update is no step.
        visits = replayer.ask(1, traced=NOTHING, visits=True)
        before, loop = visits["points"][:1], replayer.program.loops[replayer.tick]
        changed = [
            line
            for line, _, point in visits["visits"]
            if [point] != before and loop.lineno <= line <= loop.end_lineno
        ]
        steps -= bool(changed and left_at < changed[0])
    timed_out = facts["timed_out"] and not entry["finished"]
    return LoopEnd(replayer.at_end(), steps, left_at, timed_out)


def _judged(descents: list[Descent], facts: dict[str, Any]) -> Iterator[tuple[Case, Judged]]:
    """Each that has a verdict, up to the first mistake."""
    for descent in descents:
        judged = verdict(case := Case(descent, _ending(descent, facts)))
        if judged.verdict in ("mistake", "unknown"):
            yield case, judged
        elif descent.certain and judged.verdict != "no-descent":
            yield _of_every_run(case, judged, facts)
        if judged.verdict == "mistake":
            return


def _of_every_run(case: Case, judged: Judged, facts: dict[str, Any]) -> tuple[Case, Judged]:
    """A loop that is run at several rates is right if it arrives with any, and says so."""
    replayer, end, runs = case.study.replayer, case.ending.point, {judged.verdict: (case, judged)}
    with suppress(TooSlow):
        for entry in range(len(facts["entries"][replayer.outer])):
            other = Descent(replayer.but(entry=entry), True)
            if entry == replayer.entry or (ending := _ending(other, facts)).point is None:
                continue
            if (
                judged.verdict == "correct"
                and end is not None
                and np.allclose(ending.point, end, 0.01)
            ):
                continue
            found = verdict(run := Case(other, ending))
            runs.setdefault(found.verdict, (run, found))
            if {"correct", "settings"} <= {*runs}:
                (case, judged), (failed, why) = runs["correct"], runs["settings"]
                good, bad = (each.study.replayer.entry + 1 for each in (case, failed))
                more = f"That is run {good} of the loop. Run {bad} goes wrong: {_cause(why)}"
                return case, replace(judged, detail=f"{judged.detail} {more}")
    return case, judged


def _cause(judged: Judged) -> str:
    headline = judged.findings[0].headline
    return headline.replace("The ", "the ", 1) if headline.startswith("The ") else headline


def _worst(cases: list[tuple[Case, Judged]]) -> tuple[Case, Judged]:
    """Of several loops, the verdict says which it is about, unless that gives a mistake away."""
    case, judged = min(cases, key=lambda pair: _SEVERITY.index(pair[1].verdict))
    if len(cases) == 1 or judged.verdict == "mistake":
        return case, judged

    def loop_of(case: Case) -> str:
        return f"loop at {case.study.program.where(case.study.loops[-1].lineno)}"

    more = f"That is the {loop_of(case)}."
    if right := [c for c, j in cases if j.verdict == "correct" and c is not case]:
        others = f"other {len(right)} are" if len(right) == len(cases) - 1 > 1 else ""
        more += f" The {others or f'{loop_of(right[0])} is'} right."
    return case, replace(judged, detail=f"{judged.detail} {more}")


def _shared_lines(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _fix(program: Script, edit: Edit) -> Fix:
    old, new = program.lines, tidied(edit, program.text).split("\n")
    # Matching is slow on a long text, so the lines before the edit and after it are left out.
    same = _shared_lines(old, new)
    after = _shared_lines(old[same:][::-1], new[same:][::-1])
    old, new = old[same : len(old) - after], new[same : len(new) - after]
    removed: list[tuple[int, str]] = []
    added: list[tuple[int, str]] = []
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            removed += enumerate(old[a:b], same + a + 1)
            added += enumerate(new[c:d], same + c + 1)
    return Fix(tuple(removed), tuple(added))


def _result(case: Case, judged: Judged) -> Debugged:
    study, ending = case.study, case.ending
    return Debugged(
        study.program,
        judged.verdict,
        judged.headline,
        judged.detail,
        judged.node.lineno if judged.node else None,
        span(judged.node) if judged.node else None,
        judged.note if judged.node else "",
        _fix(study.program, judged.fix) if judged.fix else None,
        tuple(study.replayer.labels),
        judged.wrong,
        () if ending.point is None else tuple(ending.point.tolist()),
        ending.steps,
        judged.findings,
    )
