"""Tries edits, the likeliest first, until one makes every step right."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter, process_time
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted, fit_rule
from descent_lab.engine.checking.programs.evidence.study import STEPS, Study, finite_part
from descent_lab.engine.checking.programs.fixes.edits import Edit, repeated
from descent_lab.engine.checking.programs.fixes.expression_edits import (
    ExpressionEdits,
    comparison_edits,
)
from descent_lab.engine.checking.programs.fixes.statement_edits import StatementEdits
from descent_lab.engine.checking.programs.running.replayer import Replayer
from descent_lab.engine.optimizers.rules import RULES

MOST_EDITS = 2500
SECONDS = 6.0  # for a program whose steps are slow
_FURTHER = 120  # edits tried after one that fits a less likely cost


@dataclass(frozen=True, eq=False)
class Found:
    """An edit, and the rule that the edited program follows."""

    edit: Edit
    fitted: Fitted
    replayer: Replayer  # of the edited program


def expression_edits(study: Study) -> ExpressionEdits:
    visible = {each.name: each.shape for each in study.visible}
    return ExpressionEdits(
        study.program, study.traces[0] | study.traces[-1], visible, study.varying
    )


def statement_edits(study: Study) -> StatementEdits:
    return StatementEdits(study.program, study.loops, study.names)


def ranked(
    edits: Iterable[Edit], text: str, shifts: Mapping[int, float] | None = None
) -> list[Edit]:
    """Without repeats. `shifts` are added to the ranks on some lines."""
    every = list(edits)
    every += repeated(every)
    every.sort(key=lambda edit: edit.rank + (shifts or {}).get(edit.line, 0))
    distinct = {text}
    found = []
    for edit in every:
        if (new := edit.applied(text)) not in distinct:
            distinct.add(new)
            found.append(edit)
    return found[:MOST_EDITS]


def in_time(study: Study, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Only time at work counts, so that a busy computer gives the same verdict."""
    process = study.replayer.process
    began, used = perf_counter(), process_time() + process.cpu_seconds
    for edit in edits:
        worked = min(perf_counter() - began, process_time() + process.cpu_seconds - used)
        if worked > SECONDS or perf_counter() > process.deadline - SECONDS:
            return
        yield edit


def step_edits(study: Study) -> Iterator[Edit]:
    program, expressions, statements = (
        study.program,
        expression_edits(study),
        statement_edits(study),
    )
    wanted = {program.statement(node) for node in study.feeding if program.parent(node)}
    for statement in study.statements:
        is_call = isinstance(statement, ast.Expr) and "print" not in program.written(statement)
        if isinstance(statement, ast.If) and not wanted.isdisjoint(ast.walk(statement)):
            yield from comparison_edits(program, statement.test)
        if statement not in wanted and not is_call and not isinstance(statement, ast.Return):
            continue
        yield from statements.of(statement)
        yield from statements.resets(statement)
        for node in own_expressions(statement):
            yield from expressions.of(node)
    yield from statements.into_loop(wanted)


def own_expressions(statement: Any) -> Iterator[Any]:
    """Not those of the statements within it."""
    for part in ast.iter_child_nodes(statement):
        if isinstance(part, ast.expr):
            yield from (each for each in ast.walk(part) if isinstance(each, ast.expr))


class EditSearch:
    """`targets` are the costs that may have been meant, in groups from the likeliest down."""

    def __init__(
        self,
        study: Study,
        targets: Sequence[Sequence[Reference]],
        accepts: Callable[[Fitted], Any] = lambda _: True,
    ) -> None:
        self._accepts = accepts
        self._study, self._targets = study, [each for each in targets if each]
        self._first: dict[tuple[Reference, bytes], Floats] = {}
        self._tried = {study.walk.points.tobytes()}

    def among(self, edits: Iterable[Edit]) -> Found | None:
        best: tuple[int, Found] | None = None
        further = _FURTHER
        for edit in in_time(self._study, edits) if self._targets else ():
            replayer = self._study.replayer.with_text(edit.applied(self._study.program.text))
            for place, fitted in self._fits(replayer, best[0] if best else len(self._targets)):
                if not best or not edit.may_simplify:
                    best = place, Found(edit, fitted, replayer)
            further -= best is not None
            if best and (not best[0] or not further):
                break
        return best and best[1]

    def _fits(self, replayer: Replayer, groups: int) -> Iterator[tuple[int, Fitted]]:
        clues = self._study.clues
        likely = [
            (place, each) for place, group in enumerate(self._targets[:groups]) for each in group
        ]
        rates: dict[Reference, list[float]] = {each: [] for _, each in likely}
        for start in self._starts:
            if len(step := replayer.walk(1, start, seconds=0.5).points) < 2:
                return
            likely = [each for each in likely if self._starts_well(step, each[1], rates[each[1]])]
            if not likely:
                return
        points = finite_part(replayer.walk(STEPS, seconds=0.5).points)
        if len(points) < 3 or points.tobytes() in self._tried:
            return
        self._tried.add(points.tobytes())
        if any(not np.ptp(points[:, at], axis=0).any() for at in replayer.places.values()):
            return  # freezing a parameter is no fix
        for place, reference in likely:
            if (fitted := fit_rule(points, reference, clues)) and self._is_meant(fitted, reference):
                yield place, fitted
                return

    def _is_meant(self, fitted: Fitted, target: Reference) -> bool:
        found = fitted.reference
        if self._study.has_moments and RULES[fitted.optimizer].rate_is == "multiple":
            return False  # the edit has cut out the rule that was meant
        gained_penalty = found is not target and isinstance(target, Standard)
        is_allowed = self._study.has_penalty and not np.any(
            getattr(target, "l1", 0) + getattr(target, "l2", 0)
        )
        return bool((is_allowed or not gained_penalty) and self._accepts(fitted))

    @cached_property
    def _starts(self) -> list[Floats | None]:
        """A start such as 0 hides many mistakes, but a program that caches can't be moved."""
        study = self._study
        start = study.held_points[0]
        moved = start + np.linspace(0.01, 0.03, len(start)) * np.maximum(np.abs(start), 1)
        return [None] if study.caches else [moved, None]

    def _starts_well(self, step: Floats, reference: Reference, rates: list[float]) -> bool:
        """A quick test of one step, which nearly every edit fails. It adds to `rates`."""
        study, (point, after) = self._study, step
        if (key := (reference, point.tobytes())) not in self._first:
            self._first[key] = reference.gradients(point[None])[0]
        gradient = self._first[key]
        known = np.abs(gradient) > 1e-4 * np.nanmax(np.abs(gradient), initial=0)
        rates += ((point - after)[known] / gradient[known]).tolist()
        if not all(rate > 0 for rate in rates):
            return False
        if study.has_moments and rates:  # the first step of such a rule is as long for all
            lengths = np.abs(point - after)[known]
            return bool(np.ptp(lengths) < 0.2 * lengths.max())
        if study.clues.is_adaptive or len(set(study.clues.rates)) > 1 or not rates:
            return True
        is_penalised = study.has_penalty and isinstance(reference, Standard)
        return max(rates) / min(rates) < (3 if is_penalised else 1.003 + 5 * study.clues.tolerance)


def per_epoch(study: Study) -> Study | None:
    """The same descent with a whole pass of the outer loop as its step."""
    replayer = study.replayer
    return (
        Study(replace(replayer, tick=replayer.outer)) if replayer.tick != replayer.outer else None
    )
