"""Tells when a run that can't come to rest has stopped making progress."""

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.settings.settings import Settings

_SAMPLES = 512  # of the later half of the run
_FIRST_TEST = 2 * _SAMPLES  # and again each time the run has doubled in length
_EPOCHS = 4  # so that each quarter of the run has seen every row


def may_only_jitter(plan: Plan) -> bool:
    """Something keeps the steps from shrinking, and nobody has said how many to take."""
    settings, rule, fit = plan.settings, plan.rule, plan.problem.fit
    if "jitter" not in settings.resolved.stop or settings.steps != Settings.steps:
        return False
    if settings.schedule != "constant" or rule.slows_itself:
        return False
    if rule.rate_is == "unknown" and "t" in plan.equations.names:
        return False  # it may have a schedule of its own
    if settings.noise:
        return bool(plan.problem.quadratic)  # elsewhere it may yet hop to another minimum
    return bool(plan.batches or (fit and fit.cost.smoothed) or rule.rate_is == "distance")


class JitterTest:
    """It looks at fixed steps, so the ending does not depend on how the run is cut up."""

    def __init__(self, plan: Plan) -> None:
        settings = plan.settings
        steady_from = max([settings.warmup, *(step for step, _ in settings.rate_changes)])
        epoch = plan.batches.per_epoch if plan.batches else 1
        self._first_test = _power_of_two(max(_FIRST_TEST, 2 * steady_from, _EPOCHS * epoch))
        self._points = np.empty((_SAMPLES, plan.problem.size))

    def fired(self, steps: Steps, new_from: int) -> Bools:
        """Must be shown every step, in order."""
        first, fired = int(steps.numbers[0]), np.zeros(len(steps), dtype=bool)
        test, last = max(self._first_test, _power_of_two(new_from)), first + len(steps) - 1
        while test // 2 < last:
            due = test // 2 + np.arange(1, _SAMPLES + 1) * (test // 2 // _SAMPLES)
            seen = (due >= new_from) & (due <= last)
            self._points[seen] = steps.points[due[seen] - first]
            if test <= last:
                fired[test - first] = _alike(*np.split(self._points, 2))
            test *= 2
        return fired


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _alike(earlier: Floats, later: Floats) -> bool:
    """Two clouds of points have the same spread, and their centres differ by less than it.

    That distance is Mahalanobis's, so a slow drift along a valley is not hidden by jitter across
    it. A steady drift makes its square 12, and chance makes it about 2·size/count.
    """
    (count, size), origin = earlier.shape, earlier[0]
    earlier, later = earlier - origin, later - origin
    unit = np.hypot(earlier.std(axis=0), later.std(axis=0))
    if not np.isfinite(unit).all() or not unit.any():
        return False
    earlier, later = (points[:, unit > 0] / unit[unit > 0] for points in (earlier, later))
    before, after = (np.atleast_2d(np.cov(points.T)) for points in (earlier, later))
    shift = later.mean(axis=0) - earlier.mean(axis=0)
    both = (before + after) / 2 + 1e-12 * np.eye(len(shift))  # ties move only by rounding
    is_centred = shift @ np.linalg.solve(both, shift) < 0.5 + 4 * size / count
    return bool(is_centred and 0.7 < after.trace() / before.trace() < 1.4)
