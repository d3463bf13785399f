"""A model fitted to data under a loss, perhaps with a penalty."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.formulas.code import expression
from descent_lab.engine.formulas.display import display
from descent_lab.engine.formulas.tree import Node, substitute
from descent_lab.engine.models.losses import Loss
from descent_lab.engine.models.penalties import Penalty
from descent_lab.engine.models.row_loss import row_loss
from descent_lab.engine.problems.linear.scaling import apply
from descent_lab.engine.problems.model import Model
from descent_lab.engine.problems.newton import newton_minimum, newton_step
from descent_lab.engine.problems.problem import NEAR, Problem, lengths

# Some rows' features, their y, and what their sum of delta·∂z/∂θ is multiplied by.
Batch = tuple[Floats, Floats, float]

_SAMPLE, _WORST = 800, 100
_CELLS_AT_ONCE = 2**16  # stays in the processor's cache


class Fit(Problem):
    """Every loss and gradient is a pass over the rows. LeastSquares is the fast path."""

    is_costly = True
    is_least_squares = False  # the gradient is linear in the parameters, with no penalty

    def __init__(self, data: Dataset, model: Model, loss: Loss, penalty: Penalty | None) -> None:
        self.data, self.model, self.cost, self.penalty = data, model, loss, penalty
        self.row_loss, self.rows = row_loss(loss, model.link), len(data.y)
        self.names, self.scaled = model.names, model.scale != "none"
        self.key = (data.table, data.x_names, data.y_name, model.key)
        self.loss_kind = (loss.value, penalty and (penalty, loss, model.scale))
        self.loss_unit = 2 / loss.divisor * (1 if loss.averaged else self.rows)
        # A penalty's value for each parameter is multiplied by this.
        self.strengths = np.where(
            model.is_weight, penalty.strength / self.rows if penalty else 0.0, 0.0
        )
        self.y_spread = model.reduction.y_spread if model.reduction else float(data.y.std())
        y_size = float(abs(data.y[0]))
        self.y_varies = self.y_spread > 1e-15 * y_size
        # The size against which a change in the scores is large or small.
        self.y_scale = max(self.y_spread, 1e-11 * y_size) if self.y_varies else y_size or 1.0
        if model.link.prediction != "z":
            self.y_scale = 1.0

    @property
    def fit(self) -> "Fit":
        return self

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
        """Each parameter's penalty, or its first or second derivative."""
        if self.penalty:
            return self.strengths * self.penalty.at(points, order)
        return np.zeros(points.shape)

    def _parts(self) -> Iterator[tuple[Floats, Floats]]:
        size = max(1, _CELLS_AT_ONCE // self.size)
        for first in range(0, self.rows, size):
            yield self.all_features[first : first + size], self.data.y[first : first + size]

    def batch_gradient(self, point: Floats, batch: Batch) -> Floats:
        features, y, weight = batch
        deltas = self.row_loss.deltas(self.model.scores(features, point), y)
        gradient = weight * self.model.backward(features, point, deltas)
        return gradient + self.penalties(point, 1) if self.penalty else gradient

    @np.errstate(all="ignore")
    def evaluate(self, point: Floats) -> tuple[Floats, Floats]:
        """The gradient and the loss, of shape (1,), from one set of scores."""
        sums, total = np.zeros(self.size), np.zeros(1)
        for features, y in self._parts():
            scores = self.model.scores(features, point)
            sums += self.model.backward(features, point, self.row_loss.deltas(scores, y))
            total += self.row_loss.values(scores, y).sum()
        sums, total = sums * self.weight(self.rows), total * self.cost.share(self.rows)
        if self.penalty:
            return sums + self.penalties(point, 1), total + self.penalties(point).sum()
        return sums, total

    def gradient(self, point: Floats) -> Floats:
        return self.evaluate(point)[0]

    def gradients(self, points: Floats) -> Floats:
        return np.reshape([self.gradient(point) for point in points], points.shape)

    @np.errstate(all="ignore")
    def losses(self, points: Floats) -> Floats:
        totals = np.zeros(len(points))
        for features, y in self._parts():
            count = max(1, _CELLS_AT_ONCE // len(y))
            for first in range(0, len(points), count):
                scores = self.model.scores(features, points[first : first + count])
                totals[first : first + count] += self.row_loss.values(scores, y).sum(axis=1)
        return np.asarray(totals * self.cost.share(self.rows) + self.penalties(points).sum(axis=1))

    @np.errstate(all="ignore")
    def hessian(self, point: Floats) -> Floats:
        total = np.zeros((self.size, self.size))
        for features, y in self._parts():
            curvatures = self.row_loss.curvatures(self.model.scores(features, point), y)
            jacobian = self.model.jacobian(features, point)
            total += (jacobian.T * curvatures) @ jacobian
        return total * self.weight(self.rows) + np.diag(self.penalties(point, 2))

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

    def is_minimum(self, point: Floats, start: Floats) -> bool:
        step = newton_step(self, point)
        return step is not None and bool(self.tolerances(point, step[None], start)[0] <= 1)

    def best(self, start: Floats) -> Floats | None:
        return super().best(start) if self.quadratic else self._minimum_from(tuple(start))

    @cached_property
    def _minimum_from(self) -> Callable[[tuple[float, ...]], Floats | None]:
        return lru_cache(maxsize=4)(lambda start: newton_minimum(self, np.array(start)))

    def settled(self, points: Floats, start: Floats, moves: Floats) -> Bools:
        return lengths(moves) <= 1e-12 * lengths(points)

    def default_start(self) -> Floats:
        return np.zeros(self.size)

    def random_start(self, draws: Floats) -> Floats:
        reduction, mean = self.model.reduction, 0.0
        if reduction and reduction.basis.intercept and self.model.link.prediction == "z":
            mean = reduction.in_terms.target[0]
        return draws * math.hypot(self.y_scale, mean) / self.term_sizes()

    @np.errstate(all="ignore")
    def predict(self, x: Floats, point: Floats) -> Floats:
        """For x of shape (rows, columns), in the data's own units."""
        scores = self.model.scores_at(x, point)
        return self.row_loss.predictions(scores, scores)

    @cached_property
    def sample(self) -> Ints:
        """Rows to draw when there are too many: an even spread, and those that fit worst."""
        if self.rows <= _SAMPLE:
            return np.arange(self.rows)
        best = self.best(start := self.to_points(self.default_start()))
        misses = np.abs(self._errors(start if best is None else best))
        worst = np.argpartition(-misses, _WORST)[:_WORST]
        return np.union1d(worst, np.linspace(0, self.rows - 1, _SAMPLE - _WORST).astype(int))

    def _errors(self, point: Floats) -> Floats:
        x, size = self.data.x, _CELLS_AT_ONCE
        parts = [self.predict(x[first : first + size], point) for first in range(0, len(x), size)]
        return np.asarray(np.concatenate(parts) - self.data.y)

    def rmse(self, point: Floats) -> float:
        return float(lengths(self._errors(point)[None])[0]) / math.sqrt(self.rows)

    def r_squared(self, point: Floats) -> float:
        """Against the mean of y, or against zero for a line through the origin."""
        ratio = self.rmse(point) / self.y_spread if self.y_varies else math.nan
        return 1 - ratio * ratio

    @property
    def _x_variables(self) -> list[str]:
        count = len(self.data.x_names)
        return [f"x{index + 1}" for index in range(count)] if count > 1 else ["x"]

    def curve(self, point: Floats, most_terms: int = 1000) -> Node:
        """The prediction, in x or in x1, x2, …"""
        score = self.model.equation(point, self._x_variables, most_terms)
        return substitute(self.row_loss.prediction, {"z": score})

    def equation(self, point: Floats, most_terms: int = 1000) -> str:
        """The right side of: price = 1771.81 + 28.7766·area."""
        names = dict(zip(self._x_variables, self.data.x_names, strict=True))
        return display(self.curve(point, most_terms), names, longest=10**6)

    def python_equation(self, point: Floats) -> str:
        return expression(self.curve(point), {name: name for name in self._x_variables})
