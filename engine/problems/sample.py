"""The rows to draw when there are too many: an even spread, and those that fit worst."""

from typing import TYPE_CHECKING

import numpy as np

from descent_lab.engine.base.types import Ints

if TYPE_CHECKING:
    from descent_lab.engine.problems.fit import Fit

_SAMPLE, _WORST = 800, 100


def rows_to_draw(fit: "Fit") -> Ints:
    if fit.rows <= _SAMPLE:
        return np.arange(fit.rows)
    start = fit.to_points(fit.default_start())
    best = fit.best(start) if fit.is_convex else None
    misses = fit.errors(start if best is None else best)
    misses = np.fmax(np.abs(misses, out=misses), 0, out=misses)  # NaN becomes 0
    # The worst of some rows are a quick bound on the worst of them all.
    bound = np.sort(misses[:: fit.rows // (100 * _WORST) + 1])[-_WORST]
    worst = np.flatnonzero(misses >= bound)
    worst = worst[np.argpartition(misses[worst], -_WORST)[-_WORST:]]
    return np.union1d(worst, np.linspace(0, fit.rows - 1, _SAMPLE - _WORST).astype(int))
