"""Which plots suit which problem. The window and exported pictures both ask here."""

from collections.abc import Callable
from typing import NamedTuple

from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.experiment import ViewOptions
from descent_lab.gui.plots.basins.plots import BasinPlot, StartAndRatePlot
from descent_lab.gui.plots.basins.sweep import RateAndBetaPlot
from descent_lab.gui.plots.classifiers.accuracy import AccuracyPlot
from descent_lab.gui.plots.classifiers.boundary import BoundaryPlot
from descent_lab.gui.plots.classifiers.confusion import ConfusionPlot
from descent_lab.gui.plots.classifiers.probability import ProbabilityPlot
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.fits.predictions import PredictionsPlot
from descent_lab.gui.plots.fits.weights import WeightsPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot, UnscaledPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.landscapes.landscape import free_parameters
from descent_lab.gui.plots.landscapes.other_loss import OtherLossPlot, has_other_loss
from descent_lab.gui.plots.landscapes.slices import SecondSlicePlot, SlicePlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.progress.coefficients import CoefficientsPlot
from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.plots.progress.rate import RatePlot
from descent_lab.gui.plots.surface.plot import Surface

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


def _free(problem: Problem) -> int:
    return len(free_parameters(problem))


def _compares_losses(problem: Problem, view: ViewOptions) -> bool:
    return view.other_loss and has_other_loss(problem)


def _surface_matters(problem: Problem, view: ViewOptions) -> bool:
    """A formula's gives its place to any plot that is asked for."""
    return view.surface or not (problem.fit or view.basins or view.beta_sweep or view.slices)


def _weights_matter(problem: Problem, view: ViewOptions) -> bool:
    if not (fit := problem.fit) or _compares_losses(problem, view):
        return False
    return bool(fit.classifier or fit.penalty or fit.lasso or fit.size >= _MANY)


def _map_matters(problem: Problem, view: ViewOptions) -> bool:
    if _compares_losses(problem, view):
        return True
    if _free(problem) == 1:  # the curve says more
        return False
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
    Entry("curve", CurvePlot, lambda problem: problem.size > _free(problem) == 1),
    _MAP,
    Entry("other-loss", OtherLossPlot, has_other_loss, lambda p, view: view.other_loss),
    Entry("basins", BasinPlot, lambda p: _free(p) > 1, lambda p, view: view.basins),
    Entry("basins", StartAndRatePlot, lambda p: _free(p) == 1, lambda p, view: view.basins),
    Entry("sweep", RateAndBetaPlot, wanted=lambda p, view: view.beta_sweep),
    Entry("slice", SlicePlot, lambda p: _free(p) > 1, lambda p, view: view.slices),
    Entry("second-slice", SecondSlicePlot, lambda p: _free(p) > 1, lambda p, view: view.slices),
    Entry(
        "surface",
        Surface,
        lambda p: p.size > 1,
        lambda p, view: _surface_matters(p, view) and _MAP.shows(p, view),
    ),
    Entry(
        "coefficients",
        CoefficientsPlot,
        lambda p: p.size > 2,
        lambda p, view: not (_weights_matter(p, view) or _classifies(p)),
        "Each parameter over time",
    ),
    Entry("confusion", ConfusionPlot, _classifies, lambda p, view: False, "Confusion table"),
    Entry(
        "rate",
        RatePlot,
        wanted=lambda problem, view: dict(view.plots).get("rate", False),
        title="Learning rate",
    ),
    Entry("loss", LossPlot),
    Entry(
        "accuracy",
        AccuracyPlot,
        _classifies,
        lambda p, view: not _compares_losses(p, view),
        "Accuracy",
    ),
    Entry("weights", WeightsPlot, lambda p: bool(p.fit) and p.size > 1, _weights_matter, "Weights"),
]


def plots_for(problem: Problem, view: ViewOptions | None = None) -> dict[str, type[Plot]]:
    """Those that the view asks for or, with no view, all that suit the problem."""
    return {
        entry.name: entry.kind
        for entry in PLOTS
        if entry.suits(problem) and (view is None or entry.shows(problem, view))
    }
