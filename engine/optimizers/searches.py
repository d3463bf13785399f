"""The parts of update rules that are more than an equation. Exported scripts include these."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.tree import Statement, call, variable, variables

_FROM_PROBLEM = ("hessian", "gauss_newton", "excess_loss", "loss_after", "dot")


@dataclass(frozen=True)
class Search:
    """A quantity that takes more than a line to find. Its function's arguments go by name."""

    name: str
    function: Callable[..., Any]
    in_words: str
    per_parameter: bool

    @cached_property
    def statement(self) -> Statement:
        """What comes from the problem has a leading underscore, which no rule's name has."""
        names = inspect.signature(self.function).parameters
        arguments = (f"_{name}" if name in _FROM_PROBLEM else name for name in names)
        return self.name, call(self.function.__name__, *map(variable, arguments))

    @property
    def needs(self) -> set[str]:
        return {name for name in variables(self.statement[1]) if name[0] == "_"}


class NoStep(ArithmeticError):
    """The rule has no step to offer from here."""


def newton_direction(theta: Floats, g: Floats, hessian: Callable[[Floats], Floats]) -> Floats:
    """Solve H·d = g."""
    if not g.any():
        return g
    curvature = hessian(theta)
    # Even out the units first: a badly scaled Hessian is not a singular one.
    unit = np.sqrt(np.abs(curvature.diagonal()))
    unit[unit == 0] = 1
    even = curvature / unit / unit[:, None]
    sizes = np.abs(np.linalg.eigvalsh(even)) if np.isfinite(even).all() else np.zeros(1)
    if sizes.min() <= 1e-15 * len(g) * sizes.max():
        raise NoStep("the Hessian is singular here, so there is no Newton step")
    return np.asarray(np.linalg.solve(even, g / unit) / unit)


def damped_direction(
    theta: Floats,
    g: Floats,
    gauss_newton: Callable[[Floats], Floats],
    excess_loss: Callable[[Floats], float],
) -> Floats:
    """Solve (G + μ·diag G)·d = g, raising μ from 0 for as long as that gives a lower loss."""
    if not g.any():
        return g
    matrix = gauss_newton(theta)
    unit = np.sqrt(matrix.diagonal())
    unit[unit == 0] = 1
    if not np.isfinite(even := matrix / unit / unit[:, None]).all():
        raise NoStep("the model's derivatives overflow here")
    curvatures, axes = np.linalg.eigh(even)
    slopes = np.where(curvatures > 1e-15 * curvatures[-1], g / unit @ axes, 0)
    best, lowest = None, excess_loss(theta)
    for damping in (0, *10.0 ** np.arange(-10, 13)):
        if 0 < damping < 0.01 * curvatures[0]:
            continue  # too little to make a difference
        d = axes @ (slopes / (np.maximum(curvatures, 1e-300) + damping)) / unit
        if (loss := excess_loss(theta - d)) < lowest:
            best, lowest = d, loss
        elif best is not None:
            break
    if best is None:
        raise NoStep("no amount of damping gives a step that lowers the loss")
    return np.asarray(best)


def backtrack(
    theta: Floats,
    g: Floats,
    rate: float,
    shrink: float,
    armijo: float,
    dot: Callable[[Floats, Floats], float],
    loss_after: Callable[[Floats, Floats, float], float],
) -> float:
    """Shrink the rate until the step lowers the loss by enough."""
    here, a, promised = loss_after(theta, g, 0.0), rate, armijo * dot(g, g)
    for _ in range(1100):
        drop = here - loss_after(theta, g, a)
        if drop >= a * promised and (drop > 0 or not any(g)):
            return a
        if drop == 0 and all(x - a * slope == x for x, slope in zip(theta, g, strict=True)):
            break
        a *= shrink
    raise NoStep("the line search failed: no trial step along the gradient lowered the loss")
