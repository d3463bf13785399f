"""Follows the loss downhill in a straight line, to see how the slope ends."""

from typing import Literal, NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Problem, length

_DISTANCES = np.concatenate([[0], 2 ** np.arange(-24, 8, 0.125), 2 ** np.arange(8.0, 200)])
_FINER = np.linspace(0, 1, 65)
_ZOOMS = 7
_HUGE = 1e150


class LineProbe(NamedTuple):
    """How the slope ends, and where. A "pole" only looks like one: see `has_no_lower_bound`."""

    kind: Literal["minimum", "kink", "edge", "asymptote", "pole", "unbounded"]
    point: Floats


@np.errstate(all="ignore")
def probe_line(problem: Problem, point: Floats, way: Floats | None = None) -> LineProbe:
    """Along `way`, or else against the gradient. Automatic rates depend on each "minimum"."""
    way = -problem.gradients(point[None])[0] if way is None else way
    if not 0 < length(way) < np.inf:
        return LineProbe("minimum", point)
    way = way / length(way) * max(1.0, length(point))
    distances, losses_before = _DISTANCES, list[float]()
    for _ in range(_ZOOMS):
        losses = problem.losses(point + distances[:, None] * way)
        falling = losses[1:] <= losses[:-1] + 1e-14 * np.abs(losses[:-1])
        last = len(falling) if falling.all() else int(falling.argmin())
        lowest = point + distances[last] * way
        infinite = bool(np.isneginf(losses[last]))
        if losses[max(last - infinite, 0)] < min(-_HUGE, losses[0]):
            return LineProbe("unbounded", lowest)
        if infinite:
            return LineProbe("pole", lowest)
        if last == len(falling) and not losses_before:
            # A fall that shows only at the very end comes from a stray, tiny part of `way`.
            drops = -np.diff(losses[-80:])
            if drops[-1] >= 0.99 * drops[-2] > 0 and drops[0] > 0:
                return LineProbe("unbounded", lowest)
            return LineProbe("asymptote", point + distances[losses.argmin()] * way)
        before, after = max(last - 1, 0), min(last + 1, len(falling))
        losses_before.append(losses[before])
        beyond = losses[after]
        distances = distances[before] + _FINER * (distances[after] - distances[before])
    # Towards a pole, or the end of a logarithm, each closer look finds as much drop as the last.
    drops = -np.diff(losses_before)
    if drops.min() > 1e-9 * abs(losses_before[-1]) and drops[-1] > 0.4 * drops[1]:
        return LineProbe("pole", lowest)
    if np.isnan(beyond):
        return LineProbe("edge", lowest)
    return LineProbe("kink" if _is_kink(problem, lowest, way) else "minimum", lowest)


def _is_kink(problem: Problem, point: Floats, way: Floats) -> bool:
    """The slope jumps as much over a short distance as over a longer one."""
    slopes = problem.gradients(point + 1e-8 * np.outer([-16, -1, 1, 16], way)) @ way
    return bool(slopes[2] - slopes[1] > (slopes[3] - slopes[0]) / 2 and slopes[1] < 0 < slopes[2])


@np.errstate(all="ignore")
def has_no_lower_bound(problem: Problem, point: Floats, probe: LineProbe) -> bool:
    """Whether a probe from `point` shows that the loss goes to minus infinity."""
    if probe.kind == "unbounded":
        return True
    # A line seldom goes right through a pole that is a single point, but most are at round numbers.
    if _divides_by_zero(problem, np.array([probe.point.round(digits) for digits in (2, 6)])):
        return True
    if probe.kind not in ("pole", "kink"):  # a pole with two sides can pass for a kink
        return False
    way = probe.point - point
    if not way.any():
        way = -problem.gradients(point[None])[0]
    margin = 1e-6 * max(1.0, length(point)) * way / length(way)
    return _keeps_deepening(problem, point - margin, probe.point + margin)


def _divides_by_zero(problem: Problem, points: Floats) -> bool:
    """The loss is minus infinity at one of these, and not because something overflowed."""
    infinite = points[np.isneginf(problem.losses(points))]
    return len(infinite) > 0 and not problem.overflows(infinite[0])


def _keeps_deepening(problem: Problem, first: Floats, last: Floats) -> bool:
    """From far away ln(1 + x²) looks just like ln(x²), so zoom in as far as floats allow."""
    depths: list[float] = []
    while len(depths) < 300 and (np.abs(last - first) > 1024 * np.spacing(np.abs(first))).any():
        points = np.linspace(first, last, 257)
        losses = problem.losses(points)
        if np.isneginf(losses).any() and _divides_by_zero(problem, points):
            return True
        losses = np.where(np.isfinite(losses), losses, np.inf)
        at = int(losses.argmin())
        if losses[at] < -_HUGE:
            return True
        sides = [losses[at + 4 * i] - losses[at + i] for i in (-4, 4) if 0 <= at + 4 * i <= 256]
        depths.append(max(filter(np.isfinite, sides), default=0.0))
        if not depths[-1] > 1e-12 * abs(losses[at]):
            return False
        first, last = points[max(at - 1, 0)], points[min(at + 1, 256)]
    return len(depths) > 2 and depths[-1] > 0.7 * depths[-2] > 0.5 * depths[-3]
