"""Judges how a run with right steps ended."""

import ast
from dataclasses import replace

import numpy as np

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.checking.programs.evidence.arrival import Arrival, Field, plain_finding
from descent_lab.engine.checking.programs.evidence.references import Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.fixes import stopping
from descent_lab.engine.checking.programs.source import last_name, stored_in
from descent_lab.engine.checking.programs.verdicts import structure
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.checking.programs.verdicts.wording import (
    described,
    method,
    mistake,
    unknown,
)
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.diagnosis.finding import Finding
from descent_lab.engine.runs.run import Run

_SECONDS = 0.3  # for the engine to repeat the run


def of_ending(case: Case, fitted: Fitted) -> Judged:
    study, ending, reference = case.study, case.ending, fitted.reference
    came = case.arrival(fitted)
    right = Judged("correct", "", "", reference=reference, fitted=fitted)
    steps = f"The steps are right for {method(fitted)} on {described(reference)}."
    if not fitted.rate:
        steps = f"The gradient of {described(reference)} is right, and the rule is your own."
    taken = counted(ending.steps, "step")
    if ending.timed_out:
        if isinstance(study.loops[-1], ast.While) and came.is_close:
            detail = f"{steps} They have reached the minimum, but the loop goes on."
            test = stopping.unmet_test(study)
            note = "this never ends the loop" if test else ""
            return replace(
                right,
                verdict="mistake",
                headline="The loop never ends",
                detail=detail,
                node=getattr(test, "test", test),
                note=note,
            )
        if came.is_close:
            return replace(
                right,
                headline="The descent is right",
                detail=f"{steps} It was stopped for time after {taken}, at the minimum.",
            )
    test = None if ending.timed_out else stopping.stop_test(study, ending.left_at)
    if test and not came.is_close and not came.has_diverged:
        edit = stopping.fix_stop(
            study, test, ending.steps, lambda end: case.arrival(fitted, end).is_close
        )
        if edit or ending.steps <= 1:
            detail = f"{steps} But the loop ends after {taken}, far from the minimum."
            node, note = (
                (edit.node, edit.note) if edit else (test.test, "this ends the loop at once")
            )
            return replace(
                right,
                verdict="mistake",
                headline="The loop stops too soon",
                detail=detail,
                node=node,
                note=note,
                fix=edit,
            )
    findings = _findings(case, fitted, came, bool(test))
    if not findings:
        close = "It ends at or near the minimum." if np.isfinite(came.steepest) else ""
        if isinstance(reference, Field):
            steps = (
                "It has no cost to check the derivative against, but its steps follow that "
                "derivative."
            )
        return replace(right, headline="The descent is right", detail=f"{steps} {close}".strip())
    if isinstance(reference, Field) and came.has_diverged and came.steepest < 0:
        return _of_bare_ascent(case)
    if not came.has_diverged and not came.is_close and (node := structure.compounding_rate(study)):
        detail = "The schedule is applied to the last step's rate, not the first, so it compounds."
        note = "this should start from the first rate each time"
        return replace(
            right,
            verdict="mistake",
            headline="The rate dies away",
            detail=detail,
            node=node,
            note=note,
        )
    if _should_have_arrived(case, fitted, came):
        return unknown(
            (
                f"{steps} At this rate they should reach the minimum, yet the run ends far from "
                "it, so something changes later on."
            ),
            reference,
            fitted,
        )
    if judged := _of_scale(case, fitted, came):
        return judged
    headline = findings[0].headline.rstrip(".")
    return replace(
        right,
        verdict="settings",
        headline=f"The code is right. {headline}",
        detail=findings[0].detail,
        findings=findings,
    )


def _should_have_arrived(case: Case, fitted: Fitted, came: Arrival) -> bool:
    is_steady = fitted.optimizer == "gd" and not fitted.variation and case.study.replayer.size < 20
    is_quadratic = getattr(fitted.reference, "cost", "") == "half-mse"
    contraction = fitted.rate * came.steepest / came.condition * case.ending.steps
    rates = {last_name(each.rate) for each in case.study.updates}
    stored = stored_in(case.study.statements)
    return (
        is_steady
        and is_quadratic
        and not rates & stored
        and contraction > 10
        and fitted.rate * came.steepest < 0.1
    )


def _of_bare_ascent(case: Case) -> Judged:
    update = case.study.updates[0].node if case.study.updates else None
    return Judged(
        "mistake" if update else "unknown",
        "The steps lead away from where the derivative is zero",
        (
            "Each step moves further from it, at any rate, as if the derivative were added and "
            "not subtracted."
        ),
        update,
        "check the sign here and in the derivative",
    )


def _of_scale(case: Case, fitted: Fitted, came: Arrival) -> Judged | None:
    """The run fails because the gradient is a sum where the cost is a mean, or the like."""
    standard, study = fitted.reference, case.study
    if not isinstance(standard, Standard) or standard.is_batched or fitted.optimizer != "gd":
        return None
    rates, rows = study.clues.rates, len(standard.y)
    factors = [
        k.factor
        for c in case.costs.claimed
        if (k := case.recognised(c.reference.values(case.samples), standard))
    ]
    usual = np.array([0.5, 1, 2]) * (factors[0] if factors else 1)
    if not rates or rows < 5:
        return None
    scale = fitted.rate / rates[0]
    odd = [rows**2, 1 / rows, *([rows] if factors else [])]
    odd += [scale / usual[1]] if study.nudges and scale < 1e-3 else []
    if np.isclose(scale, usual, 1e-3, 0).any() or not any(
        np.isclose(scale, usual * each, 1e-3, 0).any() for each in odd
    ):
        return None
    if not came.has_diverged and scale > 2 / rows:
        return None
    found = case.search(
        [[standard]], accepts=lambda found: np.isclose(found.rate / rates[0], usual, 1e-3, 0).any()
    )
    if not found or (
        came.has_diverged
        and case.arrival(found.fitted, found.replayer.walk(40).points[-1]).has_diverged
    ):
        return None
    times = fitted.rate / found.fitted.rate
    size = f"{show(max(times, 1 / times), 3)} times too {'large' if times > 1 else 'small'}"
    detail = (
        f"Its direction is right, but it is not the mean over the {rows} rows, so the run fails "
        "at this rate."
    )
    return replace(mistake(case, found), headline=f"The gradient is {size}", detail=detail)


def _findings(case: Case, fitted: Fitted, came: Arrival, was_stopped: bool) -> tuple[Finding, ...]:
    is_classifier = getattr(fitted.reference, "model", "") == "logistic"
    if came.is_close and not is_classifier:
        return ()
    found: tuple[Finding, ...] = ()
    if restated := case.restated(fitted.reference, fitted):
        settings, clues = restated.settings, case.study.clues
        # Our findings quote the rate, so it must be the program's own number, not a multiple.
        is_written = np.isclose([*clues.numbers, *clues.rates], settings.rate or 0, 1e-4, 0).any()
        is_repeated = restated.is_same_run and is_written and not came.is_close
        run = Run(settings if is_repeated else settings.but(steps=min(settings.steps, 200)))
        found = diagnose(run.finish(_SECONDS), run.last).findings
        if not is_repeated or not run.ending:
            found = tuple(each for each in found if each.id == "separable")
        found = tuple(each for each in found if each.id not in ("labels-as-numbers", "collinear"))
    if found or came.is_close:
        return found
    return (plain_finding(came, case.ending.steps, fitted.rate or np.nan, was_stopped),)
