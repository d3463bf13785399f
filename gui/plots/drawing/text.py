"""Words and numbers in the window's own font, as boxes that sit beside typeset maths."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from descent_lab.engine.base.numerals import show, show_grouped
from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.terms import split_numeral
from descent_lab.gui.maths.box import Box, below, gathered
from descent_lab.gui.plots.drawing.marks import Mark, brush, pen
from descent_lab.gui.theme import REGULAR, TICK, Theme

BESIDE_WORDS = 18  # the size of maths that looks as large as they do
_EXPONENT = 12


@lru_cache(maxsize=64)
def _font(theme: Theme, size: float, weight: QFont.Weight) -> tuple[QFont, QFontMetricsF]:
    font = theme.font(size, weight)
    return font, QFontMetricsF(font)


@lru_cache(maxsize=1024)
def words(
    text: str,
    theme: Theme,
    colour: str = "",
    weight: QFont.Weight = REGULAR,
    size: float = TICK,
    room: float = 1e6,
) -> Box:
    """Cut short if it is wider than `room`, though never in the middle of a number."""
    font, metrics = _font(theme, size, weight)
    whole = text.replace("\n", " ")
    if (text := metrics.elidedText(whole, Qt.TextElideMode.ElideRight, room)) != whole:
        text = re.sub(r"[\s,]*\d[\d.,e-]*…$", "…", text)
    em, ink = font.pixelSize(), QColor(colour or theme.secondary)
    return Box(metrics.horizontalAdvance(text), 0.92 * em, 0.2 * em, (), text, font, colour=ink)


def paragraph(text: str, theme: Theme, room: float) -> Box:
    """On as many lines as it needs."""
    first, *rest = text.split()
    lines = [first]
    for word in rest:
        if words(longer := f"{lines[-1]} {word}", theme).width <= room:
            lines[-1] = longer
        else:
            lines.append(word)
    return below([(0, words(line, theme, theme.text)) for line in lines], 3)


def rounded(value: float, digits: int = 3) -> str:
    """As `show` writes it, but with a power of ten wherever that is shorter to read."""
    if not math.isfinite(value) or not value or 1e-3 <= abs(value) < 1e6:
        return show_grouped(value, digits)
    first, power = f"{value:.{digits - 1}e}".split("e")
    return f"{show(float(first), digits)}e{int(power)}"


def number(text: str, theme: Theme, colour: str = "", weight: QFont.Weight = REGULAR) -> Box:
    """From a number as `show` writes it. 2e-6 becomes 2×10⁻⁶."""
    digits, exponent = split_numeral(text)
    base = words(digits, theme, colour, weight)
    if not exponent:
        return base
    raised = words(exponent, theme, colour, weight, _EXPONENT)
    both = gathered([(0.0, 0.0, base), (base.width + 0.5, -0.42 * base.ascent, raised)])
    both.ascent = base.ascent  # so that it lines up with plain numbers
    return both


@dataclass(eq=False)
class Text(Mark):
    """A box in the middle of `rect`, perhaps on a rounded chip."""

    box: Box
    rect: QRectF
    fill: str = ""
    border: str = ""
    opacity: float = 0.92

    def quantity_at(self, spot: Floats) -> str:
        regions = self.box.regions(*self.box.origin_in(self.rect, Qt.AlignmentFlag.AlignCenter))
        return next((name for name, rect in regions if rect.contains(*spot)), self.quantity)

    def paint(self, painter: QPainter) -> None:
        if self.fill or self.glow:
            painter.setPen(pen(self.border, 1) if self.border else Qt.PenStyle.NoPen)
            painter.setBrush(brush(self.glow or self.fill, self.opacity))
            radius = 8 if self.border else 5
            painter.drawRoundedRect(self.rect, radius, radius)
        self.box.paint_in(painter, self.rect)
