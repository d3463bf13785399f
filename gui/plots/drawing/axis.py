"""Axes with few, round, readable ticks: numbers, powers of ten or dates."""

import math
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from descent_lab.engine.base.numerals import show_grouped
from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.edits import date_text
from descent_lab.engine.formulas.terms import letter
from descent_lab.gui.maths.box import Box, beside
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.marks import pen
from descent_lab.gui.plots.drawing.screen import Screen
from descent_lab.gui.plots.drawing.text import number, words
from descent_lab.gui.theme import CONTROL, TICK, Theme, mix

Scale = Literal["plain", "whole", "log", "date", "probability"]
_EPOCH = date(1970, 1, 1).toordinal()
_SYMBOL = 20


class Axis(NamedTuple):
    """A title of words and then a symbol. On a log scale, places are powers of ten."""

    name: str = ""
    symbol: str = ""
    quantity: str = ""  # that the symbol stands for
    scale: Scale = "plain"
    end: float = math.inf  # of the ticks; the rest is room for labels

    def title(self, theme: Theme, room: float) -> Box:
        parts = (
            [typeset(letter(self.symbol).of(self.quantity), theme, _SYMBOL)] if self.symbol else []
        )
        if self.name:
            room -= sum(part.width + 6 for part in parts)
            parts[:0] = words(self.name, theme, size=CONTROL, room=room), Box(6 * len(parts))
        return beside(parts)


def column_axis(name: str, symbol: str, scale: Scale = "plain") -> Axis:
    """A column's name, and what the maths calls it."""
    return Axis("" if name == symbol else name, symbol, scale=scale)


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20, …"""
    power = 10.0 ** math.floor(math.log10(value))
    return next(power * size for size in (1, 2, 5, 10, 20) if power * size >= value * (1 - 1e-12))


def _multiples(low: float, high: float, spacing: float) -> list[float]:
    return [spacing * n for n in range(math.ceil(low / spacing), math.floor(high / spacing) + 1)]


def numerals(values: list[float], spacing: float) -> list[str]:
    """All in one style, with just the digits that tell them apart."""
    largest = max(map(abs, values), default=0)
    digits = min(16, 2 + math.floor(math.log10(max(largest / spacing, 1))))
    if digits < 5 and not 1e-3 <= largest < 1e6:
        parts = (
            f"{value:.{digits - 1}e}".replace("-", "−", value < 0).split("e") for value in values
        )
        return [
            f"{first.rstrip('0').rstrip('.')}e{int(power)}" if value else "0"
            for (first, power), value in zip(parts, values, strict=True)
        ]
    if 1e4 <= largest < 1e15 and spacing >= 1:
        return [
            f"{value:,.0f}".replace("-", "−") if abs(value) >= 1 else show_grouped(value)
            for value in values
        ]
    return [show_grouped(value, digits) for value in values]


def ticks(low: float, high: float, scale: Scale, most: float) -> list[tuple[float, str]]:
    """Each place, with its text as `show` would write it."""
    if not 1e-300 < high - low < 1e308 or high - low < 1e-14 * abs(high):
        return []
    spacing = round_up((high - low) / most)
    if scale == "probability":
        low, high, spacing = max(low, 0), min(high, 1), min(spacing, 0.5)
    if scale == "date":
        if spacing < 200 or low < 400 - _EPOCH or high > 2.9e6:
            return [(day, date_text(day)[:16]) for day in _multiples(low, high, spacing)]
        every = round_up(max(1, (high - low) / 365 / most))
        years = map(int, _multiples(1969 + low / 365.25, 1971 + high / 365.25, every))
        days = ((date(y, 1, 1).toordinal() - _EPOCH, str(y)) for y in years if 0 < y < 10**4)
        return [(day, text) for day, text in days if low <= day <= high]
    if scale != "log":
        values = _multiples(low, high, max(spacing, 1) if scale == "whole" else spacing)
        return list(zip(values, numerals(values, spacing), strict=True))
    if high - low >= max(2, min(most / 2, 3)) or high > 300 or low < -300:
        powers = _multiples(low, high, max(spacing, 1))
        plain = all(-3 <= power <= 4 for power in powers)
        return [(p, show_grouped(10**p) if plain or p in (0, 1) else f"1e{p:.0f}") for p in powers]
    if high - low > 0.8:
        steps = (1, 2, 5) if 3 * (high - low) <= most else (1, 3)
        values = [step * 10**power for power in _multiples(low - 1, high, 1) for step in steps]
        spacing = values[-1] / 10
    else:
        spacing = round_up((10**high - 10**low) / most or 1)
        values = _multiples(10**low, 10**high, spacing)
    values = [value for value in values if value > 0 and low <= math.log10(value) <= high]
    return list(zip(map(math.log10, values), numerals(values, spacing), strict=True))


@lru_cache(maxsize=64)
def _tick_labels(
    low: float, high: float, scale: Scale, pixels: float, across: bool, theme: Theme
) -> list[tuple[float, Box]]:
    """As many as stand well apart."""
    line = TICK * theme.zoom
    most = min(max(pixels / ((4.2 if across else 2.3) * line), 3), 8)
    while True:
        labels = [(at, number(text, theme)) for at, text in ticks(low, high, scale, most)]
        if most < 1 or all(
            (second - first) / (high - low) * pixels
            > ((one.width + other.width) / 2 + line if across else 1.25 * line)
            for (first, one), (second, other) in pairwise(labels)
        ):
            return labels
        most /= 1.4


class Axes:
    """Both axes, laid out round the rectangle that they leave for the marks."""

    def __init__(
        self, x: Axis, y: Axis, box: Floats, whole: QRectF, theme: Theme, left_before: float
    ) -> None:
        self._theme, self._whole, line = theme, whole, TICK * theme.zoom
        (left, bottom), (right, top) = box.tolist()
        rect = whole.adjusted(0, round(0.7 * line), -16, -round(3.4 * line + 6))
        self._up = _tick_labels(bottom, top, y.scale, max(rect.height(), 1), False, theme)
        self._y_title = y.title(theme, whole.height() - 8)
        self._upright = self._y_title.width < 2 * line
        strip = self._y_title.width if self._upright else 1.4 * line
        needed = 24 + strip + max((label.width for _, label in self._up), default=line)
        # The margin changes in jumps, so that the plot does not twitch as its ticks change.
        rect.setLeft(left_before if 0 <= left_before - needed < 0.9 * line else round(needed + 4))
        self.rect = QRectF(rect.x(), rect.y(), max(rect.width(), 1), max(rect.height(), 1))
        right, per_unit = min(right, x.end), self.rect.width() / (right - left)
        self._across = _tick_labels(left, right, x.scale, per_unit * (right - left), True, theme)
        self._x_title = x.title(theme, self.rect.width())

    def _places(self, screen: Screen) -> tuple[list[float], list[float]]:
        """In the middle of a pixel, so that a thin line is sharp."""
        x, y = (
            np.floor(screen.to_pixels(np.outer([at for at, _ in labels], [1, 1]))[:, side]) + 0.5
            for side, labels in enumerate((self._across, self._up))
        )
        return x.tolist(), y.tolist()

    def paint_grid(self, painter: QPainter, screen: Screen, upright_too: bool) -> None:
        rect, (across, up) = self.rect, self._places(screen)
        painter.setPen(pen(mix(self._theme.card, self._theme.hairline, 0.62), 1))
        lines = [QLineF(rect.left(), y, rect.right(), y) for y in up]
        if upright_too:
            lines += [QLineF(x, rect.top(), x, rect.bottom()) for x in across]
        painter.drawLines(lines)

    def paint(self, painter: QPainter, screen: Screen, with_ticks: bool) -> None:
        rect, line = self.rect, TICK * self._theme.zoom
        left, bottom = rect.left() - 0.5, rect.bottom() + 0.5
        lines = [QLineF(left, rect.top(), left, bottom), QLineF(left, bottom, rect.right(), bottom)]
        if with_ticks:
            across, up = self._places(screen)
            for x, (_, label) in zip(across, self._across, strict=True):
                lines.append(QLineF(x, bottom, x, bottom + 4))
                if 0 <= (start := x - label.width / 2) <= self._whole.right() - label.width:
                    label.paint(painter, start, bottom + 6 + line)
            for y, (_, label) in zip(up, self._up, strict=True):
                lines.append(QLineF(left - 4, y, left, y))
                label.paint(painter, left - 8 - label.width, y + 0.36 * line)
        painter.setPen(pen(self._theme.border, 1))
        painter.drawLines(lines)
        title = self._x_title
        title.paint(painter, rect.center().x() - title.width / 2, bottom + 6 + 2.5 * line)
        title = self._y_title
        if self._upright:
            title.paint(painter, 14, rect.center().y() + 0.3 * line)
            return
        painter.save()
        painter.translate(round(12 + line), round(max(rect.center().y(), title.width / 2 + 4)))
        painter.rotate(-90)
        title.paint(painter, -round(title.width / 2), 0)
        painter.restore()
