"""One row's loss as a function of its score, with the derivatives that descent needs."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.algebra import ONE, add, divide, multiply, split_factor
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.derivative import derivative
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import Node, call, number, substitute, variable, variables
from descent_lab.engine.models.links import Link
from descent_lab.engine.models.losses import Loss


class RowLoss:
    """A loss under a link. Its functions take scores and targets of any one shape.

    The gradient is `factor` · Σ delta · ∂z/∂θ, over the number of rows if the loss is averaged.
    """

    def __init__(self, loss: Loss, link: Link) -> None:
        self.prediction, self.value = built_in(link.prediction), built_in(loss.value)
        slope = divide(self._by_score(self.value), number(loss.divisor))
        if loss.derivative:
            chain = ONE if loss.for_classes else derivative(self.prediction, "z")
            slope = multiply(built_in(loss.derivative), chain)
        self.factor, self.delta = split_factor(slope)
        self.curvature = self._by_score(self.delta)
        self.predictions, self.values, self.deltas, self.curvatures = map(
            self._function, (self.prediction, self.value, self.delta, self.curvature)
        )
        self._both = evaluator([self.delta, self.value], ["z", "y", "p", "e"], ARRAY)

    def deltas_and_values(self, z: Floats, y: Floats) -> tuple[Floats, ...]:
        """The same bits as those two give, from one prediction."""
        p = self.predictions(z, y)
        return self._both(z, y, p, p - y)

    def _by_score(self, tree: Node) -> Node:
        by_prediction = add(derivative(tree, "e"), derivative(tree, "p"))
        return add(multiply(by_prediction, derivative(self.prediction, "z")), derivative(tree, "z"))

    def _function(self, tree: Node) -> Callable[[Floats, Floats], Floats]:
        error = call("-", self.prediction, variable("y"))
        tree = substitute(tree, {"p": self.prediction, "e": error})
        evaluate = evaluator([tree], ["z", "y"], ARRAY)
        if "z" in variables(tree):
            return lambda z, y: evaluate(z, y)[0]
        return lambda z, y: np.broadcast_to(evaluate(z, y)[0], z.shape)


row_loss = lru_cache(maxsize=64)(RowLoss)
