"""Says which parameters step wrongly, and where that most likely begins."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.judge import (
    Observed,
    ParameterStep,
    compare,
    known_mistake,
)
from descent_lab.engine.checking.programs.evidence.measurements import Column, widths
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.source import is_stored, last_name
from descent_lab.engine.checking.update_mistakes import Mistake


def observed(study: Study, reference: Reference) -> tuple[Observed, Floats]:
    """The real steps, and the right gradient at each."""
    points = study.points
    gradients = reference.gradients(points[:-1]) if len(points) > 1 else points[:0]
    followed = np.isfinite(gradients[:1]).all(axis=0)
    count = int(np.cumprod(np.isfinite(gradients[:, followed]).all(axis=1)).sum())
    moves = np.diff(points, axis=0)[:count]
    share = max(10 * reference.tolerance, study.clues.tolerance)
    largest = np.abs(moves).max(axis=1, initial=0, keepdims=True)
    noise = share * (np.abs(moves) + 1e-2 * largest) + 1e-14 * np.abs(points[:count]) + 1e-300
    return Observed(points[:count], moves, noise), gradients[:count]


def parameter_steps(study: Study, reference: Reference) -> tuple[ParameterStep, ...]:
    """Against plain descent, at the rate that suits the most parameters."""
    steps, gradients = observed(study, reference)
    each = compare(steps.moves, -gradients, steps.noise)
    rates = [step.factor for step in each if step.factor > 0] or [1.0]
    rows = len(getattr(reference, "y", [0]))
    written = [r * k for r in study.clues.rates for k in (1, 2, rows, 2 * rows)]

    def merit(rate: float) -> tuple[int, bool]:
        return sum(np.isclose(rates, rate, 1e-3, 0)), any(np.isclose(written, rate, 1e-3, 0))

    return compare(steps.moves, -max(rates, key=merit) * gradients, 3 * steps.noise)


def named_mistake(study: Study, reference: Reference) -> Mistake | None:
    steps, gradients = observed(study, reference)
    if len(steps.points) < 2 or not np.isfinite(gradients).all():
        return None
    groups = [tuple(places) for places in study.replayer.places.values()]
    rows = len(reference.y) if isinstance(reference, Standard) else None
    return known_mistake(steps, reference.gradients, study.replayer.labels, rows, groups)


def is_conservative(study: Study) -> bool:
    """Whether the first step is the gradient of anything: its Jacobian is then symmetric."""
    replayer, start = study.replayer, study.held_points[0]
    start = start + 2500 * widths(replayer, start) * np.linspace(0.5, 1, len(start))
    places, width = study.measured.followed[:6], widths(replayer, start)
    columns = []
    for place in places:
        nudge = width * (np.arange(len(start)) == place)
        walks = [replayer.walk(1, start + sign * nudge).points for sign in (1, -1)]
        if min(map(len, walks)) < 2:
            return False
        high, low = (walk[1] - walk[0] for walk in walks)
        columns.append((high - low)[places] / (2 * width[place]))
    jacobian = np.array(columns)
    scale = np.sqrt(np.outer(*[np.abs(np.diag(jacobian))] * 2))
    return bool(jacobian.any() and (np.abs(jacobian - jacobian.T) <= 1e-3 * scale + 1e-9).all())


def is_multiple(values: Floats, of: Floats) -> bool:
    if values.shape != of.shape or not np.isfinite(of).all() or not of.any():
        return False
    factor = values @ of / (of @ of)
    return bool(factor and np.abs(values - factor * of).max() <= 1e-3 * np.abs(values).max())


def _by_step(column: Column) -> list[Floats]:
    """The ways that a few of its numbers can be followed from step to step."""
    width = min(*column.sizes, 60)
    return [column.values[column.ends - back] for back in range(width)]


def holds_gradient(study: Study, reference: Reference) -> Floats:
    """For each parameter, the multiple of its right gradient that some expression holds, or NaN."""
    count = study.measured.count
    gradients = reference.gradients(study.held_points)[:count]
    series = [
        each for node in study.used if (c := study.varying.get(span(node))) for each in _by_step(c)
    ]
    found: list[list[float]] = []
    for right in gradients.T:
        factors = [each @ right / (right @ right) for each in series if is_multiple(each, right)]
        found.append([abs(each) for each in factors])
    shared = [f for f in found[0] if all(np.isclose(other, f, 1e-3, 0).any() for other in found)]
    return np.array(shared)


def lines_of_right_parameters(study: Study, wrong: Sequence[int]) -> set[int]:
    right = {v.last_name for v, at in study.replayer.places.items() if not set(at) & set(wrong)}
    return {getattr(node, "lineno", 0) for node in study.flow.feeding(right, study.names)}


def _right_gradients(study: Study, gradients: Floats, wrong: Sequence[int]) -> list[Any]:
    """The first expression, if any, that holds the right gradient of every wrong parameter."""
    for node in study.used:
        column = study.varying.get(span(node))
        if column and is_multiple(column.values, gradients[:, list(wrong)].ravel()):
            return [node]
    return []


def suspects(study: Study, reference: Reference, wrong: Sequence[int]) -> list[Any]:
    """Statements that feed the wrong parameters alone, and whose values are nothing known."""
    replayer, program = study.replayer, study.program
    right = {v.last_name for v, at in replayer.places.items() if not set(at) & set(wrong)}
    shared = study.flow.feeding(right, study.names) if right else set()
    own = study.flow.feeding(study.names - right, study.names) if right else study.feeding
    gradients = reference.gradients(study.held_points)[: study.measured.count]
    if isinstance(reference, Standard):
        points = study.measured.points
        if reference.is_batched:
            z = (reference.design * np.repeat(points, reference.sizes, axis=0)).sum(axis=1)
        else:
            z = (points @ reference.design.T).ravel()
        y, p = np.resize(reference.y, len(z)), 1 / (1 + np.exp(-z))
        by_row = [z, z - y] if reference.model == "linear" else [z, p, p - y, np.exp(-z)]
    else:
        by_row = [c.values for each in study.residuals if (c := study.varying.get(each.key))]
    shared |= study.flow.upstream(_right_gradients(study, gradients, wrong), study.names)
    penalties = [study.measured.points[:, at].ravel() for at in replayer.places.values()]
    found = []
    for node in study.ran:
        parent, column = program.parent(node), study.varying.get(span(node))
        is_result = isinstance(parent, ast.Return | ast.Lambda) or is_stored(node)
        if (
            not column
            or not is_result
            or (is_stored(node) and last_name(node) in study.names)
            or node not in own
            or node in shared
        ):
            continue
        statement = program.statement(node)
        has_arithmetic = any(isinstance(n, ast.BinOp | ast.AugAssign) for n in ast.walk(statement))
        is_known = any(is_multiple(column.values, each) for each in by_row + penalties)
        is_known |= all(
            any(is_multiple(s, g) for g in gradients.T[list(wrong)])
            for s in _by_step(column)[: 1 if len(study.traces[0].get(span(node), ())) > 1 else None]
        )
        if has_arithmetic and not is_known:
            found.append(statement)
    return list(dict.fromkeys(found))
