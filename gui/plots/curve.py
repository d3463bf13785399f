"""One parameter: the curve, the point, its tangent and the trail of steps."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.plots.landscape import Landscape, parameter_title
from descent_lab.gui.plots.plot import padded

# Slightly uneven, so that waves too short to see look like a blur and not like longer waves.
_SAMPLES = (np.arange(-1, 1501) + np.arange(1502) ** 2 * 0.618 % 1) / 1500


class CurvePlot(Landscape):
    def project(self, trail: Trail) -> Floats:
        return np.column_stack([trail.points[:, 0], trail.loss])

    def frame(self, snapshot: Snapshot) -> Floats | None:
        problem = snapshot.problem
        self.name("The loss, and its tangent at the point", parameter_title(problem, 0), "loss")
        region = self.region(snapshot)[:, 0]
        if not self.is_new("framed", (problem, *region)):
            return None
        heights = problem.losses(np.linspace(region[0], region[1], 400)[:, None])
        heights = np.append(
            heights[np.isfinite(heights)], [] if self.close_up else snapshot.path.loss[0]
        )
        if not len(heights):
            heights = np.array([snapshot.loss])
        # A pole would flatten everything else.
        low, high = np.percentile(heights, [4, 96])
        usual = heights[(heights >= low - 2 * (high - low)) & (heights <= high + 2 * (high - low))]
        shown = [*usual, snapshot.loss if self.close_up else snapshot.path.loss[0]]
        box = padded([(0, min(shown)), (0, max(shown))], 0.1)
        box[:, 0] = region
        return box

    def draw(self, snapshot: Snapshot) -> None:
        theme, screen, problem = self.theme, self.screen_map, snapshot.problem
        if self.is_stale("curve", problem):
            x = screen.low[0] + (screen.high[0] - screen.low[0]) * _SAMPLES
            y, span = problem.losses(x[:, None]), screen.high[1] - screen.low[1]
            y[1:][np.abs(np.diff(y)) > 3 * span] = np.nan  # do not join across a pole
            self.line("curve", np.column_stack([x, y]), theme.text)
        if (goal := snapshot.best) is not None:
            self.dots("optimum", (goal[0], problem.loss(goal)), theme.text, 18, symbol="star")
        here = np.array([snapshot.point[0], snapshot.loss])
        slope = snapshot.details.gradient[0]
        if np.isfinite(slope) and screen.holds(here):
            way = np.array([1, slope]) / screen.per_pixel
            half = way / np.hypot(*way) * 0.16 * screen.size[0] * screen.per_pixel
            if snapshot.phase == "gradient":
                self.line("tangent glow", [here - half, here + half], theme.highlight, 10)
            self.line("tangent", [here - half, here + half], theme.wrong, 2)
        colour = theme.run(snapshot.trail.colour)
        self.draw_paths(snapshot)
        if (ahead := snapshot.next_point) is not None:
            ghost = np.array([ahead[0], problem.loss(ahead)])
            if snapshot.phase == "update":
                self.dots("ghost glow", ghost, theme.highlight, 30)
                self.arrow("move", here, ghost, colour)
            self.dots("ghost", ghost, colour, 13, hollow=True)
        self.current_point(here, colour, glowing=snapshot.phase == "loss")
