"""Mistakes in when a loop ends."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.edits import Edit, replacing
from descent_lab.engine.checking.programs.search import in_time, statement_edits
from descent_lab.engine.checking.programs.study import Study

_TRIAL_STEPS, _TRIAL_SECONDS = 200_000, 0.25
_FLIPPED: dict[type, str] = {ast.Lt: ">", ast.LtE: ">", ast.Gt: "<", ast.GtE: "<"}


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
    program, statements = study.program, statement_edits(study)
    above = study.flow.upstream([test.test], study.names)
    parts = sorted(
        (each for each in above if program.parent(each)), key=lambda n: -getattr(n, "lineno", 0)
    )
    for node in parts:
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], tuple(_FLIPPED)):
            for side in (node.left, node.comparators[0]):
                text = program.written(side)
                if not isinstance(side, ast.Constant) and "abs" not in text:
                    note = "this can be negative, so it needs abs()"
                    yield replacing(program, side, f"abs({text})", note, 0)
    for statement in dict.fromkeys(map(program.statement, parts)):
        if statement in study.statements and statement is not test:
            yield from statements.aliases(statement)
            if at_once and isinstance(statement, ast.Assign):
                yield from statements.reorderings(statement)
    for node in ast.walk(test.test) if at_once else ():
        if isinstance(node, ast.Compare) and (sign := _FLIPPED.get(type(node.ops[0]))):
            new = f"{program.written(node.left)} {sign} {program.written(node.comparators[0])}"
            yield replacing(program, node, new, "this comparison is the wrong way round", 3)


def fix_stop(
    study: Study, test: Any, steps: int, is_close: Callable[[Floats], bool]
) -> Edit | None:
    """An edit with which the same steps go on, and arrive."""
    for edit in in_time(sorted(_edits(study, test, steps <= 2), key=lambda edit: edit.rank)):
        edited = study.replayer.with_text(edit.applied(study.program.text))
        first = edited.walk(3, ignore_stops=False).points
        if len(first) < 4 or (abs(first - study.walk.points[:4]) > 1e-9 * abs(first)).any():
            continue
        walk = edited.walk(_TRIAL_STEPS, ignore_stops=False, seconds=_TRIAL_SECONDS)
        if not walk.error and walk.numbers[-1] > steps + 1 and is_close(walk.points[-1]):
            return edit
    return None
