"""The parts of update rules that are more than an equation. Exported scripts include these."""

from collections.abc import Callable

import numpy as np

from descent_lab.engine.base.types import Floats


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


def backtrack(
    theta: Floats,
    g: Floats,
    rate: float,
    shrink: float,
    armijo: float,
    excess_loss: Callable[[Floats], float],
) -> float:
    """Shrink the rate until the step lowers the loss by enough."""
    here, a, promised = excess_loss(theta), rate, armijo * g.dot(g)
    for tries in range(1100):
        trial = theta - a * g
        drop = here - excess_loss(trial)
        if drop >= a * promised and (drop > 0 or not g.any()):
            return a
        if tries > 8 and (trial == theta).all():
            break
        a *= shrink
    raise NoStep("the line search failed: no trial step along the gradient lowered the loss")
