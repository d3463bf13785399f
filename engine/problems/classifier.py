"""A fit whose y holds classes, and whose predictions are probabilities."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.problems.fit import Fit

_ROWS_AT_ONCE = 8192


class Classifier(Fit):
    """Two classes, with one score for each row. The prediction is the chance of the second."""

    @property
    def classifier(self) -> "Classifier":
        return self

    def probabilities(self, x: Floats, point: Floats) -> Floats:
        """Of shape (rows, classes)."""
        second = self.predict(x, point)
        return np.column_stack([1 - second, second])

    @np.errstate(all="ignore")
    def choices(self, x: Floats, point: Floats, threshold: float = 0.5) -> Ints:
        """Each row's class. Of two, it is the second from the threshold up."""
        edge = np.log(threshold) - np.log1p(-threshold)  # as a score, which does not saturate
        return np.asarray(self.model.scores_at(x, point) >= edge, dtype=np.int64)

    def confusion(self, data: Dataset, point: Floats, threshold: float = 0.5) -> Ints:
        """How many rows of each class were taken for each: indexed [actual, predicted]."""
        count, size = len(data.classes), 8 * _ROWS_AT_ONCE
        table = np.zeros(count * count, dtype=np.int64)
        for first in range(0, len(data.y), size):
            chosen = self.choices(data.x[first : first + size], point, threshold)
            cells = data.y[first : first + size].astype(np.int64) * count + chosen
            table += np.bincount(cells, minlength=len(table))
        return table.reshape(count, count)

    def accuracy(self, point: Floats, data: Dataset | None = None) -> float:
        table = self.confusion(data or self.data, point)
        return float(table.trace() / table.sum())

    @cached_property
    def _folded(self) -> list[Floats]:
        """The features in blocks of shape (size, rows), negated in rows of the second class."""
        blocks, rows = [], _ROWS_AT_ONCE * (2 if self.size <= 8 else 1)  # to stay in the cache
        for first in range(0, self.rows, rows):
            part = slice(first, first + rows)
            features = self.model.features(self.data.x[part])
            blocks.append(np.ascontiguousarray(features.T * (1 - 2 * self.data.y[part])))
        return blocks

    def _margins(self, direction: Floats) -> Iterator[Floats]:
        """How far each row's own class gains on the others along a direction, block by block."""
        return (-direction.dot(block) for block in self._folded)

    def steepest(self) -> float:
        """The curvature where every score is 0. Under cross-entropy, nowhere has more."""
        reduction, origin = self.model.reduction, np.zeros(1)
        assert reduction
        terms = reduction.basis.size
        root = np.sqrt(reduction.in_terms.weight)[:, None] * reduction.in_terms.upper
        spread = (
            1.0
            if self.model.scale == "whiten"
            else np.linalg.norm(root @ self.model.to_theta[:terms, :terms], 2) ** 2
        )
        each = 0.5 if len(self.data.classes) > 2 else self.row_loss.curvatures(origin, origin)[0]
        return float(spread * each * self.weight(self.rows) * self.rows + self.strengths.max())

    def recedes_along(self, direction: Floats) -> bool:
        """Some rows grow ever more certain, and none grows less so."""
        if self.penalty or self.lasso:
            return False
        least, most = math.inf, 0.0
        for margins in self._margins(direction * self.is_free):
            least, most = min(least, margins.min()), max(most, margins.max())
            if least < -1e-3 * most:
                return False
        return bool(most > 0 and least >= -1e-9 * most)


class Logistic(Classifier):
    """The fast path for cross-entropy: a row's loss is ln(1 + exp(θ·its folded features))."""

    @cached_property
    def _for_few_rows(self) -> tuple[Floats, Floats, Floats] | None:
        if self.is_large or self.penalty or self.fixed:
            return None
        return -self._folded[0], self._folded[0] / self.rows, np.ones(self.rows)

    def step_gradient(self, point: Floats) -> Floats:
        if not (arrays := self._for_few_rows):
            return super().step_gradient(point)
        negated, averaged, ones = arrays
        gradient: Floats = averaged.dot(np.reciprocal(np.exp(point.dot(negated)) + ones))
        return gradient

    def _sums(self, point: Floats) -> tuple[Floats, float]:
        sums, total = np.zeros(self.size), 0.0
        for block in self._folded:
            odds = point.dot(block)
            divisors = np.exp(odds, out=odds) + 1
            sums += np.vecdot(block, np.divide(odds, divisors, out=odds))
            # One logarithm of a product of eight is cheaper than eight logarithms.
            products = divisors.reshape(8, -1).prod(axis=0) if len(odds) % 8 == 0 else divisors
            part = np.log(products).sum()
            total += part if part < math.inf else np.log(divisors).sum()
        # Past these, exp has overflowed, or the 1 has swallowed what was added to it.
        return (sums, total) if 1e-5 * self.rows < total < math.inf else super()._sums(point)

    def _curvature_total(self, point: Floats, exact: bool) -> Floats:
        total = np.zeros((self.size, self.size))
        for block in self._folded:
            odds = np.exp(-np.abs(point.dot(block)))
            total += (block * (odds / (1 + odds) ** 2)).dot(block.T)
        return total

    def loss(self, point: Floats) -> float:
        return float(self.evaluate(point)[1][0]) if self.is_large else super().loss(point)
