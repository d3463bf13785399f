"""Judges steps that follow no known rule on any cost."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from descent_lab.engine.checking.programs.discovery.updates import RATE_NAME, factors, sums
from descent_lab.engine.checking.programs.evidence import blame
from descent_lab.engine.checking.programs.evidence.arrival import Field
from descent_lab.engine.checking.programs.evidence.departure import Departure
from descent_lab.engine.checking.programs.evidence.references import Reference
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.fixes.search import (
    EditSearch,
    Found,
    per_epoch,
    ranked,
    statement_edits,
)
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.running.replayer import Variable
from descent_lab.engine.checking.programs.source import last_name, stored_in
from descent_lab.engine.checking.programs.verdicts import structure
from descent_lab.engine.checking.programs.verdicts.case import MOST_STANDARDS, Case
from descent_lab.engine.checking.programs.verdicts.end_check import of_ending
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.checking.programs.verdicts.wording import (
    about,
    mistake,
    unknown,
)

_NO_DESCENT = Judged("no-descent", "", "")
# Calls that make a step something other than a multiple of the gradient, on purpose.
_RESCALING = {"sqrt", "norm", "hypot"}
_TURNING = {"clip", "clamp", "clip_grad_norm_", "sign", "copysign", "where"}
_TURNING |= {"solve", "inv", "pinv", "lstsq", "min", "max", "minimum", "maximum"}


def by_design(case: Case) -> Fitted | None:
    """The gradient is right, and is then clipped, normalised or searched along on purpose."""
    study = case.study
    divides = any(
        {span(n.left), span(n.right)} <= {*study.varying} for n in study.operations(ast.Div)
    )
    turns = bool(study.calls & _TURNING) or case.branches
    is_designed = turns or divides or study.calls & _RESCALING
    if not is_designed or study.has_moments or len(study.points) < 3:
        return None
    if study.replayer.size == 1 and study.clues.is_adaptive:
        return None
    for reference in [each for group in case.targets for each in group][:MOST_STANDARDS]:
        departure = case.departure(reference)
        moves, gradients = departure.observed.moves, departure.gradients
        slopes = np.nansum(moves * gradients, axis=1)
        if not len(slopes) or not slopes[0] < 0 or not (slopes <= 0).all():
            continue
        lengths = np.linalg.norm(moves, axis=1) * np.linalg.norm(gradients, axis=1)
        may_be_meant = np.allclose(-slopes, lengths, 1e-7, 0) or (
            turns and not study.clues.is_adaptive
        )
        if may_be_meant and departure.has_gradient and not departure.named_mistake:
            return Fitted(reference)
    return None


def of_steps(case: Case, targets: Sequence[Sequence[Reference]], is_sure: bool = False) -> Judged:
    """`is_sure` says that the steps are already known to be wrong."""
    study = case.study
    if not (nearest := case.nearest(targets)):
        why = "No cost or data was found to check its steps against."
        return unknown(why) if _is_meant_to_descend(case) else _NO_DESCENT
    departure = case.departure(nearest)
    meant = [nearest, *(each.reference for each in case.costs.claimed[:1])]
    has_arrived = case.certain and any(case.arrival(Fitted(each)).is_close for each in meant)
    # A rule that is not known here is no mistake, if it takes the right gradient to the minimum.
    may_be_right = has_arrived and not is_sure and departure.has_gradient
    if may_be_right and case.branches:
        return of_ending(case, Fitted(nearest))
    suspects = blame.suspects(study, nearest, departure.wrong)
    ranks = blame.line_ranks(study, departure.wrong, suspects)
    found = _across_epochs(case) or case.search(targets, ranks)
    if found and not found.edit.may_simplify:
        return mistake(case, found)
    is_sure = is_sure or bool(departure.named_mistake) or _is_contradicted(case, found, has_arrived)
    if found and is_sure:
        return mistake(case, found)
    if may_be_right and not is_sure and (not _is_usual(case) or study.caches):
        return of_ending(case, Fitted(nearest))
    if not _is_meant_to_descend(case) or _only_searches(case, departure):
        return _NO_DESCENT
    is_sure = (
        is_sure and not study.has_moments and (bool(departure.named_mistake) or not has_arrived)
    )
    return _without_a_fix(case, nearest, suspects, is_sure)


def _without_a_fix(case: Case, nearest: Reference, suspects: list[Any], is_sure: bool) -> Judged:
    study, departure = case.study, case.departure(nearest)
    if variable := _left_out(case, departure):
        node = structure.assignment_of(study, variable.last_name)
        headline, at = f"{variable.name} is never updated", tuple(study.replayer.places[variable])
        detail = "The cost depends on it, yet it ends where it began."
        note = "no update or optimizer is ever given this"
        return Judged("mistake", headline, detail, node, note, reference=nearest, wrong=at)
    updates = [each.node for each in study.updates[-1:]]
    nodes = updates + suspects if departure.named_mistake else suspects + updates
    if not is_sure or not nodes:
        why = "Its steps are not those of any rule that is known here, on any cost that was found."
        return unknown(why, nearest)
    headline, detail = about(case, nearest, departure.wrong)
    note = "the mistake is probably here, though no small change put it right"
    return Judged(
        "mistake", headline, detail, nodes[0], note, reference=nearest, wrong=departure.wrong
    )


def _left_out(case: Case, departure: Departure) -> Variable | None:
    """One that should move and never does, and that has no update of its own to blame."""
    study, end = case.study, case.ending.point
    updated = {each.name for each in study.updates}
    for variable, at in study.replayer.places.items():
        if (
            end is not None
            and variable.last_name not in updated
            and any(departure.by_parameter[place].kind == "still" for place in at)
            and np.allclose(end[at], study.points[0, at], 1e-6, 0)
            and structure.assignment_of(study, variable.last_name)
        ):
            return variable
    return None


def _only_searches(case: Case, departure: Departure) -> bool:
    """It tries points and keeps the better, with no gradient and no rate."""
    study = case.study
    is_scaled = any(
        len([*factors(change)]) > 1
        for _, base, change in sums(study.program)
        if last_name(base) in study.names and not isinstance(getattr(change, "op", 0), ast.Div)
    )
    return case.branches and not (departure.has_gradient or is_scaled or study.nudges)


def _is_usual(case: Case) -> bool:
    """Nothing in its text would make its steps other than those of a known rule."""
    study = case.study
    is_altered = study.calls & (_TURNING | _RESCALING) or case.branches or study.is_torch
    return study.has_moments or not is_altered


def _is_meant_to_descend(case: Case) -> bool:
    return case.certain or any(RATE_NAME.search(last_name(e.rate)) for e in case.study.updates)


def _is_contradicted(case: Case, found: Found | None, has_arrived: bool) -> bool:
    """Whether the steps can't be right for some unusual model either."""
    study, is_usual = case.study, _is_usual(case)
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
