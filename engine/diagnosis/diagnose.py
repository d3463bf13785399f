"""Puts the findings in order and sums the run up in one sentence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.descent.run import Run
from engine.diagnosis import rate, shape, stopping
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.finding import Finding

# Causes before their symptoms: the first one found is the one that the status line shows.
_CHECKS = (
    shape.stationary,
    shape.unbounded,
    rate.rate_too_large,
    rate.overshot_domain,
    shape.plateau,
    shape.ill_conditioned,
    rate.rate_too_small,
    rate.noisy,
    stopping.unreachable_target,
    stopping.stopped_early,
    rate.oscillating,
    shape.collinear,
)


@dataclass(frozen=True)
class Diagnosis:
    converged: bool
    outcome: str  # a word or two, for tables
    verdict: str
    findings: tuple[Finding, ...]

    @property
    def tone(self) -> Literal["good", "warning", "plain"]:
        if self.outcome in ("running", "step limit") and not self.findings:
            return "plain"
        return "good" if self.converged else "warning"


@np.errstate(all="ignore")
def diagnose(run: Run, step: int) -> Diagnosis:
    facts = Evidence(run, step)
    findings = tuple(finding for check in _CHECKS if (finding := check(facts)))
    return Diagnosis(
        facts.converged, outcome(run, step, facts.converged), _verdict(facts, findings), findings
    )


def outcome(run: Run, step: int, converged: bool) -> str:
    ending = run.ending_at(step)
    if converged or not ending:
        return "converged" if converged else "running"
    return {"stop-rule": "stopped short", "step-limit": "step limit"}.get(
        ending.status, ending.status
    )


def _verdict(facts: Evidence, findings: tuple[Finding, ...]) -> str:
    ending, problem = facts.ending, facts.problem
    if facts.converged:
        goal = "a local minimum" if not problem.bowl else "the minimum"
        if problem.bowl and problem.bowl.flat.size:
            goal = "a minimum"
        lead = f"Converged to {goal}; stopped because {ending.reason}" if ending else f"At {goal}"
    elif ending and ending.status == "diverged":
        lead = f"Diverged: {ending.reason}"
    elif ending:
        lead = f"Stopped, not at a minimum, because {ending.reason}"
    elif findings:
        return findings[0].headline
    else:
        lead = _progress(facts)
    return f"{lead}. {findings[0].headline}" if findings else f"{lead}."


def _progress(facts: Evidence) -> str:
    if len(facts.path) < 2:
        return "At the start"
    if facts.plan.batches:
        return "Following one batch at a time, so the loss may go up as well as down"
    if facts.path.loss[-1] > facts.path.loss[-2]:
        return "That step overshot, and the loss went up"
    return "Going downhill" if facts.path.loss[-1] < facts.path.loss[-2] else "The loss is level"
