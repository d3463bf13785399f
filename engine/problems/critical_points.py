"""Tells a minimum from a saddle, a maximum or a flat by looking around the point.

First find the level point or the corner nearby, if there is one. Second derivatives alone would
misjudge x⁴, x³ and |x| there, so compare it with the ground on a small circle around it.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.line_probe import probe_line
from descent_lab.engine.problems.problem import Problem, length, lengths

PointKind = Literal["minimum", "maximum", "saddle", "flat", "slope"]

_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_NEWTON_STEPS = 12


def _units(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def directions(problem: Problem, point: Floats) -> Floats:
    """Unit vectors, followed by their opposites. They include the line of any thin valley."""
    if problem.size == 1:
        return np.array([[1.0], [-1.0]])
    units = _units(_ANGLES)
    if np.isfinite(hessian := problem.hessian(point)).all():
        units = np.vstack([units, np.linalg.eigh(hessian)[1].T])
    return np.vstack([units, -units])


@np.errstate(all="ignore")
def point_kind(problem: Problem, point: Floats, reach: Callable[[Floats], float]) -> PointKind:
    """`reach` says how near to a place counts as being at it."""
    radius = reach(point)
    centre = _level_point(problem, point, radius)
    if (
        centre is not None
        and length(centre - point) <= reach(centre)
        and not _is_pole(problem, centre, radius)
    ):
        return _around(problem, centre, 2 * reach(centre))
    slope = problem.gradients(point[None])[0]
    further = point - radius * slope / length(slope)
    if problem.gradients(further[None])[0] @ slope > 0:
        return "slope"
    probe = probe_line(problem, point)
    if probe.kind not in ("bottom", "corner") or length(probe.point - point) > radius:
        return "slope"
    if probe_line(problem, 2 * point - further, -slope).kind == "bottomless":
        return "slope"  # seen from outside, this is a pole such as that of ln|x|
    lowest, highest = _rim(problem, probe.point, 2 * radius)
    # A crease may be level, as in |x − y|. Smooth ground that seems level is still falling.
    margin = (-1e-7 if probe.kind == "corner" else 1e-7) * highest
    return "minimum" if highest > 0 and lowest > margin else "slope"


def _level_point(problem: Problem, point: Floats, radius: float) -> Floats | None:
    """Where the gradient is zero, by Newton's method, unless that is beyond `radius`."""
    centre, sizes = point, list[float]()
    for _ in range(_NEWTON_STEPS):
        slope = problem.gradients(centre[None])[0]
        if not slope.any():
            return centre
        if not np.isfinite(hessian := problem.hessian(centre)).all():
            return None
        curvatures, ways = np.linalg.eigh(hessian)
        parts = slope @ ways
        # Go down to a valley's floor before asking whether the floor itself slopes.
        parts[np.abs(parts) <= 1e-4 * length(slope)] = 0
        step: Floats = ways @ np.where(parts == 0, 0, parts / curvatures)
        centre = centre - step
        if not length(centre - point) <= radius or not np.isfinite(slope).all():
            return None
        sizes.append(length(step))
        if len(sizes) > 1 and max(sizes[-2:]) <= 1e-9 * radius:
            return centre
    # A flat bottom is approached slowly, but it must be approached.
    return centre if sizes[-1] < max(sizes[0] / 2, 1e-6 * radius) else None


def _is_pole(problem: Problem, centre: Floats, radius: float) -> bool:
    """Newton's steps are also tiny at a spot far steeper than the ground around it."""
    around = lengths(problem.gradients(centre + radius * directions(problem, centre)))
    return bool(length(problem.gradients(centre[None])[0]) > 10 * np.sort(around)[len(around) // 2])


def _around(problem: Problem, centre: Floats, radius: float) -> PointKind:
    here, outwards = problem.loss(centre), directions(problem, centre)
    rises = problem.losses(centre + radius * outwards) - here
    if not np.isfinite(rises).all():  # the domain ends close by
        rises = problem.losses(centre + 1e-4 * radius * outwards) - here
        return "minimum" if (rises > 0).all() else "slope"
    most = np.abs(rises).max()
    noise = 1e-15 * abs(here) + 1e-11 * most
    if most <= 4 * noise:
        # A large constant hides every rise, but not the slopes: do they all point inwards?
        rises, noise = (problem.gradients(centre + radius * outwards) * outwards).sum(axis=1), 0
    ahead, behind = np.split(rises, 2)
    if rises.min() >= -noise:
        return "minimum" if (np.minimum(ahead, behind) > noise).any() else "flat"
    if rises.max() <= noise:
        return "maximum" if (np.maximum(ahead, behind) < -noise).any() else "flat"
    return "saddle"


def _rim(problem: Problem, centre: Floats, radius: float) -> tuple[float, float]:
    """The least and the greatest rise on a circle, following any crease between the probes."""
    here = problem.loss(centre)
    if problem.size == 1:
        rises = problem.losses(centre + radius * directions(problem, centre)) - here
        return float(rises.min()), float(rises.max())
    angles, spacing = np.concatenate([_ANGLES, _ANGLES + np.pi]), _ANGLES[1]
    rises = problem.losses(centre + radius * _units(angles)) - here
    highest = float(rises.max())
    dips = angles[(rises <= np.roll(rises, 1)) & (rises <= np.roll(rises, -1))]
    for _ in range(6):
        angles = dips[:, None] + spacing * np.linspace(-1, 1, 33)
        rises = problem.losses(centre + radius * _units(angles.ravel())) - here
        lowest = rises.reshape(angles.shape).argmin(axis=1)
        dips, spacing = angles[np.arange(len(dips)), lowest], spacing / 16
    return float(rises.min(initial=np.inf)), highest
