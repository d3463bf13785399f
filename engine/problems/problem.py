"""What descent needs to know about the thing being minimised.

A `point` is a set of parameters in the units that the descent runs in. `theta` is the same set in
the data's own units. They differ only when features are scaled.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.formulas.display import symbol
from descent_lab.engine.formulas.tree import Node

if TYPE_CHECKING:
    from descent_lab.engine.problems.fit import Fit

PointKind = Literal["minimum", "maximum", "saddle", "flat", "slope"]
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
    """Something to minimise. A point has shape (size,), and points have shape (count, size).

    Callers ask what it can do: `fit`, `quadratic`, `root`, `gradient_trees`, `is_costly`.
    """

    names: tuple[str, ...]
    # Problems with equal keys have the same parameters and shape, whatever the cost and scaling.
    key: Hashable
    # With equal keys and kinds too, their losses differ only by the factor `loss_unit`.
    loss_kind: Hashable = None
    loss_unit = 1.0
    quadratic: Quadratic | None = None
    scaled = False
    # The loss, its gradient and its Hessian's rows in terms of `names`, where they are written out.
    tree: Node | None = None
    gradient_trees: tuple[Node, ...] = ()
    hessian_trees: Sequence[Node] = ()
    excess_loss_tree: Node | None = None
    is_quadratic = False  # even if it has no minimum, and so no `quadratic`
    is_costly = False  # each loss or gradient takes a pass over the rows

    @property
    def fit(self) -> "Fit | None":
        """The same problem with its rows and model in view, if it has data."""
        return None

    @property
    def understood(self) -> list[str]:
        """What was typed, as it was read, and then its derivatives."""
        return []

    @property
    def term_names(self) -> tuple[str, ...]:
        """What each parameter stands for."""
        return self.symbols

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(map(symbol, self.names))

    @abstractmethod
    def losses(self, points: Floats) -> Floats:
        """The loss at each row. A row's answer never depends on the other rows."""

    @abstractmethod
    def gradients(self, points: Floats) -> Floats:
        """The gradient at each row."""

    @abstractmethod
    def gradient(self, point: Floats) -> Floats:
        """The very bits that the loop computes. May raise ArithmeticError or ValueError."""

    def step_gradient(self, point: Floats) -> Floats:
        """The same, for the loop, which has already turned numpy's warnings off."""
        return self.gradient(point)

    @abstractmethod
    def hessian(self, point: Floats) -> Floats: ...

    @abstractmethod
    def is_minimum(self, point: Floats, start: Floats) -> bool: ...

    def point_kind(self, point: Floats, start: Floats) -> PointKind:
        return "minimum" if self.is_minimum(point, start) else "slope"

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

    def newton_hessian(self, point: Floats) -> Floats:
        """The Hessian, plus 1 along any direction that a step is known never to take."""
        return self.hessian(point)

    def root(self) -> Floats | None:
        """The matrix R with excess loss = |R·(point − minimiser)|² / 2, if it is known exactly."""
        return None

    def slice_losses(self, pair: Sequence[int], x: Floats, y: Floats, through: Floats) -> Floats:
        """The loss on a grid of two parameters, indexed [y, x]. The rest are as in `through`."""
        points = np.tile(through, (len(y), len(x), 1))
        points[..., pair[0]], points[..., pair[1]] = x, y[:, None]
        return self.losses(points.reshape(-1, self.size)).reshape(len(y), len(x))

    def overflows(self, point: Floats) -> bool:
        """Whether a failure at this point is for size, rather than for leaving the domain."""
        return True

    def loss(self, point: Floats) -> float:
        return float(self.losses(point[None])[0])

    def excess_loss(self, point: Floats) -> float:
        """The loss, quickly, less any constant that would drown small differences."""
        return self.loss(point)

    def loss_after(self, point: Floats, gradient: Floats, rate: float) -> float:
        """The excess loss after a plain step."""
        return self.excess_loss(point - rate * gradient if rate else point)

    def to_theta(self, points: Floats) -> Floats:
        return points

    def to_points(self, thetas: Floats) -> Floats:
        return thetas

    def best(self, start: Floats) -> Floats | None:
        """The best point. Of many equally good ones, the one that plain descent arrives at."""
        return self.quadratic.nearest_minimum(start) if self.quadratic else None

    def exact(self, start: Floats) -> Floats | None:
        """The best theta."""
        return None if (best := self.best(start)) is None else self.to_theta(best)

    def lowest_loss(self, start: Floats) -> float | None:
        if self.quadratic:
            return self.quadratic.lowest_loss
        return None if (best := self.best(start)) is None else self.loss(best)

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
