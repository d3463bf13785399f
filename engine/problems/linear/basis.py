"""The terms of a linear model, and better-conditioned columns that span the same fits.

Raw powers of a year or a timestamp lose nearly all their digits to each other. A basis holds
products such as (x − a)(x − b) instead, and `to_terms` turns them into the raw powers.
"""

import math

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.settings.settings import BasisName


def _power_of_two(sizes: Floats) -> Floats:
    """The next one up. Dividing by it rounds nothing."""
    return np.asarray(np.ldexp(1.0, np.frexp(sizes)[1]))


class Basis:
    """Powers of each centred feature. x has shape (rows, features), and columns (rows, size).

    A feature's column k is its column k − 1 times (x − nodes[k]) / widths[k]. Both of those have
    shape (features, degree).
    """

    name: BasisName = "centred"

    def __init__(self, x: Floats, degree: int, intercept: bool) -> None:
        self.degree, self.intercept = degree, intercept
        self.size = intercept + x.shape[1] * degree
        columns = [x[:, index] for index in range(x.shape[1])]
        self.low = np.array([column.min() for column in columns])
        self.high = np.array([column.max() for column in columns])
        means = [column.mean() for column in columns]
        self.centre = np.where(self.low == self.high, self.low, means)
        self.width = _power_of_two(self.high - self.low)
        self.largest = np.maximum(np.abs(self.low), np.abs(self.high))
        self.nodes = self.nodes_at(self.centre)
        self.widths = np.repeat(self.width[:, None], degree, axis=1)

    def nodes_at(self, centre: Floats) -> Floats:
        """With no intercept, every column must be 0 at x = 0."""
        nodes = np.repeat(centre[:, None], self.degree, axis=1)
        nodes[:, 0] *= self.intercept
        return nodes

    def terms(self, x: Floats) -> Floats:
        """The model's own columns: 1, x, x², … for each feature in turn."""
        return self.products(x, None)

    def columns(self, x: Floats) -> Floats:
        return self.products(x, self.nodes, self.widths)

    def products(self, x: Floats, nodes: Floats | None, widths: Floats | None = None) -> Floats:
        out, product = np.ones((len(x), self.size), order="F"), x
        for power in range(self.degree):
            factor = x if nodes is None else x - nodes[:, power]
            factor = factor if widths is None else factor / widths[:, power]
            product = product * factor if power else factor
            out[:, self.intercept + power :: self.degree] = product
        return out

    def _places(self, feature: int) -> list[int]:
        first = self.intercept + feature * self.degree
        return [0] * self.intercept + list(range(first, first + self.degree))

    def to_terms(self) -> Floats:
        """The triangular matrix with terms = columns · matrix, by the binomial theorem."""
        matrix = np.eye(self.size)
        for feature, (centre, width) in enumerate(zip(self.centre, self.width, strict=True)):
            places, lead = self._places(feature), 1.0 if self.intercept else width
            for power, column in enumerate(places):
                for part, row in enumerate(places[: power + 1]):
                    share = math.comb(power, part) * centre ** (power - part) * width**part
                    matrix[row, column] = lead * share
        return matrix

    def to_nodes(self, nodes: Floats) -> Floats:
        """The matrix that turns the columns' coefficients into those of `products(x, nodes)`."""
        return self._conversion(self.nodes, self.widths, nodes, np.ones_like(nodes))

    def _conversion(self, old: Floats, old_widths: Floats, new: Floats, widths: Floats) -> Floats:
        matrix, first = np.eye(self.size), int(not self.intercept)
        for feature in range(len(old)):
            block = np.eye(self.degree + 1)
            for k in range(self.degree):
                # (x − a) times a new column is width × the next one, plus (node − a) × itself.
                before, after = block[:-1, k], np.zeros(self.degree + 1)
                after[:-1] += before * (new[feature] - old[feature, k])
                after[1:] += before * widths[feature]
                block[:, k + 1] = after / old_widths[feature, k]
            places = self._places(feature)
            matrix[np.ix_(places, places)] = block[first:, first:]
        return matrix

    def rounding(self) -> Floats:
        """How uncertain each column is, only because the data are floats."""
        per_feature = np.finfo(float).eps * self.largest / self.width
        return np.concatenate([np.zeros(int(self.intercept)), np.repeat(per_feature, self.degree)])


class ProductBasis(Basis):
    """Newton's basis at Leja's points, for clustered data, whose centred powers are all alike.

    Each node is the value at which the column before is largest. The columns then form a triangle
    with its largest entries on the diagonal, so they stay distinct while there are values left.
    """

    name = "products"

    def __init__(self, x: Floats, degree: int, intercept: bool) -> None:
        super().__init__(x, degree, intercept)
        for feature, values in enumerate(x.T):
            column = np.ones(len(values))
            for k in range(degree):
                node = values[np.abs(column).argmax()] if k or intercept else 0.0
                gaps = values - node
                gaps[np.abs(gaps) <= 4 * np.finfo(float).eps * abs(node)] = 0  # one value, rounded
                column *= gaps
                self.nodes[feature, k] = node
                if column.any():
                    self.widths[feature, k] = _power_of_two(np.abs(column).max())
                column /= self.widths[feature, k]

    def to_terms(self) -> Floats:
        raw = np.zeros_like(self.nodes)
        return self._conversion(raw, raw + 1, self.nodes, self.widths)


BASES: dict[str, type[Basis]] = {kind.name: kind for kind in (Basis, ProductBasis)}
