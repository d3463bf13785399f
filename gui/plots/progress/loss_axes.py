"""Chooses the scales of the loss plot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.progress.over_time import across, is_l_shaped, round_end, trails_of

_EXPLODED = 1000  # times the first loss
_TOWERING = 30  # times the lowest so far
_FEW_STEPS = 40
_FAR_AHEAD = 4  # times as many rows in a step
_DECADES = 32  # below the first loss, past which there is only rounding error


class LossAxes(NamedTuple):
    """Named as in ViewOptions."""

    log_loss: bool = False
    excess_loss: bool = False
    log_steps: bool = False

    def heights(self, loss: Floats, snapshot: Snapshot) -> Floats:
        return self._scaled(loss - (snapshot.lowest_loss or 0.0) * self.excess_loss, snapshot)

    def heights_of(self, trail: Trail, snapshot: Snapshot) -> Floats:
        values = excess(trail.points, trail.loss, snapshot) if self.excess_loss else trail.loss
        return self._scaled(values, snapshot)

    def _scaled(self, values: Floats, snapshot: Snapshot) -> Floats:
        if not self.log_loss:
            return values
        least = max(abs(snapshot.path.loss[0]) * 10.0**-_DECADES, 1e-300)
        return np.asarray(np.log10(np.maximum(values, least)))


class Progress(NamedTuple):
    """What the loss is plotted against: steps, or how much of the data has been used."""

    unit: str = "steps"  # as ViewOptions.loss_axis
    rows: int = 1  # in an epoch

    @staticmethod
    def of(snapshot: Snapshot) -> "Progress":
        fit = snapshot.problem.fit
        return Progress(snapshot.view.loss_axis, fit.rows) if fit else Progress()

    def _counts(self, plan: Plan, steps: Ints | Floats) -> Floats:
        if self.unit == "steps":
            return steps.astype(float)
        return plan.rows_seen(steps) / (self.rows if self.unit == "epochs" else 1)

    def pace(self, plan: Plan) -> float:
        """How far one step goes."""
        return float(self._counts(plan, np.ones(1))[0])

    def places(self, plan: Plan, steps: Ints | Floats, log: bool) -> Floats:
        """On a log axis, each run starts just left of its own first step."""
        counts, pace = self._counts(plan, steps), self.pace(plan)
        return across(counts / pace, True) + math.log10(pace) if log else counts

    def ends(self, trails: Sequence[Trail], log: bool) -> tuple[float, float]:
        """Of an axis that holds them all, and at least the first few steps."""
        first = min(float(self.places(t.plan, np.zeros(1), log)[0]) for t in trails)
        last = max(float(self._counts(t.plan, t.numbers[-1:].clip(8))[0]) for t in trails)
        return first, math.log10(round_end(last)) if log else round_end(last)


@np.errstate(all="ignore")
def excess(points: Floats, loss: Floats, snapshot: Snapshot) -> Floats:
    """The loss above the lowest. Subtracting would lose the small ones, so a fit's is direct."""
    root, best, lowest = snapshot.problem.root(), snapshot.best, snapshot.lowest_loss or 0.0
    if root is None or best is None:
        return np.maximum(loss - lowest, 1e-16 * abs(lowest))
    return np.asarray(np.fmin((((points - best) @ root.T) ** 2).sum(axis=1) / 2, loss))


def calm_trails(snapshot: Snapshot) -> list[Trail]:
    """Those that are not exploding."""
    scale = abs(float(snapshot.path.loss[0])) or 1.0
    return [t for t in trails_of(snapshot) if np.abs(t.loss).max() <= _EXPLODED * scale]


def choose_axes(snapshot: Snapshot) -> LossAxes:
    """What was asked for, where it can be had, and then the least more that avoids an "L"."""
    view, trails, calm = snapshot.view, trails_of(snapshot), calm_trails(snapshot)
    positive = all(t.loss.min() >= 0 for t in trails) and any(t.loss.max() > 0 for t in trails)
    has_floor = bool(snapshot.lowest_loss)

    def allowed(log_loss: bool, above: bool, log_steps: bool) -> LossAxes:
        above = (above or view.excess_loss) and has_floor
        log_loss = (log_loss or view.log_loss) and (positive or above)
        return LossAxes(log_loss, above, log_steps or view.log_steps)

    if not view.auto_axes or not calm:
        return allowed(view.auto_axes, False, False)
    progress = Progress.of(snapshot)
    paces = [progress.pace(trail.plan) for trail in trails]
    if max(paces) > _FAR_AHEAD * min(paces):
        return allowed(True, False, True)  # or the small batches would be lost in a corner
    if snapshot.plan.validation_losses and not view.excess_loss:
        # The gap between the two curves is what matters, and the turn may come at any scale.
        towers = snapshot.path.loss[0] > _TOWERING * snapshot.path.loss.min()
        return allowed(bool(towers), False, snapshot.step > _FEW_STEPS)
    if snapshot.finish_line is not None:
        return allowed(True, True, False)
    # Only least squares has an exact excess. That of other fits would end in rounding error.
    third = (
        (False, False, True)
        if snapshot.problem.is_costly
        else (True, not snapshot.plan.batches, False)
    )
    choices = (False, False, False), (True, False, False), third, (True, False, True)
    for axes in dict.fromkeys(allowed(*choice) for choice in choices):
        curves = [
            np.column_stack(
                [progress.places(t.plan, t.numbers, axes.log_steps), axes.heights_of(t, snapshot)]
            )
            for t in calm
        ]
        if not is_l_shaped(curves):
            return axes
    return allowed(True, False, True)
