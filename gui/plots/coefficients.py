"""More than two parameters: each one over time."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.framing import must_show
from descent_lab.gui.plots.over_time import OverTime
from descent_lab.gui.plots.plot import padded
from descent_lab.gui.theme import mix

_MOST_POINTS = 4000  # over all the lines


class CoefficientsPlot(OverTime):
    def frame(self, snapshot: Snapshot) -> Floats | None:
        problem = snapshot.problem
        units = "scaled value" if problem.scaled else "value"
        self.name("Coefficients", "step", units, (self.step_scale(snapshot), "plain"))
        if self.is_new("framed", (snapshot.history, snapshot.view.log_steps)):
            self.zoomed = False
            ends = must_show(snapshot, range(problem.size))
            self._heights = padded([(0, ends.min()), (0, ends.max())], 0.15)[:, 1]
        steps = self.step_range(snapshot)
        steps[1] += 0.4 * (steps[1] - steps[0])  # room for the names
        return np.column_stack([steps, self._heights])

    def draw(self, snapshot: Snapshot) -> None:
        theme, problem, path = self.theme, snapshot.problem, snapshot.path
        colour = theme.run(snapshot.trail.colour)
        count = min(len(path), _MOST_POINTS // problem.size)
        rows = np.linspace(0, len(path) - 1, count).astype(int)
        # All the lines as one mark, with a gap after each.
        lines = np.full((problem.size, count + 1, 2), np.nan)
        lines[:, :-1, 0], lines[:, :-1, 1] = (
            self.across(snapshot, path.numbers[rows]),
            path.points[rows].T,
        )
        self.line("coefficients", lines, mix(colour, theme.card, 0.15), 2)
        ends = lines[:, -2]
        self.dots("ends", ends, colour, 7)
        self._label(snapshot, ends)

    def _label(self, snapshot: Snapshot, ends: Floats) -> None:
        """Names are pushed apart where there is room for all, and else thinned out."""
        screen, names = self.screen_map, snapshot.problem.term_names
        gap, last = 17 * self.theme.zoom * screen.per_pixel[1], -np.inf
        roomy = len(ends) * gap < (screen.high[1] - screen.low[1]) / 2
        for index in np.argsort(ends[:, 1]):
            x, y = ends[index]
            if screen.holds(ends[index]) and (roomy or y >= last + gap):
                last = max(y, last + gap)
                self.text(
                    f"name {index}", (x, last), names[index][:12], self.theme.text, (-0.05, 0.5)
                )
