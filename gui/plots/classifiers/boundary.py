"""A classifier of two features or more: the probabilities over their plane, and the boundary."""

from functools import lru_cache

import numpy as np
from PySide6.QtGui import QPainter

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.formulas.display import symbol
from descent_lab.engine.formulas.terms import joined, letter, numeral
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box, below, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.classifiers.classes import MOST_DOTS, ClassesPlot
from descent_lab.gui.plots.classifiers.field import Field
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.legend import flowed, line_key
from descent_lab.gui.plots.drawing.marks import Line
from descent_lab.gui.plots.drawing.text import BESIDE_WORDS, words
from descent_lab.gui.plots.fits.rows_plot import (
    THIN,
    compared_fits,
    feature_axis,
    is_previewing,
    preview_name,
    some_rows,
)
from descent_lab.gui.plots.progress.loss import short_names
from descent_lab.gui.theme import SEMIBOLD, Theme

_CORNERS = np.array([(1, 1), (1, 0), (0, 1), (0, 0)])
_FEW_CLASSES, _MOST_IN_A_CORNER = 5, 2
_LEAST_FOR_A_KEY, _KEYS_SIZE = (250, 170), (178, 78)  # pixels


def _boundary(field: Field, point: bytes, threshold: float) -> Floats:
    return field.boundary(field.scores(np.frombuffer(point)), threshold)


def _most_telling(data: Dataset) -> list[int]:
    """The two features whose classes' means differ most, for their spread. Those with only a
    few values, whose points would hide each other, come last.
    """
    rows = some_rows(len(data.y), MOST_DOTS)
    x, y = data.x[rows] - data.x[rows].mean(axis=0), data.y[rows]
    between = sum(x[y == each].sum(axis=0) ** 2 / (y == each).sum() for each in np.unique(y))
    with np.errstate(all="ignore"):
        shares = np.nan_to_num(between / (x * x).sum(axis=0), nan=-2)
    shares -= [len(np.unique(values)) <= 5 for values in x.T]
    return sorted(np.argsort(-shares, stable=True)[:2].tolist())


class BoundaryPlot(ClassesPlot):
    """With more than two features, the others are held at their means."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.features, self._corner = [0, 1], [1.0, 1.0]
        self._line_keys: list[Box] = []
        self._footer = Box(0), 0  # the keys, if they are under the plot, and their height
        self._still_boundary = lru_cache(16)(_boundary)

    def _prepare(self, snapshot: Snapshot) -> None:
        data = snapshot.fit.data
        if self.is_new("rows", data):
            self._still_boundary.cache_clear()  # or it would keep earlier tables in memory
        if self.is_new("columns", data.x_names):
            self.features = _most_telling(data)
        super()._prepare(snapshot)
        if self.legend and self.footer_height != (needed := self.legend.height + self._footer[1]):
            self.footer_height = needed
            super()._prepare(snapshot)

    def reframe(self) -> None:
        columns = self._keys.get("columns")  # the choice of features is no part of a zoom
        super().reframe()
        self._keys["columns"] = columns

    def places(self, data: Dataset, rows: Ints | slice) -> Floats:
        return np.asarray(data.x[rows][:, self.features])

    def cells(self, data: Dataset, place: Floats) -> dict[str, float]:
        names = (data.x_names[index] for index in self.features)
        return dict(zip(names, self.tidy(place).tolist(), strict=True))

    def frame(self, snapshot: Snapshot) -> Floats | None:
        data, size = snapshot.fit.data, self.screen_map.size
        resized = self.is_new("size", (*size, self.theme)) and not self.editing
        if (box := self.framed(data, resized)) is None or not self._has_keys:
            return box
        # Make the box taller at one end, if no corner is clear of points for the keys.
        width, height = np.multiply(_KEYS_SIZE, self.theme.zoom) / size
        x, y = ((self.all_places(data) - box[0]) / (box[1] - box[0])).T
        reaches = [
            np.max((1 - y if bottom else y)[np.abs(x - right) < width], initial=0)
            for right, bottom in _CORNERS
        ]
        end = 1 - _CORNERS[np.argmin(reaches), 1]
        stretch = np.clip(min(reaches) / max(1 - height, 0.1), 1, 1.25)
        box[end, 1] = box[1 - end, 1] + stretch * (box[end, 1] - box[1 - end, 1])
        return box

    @property
    def _has_keys(self) -> bool:
        return bool((self.screen_map.size > np.multiply(_LEAST_FOR_A_KEY, self.theme.zoom)).all())

    def describe(self, snapshot: Snapshot) -> None:
        data, notes = snapshot.fit.data, self.notes(snapshot)
        if others := len(data.x_names) - 2:
            held = "the other at its mean" if others == 1 else f"{others} others at their means"
            notes[self.can_edit : self.can_edit] = ["a slice", held]
        across, up = (
            feature_axis(data.x_columns[at], symbol(f"x{at + 1}"), data.is_indicator[at])
            for at in self.features
        )
        self.name("Decision boundary", " · ".join(notes), across, up)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        super().draw(canvas, snapshot)
        # No corner has room for more. The next step's comes and goes with the pointer.
        many = len(self._line_keys) - ("next" in canvas.marks) > _MOST_IN_A_CORNER
        if many or self._footer[1]:
            self._footer = flowed(self._line_keys if many else [], self.width(), self.theme)
            self._picture = None
        if self._line_keys and self._has_keys and not many:
            self._draw_keys(canvas, below([(0, key) for key in self._line_keys], 6))

    def paint_footer(self, painter: QPainter) -> None:
        super().paint_footer(painter)
        self._footer[0].paint(painter, 0, self.height() - self._footer[1] - 8)

    def draw_lines(self, canvas: Canvas, snapshot: Snapshot, scores: Floats) -> None:
        theme, field, threshold = self.theme, self.field(snapshot), snapshot.view.threshold
        colour = theme.run(snapshot.trail.colour)
        keys, few = [], len(scores) <= _FEW_CLASSES

        def other(name: str, point: Floats, text: str, ink: str, width: float = THIN) -> None:
            line, dashed = self._still_boundary(field, point.tobytes(), threshold), width < 2
            canvas.line(name, line, ink, width, dashed=dashed)
            text_box = words(text, theme, ink, SEMIBOLD, room=0.4 * canvas.screen.size[0])
            keys.append(beside([line_key(ink, width, dashed, theme), text_box]))

        names = short_names([trail.name for trail in (snapshot.trail, *snapshot.pins)])
        for index, pin in enumerate(snapshot.pins):
            other(f"pin {index}", pin.points[-1], names[index + 1], theme.run(pin.colour), 2.2)
        for compared in compared_fits(snapshot, canvas, theme, 2.2):
            other(*compared)
        line = field.boundary(scores, threshold)
        canvas.line("boundary", line, colour, 3.6 if few else 2.2, of="model")
        validation = None if snapshot.dragging else snapshot.validation
        if validation and validation.has_risen and not snapshot.racers:
            text = f"best, step {validation.best_step:,}"
            other("best validation", validation.best_point, text, theme.text)
        elif not (validation and snapshot.step) and few and (best := snapshot.best) is not None:
            other("best", best, "best fit", theme.secondary)
        now = preview_name(snapshot) if is_previewing(snapshot) else "now"
        now = names[0] if snapshot.pins else now
        level = threshold if len(scores) == 1 and not snapshot.pins else None
        if np.isfinite(line).any():
            if keys or level or now != "now":
                keys.insert(0, self._own_key(now, colour, level))
        else:
            keys.insert(
                0, canvas.words("no boundary in view" if scores.any() else "no boundary yet")
            )
        self._line_keys = keys

    def _own_key(self, name: str, colour: str, threshold: float | None) -> Box:
        theme, room = self.theme, 0.4 * self.screen_map.size[0]
        parts = [line_key(colour, 3.2, False, theme)]
        if threshold is None:
            return beside([*parts, words(name, theme, colour, SEMIBOLD, room=room)])
        level = joined("=", letter("p"), numeral(f"{threshold:g}"))
        parts += [words(f"{name}, ", theme, colour, SEMIBOLD, room=room)]
        return beside([*parts, typeset(level, theme, BESIDE_WORDS, colour)])

    def _draw_keys(self, canvas: Canvas, keys: Box) -> None:
        """In the corner that hides least. It stays there from step to step."""
        screen = canvas.screen
        key = screen.key, round(keys.height / 10), *self.features
        if not self.panning and self.is_new("corner", key):
            # A point counts for far more than a stretch of line.
            marks = (mark.footprint for mark in canvas.marks.values() if isinstance(mark, Line))
            covered = np.vstack([*[self._points.footprint] * 5, *marks])
            self._corner = canvas.clearest(keys, _CORNERS, covered)
        canvas.card("keys", keys, self._corner)
