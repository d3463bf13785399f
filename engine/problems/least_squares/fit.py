"""Least squares. A step costs the same for any number of rows."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from descent_lab.engine.base.numerals import SUPERSCRIPTS, show
from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.formulas.code import define
from descent_lab.engine.problems.least_squares.reduction import Reduction, solve_upper
from descent_lab.engine.problems.least_squares.scaling import NARROW, apply, scaling_for, spectrum
from descent_lab.engine.problems.problem import NEAR, Problem, Quadratic
from descent_lab.engine.settings.settings import COSTS

_SAMPLE, _WORST = 800, 100


class LeastSquares(Problem):
    quadratic: Quadratic

    def __init__(self, reduction: Reduction, cost: str, scale: str) -> None:
        self.reduction, self.data, self.basis = reduction, reduction.data, reduction.basis
        self.cost = COSTS[cost]
        self.scaling = scaling_for(reduction, scale)
        self.scaled = scale != "none"
        data, basis = self.data, self.basis
        first = int(not basis.intercept)
        self.names = tuple(f"theta{first + index}" for index in range(basis.size))
        self.key = (data.table, data.x_names, data.y_name, basis.degree, basis.intercept)
        self.rows = len(data.y)
        self.loss_unit = (1 if self.cost.halved else 2) * (1 if self.cost.averaged else self.rows)

        squares = self.scaling.squares
        self._upper, self._target = squares.upper, squares.target
        self._weight = self.loss_unit * squares.weight
        self._back = np.ascontiguousarray(self._upper.T * self._weight)
        self._hessian = self._back @ self._upper
        self.redundant = np.flatnonzero(squares.weight == 0)
        curvatures, directions = spectrum(squares)
        flat = solve_upper(self._upper, np.eye(self.size)[:, self.redundant])
        self.quadratic = Quadratic(
            solve_upper(self._upper, self._target),
            self.loss_unit * reduction.floor / 2,
            self.loss_unit * curvatures,
            directions,
            np.linalg.qr(flat)[0].astype(float),
        )
        # The size against which a change in the predictions is large or small.
        y_size = float(abs(data.y[0]))
        self.y_varies = reduction.y_spread > 1e-15 * y_size
        self.y_scale = max(reduction.y_spread, 1e-11 * y_size) if self.y_varies else y_size or 1.0
        if self.size <= NARROW:
            self._write_out()

    def _write_out(self) -> None:
        """The loss and gradient as plain arithmetic, which serves floats and arrays alike."""

        def times(factor: float, name: str) -> str:
            return name if factor == 1 else f"{float(factor)!r}*{name}"

        def dot(factors: Floats, stem: str) -> str:
            parts = [times(f, f"{stem}_{index}") for index, f in enumerate(factors) if f]
            return " + ".join(parts) or f"0.0*{stem}_0"

        every = range(self.size)
        gaps = [
            f"r_{i} = {dot(self._upper[i], 'theta')} - {float(self._target[i])!r}" for i in every
        ]
        self.gradient_code = (*gaps, *(f"g_{i} = {dot(self._back[i], 'r')}" for i in every))
        thetas = [f"theta_{i}" for i in every]
        self._gaps_of = define(thetas, [*gaps, f"return {''.join(f'r_{i},' for i in every)}"], {})
        squares = (f"{float(self._weight[i] / 2)!r}*r_{i}*r_{i}" for i in every)
        self._excess_loss_of = define(thetas, [*gaps, f"return {' + '.join(squares)}"], {})
        self._gradient_of = define(
            thetas, [*self.gradient_code, f"return {''.join(f'g_{i},' for i in every)}"], {}
        )

    def _gaps(self, points: Floats) -> Floats:
        """The brackets of the reduced loss, one row per bracket."""
        if self.gradient_code:
            return np.array(self._gaps_of(*points.T))
        return (apply(self._upper, points) - self._target).T

    @np.errstate(all="ignore")
    def excess_losses(self, points: Floats) -> Floats:
        """The loss above the lowest possible."""
        total = np.zeros(len(points))
        for weight, gap in zip(self._weight / 2, self._gaps(points), strict=True):
            total += weight * gap * gap
        return total

    def excess_loss(self, point: Floats) -> float:
        if self.gradient_code:
            return float(self._excess_loss_of(*point.tolist()))
        with np.errstate(all="ignore"):
            gaps = self._upper.dot(point) - self._target
            return float((self._weight * gaps).dot(gaps)) / 2

    def losses(self, points: Floats) -> Floats:
        return self.excess_losses(points) + self.quadratic.lowest_loss

    @np.errstate(all="ignore")
    def gradients(self, points: Floats) -> Floats:
        if self.gradient_code:
            return np.array(self._gradient_of(*points.T)).T
        return apply(self._back, self._gaps(points).T)

    def gradient(self, point: Floats) -> Floats:
        if self.gradient_code:
            return np.array(self._gradient_of(*point.tolist()))
        gradient: Floats = self._back.dot(self._upper.dot(point) - self._target)
        return gradient

    def hessian(self, point: Floats) -> Floats:
        return self._hessian

    @cached_property
    def hessian_solver(self) -> Callable[[Floats], Floats] | None:
        """Through the Hessian's factors, which keep twice the digits that it does."""
        if len(self.redundant):
            return None
        inverse = solve_upper(self._upper, np.eye(self.size))
        return lambda g: inverse.dot(g.dot(inverse) / self._weight)

    def root(self) -> Floats:
        """The matrix R with height = |R·(point − minimum)|² / 2."""
        return np.sqrt(self._weight)[:, None] * self._upper

    @np.errstate(all="ignore")
    def to_theta(self, points: Floats) -> Floats:
        return apply(self.scaling.to_theta, points) if self.scaled else points

    @np.errstate(all="ignore")
    def to_points(self, thetas: Floats) -> Floats:
        return apply(self.scaling.from_theta, thetas) if self.scaled else thetas

    def exact(self, start: Floats) -> Floats:
        if len(self.redundant):
            return self.to_theta(self.quadratic.nearest_minimum(start))
        return solve_upper(self.reduction.in_terms.upper, self.reduction.in_terms.target)

    def term_sizes(self) -> Floats:
        sizes = self.reduction.in_terms.sizes()
        return np.where(sizes > 0, sizes, 1.0)

    @np.errstate(all="ignore")
    def tolerances(self, point: Floats, offsets: Floats, start: Floats) -> Floats:
        """Both the predictions and every coefficient that matters must be close."""
        predictions = np.sqrt((offsets @ self._upper.T) ** 2 @ self.scaling.squares.weight)
        yardstick = np.maximum(np.abs(self.to_theta(point)), self.y_scale / self.term_sizes())
        coefficients = (np.abs(offsets @ self.scaling.to_theta.T) / yardstick).max(axis=1)
        return np.asarray(np.maximum(predictions / self.y_scale, coefficients) / NEAR)

    def is_minimum(self, point: Floats, start: Floats) -> bool:
        best = self.quadratic.nearest_minimum(point)
        near = self.tolerances(best, (point - best)[None], start)[0] <= 1
        return bool(near or self._arrived(point[None])[0])

    @np.errstate(all="ignore")
    def _arrived(self, points: Floats) -> Bools:
        """Where the predictions are the best ones, to within rounding."""
        weight = self.scaling.squares.weight
        slack = 1e-12 * self.y_scale / np.sqrt(weight) + 2e-15 * np.abs(self._target)
        return np.asarray((np.abs(self._gaps(points)) <= slack[:, None]).all(axis=0))

    def settled(self, points: Floats, start: Floats, moves: Floats) -> Bools:
        return np.asarray(self._arrived(points) | ~np.ascontiguousarray(moves.T).any(axis=0))

    def default_start(self) -> Floats:
        return np.zeros(self.size)

    def random_start(self, draws: Floats) -> Floats:
        y_size = math.hypot(self.y_scale, self.reduction.in_terms.target[0] * self.basis.intercept)
        return draws * y_size / self.term_sizes()

    def features(self, x: Floats) -> Floats:
        """The columns that the parameters multiply, for these rows."""
        if self.scaling.name == "whiten":
            return apply(self.scaling.to_basis.T, self.basis.columns(x))
        terms = self.basis.terms(x)
        return (terms - self.scaling.shift) / self.scaling.spread if self.scaled else terms

    @np.errstate(all="ignore")
    def predict(self, x: Floats, point: Floats) -> Floats:
        if self.scaled:
            return self.basis.columns(x) @ (self.scaling.to_basis @ point)
        return self.basis.terms(x) @ point

    @cached_property
    def sample(self) -> Ints:
        """Rows to draw when there are too many: an even spread, and those that fit worst."""
        if self.rows <= _SAMPLE:
            return np.arange(self.rows)
        x, y, worst = self.data.x, self.data.y, []
        for first in range(0, self.rows, 65536):
            part = slice(first, first + 65536)
            misses = np.abs(self.predict(x[part], self.quadratic.minimiser) - y[part])
            worst.append(first + np.argpartition(-misses, min(_WORST, len(misses) - 1))[:_WORST])
        rows = np.concatenate(worst)
        rows = rows[
            np.argsort(-np.abs(self.predict(x[rows], self.quadratic.minimiser) - y[rows]))[:_WORST]
        ]
        return np.union1d(rows, np.linspace(0, self.rows - 1, _SAMPLE - _WORST).astype(int))

    def rmse(self, point: Floats) -> float:
        return math.sqrt(self.loss(point) / self.loss_unit) * math.sqrt(2)

    def r_squared(self, point: Floats) -> float:
        """Against the mean of y, or against zero for a line through the origin."""
        if not self.y_varies:
            return math.nan
        ratio = self.rmse(point) / self.reduction.y_spread
        return 1 - ratio * ratio

    @property
    def term_names(self) -> tuple[str, ...]:
        powers = ["", *(str(p).translate(SUPERSCRIPTS) for p in range(2, self.basis.degree + 1))]
        names = (name + power for name in self.data.x_names for power in powers)
        return (*["intercept"] * self.basis.intercept, *names)

    def equation(self, theta: Floats, digits: int = 6, most_terms: int = 4) -> str:
        """As in: price = 1771.81 + 28.7766·area."""
        factors = [f"·{name}" for name in self.term_names]
        if self.basis.intercept:
            factors[0] = ""
        terms = [show(v, digits) + factor for v, factor in zip(theta, factors, strict=True)]
        text = terms[0] + "".join(
            f" − {term[1:]}" if term[0] == "−" else f" + {term}" for term in terms[1:most_terms]
        )
        return f"{self.data.y_name} = {text}{' + …' if self.size > most_terms else ''}"
