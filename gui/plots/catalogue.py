"""Which plots suit which problem. The window and exported pictures both ask here."""

from collections.abc import Callable
from typing import NamedTuple

from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.experiment import ViewOptions
from descent_lab.gui.plots.accuracy import AccuracyPlot
from descent_lab.gui.plots.boundary import BoundaryPlot
from descent_lab.gui.plots.coefficients import CoefficientsPlot
from descent_lab.gui.plots.confusion import ConfusionPlot
from descent_lab.gui.plots.contours import ContourPlot, UnscaledPlot
from descent_lab.gui.plots.curve import CurvePlot
from descent_lab.gui.plots.data import DataPlot
from descent_lab.gui.plots.loss import LossPlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.predictions import PredictionsPlot
from descent_lab.gui.plots.probability import ProbabilityPlot
from descent_lab.gui.plots.surface.plot import Surface
from descent_lab.gui.plots.weights import WeightsPlot

_MANY = 6  # parameters, from which bars say more than a slice of the loss does


class Entry(NamedTuple):
    """A plot, its name for `--plot`, the problems that it suits, and when it shows.

    For a fit, one with a `title` can be shown and hidden by hand.
    """

    name: str
    kind: type[Plot]
    suits: Callable[[Problem], bool] = lambda problem: True
    wanted: Callable[[Problem, ViewOptions], bool] = lambda problem, view: True
    title: str = ""

    def shows(self, problem: Problem, view: ViewOptions) -> bool:
        by_hand = dict(view.plots).get(self.name) if self.title and problem.fit else None
        return self.wanted(problem, view) if by_hand is None else by_hand


def _columns(problem: Problem, classes: bool) -> int:
    """How many features a classifier has, or a regression. 0 for anything else."""
    fit = problem.fit
    return len(fit.data.x_names) if fit and bool(fit.classifier) == classes else 0


def _classifies(problem: Problem) -> bool:
    return bool(_columns(problem, True))


def _weights_matter(problem: Problem, view: ViewOptions) -> bool:
    if not (fit := problem.fit):
        return False
    return bool(fit.classifier or fit.penalty or fit.lasso or fit.size >= _MANY)


def _map_matters(problem: Problem, view: ViewOptions) -> bool:
    return not (_classifies(problem) or (problem.size > 3 and _weights_matter(problem, view)))


_MAP = Entry("landscape", ContourPlot, lambda p: p.size > 1, _map_matters, "Loss map")
# In reading order. Of those with one name, only one suits any problem.
PLOTS = [
    Entry("data", DataPlot, lambda problem: _columns(problem, False) == 1),
    Entry("data", PredictionsPlot, lambda problem: _columns(problem, False) > 1),
    Entry("data", ProbabilityPlot, lambda problem: _columns(problem, True) == 1),
    Entry("data", BoundaryPlot, lambda problem: _columns(problem, True) > 1),
    Entry(
        "unscaled",
        UnscaledPlot,
        lambda p: p.scaled and p.size > 1,
        lambda p, view: view.before_scaling and _MAP.shows(p, view),
    ),
    Entry("landscape", CurvePlot, lambda problem: problem.size == 1),
    _MAP,
    Entry(
        "surface",
        Surface,
        lambda p: p.size > 1,
        lambda p, view: (view.surface or not p.fit) and _MAP.shows(p, view),
    ),
    Entry(
        "coefficients",
        CoefficientsPlot,
        lambda p: p.size > 2,
        lambda p, view: not _weights_matter(p, view),
        "Each parameter over time",
    ),
    Entry("confusion", ConfusionPlot, _classifies, lambda p, view: False, "Confusion table"),
    Entry("loss", LossPlot),
    Entry("accuracy", AccuracyPlot, _classifies, title="Accuracy"),
    Entry("weights", WeightsPlot, lambda p: bool(p.fit) and p.size > 1, _weights_matter, "Weights"),
]


def plots_for(problem: Problem, view: ViewOptions | None = None) -> dict[str, type[Plot]]:
    """Those that the view asks for or, with no view, all that suit the problem."""
    return {
        entry.name: entry.kind
        for entry in PLOTS
        if entry.suits(problem) and (view is None or entry.shows(problem, view))
    }
