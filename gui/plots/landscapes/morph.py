"""The change of a loss map's coordinates when the features are scaled, part of the way."""

from dataclasses import dataclass, replace

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.landscapes.loss_slice import Slice


def _power(matrix: Floats, exponent: float) -> Floats:
    """Of a 2×2 triangular matrix with a positive diagonal, as every scaling's is."""
    first, second = matrix.diagonal()
    second *= 1 + 1e-6 * np.isclose(first, second, rtol=1e-7, atol=0)
    slope = (first**exponent - second**exponent) / (first - second)
    return np.asarray(slope * (matrix - first * np.eye(2)) + first**exponent * np.eye(2))


@dataclass(frozen=True, eq=False)
class Morph:
    """The map as it last looked: a problem of two parameters, its box and its levels."""

    plane: Slice
    box: Floats
    levels: Floats

    def plane_at(self, share: float, plane: Slice, box: Floats) -> Slice:
        """`plane`, stretched so that in `box` it looks as the old map did at 0, and itself at 1."""
        old = self.plane
        to_old = old.places(old.problem.to_points(plane.problem.to_theta(plane.to_point.T))).T
        ratios, centre = (
            (box[1] - box[0]) / (self.box[1] - self.box[0]),
            plane.places(plane.through),
        )
        stretch = _power(ratios[:, None] * to_old, 1 - share)
        if not (np.isfinite(stretch).all() and np.linalg.det(stretch) > 0):
            return plane
        was_at = box[0] + (to_old @ centre - self.box[0]) * ratios
        return replace(
            plane,
            to_place=stretch @ plane.to_place,
            to_point=plane.to_point @ np.linalg.inv(stretch),
            shift=was_at + share * (centre - was_at) - stretch @ centre,
        )

    def levels_at(self, share: float, levels: Floats) -> Floats:
        if not len(self.levels) or self.levels[0] <= 0:
            return levels
        places = np.linspace(0, len(self.levels) - 1, len(levels))
        before = np.interp(places, np.arange(len(self.levels)), self.levels)
        return np.asarray(before ** (1 - share) * levels**share)
