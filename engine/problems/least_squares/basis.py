"""The terms of a regression model, and a well-behaved stand-in for them.

Raw powers of a year or a timestamp lose nearly all their digits to each other. The basis holds
powers of the centred feature instead, and `to_terms` turns them into the raw ones exactly.
"""

import math

import numpy as np

from descent_lab.engine.base.types import Floats


class Basis:
    def __init__(self, x: Floats, degree: int, intercept: bool) -> None:
        self.degree, self.intercept = degree, intercept
        self.size = intercept + x.shape[1] * degree
        columns = [x[:, index] for index in range(x.shape[1])]
        self.low = np.array([column.min() for column in columns])
        self.high = np.array([column.max() for column in columns])
        means = [column.mean() for column in columns]
        self.centre = np.where(self.low == self.high, self.low, means)
        # Dividing by a power of two rounds nothing.
        self.width = np.ldexp(1.0, np.frexp(self.high - self.low)[1])
        self.largest = np.maximum(np.abs(self.low), np.abs(self.high))

    def terms(self, x: Floats) -> Floats:
        """The model's own columns: 1, x, x², … for each feature in turn."""
        return self._powers(x, x)

    def columns(self, x: Floats) -> Floats:
        centred = (x - self.centre) / self.width
        return self._powers(centred if self.intercept else x / self.width, centred)

    def _powers(self, first: Floats, factor: Floats) -> Floats:
        out = np.ones((len(first), self.size), order="F")
        for power in range(self.degree):
            first = first * factor if power else first
            out[:, self.intercept + power :: self.degree] = first
        return out

    def to_terms(self) -> Floats:
        """The triangular matrix with terms = columns · matrix, by the binomial theorem."""
        matrix = np.eye(self.size)
        for feature, (centre, width) in enumerate(zip(self.centre, self.width, strict=True)):
            first = self.intercept + feature * self.degree
            places = [0] * self.intercept + list(range(first, first + self.degree))
            lead = 1.0 if self.intercept else width
            for power, column in enumerate(places):
                for part, row in enumerate(places[: power + 1]):
                    share = math.comb(power, part) * centre ** (power - part) * width**part
                    matrix[row, column] = lead * share
        return matrix

    def rounding(self) -> Floats:
        """How uncertain each column is, only because the data are floats."""
        per_feature = np.finfo(float).eps * self.largest / self.width
        return np.concatenate([np.zeros(int(self.intercept)), np.repeat(per_feature, self.degree)])
