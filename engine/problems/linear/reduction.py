"""Reduces any number of rows to a few numbers that give the same loss.

    mean squared error = Σᵢ weightᵢ · (Σⱼ upperᵢⱼ·θⱼ − targetᵢ)² + floor

This is a QR factorisation without the square roots, so tidy data give tidy numbers. It is a sum of
squares, so nothing cancels near a perfect fit. With an intercept, the first bracket is the mean
error and the first row of `upper` holds the means of the features.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.problems.linear.basis import BASES, Basis
from descent_lab.engine.problems.problem import lengths
from descent_lab.engine.settings.settings import BasisName

_BLOCK_ROWS = 4096
_LEAST_SHARE = 1e-10  # of a column's square that earlier ones leave: five digits are then lost
_LARGEST, _SMALLEST = 1e100, 1e-100  # squares, and ratios of them, must fit in a float


@dataclass(frozen=True, eq=False)
class Squares:
    """Σ weight · (upper·θ − target)². `upper` has shape (size, size), and the others (size,)."""

    upper: Floats  # triangular, with ones on the diagonal
    weight: Floats  # zero for a term that earlier terms already explain
    target: Floats

    @staticmethod
    def of(upper: Floats, weight: Floats, target: Floats) -> "Squares":
        """The same sum, from a triangle with any diagonal."""
        diagonal = upper.diagonal()
        return Squares(upper / diagonal[:, None], weight * diagonal**2, target / diagonal)

    def plus_ridge(self, strengths: Floats) -> tuple["Squares", float]:
        """This sum plus Σ strength·θ², and the constant that is left over."""
        rows = np.sqrt(self.weight)[:, None] * np.column_stack([self.upper, self.target])
        extra = np.sqrt(strengths)[:, None] * np.eye(*rows.shape)
        upper, weight = _gram_schmidt(np.vstack([rows, extra]), np.zeros(len(rows)), 1)
        return Squares(upper[:-1, :-1], weight[:-1], upper[:-1, -1]), float(weight[-1])

    def sizes(self, skip: int = 0) -> Floats:
        """Each term's root mean square. Skipping an intercept makes that its deviation."""
        return lengths((np.sqrt(self.weight[skip:, None]) * self.upper[skip:]).T)


@dataclass(frozen=True, eq=False)
class Reduction:
    """All that least squares needs to know of a dataset."""

    data: Dataset
    basis: Basis
    in_basis: Squares
    in_terms: Squares
    floor: float  # the least possible mean squared error
    y_spread: float  # root mean square of y: about its mean, if there is an intercept

    @property
    def is_finite(self) -> bool:
        parts = (self.in_terms.upper, self.in_terms.weight, self.in_terms.target)
        return all(np.isfinite(part).all() for part in parts)

    def solve_terms(self, right: Floats) -> Floats:
        """Solves in_terms.upper · theta = right, of shape (size,) or (size, count)."""
        basis = self.basis
        if basis.name == "centred":
            return solve_upper(self.in_terms.upper, right)
        # That triangle has lost the digits of clustered values, which its factors still hold.
        in_basis = solve_upper(self.in_basis.upper, (right.T * basis.to_terms().diagonal()).T)
        return basis.to_nodes(np.zeros_like(basis.nodes)) @ in_basis


def solve_upper(upper: Floats, right: Floats) -> Floats:
    """Back-substitution, for a triangle with ones on its diagonal."""
    solution = np.array(right, dtype=float)
    for row in reversed(range(len(upper))):
        solution[row] -= upper[row, row + 1 :] @ solution[row + 1 :]
    return solution


def in_suitable_basis(reduce: Callable[[BasisName], Reduction]) -> Reduction:
    """Centred powers are used for as long as they keep their digits."""
    reduction = reduce("centred")
    squares = reduction.in_basis
    if reduction.basis.degree == 1 or (squares.weight > _LEAST_SHARE * squares.sizes() ** 2).all():
        return reduction
    products = reduce("products")
    # Those overflow on values such as 0 and 1e-300, which centred powers take to be the same.
    gaps = products.basis.widths / products.basis.width[:, None]
    return products if products.is_finite and gaps.min() > _SMALLEST else reduction


@np.errstate(all="ignore")
def reduce_data(data: Dataset, powers: Ints, intercept: bool, kind: BasisName) -> Reduction:
    rows = len(data.y)
    basis = BASES[kind](data.x, powers, intercept)
    _check_sizes(data, basis)
    y_centre = float(data.y.mean()) if intercept else 0.0
    blocks = []
    for first in range(0, rows, _BLOCK_ROWS):
        part = slice(first, first + _BLOCK_ROWS)
        block = np.column_stack([basis.columns(data.x[part]), data.y[part] - y_centre])
        blocks.append(block if rows <= _BLOCK_ROWS else np.linalg.qr(block, mode="r"))
    upper, weight = _gram_schmidt(np.vstack(blocks), basis.rounding(), rows)
    target, floor = upper[:-1, -1].copy(), float(weight[-1])
    explained = weight[intercept:-1] @ target[intercept:] ** 2
    if intercept:
        weight[0], target[0] = 1.0, target[0] + y_centre
    in_basis = Squares(upper[:-1, :-1], weight[:-1], target)
    in_terms = Squares.of(in_basis.upper @ basis.to_terms(), in_basis.weight, target)
    return Reduction(data, basis, in_basis, in_terms, floor, float(np.sqrt(explained + floor)))


def _gram_schmidt(matrix: Floats, rounding: Floats, rows: int) -> tuple[Floats, Floats]:
    """Take each column's share out of those after it. The last column is y."""
    columns = np.array(matrix.T, order="C")
    upper, weight = np.eye(len(columns)), np.zeros(len(columns))
    noise = rounding + 1e-14 * np.sqrt((columns[:-1] ** 2).sum(axis=1) / rows)
    for index, column in enumerate(columns[:-1]):
        square = column @ column
        if np.sqrt(square / rows) > np.abs(upper[:-1, index]) @ noise:
            weight[index] = square / rows
            upper[index, index + 1 :] = columns[index + 1 :] @ column / square
            columns[index + 1 :] -= np.outer(upper[index, index + 1 :], column)
    weight[-1] = columns[-1] @ columns[-1] / rows
    return upper, weight


def _check_sizes(data: Dataset, basis: Basis) -> None:
    sizes = [
        (name, size, basis.degree) for name, size in zip(data.x_names, basis.largest, strict=True)
    ]
    for name, size, degree in [*sizes, (data.y_name, np.abs(data.y).max(), 1)]:
        if size and not _SMALLEST ** (1 / degree) <= size <= _LARGEST ** (1 / degree):
            power = f" to the power {degree}" if degree > 1 else ""
            raise InputError(
                f"“{name}”{power} is too {'large' if size > 1 else 'small'} to square. Change its "
                "units so that its values lie between 1e-100 and 1e100.",
                "degree" if degree > 1 else "x",
            )
