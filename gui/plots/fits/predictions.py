"""Several features: predicted against actual. A perfect fit lies on the diagonal."""

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.polylines import with_gaps
from descent_lab.gui.plots.fits.data import MOST_RESIDUALS
from descent_lab.gui.plots.fits.equation_card import EquationCard
from descent_lab.gui.plots.fits.rows_plot import dot_size, parts_of, some_rows
from descent_lab.gui.plots.plot import Plot, padded
from descent_lab.gui.theme import Theme

_MOST_IN_EQUATION = 8  # terms; the first few of any more would say little


class PredictionsPlot(Plot):
    """Each row's prediction against its y."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._card = EquationCard()

    def describe(self, snapshot: Snapshot) -> None:
        fit, count = snapshot.fit, len(snapshot.fit.sample)
        name = "" if fit.data.y_name == "y" else f" {fit.data.y_name}"
        note = f"{count} rows, the worst included" if count < fit.rows else "against actual"
        note += " · hollow points are held out" if fit.data.validation else ""
        self.name("Predictions", note, Axis(f"actual{name}", "y"), Axis(f"predicted{name}", "ŷ"))

    def frame(self, snapshot: Snapshot) -> Floats | None:
        fit, size = snapshot.fit, self.screen_map.size
        self.unzoom_for(fit.data)
        if not self.is_new("framed", (fit.data, size[1], self.theme)):
            return None
        parts = parts_of(fit.data)
        low, high = min(part.y.min() for part in parts), max(part.y.max() for part in parts)
        first = self._places(snapshot, fit.sample, snapshot.plan.start)[:, 1]
        first = np.clip(first, low - (high - low), high + (high - low))
        corners = np.array([(low, low), (high, high), (low, first.min()), (low, first.max())])
        if fit.size > _MOST_IN_EQUATION:
            return padded(corners)
        whole_width = np.array([(low, high), (high, high)])
        return self._card.make_room(padded(corners), whole_width, size, self.theme, fit.size)

    @staticmethod
    def _places(snapshot: Snapshot, rows: Ints, point: Floats) -> Floats:
        fit = snapshot.fit
        return np.column_stack([fit.data.y[rows], fit.predict(fit.data.x[rows], point)])

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, rows, point = self.theme, snapshot.fit.sample, snapshot.trail.points[-1]
        size, places = dot_size(len(rows)), self._places(snapshot, rows, point)
        if len(rows) <= 60 or "loss" in canvas.lit:
            some = places[:: -(-len(rows) // MOST_RESIDUALS)]
            errors = with_gaps(np.stack([some, some[:, [0, 0]]], axis=1))
            canvas.line("residuals", errors, theme.loss, 1.6, of="loss")
        diagonal = np.repeat(self.box[:, :1], 2, axis=1)
        canvas.line("diagonal", diagonal, theme.text, 1.3, dashed=True)
        near_end = diagonal[0] + 0.93 * (diagonal[1] - diagonal[0])
        canvas.label("diagonal label", near_end, canvas.words("perfect fit"), (-0.7, -0.7), 6)
        for index, pin in enumerate(snapshot.pins):
            theirs = self._places(snapshot, rows[:: -(-len(rows) // 100)], pin.points[-1])
            colour, shape = theme.run(pin.colour), theme.shape(pin.colour)
            canvas.dots(f"pin {index}", theirs, colour, min(size, 6), shape, outlined=False)
        if (batch := snapshot.details.rows) is not None:
            lit = self._places(snapshot, batch[:MOST_RESIDUALS], point)
            canvas.dots("batch", lit, theme.gradient, size + 9, hollow=True, of="gradient")
        colour, shape = theme.run(snapshot.trail.colour), theme.shape(snapshot.trail.colour)
        if held := snapshot.fit.data.validation:
            some_held = some_rows(len(held.y), MOST_RESIDUALS // 2)
            theirs = np.column_stack(
                [held.y[some_held], snapshot.fit.predict(held.x[some_held], point)]
            )
            canvas.dots("held out", theirs, colour, max(size - 1, 6), shape, hollow=True)
        canvas.dots("predictions", places, colour, size, shape, outlined=size > 6, of="model")
        if snapshot.row is not None:
            chosen = self._places(snapshot, np.array([snapshot.row]), point)
            canvas.dots("chosen", chosen, theme.wrong, size + 9, hollow=True)
            canvas.dots("chosen dot", chosen, colour, size, shape)
        if snapshot.problem.size <= _MOST_IN_EQUATION:
            self._card.draw(canvas, snapshot, with_errors=False)
        if not self.screen_map.inside(places).any():
            canvas.remark("The predictions are off the chart", below=True)
