"""More than two parameters: each one over time."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.terms import letter
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.polylines import with_gaps
from descent_lab.gui.plots.drawing.text import BESIDE_WORDS, number, rounded, words
from descent_lab.gui.plots.plot import padded
from descent_lab.gui.plots.progress.over_time import OverTime, is_l_shaped, last_step
from descent_lab.gui.theme import SEMIBOLD

_FEW = 12  # lines, up to which each is bold and has its value beside it
_MOST_POINTS = 2000  # over all the lines


class CoefficientsPlot(OverTime):
    """In the data's own units, as the equation and the tables have them."""

    _heights, _has_values = np.array([0.0, 1.0]), False

    def describe(self, snapshot: Snapshot) -> None:
        note = "" if snapshot.problem.size <= _FEW else f"; the {_FEW} largest are named"
        title, units = (
            ("Coefficients", "in the data's units")
            if snapshot.problem.fit
            else ("Variables", "over time")
        )
        self.name(title, units + note, self.step_axis(), Axis("value"))

    def _values(self, snapshot: Snapshot) -> tuple[Floats, Floats]:
        """Some step numbers, and theta at each."""
        trail, problem = snapshot.trail, snapshot.problem
        count = min(len(trail.numbers), _MOST_POINTS // problem.size)
        rows = (np.linspace(0, 1, count) ** 2 * (len(trail.numbers) - count)).astype(int)
        rows += np.arange(count)
        return trail.numbers[rows].astype(float), problem.to_theta(trail.points[rows])

    def frame(self, snapshot: Snapshot) -> Floats | None:
        view, last, (numbers, theta) = (
            snapshot.view,
            last_step([snapshot.trail]),
            self._values(snapshot),
        )
        to_go = np.column_stack([numbers, np.abs(theta - theta[-1]).max(axis=1)])
        self.log_steps = view.log_steps or (view.auto_axes and is_l_shaped([to_go]))
        fresh = self.unzoom_for((snapshot.history, self.log_steps))
        tame = snapshot.loss <= snapshot.path.loss[0]
        low, high = self._heights
        if fresh or (tame and not low <= snapshot.theta.min() <= snapshot.theta.max() <= high):
            ahead = snapshot.history.path(snapshot.history.last)
            best = snapshot.problem.exact(snapshot.plan.start)
            shown = np.append(
                ahead.theta[ahead.loss <= ahead.loss[0]], [] if best is None else best
            )
            self._heights = padded([(0, shown.min()), (0, shown.max())], 0.12)[:, 1]
        widest = max(name.width for name in self._names(snapshot))
        with_values = widest + 56 * self.theme.zoom
        self._has_values = snapshot.problem.size <= _FEW and with_values < 0.4 * self.width()
        widest = with_values if self._has_values else widest
        return np.column_stack([self.step_range(last, widest), self._heights])

    def _names(self, snapshot: Snapshot) -> list[Box]:
        theme, problem = self.theme, snapshot.problem
        colour, room = theme.run(snapshot.trail.colour), round(0.24 * self.width())
        key = theme, colour, room, snapshot.symbols.theta, problem.term_names
        if self.is_new("names", key):
            self._boxes = [
                beside(
                    [
                        typeset(letter(symbol), theme, BESIDE_WORDS, colour),
                        Box(5),
                        words("" if name == own else name, theme, theme.text, room=room),
                    ]
                )
                for symbol, name, own in zip(key[3], key[4], problem.symbols, strict=True)
            ]
        return self._boxes

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        colour, (numbers, theta) = self.theme.run(snapshot.trail.colour), self._values(snapshot)
        lines = np.stack(np.broadcast_arrays(self.across(numbers), theta.T), axis=-1)
        few = snapshot.problem.size <= _FEW
        canvas.line("coefficients", with_gaps(lines), colour, 2.2 if few else 1, of="model")
        canvas.dots("ends", lines[:, -1], colour, 9 if few else 5, outlined=few, of="model")
        names = self._names(snapshot)
        if self._has_values:
            values = (
                number(rounded(v), self.theme, colour, SEMIBOLD) for v in snapshot.theta.tolist()
            )
            names = [
                beside([name, Box(6), value]) for name, value in zip(names, values, strict=True)
            ]
        named = (
            np.argsort(-np.abs(snapshot.theta), kind="stable")[:_FEW]
            if not few
            else np.arange(len(names))
        )
        canvas.labels_in_column("name", lines[named, -1], [names[index] for index in named])
