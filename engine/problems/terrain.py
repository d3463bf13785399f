"""Tells a minimum from a saddle, a maximum or a flat by looking around the point.

Second derivatives alone misjudge x⁴, x³ and |x|. If the ground is higher all the way round a
small circle, there is a minimum inside it.
"""

import numpy as np

from engine.problems.problem import Problem, length, lengths
from engine.types import Floats

_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)


def directions(problem: Problem, point: Floats) -> Floats:
    """Unit vectors, followed by their opposites. They include the line of any thin valley."""
    if problem.size == 1:
        return np.array([[1.0], [-1.0]])
    found = [np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), problem.gradients(point[None])]
    if np.isfinite(hessian := problem.hessian(point)).all():
        found.append(np.linalg.eigh(hessian)[1].T.astype(float))
    rows = np.vstack(found)
    sizes = lengths(rows)
    usable = np.isfinite(sizes) & (sizes > 0)
    units = rows[usable] / sizes[usable, None]
    return np.vstack([units, -units])


@np.errstate(all="ignore")
def terrain(problem: Problem, point: Floats, radius: float) -> str:
    """One of "minimum", "maximum", "saddle", "flat" and "slope"."""
    here = problem.loss(point)
    rises = problem.losses(point + radius * directions(problem, point)) - here
    if not np.isfinite(rises).all():
        return "slope"
    most = np.abs(rises).max()
    noise = 1e-15 * abs(here) + 1e-11 * most
    if most <= noise:
        return _beyond_rounding(problem, point, radius)
    ahead, behind = np.split(rises, 2)
    if rises.min() >= -noise and (np.minimum(ahead, behind) > noise).any():
        return "slope" if _valley_runs_on(problem, point, radius) else "minimum"
    if rises.max() <= noise and (np.maximum(ahead, behind) < -noise).any():
        return "maximum"
    if rises.min() >= -noise:
        return "flat"
    return "saddle" if length(problem.gradients(point[None])[0]) * radius < most / 4 else "slope"


def _beyond_rounding(problem: Problem, point: Floats, radius: float) -> str:
    """A large constant hides every rise, but not the slopes: do they all point inwards?"""
    outwards = directions(problem, point)
    slopes = (problem.gradients(point + radius * outwards) * outwards).sum(axis=1)
    return "minimum" if (slopes > 0).all() else "maximum" if (slopes < 0).all() else "flat"


def _valley_runs_on(problem: Problem, point: Floats, radius: float) -> bool:
    """In a thin curved valley every straight probe hits a wall, though the floor still falls."""
    curvatures = problem.curvatures(point)
    if curvatures[-1] <= 1e-13 * curvatures[0] or curvatures[-1] <= 0:
        return False
    slope = problem.gradients(point[None])[0]
    remaining = np.linalg.solve(problem.hessian(point), slope).astype(float)
    return length(remaining) > radius and problem.loss(point - remaining) < problem.loss(point)
