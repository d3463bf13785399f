"""One feature: the data, the current line or curve, its residuals and the best fit."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.edits import add_row, delete_rows, set_cells
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.axis import Scale
from descent_lab.gui.plots.density import density_image
from descent_lab.gui.plots.marks import brush, pen
from descent_lab.gui.plots.mouse import Dragger
from descent_lab.gui.plots.plot import GRAB_PIXELS, Plot, padded
from descent_lab.gui.theme import Theme, mix

MOST_DOTS = 3000
MOST_RESIDUALS = 300
_HANDLES = (0.2, 0.8)  # across the view


class DataPlot(Plot):
    row_chosen = Signal(object)

    def __init__(self, theme: Theme) -> None:
        self.editing = False
        super().__init__(theme)

    def frame(self, snapshot: Snapshot) -> Floats | None:
        problem = snapshot.fit
        data, shape = problem.data, "line" if problem.model.is_straight else "curve"
        scales: list[Scale] = [
            "date" if c.kind == "date" else "plain" for c in (data.x_columns[0], data.y_column)
        ]
        title = (
            "Click adds, drag moves, right-click deletes"
            if self.editing
            else f"Data and {shape}{' (best dashed)' * (snapshot.best is not None)}"
        )
        self.name(title, data.x_names[0], data.y_name, scales)
        fresh = self.is_new("columns", (data.table.name, data.x_names, data.y_name))
        self.zoomed &= not fresh
        if not self.is_new("framed", (data, *snapshot.plan.start_theta)) or snapshot.dragging:
            return None
        ends = np.array([[data.x.min()], [data.x.max()]])
        corners = np.column_stack([ends, [data.y.min(), data.y.max()]])
        if not fresh and all(map(self.screen_map.holds, corners)):
            return None
        # Show the starting line too, unless that would squash the data.
        spread = 2 * (np.ptp(corners[:, 1]) or abs(corners[0, 1]))
        line = problem.predict(ends, snapshot.plan.start)
        near = (line > corners[0, 1] - spread) & (line < corners[1, 1] + spread)
        return padded([*corners, *np.column_stack([ends, line])[near]])

    def _fitted(self, problem: Fit, point: Floats) -> Floats:
        screen = self.screen_map
        x = np.linspace(screen.low[0], screen.high[0], 2 if problem.model.is_straight else 300)
        y = problem.predict(x[:, None], point)
        if len(x) == 2 and y[0] != y[1]:
            # Cut a steep line to the view, so that it crosses at the right place.
            reach = np.clip(y, *screen.heights(0.5))
            x, y = x[0] + (reach - y[0]) / (y[1] - y[0]) * (x[1] - x[0]), reach
        return np.column_stack([x, y])

    def draw(self, snapshot: Snapshot) -> None:
        theme, problem, phase = self.theme, snapshot.fit, snapshot.phase
        colour, data = theme.run(snapshot.trail.colour), problem.data
        if problem.rows > MOST_DOTS:
            self._draw_density(problem)
        batch = snapshot.details.rows
        shown = batch if batch is not None and (phase or problem.rows > MOST_RESIDUALS) else None
        if shown is None and (problem.rows <= MOST_RESIDUALS or phase):
            shown = problem.sample
        if shown is not None:
            self._draw_residuals(snapshot, shown[:: -(-len(shown) // MOST_RESIDUALS)], colour)
        if batch is not None:
            self.dots("batch", self._places(problem, batch[:MOST_RESIDUALS]), theme.highlight, 20)
        if problem.rows <= MOST_DOTS and self.is_stale("data", data):
            size = 10 if problem.rows <= 50 else 7 if problem.rows <= 500 else 4
            self.dots("data", self._places(problem, slice(None)), theme.text, size)
            if problem.rows > 100:
                self.keep_as_picture("data")
        for index, pin in enumerate(snapshot.pins):
            self.line(
                f"pin {index}", self._fitted(problem, pin.points[-1]), theme.run(pin.colour), 2
            )
        if snapshot.student and np.isfinite(theirs := snapshot.student.points[-1]).all():
            self.line("student", self._fitted(problem, theirs), theme.wrong, 2)
        if phase == "update" and (ahead := snapshot.next_point) is not None:
            self.line("ghost glow", self._fitted(problem, ahead), theme.highlight, 10)
            self.line("ghost", self._fitted(problem, ahead), colour, 2, dashed=True)
        line = self._fitted(problem, snapshot.point)
        self.line("line", line, colour, 3.5)
        if (best := snapshot.best) is not None:
            self.line("best", self._fitted(problem, best), theme.loss, 2, dashed=True)
        if snapshot.step == 0 and problem.model.is_straight and not self.for_export:
            self.dots("handles", self._handles(problem, snapshot.point), colour, 13, symbol="s")
        if snapshot.row is not None:
            self.dots(
                "chosen",
                self._places(problem, np.array([snapshot.row])),
                theme.wrong,
                20,
                hollow=True,
            )
        if (line[:, 1] < self.box[0, 1]).all() or not (line[:, 1] <= self.box[1, 1]).any():
            self.remark(
                f"The line is {'below' if line[0, 1] < self.box[0, 1] else 'above'} the chart"
            )

    @staticmethod
    def _places(problem: Fit, rows: Ints | slice) -> Floats:
        return np.column_stack([problem.data.x[rows, 0], problem.data.y[rows]])

    def _draw_density(self, problem: Fit) -> None:
        if self.is_stale("density", problem.data):
            screen, image = self.screen_map, self.mark("density", pg.ImageItem)
            pixels = density_image(
                screen, problem.data.x[:, 0], problem.data.y, self.theme.secondary
            )
            image.setImage(pixels, autoLevels=False)
            image.setRect(screen.rect)

    def _draw_residuals(self, snapshot: Snapshot, rows: Ints, colour: str) -> None:
        theme, problem, phase = self.theme, snapshot.fit, snapshot.phase
        actual = self._places(problem, rows)
        heights = np.clip(
            problem.predict(actual[:, :1], snapshot.point), *self.screen_map.heights(2)
        )
        predicted = np.column_stack([actual[:, 0], heights])
        if snapshot.view.squares or phase == "loss":
            self._draw_squares(actual, predicted, theme.highlight if phase == "loss" else colour)
        strokes = np.stack([actual, predicted], axis=1)
        if phase == "errors":
            self.line("residual glow", strokes, theme.highlight, 8, separate=True)
        self.line("residuals", strokes, mix(colour, theme.card, 0.45), 1.5, separate=True)
        if phase == "predict":
            self.dots("predictions", predicted, theme.highlight, 20 if len(rows) < 50 else 10)

    def _draw_squares(self, actual: Floats, predicted: Floats, colour: str) -> None:
        """True squares on the screen, so that areas compare as squared errors do."""
        screen, path = self.screen_map, QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for x, y, _, top in np.hstack(
            [screen.to_pixels(actual), screen.to_pixels(predicted)]
        ).tolist():
            side = abs(top - y)
            if max(abs(x), abs(y)) < 1e5:
                path.addRect(QRectF(x - side if x > 0 else x, min(y, top), side, side))
        item = self.mark("squares", QGraphicsPathItem)
        item.setPen(pen(colour, 1, opacity=0.6))
        item.setBrush(brush(colour, 0.2))
        item.setPath(path)

    def _handles(self, problem: Fit, point: Floats) -> Floats:
        low, high = self.box[:, 0]
        x = low + (high - low) * np.array(_HANDLES[2 - problem.size :])
        return np.column_stack([x, problem.predict(x[:, None], point)])

    def _row_at(self, problem: Fit, place: Floats) -> int | None:
        reach = GRAB_PIXELS * self.screen_map.per_pixel[0]
        rows = np.flatnonzero(np.abs(problem.data.x[:, 0] - place[0]) <= reach)
        if not len(rows):
            return None
        gaps = np.hypot(*((self._places(problem, rows) - place) / self.screen_map.per_pixel).T)
        return int(rows[gaps.argmin()]) if gaps.min() <= GRAB_PIXELS else None

    def _cells(self, problem: Fit, place: Floats) -> dict[str, float]:
        names = problem.data.x_names[0], problem.data.y_name
        return dict(zip(names, self.tidy(place).tolist(), strict=True))

    def click(self, place: Floats, right: bool) -> None:
        assert self.snapshot
        problem = self.snapshot.fit
        data, row = problem.data, self._row_at(problem, place)
        if self.editing and right and row is not None:
            self.dragged.emit({"table": delete_rows(data.table, [int(data.rows[row])])}, True, True)
        elif self.editing and not right and row is None:
            self.dragged.emit(
                {"table": add_row(data.table, self._cells(problem, place))}, True, True
            )
        else:
            self.row_chosen.emit(row)

    def grab_at(self, place: Floats) -> Dragger | None:
        assert self.snapshot
        problem, point = self.snapshot.fit, self.snapshot.point
        if self.editing and (row := self._row_at(problem, place)) is not None:
            return partial(self._move_point, problem, int(problem.data.rows[row]))
        if not problem.model.is_straight:
            return None
        handles, (start, end) = (
            self._handles(problem, point),
            self.screen_map.to_pixels(self._fitted(problem, point)),
        )
        along, offset = end - start, self.screen_map.to_pixels(place) - start
        if not abs(along[0] * offset[1] - along[1] * offset[0]) <= GRAB_PIXELS * np.hypot(*along):
            return None
        share = (place[0] - self.box[0, 0]) / np.ptp(self.box[:, 0])
        if problem.size == 1:
            return partial(self._turn_line, np.zeros(2), False)
        if 0.35 < share < 0.65:
            return partial(self._lift_line, float(self.snapshot.theta[1]))
        return partial(self._turn_line, handles[int(share < 0.5)], True)

    def _move_point(self, problem: Fit, row: int, place: Floats, first: bool, last: bool) -> None:
        cells = self._cells(problem, np.clip(place, *self.box))
        self.dragged.emit({"table": set_cells(problem.data.table, row, cells)}, first, last)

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
