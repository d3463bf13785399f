"""Which rows each step of a mini-batch run sees. The step and the seed alone decide that."""

from collections.abc import Iterator

import numpy as np

from engine.descent.loop import Batch
from engine.problems.regression import RegressionProblem
from engine.types import Ints

_ROWS_AT_ONCE = 8192


class Batches:
    def __init__(self, problem: RegressionProblem, size: int, shuffle: bool, seed: int) -> None:
        self._problem, self.size, self._shuffle, self._seed = problem, size, shuffle, seed
        self.per_epoch = -(-problem.rows // size)  # the last batch of an epoch may be short
        # Unlike default_rng, RandomState promises the same numbers in every numpy release.
        self._random = np.random.RandomState(seed)
        self._orders: dict[int, Ints] = {}

    def _order(self, epoch: int) -> Ints:
        epoch *= self._shuffle
        if epoch not in self._orders:
            if len(self._orders) > 1:
                del self._orders[next(iter(self._orders))]
            self._random.seed([self._seed, epoch])
            make = self._random.permutation if self._shuffle else np.arange
            self._orders[epoch] = make(self._problem.rows)
        return self._orders[epoch]

    def rows(self, step: int) -> Ints:
        """The rows that give the step from `step` to the next."""
        epoch, place = divmod(step, self.per_epoch)
        return self._order(epoch)[place * self.size : (place + 1) * self.size]

    def between(self, first: int, last: int) -> Iterator[Batch]:
        problem, at_once = self._problem, max(1, _ROWS_AT_ONCE // self.size)
        for begin in range(first, last, at_once):
            groups = [self.rows(step) for step in range(begin, min(begin + at_once, last))]
            rows = np.concatenate(groups)
            features = np.ascontiguousarray(problem.features(problem.data.x[rows]))
            y, low = problem.data.y[rows], 0
            for size in map(len, groups):
                yield features[low : low + size], y[low : low + size], problem.cost.weight(size)
                low += size
