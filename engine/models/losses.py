"""The losses that can be chosen. To add one, add a Loss here.

A loss gives one row's value as an equation in

    y   the row's target          p   the prediction
    e   the error, p − y          z   the score that the prediction was made from

The loop, batches, the inspector, the row table and the exported script all come from that.
"""

from dataclasses import dataclass

from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.display import display


@dataclass(frozen=True)
class Loss:
    """J = Σ value / divisor, and divided by the number of rows if it is averaged."""

    title: str
    value: str
    divisor: int = 1
    averaged: bool = True
    # Of value/divisor by z. It is worked out unless a tidier or more accurate form is given.
    derivative: str = ""

    @property
    def is_squared(self) -> bool:
        return self.value == "e^2"

    def share(self, rows: int) -> float:
        """What the sum of the rows' values is multiplied by."""
        return 1 / self.divisor / (rows if self.averaged else 1)

    @property
    def term(self) -> str:
        """One row's value, written so that Σ can stand before it."""
        tree = built_in(self.value)
        text = display(tree, {"p": "ŷ"})
        return f"({text})" if tree.op in ("+", "-", "neg") else text

    @property
    def equation(self) -> str:
        below = f"{self.divisor if self.divisor != 1 else ''}{'m' if self.averaged else ''}"
        return f"Σ{self.term}/{below}" if below else f"Σ{self.term}"


LOSSES = {
    "half-mse": Loss("Half MSE", "e^2", divisor=2),
    "mse": Loss("MSE", "e^2"),
    "half-sse": Loss("Half SSE", "e^2", divisor=2, averaged=False),
    "sse": Loss("SSE", "e^2", averaged=False),
}
