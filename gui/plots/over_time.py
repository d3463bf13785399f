"""What plots against the step number share."""

from collections.abc import Sequence

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.axis import Axis, round_up
from descent_lab.gui.plots.plot import Plot

_CORNER = 0.12  # of each axis


def trails_of(snapshot: Snapshot) -> list[Trail]:
    """Every run that is drawn."""
    return [snapshot.trail, *snapshot.pins, *filter(None, [snapshot.preview])]


def across(numbers: Ints | Floats, log: bool) -> Floats:
    """On a log axis, step 0 sits just left of step 1."""
    if not log:
        return numbers.astype(float)
    return np.where(numbers < 1, 0.3 * (numbers - 1), np.log10(np.maximum(numbers, 1)))


def last_step(trails: Sequence[Trail]) -> float:
    """The end of the axis. It grows in jumps, so that the axis is still most of the time."""
    return round_up(max(10, *(float(trail.numbers[-1]) for trail in trails)))


def is_l_shaped(curves: Sequence[Floats], end: float) -> bool:
    """Whether half the curves, rows of (x, y), do nearly all their falling in a sliver of x."""
    top, bottom = max(c[0, 1] for c in curves), min(c[:, 1].min() for c in curves)
    start, cornered = min(curve[0, 0] for curve in curves), 0
    for x, y in (curve.T for curve in curves):
        flat = np.flatnonzero(y <= y.min() + _CORNER / 2 * (top - bottom))
        fell = len(flat) and y[0] - y.min() > (top - bottom) / 4
        if fell and x[flat[0]] - start <= min(_CORNER * 1.5 * (end - start), (x[-1] - start) / 4):
            cornered += len(x) > 8
    return 2 * cornered >= len(curves)


class OverTime(Plot):
    """A plot whose curves end in labels, with the step number across."""

    grid = "level"
    log_steps = False

    def step_axis(self) -> Axis:
        return (
            Axis("step (log scale)", scale="log") if self.log_steps else Axis("step", scale="whole")
        )

    def across(self, numbers: Ints | Floats) -> Floats:
        return across(numbers, self.log_steps)

    def step_range(self, last: float, label_pixels: float) -> Floats:
        """With room for the labels after it."""
        low, high = self.across(np.array([0, last]))
        share = min((label_pixels + 26 * self.theme.boldness) / self.screen_map.size[0], 0.5)
        return np.array([low - 0.025 * (high - low), low + (high - low) / (1 - share)])
