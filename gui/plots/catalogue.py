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
from descent_lab.gui.plots.surface.plot import Surface


class Entry(NamedTuple):
    """A plot, its name for `--plot`, the problems that it suits, and when it shows."""

    name: str
    kind: type[Plot]
    suits: Callable[[Problem], bool] = lambda problem: True
    wanted: Callable[[Problem, ViewOptions], bool] = lambda problem, view: True


def _columns(problem: Problem) -> int:
    return len(problem.fit.data.x_names) if problem.fit else 0


# In reading order. Of those with one name, only one suits any problem.
PLOTS = [
    Entry("data", DataPlot, lambda problem: _columns(problem) == 1),
    Entry("data", PredictionsPlot, lambda problem: _columns(problem) > 1),
    Entry(
        "unscaled",
        UnscaledPlot,
        lambda p: p.scaled and p.size > 1,
        lambda _, view: view.before_scaling,
    ),
    Entry("landscape", CurvePlot, lambda problem: problem.size == 1),
    Entry("landscape", ContourPlot, lambda problem: problem.size > 1),
    Entry("surface", Surface, lambda p: p.size > 1, lambda p, view: view.surface or not p.fit),
    Entry("coefficients", CoefficientsPlot, lambda problem: problem.size > 2),
    Entry("loss", LossPlot),
]


def plots_for(problem: Problem, view: ViewOptions | None = None) -> dict[str, type[Plot]]:
    """Those that the view asks for or, with no view, all that suit the problem."""
    return {
        entry.name: entry.kind
        for entry in PLOTS
        if entry.suits(problem) and (view is None or entry.wanted(problem, view))
    }
