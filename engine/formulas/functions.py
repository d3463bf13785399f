"""The functions, constants and spelled-out letters that a formula may use."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Function(NamedTuple):
    """A function on floats and on arrays."""

    scalar: Callable[..., float]
    numpy_name: str  # or an expression in u, for what numpy lacks
    derivative: str  # with respect to its argument u


def _sign(u: float) -> float:
    return float((u > 0) - (u < 0))


def _sigmoid(u: float) -> float:
    return math.exp(min(u, 0)) / (1 + math.exp(-abs(u)))


def _softplus(u: float) -> float:
    return max(u, 0) + math.log1p(math.exp(-abs(u)))


FUNCTIONS = {
    "sin": Function(math.sin, "sin", "cos(u)"),
    "cos": Function(math.cos, "cos", "-sin(u)"),
    "tan": Function(math.tan, "tan", "1/cos(u)^2"),
    "asin": Function(math.asin, "arcsin", "1/sqrt(1 - u^2)"),
    "acos": Function(math.acos, "arccos", "-1/sqrt(1 - u^2)"),
    "atan": Function(math.atan, "arctan", "1/(1 + u^2)"),
    "sinh": Function(math.sinh, "sinh", "cosh(u)"),
    "cosh": Function(math.cosh, "cosh", "sinh(u)"),
    "tanh": Function(math.tanh, "tanh", "1 - tanh(u)^2"),
    "exp": Function(math.exp, "exp", "exp(u)"),
    "ln": Function(math.log, "log", "1/u"),
    "log2": Function(math.log2, "log2", "1/(u*ln(2))"),
    "log10": Function(math.log10, "log10", "1/(u*ln(10))"),
    "sqrt": Function(math.sqrt, "sqrt", "1/(2*sqrt(u))"),
    "cbrt": Function(math.cbrt, "cbrt", "1/(3*cbrt(u)^2)"),
    "sigmoid": Function(_sigmoid, "1 / (1 + np.exp(-u))", "sigmoid(u)*sigmoid(-u)"),
    "softplus": Function(_softplus, "np.logaddexp(0, u)", "sigmoid(u)"),
    "abs": Function(abs, "abs", "sign(u)"),
    "sign": Function(_sign, "sign", "0"),
}
ALIASES = {
    "log": "ln",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "sgn": "sign",
    "√": "sqrt",
}
# Functions of two arguments. `pow` is the one that refuses to leave the real numbers.
PAIR_FUNCTIONS = {
    "max": Function(max, "maximum", ""),
    "min": Function(min, "minimum", ""),
    "pow": Function(math.pow, "power", ""),
}
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
GREEK = {
    "theta": "θ",
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "lambda": "λ",
    "mu": "μ",
    "sigma": "σ",
    "phi": "φ",
    "rho": "ρ",
    "omega": "ω",
}

ALL_FUNCTIONS = FUNCTIONS | PAIR_FUNCTIONS
SCALAR: dict[str, Any] = {name: f.scalar for name, f in ALL_FUNCTIONS.items()}
ARRAY: dict[str, Any] = {name: getattr(np, f.numpy_name, None) for name, f in ALL_FUNCTIONS.items()}
ARRAY["sigmoid"] = lambda u: 1 / (1 + np.exp(-u))
# Several times as fast as logaddexp.
ARRAY["softplus"] = lambda u: np.maximum(u, 0) + np.log1p(np.exp(-np.abs(u)))
