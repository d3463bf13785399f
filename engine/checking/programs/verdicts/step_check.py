"""Judges steps that follow no known rule on any cost."""

import ast
from collections.abc import Sequence

import numpy as np

from descent_lab.engine.checking.programs.discovery.updates import RATE_NAME, factors, sums
from descent_lab.engine.checking.programs.evidence import blame
from descent_lab.engine.checking.programs.evidence.arrival import Field
from descent_lab.engine.checking.programs.evidence.references import Reference
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.fixes.search import (
    EditSearch,
    Found,
    per_epoch,
    ranked,
    statement_edits,
)
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.source import last_name, stored_in
from descent_lab.engine.checking.programs.verdicts import structure
from descent_lab.engine.checking.programs.verdicts.case import BY_DESIGN, MOST_STANDARDS, Case
from descent_lab.engine.checking.programs.verdicts.end_check import of_ending
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.checking.programs.verdicts.wording import (
    about,
    mistake,
    unknown,
    wrong_parameters,
)

_NO_DESCENT = Judged("no-descent", "", "")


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
    is_designed = by_part or divides or study.calls & BY_DESIGN
    if not is_designed or study.has_moments or len(study.points) < 3:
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
                return Fitted(reference, variation="a step length of your own")
    return None


def of_steps(case: Case, targets: Sequence[Sequence[Reference]], is_sure: bool = False) -> Judged:
    """`is_sure` says that the steps are already known to be wrong."""
    study = case.study
    if not (nearest := case.nearest(targets)):
        why = "No cost or data was found to check its steps against."
        return unknown(why) if case.certain or _has_named_rate(study) else _NO_DESCENT
    meant = [nearest, *(each.reference for each in case.costs.claimed[:1])]
    has_arrived = case.certain and any(case.arrival(Fitted(each)).is_close for each in meant)
    has_gradient = study.is_torch or bool(len(blame.holds_gradient(study, nearest)))
    # A rule that is not known here is no mistake, if it takes the right gradient to the minimum.
    own_rule = Fitted(nearest, variation="a rule of your own")
    may_be_right = has_arrived and has_gradient and not is_sure
    if may_be_right and case.branches:
        return of_ending(case, own_rule)
    wrong = wrong_parameters(case, nearest)
    suspects = blame.suspects(study, nearest, wrong) if study.measured.count else []
    shifts = dict.fromkeys(blame.lines_of_right_parameters(study, wrong) if wrong else (), 2.0)
    for line in {each.node.lineno for each in study.updates}:  # of equals, blame the gradient
        shifts[line] = shifts.get(line, 0) + 0.75
    for place, statement in enumerate(suspects):
        shifts[statement.lineno] = -1.5 if place else -2.5
    found = _across_epochs(case) or case.search(targets, shifts)
    if found and not found.edit.may_simplify:
        return mistake(case, found)
    known = blame.named_mistake(study, nearest)
    is_usual = not (study.calls & BY_DESIGN or case.branches or study.is_torch) or study.has_moments
    is_sure = is_sure or bool(known) or _is_contradicted(case, found, is_usual, has_arrived)
    if found and is_sure:
        return mistake(case, found)
    if may_be_right and not is_sure and (not is_usual or study.caches):
        return of_ending(case, own_rule)
    is_scaled = any(
        len([*factors(change)]) > 1
        for _, base, change in sums(study.program)
        if last_name(base) in study.names and not isinstance(getattr(change, "op", 0), ast.Div)
    )
    has_no_steps = case.branches and not (has_gradient or is_scaled or study.nudges)
    if has_no_steps or not (case.certain or _has_named_rate(study)):
        return _NO_DESCENT
    if judged := _of_still(case, nearest):
        return judged
    nodes = [each.node for each in study.updates[-1:]]
    nodes = nodes + suspects if known else suspects + nodes
    if not is_sure or not nodes or study.has_moments or (has_arrived and not known):
        why = "Its steps are not those of any rule that is known here, on any cost that was found."
        return unknown(why, nearest)
    note = "the mistake is probably here, though no small change put it right"
    return Judged(
        "mistake", *about(case, nearest, wrong), nodes[0], note, None, nearest, None, wrong
    )


def _of_still(case: Case, reference: Reference) -> Judged | None:
    """A tensor that the cost depends on, but that the optimizer was never given."""
    study, end = case.study, case.ending.point
    for variable, at in study.replayer.places.items() if study.is_torch and end is not None else ():
        assert end is not None
        has_gradient = np.nan_to_num(reference.gradients(study.held_points)[:, at]).any()
        node = structure.assignment_of(study, variable.last_name)
        if node and has_gradient and np.allclose(end[at], study.points[0, at], 1e-6, 0):
            detail = "The cost depends on it, yet it ends where it began."
            note = "the optimizer is never given this tensor"
            headline = f"{variable.name} is never updated"
            return Judged("mistake", headline, detail, node, note, None, reference, None, tuple(at))
    return None


def _has_named_rate(study: Study) -> bool:
    return any(RATE_NAME.search(last_name(each.rate)) for each in study.updates)


def _is_contradicted(case: Case, found: Found | None, is_usual: bool, has_arrived: bool) -> bool:
    """Whether the steps can't be right for some unusual model either."""
    study = case.study
    if case.costs.claimed and not has_arrived and (found or is_usual):
        return True
    if study.has_moments:
        return bool(found) and not has_arrived
    if not found and (not is_usual or study.caches):
        return False
    if not blame.is_conservative(study):
        return True
    return bool(found) and not case.arrival(Fitted(Field(study.replayer))).is_close


def _across_epochs(case: Case) -> Found | None:
    """An update that is indented into the loop that adds up the gradient."""
    if not (study := per_epoch(case.study)) or not case.study.updates:
        return None
    body = [each for each in getattr(case.study.loops[0], "body", ()) if stored_in([each])]
    edits = [edit for each in body for edit in statement_edits(study).dedents(each)]
    return EditSearch(study, [study.standards[:12]]).among(ranked(edits, study.program.text))
