"""The shapes of a contour map. Each band is everything below one level."""

from typing import NamedTuple, cast

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.gui.plots.landscapes.loss_slice import Slice

_ROUND = (1 - np.cos(np.linspace(0, np.pi, 56))) / 2  # closer together where an ellipse turns


class Band(NamedTuple):
    """The outlines are closed, and reach a little past the view."""

    loss: float
    outlines: list[Floats]


class _Bowl(NamedTuple):
    """The excess loss is (along·u² + across·(v − tilt·u)²) / 2, with (u, v) from the centre."""

    centre: Floats
    lowest: float
    along: float
    across: float
    tilt: float


def _bowl(plane: Slice) -> _Bowl | None:
    root, quadratic = plane.problem.root(), plane.problem.quadratic
    if root is None or quadratic is None:
        return None
    a, b = (root @ plane.to_point).T
    if not b @ b > 0:
        return None
    tilt = -(a @ b) / (b @ b)
    along = (a + tilt * b) @ (a + tilt * b)
    return _Bowl(plane.places(plane.through), quadratic.lowest_loss, along, b @ b, tilt)


def bands(plane: Slice, box: Floats, levels: Floats, grid: int) -> list[Band]:
    """`grid` is the number of samples each way, where there is no formula for the shapes."""
    box = box + np.outer([-0.03, 0.03], box[1] - box[0])
    if bowl := _bowl(plane):
        return [Band(level, _ellipse(bowl, box, level)) for level in levels.tolist()]
    return _from_grid(plane, box, levels, grid)


def _ellipse(bowl: _Bowl, box: Floats, level: float) -> list[Floats]:
    """Exact, since any grid would step right over a thin valley."""
    (left, bottom), (right, top) = box - bowl.centre
    squared = 2 * (level - bowl.lowest)
    half_width = np.sqrt(squared / bowl.along) if bowl.along else np.inf
    first, last = max(left, -half_width), min(right, half_width)
    if not (first < last and 0 < squared < np.inf):
        return []
    u = first + (last - first) * _ROUND
    half_height = np.sqrt(np.maximum(squared - bowl.along * u * u, 0) / bowl.across)
    v = np.concatenate([bowl.tilt * u + half_height, (bowl.tilt * u - half_height)[::-1]])
    spill = top - bottom
    ring = np.column_stack([np.concatenate([u, u[::-1]]), np.clip(v, bottom - spill, top + spill)])
    return [np.vstack([ring, ring[0]]) + bowl.centre]


def valley_floor(plane: Slice, box: Floats) -> Floats | None:
    """The line along a fit's valley, if that looks thin in this view."""
    if not (bowl := _bowl(plane)):
        return None
    along, across = np.sqrt([bowl.along, bowl.across])
    on_screen = np.array([[along, 0], [-bowl.tilt * across, across]]) * (box[1] - box[0])
    if not np.isfinite(on_screen).all() or np.linalg.cond(on_screen) < 12:
        return None
    return np.column_stack([box[:, 0], bowl.centre[1] + bowl.tilt * (box[:, 0] - bowl.centre[0])])


def _from_grid(plane: Slice, box: Floats, levels: Floats, grid: int) -> list[Band]:
    """Ends with the band below infinity, which is wherever the loss exists."""
    from contourpy import FillType, contour_generator

    x, y, losses = plane.grid(box, grid)
    known = np.ma.masked_where(~(np.abs(losses) < 1e300), losses)
    tracer, found = contour_generator(x, y, known, fill_type=FillType.OuterOffset), []
    for level in (*levels.tolist(), np.inf):
        shapes, offsets = cast(tuple[list[Floats], list[Ints]], tracer.filled(-np.inf, level))
        rings = [
            ring
            for shape, cuts in zip(shapes, offsets, strict=True)
            for ring in np.split(shape, cuts[1:-1])
        ]
        found.append(Band(level, rings))
    return found
