"""A score that is linear in the parameters: θ₀ + θ₁·x + θ₂·x² + …"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from descent_lab.engine.base.numerals import SUPERSCRIPTS
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.code import array_text
from descent_lab.engine.formulas.display import symbol
from descent_lab.engine.formulas.tree import Node
from descent_lab.engine.models.links import Link
from descent_lab.engine.problems.linear.polynomial import PolynomialWriter
from descent_lab.engine.problems.linear.reduction import Reduction
from descent_lab.engine.problems.linear.scaling import apply, scaling_for
from descent_lab.engine.problems.model import Backward, Model, x_variables

Names = tuple[str, ...]


class LinearModel(Model):
    """Its features are the terms that the parameters multiply, after scaling."""

    reduction: Reduction

    def __init__(self, reduction: Reduction, scale: str, link: Link, shifted: bool = True) -> None:
        self.reduction, self.link = reduction, link
        self.basis = basis = reduction.basis
        self.scaling = scaling = scaling_for(reduction, scale, shifted)
        self.scale, self.to_theta, self.from_theta = (
            scaling.name,
            scaling.to_theta,
            scaling.from_theta,
        )
        first, columns = int(not basis.intercept), reduction.data.x_names
        self.names = tuple(f"theta{first + index}" for index in range(basis.size))
        self.key = (link, basis.powers.tobytes())
        self.is_weight = np.arange(basis.size) >= basis.intercept
        self.is_straight = basis.degree == 1 and link.prediction == "z"
        stems = [*map(symbol, x_variables(len(columns)))]
        self.term_names = self._terms("intercept", columns, "·")
        self.factors = self._terms("", stems, "", "" if self.scale == "none" else "′")

    def _terms(self, intercept: str, stems: Sequence[str], times: str, mark: str = "") -> Names:
        def term(powers: list[int]) -> str:
            pairs = ((stem, n) for stem, n in zip(stems, powers, strict=True) if n)
            raised = (stem + (str(n).translate(SUPERSCRIPTS) if n > 1 else "") for stem, n in pairs)
            return times.join(raised) + mark if any(powers) else intercept

        return tuple(map(term, self.basis.powers.tolist()))

    def features(self, x: Floats) -> Floats:
        if self.scale == "whiten":
            return apply(self.scaling.to_basis.T, self.basis.columns(x))
        terms = self.basis.terms(x)
        return terms if self.scale == "none" else (terms - self.scaling.shift) / self.scaling.spread

    def scores(self, features: Floats, points: Floats) -> Floats:
        if points.ndim == 1:
            one: Floats = features.dot(points)
            return one
        return np.asarray((features @ np.ascontiguousarray(points)[..., None])[..., 0])

    def forward(self, features: Floats, point: Floats) -> tuple[Floats, Backward]:
        return features.dot(point), lambda deltas: deltas.dot(features)

    def backward_each(self, features: Floats, points: Floats, deltas: Floats) -> Floats:
        return deltas @ features

    def jacobian(self, features: Floats, point: Floats) -> Floats:
        return features

    def scores_at(self, x: Floats, point: Floats) -> Floats:
        if self.scale == "none":
            return self.basis.terms(x) @ point
        return self.basis.columns(x) @ (self.scaling.to_basis @ point)

    def score_changes(self, offsets: Floats) -> Floats:
        squares = self.scaling.squares
        return np.asarray(np.sqrt((offsets @ squares.upper.T) ** 2 @ squares.weight))

    def term_sizes(self) -> Floats:
        sizes = self.reduction.in_terms.sizes()
        return np.where(sizes > 0, sizes, 1.0)

    @cached_property
    def _writer(self) -> PolynomialWriter:
        return PolynomialWriter(self.reduction, self.scaling)

    @property
    def theta_suffices(self) -> bool:
        return self._writer.uses_powers

    def equation(self, point: Floats, names: Sequence[str], most_terms: int) -> Node:
        return self._writer.tree(point, names, most_terms)

    def script_lines(self, second_order: bool) -> Iterator[str]:
        basis, scaling = self.basis, self.scaling
        yield f"powers = {array_text(basis.powers)}  # of each column, in each term"
        if self.scale == "whiten":
            yield "# Terms are centred, then mixed to be uncorrelated, with deviation 1."
            yield f"nodes, widths = {array_text(basis.nodes)}, {array_text(basis.widths)}"
            yield "u = (x[:, :, None] - nodes) / widths"
            yield "used = np.arange(nodes.shape[1]) < powers[:, :, None]"
            yield "X = np.column_stack([u[:, each].prod(axis=1) for each in used])"
            yield f"X = X @ {array_text(scaling.to_basis)}"
        else:
            yield "X = np.column_stack([(x**each).prod(axis=1) for each in powers])"
        if self.scale in ("standard", "range"):
            what = "mean and deviation" if self.scale == "standard" else "minimum and range"
            yield f"# Scale each feature by its {what}."
            yield f"X = (X - {array_text(scaling.shift)}) / {array_text(scaling.spread)}"
        if self.scale != "none":
            yield f"to_data_units = {array_text(scaling.to_theta)}"
