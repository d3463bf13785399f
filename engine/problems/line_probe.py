"""Walks downhill in a straight line, to see how the slope ends."""

from typing import Literal, NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.problem import Problem, length

_DISTANCES = np.concatenate([[0], 2 ** np.arange(-24, 8, 0.125), 2 ** np.arange(8.0, 200)])
_FINER = np.linspace(0, 1, 65)
_ZOOMS = 7


class LineProbe(NamedTuple):
    # A smooth bottom, a sharp one, the domain's edge, a level never reached, or no end at all.
    kind: Literal["bottom", "corner", "edge", "level", "bottomless"]
    point: Floats


@np.errstate(all="ignore")
def probe_line(problem: Problem, point: Floats, way: Floats | None = None) -> LineProbe:
    """Along `way`, or else against the gradient."""
    way = -problem.gradients(point[None])[0] if way is None else way
    if not 0 < length(way) < np.inf:
        return LineProbe("bottom", point)
    way = way / length(way) * max(1.0, length(point))
    distances, brinks = _DISTANCES, list[float]()
    for _ in range(_ZOOMS):
        heights = problem.losses(point + distances[:, None] * way)
        falling = heights[1:] <= heights[:-1] + 1e-14 * np.abs(heights[:-1])
        last = len(falling) if falling.all() else int(falling.argmin())
        if heights[last] < min(-1e150, heights[0]) or np.isneginf(heights[last]):
            return LineProbe("bottomless", point)
        if last == len(falling) and not brinks:
            drops = -np.diff(heights[-3:])
            return LineProbe("bottomless" if drops[1] >= 0.99 * drops[0] > 0 else "level", point)
        before, after = max(last - 1, 0), min(last + 1, len(falling))
        brinks.append(heights[before])
        foot, beyond = point + distances[last] * way, heights[after]
        distances = distances[before] + _FINER * (distances[after] - distances[before])
    # Towards a pole, or the end of a logarithm, each closer look finds as much drop as the last.
    drops = -np.diff(brinks)
    if drops.min() > 1e-9 * abs(brinks[-1]) and drops[-1] > 0.4 * drops[1]:
        return LineProbe("bottomless", point)
    if np.isnan(beyond):
        return LineProbe("edge", foot)
    return LineProbe("corner" if _is_corner(problem, foot, way) else "bottom", foot)


def _is_corner(problem: Problem, point: Floats, way: Floats) -> bool:
    """The slope jumps as much over a short distance as over a longer one."""
    slopes = problem.gradients(point + 1e-8 * np.outer([-16, -1, 1, 16], way)) @ way
    return bool(slopes[2] - slopes[1] > (slopes[3] - slopes[0]) / 2 and slopes[1] < 0 < slopes[2])
