"""A dot for each stage of a lesson, filled once it is done."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from descent_lab.gui.theme import current_theme
from descent_lab.gui.widgets.basic import Button, explain, row


class Dot(Button):
    """Goes to its stage, or starts it again."""

    is_done = is_current = is_first = is_last = False

    def __init__(self) -> None:
        super().__init__("flat")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(26, 28) * current_theme().zoom

    def minimumSizeHint(self) -> QSize:
        return QSize(3, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, centre = current_theme(), QPointF(self.width() / 2, self.height() / 2)
        unit = min(theme.zoom, self.width() / 22)
        ink = QColor(theme.accent if self.is_done or self.is_current else theme.border)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.hairline), 2))
            left = centre.x() if self.is_first else 0
            right = centre.x() if self.is_last else self.width()
            painter.drawLine(QPointF(left, centre.y()), QPointF(right, centre.y()))
            painter.setPen(QPen(QColor(theme.text) if self.hasFocus() else ink, 2 * unit))
            if self.is_current or self.hasFocus() or self.underMouse():
                painter.setBrush(QColor(theme.accent_tint))
                painter.drawEllipse(centre, 10 * unit, 10 * unit)
            filled = self.is_done or self.is_current
            painter.setPen(QPen(Qt.PenStyle.NoPen) if filled else QPen(ink, 1.8 * unit))
            painter.setBrush(ink if filled else QColor(theme.card))
            painter.drawEllipse(centre, 5.6 * unit, 5.6 * unit)


class StageDots(QWidget):
    """The row of them."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.dots: list[Dot] = []
        self._row = row(None, gap=0)
        self.setLayout(self._row)

    def _choose(self, place: int, *_: object) -> None:
        self.chosen.emit(place)

    def present(self, titles: Sequence[str], current: int, done: Collection[int]) -> None:
        while len(self.dots) < len(titles):
            self.dots.append(dot := Dot())
            dot.clicked.connect(partial(self._choose, len(self.dots) - 1))
            self._row.insertWidget(len(self.dots) - 1, dot)
        for place, dot in enumerate(self.dots):
            dot.setVisible(place < len(titles))
            if place < len(titles):
                dot.is_done, dot.is_current = place in done, place == current
                dot.is_first, dot.is_last = place == 0, place == len(titles) - 1
                meaning = "Start this stage again" if place == current else titles[place]
                explain(dot, f"Stage {place + 1}{', done' if dot.is_done else ''}", meaning)
                dot.update()
