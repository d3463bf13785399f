"""What a fit needs from a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.formulas.tree import Node
from descent_lab.engine.models.links import Link
from descent_lab.engine.problems.linear.reduction import Reduction

# From a delta for each score to Σ delta · ∂z/∂θ over the rows, of shape (size,).
Backward = Callable[[Floats], Floats]


def x_variables(count: int) -> list[str]:
    """What an equation calls this many columns of x."""
    return [f"x{index + 1}" for index in range(count)] if count > 1 else ["x"]


class Model(ABC):
    """Scores each row, and passes a derivative back to the parameters.

    x is the data's own columns, of shape (rows, columns). `features` is what the model makes of
    them once and for all, of shape (rows, k). A point has shape (size,).
    """

    link: Link
    names: tuple[str, ...]
    term_names: tuple[str, ...]
    factors: tuple[str, ...]  # ∂z/∂θ for each parameter, in symbols; empty where it is 1
    key: Hashable  # models with equal keys have the same parameters, whatever their scaling
    is_weight: Bools  # for each parameter, whether a penalty applies to it
    scale = "none"
    to_theta: Floats  # the matrices between a point and the data's own units
    from_theta: Floats
    reduction: Reduction | None = None  # if the score is linear in the parameters
    tree: Node | None = None  # the score in terms of x and `names`, if it was typed
    scaled_at: tuple[float, ...] | None = None  # the theta whose derivatives set the scaling
    is_straight = False  # the prediction is a straight line or a plane

    @property
    def theta_suffices(self) -> bool:
        """Whether theta, as it is shown, gives the fit. If not, `equation` uses other terms."""
        return True

    @abstractmethod
    def features(self, x: Floats) -> Floats: ...

    @abstractmethod
    def scores(self, features: Floats, points: Floats) -> Floats:
        """Of shape (rows,) for one point, and (count, rows) for points of shape (count, size).

        With several points, `features` may hold a set of rows for each: (count, rows, k).
        """

    @abstractmethod
    def jacobian(self, features: Floats, point: Floats) -> Floats:
        """∂z/∂θ, of shape (rows, size)."""

    @abstractmethod
    def forward(self, features: Floats, point: Floats) -> tuple[Floats, Backward]:
        """The scores at one point, and the way back from them."""

    def backward_each(self, features: Floats, points: Floats, deltas: Floats) -> Floats:
        """Σ delta · ∂z/∂θ at each of the points, of shape (count, size)."""
        pairs = zip(points, deltas, strict=True)
        return np.array([self.forward(features, point)[1](each) for point, each in pairs])

    def curvature(self, features: Floats, point: Floats, deltas: Floats) -> Floats | float:
        """Σ delta · ∂²z/∂θ² over the rows, of shape (size, size)."""
        return 0.0

    def scores_at(self, x: Floats, point: Floats) -> Floats:
        """For drawing and predicting, where the run's own bits do not matter."""
        return self.scores(self.features(x), point)

    @abstractmethod
    def score_changes(self, offsets: Floats) -> Floats:
        """The root mean square change in the scores for each row of `offsets`."""

    def score_distances(self, points: Floats, point: Floats) -> Floats:
        """The same from `point` to each of the points, however far they are."""
        return self.score_changes(points - point)

    def without_effect(self, point: Floats) -> list[str]:
        """The parameters of a typed model that move no score at this point."""
        return []

    def is_on_plateau(self, point: Floats) -> bool:
        """Whether a parameter has lost, here, an effect on the scores that it has elsewhere."""
        return False

    @abstractmethod
    def term_sizes(self) -> Floats:
        """That change, for a step of 1 in each entry of theta. Never 0."""

    @abstractmethod
    def equation(self, point: Floats, names: Sequence[str], most_terms: int) -> Node:
        """The score in the data's units, with numbers as short as still reproduce it."""

    @abstractmethod
    def script_lines(self, second_order: bool) -> Iterator[str]:
        """numpy code that makes the features X from x, and `to_data_units` if it is scaled.

        A typed model also defines `scores`, `jacobian` and, if asked, `second_derivatives`.
        """
