"""Writes a fitted polynomial so that the numbers shown reproduce it to four digits.

Powers of a year cancel each other's leading digits. Powers of (year − 2005) do not, and where the
values are clustered it takes the basis's own products.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.numerals import exact_text, show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.algebra import power
from descent_lab.engine.formulas.tree import Node, call, number, variable
from descent_lab.engine.problems.linear.reduction import Reduction, solve_upper
from descent_lab.engine.problems.linear.scaling import Scaling

_DIGITS = range(6, 18)
_SPARE_DIGITS = 3  # that a point may need before its equation changes form
_PROBES = 200  # rows


class _Form(NamedTuple):
    """A way to write the polynomial: as a sum of products of (x − node)."""

    nodes: Floats  # (features, degree)
    from_point: Floats  # (size, size)
    columns: Floats  # those products at the probes, (probes, size)

    def coefficients(self, point: Floats) -> Floats:
        """One that is only rounding error, as a typed 0 is after scaling, is 0."""
        values = self.from_point @ point
        noise = 4e-16 * (np.abs(self.from_point) @ np.abs(point))
        return np.where(np.abs(values) < noise, 0.0, values)


class PolynomialWriter:
    """Keeps to the form that suits the best fit, so that an equation holds still during a run."""

    def __init__(self, reduction: Reduction, scaling: Scaling) -> None:
        self._basis, self._scaling, self._spread = reduction.basis, scaling, reduction.y_spread
        x = reduction.data.x
        self._probes = x[[*x.argmin(0), *x.argmax(0), *range(0, len(x), len(x) // _PROBES + 1)]]
        self._in_basis = self._basis.columns(self._probes)

    @cached_property
    def _forms(self) -> list[_Form]:
        basis, scaling = self._basis, self._scaling
        centre = np.array([*map(_round_centre, basis.centre, basis.high - basis.low)])
        forms = [_Form(0 * basis.nodes, scaling.to_theta, basis.terms(self._probes))]
        for nodes in (basis.nodes_at(centre), basis.nodes):
            matrix = basis.to_nodes(nodes) @ scaling.to_basis
            forms.append(_Form(nodes, matrix, basis.products(self._probes, nodes)))
        best = solve_upper(scaling.squares.upper, scaling.squares.target)
        # Plain powers are worth a digit more, since they match the table of parameters.
        return sorted(forms, key=lambda form: self._digits(form, best) + bool(form.nodes.any()))

    @property
    def uses_powers(self) -> bool:
        return not self._forms[0].nodes.any()

    def _digits(self, form: _Form, point: Floats) -> int:
        """The fewest that reproduce the curve, or one more than a float has."""
        exact = form.coefficients(point)
        if self._scaling.name == "none":
            curve = self._basis.terms(self._probes) @ point
        else:
            curve = self._in_basis @ (self._scaling.to_basis @ point)
        allowed = 4e-5 * np.maximum(np.abs(curve), np.abs(curve).max() / 2)
        # On a large constant, four digits could hide all that varies.
        allowed = np.minimum(allowed, 0.01 * max(np.ptp(curve), self._spread) or np.inf)
        for digits in _DIGITS:
            rounded = np.array([_rounded(value, digits) for value in exact])
            rounding = 4e-16 * (np.abs(form.columns) @ np.abs(rounded))
            if (np.abs(form.columns @ rounded - curve) + rounding <= allowed).all():
                return digits
        return _DIGITS.stop

    @np.errstate(all="ignore")
    def tree(self, point: Floats, names: Sequence[str], most_terms: int) -> Node:
        form = self._forms[0]
        if (digits := self._digits(form, point)) > _DIGITS.start + _SPARE_DIGITS:
            form = min(self._forms, key=lambda other: self._digits(other, point))
            digits = self._digits(form, point)
        values = form.coefficients(point)[: most_terms + 1].tolist()
        terms = [
            (value < 0, reduce(_times, factors, _shown(abs(value), min(digits, 17))))
            for value, factors in zip(values, self._factors(form, names), strict=False)
        ]
        if len(terms) > most_terms:
            terms[most_terms:] = [(False, variable("…"))]
        total = call("neg", terms[0][1]) if terms[0][0] else terms[0][1]
        for negative, term in terms[1:]:
            total = call("-" if negative else "+", total, term)
        return total

    def _factors(self, form: _Form, names: Sequence[str]) -> Iterator[list[Node]]:
        for powers in self._basis.powers.tolist():
            yield [
                power(_less(name, node), number(times))
                for name, nodes, count in zip(names, form.nodes.tolist(), powers, strict=True)
                for node, times in Counter(nodes[:count]).items()
            ]


def _times(left: Node, right: Node) -> Node:
    return call("*", left, right)


def _less(name: str, node: float) -> Node:
    size = Node("number", value=abs(node), name=exact_text(abs(node)))
    return call("-" if node > 0 else "+", variable(name), size) if node else variable(name)


def _rounded(value: float, digits: int) -> float:
    return float(show(value, digits).replace("−", "-")) if math.isfinite(value) else value


def _shown(value: float, digits: int) -> Node:
    return Node("number", value=_rounded(value, digits), name=show(value, digits))


def _round_centre(centre: float, extent: float) -> float:
    places = -math.floor(math.log10(extent / 4)) if extent else 15
    return round(float(centre + 1e-9 * extent), places)
