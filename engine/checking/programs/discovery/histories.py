"""The values that each variable takes in the first few passes of a loop."""

from itertools import pairwise
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.running.replayer import Variable, surveyed

History = dict[Variable, Floats]  # a variable's values before each of the first few passes


def changes(values: Floats) -> bool:
    return len(values) == 1 or not np.array_equal(values[1:], values[:-1], equal_nan=True)


def counts(values: Floats) -> bool:
    steps = np.diff(values, axis=0)
    return bool(
        values[0].size == 1 and len(steps) and (abs(steps) == 1).all() and np.ptp(steps) == 0
    )


def in_turns(histories: list[Floats]) -> bool:
    """Each pass changes other parameters than the last, so that a step is the whole loop."""
    if (count := min(map(len, histories))) < 3:
        return False
    points = np.hstack([each[:count].reshape(count, -1) for each in histories])
    first, second = np.diff(points[:3], axis=0) != 0
    return bool(first.any() and second.any() and not (first & second).any())


def histories(surveys: list[dict[Any, Any]]) -> History:
    """Of a list that grows or a table that is filled in, the variable is the newest row."""
    steps = [{each.path: (each, values) for each, values in surveyed(s).items()} for s in surveys]
    history: History = {}
    objects = set()
    for path, (variable, first) in steps[0].items():
        values = [step[path][1] for step in steps if path in step]
        identity = surveys[min(1, len(surveys) - 1)].get(path, (0, 0, 0))[2]
        if identity and (identity, surveys[0][path][2]) in objects:
            continue  # another name for the same array
        objects.add((identity, surveys[0][path][2]))
        lengths = [len(each) if each.ndim else 0 for each in values]
        if len(values) > 2 and first.ndim and lengths[0] < lengths[1] < lengths[2]:
            end = 0 if np.array_equal(values[2][1:], values[1]) else -1
            path, values = (*path, ("item", end)), [each[end] for each in values]
        elif row := _filled_row(values):
            path = (*path, ("row", *row))
            values = [
                np.asarray(each.take(row[1] + step, row[0])) for step, each in enumerate(values)
            ]
        alike = [each.ravel() for each in values if each.size == values[0].size]
        history[Variable(path, values[0].shape, variable.kind)] = np.array(alike)
    return history


def _filled_row(values: list[Floats]) -> tuple[int, int] | None:
    """The axis and the first row, where each pass writes the row after that of the last."""
    if len(values) < 4 or len({each.shape for each in values}) > 1 or values[0].ndim > 3:
        return None
    for axis in range(min(2, values[0].ndim)):
        rows = []
        for before, after in pairwise(values):
            differs = (before != after) & ~(np.isnan(before) & np.isnan(after))
            rows.append(np.unique(np.nonzero(differs)[axis]).tolist())
        first = rows[0][0] if rows[0] and values[0].shape[axis] > 4 else 0
        if first and rows == [[first + step] for step in range(len(rows))]:
            return axis, first - 1
    return None
