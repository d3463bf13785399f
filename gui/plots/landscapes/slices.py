"""The loss along one parameter while the others stay put. Its slope is a partial derivative."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.explain.rule_terms import slope
from descent_lab.engine.formulas.terms import joined, numeral
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.text import BESIDE_WORDS
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.landscapes.landscape import free_parameters
from descent_lab.gui.plots.landscapes.loss_slice import Slice


def sliced_parameters(snapshot: Snapshot) -> list[int]:
    """The first two that are free, or the first and the one that This step follows."""
    free = free_parameters(snapshot.problem)
    return [free[0], snapshot.followed if snapshot.followed in free[1:] else free[1]]


class SlicePlot(CurvePlot):
    """Through the current point, so the curve changes as the other parameters move."""

    side = 0

    def parameter(self, snapshot: Snapshot) -> int:
        return sliced_parameters(snapshot)[self.side]

    def plane(self, snapshot: Snapshot) -> Slice:
        return replace(super().plane(snapshot), through=snapshot.trail.points[-1])

    def framed_planes(self, snapshot: Snapshot) -> list[Slice]:
        """The first slice and the last, so that the axes can stay still between them."""
        run, plane = snapshot.history, super().plane(snapshot)
        end = run.steps(run.last, run.last) if snapshot.best is None else None
        fell = end is not None and end.loss[0] < snapshot.path.loss[0]
        last = replace(plane, through=end.points[0]) if end is not None and fell else plane
        return [replace(plane, through=snapshot.plan.start), last]

    def frame_key(self, snapshot: Snapshot) -> Hashable:
        return snapshot.history

    def heading(self, snapshot: Snapshot) -> tuple[str, str]:
        symbols, index = snapshot.symbols.point, self.pair[0]
        others = "the others held still"
        if len(symbols) == 2:
            others = f"{symbols[1 - index]} held at {show(snapshot.point[1 - index], 4)}"
        if snapshot.plan.is_noisy or ((fit := snapshot.problem.fit) and fit.lasso):
            others = f"the step's own slope, not the curve's · {others}"
        return f"Along {symbols[index]}", others

    def slope_label(self, snapshot: Snapshot, value: float) -> Box:
        term = joined("=", slope(snapshot.symbols, self.pair[0]), numeral(show(value, 4)))
        return typeset(term, self.theme, BESIDE_WORDS, self.theme.gradient)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        """Other steps lie on other slices, so only this one is drawn."""
        here = self.project(snapshot.trail)[-1]
        self.draw_tangent(canvas, snapshot, here)
        canvas.dots("point", here, self.theme.run(snapshot.trail.colour), 16, of="model")
        if not canvas.screen.holds(here):
            canvas.remark("The point is off the chart")

    def start_from(self, snapshot: Snapshot) -> Floats:
        """A click stays on this slice."""
        return np.array(snapshot.point)


class SecondSlicePlot(SlicePlot):
    """The same, along the second parameter."""

    side = 1
