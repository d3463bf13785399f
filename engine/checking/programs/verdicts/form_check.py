"""Verdicts that rest on a program's form or on its rows, rather than on its arithmetic."""

import ast
import re
from dataclasses import replace

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.checking.programs.discovery.descents import Descent
from descent_lab.engine.checking.programs.evidence.measurements import is_multiple
from descent_lab.engine.checking.programs.evidence.references import Standard
from descent_lab.engine.checking.programs.evidence.rows import Rows
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted
from descent_lab.engine.checking.programs.fixes.edits import Edit
from descent_lab.engine.checking.programs.fixes.search import (
    expression_edits,
    own_expressions,
    statement_edits,
)
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.source import is_stored, last_name
from descent_lab.engine.checking.programs.verdicts import structure
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.checking.programs.verdicts.wording import mistake

_UNPAIRED = "The rows are paired with the wrong targets"
_FOR_AN_UPDATE = re.compile(r"(?i)^d|grad|deriv|new|te?mp|step|sum")


def of_form(case: Case) -> Judged | None:
    study = case.study
    if not case.certain and not any(case.targets):
        return None
    if node := structure.early_exit(study):
        word = "return" if isinstance(node, ast.Return) else "break"
        edit = next(statement_edits(study).dedents(node), None)
        fitted = _passes(case, edit) if edit and word == "return" else None
        detail = f"A {word} is reached on its first pass, whatever happens."
        return Judged(
            "mistake",
            "A loop ends after one pass",
            detail,
            node,
            f"this {word} is indented inside the loop",
            edit if fitted else None,
            fitted.reference if fitted else None,
            fitted,
        )
    if whole := structure.integer_parameters(study):
        detail = "Every update loses its fraction, so small ones never take effect."
        return Judged(
            "mistake",
            f"{whole[1]} is an array of integers",
            detail,
            whole[0],
            "this needs floats, as in [0.0, 0.0]",
            None,
            case.nearest(case.targets),
        )
    if node := structure.empty_batches(study):
        detail = "Most steps are given no rows at all, so much of the data is never used."
        return Judged(
            "mistake", "The batches are empty", detail, node, "this slice ends before it starts"
        )
    if twice := structure.squashed_twice(study):
        detail = "The loss expects raw scores, and is given probabilities."
        return Judged("mistake", "The scores are squashed twice", detail, *twice)
    if (shared := structure.shared_array(study)) and not case.fitted:
        detail = "Changing one in place changes the other, so they can never differ."
        return Judged("mistake", "Two variables share one array", detail, *shared)
    if mixed := structure.broadcast(study):
        node, note = mixed
        expressions = expression_edits(study)
        edits = (
            e
            for part in own_expressions(study.program.statement(node))
            if part in ast.iter_child_nodes(node)
            for e in expressions.shapes(part)
        )
        tried = ((edit, _passes(case, edit)) for edit in sorted(edits, key=lambda edit: edit.rank))
        edit, fitted = next((each for each in tried if each[1]), (None, None))
        detail = (
            "A column and a flat array are combined, so every row meets every other row, and "
            "not just its own."
        )
        if (
            fitted
            or not case.fitted
            or study.is_torch
            or isinstance(getattr(node, "op", 0), ast.Sub)
        ):
            return Judged(
                "mistake",
                "Two arrays have shapes that don't match",
                detail,
                node,
                note,
                edit,
                fitted.reference if fitted else None,
                fitted,
            )
    return None


def _passes(case: Case, edit: Edit) -> Fitted | None:
    """Studies the edited program afresh, for an edit that changes what a step reads."""
    edited = case.study.replayer.with_text(edit.applied(case.study.program.text))
    judge = Case(Descent(edited, True), case.ending)
    if len(judge.study.points) < 2 or structure.broadcast(judge.study):
        return None
    return judge.fitted


def of_forgotten(case: Case) -> Judged | None:
    """A gradient is worked out for a variable of the model, which is then left as it is."""
    study = case.study
    unused = [
        (node, study.varying[span(node)])
        for node in study.ran
        if is_stored(node) and node not in study.feeding and span(node) in study.varying
        if _FOR_AN_UPDATE.search(last_name(node))
    ]
    read = {last_name(node) for node in study.used} - study.names
    fixed = (
        [v for v in study.replayer.at_start() if v.last_name in read and v.size == 1]
        if unused
        else []
    )
    for variable in fixed[:6]:
        replayer = study.replayer.but(variables=(*study.replayer.variables, variable))
        wider = Case(Descent(replayer, True), case.ending)
        for reference in [each for each in wider.study.standards if not each.is_guessed][:3]:
            slopes = reference.gradients(wider.study.held_points)[: wider.study.measured.count, -1]
            for node, _ in unused:
                column = wider.study.varying.get(span(node))
                if column and is_multiple(column.values[column.ends], slopes):
                    detail = "Its gradient is worked out, but the result never reaches it."
                    note = f"{last_name(node)} is never used to change {variable.name}"
                    return Judged(
                        "mistake", f"{variable.name} is never updated", detail, node, note
                    )
    return None


def _variable(column: str) -> str:
    """X for the column `self.X[:, 1]`."""
    return re.split(r"[\[^]", column)[0].rpartition(".")[2]


def _explains_little(case: Case, rows: Rows) -> bool:
    """The final scores are no more related to the targets than chance could make them."""
    if (end := case.ending.point) is None:
        return False
    correlation = np.corrcoef(rows.whole.design @ end, rows.whole.y)[0, 1]
    return bool(correlation**2 < min(0.5, (len(end) + 8) / len(rows.whole.y)))


def _overlap(case: Case, reference: Standard, rows: Rows) -> bool:
    """The batches that should make up the first epoch repeat rows, and not by chance."""
    if not reference.is_batched or structure.is_random(case.study):
        return False
    read, held = (
        np.column_stack([each.design, each.y]).round(6) for each in (reference, rows.whole)
    )
    read = read[: len(held)]
    is_distinct = len(np.unique(held, axis=0)) == len(held)
    return is_distinct and len(np.unique(read, axis=0)) < 0.6 * len(read)


def of_rows(case: Case, fitted: Fitted) -> Judged | None:
    reference, study = fitted.reference, case.study
    if not isinstance(reference, Standard) or not (rows := case.rows(reference)):
        return None
    if not rows.is_paired:
        found = None if reference.is_batched else case.search([[rows.whole]])
        if found:
            return mistake(case, found)
        node = next(structure.shuffles(study), None)
        return Judged(
            "mistake" if node else "unknown",
            _UNPAIRED,
            f"The steps use values of {rows.y_name} that belong to other rows, so they fit "
            "noise. Reorder or pick the features and the targets with the same indices.",
            node,
            "the features and the targets are not reordered alike here",
            None,
            reference,
            fitted,
        )
    x_names, y_name = [*map(_variable, rows.x_names)], _variable(rows.y_name)
    if _explains_little(case, rows) and (node := structure.lone_shuffle(study, x_names, y_name)):
        detail = (
            f"Only one of the features and {y_name} is reordered, and the fit explains next to "
            "nothing."
        )
        note = "the features and the targets are not reordered alike here"
        return Judged("mistake", _UNPAIRED, detail, node, note, None, reference, fitted)
    labels = np.unique(reference.y)
    if reference.cost == "cross-entropy" and (labels.min() < 0 or labels.max() > 1):
        node = structure.assignment_of(study, y_name)
        detail = f"They are {' and '.join(map(show, labels))}, but this gradient needs 0 and 1."
        note = "these labels must be turned into 0 and 1"
        return Judged(
            "mistake" if node else "unknown", "The labels are not 0 and 1", detail, node, note
        )
    if _overlap(case, reference, rows) and (node := structure.batch_slice(study)):
        detail = "One batch after another reads the same rows, so much of the data is never used."
        return Judged(
            "mistake", "The batches overlap", detail, node, "this starts at the wrong row"
        )
    is_one_short = not reference.is_batched and len(reference.y) + 1 == len(rows.whole.y)
    if is_one_short and (found := case.search([[rows.whole]])):
        return replace(mistake(case, found), headline="One row is left out of the gradient")
    return None
