"""The text of a typed model, read and differentiated."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.code import define, evaluator, statements
from descent_lab.engine.formulas.derivative import derivative
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import Node, substitute, variable, variables
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.problems.model import x_variables

MAX_PARAMETERS = 20


class TypedFormula:
    """A model's text, with its features told from its parameters, and exact derivatives."""

    def __init__(self, text: str, columns: int) -> None:
        from descent_lab.engine.formulas.parse import parse_formula  # lark is slow to load

        if re.fullmatch(r"[A-Za-z -]{4,}", text) and "x" not in text.split():
            raise InputError(
                f"No model “{text[:40]}”. Choose from {', '.join(MODELS)}, or type one such as "
                "a*exp(b*x).",
                "model",
            )
        tree = parse_formula(text, "model")
        self.features = x_variables(columns)
        self.tree = tree if columns > 1 else substitute(tree, {"x1": variable("x")})
        found = variables(self.tree)
        typed = {name for name in found if re.fullmatch(r"x\d*", name)}
        if typed != {*self.features}:
            raise InputError(
                f"With {counted(columns, 'feature')} chosen, the model must use "
                f"{', '.join(self.features)}. It uses {', '.join(sorted(typed)) or 'none'}.",
                "model",
            )
        self.names = tuple(sorted(found - typed, key=_alphabetical))
        if not 0 < len(self.names) <= MAX_PARAMETERS:
            raise InputError(
                f"A model needs from 1 to {MAX_PARAMETERS} parameters, such as the a of a*x.",
                "model",
            )
        self.slopes = [derivative(self.tree, name) for name in self.names]
        self.forward = self._forward()
        self.scores, self.jacobian = self._function([self.tree]), self._function(self.slopes)

    def _function(self, trees: Sequence[Node]) -> Callable[..., tuple[Any, ...]]:
        return evaluator(trees, [*self.features, *self.names], ARRAY)

    def _forward(
        self,
    ) -> Callable[[Floats, Floats], tuple[Floats, Callable[[Floats], list[float]]]]:
        """From x and theta to the scores, and a function that gives each Σ delta·∂z/∂θ."""
        names = {name: f"x{index}" for index, name in enumerate(self.features)}
        body = [f"{name} = x[:, {index}]" for index, name in enumerate(names.values())]
        names |= {name: f"theta{index}" for index, name in enumerate(self.names)}
        body += [f"theta{index} = theta[{index}]" for index in range(len(self.names))]
        slopes = {f"slope{index}": tree for index, tree in enumerate(self.slopes)}
        sums = (
            f"deltas.dot({name})"
            if variables(tree) & {*self.features}
            else f"{name} * deltas.sum()"
            for name, tree in slopes.items()
        )
        body += statements({"scores": self.tree, **slopes}, names)
        return define(
            ["x", "theta"], [*body, f"return scores, lambda deltas: [{', '.join(sums)}]"], ARRAY
        )

    @cached_property
    def second_trees(self) -> list[Node]:
        return [derivative(slope, name) for slope in self.slopes for name in self.names]

    @cached_property
    def second(self) -> Callable[..., tuple[Any, ...]]:
        return self._function(self.second_trees)


def _alphabetical(name: str) -> tuple[str, int, str]:
    stem = name.rstrip("0123456789")
    return stem.lower(), int(name[len(stem) :] or -1), name


typed_formula = lru_cache(maxsize=16)(TypedFormula)
