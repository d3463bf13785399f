"""The one kind of button, in its five looks."""

from functools import lru_cache
from typing import Literal

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QMenu, QToolButton

from descent_lab.gui.theme import CONTROL, FIELD, MEDIUM, SEMIBOLD, TICK, Theme, current_theme, mix
from descent_lab.gui.widgets.icons import draw_icon

# Only Run is filled.
Look = Literal["flat", "link", "outline", "tinted", "filled"]
_ICON, _GAP = 16, 7
_SIDES = {"flat": 8, "link": 3, "outline": 12, "tinted": 12, "filled": 12}


@lru_cache(maxsize=256)
def _text_width(text: str, theme: Theme, size: float, weight: QFont.Weight) -> int:
    return QFontMetrics(theme.font(size, weight)).size(Qt.TextFlag.TextShowMnemonic, text).width()


class Button(QToolButton):
    """An icon, words and another icon, centred. Any of them may be missing."""

    def __init__(self, look: Look, before: str = "", worded: bool = True) -> None:
        super().__init__()
        self.look, self.before, self.after, self.worded = look, before, "", worded
        self.opens: QMenu | None = None
        self.text_size = TICK if look == "flat" else CONTROL
        self.least = QSize(0, FIELD if look not in ("flat", "link") else FIELD - 4)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    @property
    def _weight(self) -> QFont.Weight:
        return MEDIUM if self.look in ("flat", "outline") else SEMIBOLD

    def _widths(self) -> tuple[int, int, int]:
        """Of the three parts, each but the last with the gap that follows it."""
        pixels = current_theme().pixels
        words = _text_width(self.text(), current_theme(), self.text_size, self._weight)
        before = pixels(_ICON + _GAP * self.worded) if self.before else 0
        return before, words if self.worded else 0, pixels(_ICON + 2) if self.after else 0

    def sizeHint(self) -> QSize:
        theme = current_theme()
        wanted = QSize(sum(self._widths()) + 2 * theme.pixels(_SIDES[self.look]), 0)
        return wanted.expandedTo(self.least * theme.zoom)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _colours(self) -> tuple[str, str, str]:
        """The background, the outline and the ink. Empty means none."""
        theme = current_theme()
        background, outline, ink = {
            "flat": ("", "", theme.text if self.text_size > TICK else theme.secondary),
            "link": ("", "", theme.accent),
            "outline": (theme.card, theme.border, theme.text),
            "tinted": (theme.accent_tint, theme.accent, theme.accent),
            "filled": (theme.accent, "", theme.card),
        }[self.look]
        if not self.isEnabled():
            return "", theme.hairline if background else "", theme.faint
        if self.isChecked() and self.look != "link":
            background, outline, ink = theme.accent_tint, theme.accent, theme.accent
        if self.isDown() or self.underMouse():
            background = mix(background or theme.card, theme.text, 0.16 if self.isDown() else 0.08)
        return background, outline, ink

    def paint_background(self, painter: QPainter) -> str:
        """Returns the colour of what goes on it."""
        background, outline, ink = self._colours()
        width = 2.0 if self.look == "tinted" and self.isEnabled() else 1.0
        if self.hasFocus():
            outline, width = current_theme().text if background else current_theme().accent, 2.5
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(outline), width) if outline else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(background or "transparent"))
        inset = width / 2
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 7, 7)
        return ink

    def paintEvent(self, event: QPaintEvent) -> None:
        before, words, after = self._widths()
        left, icon = (self.width() - before - words - after) // 2, current_theme().pixels(_ICON)
        box = QRectF(left, (self.height() - icon) // 2, icon, icon)
        with QPainter(self) as painter:
            ink = self.paint_background(painter)
            if self.before:
                draw_icon(painter, self.before, box, ink)
            if self.after:
                draw_icon(
                    painter, self.after, box.translated(before + words + after - icon, 0), ink
                )
            if self.worded:
                painter.setFont(current_theme().font(self.text_size, self._weight))
                painter.setPen(QColor(ink))
                flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextHideMnemonic
                painter.drawText(self.rect().adjusted(left + before, 0, 0, 0), flags, self.text())
