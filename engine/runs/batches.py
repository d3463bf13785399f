"""Which rows each step of a mini-batch run sees. The step and the seed alone decide that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.problems.least_squares.fit import LeastSquares
from descent_lab.engine.runs.loop import Batch

_CELLS_AT_ONCE = 2**16
_CELLS_KEPT = 2**19
_ROWS_PER_SHUFFLE = 8192
_NO_ROW = -1


def shuffles(seed: int, shuffle_block: int, epochs: int, rows: int) -> Ints:
    """The order of the rows in each of the next few epochs."""
    # Unlike default_rng, RandomState promises the same numbers in every numpy release.
    random = np.random.RandomState([seed, shuffle_block])
    return random.rand(epochs, rows).argsort() if epochs > 1 else random.permutation(rows)[None]


@dataclass(frozen=True, eq=False)
class BatchBlock:
    """The batches of consecutive steps. A short batch is filled up with rows of zeros."""

    features: Floats  # by step, row and parameter
    y: Floats
    weights: Floats  # the cost's, for each step

    def __len__(self) -> int:
        return len(self.y)

    def for_loop(self, on_floats: bool) -> Iterable[Any]:
        """What the lines of `batch_code` need at each step."""
        if not on_floats:
            return zip(self.features, self.y, self.weights.tolist(), strict=True)
        weighted = self.features * self.weights[:, None, None]
        both = np.concatenate([self.features, self.y[..., None]], axis=2)
        across = weighted.transpose(0, 2, 1)
        sums = across * both if both.shape[1] == 1 else across @ both
        return zip(*sums.reshape(len(self), -1).T.tolist(), strict=True)

    @np.errstate(all="ignore")
    def losses(self, points: Floats) -> Floats:
        """Each batch's loss at its own point, for as many batches as there are points."""
        used = slice(len(points))
        columns = np.ascontiguousarray(points)[..., None]
        errors = (self.features[used] @ columns)[..., 0] - self.y[used]
        return np.asarray(self.weights[used] / 2 * (errors * errors).sum(axis=1))


class Batches:
    def __init__(self, problem: LeastSquares, size: int, shuffle: bool, seed: int) -> None:
        self._problem, self.size, self._shuffle, self._seed = problem, size, shuffle, seed
        self.per_epoch = -(-problem.rows // size)
        self.short = problem.rows % size  # rows in the last batch of an epoch, if it is not full
        # Seeding costs as much as dozens of steps, so short epochs are shuffled many at a time.
        self.epochs_per_shuffle = max(1, _ROWS_PER_SHUFFLE // problem.rows)
        self._kept: dict[int, Ints] = {}

    def _shuffled(self, shuffle_block: int) -> Ints:
        """One line of rows for each step of a few epochs."""
        shuffle_block, rows, epochs = (
            shuffle_block * self._shuffle,
            self._problem.rows,
            self.epochs_per_shuffle,
        )
        if (lines := self._kept.pop(shuffle_block, None)) is None:
            orders = np.full((epochs, self.per_epoch * self.size), _NO_ROW)
            orders[:, :rows] = (
                shuffles(self._seed, shuffle_block, epochs, rows)
                if self._shuffle
                else np.arange(rows)
            )
            lines = orders.reshape(-1, self.size)
        self._kept = dict([*self._kept.items()][-1:]) | {shuffle_block: lines}
        return lines

    def _rows(self, first: int, last: int) -> Ints:
        parts = []
        while first < last:
            shuffle_block, place = divmod(first, self.epochs_per_shuffle * self.per_epoch)
            parts.append(self._shuffled(shuffle_block)[place : place + last - first])
            first += len(parts[-1])
        return np.concatenate(parts)

    def rows(self, step: int) -> Ints:
        """The rows that give the step from `step` to the next."""
        rows = self._rows(step, step + 1)[0]
        return np.asarray(rows[rows != _NO_ROW])

    def _features(self, rows: Ints) -> Floats:
        problem = self._problem
        if problem.rows * problem.size <= _CELLS_KEPT:
            return self._all_features.take(rows, axis=0)
        features = problem.features(problem.data.x[rows.ravel()])
        return np.ascontiguousarray(features).reshape(*rows.shape, -1)

    @cached_property
    def _all_features(self) -> Floats:
        return np.ascontiguousarray(self._problem.features(self._problem.data.x))

    def blocks(self, first: int, last: int) -> Iterator[BatchBlock]:
        problem = self._problem
        at_once = max(1, _CELLS_AT_ONCE // (self.size * problem.size))
        for begin in range(first, last, at_once):
            rows = self._rows(begin, min(begin + at_once, last))
            features, y, missing = self._features(rows), problem.data.y[rows], rows == _NO_ROW
            features[missing], y[missing] = 0, 0
            counts = self.size - missing.sum(axis=1) if problem.cost.averaged else np.ones(len(y))
            yield BatchBlock(features, y, problem.cost.weight(1) / counts)

    def between(self, first: int, last: int) -> Iterator[Batch]:
        """Each step's batch by itself."""
        for block in self.blocks(first, last):
            for features, y, weight in zip(block.features, block.y, block.weights, strict=True):
                first += 1
                size = self.short if self.short and not first % self.per_epoch else self.size
                yield features[:size], y[:size], float(weight)
