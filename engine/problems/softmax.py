"""Three classes or more: a linear score for each, turned into probabilities together."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.formulas.tree import Node, call
from descent_lab.engine.models.losses import Loss
from descent_lab.engine.models.penalties import Penalty
from descent_lab.engine.models.row_loss import RowLoss
from descent_lab.engine.problems.classifier import Classifier
from descent_lab.engine.problems.linear_model import LinearModel
from descent_lab.engine.problems.model import Backward, Model
from descent_lab.engine.problems.problem import lengths

MAX_PARAMETERS = 1000


class ScorePerClass(Model):
    """A point is one linear model's parameters for each class in turn. Scores end in (classes,)."""

    def __init__(self, one: LinearModel, classes: Sequence[str]) -> None:
        self.one, self.count = one, len(classes)
        if (size := self.count * len(one.names)) > MAX_PARAMETERS:
            raise InputError(
                f"{self.count} classes with {len(one.names)} terms each make {size:,} parameters. "
                f"The limit is {MAX_PARAMETERS:,}.",
                "x",
            )
        self.link, self.scale, self.reduction = one.link, one.scale, one.reduction
        self.names = tuple(f"theta{index}" for index in range(size))
        self.term_names = tuple(f"{label}: {term}" for label in classes for term in one.term_names)
        self.factors, self.key = one.factors * self.count, (one.key, tuple(classes))
        self.is_weight = np.tile(one.is_weight, self.count)
        self.to_theta, self.from_theta = (
            np.kron(np.eye(self.count), matrix).astype(float)
            for matrix in (one.to_theta, one.from_theta)
        )

    def by_class(self, points: Floats) -> Floats:
        """Of shape (…, classes, terms)."""
        return points.reshape(*points.shape[:-1], self.count, -1)

    def features(self, x: Floats) -> Floats:
        return self.one.features(x)

    def scores(self, features: Floats, points: Floats) -> Floats:
        # Made class by class, so that sums over the classes run along whole rows of memory.
        return np.asarray(self.by_class(points) @ features.swapaxes(-1, -2)).swapaxes(-1, -2)

    def jacobian(self, features: Floats, point: Floats) -> Floats:
        """Each parameter's derivative of its own class's score."""
        return np.tile(features, self.count)

    def forward(self, features: Floats, point: Floats) -> tuple[Floats, Backward]:
        scores = point.reshape(self.count, -1).dot(features.T).T
        return scores, lambda deltas: deltas.T.dot(features).ravel()

    def score_changes(self, offsets: Floats) -> Floats:
        changes = self.one.score_changes(offsets.reshape(-1, len(self.one.names)))
        return lengths(changes.reshape(-1, self.count))

    def term_sizes(self) -> Floats:
        return np.tile(self.one.term_sizes(), self.count)

    def equation(self, point: Floats, names: Sequence[str], most_terms: int) -> Node:
        scores = (self.one.equation(each, names, most_terms) for each in self.by_class(point))
        return call("softmax", *scores)

    def script_lines(self, second_order: bool) -> Iterator[str]:
        yield from self.one.script_lines(second_order)
        if self.scale != "none":
            yield f"to_data_units = np.kron(np.eye({self.count}), to_data_units)"


class _CrossEntropy(RowLoss):
    """The same equations, with a class to each entry of the scores' last axis."""

    def __init__(self, two_classes: RowLoss) -> None:
        vars(self).update(vars(two_classes))
        self.predictions, self.values, self.deltas = _softmax, _values, _deltas

    def deltas_and_values(self, z: Floats, y: Floats) -> tuple[Floats, ...]:
        parts, own = _exponentials(z), _is_own(z, y)
        return parts.weights / parts.total - own, parts.cross_entropy(own)


class _Exponentials(NamedTuple):
    """Of scores less each row's largest, so that none overflows."""

    shifted: Floats
    weights: Floats
    total: Floats  # (…, 1)

    def cross_entropy(self, own: Floats) -> Floats:
        return np.asarray(np.log(self.total[..., 0]) - (self.shifted * own).sum(axis=-1))


def _exponentials(scores: Floats) -> _Exponentials:
    shifted = scores - np.maximum.reduce(scores, -1, keepdims=True)
    weights = np.exp(shifted)
    return _Exponentials(shifted, weights, np.add.reduce(weights, -1, keepdims=True))


def _softmax(scores: Floats, y: Floats) -> Floats:
    _, weights, total = _exponentials(scores)
    weights /= total
    return weights


def _is_own(scores: Floats, y: Floats) -> Floats:
    places = np.arange(scores.shape[-1])[:, None]
    return cast(Floats, (y[..., None, :] == places).swapaxes(-1, -2))


def _values(scores: Floats, y: Floats) -> Floats:
    return _exponentials(scores).cross_entropy(_is_own(scores, y))


def _deltas(scores: Floats, y: Floats) -> Floats:
    return _softmax(scores, y) - _is_own(scores, y)


class Softmax(Classifier):
    """Adding one score to every class changes nothing, so without a penalty many fits tie."""

    model: ScorePerClass

    def _use(self, loss: Loss, penalty: Penalty | None) -> None:
        super()._use(loss, penalty)
        self.row_loss = _CrossEntropy(self.row_loss)

    @cached_property
    def _own(self) -> Floats:
        return _is_own(np.empty(self.model.count), self.data.y).astype(float)

    def step_gradient(self, point: Floats) -> Floats:
        """On few rows, marking each one's class would be a quarter of the step."""
        if self.is_large:
            return super().step_gradient(point)
        features, y, weight = self._whole
        scores, backward = self.model.forward(features, point)
        return self._finished(weight * backward(_softmax(scores, y) - self._own), point)

    @np.errstate(all="ignore")
    def probabilities(self, x: Floats, point: Floats) -> Floats:
        return _softmax(self.model.scores_at(x, point), self.data.y)

    @np.errstate(all="ignore")
    def choices(self, x: Floats, point: Floats, threshold: float = 0.5) -> Ints:
        return np.asarray(self.model.scores_at(x, point).argmax(axis=1))

    def predict(self, x: Floats, point: Floats) -> Floats:
        """The likeliest class's place."""
        return self.choices(x, point).astype(float)

    def _margins(self, direction: Floats) -> Iterator[Floats]:
        for features, y in self._parts():
            scores = self.model.scores(features, direction)
            yield scores[_is_own(scores, y).astype(bool)][:, None] - scores

    def _curvature_sums(self, features: Floats, y: Floats, point: Floats, exact: bool) -> Floats:
        chances = _softmax(self.model.scores(features, point), y)
        weighted = (chances[:, :, None] * features[:, None]).reshape(len(y), -1)
        total, own, terms = -weighted.T @ weighted, weighted.T @ features, features.shape[1]
        for first in range(0, self.size, terms):
            total[first : first + terms, first : first + terms] += own[first : first + terms]
        return np.asarray(total)

    def _ties(self) -> Floats:
        """One row for each term that can be added to every class at no cost."""
        is_open = self.model.by_class(self.is_free & (self.strengths == 0)).all(axis=0)
        return np.tile(np.eye(is_open.size), self.model.count)[is_open]

    @property
    def _flat_by_design(self) -> int:
        return len(self.fixed) + len(self._ties())

    def newton_hessian(self, point: Floats) -> Floats:
        return np.asarray(super().newton_hessian(point) + self._ties().T @ self._ties())
