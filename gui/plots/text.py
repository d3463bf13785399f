"""Words and numbers in the window's own font, as boxes that sit beside typeset maths."""

from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.terms import split_numeral
from descent_lab.gui.maths.box import Box, gathered
from descent_lab.gui.plots.marks import Mark, brush, pen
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
    """Shortened in the middle if it is wider than `room`, so never for a number."""
    font, metrics = _font(theme, size, weight)
    text = metrics.elidedText(text.replace("\n", " "), Qt.TextElideMode.ElideMiddle, room)
    em, ink = font.pixelSize(), QColor(colour or theme.secondary)
    return Box(metrics.horizontalAdvance(text), 0.92 * em, 0.2 * em, (), text, font, colour=ink)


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
