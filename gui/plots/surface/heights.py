"""Losses on a grid, as heights in a box.

A `place` is (x, y, z): x and y run from −1 to 1 across the box, and z from 0 to 1 up the loss axis.
"""

import numpy as np

from descent_lab.engine.base.types import Bools, Floats

_LARGEST = 1e300
_OVERSHOOT = 0.25  # of the axis, kept beyond each end so that a cut there is clean


def _is_pole(excess: Floats) -> bool:
    """Whether the greatest value stands far above a neighbour, as no smooth summit does."""
    row, column = np.unravel_index(np.nanargmax(excess), excess.shape)
    around = excess[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
    return bool(np.nanmin(around) < 0.6 * excess[row, column])


class LossAxis:
    """Turns losses into heights: evenly, or by log(loss − low + offset)."""

    def __init__(self, losses: Floats, start_loss: float, is_quadratic: bool) -> None:
        """`losses` is a grid. The axis reaches to the start's loss, but not up a pole."""
        self.low, self.high, self.offset = 0.0, 1.0, 0.0
        losses = np.where(np.abs(losses) < _LARGEST, losses, np.nan)
        known = losses[np.isfinite(losses)]
        if not len(known):
            return
        some = known[:: len(known) // 20_000 + 1]
        lowest, lower, median, upper = np.quantile(some, [0.005, 0.03, 0.5, 0.97])
        low = lower if _is_pole(median - losses) else known.min()
        high = upper if _is_pole(losses - median) else known.max()
        if abs(start_loss) < _LARGEST:
            low, high = min(low, start_loss), max(high, start_loss)
        if high - low <= 1e-13 * abs(high) + 1e-300:
            half = abs(high) / 2 + (abs(high) < 1e-290)
            low, high = low - half, high + half
        self.low, self.high = float(low), float(high)
        # Towering corners would flatten the part that matters. A bowl, though, should look one.
        share = max(float((median - low) / (high - low)), 1e-100)
        if share < (0.04 if is_quadratic else 0.2) and median > low:
            # This puts the median halfway up, unless that would make a spike of the minimum.
            self.offset = max(share**2 / (1 - 2 * share), float((lowest - low) / (high - low)))

    @property
    def is_log(self) -> bool:
        return self.offset > 0

    @np.errstate(all="ignore")
    def heights(self, losses: Floats) -> Floats:
        share = (losses - self.low) / (self.high - self.low)
        if not self.is_log:
            return share
        stretched = np.sign(share) * np.log1p(np.abs(share) / self.offset)
        return np.asarray(stretched / np.log1p(1 / self.offset))

    def losses(self, heights: Floats) -> Floats:
        if self.is_log:
            heights = self.offset * np.expm1(heights * np.log1p(1 / self.offset))
        return self.low + heights * (self.high - self.low)


class HeightField:
    """The surface over a box of two parameters."""

    @np.errstate(all="ignore")
    def __init__(self, box: Floats, losses: Floats, axis: LossAxis) -> None:
        """`box` has rows (low, high). `losses` is a square grid over it, indexed [y, x]."""
        self.box, self.axis = box, axis
        grid = np.clip(axis.heights(losses), -_OVERSHOOT, 1 + _OVERSHOOT).astype(np.float32)
        self.is_cut = bool((np.abs(grid - 0.5) > 0.501).any())
        for lines in (grid, grid.T) if self.is_cut else ():
            # No wall joins the two sides of a pole that changes sign.
            lines[1:][np.abs(np.diff(lines, axis=0)) > 1] = np.nan
        self.grid = grid

    @np.errstate(all="ignore")
    def to_floor(self, points: Floats) -> Floats:
        """Rows of two parameters, as the x and y of places."""
        return np.asarray(2 * (points - self.box[0]) / (self.box[1] - self.box[0]) - 1)

    def points(self, floor: Floats) -> Floats:
        return np.asarray(self.box[0] + (floor + 1) / 2 * (self.box[1] - self.box[0]))

    def _cells(self, x: Floats, y: Floats) -> tuple[Floats, ...]:
        """The heights at the corners of each place's cell, and how far across and up it is."""
        count, flat = len(self.grid), self.grid.ravel()
        across, up = (np.clip((v + 1) * ((count - 1) / 2), 0, count - 1.001) for v in (x, y))
        column, row = np.floor(across), np.floor(up)
        first = (row * count + column).astype(np.intp)
        corners = (flat[step:].take(first, mode="clip") for step in (0, 1, count, count + 1))
        return *corners, across - column, up - row

    def sample(self, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """The height, and its slopes along x and y, each in the shape of `x`."""
        a, b, c, d, across, up = self._cells(x, y)
        b -= a
        d -= c
        a += across * b
        rise = c + across * d - a
        per_cell = (len(self.grid) - 1) / 2
        return a + up * rise, (b + up * (d - b)) * per_cell, rise * per_cell

    def on_surface(self, floor: Floats) -> Floats:
        """The places above rows of (x, y)."""
        return np.column_stack([floor, self.sample(*floor.T)[0]])

    def outline(self, count: int) -> Floats:
        """Places once round the rim, `count` to a side."""
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
        along = np.linspace(0, 4, 4 * count + 1)
        return self.on_surface(np.column_stack([np.interp(along, range(5), c) for c in corners.T]))

    def scattered(self, count: int) -> Floats:
        """Places on an even grid, `count` to a side, where there is a surface."""
        line = np.linspace(-1, 1, count)
        places = self.on_surface(np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2))
        return places[in_box(places)]

    @np.errstate(all="ignore")
    def hides(self, places: Floats, to_eye: Floats) -> Bools:
        """Whether the surface rises above the line of sight from each place."""
        count = len(self.grid)
        reach = min(1 / to_eye[2], 2 / np.abs(to_eye[:2]).max())
        steps = np.linspace(0.1, 1, 28) ** 2 * reach
        x, y, z = places.T.astype(np.float32)[..., None] + np.outer(to_eye, steps)[:, None].astype(
            np.float32
        )
        column, row = (np.rint((v + 1) * ((count - 1) / 2)) for v in (x, y))
        heights = self.grid.ravel().take((row * count + column).astype(np.intp), mode="clip")
        above = (np.minimum(heights, 1) > z + 0.012) & (np.abs(x) <= 1) & (np.abs(y) <= 1)
        return np.asarray(above.any(axis=1))

    def seen_at(self, on_floor: Floats, to_eye: Floats) -> Floats | None:
        """The nearest place of the surface on the line of sight to a place on the floor."""
        sight = on_floor + np.outer(
            np.linspace(1.01, -0.01, 2000) - on_floor[2], to_eye / to_eye[2]
        )
        under = self.on_surface(sight[:, :2])
        gaps = np.where(in_box(under), sight[:, 2] - under[:, 2], np.nan)
        crossings = np.flatnonzero(gaps[:-1] * gaps[1:] <= 0)
        return under[crossings[0]] if len(crossings) else None


def in_box(places: Floats) -> Bools:
    x, y, z = places.T
    return np.asarray((np.abs(x) <= 1.001) & (np.abs(y) <= 1.001) & (np.abs(z - 0.5) <= 0.52))
