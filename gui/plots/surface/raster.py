"""Shades the surface and its floor into pixels.

Each column of the picture shows one upright cut through the surface. The cut is sampled from back
to front, and each stretch between samples fills the pixels that it spans, over those behind it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.gui.plots.surface.camera import FLOOR, HEIGHT, Camera
from descent_lab.gui.plots.surface.colouring import SHADES, Colouring, Pixels, blend, tones_of
from descent_lab.gui.plots.surface.heights import HeightField

_LIGHT = (-0.48, -0.36, 0.8)  # towards it: right, away, up
_SAMPLES_AT_ONCE = 20_000  # few enough to stay in the processor's cache


class _Cuts(NamedTuple):
    """For each column: where its cut meets the floor's edges, and its (x, y) at distance 0."""

    column: Ints
    near: Floats
    far: Floats
    x: Floats
    y: Floats


def _spanned(first: Floats, counts: Floats) -> tuple[Ints, Floats]:
    """For runs of `counts` rows from `first`: which run each pixel is in, and its row."""
    lengths = counts.astype(np.intp)
    run = np.repeat(np.arange(len(lengths)), lengths)
    starts = first - (np.cumsum(lengths) - lengths).astype(np.float32)
    return run, starts.take(run) + np.arange(len(run), dtype=np.float32)


class Raster:
    """A picture that is filled in a few columns at a time. Single precision is twice as quick."""

    def __init__(
        self, field: HeightField, camera: Camera, colouring: Colouring, box: Floats, density: float
    ) -> None:
        """`box` is the part of the pane to cover, and `density` the pixels to each of its own."""
        self._field, self._camera, self._colouring = field, camera, colouring
        self._density, self._left = density, float(box[0, 0])
        self._top_row = (camera.origin[1] - float(box[0, 1])) * density - 0.5
        self._by_right, self._by_away = np.linalg.inv(camera.turn).T.tolist()
        width, height = np.maximum(np.rint((box[1] - box[0]) * density), 1).astype(int)
        self.pixels: Pixels = np.zeros((height, width), dtype=np.uint32)

    def fill(self, most_layers: int) -> Iterator[None]:
        """Pauses after each strip. Ripples that paint a pixel too many times are sampled less."""
        # About one sample for each pixel that a level surface would cover.
        depth = 2 * self._camera.scale[1] * max(self._camera.tilt[0], 0.5) * self._density
        height, width = self.pixels.shape
        samples = int(np.clip(min(0.8 * depth, 0.7 * height), 48, 700))
        at_once = _SAMPLES_AT_ONCE // samples
        for first in range(0, width, at_once):
            with np.errstate(all="ignore"):
                cuts = self._cuts(np.arange(first, min(first + at_once, width)))
                self._fill_floor(cuts)
                self._fill_surface(cuts, samples, most_layers * height * at_once)
            yield

    def _cuts(self, columns: Ints) -> _Cuts:
        camera = self._camera
        right = (self._left + (columns + 0.5) / self._density - camera.origin[0]) / camera.scale[0]
        middle = np.outer(self._by_right, right)
        ends = np.array([-1 - middle, 1 - middle]) / np.reshape(self._by_away, (2, 1))
        near, far = ends.min(axis=0).max(axis=0), ends.max(axis=0).min(axis=0)
        parts = np.vstack([near, far, middle]).astype(np.float32)
        return _Cuts(columns[near < far], *parts[:, near < far])

    def _rows(self, away: Floats, z: Floats | float) -> Floats:
        (per_away, per_z), scale = self._camera.tilt, self._camera.scale[1] * self._density
        return self._top_row - away * (per_away * scale) - z * (per_z * scale)

    def _whole(self, rows: Floats) -> Floats:
        return np.asarray(np.ceil(np.clip(rows, 0, len(self.pixels))))

    def _turned(self, slope_x: Floats, slope_y: Floats) -> tuple[Floats, Floats]:
        """The slopes to the right and away."""
        (xr, yr), (xa, ya) = self._by_right, self._by_away
        return xr * slope_x + yr * slope_y, xa * slope_x + ya * slope_y

    def _contours(
        self, z: Floats, tone: Ints, slopes: tuple[Floats, Floats], spread: Floats | float
    ) -> tuple[Ints, Floats]:
        """The pixels that a contour crosses, and how much of each it covers.

        Its distance is the gap in height over the rise per pixel. `spread` is how far up the
        picture a unit of distance away goes there.
        """
        (per_away, _), (scale_x, scale_y) = self._camera.tilt, self._camera.scale
        rise = np.sqrt((slopes[0] * (per_away / scale_x)) ** 2 + (slopes[1] / scale_y) ** 2)
        gap = np.abs((z - self._colouring.nearest_level.take(tone, mode="clip")) * spread)
        gap *= self._density / rise
        width = self._colouring.line_width * self._density
        lined = np.flatnonzero(gap < (width + 1) / 2)
        return lined, np.minimum((width + 1) / 2 - gap[lined], min(width, 1))

    def _fill_floor(self, cuts: _Cuts) -> None:
        colouring, per_away = self._colouring, self._camera.tilt[0]
        first, last = (self._whole(self._rows(edge, FLOOR)) for edge in (cuts.far, cuts.near))
        cut, row = _spanned(first, last - first)
        away = self._rows(np.zeros(1, np.float32), FLOOR) - row
        away /= per_away * self._camera.scale[1] * self._density
        z, *slopes = self._field.sample(
            cuts.x.take(cut) + self._by_away[0] * away, cuts.y.take(cut) + self._by_away[1] * away
        )
        tone = tones_of(z)
        colours = colouring.floor.take(tone, mode="clip")
        lined, cover = self._contours(z, tone, self._turned(*slopes), per_away)
        colours[lined] = blend(colours[lined], colouring.floor_lines[tone[lined]], cover)
        colours[np.isnan(z)] = 0
        self.pixels.put(row.astype(np.intp) * self.pixels.shape[1] + cuts.column.take(cut), colours)

    def _fill_surface(self, cuts: _Cuts, samples: int, most_pixels: int) -> None:
        colouring, (per_away, per_z) = self._colouring, self._camera.tilt
        shares = np.linspace(0, 1, samples, dtype=np.float32)
        away = cuts.far[:, None] + np.outer(cuts.near - cuts.far, shares)
        heights, slope_x, slope_y = self._field.sample(
            (cuts.x[:, None] + self._by_away[0] * away).ravel(),
            (cuts.y[:, None] + self._by_away[1] * away).ravel(),
        )
        rows = self._rows(away.ravel(), heights)
        whole = self._whole(rows)
        counts = np.fmax(np.abs(np.diff(whole)), 0)  # none, where an end is undefined
        counts[samples - 1 :: samples] = 0  # nor from one cut to the next
        if (work := counts.sum()) > most_pixels:
            self._fill_surface(cuts, max(int(0.8 * samples * most_pixels / work), 2), most_pixels)
            return
        stretch, row = _spanned(np.minimum(whole[:-1], whole[1:]), counts)
        drop = np.diff(rows).take(stretch)
        z = (
            heights.take(stretch)
            + np.diff(heights).take(stretch) * (row - rows.take(stretch)) / drop
        )

        right, back = self._turned(slope_x.take(stretch), slope_y.take(stretch))
        light = _LIGHT[2] - HEIGHT * _LIGHT[0] * right - HEIGHT * _LIGHT[1] * back
        light /= np.sqrt(1 + HEIGHT**2 * (right * right + back * back))
        underside = drop < 0
        shade = np.where(underside, 0.25 - 0.3 * light, 0.25 + 0.75 * light)
        shade = (np.clip(shade, 0, 1) * (SHADES - 1)).astype(np.intp)
        tone = tones_of(z)
        colours = colouring.surface.take(tone * SHADES + shade, mode="clip")
        lined, cover = self._contours(z, tone, (right, back), per_away + per_z * back)
        cover *= colouring.line_opacity * np.where(underside[lined], 0.4, 1)
        colours[lined] = blend(colours[lined], colouring.line, cover)

        spots = row.astype(np.intp) * self.pixels.shape[1] + cuts.column.take(stretch // samples)
        if self._field.is_cut:
            within = np.abs(z - 0.5) <= 0.501
            spots, colours = spots[within], colours[within]
        self.pixels.put(spots, colours)  # in order, so that the nearest is left
