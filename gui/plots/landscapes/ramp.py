"""The levels and colours that the loss map and the surface share."""

import math

import numpy as np
from PySide6.QtGui import QColor

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.landscapes.loss_slice import Slice
from descent_lab.gui.theme import Theme

_COUNT = 9
# Spread evenly but on no grid, which could step right over a thin valley.
_SCATTER = np.arange(1, 3001)[:, None] * np.array([0.7548776662466927, 0.5698402909980532]) % 1


def roundest(low: float, high: float) -> float:
    """The number between these that is shortest to say."""
    if low <= 0 <= high or not high - low > 1e-300:
        return 0.0 if low <= 0 <= high else low
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(top, top - 17, -1):
        for digit in (10, 5, 2):
            unit = float(f"{digit}e{power - 1}")
            count = round((low + high) / 2 / unit) if unit else 0
            if low <= count * unit <= high:
                return float(f"{count * digit}e{power - 1}")
    return low


def contour_levels(plane: Slice, box: Floats) -> Floats:
    """Round losses, rising. They go by share of the area, so steep and gentle parts get lines."""
    count = 300 if plane.problem.is_costly else len(_SCATTER)
    losses = plane.losses(box[0] + _SCATTER[:count] * (box[1] - box[0]))
    losses = np.sort(losses[np.abs(losses) < 1e300])
    if not len(losses):
        return losses
    radii = (np.arange(1, _COUNT + 1)[:, None] + [-0.38, 0.38]) / (_COUNT + 0.45)
    spans = losses[(radii**2 * (len(losses) - 1)).astype(int)]
    levels = np.array(sorted({roundest(low, high) for low, high in spans.tolist()}))
    return np.asarray(levels[levels > losses[0]])


def ramp_shares(levels: Floats, losses: Floats) -> Floats:
    """How far up the ramp each loss is, from 0 to 1. A band's middle has that band's colour."""
    if len(levels) < 2:
        return np.full(np.shape(losses), 0.5)
    ends = 1.5 * levels[[0, -1]] - 0.5 * levels[[1, -2]]
    shares = (np.arange(len(levels)) + 0.5) / len(levels)
    return np.asarray(np.interp(losses, [ends[0], *levels, ends[1]], [0, *shares, 1]))


def ramp_colours(theme: Theme, shares: Floats) -> Floats:
    """Red, green and blue from 0 to 1, along a new last axis."""
    stops = np.array([QColor(colour).getRgbF() for colour in theme.ramp])
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(shares, places, part) for part in stops.T[:3]], axis=-1)


def band_colours(theme: Theme, levels: Floats) -> list[str]:
    """For below the first level, between each two, and above the last."""
    colours = ramp_colours(theme, np.linspace(0, 1, len(levels) + 1))
    return [QColor.fromRgbF(*colour).name() for colour in colours.tolist()]
