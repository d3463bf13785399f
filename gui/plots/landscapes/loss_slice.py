"""The loss over a plane of parameters, at a cost that does not grow with the rows."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.snapshot import Snapshot

MOST_ROWS = 500  # of a costly fit
_MOST_CELLS = 300_000  # rows × grid points


@dataclass(frozen=True, eq=False)
class Slice:
    """A plane through one point. A place on it has shape (2,), and a box is rows (low, high)."""

    problem: Problem
    through: Floats  # (size,)
    to_place: Floats  # (2, size)
    to_point: Floats  # (size, 2)
    shift: Floats | float = 0.0  # added to every place

    @staticmethod
    def of(snapshot: Snapshot, pair: list[int], unscaled: bool = False) -> "Slice":
        """Two parameters, in the units that run or in the data's own."""
        problem = snapshot.problem
        forth = back = np.eye(problem.size)
        if unscaled:
            forth, back = problem.to_theta(forth).T, problem.to_points(back).T
        best = problem.best(snapshot.plan.start)
        through = snapshot.slice_point if best is None else best
        return Slice(problem, through, forth[pair], back[:, pair])

    @property
    def key(self) -> tuple[object, ...]:
        return (
            self.problem,
            self.to_place.tobytes(),
            self.places(self.through).tobytes(),
            *self.through,
        )

    @property
    def is_estimate(self) -> bool:
        fit = self.problem.fit
        return bool(fit and fit.is_costly and fit.rows > MOST_ROWS)

    def places(self, points: Floats) -> Floats:
        used = self.to_place.any(axis=0)  # an overflow in some other parameter must not spread
        return np.asarray(points[..., used] @ self.to_place[:, used].T + self.shift)

    def points(self, places: Floats) -> Floats:
        return np.asarray(self.through + (places - self.places(self.through)) @ self.to_point.T)

    @np.errstate(all="ignore")
    def losses(self, places: Floats) -> Floats:
        """For places of shape (count, 2)."""
        points, fit = self.points(places), self.problem.fit
        if not (fit and self.is_estimate):
            return self.problem.losses(points)
        # The sample's loss is tilted to agree with the whole, in value and slope, at `through`.
        value, slope = _sampling_error(fit, tuple(self.through))
        return np.asarray(_sample_losses(fit, points) - value - (points - self.through) @ slope)

    def grid(self, box: Floats, side: int) -> tuple[Floats, Floats, Floats]:
        """x, y and the losses indexed [y, x]. A costly fit's are interpolated from fewer."""
        coarse, fit = side, self.problem.fit
        if fit and fit.is_costly:
            coarse = min(side, math.isqrt(_MOST_CELLS // min(fit.rows, MOST_ROWS)))
        elif self.problem.quadratic:
            coarse = 4  # through which the cubics are exact
        mesh = np.meshgrid(*np.linspace(box[0], box[1], coarse).T)
        losses = self.losses(np.stack(mesh, axis=-1).reshape(-1, 2)).reshape(coarse, coarse)
        if coarse < side:
            weights = _cubic_weights(coarse, side)
            unknown = np.abs(weights) @ ~np.isfinite(losses) @ np.abs(weights.T) > 0
            losses = weights @ np.where(np.isfinite(losses), losses, 0) @ weights.T
            losses[unknown] = np.nan
        x, y = np.linspace(box[0], box[1], side).T
        return x, y, losses


@lru_cache(maxsize=2)
def _sample(fit: Fit) -> tuple[Floats, Floats]:
    rows = np.linspace(0, fit.rows - 1, MOST_ROWS).astype(int)
    return fit.model.features(fit.data.x[rows]), fit.data.y[rows]


def _sample_losses(fit: Fit, points: Floats) -> Floats:
    features, y = _sample(fit)
    means = fit.row_loss.values(fit.model.scores(features, points), y).mean(axis=1)
    return np.asarray(
        means * fit.rows * fit.cost.share(fit.rows) + fit.penalties(points).sum(axis=1)
    )


@lru_cache(maxsize=4)
def _sampling_error(fit: Fit, at: tuple[float, ...]) -> tuple[float, Floats]:
    point = np.array(at)
    gradient, loss = fit.evaluate(point)
    batch = *_sample(fit), fit.weight(fit.rows) * fit.rows / MOST_ROWS
    return (
        float(_sample_losses(fit, point[None])[0] - loss[0]),
        fit.batch_gradient(point, batch) - gradient,
    )


@lru_cache(maxsize=4)
def _cubic_weights(known: int, wanted: int) -> Floats:
    """Of shape (wanted, known): the cubic through the four nearest of evenly spaced values."""
    at, weights = np.linspace(0, known - 1, wanted), np.zeros((wanted, known))
    first = np.clip(at.astype(int) - 1, 0, known - 4)
    for node in range(4):
        factors = [(at - first - other) / (node - other) for other in range(4) if other != node]
        weights[np.arange(wanted), first + node] = np.prod(factors, axis=0)
    return weights
