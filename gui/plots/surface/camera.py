"""Where the surface is seen from. The projection is parallel, so upright lines stay upright."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.surface.heights import HeightField, in_box

HEIGHT = 0.9  # of the loss axis, where the floor's longer side is 2
FLOOR = -0.5  # the floor's z: far enough down for its contours to show
CORNERS = np.array([(-1, -1, FLOOR), (1, -1, FLOOR), (1, 1, FLOOR), (-1, 1, FLOOR)])
_MOST_STRETCH = np.array([1.75, 1.3])  # across and up, to fill a pane


@dataclass(frozen=True)
class Viewpoint:
    """At an azimuth of 0, x runs right and y away, as on the loss map. Angles are in degrees."""

    azimuth: float = 18.0
    elevation: float = 36.0
    zoom: float = 1.0
    pan: tuple[float, float] = (0.0, 0.0)  # as shares of the pane

    def turned(self, across: float, up: float) -> "Viewpoint":
        elevation = min(max(self.elevation + up, 8.0), 80.0)
        return replace(self, azimuth=(self.azimuth + across) % 360, elevation=elevation)

    def zoomed(self, factor: float, about: Floats) -> "Viewpoint":
        """What is at `about`, in shares of the pane from its centre, stays there."""
        zoom = min(max(self.zoom * factor, 1.0), 5.0)
        return replace(self, zoom=zoom).panned((about - self.pan) * (1 - zoom / self.zoom))

    def panned(self, shift: Floats) -> "Viewpoint":
        limit = (self.zoom - 1) / 2
        x, y = np.clip(shift + self.pan, -limit, limit).tolist()
        return replace(self, pan=(x, y))


@dataclass(frozen=True)
class Camera:
    """Turns places into pixels."""

    viewpoint: Viewpoint
    sides: tuple[float, float] = (1.0, 1.0)  # the floor's, of which the longer is 1
    scale: tuple[float, float] = (1.0, 1.0)
    origin: tuple[float, float] = (0.0, 0.0)

    @cached_property
    def turn(self) -> Floats:
        """The matrix from a place's (x, y) to its distances (right, away)."""
        angle = np.radians(self.viewpoint.azimuth)
        cos, sin = np.cos(angle), np.sin(angle)
        return np.asarray(np.array([[cos, -sin], [sin, cos]]) * self.sides)

    @cached_property
    def tilt(self) -> tuple[float, float]:
        """How far up the picture a unit of distance away goes, and a unit of z."""
        angle = np.radians(self.viewpoint.elevation)
        return float(np.sin(angle)), float(np.cos(angle) * HEIGHT)

    @cached_property
    def to_eye(self) -> Floats:
        per_away, per_z = self.tilt
        return np.array([*np.linalg.solve(self.turn, [0, -per_z]), per_away])

    @cached_property
    def matrix(self) -> Floats:
        """Of shape (3, 2), from places to pixels from the origin."""
        (right, away), (per_away, per_z) = self.turn, self.tilt
        return np.asarray(np.array([[*right, 0], [*(-per_away * away), -per_z]]).T * self.scale)

    def project(self, places: Floats) -> Floats:
        return np.asarray(places @ self.matrix + self.origin)

    def on_floor(self, pixel: Floats) -> Floats:
        """The place on the floor, or in line with it, that is at a pixel."""
        offset = pixel - self.origin - FLOOR * self.matrix[2]
        return np.append(np.linalg.solve(self.matrix[:2].T, offset), FLOOR)

    def fitted(self, places: Floats, size: Floats, margins: Floats) -> "Camera":
        """So that these places fill a pane, within margins of rows (left, top), (right, bottom)."""
        seen = Camera(self.viewpoint, self.sides).project(places)
        low, high = seen.min(axis=0), seen.max(axis=0)
        scale = np.maximum(size - margins.sum(axis=0), 10) / (high - low)
        scale = np.minimum(scale, _MOST_STRETCH * scale.min())
        origin = (margins[0] - margins[1]) / 2 - scale * (low + high) / 2
        zoom = self.viewpoint.zoom
        (a, b), (x, y) = (
            (scale * zoom).tolist(),
            (origin * zoom + size * np.add(self.viewpoint.pan, 0.5)).tolist(),
        )
        return replace(self, scale=(a, b), origin=(x, y))


def clearest_viewpoint(field: HeightField, sides: tuple[float, float], path: Floats) -> Viewpoint:
    """One near the map's own that shows the low losses and a path, and looks along any valley."""
    places = field.scattered(25)
    wanted = places[np.argsort(places[:, 2])[: len(places) // 4]], path[in_box(path)]
    slopes = np.nan_to_num(np.column_stack(field.sample(*places[:, :2].T)[1:]))

    def cost(viewpoint: Viewpoint) -> float:
        camera = Camera(viewpoint, sides)
        hidden = sum(field.hides(each, camera.to_eye).mean() for each in wanted if len(each))
        right, away = np.square(slopes @ np.linalg.inv(camera.turn)).sum(axis=0) + 1e-9
        strayed = abs(viewpoint.azimuth - 5) / 130 + viewpoint.elevation / 50
        return float(hidden + 0.7 * (away / (right + away)) ** 3 + strayed)

    views = product((18, -18, 55, -55), (34, 44, 54))
    return min((Viewpoint(*each) for each in views), key=cost)
