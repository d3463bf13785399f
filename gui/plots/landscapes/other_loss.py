"""A classifier's loss map under the cost that it does not use."""

from dataclasses import replace

from descent_lab.engine.problems.build import problem_for
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.landscapes.contours import ContourPlot, cost_name
from descent_lab.gui.plots.landscapes.loss_slice import Slice


def has_other_loss(problem: Problem) -> bool:
    return bool((fit := problem.fit) and len(fit.data.classes) == 2 and fit.size > 1)


class OtherLossPlot(ContourPlot):
    """The squared error beside the log loss, or the other way round, with the same steps."""

    _other: Problem

    def slice_for(self, snapshot: Snapshot) -> Slice:
        if self.is_new("compared with", snapshot.problem):
            settings = snapshot.history.settings
            cost = "half-mse" if snapshot.fit.cost.for_classes else "cross-entropy"
            self._other = problem_for(settings.but(cost=cost, resolved=settings.resolved))
        return replace(super().slice_for(snapshot), problem=self._other)

    def heading(self, title: str) -> tuple[str, str]:
        assert self._other.fit
        return cost_name(self._other.fit.cost), " · ".join(["not the cost in use", *self.notes])

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        """The arrow, the next step and the star belong to the cost in use."""
        self.draw_paths(canvas, snapshot)
        self.draw_heads(canvas, snapshot, None)
        self.draw_readout(canvas, snapshot)
