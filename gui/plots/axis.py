"""An axis with few, round, readable ticks: numbers, powers of ten or dates."""

import math
from datetime import date
from html import escape
from typing import Any, Literal

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from descent_lab.engine.base.numerals import show_grouped
from descent_lab.engine.data.edits import date_text
from descent_lab.gui.plots.marks import pen
from descent_lab.gui.theme import TICK, Theme

Scale = Literal["plain", "whole", "log", "date"]
_EPOCH = date(1970, 1, 1).toordinal()


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20, …"""
    power = 10.0 ** math.floor(math.log10(value))
    return next(power * size for size in (1, 2, 5, 10, 20) if power * size >= value * (1 - 1e-12))


def _multiples(low: float, high: float, spacing: float) -> list[float]:
    return [spacing * n for n in range(math.ceil(low / spacing), math.floor(high / spacing) + 1)]


class Axis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=4)
        self.enableAutoSIPrefix(False)
        self._scale: Scale = "plain"
        self._line_height = 16
        self._titled: tuple[str, Theme] | None = None
        self._described: tuple[str, Scale, Theme] | None = None

    def describe(self, title: str, scale: Scale, theme: Theme) -> None:
        if (title, scale, theme) == self._described:
            return
        self._described, self._scale = (title, scale, theme), scale
        font = theme.font(TICK)
        metrics = QFontMetrics(font)
        self._line_height = metrics.height()
        self.setPen(pen(theme.secondary, 1))
        self.setTextPen(theme.text)
        self.setStyle(tickFont=font, tickTextOffset=3, hideOverlappingLabels=False)
        self.label.setFont(theme.font())
        self.resizeEvent()  # fits the title, and centres it
        if self.orientation == "left":
            self._fit_width()
        else:
            self.setHeight(2.6 * self._line_height)
        self.picture = None

    def resizeEvent(self, event: Any = None) -> None:
        if getattr(self, "_described", None):
            self._fit_title()
        super().resizeEvent(event)

    def _fit_title(self) -> None:
        assert self._described
        title, _, theme = self._described
        room = self.size().height() if self.orientation == "left" else self.size().width()
        fitted = QFontMetrics(theme.font()).elidedText(
            title, Qt.TextElideMode.ElideMiddle, int(room) + 20
        )
        if (escape(fitted), theme) != self._titled:
            self._titled = escape(fitted), theme
            self.setLabel(escape(fitted), color=theme.text)

    def setRange(self, low: float, high: float) -> None:
        super().setRange(low, high)
        if self.orientation == "left" and getattr(self, "_described", None):
            self._fit_width()

    def _fit_width(self) -> None:
        """Room for the labels, in coarse jumps so that the plot does not twitch."""
        metrics = QFontMetrics(self.style["tickFont"])
        ((spacing, values),) = self.tickValues(self.range[0], self.range[1], 300)
        widest = max(
            map(metrics.horizontalAdvance, self.tickStrings(values, 1, spacing)), default=0
        )
        unit = self._line_height
        width = (max(2, math.ceil(widest / unit)) + 1.9) * unit
        if width != self.fixedWidth:
            self.setWidth(width)

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        if not 1e-300 < high - low < 1e308 or high - low < 1e-14 * abs(high):
            return [(1.0, [])]
        room = 2.2 if self.orientation == "left" else 6 if self._scale == "date" else 4.2
        count = max(2.5, pixels / (room * self._line_height))
        spacing = round_up((high - low) / count)
        if self._scale == "date" and spacing >= 200 and low > 400 - _EPOCH and high < 2.9e6:
            years = _multiples(
                1969 + low / 365.25,
                1971 + high / 365.25,
                round_up(max(1, (high - low) / 365 / count)),
            )
            days = (
                date(int(year), 1, 1).toordinal() - _EPOCH for year in years if 0 < year < 10**4
            )
            return [(365.0, [float(day) for day in days if low <= day <= high])]
        if self._scale == "log" and 0.8 < high - low < 1.8:
            marks = (
                decade + math.log10(m) for decade in _multiples(low - 1, high, 1) for m in (1, 3)
            )
            return [(1.0, [mark for mark in marks if low <= mark <= high])]
        if self._scale == "log" and high - low <= 0.8 and high < 308:
            spacing = round_up((10**high - 10**low) / count or 1)
            return [
                (spacing, [math.log10(v) for v in _multiples(10**low, 10**high, spacing) if v > 0])
            ]
        if self._scale in ("whole", "log"):
            spacing = max(spacing, 1)
        return [(spacing, _multiples(low, high, spacing))]

    def tickStrings(self, values: list[float], scale: Any, spacing: float) -> list[str]:
        if self._scale == "date":
            return [date_text(value)[: 4 if spacing == 365 else 16] for value in values]
        if self._scale == "log":
            return [
                show_grouped(10**v) if -4 <= v < 6 or v % 1 else f"1e{v:.0f}"
                for v in values
                if v < 308 or not v % 1
            ]
        largest = max(map(abs, values), default=0)
        digits = min(15, 2 + math.floor(math.log10(max(largest / spacing, 1))))
        if largest >= 1e7 and digits < 5:
            return [
                f"{v:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("-", "−")
                for v in values
            ]
        return [show_grouped(value, digits) for value in values]
