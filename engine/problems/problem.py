"""What descent needs to know about the thing being minimised.

A `point` is a set of parameters in the units that the descent runs in. `theta` is the same set in
the data's own units. They differ only when features are scaled.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.formulas.display import symbol

# "Converged" means within this share of the problem's own scale from a minimum.
NEAR = 1e-3


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A convex quadratic, whose minimum and curvature are known exactly."""

    minimiser: Floats
    lowest_loss: float
    curvatures: Floats  # the Hessian's eigenvalues that are not zero, largest first
    directions: Floats  # their eigenvectors, as columns
    flat: Floats  # orthonormal columns along which the loss does not change

    @property
    def condition(self) -> float:
        return float(self.curvatures[0]) / float(self.curvatures[-1])

    def nearest_minimum(self, point: Floats) -> Floats:
        return self.minimiser + self.flat @ (self.flat.T @ (point - self.minimiser))


class Problem(ABC):
    names: tuple[str, ...]
    # Problems with equal keys have the same parameters and shape, whatever the cost and scaling.
    key: Hashable
    # The loss in units of this is comparable between problems with equal keys.
    loss_unit = 1.0
    quadratic: Quadratic | None = None
    scaled = False
    # Lines of Python that set g_0, g_1, … from theta_0, theta_1, …; empty for a wide problem.
    gradient_code: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(map(symbol, self.names))

    @property
    def point_symbols(self) -> tuple[str, ...]:
        """Scaled parameters carry a prime."""
        return tuple(f"{text}′" if self.scaled else text for text in self.symbols)

    @abstractmethod
    def losses(self, points: Floats) -> Floats:
        """The loss at each row. A row's answer never depends on the other rows."""

    @abstractmethod
    def gradients(self, points: Floats) -> Floats:
        """The gradient at each row."""

    @abstractmethod
    def gradient(self, point: Floats) -> Floats:
        """The very bits that the loop computes. May raise ArithmeticError or ValueError."""

    @abstractmethod
    def hessian(self, point: Floats) -> Floats: ...

    @abstractmethod
    def is_minimum(self, point: Floats, start: Floats) -> bool: ...

    @abstractmethod
    def tolerances(self, point: Floats, offsets: Floats, start: Floats) -> Floats:
        """How far each row of `offsets` is from `point`, where 1 just counts as converged."""

    @abstractmethod
    def default_start(self) -> Floats: ...

    @abstractmethod
    def random_start(self, draws: Floats) -> Floats:
        """A plausible theta, from one draw between −1 and 1 per parameter."""

    @abstractmethod
    def settled(self, points: Floats, start: Floats, moves: Floats) -> Bools:
        """Where more steps would change nothing that matters. `moves` led to `points`."""

    @property
    def hessian_solver(self) -> Callable[[Floats], Floats] | None:
        """A way to solve H·d = g that is better than starting from the Hessian, if there is one."""
        return None

    def overflows(self, point: Floats) -> bool:
        """Whether a failure at this point is for size, rather than for leaving the domain."""
        return True

    def loss(self, point: Floats) -> float:
        return float(self.losses(point[None])[0])

    def excess_loss(self, point: Floats) -> float:
        """The loss, quickly, less any constant that would drown small differences."""
        return self.loss(point)

    def to_theta(self, points: Floats) -> Floats:
        return points

    def to_points(self, thetas: Floats) -> Floats:
        return thetas

    def exact(self, start: Floats) -> Floats | None:
        """The best theta. Of many equally good ones, the one that plain descent arrives at."""
        return self.to_theta(self.quadratic.nearest_minimum(start)) if self.quadratic else None

    def curvatures(self, point: Floats) -> Floats:
        """The Hessian's eigenvalues, largest first; zeros where it does not exist."""
        if self.quadratic:
            return self.quadratic.curvatures
        hessian = self.hessian(point)
        if not np.isfinite(hessian).all():
            return np.zeros(self.size)
        return np.linalg.eigvalsh(hessian)[::-1].astype(float)


def length(vector: Floats) -> float:
    return math.hypot(*vector)


def lengths(rows: Floats) -> Floats:
    """Each row's length, without overflow or underflow on the way."""
    if rows.shape[1] == 1:
        return np.abs(rows[:, 0])
    with np.errstate(all="ignore"):
        quick: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        extreme = ~((quick > 1e-140) & (quick < 1e140))
        quick[extreme] = np.hypot.reduce(rows[extreme], axis=1)
    return quick
