"""A score that was typed as a formula, such as a*exp(b*x)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import show, show_point
from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.formulas.code import array_text, statements
from descent_lab.engine.formulas.display import display, symbol
from descent_lab.engine.formulas.tree import Node, call, substitute
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.problems.model import Backward, Model
from descent_lab.engine.problems.problem import lengths
from descent_lab.engine.problems.typed_formula import TypedFormula

_PROBES = 2000  # rows


class TypedModel(Model):
    """Scaling acts on the parameters, by the model's derivatives at `scaled_at`, and not on x."""

    link = MODELS["linear"]
    tree: Node

    @np.errstate(all="ignore")
    def __init__(self, formula: TypedFormula, data: Dataset, scale: str, scaled_at: Floats) -> None:
        self._formula, self.scale = formula, scale
        self.tree, self.names = formula.tree, formula.names
        self.term_names = tuple(map(symbol, self.names))
        mark = "" if scale == "none" else "′"
        self.factors = tuple(f"∂ŷ/∂{name}{mark}" for name in self.term_names)
        self.key, self.is_weight = display(self.tree), np.ones(len(self.names), dtype=bool)
        self._probes = data.x[:: len(data.x) // _PROBES + 1]
        self.scaled_at, size = tuple(scaled_at.tolist()), len(scaled_at)
        _check_start(
            self._scores(data.x, scaled_at), self._jacobian(data.x, scaled_at), data, scaled_at
        )
        jacobian = self._jacobian(self._probes, scaled_at) / np.sqrt(len(self._probes))
        sizes = lengths(jacobian.T)
        self._sizes = np.where((sizes > 1e-140) & (sizes < 1e140), sizes, 1.0)
        self.from_theta = np.eye(size) if scale == "none" else np.diag(self._sizes)
        if scale == "whiten":
            # A little of the identity keeps a parameter that has no effect there within bounds.
            rows = np.vstack([jacobian / self._sizes, 1e-4 * np.eye(size)])
            upper = np.linalg.qr(rows).R
            self.from_theta = (upper.T * np.sign(upper.diagonal())).T * self._sizes
        self.to_theta = np.linalg.inv(self.from_theta / self._sizes) / self._sizes[:, None]
        self._metric = jacobian @ self.to_theta

    @np.errstate(all="ignore")
    def condition(self, start: Floats, best: Floats) -> float:
        """The most that a unit step changes the scores on the way, over the least at `best`."""
        jacobians = np.array(
            [self._jacobian(self._probes, at) for at in np.linspace(start, best, 3)]
        )
        if not np.isfinite(scaled := jacobians @ self.to_theta).all():
            return math.inf
        sizes = np.linalg.svd(scaled, compute_uv=False)
        return float(sizes.max() / max(sizes[-1, -1], 1e-8 * sizes[-1, 0]))

    def _theta(self, points: Floats) -> Floats:
        return points if self.scale == "none" else (self.to_theta @ points[..., None])[..., 0]

    def _scores(self, x: Floats, theta: Floats) -> Floats:
        parameters = theta if theta.ndim == 1 else theta.T[..., None]
        return np.asarray(
            self._formula.scores(*x.transpose(-1, *range(x.ndim - 1)), *parameters)[0]
        )

    def _jacobian(self, x: Floats, theta: Floats, second: bool = False) -> Floats:
        values = (self._formula.second if second else self._formula.jacobian)(*x.T, *theta)
        rows = np.empty((len(values), len(x)))
        for row, value in zip(rows, values, strict=True):
            row[:] = value  # a constant comes back as one number
        if np.isnan(rows).any():
            # At x = 0, x^b is 0 for any b, though its derivative x^b·ln x reads 0·∞.
            at_zero = np.isnan(rows) & (x == 0).any(axis=1) & np.isfinite(self._scores(x, theta))
            rows[at_zero] = 0
        return rows.T

    def features(self, x: Floats) -> Floats:
        return x

    def scores(self, features: Floats, points: Floats) -> Floats:
        return self._scores(features, self._theta(points))

    def forward(self, features: Floats, point: Floats) -> tuple[Floats, Backward]:
        scaled = self.scale != "none"
        scores, sums_of = self._formula.forward(features, self._theta(point))

        def backward(deltas: Floats) -> Floats:
            sums = sums_of(deltas)
            if math.isnan(sum(sums)):  # perhaps only at x = 0
                return np.asarray(deltas.dot(self.jacobian(features, point)))
            return np.dot(sums, self.to_theta) if scaled else np.array(sums)

        return scores, backward

    def backward_each(self, features: Floats, points: Floats, deltas: Floats) -> Floats:
        slopes = self._formula.jacobian(*features.T, *self._theta(points).T[..., None])
        at_zero = (features == 0).any(axis=1)
        if at_zero.any():  # as in `_jacobian`
            slopes = tuple(np.where(np.isnan(each) & at_zero, 0, each) for each in slopes)
        sums = np.column_stack([(deltas * each).sum(axis=1) for each in slopes])
        return np.asarray(sums @ self.to_theta)

    def jacobian(self, features: Floats, point: Floats) -> Floats:
        jacobian = self._jacobian(features, self._theta(point))
        return jacobian if self.scale == "none" else jacobian @ self.to_theta

    def curvature(self, features: Floats, point: Floats, deltas: Floats) -> Floats:
        sums = deltas @ self._jacobian(features, self._theta(point), second=True)
        return np.asarray(self.to_theta.T @ sums.reshape(self.to_theta.shape) @ self.to_theta)

    def score_changes(self, offsets: Floats) -> Floats:
        return lengths(offsets @ self._metric.T)

    @np.errstate(all="ignore")
    def score_distances(self, points: Floats, point: Floats) -> Floats:
        there = self.scores(self._probes, point)
        parts = np.array_split(points, len(points) * len(there) // 2**18 + 1)
        distances = [lengths(self.scores(self._probes, part) - there) for part in parts]
        return np.concatenate(distances) / math.sqrt(len(there))

    @cached_property
    def is_singular(self) -> bool:
        """Whether some parameter, where the scaling is set, adds nothing to the others."""
        return self._rank(self._probes, np.array(self.scaled_at)) < len(self.names)

    def is_on_plateau(self, point: Floats) -> bool:
        return self._rank(self._probes, self._theta(point)) < self._usual_rank

    @cached_property
    def _usual_rank(self) -> int:
        """At numbers near 1, where no exp or tanh has levelled off. Few rows allow no more."""
        random, size = np.random.RandomState(0), len(self.names)
        x = random.uniform(0.2, 2, (4 * size, self._probes.shape[1]))
        rank = max(
            self._rank(x, random.uniform(0.5, 1.5, size)),
            self._rank(self._probes, np.array(self.scaled_at)),
        )
        return min(rank, len(np.unique(self._probes, axis=0)))

    @np.errstate(all="ignore")
    def _rank(self, x: Floats, theta: Floats) -> int:
        """In how many independent ways the parameters change the scores."""
        jacobian = self._jacobian(x, theta)
        directions = np.nan_to_num(jacobian / lengths(jacobian.T)) * ~self._is_idle(x, theta)
        return int(np.linalg.matrix_rank(directions, 1e-10))

    @np.errstate(all="ignore")
    def _is_idle(self, x: Floats, theta: Floats) -> Bools:
        effects = lengths(self._jacobian(x, theta).T) * np.maximum(np.abs(theta), 1)
        return np.asarray(effects <= 1e-14 * np.abs(self._scores(x, theta)).max())

    def without_effect(self, point: Floats) -> list[str]:
        return [*compress(self.term_names, self._is_idle(self._probes, self._theta(point)))]

    def term_sizes(self) -> Floats:
        return self._sizes

    @np.errstate(all="ignore")
    def equation(self, point: Floats, names: Sequence[str], most_terms: int) -> Node:
        theta = self._theta(point)
        curve = self._scores(self._probes, theta)
        for digits in range(6, 18):
            shown = np.array([float(f"{value:.{digits}g}") for value in theta])
            if (
                not np.abs(self._scores(self._probes, shown) - curve).max()
                > 2e-5 * np.abs(curve).max()
            ):
                break
        numbers = {}
        for name, value in zip(self.names, shown.tolist(), strict=True):
            size = Node("number", value=abs(value), name=show(abs(value), digits))
            numbers[name] = call("neg", size) if value < 0 else size
        return substitute(self.tree, numbers)

    def script_lines(self, second_order: bool) -> Iterator[str]:
        formula, scaled = self._formula, self.scale != "none"
        names = {name: name.replace("lambda", "lam") for name in (*formula.features, *self.names)}
        yield "X = x"
        if scaled:
            yield f"to_data_units = {array_text(self.to_theta)}"
        first = {f"d_{name}": tree for name, tree in zip(self.names, formula.slopes, strict=True)}

        def stacked(columns: Iterable[str]) -> str:
            arrays = f"np.broadcast_arrays(X[:, 0], {', '.join(columns)})[1:]"
            return f"np.nan_to_num(np.column_stack({arrays}))"

        functions = [
            ("scores", {"score": self.tree}, "score"),
            ("jacobian", first, stacked(first) + (" @ to_data_units" if scaled else "")),
        ]
        if second_order:
            second = {f"d{place}": tree for place, tree in enumerate(formula.second_trees)}
            mixed = " @ np.kron(to_data_units, to_data_units)" if scaled else ""
            functions.append(("second_derivatives", second, stacked(second) + mixed))
        for title, trees, result in functions:
            yield f"\n\ndef {title}(point, X):"
            yield f"    {', '.join(formula.features)}, = X.T"
            parameters = ", ".join(names[name] for name in self.names)
            yield f"    {parameters}, = {'to_data_units @ point' if scaled else 'point'}"
            yield from (f"    {line}" for line in statements(trees, names, numpy=True))
            yield f"    return {result}"


def _check_start(scores: Floats, jacobian: Floats, data: Dataset, start: Floats) -> None:
    for values, what in ((scores, "value"), (jacobian.sum(axis=1), "derivative")):
        if not (finite := np.isfinite(values)).all():
            row = int(finite.argmin())
            fault = "overflows" if what == "value" and np.isinf(values[row]) else "is undefined"
            raise InputError(
                f"At the start {show_point(start)}, the model's {what} {fault} for x = "
                f"{show_point(data.x[row])} (line {data.table.lines[data.rows[row]]}). "
                "Choose another start.",
                "start",
            )
