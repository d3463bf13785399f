"""What the parameters and the loss are called."""

import re

from descent_lab.engine.base.numerals import SUBSCRIPTS
from descent_lab.engine.formulas.terms import Term, brackets, joined, letter
from descent_lab.engine.problems.problem import Problem


class Symbols:
    """θ₀, θ₁, … or, with `weight_names`, b and w. Names that the user typed never change."""

    def __init__(self, problem: Problem, weight_names: bool = False) -> None:
        fit = problem.fit
        self.loss = "J" if fit or "f" in problem.names else "f"
        self.has_choice = bool(fit and fit.model.reduction)
        self.theta = problem.symbols  # in the data's units
        self.as_weights = self.has_choice and weight_names
        if fit and self.as_weights:
            self.theta = _numbered(["w" if is_weight else "b" for is_weight in fit.model.is_weight])
        # In the units that the descent runs in.
        self.point = tuple(f"{text}′" if problem.scaled else text for text in self.theta)
        self._renamed = dict(zip(problem.symbols, self.theta, strict=True))

    @property
    def vector(self) -> Term:
        """All the parameters at once: θ, (b, w) or (x, y)."""
        names = dict.fromkeys(text[0] for text in self.theta) if self.has_choice else self.theta
        letters = [letter(name) for name in names]
        return brackets(joined(",", *letters)) if len(letters) > 1 else letters[0]

    def rename(self, sentence: str) -> str:
        """A sentence that speaks of θ₀ and θ₁, in these symbols."""
        return re.sub("θ[₀-₉]+", lambda found: self._renamed.get(found[0], found[0]), sentence)


def _numbered(stems: list[str]) -> tuple[str, ...]:
    return tuple(
        stem + str(stems[: index + 1].count(stem)).translate(SUBSCRIPTS)
        if stems.count(stem) > 1
        else stem
        for index, stem in enumerate(stems)
    )
