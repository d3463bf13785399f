"""Puts the findings in order and sums the run up in one sentence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from descent_lab.engine.diagnosis import (
    conditioning,
    features,
    model_choice,
    observed,
    oscillation,
    rate,
    saddles_and_plateaus,
    stopping,
)
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Finding
from descent_lab.engine.runs.history import History

Tone = Literal["good", "warning", "plain"]

# Causes before their symptoms: the first one found is the one that the status line shows.
_CHECKS = (
    saddles_and_plateaus.stationary,
    saddles_and_plateaus.uphill,
    saddles_and_plateaus.unbounded,
    rate.rate_too_large,
    rate.left_domain,
    saddles_and_plateaus.plateau,
    conditioning.ill_conditioned,
    rate.rate_too_small,
    oscillation.noisy,
    stopping.unreachable_target,
    stopping.stopped_early,
    oscillation.oscillating,
    oscillation.cycle,
)

# For runs that curvature does not foretell.
_WITHOUT_THEORY = (
    observed.undefined_rule,
    observed.at_an_edge,
    saddles_and_plateaus.stationary,
    observed.uphill,
    saddles_and_plateaus.unbounded,
    lambda facts: rate.beyond_the_limit(facts) or observed.soaring(facts),
    rate.left_domain,
    observed.noisy,
    saddles_and_plateaus.plateau,
    stopping.unreachable_target,
    stopping.stopped_early,
    lambda facts: oscillation.cycle(facts) or observed.to_and_fro(facts),
)

_OF_THE_MODEL = (model_choice.labels_as_numbers, features.collinear)
_OF_SLOWNESS = ("ill-conditioned", "rate-too-small", "plateau", "out-of-steps")
_OF_FAILURE = ("rate-too-large", "soaring", "uphill", "rule-undefined")
_OUTCOMES = {"cycle": "cycling", "jitter": "jittering", "no-minimum": "no minimum"}
_OF_THE_LONG_RUN = ("ill-conditioned", "unreachable-target")


@dataclass(frozen=True)
class Diagnosis:
    """All that is said about one step of a run."""

    converged: bool
    outcome: str  # a word or two, for tables
    verdict: str
    findings: tuple[Finding, ...]
    tone: Tone


@np.errstate(all="ignore")
def diagnose(run: History, step: int) -> Diagnosis:
    facts = Evidence(run, step)
    checks = _CHECKS if facts.follows_theory else _WITHOUT_THEORY
    findings = tuple(finding for check in checks if (finding := check(facts)))
    if decaying := observed.weight_decay(facts):
        findings = (decaying, *(each for each in findings if each.id not in _OF_SLOWNESS))
    if _falling_fast(facts, run):
        findings = tuple(finding for finding in findings if finding.id not in _OF_THE_LONG_RUN)
    if separable := model_choice.separable(facts):  # with no minimum, no rate is too slow
        findings = (separable, *(each for each in findings if each.id in _OF_FAILURE))
    on_purpose = facts.ending and facts.ending.rule == "patience"
    if facts.ending and not (facts.converged or findings or on_purpose):
        findings = (stopping.unexplained(facts),)
    if (overfitting := model_choice.overfitting(facts)) or on_purpose:  # haste would not help
        findings = tuple(each for each in findings if each.id not in _OF_SLOWNESS)
    findings += (overfitting,) if overfitting else ()
    findings += tuple(finding for check in _OF_THE_MODEL if (finding := check(facts)))
    word, arrived = _outcome(facts), _arrived(facts)
    # A run that was meant to be short has done nothing wrong.
    faults = [finding for finding in findings if finding.id != "out-of-steps"]
    calm = word in ("running", "step limit", "converged") and not faults
    tone: Tone = "good" if arrived else "plain" if calm else "warning"
    return Diagnosis(facts.converged, word, _verdict(facts, findings, arrived), findings, tone)


def _falling_fast(facts: Evidence, run: History) -> bool:
    """While the steps are still making headway, talk of slowness would contradict the plots."""
    quadratic = facts.problem.quadratic
    if facts.ending or not quadratic or not facts.step or facts.plan.is_noisy:
        return False
    before, now = run.steps(facts.step - 1, facts.step).loss - quadratic.lowest_loss
    return bool(len(facts.plan.equations.state) == 1 and now < 0.99 * before)


@np.errstate(all="ignore")
def outcome(run: History, step: int, converged: bool) -> str:
    """`Diagnosis.outcome`, without the cost of the findings."""
    if converged or not run.ending_at(step):
        return "converged" if converged else "running"
    return _outcome(Evidence(run, step))


def _outcome(facts: Evidence) -> str:
    if facts.converged or not facts.ending:
        return "converged" if facts.converged else "running"
    if facts.broke_down:
        return facts.ending.status
    if facts.cause in _OUTCOMES:
        return _OUTCOMES[facts.cause]
    if facts.ending.rule == "patience":
        return "stopped early"
    if facts.cause == "step-limit":
        return "diverging" if facts.diverging else "unbounded" if facts.unbounded else "step limit"
    return "stopped short"


def _verdict(facts: Evidence, findings: tuple[Finding, ...], arrived: bool) -> str:
    ending, headlines = facts.ending, [finding.headline for finding in findings[:1]]
    if facts.converged and _in_passing(facts):
        lead = f"On {_goal(facts)} only in passing: the next step jumps away again."
        lead += f" Stopped because {ending.reason}." if ending else ""
    elif ending and facts.converged:
        lead = f"Converged to {_goal(facts)}; stopped because {ending.reason}."
    elif ending and facts.cause == "step-limit" and facts.diverging:
        lead = f"Diverging when {ending.reason}."
    elif ending and ending.rule == "patience":
        lead = f"Stopped early, because {ending.reason}."
    elif facts.cause == "settled":
        lead = "Not converged: the point has stopped moving."
    elif ending:
        lead = f"{'Diverged' if ending.status == 'diverged' else 'Not converged'}: {ending.reason}."
    elif arrived:
        lead = f"At {_goal(facts)}."
    else:
        return headlines[0] if headlines else _progress(facts)
    return " ".join([lead, *headlines])


def _goal(facts: Evidence) -> str:
    if not (quadratic := facts.problem.quadratic):
        if not (fit := facts.problem.fit) or not fit.is_convex:
            return "a local minimum"
        ties = fit.optimum(facts.plan.start).flat.shape[1] > len(fit.fixed)
        return "a minimum" if ties or fit.lasso or fit.cost.smoothed else "the minimum"
    return "a minimum" if quadratic.flat.size else "the minimum"


def _in_passing(facts: Evidence) -> bool:
    """As on |x|, where a fixed rate lands on the minimum and leaves it by turns."""
    plan = facts.plan
    # Until the run ends, a swing through the minimum is not worth a change of sentence.
    if plan.batches or ((len(plan.equations.state) > 1 or plan.is_noisy) and not facts.ending):
        return False
    return bool(
        (facts.problem.tolerances(facts.point, facts.ahead - facts.point, plan.start) > 4).any()
    )


def _arrived(facts: Evidence) -> bool:
    """At a minimum, and not merely swinging or jittering through it."""
    if facts.converged and _in_passing(facts):
        return False
    plan = facts.plan
    memoryless = len(plan.equations.state) == 1 and not plan.is_noisy and facts.follows_theory
    if not facts.converged or facts.ending or memoryless:
        return facts.converged
    wanderings = facts.trend.late.points - facts.point
    return bool(plan.problem.tolerances(facts.point, wanderings, plan.start).max() <= 1)


def _progress(facts: Evidence) -> str:
    trend = facts.trend
    if facts.step == 0:
        return "At the start."
    if facts.plan.batches:
        return "Following one batch at a time, so the loss may go up as well as down."
    if facts.settings.noise:
        return "There is noise on the gradient, so the loss may go up as well as down."
    if facts.plan.rule.momentum and trend.has_risen:
        return "Momentum carries the point on uphill, so the loss rises at times."
    if trend.rises:
        return "Some steps have raised the loss."
    if not trend.age:
        return "Carrying on at the new rate."
    if facts.step < facts.settings.warmup:
        return "Warming up: the rate is still rising."
    return "Going downhill." if trend.loss < trend.late.loss[0] else "The loss is level."
