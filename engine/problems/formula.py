"""A typed function of up to ten variables."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.derivative import derivative
from descent_lab.engine.formulas.display import display
from descent_lab.engine.formulas.functions import ARRAY, SCALAR
from descent_lab.engine.formulas.tree import Node, variables, walk
from descent_lab.engine.problems.critical_points import point_kind
from descent_lab.engine.problems.problem import NEAR, PointKind, Problem, Quadratic, lengths

MAX_VARIABLES = 10
_LARGEST_SCALE = 10  # sin(x) has no larger features at x = 1e6 than at x = 1


class Formula(Problem):
    """A typed function, with exact derivatives."""

    tree: Node

    def __init__(self, text: str) -> None:
        from descent_lab.engine.formulas.parse import parse_formula  # lark is slow to load

        self.tree = self.excess_loss_tree = parse_formula(text)
        self.names = tuple(sorted(variables(self.tree), key=lambda name: (name.lower(), name)))
        self._check_variables()
        self.gradient_trees = tuple(derivative(self.tree, name) for name in self.names)
        # The Hessian, row by row.
        self.hessian_trees = [
            derivative(slope, name) for slope in self.gradient_trees for name in self.names
        ]
        self.key = display(self.tree)
        self._losses = evaluator([self.tree], self.names, ARRAY)
        self._gradients = evaluator(self.gradient_trees, self.names, ARRAY)
        self._gradient = evaluator(self.gradient_trees, self.names, SCALAR)
        has_kinks = any(node.op == "sign" for node in walk([self.tree, *self.gradient_trees]))
        self.is_quadratic = not has_kinks and not variables(*self.hessian_trees)
        self.quadratic = self._find_quadratic() if self.is_quadratic else None

    def _check_variables(self) -> None:
        if not self.names:
            raise InputError("The formula needs a variable, such as x.", "formula")
        if self.size > MAX_VARIABLES:
            raise InputError(
                f"The formula has {self.size} variables ({', '.join(self.symbols[:12])}) and may "
                f"have {MAX_VARIABLES}. Letters side by side multiply.",
                "formula",
            )

    def _find_quadratic(self) -> Quadratic | None:
        origin = np.zeros(self.size)
        hessian, slope = self.hessian(origin), self.gradients(origin[None])[0]
        if not (np.abs([*hessian.flat, *slope]) < 1e150).all():
            return None
        values, vectors = np.linalg.eigh(hessian)
        values, vectors = values[::-1].astype(float), vectors[:, ::-1].astype(float)
        curved = np.abs(values) > 1e-15 * np.abs(values).max()
        tilted = np.abs(slope @ vectors[:, ~curved]).sum() > 1e-14 * np.abs(slope).sum()
        if tilted or not curved.any() or values[curved].min() < 1e-150:
            return None
        inverse = np.linalg.solve if curved.all() else lambda h, g: np.linalg.pinv(h) @ g
        minimiser = np.asarray(-inverse(hessian, slope) + 0.0, dtype=float)
        if not math.isfinite(lowest := self.loss(minimiser)):
            return None
        return Quadratic(minimiser, lowest, values[curved], vectors[:, curved], vectors[:, ~curved])

    @property
    def understood(self) -> list[str]:
        d = "d" if self.size == 1 else "∂"
        slopes = zip(self.symbols, self.gradient_trees, strict=True)
        return [
            f"f({', '.join(self.symbols)}) = {display(self.tree)}",
            *(f"{d}f/{d}{name} = {display(slope)}" for name, slope in slopes),
        ]

    @cached_property
    def _hessians(self) -> Callable[..., tuple[Any, ...]]:
        return evaluator(self.hessian_trees, self.names, ARRAY)

    @cached_property
    def _hessian(self) -> Callable[..., tuple[Any, ...]]:
        return evaluator(self.hessian_trees, self.names, SCALAR)

    @cached_property
    def _loss(self) -> Callable[..., tuple[Any, ...]]:
        return evaluator([self.tree], self.names, SCALAR)

    @staticmethod
    def _at_rows(function: Callable[..., tuple[Any, ...]], points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = function(*np.ascontiguousarray(points.T))
        rows = np.empty((len(values), len(points)))
        for row, value in zip(rows, values, strict=True):
            row[:] = value  # a constant comes back as one number
        return rows.T

    def losses(self, points: Floats) -> Floats:
        return self._at_rows(self._losses, points)[:, 0]

    def gradients(self, points: Floats) -> Floats:
        return self._at_rows(self._gradients, points)

    def gradient(self, point: Floats) -> Floats:
        return np.array(self._gradient(*point.tolist()))

    def excess_loss(self, point: Floats) -> float:
        try:
            return float(self._loss(*point.tolist())[0])
        except (ArithmeticError, ValueError):
            return self.loss(point)

    def hessian(self, point: Floats) -> Floats:
        try:
            bends = np.array(self._hessian(*point.tolist()))
        except (ArithmeticError, ValueError):  # arrays give infinity or NaN instead
            bends = self._at_rows(self._hessians, point[None])
        return bends.reshape(self.size, self.size)

    def overflows(self, point: Floats) -> bool:
        try:
            with np.errstate(all="raise", under="ignore"):
                self._losses(*point[:, None])
                self._gradients(*point[:, None])
        except FloatingPointError as error:
            return "overflow" in str(error)
        return True

    def reach(self, point: Floats, start: Floats) -> float:
        """How close a minimum must be to count: a small share of the way travelled."""
        size, travelled = float(np.abs(point).max()), float(np.abs(point - start).max())
        scale = min(max(travelled, min(size, 1)), max(size, 1), _LARGEST_SCALE) or 1
        return max(NEAR * scale, 1e-9 * size)

    def point_kind(self, point: Floats, start: Floats) -> PointKind:
        if self.quadratic:
            return super().point_kind(point, start)
        return point_kind(self, point, lambda place: self.reach(place, start))

    @np.errstate(all="ignore")
    def is_minimum(self, point: Floats, start: Floats) -> bool:
        if self.quadratic:
            best = self.quadratic.nearest_minimum(point)
            return bool(self.tolerances(best, (point - best)[None], start)[0] <= 1)
        return self.point_kind(point, start) == "minimum"

    def tolerances(self, point: Floats, offsets: Floats, start: Floats) -> Floats:
        return lengths(offsets) / self.reach(point, start)

    def default_start(self) -> Floats:
        return np.ones(self.size)

    def random_start(self, draws: Floats) -> Floats:
        return 3 * draws

    def settled(self, points: Floats, start: Floats, moves: Floats) -> Bools:
        scale = np.maximum(lengths(points), min(np.abs(start).max(), 1))
        still: Bools = lengths(moves) <= 1e-12 * scale
        if still.any():
            # Tiny steps that are growing are the start of a slide off a saddle.
            slopes, before = self.gradients(points), self.gradients(points - moves)
            still &= (np.abs(slopes) <= np.abs(before)).all(axis=1)
        return still
