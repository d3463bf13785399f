"""What the parameters and the loss are called."""

import re

from descent_lab.engine.formulas.display import symbol
from descent_lab.engine.formulas.terms import Term, brackets, joined, letter
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.problems.weight_names import weight_names


class Symbols:
    """θ₀, θ₁, … or, with `as_weights`, b and w. Names that the user typed never change."""

    def __init__(self, problem: Problem, as_weights: bool = False) -> None:
        others = weight_names(problem)
        self.loss = "J" if problem.fit or "f" in problem.names else "f"
        self.has_choice, self.as_weights = bool(others), as_weights and bool(others)
        # In the data's units.
        self.theta = tuple(map(symbol, others)) if self.as_weights else problem.symbols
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
