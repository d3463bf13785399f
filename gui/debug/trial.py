"""A program as it was read, and what one run of it has shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Literal

from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.checking.programs.showing.inspection import Inspection, Step
from descent_lab.engine.checking.programs.source import Script, read_program
from descent_lab.engine.diagnosis.finding import Cure
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.session.program_view import ProgramView
from descent_lab.gui.debug.colouring import Line, coloured_lines

Phase = Literal["asking", "running", "cancelled", "failed", "judged"]


class Help(IntEnum):
    """How much of a mistake has been given away."""

    PARAMETER = 0
    LINE = 1
    FIX = 2


@dataclass(frozen=True, eq=False)
class Listing:
    """A program that has been read, and not run."""

    program: Script
    lines: list[Line]

    @staticmethod
    def read(path: Path) -> "Listing":
        program = read_program(path)
        _ = program.loops
        return Listing(program, coloured_lines(program.text))


@dataclass(eq=False)
class Trial:
    """One run of the program, and all that has been found out about it since."""

    phase: Phase = "asking"
    result: Debugged | None = None
    trouble: str = ""  # why it could not be run, or replayed
    inspection: Inspection | None = None
    cures: list[Cure | None] | None = None
    view: ProgramView | None = None
    fixed: ProgramView | None = None
    steps: dict[int, Step | None] = field(default_factory=dict)
    done: set[str] = field(default_factory=set)  # work that is tried only once
    rate: float | None = None  # that is wanted, in place of the program's own
    help: Help = Help.PARAMETER
    parameter: int = 0  # the one whose numbers are worked
    visit: int | None = None  # the statement that has just run, while going line by line
    cursor: int = 0
    hit: Condition | None = None
    refitting: bool = False
    is_large = False

    @property
    def end(self) -> int:
        return self.view.record.last if self.view else 0

    @property
    def at_end(self) -> bool:
        return self.cursor >= self.end

    @property
    def is_replaying(self) -> bool:
        """It has a loop, whose path is not yet known."""
        return bool(self.result and self.result.parameters and not (self.view or self.trouble))

    @property
    def shown(self) -> int:
        """The step whose values are wanted: at the end, the last that was taken."""
        return min(self.cursor, max(self.end - 1, 0))

    def armed(self) -> list[Condition]:
        return []

    def advance(self, target: int, seconds: float = 0, watch: Sequence[Condition] = ()) -> None:
        self.cursor, self.visit = min(max(target, 0), self.end), None
