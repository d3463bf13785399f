"""Chooses the scales of the loss plot."""

from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.over_time import across, is_l_shaped, last_step, trails_of

_EXPLODED = 1000  # times the first loss
_DECADES = 32  # below the first loss, past which there is only rounding error


class LossAxes(NamedTuple):
    """Named as in ViewOptions."""

    log_loss: bool = False
    excess_loss: bool = False
    log_steps: bool = False

    def heights(self, loss: Floats, snapshot: Snapshot) -> Floats:
        lowest = (snapshot.lowest_loss or 0.0) if self.excess_loss else 0.0
        if not self.log_loss:
            return loss - lowest
        least = max(abs(snapshot.path.loss[0]) * 10.0**-_DECADES, 1e-16 * abs(lowest), 1e-300)
        return np.asarray(np.log10(np.maximum(loss - lowest, least)))


def calm_trails(snapshot: Snapshot) -> list[Trail]:
    """Those that are not exploding."""
    scale = abs(float(snapshot.path.loss[0])) or 1.0
    return [t for t in trails_of(snapshot) if np.abs(t.loss).max() <= _EXPLODED * scale]


def choose_axes(snapshot: Snapshot) -> LossAxes:
    """What was asked for, where it can be had, and then the least more that avoids an "L"."""
    view, trails, calm = snapshot.view, trails_of(snapshot), calm_trails(snapshot)
    positive = all(t.loss.min() >= 0 for t in trails) and any(t.loss.max() > 0 for t in trails)
    has_floor = bool(snapshot.lowest_loss)

    def allowed(log_loss: bool, excess: bool, log_steps: bool) -> LossAxes:
        excess = (excess or view.excess_loss) and has_floor
        log_loss = (log_loss or view.log_loss) and (positive or excess)
        return LossAxes(log_loss, excess, log_steps or view.log_steps)

    if not view.auto_axes or not calm:
        return allowed(view.auto_axes, False, False)
    last = np.array([last_step(trails)])
    for axes in dict.fromkeys(
        allowed(*choice)
        for choice in (
            (snapshot.racing, False, False),
            (True, False, False),
            (True, True, False),
            (True, False, True),
        )
    ):
        curves = [
            np.column_stack([across(t.numbers, axes.log_steps), axes.heights(t.loss, snapshot)])
            for t in calm
        ]
        if not is_l_shaped(curves, across(last, axes.log_steps)[0]):
            return axes
    return allowed(True, True, True)
