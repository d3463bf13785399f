"""A bar for each parameter, in the units that run and that a penalty acts on."""

import math
import re
from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import Qt, Signal

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.terms import letter
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.legend import class_key
from descent_lab.gui.plots.drawing.marks import Blocks
from descent_lab.gui.plots.drawing.text import BESIDE_WORDS, number, rounded, words
from descent_lab.gui.plots.fits.rows_plot import is_previewing, preview_name, shown_point
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import MEDIUM, TICK, Theme, mix

_MARGIN, _WIDEST_SLOT, _WIDEST_BAR = 12, 110, 26
_LEAST_BAR = 2  # pixels, so that a small weight never looks like none


def _wordings(value: float) -> list[str]:
    """From the fullest to the shortest."""
    return [show(round(value))] if 10 <= abs(value) < 1e4 else [rounded(value, n) for n in (2, 1)]


def _name(term: str, theme: Theme, room: float) -> Box:
    """A text column's value may stand for its whole name."""
    whole = words(term, theme, theme.text)
    if whole.width <= room or term.count("=") != 1:
        return whole
    return words(term.partition("=")[2], theme, theme.text)


class WeightsPlot(Plot):
    """An exact zero is a ring on the axis. An intercept that would dwarf the rest is cut short."""

    parameter_chosen = Signal(int)
    has_axes, grid, has_readout = False, "", True

    _range = np.zeros(2)  # the weights at the bottom and the top

    def look_at(self, box: Floats) -> None:
        """There is nothing to pan or zoom."""

    def frame(self, snapshot: Snapshot) -> Floats | None:
        """The scale suits the whole run, as far as that is known, and holds while it serves."""
        if self.is_new("run", history := snapshot.history):
            ahead, self._range = history.path(history.last), np.zeros(2)
            self._widen(snapshot, ahead.points[ahead.loss <= ahead.loss[0]])
        return None

    def _widen(self, snapshot: Snapshot, points: Floats) -> None:
        points = np.nan_to_num(points).clip(-1e300, 1e300).reshape(-1, snapshot.problem.size)
        weights = np.abs(points[:, snapshot.fit.model.is_weight]).max(initial=0)
        if most := max(1.3 * weights, np.abs(self._range).max()):
            points = points.clip(-most, most)
        low, high = self._range
        self._range = np.array([points.min(initial=low), points.max(initial=high)])

    def describe(self, snapshot: Snapshot) -> None:
        fit, point = snapshot.fit, shown_point(snapshot)
        notes = [preview_name(snapshot)] if is_previewing(snapshot) else []
        if fit.lasso:
            weights = point[fit.model.is_weight]
            notes.append(f"{np.count_nonzero(weights == 0)} of {len(weights)} at exactly 0")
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

    def _term_labels(self, snapshot: Snapshot) -> list[tuple[int, int, Box]]:
        """Each label's parameter, line and text. Columns' names if they fit, or else symbols."""
        theme, fit, width = self.theme, snapshot.fit, self._slot(snapshot.problem.size)[1]
        model, groups = fit.model, self._groups(snapshot)
        terms, places = fit.size // groups, range(fit.size)
        if model.tree:
            return [(at, 0, typeset(snapshot.symbols.point[at], theme, 19)) for at in places]
        plain = all(re.fullmatch(r"(x_?|column )\d*", name.lower()) for name in fit.data.x_names)
        if not plain and model.scale != "whiten":  # which mixes the columns
            prefix = f"{fit.data.classes[0]}: " if groups > 1 else ""
            names = [name.removeprefix(prefix) for name in model.term_names]
            for lines in (1, 2):
                room = lines * width - 6
                boxes = [_name(name, theme, room) for name in names[:terms]]
                if all(box.width <= room for box in boxes):
                    return [(at, at % lines, boxes[at % terms]) for at in places]
        factors = [re.findall(r"x[^x′]*", factor) or ["1"] for factor in model.factors[:terms]]
        for size in (19, 16):
            boxes = [beside(typeset(part, theme, size) for part in each) for each in factors]
            if all(box.width <= width - 3 for box in boxes):
                return [(at, 0, boxes[at % terms]) for at in places]
        parts = [[typeset(part, theme, 16) for part in each] for each in factors]
        if all(len(each) <= 2 and max(box.width for box in each) <= width for each in parts):
            # A product's factors stand one above the other.
            return [(at, *pair) for at in places for pair in enumerate(parts[at % terms])]
        every = math.ceil((max(box.width for box in boxes) + 8) / width)
        return [(at, 0, boxes[at]) for at in places[::every] if groups == 1]

    def backdrop_key(self, snapshot: Snapshot) -> Hashable:
        fit = snapshot.fit
        return fit.term_names, fit.model.scale, snapshot.followed, tuple(fit.fixed)

    def draw_backdrop(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, size, groups = self.theme, snapshot.problem.size, self._groups(snapshot)
        (left, width), labels = self._slot(size), self._term_labels(snapshot)
        line, terms = theme.pixels(20), size // groups
        lines = (groups > 1) + 1 + max((down for _, down, _ in labels), default=-1)
        self._floor = self.height() - lines * line - 10
        if snapshot.followed is not None and snapshot.followed >= 0:
            rect = np.array([[left + snapshot.followed * width, 1, width, self.height() - 4]])
            canvas.add("followed", Blocks(rect, theme.accent_tint, min(7, width / 3), theme.accent))
        for index, down, box in labels:
            x = np.clip(left + (index + 0.5) * width, box.width / 2, self.width() - box.width / 2)
            canvas.write(f"term {index} {down}", box, x, self._floor + (0.9 + down) * line, 0.5)
        for group, name in enumerate(snapshot.fit.data.classes if groups > 1 else ()):
            room = terms * width - 22 * theme.zoom
            key = class_key(group, name if room > 12 else "", theme, room)
            x = left + (group + 0.5) * terms * width
            canvas.write(f"class {group}", key, x, self.height() - 0.45 * line, 0.5)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, fit, point = self.theme, snapshot.fit, np.nan_to_num(shown_point(snapshot))
        (left, width), groups = self._slot(fit.size), self._groups(snapshot)
        self._widen(snapshot, point)
        x, wide = (
            left + (np.arange(fit.size) + 0.5) * width,
            min(0.62 * width, _WIDEST_BAR * theme.zoom),
        )
        (low, high), room, valued = self._range, max(self._floor - 6, 1), width >= 26 * theme.zoom
        # Each side of the axis has room for the values of the bars on the other.
        least = min(theme.pixels(22) if valued else 4, room / 2)
        above = np.clip(room * (high / (high - low) if high > low else 0.5), least, room - least)
        axis, sizes = round(3 + above), np.abs(point.clip(low, high))
        # Weights are divided first, since pixels per unit overflows for tiny ones.
        heights = np.fmin(sizes / high * above, sizes / abs(low) * (room - above))
        heights = np.fmax(heights, _LEAST_BAR)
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
        cuts = rects[(point < low) | (point > high)]
        cuts[:, 1], cuts[:, 3] = cuts[:, 1] + cuts[:, 3] / 2 - 1.5, 3
        canvas.add("cuts", Blocks(cuts, theme.card))
        zeros = canvas.screen.to_points(np.column_stack([x, 0 * x + axis])[point == 0])
        if width >= 4:
            canvas.dots("zeros", zeros, theme.secondary, min(8, 0.6 * width), hollow=True)
        if valued:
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
            ink = theme.text if value else theme.secondary
            held = "" if snapshot.fit.is_free[index] else ", held"
            boxes = (number(text, theme, ink, MEDIUM) for text in _wordings(value))
            boxes = (beside([box, words(held, theme)]) for box in boxes)
            if box := next((box for box in boxes if box.width <= width - 1), None):
                y = axis + TICK * theme.zoom + 3 if value > 0 else axis - (5 if value else 9)
                canvas.write(f"value {index}", box, x[index], y, 0.5)

    def _readout(self, snapshot: Snapshot, index: int, value: float) -> Box:
        theme, fit = self.theme, snapshot.fit
        name = typeset(letter(snapshot.symbols.point[index]).of("model"), theme, BESIDE_WORDS)
        shown = number(rounded(value, 4) if value else "exactly 0", theme, theme.text, MEDIUM)
        term = "" if fit.model.tree else fit.term_names[index]
        term += "" if fit.is_free[index] else " (held still)"
        return beside([name, Box(7), shown, Box(9), words(term, theme, room=0.5 * self.width())])
