"""One feature: the data, the current line or curve, its errors and the best fit."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.formulas.terms import letter
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import LEFT, RIGHT
from descent_lab.gui.plots.drawing.polylines import with_gaps
from descent_lab.gui.plots.drawing.screen import Screen
from descent_lab.gui.plots.fits.density import density_image
from descent_lab.gui.plots.fits.equation_card import EquationCard
from descent_lab.gui.plots.fits.line_as_classifier import (
    draw_classes,
    draw_regions,
    is_read_as_classes,
)
from descent_lab.gui.plots.fits.rows_plot import (
    EDITING,
    RowsPlot,
    dot_size,
    feature_axis,
    parts_of,
    preview_name,
    some_rows,
)
from descent_lab.gui.plots.mouse import Dragger
from descent_lab.gui.plots.plot import GRAB_PIXELS, padded
from descent_lab.gui.theme import Theme, mix

MOST_DOTS = 3000
MOST_RESIDUALS = 300
_MOST_WHILE_PANNING = 150_000  # rows
_MOST_ON_TOP = 150  # dots; more go behind the lines, where they need not be painted again
_HANDLES = (0.2, 0.8)  # across the view
_MOST_EARLIER = 5
_ROUND_STEPS = np.outer(10 ** np.arange(9), [1, 2, 5]).ravel()


class DataPlot(RowsPlot):
    """The rows as dots, and the model through them."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._card = EquationCard()

    def describe(self, snapshot: Snapshot) -> None:
        fit, data, note = snapshot.fit, snapshot.fit.data, ""
        if self.can_edit:
            note = EDITING
        elif is_read_as_classes(snapshot):
            note = "mistakes are ringed"
        elif snapshot.plan.batches:
            note = "the next batch is ringed"
        elif fit.rows > MOST_DOTS:
            note = f"{fit.rows:,} rows, shaded by density"
        if data.validation:
            note = " · ".join(filter(None, [note, "hollow points are held out"]))
        x = feature_axis(data.x_columns[0], "x", data.is_indicator[0])
        y = feature_axis(data.y_column, "y")
        self.name(f"Data and {'line' if fit.model.is_straight else 'curve'}", note, x, y)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        fit, data, screen = snapshot.fit, snapshot.fit.data, self.screen_map
        fresh = self.unzoom_for((data.table.name, data.x_names, data.y_name))
        room = screen.size[1], self.theme, snapshot.view.plain
        resized = self.is_new("height", room) and not self.editing
        if not (self.is_new("framed", data) or fresh or resized):
            return None
        extremes = [[(p.x.min(), p.y.min()), (p.x.max(), p.y.max())] for p in parts_of(data)]
        corners = np.array([np.min(extremes, axis=(0, 1)), np.max(extremes, axis=(0, 1))])
        ends = corners[:, :1]
        if not (fresh or resized) and Screen(self.box, screen.rect).inside(corners).all():
            return None
        # Show the starting line too, unless that would squash the data.
        spread = 2 * (np.ptp(corners[:, 1]) or abs(corners[0, 1]))
        line = fit.predict(ends, snapshot.plan.start)
        near = (line > corners[0, 1] - spread) & (line < corners[1, 1] + spread)
        box = padded([*corners, *np.column_stack([ends, line])[near]], 0.1)
        if snapshot.view.plain:
            return box
        some = np.vstack([self.places(p, some_rows(len(p.y), MOST_DOTS)) for p in parts_of(data)])
        return self._card.make_room(box, some, screen.size, self.theme, fit.size)

    def _fitted(self, fit: Fit, point: Floats) -> Floats:
        screen = self.screen_map
        x = np.linspace(screen.low[0], screen.high[0], 2 if fit.model.is_straight else 400)
        y = fit.predict(x[:, None], point)
        if len(x) == 2 and y[0] != y[1]:
            # Cut a steep line to the view, so that it crosses at the right place.
            reach = np.clip(y, *screen.heights(0.5))
            x, y = x[0] + (reach - y[0]) / (y[1] - y[0]) * (x[1] - x[0]), reach
        elif len(x) > 2:
            y = self._broken(y)
        return np.column_stack([x, y])

    def _broken(self, y: Floats) -> Floats:
        """With a gap where a curve is undefined, or leaps through a pole."""
        low, high = self.screen_map.heights(0)
        y = np.where(np.isfinite(y), y, np.nan)
        rises = np.diff(y)
        against = (rises[1:-1] * rises[:-2] < 0) & (rises[1:-1] * rises[2:] < 0)
        leaps = 1 + np.flatnonzero(against & (np.abs(rises[1:-1]) > (high - low) / 2))
        y[leaps + (np.abs(y[leaps + 1] - low) > np.abs(y[leaps] - low))] = np.nan  # the further end
        return np.asarray(np.clip(y, *self.screen_map.heights(50)))

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        return snapshot.fit.rows > _MOST_ON_TOP and (snapshot.fit.data, self.panning)

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        fit, theme = snapshot.fit, self.theme
        if fit.rows > MOST_DOTS:
            some = slice(None, None, fit.rows // _MOST_WHILE_PANNING + 1 if self.panning else 1)
            x, y = fit.data.x[some, 0], fit.data.y[some]
            image = density_image(canvas.screen, x, y, theme.secondary)
            canvas.image("density", image)
        elif fit.rows > _MOST_ON_TOP:
            colour, places = mix(theme.text, theme.card, 0.3), self.places(fit.data, slice(None))
            canvas.dots("data", places, colour, dot_size(fit.rows), outlined=False)
        if fit.rows > _MOST_ON_TOP:
            self._draw_held_out(canvas, fit)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, fit, point = self.theme, snapshot.fit, snapshot.trail.points[-1]
        colour, size = theme.run(snapshot.trail.colour), dot_size(fit.rows)
        if as_classes := is_read_as_classes(snapshot):
            draw_regions(canvas, snapshot)
        if (batch := snapshot.details.rows) is not None:
            lit = self.places(fit.data, batch[:MOST_RESIDUALS])
            canvas.dots("batch", lit, theme.gradient, size + 9, hollow=True, of="gradient")
            canvas.dots("batch dots", lit, theme.text, size, outlined=False)
        if not (snapshot.pins or fit.data.validation or as_classes or snapshot.view.plain):
            self._draw_earlier(canvas, snapshot, colour)
        self._draw_errors(canvas, snapshot)
        self._draw_other_lines(canvas, snapshot, colour)
        line = self._fitted(fit, point)
        crowded = fit.rows > _MOST_ON_TOP
        canvas.line("line", line, colour, 4, outlined=crowded, of="model")
        if as_classes:
            draw_classes(canvas, snapshot)
        elif not crowded:
            self._draw_held_out(canvas, fit)
            canvas.dots("data", self.places(fit.data, slice(None)), theme.text, size)
        if snapshot.step == 0 and fit.model.is_straight and not (self.for_export or fit.fixed):
            canvas.dots("handles", self._handles(fit, point), colour, 11, "square", hollow=True)
        if snapshot.row is not None:
            chosen = self.places(fit.data, np.array([snapshot.row]))
            canvas.dots("chosen", chosen, theme.wrong, size + 9, hollow=True)
            canvas.dots("chosen dot", chosen, theme.text, size)
        if not snapshot.view.plain:
            self._card.draw(canvas, snapshot, with_errors="residuals" in canvas.marks)
        what = "line" if fit.model.is_straight else "curve"
        if not len(known := line[~np.isnan(line[:, 1]), 1]):
            canvas.remark(f"The {what} is undefined here", below=True)
        elif (below := known.max() < self.box[0, 1]) or known.min() > self.box[1, 1]:
            canvas.remark(f"The {what} is {'below' if below else 'above'} the chart", below=True)

    def places(self, data: Dataset, rows: Ints | slice) -> Floats:
        return np.column_stack([data.x[rows, 0], data.y[rows]])

    def _draw_held_out(self, canvas: Canvas, fit: Fit) -> None:
        if held := fit.data.validation:
            places = self.places(held, some_rows(len(held.y), MOST_RESIDUALS))
            size = max(dot_size(fit.rows) - 1, 6)
            canvas.dots("held out", places, self.theme.text, size, hollow=True)

    def _end_of(self, curve: Floats, x: Floats) -> Floats | None:
        """The last place in view on a curve, of those at x."""
        places = np.column_stack(
            [x, np.interp(x, curve[:, 0], curve[:, 1], left=np.nan, right=np.nan)]
        )
        low, high = self.screen_map.heights(-0.03)
        places = places[(places[:, 1] > low) & (places[:, 1] < high)]
        return places[-1] if len(places) else None

    def _draw_earlier(self, canvas: Canvas, snapshot: Snapshot, colour: str) -> None:
        """The lines of the first steps and then of round ones, where they can be told apart."""
        fit, path, screen = snapshot.fit, snapshot.path, self.screen_map
        rows = np.searchsorted(path.numbers, [0, 3, 4, *_ROUND_STEPS])
        x = np.linspace(
            screen.low[0], screen.high[0] - 26 * self.theme.zoom * screen.per_pixel[0], 90
        )
        features, kept = x[:, None], [(snapshot.step, fit.predict(x[:, None], snapshot.point))]
        for row in sorted({*rows[rows < len(path) - 1].tolist()}):
            y = self._broken(fit.predict(features, path.points[row]))
            gaps = (np.fmax.reduce(np.abs(y - other)) for _, other in (kept[0], kept[-1]))
            if min(gaps) > 15 * self.theme.zoom * screen.per_pixel[1]:
                kept.append((int(path.numbers[row]), y))
            if len(kept) > 2 * _MOST_EARLIER:
                break
        earlier = kept[1:] if len(kept) <= _MOST_EARLIER + 1 else kept[1::2]
        for index, (step, y) in enumerate(earlier):
            curve, faded = np.column_stack([x, y]), 0.68 - 0.22 * (index + 1) / len(earlier)
            canvas.line(f"earlier {step}", curve, self.theme.faded(colour, faded), 1.8)
            if (end := self._end_of(curve, x)) is not None:
                text = canvas.words(f"{step:,}" if index else f"step {step:,}")
                canvas.label(f"earlier label {step}", end, text, RIGHT, 5)

    def _draw_other_lines(self, canvas: Canvas, snapshot: Snapshot, colour: str) -> None:
        theme, fit, screen = self.theme, snapshot.fit, self.screen_map
        x = np.linspace(screen.low[0], screen.high[0], 60)
        validation = None if snapshot.dragging or snapshot.view.plain else snapshot.validation
        best = None if snapshot.view.plain else snapshot.best
        if best is not None and not (validation and validation.has_risen):
            curve = self._fitted(fit, best)
            canvas.line("best", curve, theme.secondary, 1.4, dashed=True)
            text = canvas.words("best fit")
            for count, clear in (58, True), (44, True), (30, True), (16, True), (58, False):
                if (end := self._end_of(curve, x[:count])) is not None:
                    canvas.label("best label", end, text, (-0.5, -0.9), 6, clear=clear)
        if validation and validation.has_risen:
            curve = self._fitted(fit, validation.best_point)
            canvas.line("best validation", curve, theme.text, 2, dashed=True)
            if (end := self._end_of(curve, x[:40])) is not None:
                text = canvas.words(f"best, step {validation.best_step:,}", theme.text)
                canvas.label("best validation label", end, text, chip=True)
        if snapshot.preview and snapshot.preview.numbers[-1] > snapshot.step:
            curve = self._fitted(fit, snapshot.preview.points[-1])
            canvas.line("preview", curve, theme.faded(colour, 0.35), 3)
            if (end := self._end_of(curve, x[:30])) is not None:
                text = canvas.words(preview_name(snapshot), colour)
                canvas.label("preview label", end, text, chip=True)
        for index, pin in enumerate(snapshot.pins):
            curve, own = self._fitted(fit, pin.points[-1]), theme.run(pin.colour)
            canvas.line(f"pin {index}", curve, own, 2.4)
            if (end := self._end_of(curve, x[: -6 - 3 * index])) is not None:
                canvas.dots(f"pin head {index}", end, own, 10, theme.shape(pin.colour))
        if theirs := snapshot.student_now:
            canvas.line("student", curve := self._fitted(fit, theirs[0]), theme.wrong, 2.4)
            if (end := self._end_of(curve, x[:45])) is not None:
                canvas.label("student label", end, canvas.words(theirs[1], theme.wrong))
        if "next" in canvas.lit and (ahead := snapshot.next_point) is not None:
            canvas.line(
                "next", curve := self._fitted(fit, ahead), colour, 2, dashed=True, of="next"
            )
            if (end := self._end_of(curve, x[:50])) is not None:
                canvas.label("next label", end, canvas.words("next", colour), chip=True)

    def _draw_errors(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, fit, screen, batch = self.theme, snapshot.fit, self.screen_map, snapshot.details.rows
        many, asked = fit.rows > MOST_RESIDUALS, snapshot.phase or "loss" in canvas.lit
        if many and batch is None and not (asked or snapshot.view.squares):
            return
        rows = batch if batch is not None and (snapshot.phase or many) else fit.sample
        actual = self.places(fit.data, rows[:: -(-len(rows) // MOST_RESIDUALS)])
        heights = np.clip(fit.predict(actual[:, :1], snapshot.trail.points[-1]), *screen.heights(2))
        predicted = np.column_stack([actual[:, 0], heights])
        if fit.cost.is_squared and (snapshot.view.squares or snapshot.phase == "loss"):
            # True squares on the screen, so that areas compare as squared errors do.
            sides = np.abs(heights - actual[:, 1]) / screen.per_pixel[1] * screen.per_pixel[0]
            inward = np.outer(np.where(actual[:, 0] > screen.centre[0], -sides, sides), [1, 0])
            rings = np.stack([actual, predicted, predicted + inward, actual + inward], axis=1)
            anticlockwise = (heights > actual[:, 1]) == (inward[:, 0] < 0)
            rings[anticlockwise] = rings[anticlockwise, ::-1]  # or overlaps would cancel
            rings = rings[np.abs(actual[:, 0] - screen.centre[0]) < 1e4 * screen.per_pixel[0]]
            canvas.area(
                "squares", list(rings), theme.loss, opacity=0.14, edge=theme.loss, of="loss"
            )
        few, strokes = len(actual) <= 30, with_gaps(np.stack([actual, predicted], axis=1))
        ink = theme.loss if few else theme.faded(theme.loss, 0.35)
        canvas.line(
            "residuals", strokes, ink, 2.8 if few else 1.5 if len(actual) <= 80 else 1, of="loss"
        )
        if snapshot.phase == "predict":
            canvas.dots("predictions", predicted, theme.accent, 9 if few else 4, of="model")
        longest = np.nan_to_num(np.abs(heights - actual[:, 1])).argmax()
        if few and screen.apart(actual[longest], predicted[longest]) > 30:
            middle, e = (actual + predicted)[longest] / 2, typeset(letter("e").of("loss"), theme)
            canvas.label("error label", middle, e, LEFT, 7, of="loss")

    def _handles(self, fit: Fit, point: Floats) -> Floats:
        low, high = self.box[:, 0]
        x = low + (high - low) * np.array(_HANDLES[2 - fit.size :])
        return np.column_stack([x, fit.predict(x[:, None], point)])

    def cells(self, data: Dataset, place: Floats) -> dict[str, float]:
        return dict(zip((data.x_names[0], data.y_name), self.tidy(place).tolist(), strict=True))

    def grab_at(self, place: Floats) -> Dragger | None:
        assert self.snapshot
        fit, point = self.snapshot.fit, self.snapshot.point
        if dragger := super().grab_at(place):
            return dragger
        level = np.array([place[0], self.snapshot.view.threshold])
        if is_read_as_classes(self.snapshot) and self.is_near(place, level):
            return self._move_threshold
        if not fit.model.is_straight or fit.fixed:
            return None
        handles = self._handles(fit, point)
        start, end = self.screen_map.to_pixels(self._fitted(fit, point))
        along, offset = end - start, self.screen_map.to_pixels(place) - start
        if not abs(along[0] * offset[1] - along[1] * offset[0]) <= GRAB_PIXELS * np.hypot(*along):
            return None
        share = (place[0] - self.box[0, 0]) / np.ptp(self.box[:, 0])
        if fit.size == 1:
            return partial(self._turn_line, np.zeros(2), False)
        if 0.35 < share < 0.65:
            return partial(self._lift_line, float(self.snapshot.theta[1]))
        return partial(self._turn_line, handles[int(share < 0.5)], True)

    def _move_threshold(self, place: Floats, first: bool, last: bool) -> None:
        self.view_asked.emit({"threshold": min(max(round(float(place[1]), 2), 0.01), 0.99)})

    def _lift_line(self, slope: float, place: Floats, first: bool, last: bool) -> None:
        intercept = self.tidy(np.array([0, place[1] - slope * place[0]]))[1]
        self.dragged.emit({"start": (float(intercept), slope)}, first, last)

    def _turn_line(
        self, pivot: Floats, intercept: bool, place: Floats, first: bool, last: bool
    ) -> None:
        run = place[0] - pivot[0]
        slope = float(f"{(place[1] - pivot[1]) / (run or self.screen_map.per_pixel[0]):.4g}")
        if intercept:
            self._lift_line(slope, pivot, first, last)
        else:
            self.dragged.emit({"start": (slope,)}, first, last)
