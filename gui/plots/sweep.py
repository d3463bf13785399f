"""The outcome of a run against its rate."""

import math

import numpy as np
from PySide6.QtCore import Signal

from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.sweep import STEPS, Trial
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.plot import Plot, padded
from descent_lab.gui.theme import Theme


class SweepPlot(Plot):
    rate_chosen = Signal(float)

    def __init__(self, theme: Theme, of_loss: bool) -> None:
        self._of_loss = of_loss
        self.trials: list[Trial] = []
        self._places = np.empty((0, 2))
        super().__init__(theme)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        values = np.array(
            [trial.loss if self._of_loss else max(trial.needed, 1) for trial in self.trials]
        )
        first = float(snapshot.path.loss[0])
        if self._of_loss:
            values[values > first + 100 * abs(first)] = np.inf
        log = bool((values >= 0).all())
        title = f"loss after {STEPS:,} steps" if self._of_loss else "steps to converge"
        self.name(title, "rate", title, ("log", "log" if log else "plain"))
        if not self.trials:
            return None
        if log:
            values = np.log10(np.maximum(values, 1e-30 * abs(first) or 1e-300))
        self._places = np.column_stack([np.log10([trial.rate for trial in self.trials]), values])
        known = values[np.isfinite(values)] if np.isfinite(values).any() else np.array([0.0, 3.0])
        box = padded([(self._places[0, 0], known.min()), (self._places[-1, 0], known.max())], 0.05)
        box[1, 1] += 0.2 * np.ptp(box[:, 1])  # room for the crosses
        return box

    def draw(self, snapshot: Snapshot) -> None:
        if not self.trials:
            return
        theme, plan, places = self.theme, snapshot.plan, self._places
        colour, known = theme.run(snapshot.trail.colour), np.isfinite(places[:, 1])
        low, high = self.box[:, 1]
        now = math.log10(plan.base_rate(snapshot.step))
        self.line("now", [(now, low), (now, high)], theme.highlight, 4)
        if limit := plan.stable_limit:
            self.line(
                "limit",
                [(math.log10(limit), low), (math.log10(limit), high)],
                theme.wrong,
                1.5,
                dashed=True,
            )
            self.text(
                "limit label", (math.log10(limit), high), "stable limit", theme.wrong, (1.05, 0)
            )
        guessed = np.array([trial.estimated and not self._of_loss for trial in self.trials])
        self.line("outcomes", np.where(known[:, None], places, np.nan), colour, 1.5)
        self.dots("measured", places[known & ~guessed], colour, 6)
        self.dots("estimated", places[known & guessed], colour, 6, hollow=True)
        failed = places[~known, 0]
        self.dots(
            "failed",
            np.column_stack([failed, np.full(len(failed), high - 0.16 * (high - low))]),
            theme.wrong,
            7,
            symbol="x",
        )

    def click(self, place: Floats, right: bool) -> None:
        if self.trials and not right:
            self.rate_chosen.emit(
                self.trials[int(np.abs(self._places[:, 0] - place[0]).argmin())].rate
            )
