"""The averages over the rows that any least-squares gradient, right or wrong, is made from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.fit import Batch, Fit

_BLOCK_ROWS = 2**15


@dataclass(frozen=True)
class Moments:
    """Means of x, x·xᵀ and x·y, of shapes (size,), (size, size) and (size,)."""

    rows: int
    weight: float  # the right gradient is this times (xx·θ − xy)
    x: Floats
    xx: Floats
    xy: Floats
    y: float

    @staticmethod
    def of_batch(batch: Batch) -> "Moments":
        x, y, weight = batch
        rows = len(y)
        return Moments(
            rows, weight * rows, x.sum(axis=0) / rows, x.T @ x / rows, y @ x / rows, y.sum() / rows
        )


@lru_cache(maxsize=1)
def moments_of(problem: Fit) -> Moments:
    data, origin, weight = problem.data, np.zeros(problem.size), problem.loss_unit
    blocks = (data.x[first : first + _BLOCK_ROWS] for first in range(0, problem.rows, _BLOCK_ROWS))
    means = np.sum([problem.model.features(x).sum(axis=0) for x in blocks], axis=0) / problem.rows
    xx, xy = problem.hessian(origin) / weight, -problem.gradient(origin) / weight
    return Moments(problem.rows, weight, means, xx, xy, float(data.y.mean()))


# Each of these gives (A, b), where the wrong gradient is the cost's weight times A·θ − b.
WrongGradient = Callable[[Moments], tuple[Floats, Floats]]


def mean_error_for_all(m: Moments) -> tuple[Floats, Floats]:
    return np.tile(m.x, (len(m.x), 1)), np.full(len(m.x), m.y)


def all_pairs_x_with_prediction(m: Moments) -> tuple[Floats, Floats]:
    """The mean over i and j of (predictionᵢ − yⱼ)·xᵢ."""
    return m.xx, m.x * m.y


def all_pairs_x_with_y(m: Moments) -> tuple[Floats, Floats]:
    """The mean over i and j of (predictionᵢ − yⱼ)·xⱼ."""
    return np.outer(m.x, m.x), m.xy


def linear_gradient(
    problem: Fit, wrong: WrongGradient, times_rows: bool = False
) -> Callable[[Batch | None], tuple[Floats, Floats]]:
    def terms(batch: Batch | None) -> tuple[Floats, Floats]:
        moments = moments_of(problem) if batch is None else Moments.of_batch(batch)
        slopes, offsets = wrong(moments)
        weight = moments.weight * (moments.rows if times_rows else 1)
        return weight * slopes, weight * offsets

    return terms


def all_pairs_losses(problem: Fit, times_rows: bool) -> Callable[[Floats], Floats]:
    """The cost of every prediction against every y: the right one, plus twice their covariance."""

    def losses(points: Floats) -> Floats:
        m = moments_of(problem)
        wrong: Floats = problem.losses(points) + m.weight * points @ (m.xy - m.x * m.y)
        return wrong * (m.rows if times_rows else 1)

    return losses
