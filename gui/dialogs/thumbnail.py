"""A small picture of an experiment's run, with no axes."""

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.table import Table
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.first_steps import first_steps
from descent_lab.gui.plots.landscapes.ramp import ramp_colours
from descent_lab.gui.theme import Theme, mix

_MOST_STEPS, _BANDS = 400, 8


def _around(points: Floats, margin: float) -> Floats:
    """Rows (low, high)."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = margin * np.where(high > low, high - low, np.maximum(np.abs(high), 1))
    return np.array([low - room, high + room])


class _Sketch:
    """Draws in the units of a box."""

    def __init__(self, painter: QPainter, size: QSize, theme: Theme) -> None:
        self._painter, self._size, self.theme = painter, np.array(size.toTuple()), theme
        self.box = np.eye(2)
        self.radius = 3 + size.height() / 130  # of one point among many

    def _pixels(self, points: Floats) -> list[QPointF]:
        shares = np.clip(np.nan_to_num((points - self.box[0]) / np.ptp(self.box, axis=0)), -9, 9)
        return [QPointF(x, y) for x, y in (([0, 1] + shares * [1, -1]) * self._size).tolist()]

    def line(self, points: Floats, colour: str, width: float = 4) -> None:
        self._painter.setPen(QPen(QColor(colour), width, j=Qt.PenJoinStyle.RoundJoin))
        self._painter.drawPolyline(QPolygonF(self._pixels(points)))

    def dots(self, points: Floats, colour: str, radius: float = 6) -> None:
        self._painter.setPen(QPen(QColor(self.theme.card), 2))
        self._painter.setBrush(QColor(colour))
        for centre in self._pixels(points):
            self._painter.drawEllipse(centre, radius, radius)

    def classes(self, points: Floats, labels: Floats) -> None:
        for label in np.unique(labels):
            self.dots(points[labels == label], self.theme.class_ink(int(label)), self.radius)

    def path(self, points: Floats, colour: int) -> None:
        self.line(points, self.theme.card, 7)
        self.line(points, self.theme.run(colour))
        self.dots(points[[0, -1]], self.theme.run(colour), 7)

    def bands(self, losses: Floats) -> None:
        """For losses indexed [y, x], one for each pixel."""
        levels = np.nanquantile(losses[::4, ::4], (np.arange(1, _BANDS) / _BANDS) ** 2)
        colours = (255 * ramp_colours(self.theme, np.linspace(0, 1, _BANDS))).astype(np.uint8)
        pixels = colours[np.searchsorted(levels, losses[::-1])].tobytes()
        height, width = losses.shape
        image = QImage(pixels, width, height, 3 * width, QImage.Format.Format_RGB888)
        self._painter.drawImage(0, 0, image)


def _draw_data(sketch: _Sketch, fit: Fit, path: Floats, squares: bool) -> None:
    theme, x, y = sketch.theme, fit.data.x, fit.data.y
    if fit.classifier and x.shape[1] == 2:
        sketch.box = _around(x, 0.08)
        sketch.classes(x, y)
        return
    straight = x.shape[1] > 1  # then it is predicted against actual
    rows = np.column_stack([fit.predict(x, path[-1]) if straight else x[:, 0], y])
    sketch.box = box = _around(rows, 0.2)
    if straight:
        sketch.line(box[:, [0, 0]], theme.accent)
    else:
        along = np.linspace(box[0, 0], box[1, 0], 100)
        for place, point in enumerate(shown := path[:1] if squares else path[[0, 2, 6, 14, -1]]):
            colour = theme.accent if place == len(shown) - 1 else mix(theme.accent, theme.card, 0.6)
            sketch.line(np.column_stack([along, fit.predict(along[:, None], point)]), colour)
        for row, predicted in zip(rows, fit.predict(x, shown[-1]), strict=True):
            sketch.line(np.array([row, (row[0], predicted)]), theme.loss, 3)
    sketch.dots(rows, theme.text)


@np.errstate(all="ignore")
def points_thumbnail(table: Table, size: QSize, theme: Theme) -> QImage:
    """The first two columns. A third gives each point's class."""
    columns = [column.values for column in table.columns]
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill(QColor(theme.card))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        sketch, points = _Sketch(painter, size, theme), np.column_stack(columns[:2])
        sketch.box = _around(points, 0.08)
        if len(columns) > 2:
            sketch.classes(points, columns[2])
        else:
            sketch.dots(points, theme.text, sketch.radius)
    return image


@np.errstate(all="ignore")
def thumbnail(experiment: Experiment, size: QSize, theme: Theme) -> QImage:
    """The data where that is the point of it, and otherwise the paths on the loss."""
    paths = first_steps(experiment, _MOST_STEPS)
    plan, points = paths[experiment.colour].plan, paths[experiment.colour].points
    problem = plan.problem
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill(QColor(theme.card))
    bounds, best = np.array(plan.settings.bounds).T, problem.best(plan.start)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        sketch = _Sketch(painter, size, theme)
        if problem.fit and not experiment.pins and not experiment.view.log_steps:
            _draw_data(sketch, problem.fit, points, experiment.view.squares)
            return image
        box = (
            bounds
            if len(bounds)
            else _around(points if best is None else np.vstack([points, best]), 0.3)
        )
        x = np.linspace(box[0, 0], box[1, 0], size.width())
        if problem.size == 1:
            curve = np.column_stack([x, problem.losses(x[:, None])])
            sketch.box = _around(curve, 0.12)
            sketch.line(curve, theme.loss)
        else:
            sketch.box, y = box, np.linspace(box[0, 1], box[1, 1], size.height())
            sketch.bands(problem.slice_losses((0, 1), x, y, points[0]))
        for colour, path in paths.items():
            on_curve = np.column_stack([path.points[:, 0], path.loss])[:12]
            sketch.path(on_curve if problem.size == 1 else path.points, colour)
    return image
