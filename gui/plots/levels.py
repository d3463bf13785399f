"""The shapes of a contour map. Each band is everything below one level; highest first."""

from typing import NamedTuple, cast

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.problems.problem import Problem, Quadratic

_COUNT = 11
_GRID = 160


class Band(NamedTuple):
    loss: float
    outlines: list[Floats]  # closed, and reaching a little past the view


def bands(
    problem: Problem, pair: list[int], through: Floats, box: Floats, pixel: Floats
) -> list[Band]:
    box, root = box + np.outer([-0.03, 0.03], box[1] - box[0]), problem.root()
    if problem.quadratic and root is not None and root[:, pair[1]].any():
        return _ellipses(problem.quadratic, root, pair, box, pixel)
    return _from_grid(problem, pair, through, box)


def _ellipses(
    quadratic: Quadratic, root: Floats, pair: list[int], box: Floats, pixel: Floats
) -> list[Band]:
    """Exact, since any grid would step right over a thin valley."""
    a, b = root[:, pair].T
    centre = quadratic.minimiser[pair]
    # height = (along·u² + across·(v − tilt·u)²) / 2, measured from the centre.
    across, tilt = b @ b, -(a @ b) / (b @ b)
    along = (a + tilt * b) @ (a + tilt * b)
    (left, bottom), (right, top) = box - centre
    u, v = np.meshgrid(np.linspace(left, right, 41), np.linspace(bottom, top, 41))
    radii = np.sqrt(along * u * u + across * (v - tilt * u) ** 2)
    nearest, furthest = 0.0 if left < 0 < right and bottom < 0 < top else radii.min(), radii.max()
    chosen = list(np.linspace(furthest, nearest, _COUNT + 1)[1:-1])
    # Go on inwards until the innermost ring closes within the view, or is too thin to see.
    while (
        not nearest
        and chosen[-1] > np.sqrt(along) * (right - left) / 8
        and len(chosen) < _COUNT + 5
    ):
        if chosen[-1] / 2.5 < np.sqrt(across) * pixel[1] * 1.5:
            break
        chosen.append(chosen[-1] / 2.5)
    found = []
    for radius in chosen:
        half_width = radius / np.sqrt(along) if along else np.inf
        first, last = max(left, -half_width), min(right, half_width)
        if first < last and np.isfinite(radius):
            us = first + (last - first) * (1 - np.cos(np.linspace(0, np.pi, 120))) / 2
            half_height = np.sqrt(np.maximum(radius**2 - along * us * us, 0) / across)
            vs = np.concatenate([tilt * us + half_height, (tilt * us - half_height)[::-1]])
            spill = 3 * (top - bottom)
            outline = np.column_stack([[*us, *us[::-1]], np.clip(vs, bottom - spill, top + spill)])
            found.append(Band(quadratic.lowest_loss + radius**2 / 2, [outline + centre]))
    return found


def valley_floor(problem: Problem, pair: list[int], box: Floats) -> Floats | None:
    """The line along a fit's valley, if that looks thin in this view."""
    root = problem.root()
    if root is None or not problem.quadratic or problem.quadratic.condition < 100:
        return None
    a, b = root[:, pair].T
    if not b.any():
        return None
    tilt, (width, height) = -(a @ b) / (b @ b), box[1] - box[0]
    _, singular, _ = np.linalg.svd(np.column_stack([a * width, b * height]))
    if singular[0] < 12 * singular[-1]:
        return None
    centre = problem.quadratic.minimiser[pair]
    return np.column_stack([box[:, 0], centre[1] + tilt * (box[:, 0] - centre[0])])


def _from_grid(problem: Problem, pair: list[int], through: Floats, box: Floats) -> list[Band]:
    from contourpy import FillType, contour_generator

    x, y = np.linspace(box[0], box[1], _GRID).T
    heights = problem.slice_losses(pair, x, y, through)
    known = heights[np.abs(heights) < 1e300]
    if not len(known):
        return []
    # Levels by share of the area, so that steep and gentle parts both get lines.
    levels = np.unique(np.quantile(known, np.linspace(0, 0.96, _COUNT + 1)[1:] ** 2))[::-1]
    tracer = contour_generator(
        x,
        y,
        np.ma.masked_where(~(np.abs(heights) < 1e300), heights),
        fill_type=FillType.OuterOffset,
    )
    found = []
    for level in levels:
        shapes, offsets = cast(tuple[list[Floats], list[Ints]], tracer.filled(-np.inf, level))
        rings = [
            ring
            for shape, cuts in zip(shapes, offsets, strict=True)
            for ring in np.split(shape, cuts[1:-1])
        ]
        found.append(Band(float(level), rings))
    return found
