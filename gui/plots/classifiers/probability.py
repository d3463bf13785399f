"""A classifier of one feature: the sigmoid, or each class's curve, over the points."""

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box
from descent_lab.gui.plots.classifiers.classes import ClassesPlot, classifier_of
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW, RIGHT
from descent_lab.gui.plots.drawing.legend import class_name
from descent_lab.gui.plots.drawing.polylines import with_gaps
from descent_lab.gui.plots.fits.rows_plot import (
    THIN,
    compared_fits,
    feature_axis,
    is_previewing,
    preview_name,
    shown_point,
)

_MOST_ERRORS, _MOST_LABELS = 80, 8
_LABEL_HEIGHTS = np.array([0.78, 0.22, 0.93, 0.07, 0.6, 0.4])  # on a curve, in order of choice


class ProbabilityPlot(ClassesPlot):
    """Two classes' points lie at 0 and 1. More classes each have a row below 0."""

    def places(self, data: Dataset, rows: Ints | slice) -> Floats:
        y, count = data.y[rows], len(data.classes)
        heights = y if count == 2 else -0.08 - y * min(0.08, 0.8 / count)
        return np.column_stack([data.x[rows, 0], heights])

    def cells(self, data: Dataset, place: Floats) -> dict[str, float]:
        return {data.x_names[0]: float(self.tidy(place)[0])}

    def click(self, place: Floats, right: bool) -> None:
        """Near a class's own row of points, a click adds to that class."""
        if self.snapshot and self.can_edit and not right:
            data = self.snapshot.fit.data
            heights = self.places(data, np.unique(data.y, return_index=True)[1])[:, 1]
            if (gaps := np.abs(heights - place[1])).min() < 0.2:
                self.add_to(int(gaps.argmin()))
        super().click(place, right)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        data = snapshot.fit.data
        if (box := self.framed(data, self.is_new("classes", len(data.classes)))) is not None:
            box[:, 1] = min(box[0, 1] - 0.04, -0.1), 1.1
        return box

    def describe(self, snapshot: Snapshot) -> None:
        data, notes = snapshot.fit.data, " · ".join(self.notes(snapshot))
        two = len(data.classes) == 2
        across = feature_axis(data.x_columns[0], "x", data.is_indicator[0])
        name = f"probability of {class_name(data.classes[1])}" if two else "probability"
        up = Axis(name, "p", "model", "probability")
        self.name("Data and sigmoid" if two else "Each class's probability", notes, across, up)

    def draw_lines(self, canvas: Canvas, snapshot: Snapshot, scores: Floats) -> None:
        theme, fit, field = self.theme, classifier_of(snapshot), self.field(snapshot)
        point, x = shown_point(snapshot), field.x
        colour = theme.run(snapshot.trail.colour)
        line = field.boundary(scores, snapshot.view.threshold)
        canvas.line("boundary", line, colour, 1.5, of="model")
        if len(scores) == 1:
            self._draw_sigmoids(canvas, snapshot, x)
        else:
            for index, chances in enumerate(fit.probabilities(x[:, None], point).T):
                curve, ink = np.column_stack([x, chances]), theme.class_ink(index)
                canvas.line(f"curve {index}", curve, ink, 3 if len(scores) < 8 else 2, of="model")
                if len(scores) <= _MOST_LABELS and np.ptp(chances) > 0.02:
                    peak = curve[20:-20][chances[20:-20].argmax()] if len(x) > 40 else curve[0]
                    name = canvas.words(class_name(fit.data.classes[index]), ink)
                    canvas.label(f"name {index}", peak, name, ABOVE, 7)

    def _draw_sigmoids(self, canvas: Canvas, snapshot: Snapshot, x: Floats) -> None:
        theme, fit, screen, point = self.theme, snapshot.fit, canvas.screen, shown_point(snapshot)
        colour, threshold = theme.run(snapshot.trail.colour), snapshot.view.threshold

        def curve(name: str, at: Floats, text: str, ink: str, width: float = THIN) -> None:
            line = np.column_stack([x, fit.predict(x[:, None], at)])
            own = "model" if name == "line" else ""
            canvas.line(name, line, ink, width, dashed=width < 2, of=own)
            if text:
                gaps = np.nan_to_num(np.abs(line[1:-1, 1:] - _LABEL_HEIGHTS), nan=1)
                label(name, line[1:-1][gaps.argmin(axis=0)], canvas.words(text, ink), RIGHT)

        def label(name: str, places: Floats, text: Box, side: tuple[float, float]) -> None:
            """Clear of the errors if it can be, and otherwise on a chip that hides them."""
            for place in places:
                canvas.label(f"{name} label", place, text, side, 6, clear=True)
            canvas.label(f"{name} label", places[0], text, side, 6, chip=True)

        canvas.rule("threshold", 1, threshold, theme.border)
        ends = np.array([(screen.high[0], threshold), (screen.low[0], threshold)])
        label("threshold", ends, canvas.words(f"threshold {threshold:g}"), BELOW)
        if fit.rows <= _MOST_ERRORS or "loss" in canvas.lit:
            actual = self.places(fit.data, self.drawn_rows(fit.data)[:300])
            predicted = np.column_stack([actual[:, 0], fit.predict(actual[:, :1], point)])
            strokes = with_gaps(np.stack([actual, predicted], axis=1))
            canvas.line("residuals", strokes, theme.loss, 1.8 if fit.rows <= 30 else 1.1, of="loss")
        for index, pin in enumerate(snapshot.pins):
            curve(f"pin {index}", pin.points[-1], "", theme.run(pin.colour), 2.4)
        for compared in compared_fits(snapshot, canvas, theme, 2.4):
            curve(*compared)
        curve("line", point, preview_name(snapshot) if is_previewing(snapshot) else "", colour, 4)
        validation = None if snapshot.dragging else snapshot.validation
        if validation and validation.has_risen:
            name = f"best, step {validation.best_step:,}"
            curve("best validation", validation.best_point, name, theme.text)
        elif (best := snapshot.best) is not None:
            curve("best", best, "best fit", theme.secondary)
