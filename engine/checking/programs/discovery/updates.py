"""Statements of the form `w = w - rate * gradient`, and the rates in them."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.running.replayer import Trace
from descent_lab.engine.checking.programs.source import Script, last_name

RATE_NAME = re.compile(r"(?i)rate|alpha|(^|_)(eta|lr)|lr$|learn|gamma|step_?size|^step$|[αηγ]")


@dataclass(frozen=True, eq=False)
class UpdateStatement:
    """Adds a product to a variable, or subtracts one from it."""

    node: Any  # the sum, or the augmented assignment
    base: Any  # what is added to
    change: Any  # the product
    rate: Any  # the factor that is the rate
    rates: tuple[float, ...]  # its values: one, or one for each parameter

    @property
    def name(self) -> str:
        return last_name(self.base)


def factors(node: Any) -> Iterator[Any]:
    """What is multiplied together, leaving out divisors."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div | ast.FloorDiv):
        yield from factors(node.left)
        if isinstance(node.op, ast.Mult):
            yield from factors(node.right)
    elif isinstance(node, ast.UnaryOp):
        yield from factors(node.operand)
    else:
        yield node


def sums(program: Script) -> Iterator[tuple[Any, Any, Any]]:
    """Each sum or difference, with its two sides."""
    for node in program.nodes.values():
        if isinstance(getattr(node, "op", None), ast.Add | ast.Sub):
            if isinstance(node, ast.AugAssign):
                yield node, node.target, node.value
            else:
                yield node, node.left, node.right


def assigned_sums(program: Script, trace: Trace | None = None) -> set[str]:
    """The variables that are added to or subtracted from, in this step if one is given."""
    return {
        last_name(base)
        for node, base, _ in sums(program)
        if trace is None or span(node) in trace
        if isinstance(node, ast.AugAssign)
        or last_name(base) in map(last_name, getattr(program.parent(node), "targets", ()))
    }


def _rates(factor: Any, trace: Trace) -> tuple[float, ...]:
    value = getattr(factor, "value", None)
    if isinstance(factor, ast.Constant):
        return (value,) if isinstance(value, float) and 0 < value < 1 else ()
    seen = trace.get(span(factor))
    if seen is None or not last_name(factor) or not np.isfinite(seen).all():
        return ()
    values = tuple(np.unique(seen).tolist())
    if RATE_NAME.search(last_name(factor)):
        return values
    return values if len(values) == 1 and 0 < values[0] < 1 else ()


def updates_in(program: Script, traces: Sequence[Trace]) -> list[UpdateStatement]:
    """Those that ran in the first of these steps. A rate stays as it is or is named as one."""
    found = []
    for node, base, change in sums(program) if traces else ():
        parts = list(factors(change))
        if span(node) not in traces[0] or len(parts) < 2 or not last_name(base):
            continue
        parts.sort(key=lambda part: not RATE_NAME.search(last_name(part)))
        for part in parts:
            rates = _rates(part, traces[0])
            is_steady = all(_rates(part, trace) in (rates, ()) for trace in traces)
            if rates and (is_steady or RATE_NAME.search(last_name(part))):
                found.append(UpdateStatement(node, base, change, part, rates))
                break
    return found
