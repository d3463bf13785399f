"""The minima that runs have been seen to reach."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.problems.problem import Problem

MOST_MINIMA = 400
_NO_MINIMUM = -1


@dataclass(frozen=True, eq=False)
class Minimum:
    """One point or, for a valley, any of the many that are as low as this one."""

    point: Floats
    loss: float
    radii: Floats  # how near each parameter must be, to have converged
    valley_rise: float | None  # how much higher a point that has converged may be

    def is_same(self, other: "Minimum") -> bool:
        if self.valley_rise is not None and other.valley_rise is not None:
            return abs(self.loss - other.loss) <= max(self.valley_rise, other.valley_rise)
        radii = np.maximum(self.radii, other.radii)
        return bool((np.abs(self.point - other.point) <= 2 * radii).all())


class Minima:
    """Each is checked as the verdict checks one. Arrays of points are (size, count)."""

    def __init__(self, problem: Problem, start: Floats) -> None:
        """What counts as near depends a little on the start. This one stands for them all."""
        self.problem, self._start, self.found = problem, start, list[Minimum]()
        self._is_free = fit.is_free if (fit := problem.fit) else np.ones(problem.size, dtype=bool)
        self._centres = self._radii = self._refused = np.empty((problem.size, 0))
        self._level_losses: list[float] = []  # of plateaus
        axes = np.eye(problem.size)[self._is_free]
        slants = [a + sign * b for a, b in combinations(axes[:4], 2) for sign in (1, -1)]
        self._around = np.vstack([ways := np.array([*axes, *slants]), -ways])

    def radii_at(self, point: Floats) -> Floats:
        return 1 / self.problem.tolerances(point, np.eye(len(point)), self._start)

    def nearest(self, points: Floats) -> Ints:
        """The minimum that each point is within reach of, or −1."""
        if not self.found:
            return np.full(points.shape[1], _NO_MINIMUM)
        unit, origin = self._radii[:, :1], self._centres[:, :1]
        centres = (self._centres - origin) / unit
        scores = ((points - origin) / unit).T @ centres - (centres * centres).sum(axis=0) / 2
        which = scores.argmax(axis=1)
        which[~(self.distances(points[None], which)[0] <= 1)] = _NO_MINIMUM
        for index in self._valleys:
            within = self.distances(points[None], np.full(len(which), index))[0] <= 1
            which[(which < 0) & within] = index
        return np.asarray(which)

    @property
    def _valleys(self) -> list[int]:
        return [index for index, each in enumerate(self.found) if each.valley_rise is not None]

    def distances(self, paths: Floats, which: Ints) -> Floats:
        """Squared, for paths (steps, size, count), each from its minimum. 1 is just converged."""
        offsets = paths - self._centres.take(which, axis=1)
        offsets /= self._radii.take(which, axis=1)
        squares: Floats = np.einsum("spc,spc->sc", offsets, offsets)
        for index in self._valleys:
            valley, points = self.found[index], paths[..., which == index].transpose(0, 2, 1)
            rises = self.problem.losses(points.reshape(-1, paths.shape[1])) - valley.loss
            shares = np.where(rises == 0, 0, np.abs(rises) / valley.valley_rise)
            squares[:, which == index] = shares.reshape(len(paths), -1)
        return squares

    def may_hold_another(self, points: Floats, radii: Floats) -> Bools:
        """Where nothing close by is lower, and that has not yet been ruled out."""
        losses, possible = self.problem.losses(points.T), np.ones(points.shape[1], dtype=bool)
        for way in self._around:
            possible &= ~(self.problem.losses(points.T + 3 * way * radii) < losses)
        for refused in self._refused.T:
            possible &= (np.abs(points.T - refused) > radii).any(axis=1)
        return np.asarray(possible & ~np.isin(losses, self._level_losses))

    def search(self, points: Floats, radii: Floats, failures: int) -> Iterator[bool]:
        """Looks among the points for new minima, lowest first, and yields whether each was one."""
        points = points[:, self.may_hold_another(points, radii)]
        points = points[:, np.argsort(self.problem.losses(points.T), kind="stable")]
        while points.shape[1] and failures and len(self.found) < MOST_MINIMA:
            point = points[:, 0].copy()
            kind = self.problem.point_kind(point, self._start)
            if kind == "minimum":
                self._add(point)
            elif kind == "flat":
                self._level_losses.append(self.problem.loss(point))
            elif kind != "slope":
                self._refused = np.column_stack([self._refused, point])
            failures -= kind in ("slope", "flat")
            apart = (np.abs(points.T - point) > radii).any(axis=1)
            points = points[:, apart & (self.nearest(points) < 0)]
            yield kind == "minimum"

    def _add(self, point: Floats) -> None:
        problem, radii = self.problem, self.radii_at(point)
        if np.abs(((centre := self._polished(point)) - point) / radii).max() <= 2:
            point = centre
        if self.found and (np.abs(self._centres.T - point) <= 2 * radii).all(axis=1).any():
            return
        loss = problem.loss(point)
        rise = float(np.fmax.reduce(problem.losses(point + self._around * radii)) - loss) / 2
        is_valley = any(
            np.abs((end - point) / radii).max() > 10 and problem.loss(end) <= loss + 1e-6 * rise
            for way in self._flat_ways(point, radii)
            for end in (self._polished(point + 20 * way), self._polished(point - 20 * way))
        )
        self.found.append(Minimum(point, loss, radii, max(rise, 0) if is_valley else None))
        self._centres = np.column_stack([self._centres, point])
        self._radii = np.column_stack([self._radii, radii])

    def _flat_ways(self, point: Floats, radii: Floats) -> Floats:
        hessian = np.nan_to_num(self.problem.hessian(point) * np.outer(radii, radii))
        curvatures, columns = np.linalg.eigh(hessian)
        ways = columns.T[curvatures <= 1e-4 * curvatures[-1]] * self._is_free
        return np.asarray(ways[ways.any(axis=1)] * radii)

    def _polished(self, point: Floats) -> Floats:
        """By Newton's steps across any valley, and never along it."""
        problem, radii = self.problem, self.radii_at(point)
        for _ in range(3):
            hessian = problem.hessian(point) * np.outer(radii, radii)
            if not np.isfinite(hessian).all():
                break
            slope = problem.gradients(point[None])[0] * radii
            nearer = point - radii * (np.linalg.pinv(hessian, 1e-4, hermitian=True) @ slope)
            if not problem.loss(nearer) < problem.loss(point):
                break
            point = nearer
        return point
