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


class _Quadratic(NamedTuple):
    """The excess loss is (along·u² + across·(v − tilt·u)²) / 2, with (u, v) from the centre."""

    centre: Floats
    lowest: float
    along: float
    across: float
    tilt: float


def _as_quadratic(plane: Slice) -> _Quadratic | None:
    root, quadratic = plane.problem.root(), plane.problem.quadratic
    if root is None or quadratic is None:
        return None
    a, b = (root @ plane.to_point).T
    if not b @ b > 0:
        return None
    tilt = -(a @ b) / (b @ b)
    along = (a + tilt * b) @ (a + tilt * b)
    return _Quadratic(plane.places(plane.through), quadratic.lowest_loss, along, b @ b, tilt)


def bands(plane: Slice, box: Floats, levels: Floats, grid: int) -> list[Band]:
    """`grid` is the number of samples each way, where there is no formula for the shapes."""
    box = box + np.outer([-0.03, 0.03], box[1] - box[0])
    if form := _as_quadratic(plane):
        return [Band(level, _ellipse(form, box, level)) for level in levels.tolist()]
    return _from_grid(plane, box, levels, grid)


def _ellipse(form: _Quadratic, box: Floats, level: float) -> list[Floats]:
    """Exact, since any grid would step right over a thin valley."""
    (left, bottom), (right, top) = box - form.centre
    squared = 2 * (level - form.lowest)
    half_width = np.sqrt(squared / form.along) if form.along else np.inf
    first, last = max(left, -half_width), min(right, half_width)
    if not (first < last and 0 < squared < np.inf):
        return []
    u = first + (last - first) * _ROUND
    half_height = np.sqrt(np.maximum(squared - form.along * u * u, 0) / form.across)
    v = np.concatenate([form.tilt * u + half_height, (form.tilt * u - half_height)[::-1]])
    spill = top - bottom
    ring = np.column_stack([np.concatenate([u, u[::-1]]), np.clip(v, bottom - spill, top + spill)])
    return [np.vstack([ring, ring[0]]) + form.centre]


def valley_floor(plane: Slice, box: Floats) -> Floats | None:
    """The line along a fit's valley, if that looks thin in this view."""
    if not (form := _as_quadratic(plane)):
        return None
    along, across = np.sqrt([form.along, form.across])
    on_screen = np.array([[along, 0], [-form.tilt * across, across]]) * (box[1] - box[0])
    if not np.isfinite(on_screen).all() or np.linalg.cond(on_screen) < 12:
        return None
    return np.column_stack([box[:, 0], form.centre[1] + form.tilt * (box[:, 0] - form.centre[0])])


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
