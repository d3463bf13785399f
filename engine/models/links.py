"""The models that can be chosen. To add one, add a Link here.

Each predicts from a row's score z = θ·x, where x holds the row's features.
"""

from typing import NamedTuple


class Link(NamedTuple):
    """How a score becomes a prediction."""

    title: str
    prediction: str  # an equation in z


MODELS = {"linear": Link("Linear", "z")}
