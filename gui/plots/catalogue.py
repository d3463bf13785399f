"""Which plots suit which problem. The window and exported pictures both ask here."""

from descent_lab.engine.problems.least_squares.fit import LeastSquares
from descent_lab.engine.problems.problem import Problem
from descent_lab.gui.plots.coefficients import CoefficientsPlot
from descent_lab.gui.plots.contours import ContourPlot
from descent_lab.gui.plots.curve import CurvePlot
from descent_lab.gui.plots.data import DataPlot
from descent_lab.gui.plots.loss import LossPlot
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.predictions import PredictionsPlot


def plots_for(problem: Problem) -> dict[str, type[Plot]]:
    """By the names that `--plot` takes, in reading order."""
    plots: dict[str, type[Plot]] = {}
    if isinstance(problem, LeastSquares):
        plots["data"] = DataPlot if len(problem.data.x_names) == 1 else PredictionsPlot
    plots["landscape"] = CurvePlot if problem.size == 1 else ContourPlot
    if problem.size > 2:
        plots["coefficients"] = CoefficientsPlot
    return plots | {"loss": LossPlot}
