"""A model fitted to data under a loss, perhaps with a penalty."""

import math
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.formulas.display import display
from descent_lab.engine.models.losses import Loss
from descent_lab.engine.models.penalties import Penalty
from descent_lab.engine.models.row_loss import row_loss
from descent_lab.engine.problems.linear.scaling import apply
from descent_lab.engine.problems.model import Model
from descent_lab.engine.problems.optimum import (
    Optimum,
    find_optimum,
    nearest_ties,
    newton_step,
    warm_start,
    without_kinks,
)
from descent_lab.engine.problems.problem import NEAR, Problem, lengths
from descent_lab.engine.problems.sample import rows_to_draw

if TYPE_CHECKING:
    from descent_lab.engine.problems.classifier import Classifier

# Some rows' features, their y, and what their sum of delta·∂z/∂θ is multiplied by.
Batch = tuple[Floats, Floats, float]

_SMALL_CELLS = 4000
_SETTLED = 3e-6  # of what counts as converged
_CELLS_AT_ONCE = 2**15  # stays in the processor's cache


@dataclass(frozen=True)
class Constraints:
    """What holds a fit's parameters back, apart from a smooth penalty."""

    lasso: float = 0.0  # adds lasso/m · Σ|w|, which a run takes by a proximal step
    fixed: tuple[tuple[int, float], ...] = ()  # (place, value in the data's units)


UNCONSTRAINED = Constraints()


@np.errstate(all="ignore")
def _spread_of_y(data: Dataset) -> float:
    if not math.isfinite(spread := float(data.y.std())):
        raise InputError(f"“{data.y_name}” is too large to square. Change its units.", "y")
    return spread


class Fit(Problem):
    """Every loss and gradient is a pass over the rows. LeastSquares is the fast path."""

    is_costly = True
    is_smoothed = False
    is_least_squares = False  # the gradient is linear in the parameters, with no penalty

    def __init__(
        self,
        data: Dataset,
        model: Model,
        loss: Loss,
        penalty: Penalty | None,
        constraints: Constraints = UNCONSTRAINED,
    ) -> None:
        self.data, self.model, self.rows = data, model, len(data.y)
        self.names, self.scaled = model.names, model.scale != "none"
        self._constraints = constraints
        self.lasso, self.fixed = constraints.lasso, dict(constraints.fixed)
        self.is_free = np.array([place not in self.fixed for place in range(self.size)])
        self.lasso_weights = np.where(model.is_weight & self.is_free, float(bool(self.lasso)), 0.0)
        self._use(loss, penalty)
        self.key = (data.table, data.x_names, data.y_name, model.key)
        held_back = (penalty, self.lasso, loss, model.scale) if penalty or self.lasso else None
        self.loss_kind = (loss.value, held_back, data if data.validation else None)
        self.loss_unit = 2 / loss.divisor * (1 if loss.averaged else self.rows)
        linear_in_score = model.link.prediction == "z" or loss.for_classes
        self.is_convex = loss.convex and linear_in_score and model.reduction is not None
        self._optima: dict[bytes, Optimum] = {}
        self._curvatures: dict[bytes, Floats] = {}
        self.y_spread = model.reduction.y_spread if model.reduction else _spread_of_y(data)
        y_size = float(abs(data.y[0]))
        self.y_varies = self.y_spread > 1e-15 * y_size
        # The size against which a change in the scores is large or small.
        self.y_scale = max(self.y_spread, 1e-11 * y_size) if self.y_varies else y_size or 1.0
        if model.link.prediction != "z":
            self.y_scale = 1.0

    def _use(self, loss: Loss, penalty: Penalty | None) -> None:
        self.cost, self.penalty, self.row_loss = loss, penalty, row_loss(loss, self.model.link)
        strength = penalty.strength / self.rows if penalty else 0.0
        # What a smooth penalty's value is multiplied by, for each parameter.
        self.strengths = np.where(self.model.is_weight, strength, 0.0)

    @cached_property
    def feature_sizes(self) -> Floats:
        """How much a step of 1 in each parameter changes the scores."""
        return self.model.score_changes(np.eye(self.size))

    @cached_property
    def weight_scale(self) -> float:
        """The size of the least of the weights that would matter."""
        return self.y_scale / (float(self.feature_sizes.max()) or 1.0)

    def under(self, loss: Loss, penalty: Penalty | None) -> "Fit":
        """The same rows and model, for a search to use on its way."""
        other = copy(self)
        other._use(loss, penalty)
        return other

    @property
    def fit(self) -> "Fit":
        return self

    @property
    def classifier(self) -> "Classifier | None":
        """The same fit with its classes in view, if y holds classes."""
        return None

    @property
    def understood(self) -> list[str]:
        return [f"ŷ = {display(self.model.tree)}"] if self.model.tree else []

    @property
    def term_names(self) -> tuple[str, ...]:
        return self.model.term_names

    @cached_property
    def all_features(self) -> Floats:
        return np.ascontiguousarray(self.model.features(self.data.x))

    def weight(self, rows: int) -> float:
        """What the sum of delta·∂z/∂θ over this many rows is multiplied by."""
        return self.row_loss.factor / (rows if self.cost.averaged else 1)

    def penalties(self, points: Floats, order: int = 0) -> Floats:
        """Each parameter's penalty, or the first or second derivative of its smooth part."""
        total = self.strengths * self.penalty.at(points, order) if self.penalty else 0 * points
        if self.lasso and not order:
            total = total + self.lasso / self.rows * self.model.is_weight * np.abs(points)
        return np.asarray(total)

    def _finished(self, gradient: Floats, points: Floats) -> Floats:
        """From the rows' gradient to the one that a step uses."""
        if self.penalty:
            gradient = gradient + self.penalties(points, 1)
        return np.where(self.is_free, gradient, 0.0) if self.fixed else gradient

    def _parts(self) -> Iterator[tuple[Floats, Floats]]:
        size = max(256, _CELLS_AT_ONCE // self.size)
        for first in range(0, self.rows, size):
            yield self.all_features[first : first + size], self.data.y[first : first + size]

    def batch_gradient(self, point: Floats, batch: Batch) -> Floats:
        features, y, weight = batch
        scores, backward = self.model.forward(features, point)
        gradient = weight * backward(self.row_loss.deltas(scores, y))
        return self._finished(gradient, point) if self.penalty or self.fixed else gradient

    def batch_gradients(self, points: Floats, batch: Batch) -> Floats:
        """At many points at once, which may change the last bits."""
        features, y, weight = batch
        deltas = self.row_loss.deltas(self.model.scores(features, points), y)
        return self._finished(weight * self.model.backward_each(features, points, deltas), points)

    @cached_property
    def is_large(self) -> bool:
        """A pass over the rows costs far more than the calls that start it."""
        return self.is_costly and self.rows * self.size > _SMALL_CELLS

    def _sums(self, point: Floats) -> tuple[Floats, float]:
        """Σ delta·∂z/∂θ and Σ value over the rows, from one set of scores."""
        sums, total = np.zeros(self.size), 0.0
        for features, y in self._parts():
            scores, backward = self.model.forward(features, point)
            deltas, values = self.row_loss.deltas_and_values(scores, y)
            sums += backward(deltas)
            total += values.sum()
        return sums, total

    @np.errstate(all="ignore")
    def evaluate(self, point: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the loss as an array of one."""
        sums, total = self._sums(point)
        loss = total * self.cost.share(self.rows)
        if self.penalty or self.lasso:
            loss += self.penalties(point).sum()
        return self._finished(sums * self.weight(self.rows), point), np.array([loss])

    @cached_property
    def _whole(self) -> Batch:
        return self.all_features, self.data.y, self.weight(self.rows)

    def step_gradient(self, point: Floats) -> Floats:
        return self.evaluate(point)[0] if self.is_large else self.batch_gradient(point, self._whole)

    def gradient(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.step_gradient(point)

    @np.errstate(all="ignore")
    def gradients(self, points: Floats) -> Floats:
        return np.reshape([self.step_gradient(point) for point in points], points.shape)

    def _mean_losses(self, parts: Iterable[tuple[Floats, Floats]], points: Floats) -> Floats:
        totals, rows = np.zeros(len(points)), 0
        for features, y in parts:
            count, rows = max(1, _CELLS_AT_ONCE // len(y)), rows + len(y)
            for first in range(0, len(points), count):
                scores = self.model.scores(features, points[first : first + count])
                totals[first : first + count] += self.row_loss.values(scores, y).sum(axis=1)
        return totals * self.cost.share(rows)

    @np.errstate(all="ignore")
    def losses(self, points: Floats) -> Floats:
        losses = self._mean_losses(self._parts(), points)
        return losses + self.penalties(points).sum(axis=1) if self.penalty or self.lasso else losses

    @cached_property
    def _validation_rows(self) -> tuple[Floats, Floats]:
        assert self.data.validation
        features = self.model.features(self.data.validation.x)
        return np.ascontiguousarray(features), self.data.validation.y

    @np.errstate(all="ignore")
    def validation_losses(self, points: Floats) -> Floats:
        """On the rows that are held out, with no penalty."""
        return self._mean_losses([self._validation_rows], points)

    def _curvature_sums(self, features: Floats, y: Floats, point: Floats, exact: bool) -> Floats:
        model, scores = self.model, self.model.scores(features, point)
        jacobian, row = model.jacobian(features, point), self.row_loss
        weights = row.curvatures(scores, y)
        if not exact and self.cost.levels_off:  # reweighted least squares: slope over error
            errors = row.predictions(scores, y) - y
            weights = np.where(errors == 0, weights, row.deltas(scores, y) / errors)
        if not exact:
            return np.asarray((jacobian.T * np.abs(weights)) @ jacobian)
        bending = 0 if model.reduction else model.curvature(features, point, row.deltas(scores, y))
        return np.asarray((jacobian.T * weights) @ jacobian + bending)

    def _curvature_total(self, point: Floats, exact: bool) -> Floats:
        return np.asarray(sum(self._curvature_sums(*part, point, exact) for part in self._parts()))

    @np.errstate(all="ignore")
    def hessian(self, point: Floats, exact: bool = True) -> Floats:
        hessian = self._curvature_total(point, exact) * self.weight(self.rows) + np.diag(
            self.penalties(point, 2)
        )
        return np.asarray(hessian * np.outer(self.is_free, self.is_free))

    def gauss_newton(self, point: Floats) -> Floats:
        """The Hessian without the model's own second derivatives. It never curves downwards."""
        return self.hessian(point, exact=False)

    def newton_hessian(self, point: Floats) -> Floats:
        return np.asarray(self.hessian(point) + np.diag(~self.is_free))

    def curvatures(self, point: Floats) -> Floats:
        """Less the zeros of ties that no step ever moves along."""
        if (key := point.tobytes()) not in self._curvatures:
            found = super().curvatures(point)
            if not self.quadratic:
                ties = np.argsort(np.abs(found))[: self._flat_by_design]
                found = np.delete(found, ties)
            self._curvatures = dict([*self._curvatures.items()][-7:]) | {key: found}
        return self._curvatures[key]

    def overflows(self, point: Floats) -> bool:
        with np.errstate(all="ignore"):
            scores = self.model.scores_at(self.data.x, point)
        return bool(not self.model.tree or not np.isnan(scores).any() or np.isinf(scores).any())

    @np.errstate(all="ignore")
    def to_theta(self, points: Floats) -> Floats:
        return apply(self.model.to_theta, points) if self.scaled else points

    @np.errstate(all="ignore")
    def to_points(self, thetas: Floats) -> Floats:
        return apply(self.model.from_theta, thetas) if self.scaled else thetas

    def term_sizes(self) -> Floats:
        return self.model.term_sizes()

    @np.errstate(all="ignore")
    def tolerances(self, point: Floats, offsets: Floats, start: Floats) -> Floats:
        """Both the predictions and every coefficient that matters must be close."""
        yardstick = np.maximum(np.abs(self.to_theta(point)), self.y_scale / self.term_sizes())
        coefficients = (np.abs(offsets @ self.model.to_theta.T) / yardstick).max(axis=1)
        scores = self.model.score_changes(offsets) / self.y_scale
        return np.asarray(np.maximum(scores, coefficients) / NEAR)

    def optimum(self, start: Floats) -> Optimum:
        """What a search finds. Unless the fit is convex, it is the minimum reached from `start`."""
        key = b"" if self.is_convex else start.tobytes()
        if key not in self._optima:
            found = find_optimum(self, warm_start(self) if self.is_convex else start)
            if found.point is not None and self._has_curved_ties(found):
                found = Optimum(None) if self.model.is_on_plateau(found.point) else found
            self._optima = dict([*self._optima.items()][-7:]) | {key: found}
        return self._optima[key]

    def _has_curved_ties(self, found: Optimum) -> bool:
        """As in a*b*x, where any a is best with some b."""
        return bool(self.model.tree) and found.flat.shape[1] > self._flat_by_design

    def on_rows(self, rows: slice) -> "Fit":
        sample = replace(self.data, x=self.data.x[rows], y=self.data.y[rows])
        return type(self)(sample, self.model, self.cost, self.penalty, self._constraints)

    def recedes_along(self, direction: Floats) -> bool:
        """Whether the loss can be shown to fall for ever along this direction."""
        return False

    def best(self, start: Floats) -> Floats | None:
        if self.quadratic:
            return super().best(start)
        found = self.optimum(start)
        if found.point is None or self.lasso or not self.is_convex:
            return found.point
        return np.asarray(nearest_ties(self, found, start[None])[0])

    def lowest_loss(self, start: Floats) -> float | None:
        if self.quadratic:
            return self.quadratic.lowest_loss
        return None if (found := self.optimum(start)).point is None else found.loss

    def _from_best(self, points: Floats, start: Floats) -> Floats:
        """How far each point is from the optimum, where 1 just counts as converged."""
        if (found := self.optimum(start)).point is None:
            return np.full(len(points), np.inf)
        if self._has_curved_ties(found):
            return self.model.score_distances(points, found.point) / self.y_scale / NEAR
        return self.tolerances(found.point, points - nearest_ties(self, found, points), start)

    def is_minimum(self, point: Floats, start: Floats) -> bool:
        found = self.optimum(start)
        if self._from_best(point[None], start)[0] <= 1:
            return True
        if has_kinks := bool(self.lasso or self.cost.smoothed):  # many points may be equally good
            excess = self.loss(point) - found.loss
            # Unless the fit is convex, a lower point may be on the way to another minimum.
            if (excess if self.is_convex else abs(excess)) <= 1e-8 * abs(found.loss):
                return True
        if found.recedes or (self.is_convex and found.point is not None):
            return False
        newton = newton_step(without_kinks(self, NEAR) if has_kinks else self, point)
        if not newton or not newton.has_minimum or newton.flat.shape[1] > self._flat_by_design:
            return False
        return bool(self.tolerances(point, newton.step[None], start)[0] <= 1)

    @property
    def _flat_by_design(self) -> int:
        return len(self.fixed)

    def settled(self, points: Floats, start: Floats, moves: Floats) -> Bools:
        still = lengths(moves) <= 1e-13 * np.maximum(lengths(points), self.weight_scale)
        return still if self.lasso else still | (self._from_best(points, start) <= _SETTLED)

    def default_start(self) -> Floats:
        return self.holding(np.full(self.size, 1.0 if self.model.tree else 0.0))

    def holding(self, theta: Floats) -> Floats:
        """The same theta, but for the parameters that are held still."""
        return np.array([self.fixed.get(place, value) for place, value in enumerate(theta)])

    def random_start(self, draws: Floats) -> Floats:
        reduction, mean = self.model.reduction, 0.0
        if not reduction:
            return 3 * draws
        if reduction.basis.intercept and self.model.link.prediction == "z":
            mean = reduction.in_terms.target[0]
        return draws * math.hypot(self.y_scale, mean) / self.term_sizes()

    @np.errstate(all="ignore")
    def predict(self, x: Floats, point: Floats) -> Floats:
        """For x of shape (rows, columns), in the data's own units."""
        scores = self.model.scores_at(x, point)
        return self.row_loss.predictions(scores, scores)

    @cached_property
    def sample(self) -> Ints:
        return rows_to_draw(self)

    def errors(self, point: Floats) -> Floats:
        """Each row's prediction less its y."""
        x, size = self.data.x, _CELLS_AT_ONCE
        parts = [self.predict(x[first : first + size], point) for first in range(0, len(x), size)]
        return np.asarray(np.concatenate(parts) - self.data.y)

    def rmse(self, point: Floats) -> float:
        return float(lengths(self.errors(point)[None])[0]) / math.sqrt(self.rows)

    def r_squared(self, point: Floats) -> float:
        """Against the mean of y, or against zero for a line through the origin."""
        ratio = self.rmse(point) / self.y_spread if self.y_varies else math.nan
        return 1 - ratio * ratio
