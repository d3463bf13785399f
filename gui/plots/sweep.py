"""The outcome of a run against its rate."""

import math

import numpy as np
from PySide6.QtCore import Signal

from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.sweep import STEPS, Trial
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.plot import Plot, padded
from descent_lab.gui.theme import Theme


class SweepPlot(Plot):
    """The final loss, or the steps needed, for each rate that was tried."""

    rate_chosen = Signal(float)
    _of_loss: bool

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.trials: list[Trial] = []
        self._places, self._log = np.empty((0, 2)), True

    def describe(self, snapshot: Snapshot) -> None:
        title = f"Loss after {STEPS:,} steps" if self._of_loss else "Steps to converge"
        up = Axis("final loss" if self._of_loss else "steps", scale="log" if self._log else "plain")
        key = "× blows up" if self._of_loss else f"× not by step {STEPS:,} · ○ estimated"
        self.name(title, key, Axis("rate", "α", scale="log"), up)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        values = np.array(
            [trial.loss if self._of_loss else max(trial.needed, 1) for trial in self.trials]
        )
        first = float(snapshot.path.loss[0])
        if self._of_loss:
            values[values > first + 100 * abs(first)] = np.inf
        self._log = log = bool((values >= 0).all())
        if not self.trials:
            return None
        if log:
            values = np.log10(np.maximum(values, 1e-30 * abs(first) or 1e-300))
        self._places = np.column_stack([np.log10([trial.rate for trial in self.trials]), values])
        known = values[np.isfinite(values)] if np.isfinite(values).any() else np.array([0.0, 3.0])
        box = padded([(self._places[0, 0], known.min()), (self._places[-1, 0], known.max())], 0.05)
        box[1, 1] += 0.2 * np.ptp(box[:, 1])  # room for the crosses
        return box

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        if not self.trials:
            return
        theme, plan, places = self.theme, snapshot.plan, self._places
        colour = theme.loss if self._of_loss else theme.run(snapshot.trail.colour)
        (low, high), known = self.box[:, 1], np.isfinite(places[:, 1])
        now = math.log10(plan.base_rate(snapshot.step))
        canvas.line("now", [(now, low), (now, high)], theme.accent, 1.5)
        if limit := plan.stable_limit:
            canvas.rule("limit", 0, math.log10(limit), theme.wrong)
            text = canvas.words("stable limit", theme.wrong)
            canvas.label("limit label", (math.log10(limit), high), text, (-0.7, 0.7), 4, chip=True)
        canvas.label("now label", (now, low), canvas.words("now", theme.accent), (-0.7, -0.7), 5)
        guessed = np.array([trial.estimated and not self._of_loss for trial in self.trials])
        canvas.line("outcomes", np.where(known[:, None], places, np.nan), colour, 2)
        canvas.dots("measured", places[known & ~guessed], colour, 5, outlined=False)
        canvas.dots("estimated", places[known & guessed], colour, 5, hollow=True)
        failed = np.column_stack([places[:, 0], np.full(len(places), high - 0.16 * (high - low))])
        canvas.dots("failed", failed[~known], theme.wrong, 8, "cross", outlined=False)

    def click(self, place: Floats, right: bool) -> None:
        if self.trials and not right:
            rates = (trial.rate for trial in self.trials)
            self.rate_chosen.emit(min(rates, key=lambda rate: abs(math.log10(rate) - place[0])))


class LossByRate(SweepPlot):
    """The loss after a fixed number of steps."""

    _of_loss = True


class StepsByRate(SweepPlot):
    """The steps to converge."""

    _of_loss = False
