"""Costs that a program may be descending, each with its true gradient."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.programs.evidence.measurements import Measurements
from descent_lab.engine.checking.programs.probe.syntax import Span
from descent_lab.engine.checking.programs.running.replayer import Replayer
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.models.losses import LOSSES, Loss
from descent_lab.engine.models.row_loss import RowLoss, row_loss

_LOSSES = LOSSES | {"poisson": Loss("Poisson", "exp(z) - y*z")}


class Reference(ABC):
    """Points have shape (count, size). Row k is for step k, whose batch may be its own."""

    tolerance: float  # of a gradient, relative to its size

    @abstractmethod
    def values(self, points: Floats) -> Floats:
        """The cost at each point; NaN where it can't be had."""

    @abstractmethod
    def gradients(self, points: Floats) -> Floats:
        """NaN for what can't be had, and for parameters that are not followed."""

    @property
    def is_batched(self) -> bool:
        """It is known to have other rows in each step."""
        return False

    def noise(self, points: Floats) -> Floats:
        """The rounding error of the gradients."""
        return np.zeros_like(points)


class _Softmax:
    """Cross-entropy on scores that lie class by class along the last axis."""

    factor = 1.0

    def __init__(self, classes: int) -> None:
        self._classes = classes

    def _logs(self, z: Floats) -> Floats:
        scores = z.reshape(len(z), -1, self._classes)
        return np.asarray(scores - np.logaddexp.reduce(scores, 2, keepdims=True)).reshape(z.shape)

    def values(self, z: Floats, y: Floats) -> Floats:
        return -self._classes * y * self._logs(z)

    def deltas(self, z: Floats, y: Floats) -> Floats:
        return self._classes * (np.exp(self._logs(z)) - y)


@dataclass(frozen=True, eq=False)
class Standard(Reference):
    """A textbook model and loss, as a mean over the rows, with any penalty."""

    design: Floats  # (rows, size)
    y: Floats
    sizes: tuple[int, ...]  # the rows of each step in turn; just one if all steps share them
    model: str = "linear"
    cost: str = "half-mse"
    delta: float = 1.0
    l2: Floats | float = 0.0  # the gradient gains l2·θ + l1·sign(θ)
    l1: Floats | float = 0.0
    is_guessed: bool = False  # the design is from the data alone, not from the program's model
    classes: int = 0  # for softmax, whose design and y have this many rows for each row of data
    tolerance = 1e-6

    @cached_property
    def _loss(self) -> "RowLoss | _Softmax":
        if self.classes:
            return _Softmax(self.classes)
        return row_loss(_LOSSES[self.cost].given("δ", self.delta), MODELS[self.model])

    @cached_property
    def _batches(self) -> list[tuple[Floats, Floats]]:
        cuts = np.cumsum(self.sizes)[:-1]
        return list(zip(np.split(self.design, cuts), np.split(self.y, cuts), strict=True))

    @property
    def is_batched(self) -> bool:
        return len(self.sizes) > 1

    @cached_property
    def intercepts(self) -> Ints:
        return np.flatnonzero((self.design == 1).all(axis=0))

    def but(self, **changes: object) -> "Standard":
        return replace(self, **changes)  # type: ignore[arg-type]

    def _each(self, points: Floats, of: Callable[[Floats, Floats, Floats], Floats]) -> Floats:
        if not self.is_batched:
            return of(self.design, points @ self.design.T, self.y)
        pairs = zip(points, self._batches * len(points), strict=False)
        return np.concatenate([of(x, point[None] @ x.T, y) for point, (x, y) in pairs])

    def values(self, points: Floats) -> Floats:
        means = self._each(points, lambda _, z, y: self._loss.values(z, y).mean(axis=1))
        penalty = (self.l2 * points**2 / 2 + self.l1 * np.abs(points)).sum(axis=1)
        return np.asarray(means / _LOSSES[self.cost].divisor + penalty)

    def gradients(self, points: Floats) -> Floats:
        means = self._each(points, lambda x, z, y: self._loss.deltas(z, y) @ x / len(y))
        return np.asarray(self._loss.factor * means + self.l2 * points + self.l1 * np.sign(points))

    def noise(self, points: Floats) -> Floats:
        sizes = self._each(points, lambda x, z, y: (abs(z) + abs(y)) @ abs(x) / len(y))
        return 1e-9 * sizes


@dataclass(frozen=True, eq=False)
class Own(Reference):
    """An expression of the program's own, differentiated by nudging the parameters."""

    replayer: Replayer
    key: Span
    extras: tuple[str, ...]
    # The cost is its last value in a step, the negative of that, its sum, or half its mean square.
    form: Literal["last", "negated", "sum", "residual"]
    _known: dict[bytes, tuple[Floats, Floats]] = field(default_factory=dict)
    tolerance = 2e-5

    def values(self, points: Floats) -> Floats:
        found = np.full(len(points), np.nan)
        for step, trace in enumerate(self.replayer.at(points, [self.key], self.extras)):
            if (seen := trace.get(self.key)) is not None:
                found[step] = self._cost(seen.ravel(), seen.ravel() / 2)
        return found

    def _cost(self, values: Floats, parts: Floats) -> Any:
        """From one step's values. With their slopes for `parts`, it is the gradient."""
        if self.form == "residual":
            return values @ parts / len(values)
        whole = parts if parts.ndim > 1 else values
        return {"last": whole[-1], "negated": -whole[-1], "sum": whole.sum(axis=0)}[self.form]

    def gradients(self, points: Floats) -> Floats:
        return self._measured(points)[0]

    def noise(self, points: Floats) -> Floats:
        return self._measured(points)[1]

    def _measured(self, points: Floats) -> tuple[Floats, Floats]:
        if points.tobytes() not in self._known:
            self.learn(points, Measurements(self.replayer, points, [self.key], self.extras))
        return self._known[points.tobytes()]

    def learn(self, points: Floats, measured: Measurements) -> "Own":
        """Keeps the gradients at these points, from measurements that were made there."""
        gradients, noise = np.full(points.shape, np.nan), np.zeros(points.shape)
        if column := measured.columns.get(self.key):
            at = np.ix_(np.arange(measured.count), measured.followed)
            slopes, values = column.slopes, column.values
            if slopes is None:
                slopes = np.zeros((len(values), len(measured.followed)))
            steps = [
                slice(end + 1 - size, end + 1)
                for end, size in zip(column.ends, column.sizes, strict=True)
            ]
            gradients[at] = [self._cost(values[each], slopes[each]) for each in steps]
            costs = np.abs([self._cost(values[each], values[each]) for each in steps])
            digits = 1e-6 if measured.widths.min() > 1e-3 > 1e-5 * np.abs(points).max() else 1e-14
            noise[at] = digits * (costs[:, None] + 0.1) / measured.widths
        self._known[points.tobytes()] = gradients, noise
        return self
