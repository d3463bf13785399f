"""The loop as pseudocode, with the current phase marked."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from descent_lab.engine.explain.lines import Line
from descent_lab.engine.formulas.terms import flattened, prose, row
from descent_lab.gui.maths.box import Box, below
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.theme import CODE, PADDING, Theme

_GAP, _TOP = 5, 9
_UNLIMITED = 2**24 - 1  # to Qt


class Listing(QAbstractScrollArea):
    """Each line is kept flat, as in a program. It scrolls to the marked ones."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme, self._box, self._is_beside = theme, Box(0), True
        self._mark = QRectF()
        self.marked: list[str] = []
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("The loop, with the current line marked")
        self.viewport().setAutoFillBackground(False)

    def present(self, code: Sequence[tuple[str, Line]], phase: str, theme: Theme) -> None:
        terms = [flattened(row(line.subject, *filter(None, line.sides))) for _, line in code]
        lines = [(theme.pixels(14.0), typeset(term, theme, CODE + 1)) for term in terms]
        start = typeset(prose("repeat:"), theme, CODE + 1, theme.secondary)
        self._theme, self._box = theme, below([(0.0, start), *lines], _GAP)
        self._mark, self.marked = QRectF(), []
        for (name, line), (_, y, box) in zip(code, self._box.children[1:], strict=True):
            if name == phase:
                self._mark |= QRectF(0, y - box.ascent, self._box.width, box.height)
                self.marked.append(str(line))
        self._mark.translate(PADDING, _TOP + start.ascent)
        listed = (f"{line}{' (now)' if name == phase else ''}" for name, line in code)
        self.setAccessibleDescription("\n".join(["repeat:", *listed]))
        self.stand_beside(self._is_beside)
        self._scroll_to_mark()

    def stand_beside(self, beside: bool) -> None:
        """It is as wide as its lines or, under the step, a few lines high."""
        self._is_beside, width = beside, math.ceil(self._box.width) + 2 * PADDING + 8
        self.setMinimumWidth(width if beside else 0)
        self.setMaximumWidth(width if beside else _UNLIMITED)
        self.setMaximumHeight(_UNLIMITED if beside else self._theme.pixels(72))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._scroll_to_mark()

    def _scroll_to_mark(self) -> None:
        bar, seen = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, round(self._box.height + 2 * _TOP - seen)))
        bar.setPageStep(seen)
        bar.setSingleStep(20)
        bar.setValue(round(self._mark.center().y() - seen / 2))
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            if self._is_beside:
                edge = self.viewport().width() - 1
                painter.fillRect(edge, _TOP, 1, self.height() - 2 * _TOP, self._theme.hairline)
            painter.translate(0, -self.verticalScrollBar().value())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(self._theme.accent))
            painter.setBrush(QColor(self._theme.accent_tint))
            painter.drawRoundedRect(self._mark.adjusted(6, -3, 8, 3), 6, 6)
            self._box.paint(painter, PADDING, _TOP + self._box.ascent)
