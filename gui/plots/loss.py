"""The loss at each step."""

import math

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.axis import round_up
from descent_lab.gui.plots.over_time import OverTime
from descent_lab.gui.plots.plot import padded
from descent_lab.gui.theme import Theme, mix

_EXPLODED = 1000  # times the first loss


class LossPlot(OverTime):
    def __init__(self, theme: Theme) -> None:
        self._log = False
        super().__init__(theme)

    def _up(self, loss: Floats) -> Floats:
        return np.log10(np.maximum(loss, 1e-300)) if self._log else loss

    def _curve(self, snapshot: Snapshot, trail: Trail) -> Floats:
        return np.column_stack([self.across(snapshot, trail.numbers), self._up(trail.loss)])

    def frame(self, snapshot: Snapshot) -> Floats | None:
        problem, path = snapshot.problem, snapshot.path
        first, trails = float(path.loss[0]), [snapshot.trail, *snapshot.pins]
        trails += filter(None, [snapshot.preview])
        scale = max(abs(first), 1e-300) if first else 1.0
        # One exploding run must not flatten the others.
        calm = [trail for trail in trails if np.abs(trail.loss).max() <= _EXPLODED * scale]
        losses = np.concatenate([trail.loss for trail in calm or trails])
        lowest = problem.lowest_loss(snapshot.plan.start)
        floor = math.nan if lowest is None else lowest
        low, high = float(np.fmin(losses.min(), floor)), float(losses.max())
        if snapshot.plan.batches and snapshot.step and calm:
            low, high = (
                min(low, path.batch_loss[1:].min()),
                max(high, min(path.batch_loss.max(), 3 * high)),
            )
        log = (snapshot.view.log_loss or not calm) and low >= 0 and high > 0
        if self.is_new("axes", (log, snapshot.view.log_steps, problem)):
            self.zoomed = False
        self._log = log
        title = "Loss"
        if log and not snapshot.view.log_loss:
            title = "Loss (log scale, as it is exploding)"
        elif snapshot.view.log_loss and not log:
            title = "Loss (not above 0, so no log scale)"
        unit = f" ({problem.fit.cost.title})" if problem.fit else ""
        self.name(
            title, "step", f"loss{unit}", (self.step_scale(snapshot), "log" if log else "plain")
        )
        if log:
            low = math.log10(
                max(min(losses[losses > 0].min(), floor if floor > 1e-20 * high else high), 1e-300)
            )
            high = math.log10(high)
            if len(trails) > 2:  # one run that lands exactly must not flatten the rest
                usual = np.median([max(trail.loss.min(), 1e-300) for trail in trails])
                low = max(low, math.log10(usual) - 4)
        else:
            low, high = max(low, -1e6 * scale), min(high, 1e6 * scale)
            if snapshot.pins and first > low:
                high = min(high, first + 3 * (first - low))
            low = 0 if 0 < low < high / 2 else low
        return np.column_stack([self.step_range(snapshot), _steady(low, high)])

    def draw(self, snapshot: Snapshot) -> None:
        theme, path = self.theme, snapshot.path
        colour, keys = theme.run(snapshot.trail.colour), []
        if (lowest := snapshot.lowest_loss) is not None:
            level = self._up(np.array([lowest] * 2))
            self.line(
                "lowest", np.column_stack([self.box[:, 0], level]), theme.loss, 1.5, dashed=True
            )
        for index, (step, _) in enumerate(snapshot.history.settings.rate_changes[-20:]):
            across = self.across(snapshot, np.array([step, step]))
            self.line(
                f"rate change {index}",
                np.column_stack([across, self.box[:, 1]]),
                theme.secondary,
                1,
                dashed=True,
            )
        if snapshot.plan.batches:
            faint = mix(colour, theme.card, 0.6)
            steps = self.across(snapshot, path.numbers[1:] - 1)
            self.line(
                "batch loss", np.column_stack([steps, self._up(path.batch_loss[1:])]), faint, 1
            )
            keys.append(("loss on the batch", faint))
        for index, pin in enumerate(snapshot.pins):
            self.line(f"pin {index}", self._curve(snapshot, pin), theme.run(pin.colour), 2)
            if self.for_export or snapshot.view.tab != "runs":  # that tab is a key already
                keys.append((pin.name, theme.run(pin.colour)))
        if snapshot.preview:
            self.line(
                "preview", self._curve(snapshot, snapshot.preview), mix(colour, theme.card, 0.4), 2
            )
        curve = self._curve(snapshot, snapshot.trail)
        self.line("loss", curve, colour)
        if snapshot.student:
            self.dots(
                "student",
                self._curve(snapshot, snapshot.student)[:500],
                theme.wrong,
                11,
                symbol="x",
            )
            keys.append(("your numbers", theme.wrong))
        if snapshot.phase in ("loss", "stop"):
            self.dots("glow", curve[-1], theme.highlight, 28)
        self.dots("point", curve[-1], colour, 12)
        if keys:
            self.key([(_own_name(snapshot), colour), *keys])


def _own_name(snapshot: Snapshot) -> str:
    if snapshot.pins:
        return snapshot.trail.name
    return "loss on all rows" if snapshot.plan.batches else "right numbers"


def _steady(low: float, high: float) -> Floats:
    """Rounded outwards, so that the axis does not creep on every step."""
    low, high = padded([(0, low), (0, high)], 0.04)[:, 1]
    unit = round_up((high - low) / 24)
    return np.array([math.floor(low / unit) * unit, math.ceil(high / unit) * unit])
