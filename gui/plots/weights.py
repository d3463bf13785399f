"""A bar for each parameter, in the units that run and that a penalty acts on."""

import re
from collections.abc import Hashable
from itertools import count

import numpy as np
from PySide6.QtCore import Qt, Signal

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.terms import letter, numeral, row
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.axis import Axis
from descent_lab.gui.plots.canvas import Canvas
from descent_lab.gui.plots.legend import class_key
from descent_lab.gui.plots.marks import Blocks
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.rows_plot import is_previewing, preview_name, shown_point
from descent_lab.gui.plots.text import BESIDE_WORDS, number, rounded, words
from descent_lab.gui.theme import MEDIUM, TICK, mix

_MARGIN, _WIDEST_SLOT, _WIDEST_BAR = 12, 110, 26
_LEAST_BAR = 2  # pixels, so that a small weight never looks like none


def _short(value: float) -> str:
    return rounded(value, 2) if not 10 <= abs(value) < 1e4 else show(round(value))


class WeightsPlot(Plot):
    """An exact zero is a ring on the axis. An intercept that would dwarf the rest is cut short."""

    parameter_chosen = Signal(int)
    has_axes, grid, has_readout = False, "", True

    _reach = _before = 0.0  # the size of weight that fills the height

    def look_at(self, box: Floats) -> None:
        """There is nothing to pan or zoom."""

    def frame(self, snapshot: Snapshot) -> Floats | None:
        """The scale suits the whole run, as far as that is known, and holds while it serves."""
        history, fit = snapshot.history, snapshot.fit
        if self.is_new("run", history):
            ahead = history.path(history.last)
            self._reach = self._largest(snapshot, ahead.points[ahead.loss <= ahead.loss[0]])
            if self.is_new("fit", (fit.model.names, fit.data.y_name, fit.model.scale)):
                self._before = 0.0
            self._reach = max(self._reach, self._before if snapshot.preview else 0.0)
        self._before = self._reach
        return None

    @staticmethod
    def _largest(snapshot: Snapshot, points: Floats) -> float:
        sizes = np.abs(np.nan_to_num(points)).reshape(-1, snapshot.problem.size).max(axis=0)
        weights = float(sizes[snapshot.fit.model.is_weight].max(initial=0))
        return min(float(sizes.max()), 1.3 * weights) or float(sizes.max())

    def describe(self, snapshot: Snapshot) -> None:
        fit, point = snapshot.fit, shown_point(snapshot)
        notes = [preview_name(snapshot)] if is_previewing(snapshot) else []
        if fit.lasso:
            weights = point[fit.model.is_weight]
            notes.append(f"{np.count_nonzero(weights == 0)} of {len(weights)} are exactly 0")
        if fit.scaled:
            notes.append("decorrelated" if fit.model.scale == "whiten" else "scaled")
        if not self.for_export:
            notes.append("click one to follow its maths")
        self.name("Weights", " · ".join(notes), Axis(), Axis())

    def _slot(self, size: int) -> tuple[float, float]:
        """The left of the first, and the width of each."""
        width = min(max(self.width() - 2 * _MARGIN, 1) / size, _WIDEST_SLOT * self.theme.zoom)
        return (self.width() - size * width) / 2, width

    def spot_of(self, index: int) -> Floats:
        """The middle of a parameter's column, in pixels."""
        assert self.snapshot
        left, width = self._slot(self.snapshot.problem.size)
        return np.array([left + (index + 0.5) * width, self.height() / 2])

    def _index_at(self, spot: Floats | None) -> int | None:
        if spot is None or not self.snapshot:
            return None
        left, width = self._slot(size := self.snapshot.problem.size)
        return index if 0 <= (index := int((spot[0] - left) // width)) < size else None

    def click(self, place: Floats, right: bool) -> None:
        if not right and (index := self._index_at(self.screen_map.to_pixels(place))) is not None:
            self.parameter_chosen.emit(index)

    def hover(self) -> None:
        super().hover()
        if self._index_at(self.pointer) is not None:
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    @staticmethod
    def _groups(snapshot: Snapshot) -> int:
        """Three classes or more each have their own weights."""
        return classes if (classes := len(snapshot.fit.data.classes)) > 2 else 1

    def _term_labels(self, snapshot: Snapshot) -> tuple[list[Box], int]:
        """Columns' names if there is room, or else symbols; and how many share a label's room."""
        theme, fit, width = self.theme, snapshot.fit, self._slot(snapshot.problem.size)[1]
        model, terms = fit.model, fit.size // self._groups(snapshot)
        if model.tree:
            return [typeset(letter(name), theme, 19) for name in snapshot.symbols.point], 1
        plain = all(re.fullmatch(r"x_?\d*", name, re.IGNORECASE) for name in fit.data.x_names)
        if not plain and model.scale != "whiten":  # which mixes the columns
            prefix = len(fit.data.classes[0]) + 2 if terms < fit.size else 0
            names = [words(name[prefix:], theme, theme.text) for name in model.term_names[:terms]]
            for stride in (1, 2):
                if max(name.width for name in names) <= stride * width - 6:
                    return names, stride
        factors = [re.findall(r"x[^x′]*", factor) for factor in model.factors[:terms]]
        maths = [row(*map(letter, each)) if each else numeral("1") for each in factors]
        for stride in count(1):
            for size in (19, 16):
                boxes = [typeset(each, theme, size) for each in maths]
                if max(box.width for box in boxes) <= stride * width - 3:
                    return boxes, stride
        raise AssertionError

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        fit = snapshot.fit
        return fit.term_names, fit.model.scale, snapshot.followed, tuple(fit.fixed)

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, size, groups = self.theme, snapshot.problem.size, self._groups(snapshot)
        (left, width), (labels, stride) = self._slot(size), self._term_labels(snapshot)
        line, terms = theme.pixels(21), size // groups
        if stride > 2 and groups > 1:
            labels = []
        lines = (groups > 1) + bool(labels) * min(stride, 2)
        self._floor = self.height() - lines * line - 10
        if snapshot.followed is not None and snapshot.followed >= 0:
            rect = np.array([[left + snapshot.followed * width, 1, width, self.height() - 4]])
            canvas.add("followed", Blocks(rect, theme.accent_tint, min(7, width / 3), theme.accent))
        every = -(-stride // 2)
        for index in range(0, size if labels else 0, every):
            baseline = self._floor + (0.9 + (stride > 1) * (index // every % 2)) * line
            x = left + (index + 0.5) * width
            canvas.write(f"term {index}", labels[index % terms], x, baseline, 0.5)
        for group, name in enumerate(snapshot.fit.data.classes if groups > 1 else ()):
            room = terms * width - 22 * theme.zoom
            key = class_key(group, name if room > 12 else "", theme, room)
            x = left + (group + 0.5) * terms * width
            canvas.write(f"class {group}", key, x, self.height() - 0.45 * line, 0.5)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, fit, point = self.theme, snapshot.fit, np.nan_to_num(shown_point(snapshot))
        (left, width), groups = self._slot(fit.size), self._groups(snapshot)
        self._reach = max(self._reach, self._largest(snapshot, point))
        axis, x = round(self._floor / 2) + 2, left + (np.arange(fit.size) + 0.5) * width
        half, wide = max(self._floor / 2 - 3, 1), min(0.62 * width, _WIDEST_BAR * theme.zoom)
        shares = np.abs(point) / (self._reach or 1)
        heights = np.maximum(np.minimum(shares, 1) * half, _LEAST_BAR)
        rects = np.column_stack([x - wide / 2, axis - heights * (point > 0), 0 * x + wide, heights])
        ends = np.array([[left, axis], [left + fit.size * width, axis]], dtype=float)
        canvas.line("axis", canvas.screen.to_points(ends), theme.border, 1)
        own = np.arange(fit.size) * groups // fit.size
        for group in range(groups):
            ink = theme.class_ink(group) if groups > 1 else theme.run(snapshot.trail.colour)
            shown = (own == group) & (point != 0)
            canvas.add(f"bars {group}", Blocks(rects[shown & fit.is_free], ink), "model")
            held = Blocks(rects[shown & ~fit.is_free], mix(ink, theme.card, 0.8), 0, ink)
            canvas.add(f"held {group}", held)
        cuts = rects[shares > 1.001]
        cuts[:, 1], cuts[:, 3] = cuts[:, 1] + half / 2 - 1.5, 3
        canvas.add("cuts", Blocks(cuts, theme.card))
        zeros = canvas.screen.to_points(np.column_stack([x, 0 * x + axis])[point == 0])
        if width >= 4:
            canvas.dots("zeros", zeros, theme.secondary, min(8, 0.6 * width), hollow=True)
        if width >= 28 * theme.zoom:
            self._draw_values(canvas, snapshot, point, x, axis)
        if (index := self._index_at(self.pointer)) is not None:
            place = canvas.screen.to_points(np.array([x[index], self._floor + 26]))
            canvas.tooltip("readout", place, self._readout(snapshot, index, point[index]))

    def _draw_values(
        self, canvas: Canvas, snapshot: Snapshot, point: Floats, x: Floats, axis: float
    ) -> None:
        """Across the axis from each bar. One that is too wide is left to the pointer."""
        theme, width = self.theme, self._slot(len(point))[1]
        for index, value in enumerate(point.tolist()):
            text = _short(value) if snapshot.fit.is_free[index] else f"{_short(value)}, held"
            box = number(text, theme, theme.text if value else theme.secondary, MEDIUM)
            if box.width <= width - 1:
                y = axis + TICK * theme.zoom + 3 if value > 0 else axis - (5 if value else 9)
                canvas.write(f"value {index}", box, x[index], y, 0.5)

    def _readout(self, snapshot: Snapshot, index: int, value: float) -> Box:
        theme, fit = self.theme, snapshot.fit
        name = typeset(letter(snapshot.symbols.point[index]).of("model"), theme, BESIDE_WORDS)
        shown = number(rounded(value, 4) if value else "exactly 0", theme, theme.text, MEDIUM)
        term = "" if fit.model.tree else fit.term_names[index]
        term += "" if fit.is_free[index] else " (held still)"
        return beside([name, Box(7), shown, Box(9), words(term, theme, room=0.5 * self.width())])
