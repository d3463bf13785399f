"""What is added to a loss to keep the weights small."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.derivative import derivative
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import Node

RIDGE = "w^2/2"


@dataclass(frozen=True)
class Penalty:
    """Adds strength/m · Σ value to the loss, over every weight w but the intercept."""

    value: str
    strength: float

    def tree(self, order: int) -> Node:
        """The value, or its first or second derivative."""
        return _tree(self.value, order)

    def at(self, weights: Floats, order: int = 0) -> Floats:
        """That tree at each weight."""
        values = _function(self.value, order)(weights)[0]
        return values if isinstance(values, np.ndarray) else np.full(weights.shape, values)


@lru_cache(maxsize=64)
def _tree(value: str, order: int) -> Node:
    return derivative(_tree(value, order - 1), "w") if order else built_in(value)


@lru_cache(maxsize=64)
def _function(value: str, order: int) -> Callable[..., tuple[Any, ...]]:
    return evaluator([_tree(value, order)], ["w"], ARRAY)
