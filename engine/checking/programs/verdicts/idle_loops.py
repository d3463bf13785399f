"""Verdicts that rest on which loops ran, and how often."""

import ast
from typing import Any

from descent_lab.engine.base.numerals import show
from descent_lab.engine.checking.programs.discovery.updates import RATE_NAME, factors, sums
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.checking.programs.source import Script, last_name, stored_in


def no_descent(program: Script, limit: float, facts: dict[str, Any]) -> Debugged:
    if facts["timed_out"]:
        detail = f"It was stopped after {show(limit)} s, and none of its loops descends."
        return Debugged(program, "unknown", "It did not finish", detail)
    if node := _unfollowed_update(program, facts):
        detail = (
            f"There seems to be an update at {program.where(node.lineno)}, but its variables "
            "could not be followed. Name them with descent_lab.watch(w=w, b=b) inside the loop."
        )
        return Debugged(program, "unknown", "It could not be decided", detail)
    detail = (
        "No loop that ran moves a variable by a step that depends on it. If the descent is in "
        "a function that is never called, call it. If it was missed, name its variables with "
        "descent_lab.watch(w=w, b=b) inside the loop."
    )
    return Debugged(program, "no-descent", "No gradient descent was found", detail)


def _unfollowed_update(program: Script, facts: dict[str, Any]) -> Any:
    """A variable less a small multiple of something, assigned to itself in a loop that ran."""
    ran = [loop for loop, entries in zip(program.loops, facts["entries"], strict=False) if entries]
    for node, base, change in sums(program):
        first, *others = factors(change)
        value = getattr(first, "value", None)
        is_rate = RATE_NAME.search(last_name(first)) or (isinstance(value, float) and value < 1)
        is_kept = last_name(base) in stored_in([program.statement(node)])
        has_run = not {*program.above(node)}.isdisjoint(ran)
        if others and is_rate and is_kept and has_run and isinstance(node.op, ast.Sub):
            return node
    return None


def used_up(program: Script, facts: dict[str, Any]) -> Debugged | None:
    """A loop with updates in it, over an iterator that only its first epoch could read."""
    for number, (loop, entries) in enumerate(zip(program.loops, facts["entries"], strict=False)):
        first, *later = [entry["passes"][number] for entry in entries] or [0]
        is_used_up = first and later and not any(later)
        if not is_used_up or not isinstance(getattr(loop, "iter", 0), ast.Name):
            continue
        updates = (node for node, _, change in sums(program) if len([*factors(change)]) > 1)
        if not {*ast.walk(loop)}.isdisjoint(updates):
            detail = "Every epoch after the first finds no rows, so nothing more is learnt."
            note = f"{loop.iter.id} is an iterator, which can be read only once: make it a list"
            return Debugged(
                program,
                "mistake",
                "The rows are used up",
                detail,
                loop.lineno,
                span(loop.iter),
                note,
            )
    return None
