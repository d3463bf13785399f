"""Feature scaling: a change of parameters that leaves the set of possible fits as it was."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.linear.reduction import Reduction, Squares, solve_upper

# Beyond this, standardised features still need tens of thousands of steps.
_WORST_CONDITION = 1000
# Dividing by less would overflow a square. A product of two columns can be as small.
_NO_SPREAD = 7e-155
# Up to here, arithmetic written out number by number beats matrix calls.
NARROW = 8


def apply(matrix: Floats, rows: Floats) -> Floats:
    """matrix · row for each row. Unlike one big product, a row's bits never depend on the rest."""
    if len(matrix) > NARROW:
        return np.asarray(np.matmul(matrix, np.ascontiguousarray(rows)[..., None])[..., 0])
    out = np.zeros(rows.shape, order="F")
    for (row, column), entry in np.ndenumerate(matrix):
        if entry:
            out[..., row] += entry * rows[..., column]
    return out


@dataclass(frozen=True, eq=False)
class Scaling:
    """The matrices between points, theta and a basis's coefficients, each (size, size)."""

    name: str
    squares: Squares  # the loss, in the scaled parameters
    to_theta: Floats
    from_theta: Floats
    to_basis: Floats
    # A scaled term is (term − shift) / spread. Whitening mixes terms, and uses `to_basis`.
    shift: Floats
    spread: Floats


def scaling_for(reduction: Reduction, name: str, shifted: bool = True) -> Scaling:
    """Unless it is `shifted`, the intercept stays a parameter of its own."""
    return _whiten(reduction) if name == "whiten" else _shift_and_divide(reduction, name, shifted)


@lru_cache(maxsize=1)
def automatic_scale(reduction: Reduction, is_least_squares: bool) -> str:
    """Other losses add a spread of curvatures of their own, and their steps cost more."""
    curvatures, _ = spectrum(scaling_for(reduction, "standard").squares)
    worst = _WORST_CONDITION if is_least_squares else 5
    return "whiten" if len(curvatures) and curvatures[0] > worst * curvatures[-1] else "standard"


def spectrum(squares: Squares) -> tuple[Floats, Floats]:
    """The curvatures that are not zero, and their directions. The Hessian would lose small ones."""
    used = squares.weight > 0
    root = np.sqrt(squares.weight[used, None]) * squares.upper[used]
    _, singular, directions = np.linalg.svd(root, full_matrices=False)
    least = 1e-140 * singular.max(initial=0)
    return np.maximum(singular, max(least, 1e-150)).astype(float) ** 2, directions.T.astype(float)


def _shift_and_divide(reduction: Reduction, name: str, shifted: bool) -> Scaling:
    terms, basis = reduction.in_terms, reduction.basis
    shift, spread = np.zeros(basis.size), np.ones(basis.size)
    if name != "none" and not shifted:
        spread = terms.sizes()
    elif name == "standard" and basis.intercept:
        shift, spread = terms.upper[0].copy(), terms.sizes(skip=1)
    elif name == "standard":
        spread = _per_term(reduction, np.std)
    elif name == "range":
        shift = _per_term(reduction, np.min)
        spread = _per_term(reduction, np.max) - shift
    # The intercept's own column stays 1; without one, a shift would add an intercept.
    shift[: 1 if basis.intercept else None] = 0
    spread[spread <= np.maximum(1e-15 * np.abs(terms.upper[0]) * basis.intercept, _NO_SPREAD)] = 1
    from_theta, to_theta = np.diag(spread), np.diag(1 / spread)
    from_theta[0] += shift
    to_theta[0] -= shift / spread
    upper = terms.upper.copy()
    upper[0] -= shift
    squares = Squares.of(upper / spread, terms.weight, terms.target)
    to_basis = basis.to_terms()
    to_basis[0] -= shift
    return Scaling(name, squares, to_theta, from_theta, to_basis / spread, shift, spread)


def _per_term(reduction: Reduction, statistic: Callable[[Floats], float]) -> Floats:
    def term(powers: list[int]) -> Floats:
        factors = [x**power for x, power in zip(reduction.data.x.T, powers, strict=True) if power]
        return reduce(np.multiply, factors) if factors else np.ones(1)

    return np.array([statistic(term(powers)) for powers in reduction.basis.powers.tolist()])


def _whiten(reduction: Reduction) -> Scaling:
    """Each term less what earlier terms explain, at unit spread: every curvature is then equal."""
    terms, in_basis = reduction.in_terms, reduction.in_basis
    used = terms.weight > 0
    spread = np.where(used, np.sqrt(terms.weight), 1.0)
    basis_spread = spread / reduction.basis.to_terms().diagonal()
    return Scaling(
        "whiten",
        Squares(np.eye(len(used)), used.astype(float), terms.target * spread),
        reduction.solve_terms(np.diag(1 / spread)),
        spread[:, None] * terms.upper,
        solve_upper(in_basis.upper, np.diag(1 / basis_spread)),
        np.zeros(len(used)),
        spread,
    )
