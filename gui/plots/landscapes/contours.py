"""Two parameters: the loss map, the paths and the way downhill."""

from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QEasingCurve, QVariantAnimation

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.explain.rule_terms import slope
from descent_lab.engine.formulas.terms import (
    brackets,
    flattened,
    joined,
    letter,
    numeral,
    row,
    word,
)
from descent_lab.engine.models.losses import Loss
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW
from descent_lab.gui.plots.drawing.marks import Line
from descent_lab.gui.plots.drawing.text import BESIDE_WORDS, rounded, words
from descent_lab.gui.plots.landscapes.bands import Band, bands, valley_floor
from descent_lab.gui.plots.landscapes.edges import draw_edges
from descent_lab.gui.plots.landscapes.filled_contours import draw_bands, draw_gradient_field
from descent_lab.gui.plots.landscapes.landscape import (
    APART,
    Landscape,
    free_parameters,
    parameter_axis,
)
from descent_lab.gui.plots.landscapes.loss_slice import MOST_ROWS, Slice
from descent_lab.gui.plots.landscapes.morph import Morph
from descent_lab.gui.plots.landscapes.ramp import contour_levels
from descent_lab.gui.plots.landscapes.slices import sliced_parameters
from descent_lab.gui.theme import SEMIBOLD, Theme

_MORPH_MS = 1200
_GRID, _ROUGH_GRID = 150, 60


def map_box(region: Floats, pixels: Floats, problem: Problem, unscaled: bool = False) -> Floats:
    """Equal scales keep the gradient square to the contours, and a round bowl round."""
    spans, quadratic = region[1] - region[0], problem.quadratic
    is_round = quadratic is not None and quadratic.condition < 100
    if (unscaled or not (problem.scaled or is_round)) and spans.max() > 8 * spans.min():
        return region
    return np.asarray(region.mean(axis=0) + np.outer([-0.5, 0.5], pixels * (spans / pixels).max()))


def cost_name(cost: Loss) -> str:
    """As a course names the two that it compares."""
    return "Log loss" if cost.for_classes else "Squared error" if cost.is_squared else cost.title


class ContourPlot(Landscape):
    """Filled contours of the loss, through the best point if there are more parameters."""

    grid, has_readout = "", True

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.pair = [0, 1]
        self.plane: Slice | None = None
        self.bands: list[Band] = []
        self.levels = np.empty(0)
        self.notes: list[str] = []  # what must be said of the plane
        self._morph: Morph | None = None
        self._runs: Hashable = None
        self._rough = False
        self.morphing = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_MORPH_MS)
        self.morphing.setEasingCurve(QEasingCurve.Type.OutQuad)  # a valley looks the same at first
        self.morphing.valueChanged.connect(self.redraw)
        self.morphing.finished.connect(self.redraw)

    def project(self, trail: Trail) -> Floats:
        assert self.plane
        return self.plane.places(trail.points)

    def present(self, snapshot: Snapshot) -> None:
        problem = snapshot.problem
        held = tuple(problem.fit.fixed) if problem.fit else ()
        if max(self.pair) >= problem.size or (self.is_new("held", held) and {*held} & {*self.pair}):
            self.pair = sorted(sorted(range(problem.size), key=held.__contains__)[:2])
        super().present(snapshot)

    def reframe(self) -> None:
        self.morphing.stop()
        super().reframe()

    def _morph_if_rescaled(self, snapshot: Snapshot) -> None:
        before, fit = self.plane and self.plane.problem.fit, snapshot.problem.fit
        if not self.is_new("problem", snapshot.problem):
            return
        self.morphing.stop()
        if self.plane and before and fit and self.may_move() and "backdrop" in self._keys:
            rescaled = before.key == fit.key and before.model.scale != fit.model.scale
            if rescaled and fit.size == 2 and not self.unscaled:
                self._morph = Morph(self.plane, self.box, self.levels)
                self.morphing.start()

    def frame(self, snapshot: Snapshot) -> Floats | None:
        self._morph_if_rescaled(snapshot)
        return map_box(self.region(snapshot), self.screen_map.size, snapshot.problem, self.unscaled)

    def slice_for(self, snapshot: Snapshot) -> Slice:
        return Slice.of(snapshot, self.pair, self.unscaled)

    def describe(self, snapshot: Snapshot) -> None:
        problem, plane = snapshot.problem, self.slice_for(snapshot)
        self.shows_ticks = self.morphing.state() != QVariantAnimation.State.Running
        if self._morph and not self.shows_ticks:
            plane = self._morph.plane_at(self.morphing.currentValue(), plane, self.box)
        self.plane, title, notes = plane, "Loss map", []
        if self.unscaled:
            title, notes = "Before scaling", ["the same steps, in the data's units"]
        elif snapshot.view.other_loss and (fit := problem.fit) and len(fit.data.classes) == 2:
            title = cost_name(fit.cost)
        elif problem.scaled and snapshot.view.before_scaling:
            title = "After scaling"
        if problem.size > 2:
            title += ", a slice" if title == "Loss map" else ""
            held = "start" if problem.best(snapshot.plan.start) is None else "best"
            notes.append(f"a slice, with the others at their {held}")
        if plane.is_estimate:
            notes.append(f"estimated from {MOST_ROWS} rows")
        self.notes = notes
        across, up = (parameter_axis(snapshot, index, self.unscaled) for index in self.pair)
        self.name(*self.heading(title), across, up)

    def heading(self, title: str) -> tuple[str, str]:
        return title, " · ".join(self.notes) or "darker is lower"

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        assert self.plane
        # A map that moves with the mouse is drawn roughly, and without its labels.
        moved = self.is_new("map", (self.plane.key, self.screen_map.key))
        self._rough = (moved or self._rough) and (self.dragging or self.panning)
        if not self.dragging:  # the labels keep clear of the paths, but need not follow a drag
            self._runs = snapshot.history, len(snapshot.pins)
        return self.plane.key, snapshot.view.gradient_field, self._runs, self._rough

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        assert self.plane
        plane, theme = self.plane, self.theme
        labelled = self.shows_ticks and not self._rough
        if self.is_new("bands", (plane.key, self.box.tobytes(), labelled)):
            if self._morph and not self.shows_ticks:
                levels = contour_levels(self.slice_for(snapshot), self.box)
                self.levels = self._morph.levels_at(self.morphing.currentValue(), levels)
            elif not self.panning:
                self.levels = contour_levels(plane, self.box)
            self.bands = bands(plane, self.box, self.levels, _GRID if labelled else _ROUGH_GRID)
        floor = valley_floor(plane, self.box) if self.shows_ticks else None
        draw_bands(canvas, self.bands, self._in_use(snapshot, floor) if labelled else None)
        if snapshot.view.gradient_field and labelled and not self.unscaled:
            draw_gradient_field(canvas, plane)
        if floor is not None:
            canvas.line("valley floor", floor, theme.text, 1, dashed=True)
            spots = canvas.screen.to_points(canvas.marks["valley floor"].footprint)
            if len(spots := spots[canvas.screen.inside(spots)]):
                text = canvas.words("valley floor", theme.text)
                canvas.label("valley label", spots[len(spots) // 2], text, BELOW, 6, chip=True)

    def _in_use(self, snapshot: Snapshot, floor: Floats | None) -> list[Floats]:
        """The pixels where the runs go, as far as that is known, with room round their ends."""
        assert self.plane
        plane, screen, problem = self.plane, self.screen_map, snapshot.problem
        runs = [snapshot.history, *(pin.history for pin in snapshot.listed_pins if pin.visible)]
        paths = [
            plane.places(problem.to_points(run.path(run.last).theta))
            for run in runs
            if run.problem.key == problem.key
        ]
        ends = [paths[0][0], *(path[-1] for path in paths), plane.places(plane.through)]
        around = np.mgrid[-12:13:8, -12:13:8].reshape(2, -1).T
        lines = [*paths, *([] if floor is None else [floor])]
        return [
            *(Line(screen, line, "", 1).footprint for line in lines),
            *(screen.to_pixels(end) + around for end in ends),
        ]

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        assert self.plane
        self._draw_held(canvas, snapshot)
        draw_edges(canvas, snapshot, () if self.unscaled else (0, 1))
        if (
            snapshot.view.slices
            and not self.unscaled
            and len(free_parameters(snapshot.problem)) > 1
        ):
            for side, index in enumerate(self.pair):
                if index in sliced_parameters(snapshot):
                    across = self.project(snapshot.trail)[-1, 1 - side]
                    canvas.rule(f"slice {side}", 1 - side, across, self.theme.loss)
        here, best = self.draw_paths(canvas, snapshot)[-1], snapshot.best
        alone = not snapshot.racing and self.screen_map.holds(here) and self.shows_ticks
        asked = snapshot.phase or snapshot.view.split_arrows
        if (alone or asked) and (ahead := snapshot.next_point) is not None:
            if not self.unscaled:
                self._draw_arrows(canvas, snapshot, here, self.plane.places(ahead))
            self.draw_next(canvas, snapshot, here, self.plane.places(ahead))
        self.draw_heads(canvas, snapshot, None if best is None else self.plane.places(best))
        if alone:
            self._label_point(canvas, snapshot, here)
        self.draw_readout(canvas, snapshot)

    def draw_readout(self, canvas: Canvas, snapshot: Snapshot) -> None:
        if self.pointer is not None and self.shows_ticks and not self.pointing_at:
            place = self.screen_map.to_points(self.pointer)
            canvas.tooltip("readout", place, self.readout(snapshot, place))

    def _draw_held(self, canvas: Canvas, snapshot: Snapshot) -> None:
        """The line to which a parameter that is held still keeps the run."""
        assert self.plane
        fixed, screen = fit.fixed if (fit := snapshot.problem.fit) else {}, self.screen_map
        for side, index in enumerate(self.pair):
            if index in fixed:
                place = screen.low + 0.1 * (screen.high - screen.low)
                place[side] = self.plane.places(snapshot.point)[side]
                canvas.rule(f"held {side}", side, place[side], self.theme.text)
                canvas.label(f"held label {side}", place, canvas.words("held still"), chip=True)

    def _label_point(self, canvas: Canvas, snapshot: Snapshot, here: Floats) -> None:
        values = (snapshot.theta if self.unscaled else snapshot.point)[self.pair]
        # About the digits that a pixel can tell apart.
        digits = np.clip(
            np.nan_to_num(np.log10(np.abs(values) / self.screen_map.per_pixel)),
            3 + (np.abs(values).max() >= 100),
            12,
        )
        shown = (
            numeral(show(v, int(d))) for v, d in zip(values.tolist(), digits.round(), strict=True)
        )
        colour = self.theme.run(snapshot.trail.colour)
        box = typeset(brackets(joined(",", *shown)), self.theme, BESIDE_WORDS, colour)
        canvas.label("point label", here, box, ABOVE, 14, chip=True, of="model")

    def _draw_arrows(self, canvas: Canvas, snapshot: Snapshot, here: Floats, ahead: Floats) -> None:
        theme, screen, details = self.theme, self.screen_map, snapshot.details
        unpushed = details.gradient_part() if snapshot.view.split_arrows else None
        if unpushed is not None:
            corner = unpushed[self.pair]
            for name, ends, colour, quantity in (
                ("gradient", np.array([here, corner]), theme.gradient, "gradient"),
                ("momentum", np.array([corner, ahead]), theme.text, ""),
            ):
                canvas.arrows(f"{name} part", ends, colour, of=quantity)
                text = words(f"from {name}", theme, colour, SEMIBOLD)
                if screen.apart(*ends) > APART:
                    canvas.label(f"{name} label", ends.mean(axis=0), text, chip=True, of=quantity)
            return
        # A fixed length, since the gradient's own units are not those of the axes.
        length, step = min(0.24 * screen.size.min(), 110), screen.apart(here, ahead)
        if snapshot.view.partials:
            length *= 1.3
        if abs(step - length) < 26:
            length = step + 26  # or the next point would hide its head
        tip = screen.towards(here, -details.true_gradient[self.pair], length)
        if snapshot.view.partials:
            self._draw_partials(canvas, snapshot, here, tip)
        canvas.arrows("gradient", [here, tip], theme.gradient, 3.4, of="gradient")
        minus_gradient = row(word("−"), letter("∇"), letter(snapshot.symbols.loss))
        box = beside(
            [
                words("downhill", theme, theme.gradient, SEMIBOLD),
                Box(6),
                typeset(minus_gradient, theme, BESIDE_WORDS, theme.gradient),
            ]
        )
        canvas.label("gradient label", tip, box, ABOVE, 12, chip=True, of="gradient")

    def _draw_partials(self, canvas: Canvas, snapshot: Snapshot, here: Floats, tip: Floats) -> None:
        """The downhill arrow is the sum of one along each axis."""
        theme = self.theme
        corners = np.where(np.eye(2, dtype=bool), np.where(np.isnan(tip), here, tip), here)
        canvas.line("partials' sum", [corners[0], tip, corners[1]], theme.gradient, 1, dashed=True)
        for side, (index, corner) in enumerate(zip(self.pair, corners, strict=True)):
            if not np.isfinite(value := -float(snapshot.details.true_gradient[index]) + 0.0):
                continue
            canvas.arrows(f"partial {side}", [here, corner], theme.gradient, 2.2, of="gradient")
            term = row(word("−"), flattened(slope(snapshot.symbols, index)))
            term = joined("=", term, numeral(show(value, 4)))
            box = typeset(term, theme, BESIDE_WORDS, theme.gradient)
            way = np.eye(2)[side] * (1, -1) * (np.sign(value) or 1)
            for place in (corner, (here + corner) / 2, (corner + tip) / 2, tip):
                canvas.label(f"partial label {side}", place, box, way, 6, chip=True, of="gradient")

    def readout(self, snapshot: Snapshot, place: Floats) -> Box:
        assert self.plane
        text = rounded(float(self.plane.losses(place[None])[0]), 4)
        value = word(text) if text.isalpha() else numeral(text)
        sign = "≈" if self.plane.is_estimate else "="
        term = joined(sign, letter(snapshot.symbols.loss), value)
        return typeset(term, self.theme, BESIDE_WORDS, self.theme.loss)


class UnscaledPlot(ContourPlot):
    """The loss map as it was before the features were scaled."""

    unscaled = True
