"""Which rows each step of a mini-batch run sees. The step and the seed alone decide that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.formulas.algebra import dot
from descent_lab.engine.formulas.tree import Node, call, variable
from descent_lab.engine.problems.fit import Batch, Fit

_CELLS_AT_ONCE = 2**16
_CELLS_KEPT = 2**19
_ROWS_PER_SHUFFLE = 8192
_NO_ROW = -1


def shuffles(seed: int, block: int, epochs: int, rows: int) -> Ints:
    """The order of the rows in each of the next few epochs."""
    # Unlike default_rng, RandomState promises the same numbers in every numpy release.
    random = np.random.RandomState([seed, block])
    return random.rand(epochs, rows).argsort() if epochs > 1 else random.permutation(rows)[None]


@cache
def gradient_from_sums(parameters: tuple[str, ...]) -> tuple[tuple[Node, ...], list[str]]:
    """The trees of g = Σx·x·θ − Σx·y, and the names of the items of `BatchBlock.sums`."""
    rows = [[f"sum{i}_{j}" for j in range(len(parameters) + 1)] for i in range(len(parameters))]
    trees = []
    for *squares, with_y in rows:
        terms = [call("*", *map(variable, pair)) for pair in zip(squares, parameters, strict=True)]
        trees.append(call("-", dot([1] * len(terms), terms), variable(with_y)))
    return tuple(trees), [name for row in rows for name in row]


@dataclass(frozen=True, eq=False)
class BatchBlock:
    """The batches of consecutive steps. A short batch is filled up with rows of zeros."""

    fit: Fit
    features: Floats  # (steps, rows, k)
    y: Floats  # (steps, rows)
    counts: Ints  # (steps,): the rows that are real

    def __len__(self) -> int:
        return len(self.y)

    @property
    def _weights(self) -> Floats:
        divisors = self.counts if self.fit.cost.averaged else np.ones(len(self))
        return self.fit.weight(1) / divisors

    def padded(self) -> Iterable[Batch]:
        """For a linear model, to which a row of zeros adds nothing."""
        return zip(self.features, self.y, self._weights.tolist(), strict=True)

    def trimmed(self) -> Iterator[Batch]:
        for (features, y, weight), count in zip(self.padded(), self.counts.tolist(), strict=True):
            yield features[:count], y[:count], weight

    def sums(self) -> Iterable[Any]:
        """For least squares: Σx·x and Σx·y of every batch, which are quick to find all at once."""
        weighted = (self.features * self._weights[:, None, None]).transpose(0, 2, 1)
        both = np.concatenate([self.features, self.y[..., None]], axis=2)
        sums = weighted * both if both.shape[1] == 1 else weighted @ both
        if self.fit.penalty:
            sums[..., :-1] += np.diag(self.fit.strengths)
        return zip(*sums.reshape(len(self), -1).T.tolist(), strict=True)

    @np.errstate(all="ignore")
    def losses(self, points: Floats) -> Floats:
        """Each batch's loss at its own point, for as many batches as there are points."""
        fit, used = self.fit, slice(len(points))
        values = fit.row_loss.values(fit.model.scores(self.features[used], points), self.y[used])
        if fit.is_costly:
            values = np.where(np.arange(values.shape[1]) < self.counts[used, None], values, 0)
        shares = self._weights[used] * (fit.cost.share(1) / fit.weight(1))
        losses: Floats = shares * values.sum(axis=1)
        return losses + fit.penalties(points).sum(axis=1) if fit.penalty or fit.lasso else losses


class Batches:
    """Cuts each epoch's shuffled rows into batches of one size."""

    def __init__(self, fit: Fit, size: int, shuffle: bool, seed: int) -> None:
        self._fit, self.size, self._shuffle, self._seed = fit, size, shuffle, seed
        self.per_epoch = -(-fit.rows // size)
        self.short = fit.rows % size  # rows in the last batch of an epoch, if it is not full
        # Seeding costs as much as dozens of steps, so short epochs are shuffled many at a time.
        self.epochs_per_shuffle = max(1, _ROWS_PER_SHUFFLE // fit.rows)
        self._kept: dict[int, Ints] = {}

    def _shuffle_block(self, block: int) -> Ints:
        """The rows of each step of a few epochs, of shape (steps, size)."""
        block, rows, epochs = block * self._shuffle, self._fit.rows, self.epochs_per_shuffle
        if (lines := self._kept.pop(block, None)) is None:
            orders = np.full((epochs, self.per_epoch * self.size), _NO_ROW)
            orders[:, :rows] = (
                shuffles(self._seed, block, epochs, rows) if self._shuffle else np.arange(rows)
            )
            lines = orders.reshape(-1, self.size)
        self._kept = dict([*self._kept.items()][-1:]) | {block: lines}
        return lines

    def _rows(self, first: int, last: int) -> Ints:
        parts = []
        while first < last:
            block, place = divmod(first, self.epochs_per_shuffle * self.per_epoch)
            parts.append(self._shuffle_block(block)[place : place + last - first])
            first += len(parts[-1])
        return np.concatenate(parts)

    def rows(self, step: int) -> Ints:
        """The rows that give the step from `step` to the next."""
        rows = self._rows(step, step + 1)[0]
        return np.asarray(rows[rows != _NO_ROW])

    def _features(self, rows: Ints) -> Floats:
        fit = self._fit
        if fit.is_costly or fit.rows * fit.size <= _CELLS_KEPT:
            return fit.all_features.take(rows, axis=0)
        features = fit.model.features(fit.data.x.T.take(rows.ravel(), axis=1).T)  # by column
        return np.ascontiguousarray(features).reshape(*rows.shape, -1)

    def blocks(self, first: int, last: int) -> Iterator[BatchBlock]:
        fit = self._fit
        at_once = max(1, _CELLS_AT_ONCE // (self.size * fit.size))
        for begin in range(first, last, at_once):
            rows = self._rows(begin, min(begin + at_once, last))
            features, y, missing = self._features(rows), fit.data.y[rows], rows == _NO_ROW
            features[missing], y[missing] = 0, 0
            yield BatchBlock(fit, features, y, self.size - missing.sum(axis=1))
