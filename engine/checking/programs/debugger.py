"""Runs a student's program once, and gives the verdict."""

import math
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING, Self

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.base.numerals import parse_number
from descent_lab.engine.checking.programs.choice import LoopChoice, watched
from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.checking.programs.running.interpreters import choose_python
from descent_lab.engine.checking.programs.running.process import Ended, Process, TooSlow
from descent_lab.engine.checking.programs.source import Script
from descent_lab.engine.checking.programs.verdicts import errors

if TYPE_CHECKING:
    from descent_lab.engine.checking.programs.verdicts.case import Case
    from descent_lab.engine.checking.programs.verdicts.judged import Judged

TIME_LIMIT = 20.0  # seconds from the start of the first loop
_BEFORE_THE_LOOP = 120.0  # for imports and reading the data
_JUDGING = 30.0
_TOO_LARGE = "Trying out its steps takes too much time or memory. Debug it with less data or code."
_TOO_DEEP = "One of its expressions has too many parts to follow. Split it over several statements."


def parse_time_limit(text: str) -> float:
    if not 0 < (limit := parse_number(text, "time limit")) <= 86_400:
        raise InputError("The time limit must be above 0 seconds, and at most a day.")
    return limit


class Debugger:
    """Nothing runs until `run`. Its methods block, but `close` may be called from any thread."""

    def __init__(
        self,
        program: Script,
        python: str | None = None,
        choice: LoopChoice | None = None,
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

    def run(self) -> Debugged:
        python = choose_python(self.program, self._python)
        self._process = process = Process(self.program, python, self._limit)
        if self._closed:
            process.close()
            raise Cancelled
        # numpy and the engine load while the program runs.
        from descent_lab.engine.checking.programs.verdicts.decision import decide

        try:
            facts = process.reply(self._limit + _BEFORE_THE_LOOP)
            self.ran_until = perf_counter()
            process.deadline = self.ran_until + _JUDGING
            try:
                result, self.case, self.judged = decide(
                    self.program, process, facts, self._choice, self._limit
                )
            except (TooSlow, MemoryError, RecursionError) as error:
                detail = _TOO_DEEP if isinstance(error, RecursionError) else _TOO_LARGE
                result = Debugged(self.program, "unknown", "It could not be decided", detail)
            process.deadline = math.inf
            return replace(result, python=python, output=facts["output"])
        except Ended as ended:
            return replace(errors.died(self.program, python, ended.status), python=python)
