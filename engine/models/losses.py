"""The losses that can be chosen. To add one, add a Loss here.

A loss gives one row's value as an equation in

    y   the row's target          p   the prediction
    e   the error, p − y          z   the score that the prediction was made from

The loop, batches, the inspector, the row table and the exported script all come from that.
"""

from dataclasses import dataclass, replace

from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.display import display


@dataclass(frozen=True)
class Loss:
    """J = Σ value / divisor, and divided by the number of rows if it is averaged."""

    title: str
    value: str
    divisor: int = 1
    averaged: bool = True
    # Of value/divisor, by the prediction or, for classes, the score. If empty, it is worked out.
    derivative: str = ""
    written: str = ""  # the value as a textbook writes it, where that form would overflow
    smoothed: str = ""  # for a value with a kink: one without, which tends to it as ε → 0
    convex: bool = False  # in the error, or in the score if it is for classes
    for_classes: bool = False
    levels_off: bool = False  # its slope stops growing with the error

    def given(self, name: str, number: float) -> "Loss":
        """With a number in place of the constant δ or ε."""
        value, slope = (text.replace(name, repr(number)) for text in (self.value, self.derivative))
        return replace(self, value=value, derivative=slope)

    def without_kink(self, width: float) -> "Loss":
        return replace(self, value=self.smoothed, smoothed="").given("ε", width)

    @property
    def is_squared(self) -> bool:
        return self.value == "e^2"

    def share(self, rows: int) -> float:
        """What the sum of the rows' values is multiplied by."""
        return 1 / self.divisor / (rows if self.averaged else 1)

    @property
    def term(self) -> str:
        """One row's value, written so that Σ can stand before it."""
        tree = built_in(self.written or self.value)
        text = display(tree, {"p": "ŷ"})
        return f"({text})" if tree.op in ("+", "-", "neg") else text

    @property
    def equation(self) -> str:
        below = f"{self.divisor if self.divisor != 1 else ''}{'m' if self.averaged else ''}"
        return f"Σ{self.term}/{below}" if below else f"Σ{self.term}"


LOSSES = {
    "half-mse": Loss("Half MSE", "e^2", divisor=2, convex=True),
    "mse": Loss("MSE", "e^2", convex=True),
    "half-sse": Loss("Half SSE", "e^2", divisor=2, averaged=False, convex=True),
    "sse": Loss("SSE", "e^2", averaged=False, convex=True),
    "mae": Loss("MAE", "abs(e)", smoothed="sqrt(e^2 + ε^2)", convex=True, levels_off=True),
    # Huber, 1964
    "huber": Loss(
        "Huber",
        "min(abs(e), δ)*(abs(e) - min(abs(e), δ)/2)",
        derivative="max(-δ, min(e, δ))",
        convex=True,
        levels_off=True,
    ),
    "cross-entropy": Loss(
        "Cross-entropy",
        "softplus((1 - 2*y)*z)",
        derivative="e",
        written="-y*ln(p) - (1 - y)*ln(1 - p)",
        convex=True,
        for_classes=True,
    ),
}
