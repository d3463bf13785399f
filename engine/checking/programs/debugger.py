"""Runs a student's program once, and gives the verdict."""

import difflib
import math
from dataclasses import replace
from time import perf_counter
from typing import Any, Self

import numpy as np

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.base.numerals import parse_number
from descent_lab.engine.checking.programs import errors, idle_loops
from descent_lab.engine.checking.programs.case import Case, Ending
from descent_lab.engine.checking.programs.discovery import Choice, Descent, find_descents, watched
from descent_lab.engine.checking.programs.edits import Edit, tidied
from descent_lab.engine.checking.programs.fault import Judged
from descent_lab.engine.checking.programs.interpreters import choose_python
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.process import Ended, Process, TooSlow
from descent_lab.engine.checking.programs.result import Debugged, Fix
from descent_lab.engine.checking.programs.source import Program
from descent_lab.engine.checking.programs.verdict import verdict

TIME_LIMIT = 20.0  # seconds from the start of the first loop
_BEFORE_THE_LOOP = 120.0  # for imports and reading the data
_JUDGING = 30.0
_MOST_DESCENTS = 4
# What a diverging run raises in plain Python, where numpy would give inf or nan.
_OF_DIVERGENCE = ("OverflowError", "FloatingPointError")
_SEVERITY = ("mistake", "unknown", "correct", "settings")


def parse_time_limit(text: str) -> float:
    if not 0 < (limit := parse_number(text, "time limit")) <= 86_400:
        raise InputError("The time limit must be above 0 seconds, and at most a day.")
    return limit


class Debugger:
    """Nothing runs until `run`. Its methods block, but `close` may be called from any thread."""

    def __init__(
        self,
        program: Program,
        python: str | None = None,
        choice: Choice | None = None,
        limit: float = TIME_LIMIT,
    ) -> None:
        self.program, self._python, self._limit = program, python, limit
        self._choice = choice or watched(program)
        self._process: Process | None = None
        self._closed = False
        self.ran_until = perf_counter()  # when the real run ended, and the replays began
        self.case: Case | None = None
        self.judged: Judged | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the program's process. A call that is under way raises Cancelled."""
        self._closed = True
        if self._process:
            self._process.close()

    @np.errstate(all="ignore")
    def run(self) -> Debugged:
        python = choose_python(self.program, self._python)
        self._process = process = Process(self.program, python, self._limit)
        if self._closed:
            process.close()
            raise Cancelled
        try:
            facts = process.reply(self._limit + _BEFORE_THE_LOOP)
            self.ran_until = perf_counter()
            process.deadline = self.ran_until + _JUDGING
            try:
                result = self._decide(process, facts)
            except TooSlow:
                detail = (
                    "Its steps are too slow to try out. Give it fewer rows, and debug it again."
                )
                result = Debugged(self.program, "unknown", "It could not be decided", detail)
            process.deadline = math.inf
            return replace(result, python=python, output=facts["output"])
        except Ended as ended:
            return replace(errors.died(self.program, python, ended.status), python=python)

    def _decide(self, process: Process, facts: dict[str, Any]) -> Debugged:
        program, error = self.program, None if facts["timed_out"] else facts["error"]
        failure = errors.raised(program, process.python, error) if error else None
        may_be_a_symptom = error and (
            error["kind"] in _OF_DIVERGENCE
            or "math domain" in error["message"]
            or "expected a" in error["message"]
        )
        if failure and not may_be_a_symptom:
            return failure
        if used_up := idle_loops.used_up(program, facts):
            return used_up
        descents = (
            find_descents(process, program, facts["entries"], self._choice)
            if len(program.loops) == len(facts["entries"])
            else []
        )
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
        if not descents and self._choice and self._choice.names and not failure:
            detail = f"No loop that ran starts with numbers in {' or '.join(self._choice.names)}."
            return Debugged(program, "unknown", "The variables were not found", detail)
        if not cases:
            return failure or idle_loops.no_descent(program, self._limit, facts)
        self.case, self.judged = min(cases, key=lambda pair: _SEVERITY.index(pair[1].verdict))
        result = _result(self.case, self.judged)
        if failure:
            if result.verdict not in ("mistake", "settings") or result.steps < 2:
                return failure
            where = f" at {program.where(failure.line)}" if failure.line else ""
            return replace(
                result, detail=f"{result.detail} It ended with {facts['error']['kind']}{where}."
            )
        return result


def _ending(descent: Descent, facts: dict[str, Any]) -> Ending:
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
    return Ending(replayer.at_end(), steps, left_at, timed_out)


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


def _fix(program: Program, edit: Edit) -> Fix:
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
