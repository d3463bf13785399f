"""What plots against the step number share."""

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.axis import Scale, round_up
from descent_lab.gui.plots.plot import Plot


class OverTime(Plot):
    @staticmethod
    def step_scale(snapshot: Snapshot) -> Scale:
        return "log" if snapshot.view.log_steps else "whole"

    @staticmethod
    def across(snapshot: Snapshot, numbers: Ints) -> Floats:
        """On a log axis, step 0 sits just left of step 1."""
        return (
            np.log10(np.maximum(numbers, 0.5)) if snapshot.view.log_steps else numbers.astype(float)
        )

    def step_range(self, snapshot: Snapshot) -> Floats:
        """It grows in jumps, so that the axis is still most of the time."""
        trails = filter(None, (snapshot.trail, *snapshot.pins, snapshot.preview, snapshot.student))
        last = round_up(max(10, *(int(trail.numbers[-1]) for trail in trails)))
        low, high = self.across(snapshot, np.array([0, int(last)]))
        return np.array([low - 0.02 * (high - low), high + 0.02 * (high - low)])
