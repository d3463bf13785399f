"""A loss, a model and some rules that the product lacks, added as docs/architecture.md says."""

import pytest

from descent_lab.engine.models.links import MODELS, Link
from descent_lab.engine.models.losses import LOSSES, Loss
from descent_lab.engine.optimizers.rules import RULES, Hyper, Rule


@pytest.fixture
def extended(monkeypatch):
    monkeypatch.setitem(LOSSES, "log-cosh", Loss("Log cosh", "ln(cosh(e))"))
    monkeypatch.setitem(MODELS, "exponential", Link("Exponential", "exp(z)"))
    rule = Rule(
        "Weight decay",
        ("g = g + decay*theta", "theta = theta - rate*g"),
        {"decay": Hyper(0.1, "λ", "How hard the weights are pulled to 0")},
    )
    monkeypatch.setitem(RULES, "weight-decay", rule)
