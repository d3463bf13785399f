"""Judges steps that follow no known rule on any cost."""

import ast
from collections.abc import Sequence

import numpy as np

from descent_lab.engine.checking.programs import blame
from descent_lab.engine.checking.programs.arrival import Field
from descent_lab.engine.checking.programs.case import BY_DESIGN, MOST_STANDARDS, Case
from descent_lab.engine.checking.programs.end_check import of_ending
from descent_lab.engine.checking.programs.fault import Judged
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.references import Reference
from descent_lab.engine.checking.programs.rule_fit import Fitted
from descent_lab.engine.checking.programs.search import (
    Found,
    Search,
    per_epoch,
    ranked,
    statement_edits,
)
from descent_lab.engine.checking.programs.wording import (
    about,
    mistake,
    unknown,
    wrong_parameters,
)


def by_design(case: Case) -> Fitted | None:
    """The gradient is right, and is then clipped, normalised or searched along on purpose."""
    study = case.study
    divides = any(
        isinstance(each, ast.BinOp)
        and isinstance(each.op, ast.Div)
        and span(each.left) in study.varying
        and span(each.right) in study.varying
        for each in study.used
    )
    by_part = bool(study.calls & BY_DESIGN - {"sqrt", "norm", "hypot"}) or case.branches
    if not (by_part or divides or study.calls & BY_DESIGN) or len(study.points) < 3:
        return None
    for reference in [each for group in case.targets for each in group][:MOST_STANDARDS]:
        steps, gradients = blame.observed(study, reference)
        slopes = np.nansum(steps.moves * gradients, axis=1)
        if not len(slopes) or not slopes[0] < 0 or not (slopes <= 0).all():
            continue
        lengths = np.linalg.norm(steps.moves, axis=1) * np.linalg.norm(gradients, axis=1)
        is_along = np.allclose(-slopes, lengths, 1e-7, 0)
        if is_along or (by_part and not study.clues.is_adaptive):
            holds = study.is_torch or len(blame.holds_gradient(study, reference))
            if (
                holds
                and (study.replayer.size > 1 or not study.clues.is_adaptive)
                and not blame.named_mistake(study, reference)
            ):
                return Fitted(reference, variation="a step length of its own choosing")
    return None


def of_steps(case: Case, targets: Sequence[Sequence[Reference]], is_sure: bool = False) -> Judged:
    study = case.study
    nearest = case.nearest(targets)
    if not nearest:
        return unknown("No cost or data was found to check its steps against.")
    wrong = wrong_parameters(case, nearest)
    suspects = blame.suspects(study, nearest, wrong) if study.measured.count else []
    shifts = dict.fromkeys(blame.lines_of_right_parameters(study, wrong) if wrong else (), 2.0)
    shifts |= {each.lineno: -1.5 for each in suspects} | {
        each.lineno: -2.5 for each in suspects[:1]
    }
    known = blame.named_mistake(study, nearest)
    is_usual = not (study.calls & BY_DESIGN or case.branches) or study.has_moments
    has_arrived = case.certain and case.arrival(Fitted(nearest)).is_close
    holds = study.is_torch or bool(len(blame.holds_gradient(study, nearest)))
    if case.branches and has_arrived and holds and not is_sure:
        return of_ending(case, Fitted(nearest, variation="a rule of its own"))
    found = _across_epochs(case) or case.search(targets, shifts)
    if found and not found.edit.may_simplify:
        return mistake(case, found)
    is_sure = is_sure or bool(known)
    is_sure |= bool(
        case.costs.claimed and (found or (is_usual and not study.is_torch and not has_arrived))
    )
    if (
        not is_sure
        and not found
        and has_arrived
        and holds
        and (not is_usual or study.caches or study.is_torch)
    ):
        return of_ending(case, Fitted(nearest, variation="a rule of its own"))
    if not is_sure and (found or (is_usual and not study.clues.is_adaptive and not study.caches)):
        is_sure = not blame.is_conservative(study) or (
            bool(found) and not case.arrival(Fitted(Field(study.replayer))).is_close
        )
    if found and is_sure:
        return mistake(case, found)
    if not case.certain or (case.branches and not holds and not study.updates and not study.nudges):
        return Judged("no-descent", "", "")
    if not is_sure or not (suspects or study.updates) or (study.clues.is_adaptive and not suspects):
        return unknown(
            "Its steps are not those of any rule that is known here, on any cost that was found.",
            nearest,
        )
    node = study.updates[-1].node if study.updates and (known or not suspects) else suspects[0]
    headline, detail = about(case, nearest, wrong)
    return Judged(
        "mistake",
        headline,
        detail,
        node,
        "the mistake is probably here, though no small change put it right",
        None,
        nearest,
        None,
        wrong,
    )


def _across_epochs(case: Case) -> Found | None:
    """An update that is indented into the loop that adds up the gradient."""
    if not (study := per_epoch(case.study)) or not case.study.updates:
        return None
    totals = (
        [s for s in case.study.loops[0].body if isinstance(s, ast.AugAssign | ast.Assign)]
        if isinstance(case.study.loops[0], ast.For)
        else []
    )
    edits = [
        e for s in totals for e in statement_edits(study).moves(s) if "after the loop" in e.note
    ]
    return (
        Search(study, [study.standards[:12]]).among(ranked(edits, study.program.text))
        if edits
        else None
    )
