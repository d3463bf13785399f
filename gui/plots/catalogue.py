"""Which plots suit which problem. The window and exported pictures both ask here."""

from collections.abc import Callable
from typing import NamedTuple

from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.experiment import ViewOptions
from descent_lab.gui.plots.coefficients import CoefficientsPlot
from descent_lab.gui.plots.contours import ContourPlot, UnscaledPlot
from descent_lab.gui.plots.curve import CurvePlot
from descent_lab.gui.plots.data import DataPlot
from descent_lab.gui.plots.loss import LossPlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.predictions import PredictionsPlot


class Entry(NamedTuple):
    """A plot, the name that `--plot` takes for it, and the problems that it suits."""

    name: str
    kind: type[Plot]
    suits: Callable[[Problem], bool] = lambda problem: True
    option: str = ""  # of the view, if one must be on for it to show


def _columns(problem: Problem) -> int:
    return len(problem.fit.data.x_names) if problem.fit else 0


# In reading order. Of those with one name, only one suits any problem.
PLOTS = [
    Entry("data", DataPlot, lambda problem: _columns(problem) == 1),
    Entry("data", PredictionsPlot, lambda problem: _columns(problem) > 1),
    Entry("unscaled", UnscaledPlot, lambda p: p.scaled and p.size > 1, "before_scaling"),
    Entry("landscape", CurvePlot, lambda problem: problem.size == 1),
    Entry("landscape", ContourPlot, lambda problem: problem.size > 1),
    Entry("coefficients", CoefficientsPlot, lambda problem: problem.size > 2),
    Entry("loss", LossPlot),
]


def plots_for(problem: Problem, view: ViewOptions | None = None) -> dict[str, type[Plot]]:
    return {
        entry.name: entry.kind
        for entry in PLOTS
        if entry.suits(problem) and (not entry.option or getattr(view, entry.option, False))
    }
