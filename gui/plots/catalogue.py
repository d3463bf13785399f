"""Which plots suit which problem. The window and exported pictures both ask here."""

from engine.problems.problem import Problem
from engine.problems.regression import RegressionProblem
from gui.plots.coefficients import CoefficientsPlot
from gui.plots.contours import ContourPlot
from gui.plots.curve import CurvePlot
from gui.plots.data import DataPlot
from gui.plots.loss import LossPlot
from gui.plots.plot import Plot
from gui.plots.predictions import PredictionsPlot


def plots_for(problem: Problem) -> dict[str, type[Plot]]:
    """By the names that `--plot` takes, in reading order."""
    plots: dict[str, type[Plot]] = {}
    if isinstance(problem, RegressionProblem):
        plots["data"] = DataPlot if len(problem.data.x_names) == 1 else PredictionsPlot
    plots["landscape"] = CurvePlot if problem.size == 1 else ContourPlot
    if problem.size > 2:
        plots["coefficients"] = CoefficientsPlot
    return plots | {"loss": LossPlot}
