"""What a classifier's plots share: its field, its points, its legend and its threshold."""

from collections.abc import Hashable, Mapping
from itertools import product

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.problems.classifier import Classifier
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.classifiers.field import Field
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.layer import Layer
from descent_lab.gui.plots.drawing.legend import ClassLegend
from descent_lab.gui.plots.drawing.marks import Mark
from descent_lab.gui.plots.drawing.screen import Screen
from descent_lab.gui.plots.fits.rows_plot import EDITING, RowsPlot, parts_of, shown_point, some_rows
from descent_lab.gui.plots.plot import Plot, padded
from descent_lab.gui.theme import CLASS_SHAPES, Theme

MOST_DOTS = 2000
_MOST_RINGS = 300
_MOST_ON_TOP = 400  # points; more would hide the lines, and so go beneath them


def classifier_of(snapshot: Snapshot) -> Classifier:
    assert snapshot.fit.classifier
    return snapshot.fit.classifier


class ClassesPlot(RowsPlot):
    """Each class's points, over the shading of the class that is likeliest."""

    threshold_chosen = Signal(float)
    class_chosen = Signal()
    grid = ""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.features = [0]  # those on the axes
        self.adding = 0  # the class of the next point that is clicked in
        self.legend: ClassLegend | None = None
        self._held, self._rows, self._sliding = np.empty(0), 0, False

    def _prepare(self, snapshot: Snapshot) -> None:
        data = snapshot.fit.data
        if self.is_new("data", data):
            self._held = data.x.mean(axis=0)
            self._rows = sum(len(part.y) for part in parts_of(data))
            self.adding = min(self.adding, len(data.classes) - 1)
        made_from = data.classes, data.validation is not None, self.width(), self.theme
        if self.is_new("legend", made_from):
            self.legend = ClassLegend(*made_from)
            self.footer_height = self.legend.height
        super()._prepare(snapshot)

    def notes(self, snapshot: Snapshot) -> list[str]:
        """For the subtitle."""
        notes = [EDITING] if self.can_edit else []
        if self._rows > MOST_DOTS:
            notes.append(f"{MOST_DOTS:,} of {self._rows:,} rows")
        if snapshot.plan.batches:
            notes.append("the next batch is ringed")
        elif snapshot.view.tab == "mistakes":
            notes.append("mistakes are ringed")
        return notes

    def drawn_rows(self, data: Dataset) -> Ints:
        return some_rows(len(data.y), round(MOST_DOTS * len(data.y) / self._rows))

    def all_places(self, data: Dataset) -> Floats:
        return np.vstack([self.places(part, self.drawn_rows(part)) for part in parts_of(data)])

    def rows_near(self, data: Dataset, place: Floats) -> Ints:
        return self.drawn_rows(data)

    def new_cells(self, data: Dataset, place: Floats) -> Mapping[str, float | str]:
        """A feature that is not on show gets the value that the slice holds it at."""
        held = dict(zip(data.x_names, (float(f"{v:.6g}") for v in self._held), strict=True))
        return {**held, **self.cells(data, place), data.y_name: data.classes[self.adding]}

    def framed(self, data: Dataset, resized: bool = False) -> Floats | None:
        """The box round the points, or None while the one on show still holds them."""
        fresh = self.unzoom_for((data.table.name, data.x_names, data.y_name, *self.features))
        if not (self.is_new("framed", data) or fresh or resized):
            return None
        places = self.all_places(data)
        if not (fresh or resized) and Screen(self.box, self.screen_map.rect).inside(places).all():
            return None
        return padded(places, 0.09)

    def field(self, snapshot: Snapshot) -> Field:
        fit, screen = snapshot.fit, self.screen_map
        if self.is_new("field", (fit.model, screen.key, *self.features)):
            self._field = Field(fit.model, len(fit.data.classes), screen, self.features, self._held)
        return self._field

    def draw_lines(self, canvas: Canvas, snapshot: Snapshot, scores: Floats) -> None:
        raise NotImplementedError

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        field = self.field(snapshot)
        scores = field.scores(shown_point(snapshot))
        canvas.add("field", field.picture(scores, self.theme))
        if self._rows > _MOST_ON_TOP:
            self._draw_points(canvas, snapshot)
        self.draw_lines(canvas, snapshot, scores)
        if self._rows <= _MOST_ON_TOP:
            self._draw_points(canvas, snapshot)

    def _draw_points(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, data, size = self.theme, snapshot.fit.data, self._dot_size
        if (batch := snapshot.details.rows) is None and snapshot.view.tab == "mistakes":
            canvas.dots("mistakes", self._mistakes(snapshot), theme.wrong, size + 8, hollow=True)
        if self.is_new("points", (data, canvas.screen.key, theme, *self.features)):
            self._points = Layer(Canvas(canvas.screen, theme))
            # In a crowd the classes take turns, or the last would seem the commonest.
            turns = 10 if self._rows > _MOST_ON_TOP else 1
            for turn, part in product(range(turns), parts_of(data)):
                name = f"{'class' if part is data else 'held out'}{f' {turn}:' * bool(turn)}"
                some = self.drawn_rows(part)[turn::turns]
                self._draw_rows(self._points.canvas, name, part, some, hollow=part is not data)
        canvas.add("points", self._points)
        chosen = None if snapshot.row is None else np.array([snapshot.row])
        for name, rows, ink in (("batch", batch, theme.gradient), ("chosen", chosen, theme.text)):
            if rows is not None:
                places, of = self.places(data, rows[:_MOST_RINGS]), "gradient" * (rows is batch)
                canvas.dots(name, places, ink, size + 9, hollow=True, of=of)
                self._draw_rows(canvas, f"{name} of class", data, rows[:_MOST_RINGS])

    @property
    def _dot_size(self) -> float:
        rows = self._rows
        return 10.5 if rows <= 150 else 8.5 if rows <= 400 else 6.5 if rows <= 1000 else 5

    def _draw_rows(
        self, canvas: Canvas, name: str, data: Dataset, rows: Ints, hollow: bool = False
    ) -> None:
        size = self._dot_size
        for index in np.unique(data.y[rows]).astype(int).tolist():
            canvas.dots(
                f"{name} {index}",
                self.places(data, rows[data.y[rows] == index]),
                self.theme.class_ink(index),
                size - hollow,
                CLASS_SHAPES[index],
                hollow=hollow,
                outlined=size > 6,
            )

    def _mistakes(self, snapshot: Snapshot) -> Floats:
        fit, point, wrong = classifier_of(snapshot), shown_point(snapshot), []
        for part in parts_of(fit.data):
            rows = self.drawn_rows(part)
            chosen = fit.choices(part.x[rows], point, snapshot.view.threshold)
            wrong.append(self.places(part, rows[chosen != part.y[rows]]))
        return np.vstack(wrong)

    @property
    def marks(self) -> dict[str, Mark]:
        return super().marks | self._points.canvas.marks

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        return self.legend, snapshot.view.threshold, self.can_edit and self.adding + 1

    def paint_footer(self, painter: QPainter) -> None:
        if self.legend and self.snapshot:
            painter.save()
            painter.translate(0, self.height() - self.footer_height)
            chosen = self.adding if self.can_edit else None
            self.legend.paint(painter, self.snapshot.view.threshold, chosen)
            painter.restore()

    def add_to(self, index: int) -> None:
        self.adding = index
        self.class_chosen.emit()
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        spot = event.position() - QPointF(0, self.height() - self.footer_height)
        if not (self.legend and self.snapshot and event.button() == Qt.MouseButton.LeftButton):
            super().mousePressEvent(event)
        elif len(self.legend.keys) == 2 and self.legend.scale.adjusted(-6, -6, 6, 6).contains(spot):
            self._sliding = True
            self.mouseMoveEvent(event)
        elif keys := [at for at, key in enumerate(self.legend.keys) if key.contains(spot)]:
            self.add_to(keys[0])
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._sliding and self.legend:
            share = (event.position().x() - self.legend.scale.left()) / self.legend.scale.width()
            self.threshold_chosen.emit(min(max(round(share, 2), 0.01), 0.99))
        else:
            super().mouseMoveEvent(event)

    def let_go(self) -> None:
        self._sliding = False
        super().let_go()

    def adopt_view(self, other: Plot) -> None:
        if isinstance(other, ClassesPlot):
            self.features = other.features
            self._keys["columns"] = other._keys.get("columns")
        super().adopt_view(other)
