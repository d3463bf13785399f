"""Tries fifty rates at once."""

import math
from functools import partial

from descent_lab.engine.base.numerals import show, show_estimate
from descent_lab.engine.runs.sweep import STEPS, Trial, sweep
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.plots.sweep import SweepPlot
from descent_lab.gui.theme import Theme
from descent_lab.gui.widgets.basic import MUTED, OneLine, button, column, row
from descent_lab.gui.widgets.follower import Follower


class SweepTab(Follower):
    """The loss reached and the steps needed, against the rate."""

    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__(controller)
        self._swept: Settings | None = None
        self._best: Trial | None = None
        self.plots = SweepPlot(theme, of_loss=True), SweepPlot(theme, of_loss=False)
        for plot in self.plots:
            plot.rate_chosen.connect(self._adopt)
        note = OneLine("Click a rate to use it.  ○ estimated   × not reached", MUTED)
        self.use_best = button("Use the best", "", self._adopt_best)
        self.setLayout(column(row(*self.plots), row(note, self.use_best, grow=note), margin=4))
        controller.opened.connect(self._forget)

    def _forget(self) -> None:
        self._swept = None

    def _adopt(self, rate: float) -> None:
        self.controller.editor.restart(self.controller.snapshot.settings.but(rate=rate))

    def _adopt_best(self) -> None:
        if self._best:
            self._adopt(self._best.rate)

    def refresh(self, snapshot: Snapshot) -> None:
        rateless = snapshot.history.settings.but(rate=None, steps=STEPS, stop=None)
        if rateless != self._swept and not snapshot.dragging:
            self._swept = rateless
            self._show([])
            work = partial(sweep, snapshot.plan, STEPS)
            self.controller.jobs.start("sweep", "Trying rates", work, self._show)
        for plot in self.plots:
            plot.present(snapshot)

    def _show(self, trials: list[Trial]) -> None:
        usable = [trial for trial in trials if math.isfinite(trial.loss)]
        self._best = best = min(usable, key=lambda trial: (trial.needed, trial.loss), default=None)
        self.use_best.setEnabled(best is not None)
        self.use_best.setText(f"Use {show(best.rate)}" if best else "Use the best")
        if best and math.isfinite(best.needed):
            self.use_best.setToolTip(
                f"The quickest of those tried: about {show_estimate(best.needed)} steps"
            )
        for plot in self.plots:
            plot.trials = trials
            plot.reframe()
            plot.redraw()
