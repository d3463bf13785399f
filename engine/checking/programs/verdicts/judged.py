"""What is said about a program, before it is put with the facts of the run."""

from dataclasses import dataclass
from typing import Any

from descent_lab.engine.checking.programs.evidence.references import Reference
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.fixes.edits import Edit
from descent_lab.engine.checking.programs.result import Verdict
from descent_lab.engine.diagnosis.finding import Finding


@dataclass(frozen=True, eq=False)
class Judged:
    """The verdict on one descent."""

    verdict: Verdict
    headline: str  # it names no line, as help comes in stages
    detail: str  # nor does this
    node: Any = None  # where the mistake is
    note: str = ""  # what is wrong there
    fix: Edit | None = None  # tried, and found to work
    reference: Reference | None = None  # the cost that the steps follow, or should
    fitted: Fitted | None = None  # the right rule and rate
    wrong: tuple[int, ...] = ()  # the parameters whose steps are wrong
    findings: tuple[Finding, ...] = ()
