"""A label that shows typeset maths."""

import math

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from descent_lab.engine.formulas.terms import row
from descent_lab.gui.maths.box import Box
from descent_lab.gui.maths.breaking import wrapped
from descent_lab.gui.maths.typeset import Maths, as_term, coloured, typesetter
from descent_lab.gui.theme import MATHS, Theme

_MARGIN = 2


class MathsLabel(QWidget):
    """As wide as its maths or, with `wraps`, as tall as its width calls for."""

    def __init__(self, theme: Theme, size: float = MATHS, wraps: bool = False) -> None:
        super().__init__()
        self._theme, self._size, self._wraps = theme, size, wraps
        self._term, self._colour = row(), ""
        self.align = Qt.AlignmentFlag.AlignLeft
        across = QSizePolicy.Policy.Ignored if wraps else QSizePolicy.Policy.Minimum
        policy = QSizePolicy(across, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(wraps)
        self.setSizePolicy(policy)

    def say(self, maths: Maths, colour: str = "") -> None:
        if ((term := as_term(maths)), colour) != (self._term, self._colour):
            self._term, self._colour = term, colour
            self.setAccessibleName(term.text)
            self.set_theme(self._theme)

    def text(self) -> str:
        return self._term.text

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.updateGeometry()
        self.update()

    def _box(self, width: int) -> Box:
        room = width - 2 * _MARGIN if self._wraps else math.inf
        return wrapped(typesetter(self._theme, self._size), self._term, room)

    def heightForWidth(self, width: int) -> int:
        return math.ceil(self._box(width).height) + 2 * _MARGIN

    def sizeHint(self) -> QSize:
        width = math.ceil(self._box(self.width()).width) + 2 * _MARGIN
        return QSize(width, self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(_MARGIN, 0, -_MARGIN, 0)
        box = coloured(self._box(self.width()), self._colour or self._theme.text)
        with QPainter(self) as painter:
            box.paint_in(painter, area, self.align)
