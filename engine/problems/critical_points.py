"""Tells a minimum from a saddle, a maximum or a plateau by looking around the point.

First find the stationary point or the kink nearby, if there is one. Second derivatives alone would
misjudge x⁴, x³ and |x| there, so compare its loss with that on a small sphere around it.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.line_probe import has_no_lower_bound, probe_line
from descent_lab.engine.problems.local_descent import descend
from descent_lab.engine.problems.problem import PointKind, Problem, length, lengths

_NEWTON_STEPS = 12
_ACROSS = 2 * np.sin(np.linspace(-1.5, 1.4, 24))  # uneven, so that no period is missed
_FAR = 2 ** np.arange(-8, 6, 0.25)  # distances, in units of the point's size


@cache
def _spread(size: int) -> Floats:
    """Unit vectors (count, size) that point many ways, the axes among them."""
    if size == 2:
        angles = np.linspace(0, np.pi, 24, endpoint=False)
        return np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
    drawn = np.random.RandomState(0).standard_normal((64 if size > 1 else 0, size))
    return np.vstack([np.eye(size), drawn / lengths(drawn)[:, None]])


def _principal_axes(problem: Problem, point: Floats) -> tuple[Floats, Floats]:
    """The Hessian's eigenvectors as rows, and those of them that have next to no curvature."""
    if not np.isfinite(hessian := problem.hessian(point)).all():
        return np.eye(problem.size), np.eye(problem.size)
    curvatures, columns = np.linalg.eigh(hessian)
    axes = columns.T.astype(float)
    return axes, axes[np.abs(curvatures) <= 1e-6 * np.abs(curvatures).max()]


def directions(problem: Problem, point: Floats) -> Floats:
    """Unit vectors (count, size), then their opposites. The line of any thin valley is one."""
    units = _spread(problem.size)
    if problem.size > 1:
        axes, uncurved = _principal_axes(problem, point)
        within = [_spread(len(uncurved)) @ uncurved] if 1 < len(uncurved) < problem.size else []
        units = np.vstack([units, axes, *within])
    return np.vstack([units, -units])


@np.errstate(all="ignore")
def point_kind(problem: Problem, point: Floats, reach: Callable[[Floats], float]) -> PointKind:
    """`reach` says how near to a place counts as being at it."""
    radius = reach(point)
    if length(point) > 1e10 and not _is_smooth(problem, point, radius):
        return "slope"  # this far out, rounding makes minima of its own
    if _ripples(problem, point, radius):
        resolved = radius > 1e-12 * max(1.0, length(point))
        return point_kind(problem, point, lambda _: radius / 16) if resolved else "slope"
    centre = _stationary_point(problem, point, radius)
    if (
        centre is not None
        and length(centre - point) <= reach(centre)
        and not _is_singular(problem, centre, radius)
    ):
        return _stationary_kind(problem, centre, 2 * reach(centre))
    slope = problem.gradients(point[None])[0]
    further = point - radius * slope / length(slope)
    slope_further = problem.gradients(further[None])[0]
    if not slope_further.any() and problem.loss(further) <= problem.loss(point):
        # On the brink of a flat region, as max(0, x) has.
        return "minimum" if _stationary_kind(problem, further, radius) == "minimum" else "slope"
    if slope_further @ slope > 0:
        return "slope"
    probe = probe_line(problem, point)
    if probe.kind not in ("minimum", "kink") or length(probe.point - point) > radius:
        return "slope"
    from_outside = probe_line(problem, outside := 2 * point - further, -slope)
    if from_outside.kind == "pole" or has_no_lower_bound(problem, outside, from_outside):
        return "slope"  # seen from outside, this is a pole such as that of ln|x|
    outwards = directions(problem, probe.point)
    rises = _rises(problem, probe.point, 2 * radius * outwards)
    # Far from the origin, the probe takes a ripple for a kink. Only a kink rises in proportion.
    is_kink = (
        probe.kind == "kink"
        and _rises(problem, probe.point, radius / 8 * outwards).max() > rises.max() / 128
    )
    # A line of kinks may be level, as in |x − y|. A smooth loss that seems level is still falling.
    margin = (-1e-7 if is_kink else 1e-7) * rises.max()
    if not (rises.max() > 0 and rises.min() > margin):
        return "slope"
    centre, gentlest = probe.point, outwards[rises.argmin()]
    escapes = _can_escape(problem, centre, radius, abs(margin))
    return "slope" if escapes or _cusp_falls(problem, centre, 2 * radius * gentlest) else "minimum"


def _is_smooth(problem: Problem, point: Floats, radius: float) -> bool:
    here, nearby = problem.hessian(point), problem.hessian(point + radius)
    return bool(np.abs(nearby - here).max() < 0.01 * np.abs(here).max())


def _ripples(problem: Problem, point: Floats, radius: float) -> bool:
    """Several stationary points are within reach, as on sin(x²) far from 0."""
    lines = point + radius * _ACROSS[:, None, None] * np.eye(problem.size)
    gradients = problem.gradients(lines.reshape(-1, problem.size)).reshape(lines.shape)
    signs = np.sign(gradients.diagonal(axis1=1, axis2=2))
    return bool(((signs[1:] * signs[:-1] < 0).sum(axis=0) > 3).any())


def _rises(problem: Problem, centre: Floats, offsets: Floats) -> Floats:
    """The loss at each of the offsets (..., size), less that at the centre."""
    losses = problem.losses(centre + offsets.reshape(-1, problem.size))
    return losses.reshape(offsets.shape[:-1]) - problem.loss(centre)


def _stationary_point(problem: Problem, point: Floats, radius: float) -> Floats | None:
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
        # Go down across a valley before asking whether it slopes along its length.
        parts[np.abs(parts) <= 1e-4 * length(slope)] = 0
        # Rounding hides the curvature along the valley of (x − y)⁶ + (x + y)², but not the slope.
        for at in np.flatnonzero(np.abs(curvatures) < 1e-14 * np.abs(curvatures).max()):
            ends = problem.gradients(centre + np.outer([-radius, radius], ways[:, at]))
            parts[at] *= not np.prod(np.sign(ends @ ways[:, at])) < 0
        step: Floats = ways @ np.where(parts == 0, 0, parts / curvatures)
        centre = centre - step
        if not length(centre - point) <= radius or not np.isfinite(slope).all():
            return None
        sizes.append(length(step))
        if len(sizes) > 1 and max(sizes[-2:]) <= 1e-9 * radius:
            return centre
    # A minimum like that of x⁴ is approached slowly, but it must be approached.
    return centre if sizes[-1] < max(sizes[0] / 2, 1e-6 * radius) else None


def _is_singular(problem: Problem, centre: Floats, radius: float) -> bool:
    """Newton's steps are also tiny beside a pole, but the gradient there is not small."""
    around = lengths(problem.gradients(centre + radius * directions(problem, centre)))
    typical = np.sort(np.nan_to_num(around))[3 * len(around) // 4]
    return not length(problem.gradients(centre[None])[0]) <= 0.1 * typical


def _stationary_kind(problem: Problem, centre: Floats, radius: float) -> PointKind:
    outwards = directions(problem, centre)
    rises = _rises(problem, centre, radius * outwards)
    if not np.isfinite(rises).all():  # the domain ends close by
        return (
            "minimum" if (_rises(problem, centre, 1e-4 * radius * outwards) > 0).all() else "slope"
        )
    most = np.abs(rises).max()
    noise = rounding = 1e-15 * abs(problem.loss(centre)) + 1e-11 * most
    if most <= 4 * noise:
        # A large constant hides every rise, but not the slopes: do they all point inwards?
        rises, noise = (problem.gradients(centre + radius * outwards) * outwards).sum(axis=1), 0
    ahead, behind = np.split(rises, 2)
    if rises.min() < -noise:
        level = outwards[rises >= -noise]
        if rises.max() > noise or (_far_along(problem, centre, level)[1] > 4 * rounding).any():
            return "saddle"
        return "maximum" if (np.maximum(ahead, behind) < -noise).any() else "flat"
    if (level := rises <= noise).any():
        in_valley = (np.minimum(ahead, behind) > noise).any()
        ways = outwards[level] if in_valley else outwards
        sharp = _level_ends_sharply(problem, centre, ways, rounding)
        if not (in_valley if sharp is None else sharp):
            return "flat"
    # With no curvature along some line, a curved path may still lead down, as on (y − x²)(y − 2x²).
    degenerate = noise and len(_principal_axes(problem, centre)[1])
    return "saddle" if degenerate and _can_escape(problem, centre, radius, 4 * noise) else "minimum"


def _far_along(problem: Problem, centre: Floats, ways: Floats) -> tuple[Floats, Floats]:
    """Growing distances along each of the ways, and the rises there: both (ways, distances)."""
    size = max(1.0, length(centre))
    # Features are often small and near the origin, however far out the point is.
    past_origin = np.abs(ways @ centre)[:, None] + np.linspace(-8, 8, 33)
    distances = np.sort(np.hstack([np.tile(size * _FAR, (len(ways), 1)), past_origin.clip(0)]))
    return distances, _rises(problem, centre, distances[:, :, None] * ways[:, None])


def _level_ends_sharply(
    problem: Problem, centre: Floats, ways: Floats, noise: float
) -> bool | None:
    """Follows level directions (count, size) for a long way. None if the loss never changes.

    max(0, −x) is truly level, and then rises at once. exp(−x) is level only by rounding, and so it
    starts to rise by amounts that can hardly be told. 1 − exp(−x²) does not rise, but falls.
    """
    distances, rises = _far_along(problem, centre, ways)
    if (rises < -4 * noise).any():
        return False
    ending = (rises > 4 * noise).any(axis=1)
    if not ending.any():
        return None
    ways, rises, distances = ways[ending], rises[ending], distances[ending]
    low, high = np.zeros(len(ways)), distances[range(len(ways)), (rises > 4 * noise).argmax(axis=1)]
    for _ in range(14):
        middle = (low + high) / 2
        risen = _rises(problem, centre, middle[:, None] * ways) > 4 * noise
        low, high = np.where(risen, low, middle), np.where(risen, middle, high)
    scales = np.maximum(1, lengths(centre + high[:, None] * ways))
    near, far = (
        _rises(problem, centre, (high + share * scales)[:, None] * ways) for share in (0.01, 1)
    )
    return not ((near < 1e-13 * far) | (near < 8 * noise)).any()


def _can_escape(problem: Problem, centre: Floats, radius: float, margin: float) -> bool:
    """Whether some way down, too narrow for the sampled directions, leads beyond `radius`."""
    if problem.size == 1:
        return False
    aside = np.sin(np.arange(1, problem.size + 1))  # off any kink or line of symmetry
    to_beat = problem.loss(centre) - margin
    return any(
        loss < to_beat and length(point - centre) > radius
        for point, loss in descend(problem, centre + radius / 2 * aside / length(aside), radius)
    )


def _cusp_falls(problem: Problem, centre: Floats, along: Floats) -> bool:
    """BFGS can't follow a line of cusps, as in √|x − y|, so drop into it further along."""
    around = length(along) * directions(problem, centre)
    close_by, further = (_rises(problem, centre, share * around).max() for share in (1e-4, 1))
    if problem.size == 1 or close_by < 1e-3 * further:  # a kink's rise is in proportion
        return False

    def dropped(point: Floats) -> Floats:
        return probe_line(problem, probe_line(problem, point).point).point  # to the last bit

    centre = dropped(centre)
    blur = 4e-16 * max(1.0, length(centre)) * directions(problem, centre)
    to_beat = problem.loss(centre) - np.abs(_rises(problem, centre, blur)).max()
    to_beat -= 1e-7 * abs(_rises(problem, centre, along[None])[0])
    return any(
        problem.loss(end) < to_beat and 0.5 < length(end - centre) / length(along) < 2
        for end in map(dropped, (centre + along, centre - along))
    )
