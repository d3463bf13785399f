"""What debugging a program found."""

from dataclasses import dataclass
from typing import Literal

from descent_lab.engine.checking.programs.probe.syntax import Span
from descent_lab.engine.checking.programs.source import Script
from descent_lab.engine.diagnosis.finding import Finding

Verdict = Literal["correct", "settings", "mistake", "error", "no-descent", "unknown"]


@dataclass(frozen=True)
class Fix:
    """An edit that was tried, and that worked."""

    removed: tuple[tuple[int, str], ...]  # lines of the program, with their numbers
    added: tuple[tuple[int, str], ...]  # lines of the edited program


@dataclass(frozen=True, eq=False)
class Debugged:
    """Help comes in stages: the headline and detail, then the line and its note, then the fix."""

    program: Script
    verdict: Verdict
    headline: str
    detail: str
    line: int | None = None  # in the program's whole text
    mark: Span | None = None  # the part of the line that is meant
    note: str = ""  # what is wrong there
    fix: Fix | None = None
    parameters: tuple[str, ...] = ()
    wrong: tuple[int, ...] = ()  # the parameters whose steps are wrong
    theta: tuple[float, ...] = ()  # as the real run left them
    steps: int = 0
    findings: tuple[Finding, ...] = ()
    python: str = ""
    output: str = ""  # the end of what it printed
