"""The outcome of a run against its rate and its β."""

import math
from collections.abc import Hashable

import numpy as np
from PySide6.QtGui import QPainter

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.runs.sweep import rates_to_try, second_setting
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.plots.basins.layer import BasinLayer, shown_settings
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import LEFT
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import Theme

_CELLS = 128


class RateAndBetaPlot(Plot):
    """The same start, at each pair of values."""

    grid, has_readout = "", True

    def __init__(self, theme: Theme, has_key: bool = True) -> None:
        super().__init__(theme)
        self.layer, self._name = BasinLayer(self, _CELLS), ""
        self._has_key = has_key
        self.best: Settings | None = None
        self.best_steps = 0

    def _prepare(self, snapshot: Snapshot) -> None:
        self.footer_height = self.layer.key_height * self._has_key
        super()._prepare(snapshot)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        if self.layer.is_adopted:
            return None
        plan = snapshot.plan
        fresh = self.unzoom_for((plan.problem, plan.equations))
        rate = math.log10(plan.base_rate(snapshot.step))
        if not fresh and self.box[0, 0] <= rate <= self.box[1, 0]:
            return None
        low, high = np.log10(rates_to_try(plan, 5))[[1, -1]] + 0.25
        return np.array([[min(low, rate - 0.3), 0], [max(high, rate + 0.3), 1]])

    def look_at(self, box: Floats) -> None:
        """β stays within its own range."""
        box = np.column_stack([box[:, 0], box[:, 1].clip(0, 1)])
        if box[1, 1] - box[0, 1] > 1e-6:
            super().look_at(box)

    def describe(self, snapshot: Snapshot) -> None:
        self._name = second_setting(snapshot.plan) or ""
        symbol = snapshot.plan.rule.hyper[self._name].symbol if self._name else "β"
        up = Axis("", symbol, scale="probability")
        across = Axis("rate", "α", scale="log")
        self.name(f"Rate and {symbol}", "how soon each pair arrives", across, up)

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        if not self._name:
            self.layer.refuse(f"{snapshot.plan.rule.title} has no β. Try momentum.")
        elif not (snapshot.dragging and self.layer.map):
            self.layer.follow(snapshot, ["rate", self._name])
        return self.layer.cells, self.layer.refusal

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        self.layer.draw(canvas)
        self.best, found, cells = None, self.layer.map, self.layer.cells
        if found and cells and (cell := cells.quickest()):
            self.best, self.best_steps = found.settings_at(cells, cell), int(cells.steps[cell])

    @property
    def refusal(self) -> str:
        return self.layer.refusal

    def paint_footer(self, painter: QPainter) -> None:
        self.layer.paint_key(painter)

    def _place(self, settings: Settings) -> tuple[float, float]:
        return math.log10(settings.rate or 1), settings.hyperparameters.get(self._name, math.nan)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, now = self.theme, self._place(shown_settings(snapshot))
        if self.best:
            canvas.dots("best", self._place(self.best), theme.text, 16, "star")
        canvas.dots("now", now, theme.accent, 12)
        canvas.label("now label", now, canvas.words("now", theme.accent), LEFT, chip=True)
        self.layer.draw_readout(canvas, self.values)

    def values(self, settings: Settings) -> str:
        beta = self._place(settings)[1]
        return f"α = {show(settings.rate or 0)}, {self.axes[1].symbol} = {show(beta)}"

    def click(self, place: Floats, right: bool) -> None:
        if not right and (settings := self.layer.settings_at(place)):
            self.choose(settings)

    def choose(self, settings: Settings) -> None:
        self.dragged.emit({"rate": settings.rate, "hyper": settings.hyper}, True, True)

    def adopt_view(self, other: Plot) -> None:
        super().adopt_view(other)
        if isinstance(other, RateAndBetaPlot):
            self.box = other.box
            self.layer.adopt(other.layer)
