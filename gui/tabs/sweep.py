"""Tries fifty rates at once."""

import math
from functools import partial

from descent_lab.engine.base.numerals import show, show_estimate
from descent_lab.engine.runs.basins.basin_map import can_be_mapped
from descent_lab.engine.runs.sweep import STEPS, Trial, second_setting, sweep
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.plots.basins.sweep import RateAndBetaPlot
from descent_lab.gui.plots.sweep import LossByRate, StepsByRate
from descent_lab.gui.theme import Theme
from descent_lab.gui.widgets.basic import MUTED, OneLine, button, column, row
from descent_lab.gui.widgets.follower import Follower

_FOR_RATES = "Click a rate to use it.  ○ estimated   × not reached"
_FOR_PAIRS = "Click to use.  Stronger is sooner; stripes diverge; dots don't arrive in {:,} steps."


class SweepTab(Follower):
    """The loss reached and the steps needed, against the rate and any β."""

    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__(controller)
        self._swept: Settings | None = None
        self._best: Trial | None = None
        self.plots = LossByRate(theme), StepsByRate(theme)
        for plot in self.plots:
            plot.rate_chosen.connect(self._adopt)
        self.map = RateAndBetaPlot(theme, has_key=False)
        self.map.dragged.connect(lambda changes, *_: controller.editor.drag(True, True, **changes))
        self.map.presented.connect(self._offer_best)
        self.map.hide()
        self.note = note = OneLine(_FOR_RATES, MUTED)
        self.larger = button("Large map", "Show the map among the plots", toggles=True, flat=True)
        self.larger.clicked.connect(lambda on: controller.set_view(beta_sweep=on))
        self.use_best = button("Use the best", "", self._adopt_best)
        self.setLayout(
            column(
                row(*self.plots, self.map),
                row(note, self.larger, self.use_best, grow=note),
                margin=4,
            )
        )
        controller.opened.connect(self._forget)

    def _forget(self) -> None:
        self._swept = None
        self.map.reframe()

    def _adopt(self, rate: float) -> None:
        self.controller.editor.restart(self.controller.editor.settings.but(rate=rate))

    @property
    def _best_pair(self) -> Settings | None:
        return None if self.map.isHidden() else self.map.best

    def _adopt_best(self) -> None:
        if self._best_pair:
            self.map.choose(self._best_pair)
        elif self._best:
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
        has_map = second_setting(snapshot.plan) is not None and can_be_mapped(snapshot.plan)
        self.map.setVisible(has_map)
        self.larger.setVisible(has_map or snapshot.view.beta_sweep)
        self.larger.setChecked(snapshot.view.beta_sweep)
        if has_map:
            self.map.present(snapshot)
        else:
            self.map.snapshot = None
            self._offer_best()

    def _offer_best(self) -> None:
        best, pair, cells = self._best, self._best_pair, self.map.layer.cells
        self.note.say(_FOR_PAIRS.format(cells.limit) if cells and self.map.snapshot else _FOR_RATES)
        values = self.map.values(pair) if pair else show(best.rate) if best else "the best"
        needed = self.map.best_steps if pair else best.needed if best else math.inf
        self.use_best.setEnabled(bool(pair or best))
        self.use_best.setText(f"Use {values}")
        self.use_best.setToolTip(
            f"The quickest of those tried: about {show_estimate(needed)} steps"
            if math.isfinite(needed)
            else ""
        )

    def _show(self, trials: list[Trial]) -> None:
        usable = [trial for trial in trials if math.isfinite(trial.loss)]
        self._best = min(usable, key=lambda trial: (trial.needed, trial.loss), default=None)
        self._offer_best()
        for plot in self.plots:
            plot.trials = trials
            plot.reframe()
            plot.redraw()
