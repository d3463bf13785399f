"""One parameter: the curve, the point, its tangent and the trail of steps."""

from collections.abc import Hashable

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.terms import joined, letter, numeral
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.axis import Axis
from descent_lab.gui.plots.canvas import Canvas
from descent_lab.gui.plots.labels import ABOVE, BELOW
from descent_lab.gui.plots.landscape import Landscape, parameter_axis
from descent_lab.gui.plots.loss_slice import MOST_ROWS, Slice
from descent_lab.gui.plots.plot import padded
from descent_lab.gui.plots.text import BESIDE_WORDS, words
from descent_lab.gui.theme import SEMIBOLD

# Slightly uneven, so that waves too short to see look like a blur and not like longer waves.
_SAMPLES = (np.arange(-1, 1501) + np.arange(1502) ** 2 * 0.618 % 1) / 1500


class CurvePlot(Landscape):
    """The loss against its one parameter."""

    def project(self, trail: Trail) -> Floats:
        return np.column_stack([trail.points[:, 0], trail.loss])

    def describe(self, snapshot: Snapshot) -> None:
        estimate = Slice.of(snapshot, self.pair).is_estimate
        self.name(
            "Loss curve",
            f"estimated from {MOST_ROWS} rows" if estimate else "the tangent shows the slope",
            parameter_axis(snapshot, 0),
            Axis("loss", snapshot.symbols.loss, "loss"),
        )

    def frame(self, snapshot: Snapshot) -> Floats | None:
        region = self.region(snapshot)[:, 0]
        if not self.is_new("framed", (snapshot.problem, *region)):
            return None
        heights = Slice.of(snapshot, self.pair).losses(np.linspace(region[:1], region[1:], 400))
        heights = np.append(
            heights[np.isfinite(heights)], [] if self.close_up else snapshot.path.loss[0]
        )
        if not len(heights):
            heights = np.array([snapshot.loss])
        # A pole would flatten everything else.
        low, high = np.percentile(heights, [4, 96])
        usual = heights[(heights >= low - 2 * (high - low)) & (heights <= high + 2 * (high - low))]
        shown = [*usual, snapshot.loss if self.close_up else snapshot.path.loss[0]]
        box = padded([(0, min(shown)), (0, max(shown))], 0.12)
        box[:, 0] = region
        return box

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        return snapshot.problem

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        screen, theme = self.screen_map, self.theme
        x = screen.low[0] + (screen.high[0] - screen.low[0]) * _SAMPLES
        y, span = Slice.of(snapshot, self.pair).losses(x[:, None]), screen.high[1] - screen.low[1]
        floor = screen.heights(0.1)[0]
        under = np.column_stack([x, np.clip(np.nan_to_num(y, nan=floor), *screen.heights(0.1))])
        ring = np.vstack([under, (x[-1], floor), (x[0], floor)])
        canvas.area("under the curve", [ring], theme.ramp[2 if theme.is_dark else 1], opacity=0.16)
        y[1:][np.abs(np.diff(y)) > 3 * span] = np.nan  # do not join across a pole
        canvas.line("curve", np.column_stack([x, y]), theme.loss, 2.5)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, screen, problem = self.theme, self.screen_map, snapshot.problem
        here, slope = self.project(snapshot.trail)[-1], float(snapshot.details.gradient[0])
        if alone := screen.holds(here) and (not snapshot.racing or snapshot.phase):
            term = joined(
                "=", letter(snapshot.symbols.point[0]), numeral(show(snapshot.point[0], 4))
            )
            box = typeset(term, theme, BESIDE_WORDS, theme.run(snapshot.trail.colour))
            canvas.label("point label", here, box, ABOVE, 16, chip=True, of="model")
        if alone and np.isfinite(slope):
            at = np.array([snapshot.point[0], snapshot.loss])
            end = screen.towards(at, np.array([1, slope]), min(0.15 * screen.size[0], 120))
            ends = np.array([2 * at - end, end])
            canvas.line("tangent", ends, theme.gradient, 2.4, outlined=True, of="gradient")
            value = typeset(slope, theme, BESIDE_WORDS, theme.gradient)
            box = beside([words("slope", theme, theme.gradient, SEMIBOLD), Box(6), value])
            canvas.label("slope label", ends[int(slope < 0)], box, BELOW, chip=True, of="gradient")
        self.draw_paths(canvas, snapshot)
        if alone and (ahead := snapshot.next_point) is not None:
            height = Slice.of(snapshot, self.pair).losses(ahead[None])[0]
            self.draw_next(canvas, snapshot, here, np.array([ahead[0], height]))
        best = snapshot.best
        lowest = (
            None if best is None else np.array([best[0], problem.lowest_loss(snapshot.plan.start)])
        )
        self.draw_heads(canvas, snapshot, lowest)
