"""Converts between a plot's own units and pixels."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF

from descent_lab.engine.base.types import Bools, Floats

UNPLACEABLE = 1e14  # pixels; from further off, rounding hides where a line crosses the view


def as_points(points: ArrayLike) -> Floats:
    return np.asarray(points, dtype=float).reshape(-1, 2)


class Screen:
    """Shows `box`, of rows (low, high), in `rect`. Points and pixels are rows of (x, y)."""

    def __init__(self, box: Floats, rect: QRectF) -> None:
        self.rect, (self.low, self.high) = rect, box
        self.size = np.maximum([rect.width(), rect.height()], 1.0)
        self.middle = np.array([rect.center().x(), rect.center().y()])
        self.centre, self.per_pixel = (self.low + self.high) / 2, (self.high - self.low) / self.size
        self._signed = self.per_pixel * [1, -1]
        self.key = np.array([self.low, self.high, self.size, self.middle]).tobytes()

    @np.errstate(all="ignore")
    def to_pixels(self, points: Floats) -> Floats:
        """Points too far away to place are drawn in towards the centre, keeping their direction."""
        offsets = points - self.centre
        pixels = offsets / self._signed
        if (np.abs(pixels) > UNPLACEABLE).any():
            offsets = np.clip(offsets, -1e300, 1e300)
            way = offsets / np.abs(offsets).max(axis=-1, keepdims=True) / self._signed
            far = np.abs(pixels).max(axis=-1, keepdims=True) > UNPLACEABLE
            drawn_in = way / np.abs(way).max(axis=-1, keepdims=True) * UNPLACEABLE
            pixels = np.where(far, drawn_in, pixels)
        return np.asarray(pixels + self.middle)

    def to_points(self, pixels: Floats) -> Floats:
        return np.asarray(self.centre + (pixels - self.middle) * self._signed)

    def towards(self, places: Floats, ways: Floats, pixels: float) -> Floats:
        """The points this many pixels from `places`, in the directions `ways`."""
        ways = ways / np.abs(ways).max(axis=-1, keepdims=True) / self.per_pixel
        lengths = np.hypot(ways[..., :1], ways[..., 1:])
        return np.asarray(places + ways / lengths * pixels * self.per_pixel)

    def apart(self, first: Floats, second: Floats) -> float:
        """In pixels."""
        with np.errstate(over="ignore"):
            return float(np.hypot(*((first - second) / self.per_pixel)))

    def heights(self, margin: float) -> tuple[float, float]:
        """The range of y in view, and this many views more on each side."""
        spill = margin * (self.high[1] - self.low[1])
        return self.low[1] - spill, self.high[1] + spill

    def inside(self, points: Floats) -> Bools:
        return np.asarray(((self.low <= points) & (points <= self.high)).all(axis=-1))

    def holds(self, point: Floats) -> bool:
        return bool(self.inside(point))
