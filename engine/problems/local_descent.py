"""A short, thorough descent, for telling whether a point can be improved on.

It is BFGS with a weak Wolfe line search, which follows a kink or a thin curved valley in any number
of dimensions (Lewis and Overton, 2013).
"""

from collections.abc import Iterator

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Problem, length

_SHARES = np.concatenate([[0], 2.0 ** np.arange(-40, 1)])  # of the longest step
_FINER = np.linspace(0, 1, 65)


def descend(problem: Problem, point: Floats, longest: float) -> Iterator[tuple[Floats, float]]:
    """Each point on the way and its loss. No step is longer than `longest`."""
    loss, gradient = problem.loss(point), problem.gradients(point[None])[0]
    inverse_hessian = np.eye(problem.size) * longest / length(gradient)
    for _ in range(30 * problem.size):
        way = -inverse_hessian @ gradient
        found = _wolfe_step(problem, point, loss, gradient, way / length(way) * longest)
        if found is None:
            return
        step, change = found[0] - point, found[2] - gradient
        point, loss, gradient = found
        yield point, loss
        if (curvature := step @ change) > 0:
            turn = np.eye(problem.size) - np.outer(step, change) / curvature
            inverse_hessian = turn @ inverse_hessian @ turn.T + np.outer(step, step) / curvature


def _wolfe_step(
    problem: Problem, point: Floats, loss: float, gradient: Floats, way: Floats
) -> tuple[Floats, float, Floats] | None:
    """A lower point where the slope has eased, or the end of `way`; with its loss and gradient."""
    slope, shares = gradient @ way, _SHARES
    for _ in range(4 if slope < 0 else 0):
        points = point + shares[:, None] * way
        losses, gradients = problem.losses(points), problem.gradients(points)
        slopes = gradients @ way
        lower = losses < loss + 1e-4 * shares * slope
        good = lower & ((slopes > 0.5 * slope) | (shares == 1))
        if good.any():
            # Well clear of a kink, where the next step would have no room.
            at = int(np.flatnonzero(good)[good.sum() // 2])
            return points[at], float(losses[at]), gradients[at]
        if not lower.any():
            return None
        at = min(int(np.flatnonzero(lower)[-1]), len(shares) - 2)
        shares = shares[at] + _FINER * (shares[at + 1] - shares[at])
    return None
