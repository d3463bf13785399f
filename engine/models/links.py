"""The models that can be chosen by name. To add one, add a Link here.

Each predicts from a row's score z = θ·x, where x holds the row's features.
"""

from typing import NamedTuple


class Link(NamedTuple):
    """How a score becomes a prediction."""

    title: str
    prediction: str  # an equation in z
    loss: str = "half-mse"  # unless another is chosen
    classifies: bool = False  # y holds classes, and the prediction is a probability

    @property
    def full_title(self) -> str:
        return f"{self.title} regression"


MODELS = {
    "linear": Link("Linear", "z"),
    "logistic": Link("Logistic", "sigmoid(z)", "cross-entropy", classifies=True),
}
