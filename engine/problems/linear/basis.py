"""The terms of a linear model, and better-conditioned columns that span the same fits.

Raw powers of a year or a timestamp lose nearly all their digits to each other. A basis holds
products such as (x − a)(x − b) instead, and `to_terms` turns them into the raw powers.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.settings.settings import BasisName

MAX_TERMS = 150


def _power_of_two(sizes: Floats) -> Floats:
    """The next one up. Dividing by it rounds nothing."""
    return np.asarray(np.ldexp(1.0, np.frexp(sizes)[1]))


def exponents(is_indicator: Sequence[bool], degree: int, interactions: bool, repeats: bool) -> Ints:
    """The power of each feature in each term but the intercept, of shape (terms, features).

    x₁, x₁², …, x₂, x₂², …; or with interactions x₁, x₂, x₁², x₁x₂, x₂², … A 0/1 feature is its own
    square, so it is never raised. With `repeats`, products that run out begin again.
    """
    count, terms = len(is_indicator), list[tuple[int, ...]]()
    for size in range(1, degree + 1) if interactions else ():
        shorter = [term for term in terms if len(term) == size - 1]
        if size == 1 or (repeats and not shorter):
            shorter = [()]
        terms += [
            (*term, feature)
            for term in shorter
            for feature in range(term[-1] + is_indicator[term[-1]] if term else 0, count)
        ]
        if len(terms) > MAX_TERMS:
            break
    for feature in () if interactions else range(count):
        terms += [
            (feature,) * size for size in range(1, 2 if is_indicator[feature] else degree + 1)
        ]
    if len(terms) > MAX_TERMS:
        raise InputError(
            f"{count} features at degree {degree} make over {MAX_TERMS} terms, which is the limit.",
            "degree",
        )
    return np.array([np.bincount(term, minlength=count) for term in terms])


class Basis:
    """Powers of each centred feature. x has shape (rows, features), and columns (rows, size).

    Where a term has a feature's power k, its column has k factors (x − nodes[j]) / widths[j]. Both
    of those have shape (features, degree).
    """

    name: BasisName = "centred"

    def __init__(self, x: Floats, powers: Ints, intercept: bool) -> None:
        self.degree, self.intercept = int(powers.sum(axis=1).max()), intercept
        self.powers = np.vstack([0 * powers[:1], powers]) if intercept else powers
        self.size = len(self.powers)
        columns = [x[:, index] for index in range(x.shape[1])]
        self.low = np.array([column.min() for column in columns])
        self.high = np.array([column.max() for column in columns])
        means = [column.mean() for column in columns]
        self.centre = np.where(self.low == self.high, self.low, means)
        self.width = _power_of_two(self.high - self.low)
        self.largest = np.maximum(np.abs(self.low), np.abs(self.high))
        self.nodes = self.nodes_at(self.centre)
        self.widths = np.repeat(self.width[:, None], self.degree, axis=1)
        self._levels = [self._level(degree) for degree in range(1, self.degree + 1)]

    def _level(self, degree: int) -> Ints:
        """For each term of this degree: its place, the term one factor shorter, and the factor."""
        places = {tuple(row): place for place, row in enumerate(self.powers.tolist())}
        found = []
        for row, place in places.items():
            if sum(row) == degree:
                feature = max(index for index, power in enumerate(row) if power)
                lower = (*row[:feature], row[feature] - 1, *row[feature + 1 :])
                found.append((place, places.get(lower, 0), feature, row[feature] - 1))
        return np.array(found).T

    def nodes_at(self, centre: Floats) -> Floats:
        """With no intercept, every column must be 0 at x = 0."""
        nodes = np.repeat(centre[:, None], self.degree, axis=1)
        nodes[:, 0] *= self.intercept
        return nodes

    def terms(self, x: Floats) -> Floats:
        """The model's own columns: 1, x, x², …"""
        return self.products(x, None)

    def columns(self, x: Floats) -> Floats:
        return self.products(x, self.nodes, self.widths)

    def products(self, x: Floats, nodes: Floats | None, widths: Floats | None = None) -> Floats:
        out = np.ones((self.size, len(x)))
        for level, (places, lower, features, k) in enumerate(self._levels):
            factors = x.T[features] if level else x.T
            if nodes is not None:
                factors = factors - nodes[features, k, None]
            if widths is not None:
                factors /= widths[features, k, None]
            out[places] = out[lower] * factors if level else factors
        return out.T

    def _combined(self, for_feature: Callable[[int], Floats]) -> Floats:
        """A change of basis for all the terms, from one of (degree + 1)² for each feature."""
        matrix = np.ones((self.size, self.size))
        for feature, powers in enumerate(self.powers.T):
            matrix *= for_feature(feature)[np.ix_(powers, powers)]
        return matrix + 0.0

    def to_terms(self) -> Floats:
        """The triangular matrix with terms = columns · matrix."""
        return self._to_terms.copy()

    @cached_property
    def _to_terms(self) -> Floats:
        return self._combined(self._powers_in_columns)

    def _powers_in_columns(self, feature: int) -> Floats:
        """By the binomial theorem."""
        centre, width, block = self.centre[feature], self.width[feature], np.eye(self.degree + 1)
        first, lead = (0, 1.0) if self.intercept else (1, width)
        for power in range(self.degree + 1 - first):
            for part in range(power + 1):
                share = math.comb(power, part) * centre ** (power - part) * width**part
                block[first + part, first + power] = lead * share
        return block

    def to_nodes(self, nodes: Floats) -> Floats:
        """The matrix that turns the columns' coefficients into those of `products(x, nodes)`."""
        ones = np.ones(self.degree)
        return self._combined(lambda f: _conversion(self.nodes[f], self.widths[f], nodes[f], ones))

    def rounding(self) -> Floats:
        """How uncertain each column is, only because the data are floats."""
        return np.asarray((self.powers > 0) @ (np.finfo(float).eps * self.largest / self.width))


def _conversion(old: Floats, old_widths: Floats, new: Floats, widths: Floats) -> Floats:
    """Column k is the product of k of the old factors, in products of the new ones."""
    block = np.eye(len(old) + 1)
    for k in range(len(old)):
        # (x − a) times a new product is width × the next one, plus (node − a) × itself.
        before, after = block[:-1, k], np.zeros(len(block))
        after[:-1] += before * (new - old[k])
        after[1:] += before * widths
        block[:, k + 1] = after / old_widths[k]
    return block


class ProductBasis(Basis):
    """Newton's basis at Leja's points, for clustered data, whose centred powers are all alike.

    Each node is the value at which the column before is largest. The columns then form a triangle
    with its largest entries on the diagonal, so they stay distinct while there are values left.
    """

    name = "products"

    def __init__(self, x: Floats, powers: Ints, intercept: bool) -> None:
        super().__init__(x, powers, intercept)
        for feature, values in enumerate(x.T):
            column = np.ones(len(values))
            for k in range(self.degree):
                node = values[np.abs(column).argmax()] if k or intercept else 0.0
                gaps = values - node
                gaps[np.abs(gaps) <= 4 * np.finfo(float).eps * abs(node)] = 0  # one value, rounded
                column *= gaps
                self.nodes[feature, k] = node
                if column.any():
                    self.widths[feature, k] = _power_of_two(np.abs(column).max())
                column /= self.widths[feature, k]

    def _powers_in_columns(self, feature: int) -> Floats:
        raw = np.zeros(self.degree)
        return _conversion(raw, raw + 1, self.nodes[feature], self.widths[feature])


BASES: dict[str, type[Basis]] = {kind.name: kind for kind in (Basis, ProductBasis)}
