"""What plots against the step number share."""

import math
from collections.abc import Sequence

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.plot import Plot


def trails_of(snapshot: Snapshot) -> list[Trail]:
    """Every run that is drawn."""
    return [snapshot.trail, *snapshot.pins, *filter(None, [snapshot.preview])]


def across(numbers: Ints | Floats, log: bool) -> Floats:
    """On a log axis, step 0 sits just left of step 1."""
    if not log:
        return numbers.astype(float)
    return np.where(numbers < 1, 0.3 * (numbers - 1), np.log10(np.maximum(numbers, 1)))


def last_step(trails: Sequence[Trail]) -> float:
    return round_end(max(8, *(float(trail.numbers[-1]) for trail in trails)))


def round_end(last: float) -> float:
    """Rounded up, so that the axis is still most of the time."""
    last = last or 1
    power = 10 ** math.floor(math.log10(last))
    return float(next(power * size for size in (1, 1.5, 2, 3, 4, 6, 8, 10) if power * size >= last))


def is_l_shaped(curves: Sequence[Floats]) -> bool:
    """Whether half the curves, rows of (x, y), do nearly all their falling in a sliver of x."""
    top, bottom = max(c[0, 1] for c in curves), min(c[:, 1].min() for c in curves)
    start, cornered = min(curve[0, 0] for curve in curves), 0
    for x, y in (curve.T for curve in curves):
        fall = y[0] - y.min()
        if len(x) > 8 and fall > (top - bottom) / 4:
            most, nearly_all = (
                x[np.argmax(y <= y[0] - share * fall)] - start for share in (0.7, 0.94)
            )
            cornered += most < (x[-1] - start) / 25 or nearly_all < (x[-1] - start) / 4.5
    return 2 * cornered >= len(curves)


class OverTime(Plot):
    """A plot whose curves end in labels, with the step number across."""

    grid = "level"
    log_steps, _end = False, math.inf

    def step_axis(self) -> Axis:
        end = math.inf if self.zoomed else self._end
        if self.log_steps:
            return Axis("step (log scale)", scale="log", end=end)
        return Axis("step", scale="whole", end=end)

    def across(self, numbers: Ints | Floats) -> Floats:
        return across(numbers, self.log_steps)

    def step_range(self, last: float, label_pixels: float) -> Floats:
        """With room for the labels after it."""
        low, high = self.across(np.array([0, last]))
        return self.with_room(low, high, label_pixels)

    def with_room(self, low: float, high: float, label_pixels: float) -> Floats:
        self._end = float(high + 1e-9 * (high - low))
        share = min((label_pixels + 26 * self.theme.boldness) / self.screen_map.size[0], 0.55)
        return np.array([low - 0.025 * (high - low), low + (high - low) / (1 - share)])
