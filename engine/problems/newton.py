"""Finds a smooth problem's minimum by Newton's method, to judge descent against."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Problem, length

_MOST_STEPS = 200


@np.errstate(all="ignore")
def newton_step(problem: Problem, point: Floats, convex_only: bool = True) -> Floats | None:
    """The step to the minimum of the quadratic that fits here, if that has one.

    Without `convex_only`, a direction that curves downwards or not at all is followed downhill.
    """
    gradient, hessian = problem.gradient(point), problem.hessian(point)
    if not np.isfinite(hessian.sum() + gradient.sum()):
        return None
    unit = np.sqrt(np.abs(hessian.diagonal()))  # a badly scaled Hessian is not a singular one
    unit[unit == 0] = 1
    curvatures, directions = np.linalg.eigh(hessian / unit / unit[:, None])
    slopes, flat = gradient / unit @ directions, np.abs(curvatures) < 1e-13
    tilted = length(slopes[flat]) > 1e-6 * length(slopes) + 1e-13 * np.sqrt(
        abs(problem.loss(point))
    )
    if convex_only and (tilted or (curvatures[~flat] < 0).any()):
        return None
    parts = np.where(flat, slopes * tilted, slopes / np.abs(curvatures))
    return np.asarray(-(directions @ parts) / unit)


@np.errstate(all="ignore")
def newton_minimum(problem: Problem, start: Floats) -> Floats | None:
    """The minimum that is reached from `start`, or None if the steps do not settle."""
    point, loss = start, problem.loss(start)
    for _ in range(_MOST_STEPS):
        if (step := newton_step(problem, point, convex_only=False)) is None:
            return None
        if problem.tolerances(point, step[None], start)[0] < 1e-5:
            return point + step if problem.is_minimum(point + step, start) else None
        for _ in range(60):
            if (lower := problem.loss(point + step)) <= loss + 1e-15 * abs(loss):
                break
            step = step / 2
        else:
            return None
        point, loss = point + step, lower
    return None
