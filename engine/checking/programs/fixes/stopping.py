"""Mistakes in when a loop ends."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.fixes.edits import Edit, replacing
from descent_lab.engine.checking.programs.fixes.expression_edits import comparison_edits
from descent_lab.engine.checking.programs.fixes.search import in_time, statement_edits
from descent_lab.engine.checking.programs.probe.syntax import span

_TRIAL_STEPS, _TRIAL_SECONDS = 200_000, 0.25


def stop_test(study: Study, left_at: int) -> Any:
    """The `if` that ended the real run, or the loop's own test, or None for a count."""
    program, loop = study.program, study.loops[-1]
    exits = [n for n in ast.walk(loop) if isinstance(n, ast.Break | ast.Return)]
    for node in exits:
        if node.lineno == left_at:
            return next((each for each in program.above(node) if isinstance(each, ast.If)), None)
    if isinstance(loop, ast.While) and not isinstance(loop.test, ast.Constant):
        return loop
    return None


def unmet_test(study: Study) -> Any:
    """The test that an endless loop is waiting on."""
    loop = study.loops[-1]
    exits = (n for n in ast.walk(loop) if isinstance(n, ast.Break | ast.Return))
    return stop_test(study, 0) or stop_test(study, getattr(next(exits, None), "lineno", 0)) or loop


def _edits(study: Study, test: Any, at_once: bool) -> Iterator[Edit]:
    """Any test can be made to run on, so most edits count only for one that ends `at_once`."""
    program, statements = study.program, statement_edits(study)
    above = [each for each in study.flow.upstream([test.test], study.names) if program.parent(each)]
    for node in above:
        if isinstance(node, ast.Compare):
            yield from (e for e in comparison_edits(program, node) if at_once or e.node is not node)
        elif isinstance(node, ast.BoolOp) and all(_is_varying(study, each) for each in node.values):
            old, new = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
            text = f" {new} ".join(map(program.written, node.values))
            yield replacing(program, node, text, f"this {old} should be {new}", 1)
    for statement in sorted({*map(program.statement, above)} & {*study.statements}, key=span):
        yield from statements.aliases(statement)
        if at_once and isinstance(statement, ast.Assign):
            yield from statements.reorderings(statement)


def _is_varying(study: Study, node: Any) -> bool:
    return any(span(each) in study.varying for each in ast.walk(node) if isinstance(each, ast.expr))


def fix_stop(
    study: Study, test: Any, steps: int, is_close: Callable[[Floats], bool]
) -> Edit | None:
    """An edit with which the same steps go on, and arrive."""
    edits = sorted(_edits(study, test, steps <= 2), key=lambda edit: (edit.rank, edit.changes))
    for edit in in_time(study, edits):
        edited = study.replayer.with_text(edit.applied(study.program.text))
        first = edited.walk(3, ignore_stops=False).points
        if len(first) < 4 or (abs(first - study.walk.points[:4]) > 1e-9 * abs(first)).any():
            continue
        walk = edited.walk(_TRIAL_STEPS, ignore_stops=False, seconds=_TRIAL_SECONDS)
        if not walk.error and walk.numbers[-1] > steps + 1 and is_close(walk.points[-1]):
            return edit
    return None
