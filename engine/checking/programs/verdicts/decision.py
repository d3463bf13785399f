"""Gives the verdict on a whole program, once it has run."""

import difflib
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from descent_lab.engine.checking.programs.choice import LoopChoice
from descent_lab.engine.checking.programs.discovery.descents import Descent, find_descents
from descent_lab.engine.checking.programs.fixes.edits import Edit, tidied
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.result import Debugged, Fix
from descent_lab.engine.checking.programs.running.process import Process
from descent_lab.engine.checking.programs.source import Script
from descent_lab.engine.checking.programs.verdicts import errors, idle_loops
from descent_lab.engine.checking.programs.verdicts.case import Case, LoopEnd
from descent_lab.engine.checking.programs.verdicts.checks import verdict
from descent_lab.engine.checking.programs.verdicts.judged import Judged

_MOST_DESCENTS = 4
# What a diverging run raises in plain Python, where numpy would give inf or nan.
_OF_DIVERGENCE = re.compile(r"^(Overflow|FloatingPoint)Error|^ValueError: (math domain|expected a)")
_SEVERITY = ("mistake", "unknown", "correct", "settings")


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
        detail = "It ran, but it uses syntax that is newer than Descent Lab's own Python can read."
        return Decision(failure or Debugged(program, "unknown", "It could not be decided", detail))
    descents = find_descents(process, program, facts["entries"], choice)
    cases = []
    for descent in descents[:_MOST_DESCENTS]:
        case = Case(descent, _ending(descent, facts))
        judged = verdict(case)
        if judged.verdict == "settings" and descent.certain:
            case, judged = _best_entry(descent, facts) or (case, judged)
        if judged.verdict in ("mistake", "unknown") or (
            descent.certain and judged.verdict != "no-descent"
        ):
            cases.append((case, judged))
    if not descents and choice and choice.names and not failure:
        detail = f"No loop that ran starts with numbers in {' or '.join(choice.names)}."
        return Decision(Debugged(program, "unknown", "The variables were not found", detail))
    if not cases:
        return Decision(failure or idle_loops.no_descent(program, limit, facts))
    case, judged = min(cases, key=lambda pair: _SEVERITY.index(pair[1].verdict))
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
        visits = replayer.ask(1, traced=((0, -1, 0, 0),), visits=True)
        before, loop = visits["points"][:1], replayer.program.loops[replayer.tick]
        changed = [
            line
            for line, _, point in visits["visits"]
            if [point] != before and loop.lineno <= line <= loop.end_lineno
        ]
        steps -= bool(changed and left_at < changed[0])
    timed_out = facts["timed_out"] and not entry["finished"]
    return LoopEnd(replayer.at_end(), steps, left_at, timed_out)


def _best_entry(descent: Descent, facts: dict[str, Any]) -> tuple[Case, Judged] | None:
    """A program that compares several rates is right if it arrives with any of them."""
    replayer = descent.replayer
    for entry in range(len(facts["entries"][replayer.outer])):
        if entry != replayer.entry:
            other = Descent(replayer.but(entry=entry), True)
            if (judged := verdict(case := Case(other, _ending(other, facts)))).verdict == "correct":
                detail = (
                    f"{judged.detail} The loop is run more than once, and not every run arrives."
                )
                return case, replace(judged, detail=detail)
    return None


def _fix(program: Script, edit: Edit) -> Fix:
    old, new = program.lines, tidied(edit, program.text).split("\n")
    removed, added = [], []
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            removed += [(line + 1, old[line]) for line in range(a, b)]
            added += [(line + 1, new[line]) for line in range(c, d)]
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
