"""One parameter: the curve, the point, its tangent and the trail of steps."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.terms import joined, letter, numeral
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW
from descent_lab.gui.plots.drawing.text import BESIDE_WORDS, words
from descent_lab.gui.plots.landscapes.chord import chord_ends, draw_chord
from descent_lab.gui.plots.landscapes.edges import draw_edges
from descent_lab.gui.plots.landscapes.landscape import Landscape, free_parameters, parameter_axis
from descent_lab.gui.plots.landscapes.loss_slice import MOST_ROWS, Slice
from descent_lab.gui.plots.mouse import Dragger
from descent_lab.gui.plots.plot import padded
from descent_lab.gui.theme import SEMIBOLD

# Slightly uneven, so that waves too short to see look like a blur and not like longer waves.
_SAMPLES = (np.arange(-1, 1501) + np.arange(1502) ** 2 * 0.618 % 1) / 1500
_EDGES = np.array([(0.5, 0), (0, 0), (1, 0), (0.5, 1), (0, 1), (1, 1)])  # places for a card


class CurvePlot(Landscape):
    """The loss against its one parameter, or the one that is not held still."""

    is_shaded = False

    def parameter(self, snapshot: Snapshot) -> int:
        return free_parameters(snapshot.problem)[0]

    def plane(self, snapshot: Snapshot) -> Slice:
        plane, start = Slice.of(snapshot, self.pair), snapshot.plan.start
        return replace(plane, through=start) if snapshot.problem.best(start) is None else plane

    def _prepare(self, snapshot: Snapshot) -> None:
        self.pair = [self.parameter(snapshot)]
        super()._prepare(snapshot)

    def project(self, trail: Trail) -> Floats:
        return np.column_stack([trail.points[:, self.pair[0]], trail.loss])

    def heading(self, snapshot: Snapshot) -> tuple[str, str]:
        fixed, symbols = fit.fixed if (fit := snapshot.problem.fit) else {}, snapshot.symbols.theta
        held = ", ".join(f"{symbols[index]} held at {show(at)}" for index, at in fixed.items())
        return "Loss curve", held or "the tangent shows the slope"

    def describe(self, snapshot: Snapshot) -> None:
        title, note = self.heading(snapshot)
        self.name(
            title,
            f"estimated from {MOST_ROWS} rows" if self.plane(snapshot).is_estimate else note,
            parameter_axis(snapshot, self.pair[0]),
            Axis("loss", snapshot.symbols.loss, "loss"),
        )

    def framed_planes(self, snapshot: Snapshot) -> list[Slice]:
        return [self.plane(snapshot)]

    def frame_key(self, snapshot: Snapshot) -> Hashable:
        return snapshot.problem

    def frame(self, snapshot: Snapshot) -> Floats | None:
        region = self.region(snapshot)[:, 0]
        has_chord = bool(snapshot.view.chord)
        if not self.is_new("framed", (self.frame_key(snapshot), has_chord, *self.pair, *region)):
            return None
        x = np.linspace(region[:1], region[1:], 400)
        heights = np.concatenate([plane.losses(x) for plane in self.framed_planes(snapshot)])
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
        box[1, 1] += 0.15 * np.ptp(box[:, 1]) * has_chord  # room for its card
        return box

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        return snapshot.problem, *self.pair, *np.delete(self.plane(snapshot).through, self.pair)

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        screen, theme = self.screen_map, self.theme
        x = screen.low[0] + (screen.high[0] - screen.low[0]) * _SAMPLES
        y, span = self.plane(snapshot).losses(x[:, None]), screen.high[1] - screen.low[1]
        floor = screen.heights(0.1)[0]
        under = np.column_stack([x, np.clip(np.nan_to_num(y, nan=floor), *screen.heights(0.1))])
        ring = np.vstack([under, (x[-1], floor), (x[0], floor)])
        canvas.area("under the curve", [ring], theme.ramp[2 if theme.is_dark else 1], opacity=0.16)
        y[1:][np.abs(np.diff(y)) > 3 * span] = np.nan  # do not join across a pole
        canvas.line("curve", np.column_stack([x, y]), theme.loss, 2.5)

    def slope_label(self, snapshot: Snapshot, value: float) -> Box:
        theme = self.theme
        number = typeset(value, theme, BESIDE_WORDS, theme.gradient)
        return beside([words("slope", theme, theme.gradient, SEMIBOLD), Box(6), number])

    def draw_tangent(self, canvas: Canvas, snapshot: Snapshot, here: Floats) -> None:
        theme, screen, index = self.theme, self.screen_map, self.pair[0]
        at, slope = (
            np.array([snapshot.point[index], snapshot.loss]),
            snapshot.details.true_gradient[index],
        )
        term = joined("=", letter(snapshot.symbols.point[index]), numeral(show(at[0], 4)))
        box = typeset(term, theme, BESIDE_WORDS, theme.run(snapshot.trail.colour))
        canvas.label("point label", here, box, ABOVE, 16, chip=True, of="model")
        if np.isfinite(slope):
            end = screen.towards(at, np.array([1, slope]), min(0.15 * screen.size.max(), 120))
            ends = np.array([2 * at - end, end])
            canvas.line("tangent", ends, theme.gradient, 2.4, outlined=True, of="gradient")
            box = self.slope_label(snapshot, float(slope))
            for place in (ends[int(slope < 0)], ends[int(slope >= 0)], at):
                canvas.label("slope label", place, box, BELOW, chip=True, of="gradient")

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        plane, here, index = self.plane(snapshot), self.project(snapshot.trail)[-1], self.pair[0]
        draw_edges(canvas, snapshot, [0])
        verdict = snapshot.view.chord and draw_chord(canvas, plane, self._chord_ends(snapshot))
        if alone := self.screen_map.holds(here) and (not snapshot.racing or snapshot.phase):
            self.draw_tangent(canvas, snapshot, here)
        self.draw_paths(canvas, snapshot)
        if alone and (ahead := snapshot.next_point) is not None:
            height = plane.losses(ahead[None, self.pair])[0]
            self.draw_next(canvas, snapshot, here, np.array([ahead[index], height]))
        best = snapshot.best
        lowest = None if best is None else np.array([best[index], snapshot.lowest_loss])
        self.draw_heads(canvas, snapshot, lowest)
        if verdict:
            marks = self.backdrop.marks["curve"], *[*canvas.marks.values()] * 5  # those count more
            corner = canvas.clearest(verdict, _EDGES, np.vstack([m.footprint for m in marks]))
            canvas.card("chord verdict", verdict, corner)

    def usual_chord(self) -> tuple[float, ...]:
        low, high = self.box[:, 0]
        places = (np.array([low + share * (high - low), 0]) for share in (0.18, 0.78))
        return tuple(float(self.tidy(place)[0]) for place in places)

    def _chord_ends(self, snapshot: Snapshot) -> Floats:
        """A chord that was drawn for another range is brought into this one."""
        chord, (low, high) = snapshot.view.chord, self.box[:, 0]
        in_view = self.zoomed or all(low <= end <= high for end in chord)
        return chord_ends(self.plane(snapshot), chord if in_view else self.usual_chord())

    def grab_at(self, place: Floats) -> Dragger | None:
        if self.snapshot and "chord" in self.marks:
            ends = self._chord_ends(self.snapshot)
            for end, other in (ends, ends[::-1]):
                if self.is_near(place, end):
                    return partial(self._move_chord, float(other[0]))
        return super().grab_at(place)

    def _move_chord(self, other: float, place: Floats, first: bool, last: bool) -> None:
        moved = float(np.clip(self.tidy(place)[0], *self.box[:, 0]))
        self.view_asked.emit({"chord": tuple(sorted([other, moved]))})
