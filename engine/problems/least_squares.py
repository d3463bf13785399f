"""Least squares, with or without ridge. A step costs the same for any number of rows."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.formulas.algebra import dot
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.tree import call, number, variable
from descent_lab.engine.models.losses import Loss
from descent_lab.engine.models.penalties import Penalty
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.linear.reduction import solve_upper
from descent_lab.engine.problems.linear.scaling import NARROW, apply, spectrum
from descent_lab.engine.problems.linear_model import LinearModel
from descent_lab.engine.problems.problem import Quadratic

Evaluator = Callable[..., tuple[Any, ...]]


class LeastSquares(Fit):
    """The loss is Σ weight·residual²/2 plus a constant, with one residual per parameter."""

    model: LinearModel
    quadratic: Quadratic
    is_costly = False
    is_quadratic = True

    def __init__(self, model: LinearModel, loss: Loss, penalty: Penalty | None) -> None:
        super().__init__(model.reduction.data, model, loss, penalty)
        self.reduction, self.basis = model.reduction, model.basis
        self.is_least_squares = penalty is None
        squares, floor = model.scaling.squares, model.reduction.floor
        if penalty:
            squares, left_over = squares.plus_ridge(self.strengths / self.loss_unit)
            floor += left_over
        self._squares, self._upper, self._target = squares, squares.upper, squares.target
        self._weight = self.loss_unit * squares.weight
        self._back = np.ascontiguousarray(self._upper.T * self._weight)
        self.redundant = np.flatnonzero(squares.weight == 0)
        curvatures, directions = spectrum(squares)
        flat = solve_upper(self._upper, np.eye(self.size)[:, self.redundant])
        self.quadratic = Quadratic(
            solve_upper(self._upper, self._target),
            self.loss_unit * floor / 2,
            self.loss_unit * curvatures,
            directions,
            np.linalg.qr(flat)[0].astype(float),
        )
        if self.size <= NARROW:
            parameters = [*map(variable, self.names)]
            self._residual_trees = [
                call("-", dot(row, parameters), number(target))
                for row, target in zip(self._upper, self._target, strict=True)
            ]
            self.gradient_trees = tuple(dot(row, self._residual_trees) for row in self._back)
            pairs = zip(self._weight / 2, self._residual_trees, strict=True)
            terms = [call("*", call("*", number(weight), r), r) for weight, r in pairs]
            self.excess_loss_tree = dot([1] * self.size, terms)

    # Written out as plain arithmetic, these serve floats and arrays alike.
    @cached_property
    def _residuals_of(self) -> Evaluator:
        return evaluator(self._residual_trees, self.names, {})

    @cached_property
    def _gradient_of(self) -> Evaluator:
        return evaluator(self.gradient_trees, self.names, {})

    @cached_property
    def _excess_loss_of(self) -> Evaluator:
        assert self.excess_loss_tree
        return evaluator([self.excess_loss_tree], self.names, {})

    def _residuals(self, points: Floats) -> Floats:
        """Of shape (size, count)."""
        if self.gradient_trees:
            return np.array(self._residuals_of(*points.T))
        return (apply(self._upper, points) - self._target).T

    def excess_loss(self, point: Floats) -> float:
        if self.gradient_trees:
            return float(self._excess_loss_of(*point.tolist())[0])
        with np.errstate(all="ignore"):
            residuals = self._upper.dot(point) - self._target
            return float((self._weight * residuals).dot(residuals)) / 2

    @np.errstate(all="ignore")
    def losses(self, points: Floats) -> Floats:
        total = np.zeros(len(points))
        for weight, residual in zip(self._weight / 2, self._residuals(points), strict=True):
            total += weight * residual * residual
        return total + self.quadratic.lowest_loss

    @np.errstate(all="ignore")
    def gradients(self, points: Floats) -> Floats:
        if self.gradient_trees:
            return np.array(self._gradient_of(*points.T)).T
        return apply(self._back, self._residuals(points).T)

    def gradient(self, point: Floats) -> Floats:
        if self.gradient_trees:
            return np.array(self._gradient_of(*point.tolist()))
        gradient: Floats = self._back.dot(self._upper.dot(point) - self._target)
        return gradient

    step_gradient = gradient

    def hessian(self, point: Floats, exact: bool = True) -> Floats:
        return self._back @ self._upper

    @cached_property
    def hessian_solver(self) -> Callable[[Floats], Floats] | None:
        """Through the Hessian's factors, which keep twice the digits that it does."""
        if len(self.redundant):
            return None
        inverse = solve_upper(self._upper, np.eye(self.size))
        return lambda g: inverse.dot(g.dot(inverse) / self._weight)

    def root(self) -> Floats:
        return np.sqrt(self._weight)[:, None] * self._upper

    def slice_losses(self, pair: Sequence[int], x: Floats, y: Floats, through: Floats) -> Floats:
        root, centre = self.root(), self.quadratic.minimiser
        (a, b), held = root[:, pair].T, through - centre
        held[list(pair)] = 0
        c, u, v = root @ held, x - centre[pair[0]], y[:, None] - centre[pair[1]]
        in_pair = a @ a * u * u + 2 * (a @ b) * u * v + b @ b * v * v
        excess = in_pair + 2 * (a @ c * u + b @ c * v) + c @ c
        return np.asarray(self.quadratic.lowest_loss + np.maximum(excess, 0) / 2)

    def exact(self, start: Floats) -> Floats:
        if len(self.redundant) or self.penalty:
            return self.to_theta(self.quadratic.nearest_minimum(start))
        return self.reduction.solve_terms(self.reduction.in_terms.target)

    def is_minimum(self, point: Floats, start: Floats) -> bool:
        best = self.quadratic.nearest_minimum(point)
        near = self.tolerances(best, (point - best)[None], start)[0] <= 1
        return bool(near or self._arrived(point[None])[0])

    @np.errstate(all="ignore")
    def _arrived(self, points: Floats) -> Bools:
        """Where the predictions are the best ones, to within rounding."""
        slack = 1e-12 * self.y_scale / np.sqrt(self._squares.weight) + 2e-15 * np.abs(self._target)
        return np.asarray((np.abs(self._residuals(points)) <= slack[:, None]).all(axis=0))

    def settled(self, points: Floats, start: Floats, moves: Floats) -> Bools:
        return np.asarray(self._arrived(points) | ~np.ascontiguousarray(moves.T).any(axis=0))

    @cached_property
    def _validation_root(self) -> Floats:
        """The held-out rows, reduced to as few as give the same sum of squares."""
        return np.asarray(np.linalg.qr(np.column_stack(self._validation_rows), mode="r"))

    @np.errstate(all="ignore")
    def validation_losses(self, points: Floats) -> Floats:
        root, rows = self._validation_root, len(self._validation_rows[1])
        errors = self.model.scores(np.ascontiguousarray(root[:, :-1]), points) - root[:, -1]
        return np.asarray((errors * errors).sum(axis=1) * self.cost.share(rows))

    def rmse(self, point: Floats) -> float:
        unpenalised = max(self.loss(point) - float(self.penalties(point).sum()), 0.0)
        return math.sqrt(unpenalised / self.loss_unit) * math.sqrt(2)
