"""Checks right steps against the cost that the program itself reports."""

import ast
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from descent_lab.engine.checking.programs.evidence.costs import Cost
from descent_lab.engine.checking.programs.evidence.recognition import Recognised
from descent_lab.engine.checking.programs.evidence.references import Own, Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted, fit_rule
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.fixes.edits import Edit
from descent_lab.engine.checking.programs.fixes.search import (
    expression_edits,
    in_time,
    ranked,
    statement_edits,
)
from descent_lab.engine.checking.programs.probe.syntax import called_name, span
from descent_lab.engine.checking.programs.source import is_stored
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.judged import Judged
from descent_lab.engine.checking.programs.verdicts.step_check import of_steps
from descent_lab.engine.checking.programs.verdicts.wording import described, mistake, unknown


def against_cost(case: Case, fitted: Fitted) -> Judged | None:
    """The steps descend something. Is it what the program says that it minimises?"""
    study, standard = case.study, fitted.reference
    if not isinstance(standard, Standard):
        return _of_own_cost(case, fitted)
    squashes = any(
        called_name(n) in ("exp", "expit", "sigmoid") for n in study.program.nodes.values()
    )
    if standard.model == "linear" and squashes and np.isin(standard.y, (0, 1)).all():
        logistic = standard.but(model="logistic", cost="cross-entropy", l2=0.0, l1=0.0)
        if found := case.search([[logistic]]):
            return mistake(case, found)
    doubted = []
    for cost in case.costs.claimed:
        values = cost.reference.values(case.samples)
        if not (known := case.recognised(values, standard)):
            is_other = any(called_name(n) in ("abs", "fabs") for n in case.costs.parts(cost))
            others = (each for each in study.standards[:12] if each.model == standard.model)
            if (
                not is_other
                and not study.nudges
                and not any(case.recognised(values, each) for each in others)
            ):
                doubted.append(cost)
        elif _other_penalty(known.standard, standard):
            return of_steps(
                case, [[known.standard if not standard.is_batched else cost.reference]], True
            )
        elif _is_misscaled(known, cost):
            return _of_cost(case, cost, fitted, True)
        else:
            return None
    for cost in doubted:
        if fit_rule(study.points, cost.reference, study.clues):
            return None
        if judged := _of_cost(case, cost, fitted, False):
            return judged
    if doubted and not standard.is_batched:
        if found := case.search([[each.reference for each in doubted]]):
            return mistake(case, found)
        return unknown(
            f"The steps are right for {described(standard)}, but {doubted[0].name or 'the cost'} "
            "is not that cost, and no small change makes the two agree.",
            standard,
            fitted,
        )
    return None


def _other_penalty(cost: Standard, steps: Standard) -> bool:
    """A cost may be reported without its penalty, but not with one that the steps lack."""
    if cost.is_batched != steps.is_batched:
        return bool(np.any(cost.l2 + cost.l1) and not np.any(steps.l2 + steps.l1))
    is_same = np.allclose(cost.l2, steps.l2, 0.02, 0) and np.allclose(cost.l1, steps.l1, 0.02, 0)
    return bool(np.any(cost.l2 + cost.l1)) and not is_same


def _is_misscaled(known: Recognised, cost: Cost | None = None) -> bool:
    """It grows with the square of the rows, as after `1/2*m`, or a loss has the wrong sign."""
    rows = known.standard.sizes[0]
    if known.factor < 0:
        return not cost or bool({"cost", "loss"} & set(cost.name.lower().split("_")))
    return rows > 4 and bool(
        np.isclose(known.factor, np.array([0.5, 1, 2, 4]) * rows**2, 1e-3).any()
    )


def _of_cost(
    case: Case, cost: Cost, fitted: Fitted, is_sure: bool, standard: Standard | None = None
) -> Judged | None:
    """An edit to the cost alone that makes it the standard one."""
    study, program, expressions = case.study, case.study.program, expression_edits(case.study)
    standard = standard or fitted.reference  # type: ignore[assignment]
    assert isinstance(standard, Standard)
    parts = case.costs.parts(cost)
    if standard is fitted.reference:
        parts = [each for each in parts if each not in study.feeding or study.is_torch]
    edits = [edit for node in parts for edit in expressions.of(node)]
    for statement in {program.statement(each) for each in parts} & {*study.statements}:
        edits += statement_edits(study).of(statement)
        edits += statement_edits(study).resets(statement)
    for edit in in_time(study, ranked(edits, program.text)):
        edited = study.replayer.with_text(edit.applied(program.text))
        if key := _same_place(study, edited.program, cost):
            values = replace(cost.reference, replayer=edited, key=key).values(case.samples)
            known = case.recognised(values, standard)
            if known and not _is_misscaled(known) and not _other_penalty(known.standard, standard):
                return _wrong_cost(cost, standard, fitted, edit.node, edit)
    return _wrong_cost(cost, standard, fitted, cost.roots[0], None) if is_sure else None


def _of_own_cost(case: Case, fitted: Fitted) -> Judged | None:
    study, reference = case.study, fitted.reference
    if not isinstance(reference, Own) or reference.form == "residual":
        return None
    cost = next(each for each in case.costs.all if each.reference is reference)
    if study.standards:
        for standard in [each for each in study.standards[:3] if not each.is_guessed]:
            is_added = fit_rule(study.points, standard.but(y=-standard.y), study.clues)
            if is_added and (found := case.search([[standard]])):  # as in prediction + y
                return mistake(case, found)
        # Steps that are derived from the cost are right for it, however wrong it is.
        if study.differentiated or study.nudges:
            values = reference.values(case.samples)
            is_usual = any(case.recognised(values, each) for each in study.standards[:8])
            is_usual |= any(fit_rule(study.points, each, study.clues) for each in study.residuals)
            for standard in study.standards[: 0 if is_usual or not study.has_model else 1]:
                judged = _of_cost(case, cost, fitted, False, standard)
                is_bold = judged and judged.fix and judged.fix.may_simplify
                if judged and not (is_bold and case.arrival(fitted).is_close):
                    return judged
        return None
    if study.is_torch or fitted.optimizer != "gd" or fitted.variation:
        return None
    # With no data to average over, a constant factor is a slip in the derivative.
    is_written = np.isclose([*study.clues.numbers, *study.clues.rates], fitted.rate, 1e-3, 0).any()
    if is_written or np.isclose(case.departure(reference).held_multiples, 1, 1e-3).any():
        return None
    return _of_factor(case, fitted)


def _of_factor(case: Case, fitted: Fitted) -> Judged | None:
    study, rates = case.study, case.study.clues.rates
    if not rates:
        return None
    last = {each.rate.lineno: 100.0 for each in study.updates}  # blame the derivative if it can be
    found = case.search(
        [[fitted.reference]], last, lambda found: np.isclose(rates, found.rate, 1e-3, 0).any()
    )
    return mistake(case, found) if found else None


def _same_place(study: Study, edited: Any, cost: Cost) -> Any:
    """Where the cost's expression is, after an edit."""
    if not cost.key[0]:
        return cost.key
    old = study.program.nodes[cost.key]
    if is_stored(old):
        text = study.program.written(old)
        alike = [
            [n for n in sorted(p.nodes.values(), key=span) if is_stored(n) and p.written(n) == text]
            for p in (study.program, edited)
        ]
        place = alike[0].index(old) - len(alike[0])
        return span(alike[1][place]) if -place <= len(alike[1]) else None
    node: Any = edited.tree
    chain = [old, *study.program.above(old)][::-1]
    for parent, child in pairwise(chain):
        parts = list(ast.iter_child_nodes(node))
        place = list(ast.iter_child_nodes(parent)).index(child)
        if place >= len(parts):
            return None
        node = parts[place]
    return span(node) if isinstance(node, ast.expr) else None


def _wrong_cost(
    cost: Cost, standard: Standard, fitted: Fitted, node: Any, edit: Edit | None
) -> Judged:
    lead = "The steps are right, but " if standard is fitted.reference else ""
    detail = f"{lead}{cost.name or 'the value that it reports'} is not {described(standard)}."
    note = edit.note if edit else "the mistake is probably here"
    return Judged(
        "mistake",
        "The cost is worked out wrongly",
        detail,
        node,
        note,
        edit,
        standard,
        fitted if lead else None,
    )
