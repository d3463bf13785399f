"""Says where wrong steps most likely begin."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.measurements import is_multiple, widths
from descent_lab.engine.checking.programs.evidence.references import Reference, Standard
from descent_lab.engine.checking.programs.evidence.study import Study
from descent_lab.engine.checking.programs.probe.syntax import span
from descent_lab.engine.checking.programs.source import is_stored, last_name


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


def _right_names(study: Study, wrong: Sequence[int]) -> set[str]:
    return {v.last_name for v, at in study.replayer.places.items() if not set(at) & set(wrong)}


def line_ranks(study: Study, wrong: Sequence[int], suspected: Sequence[Any]) -> dict[int, float]:
    """What is added to the rank of an edit on each line. The lower, the sooner it is tried."""
    innocent = study.flow.feeding(_right_names(study, wrong), study.names) if wrong else ()
    ranks = {getattr(node, "lineno", 0): 2.0 for node in innocent}
    for line in {each.node.lineno for each in study.updates}:  # of equals, blame the gradient
        ranks[line] = ranks.get(line, 0) + 0.75
    for place, statement in enumerate(suspected):
        ranks[statement.lineno] = -1.5 if place else -2.5
    return ranks


def _right_gradients(study: Study, gradients: Floats, wrong: Sequence[int]) -> list[Any]:
    """The first expression, if any, that holds the right gradient of every wrong parameter."""
    for node in study.used:
        column = study.varying.get(span(node))
        if column and is_multiple(column.values, gradients[:, list(wrong)].ravel()):
            return [node]
    return []


def suspects(study: Study, reference: Reference, wrong: Sequence[int]) -> list[Any]:
    """Statements that feed the wrong parameters alone, and whose values are nothing known."""
    if not study.measured.count:
        return []
    replayer, program, right = study.replayer, study.program, _right_names(study, wrong)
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
            for s in column.by_step()[: 1 if len(study.traces[0].get(span(node), ())) > 1 else None]
        )
        if has_arithmetic and not is_known:
            found.append(statement)
    return list(dict.fromkeys(found))
