"""A slider that jumps to a click, and can carry marks, labelled ticks and an unsafe range."""

from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle

from descent_lab.gui.theme import TICK, current_theme

_REACH = 11  # of the handle and its focus ring, from its centre
_TICKS_HEIGHT = 21


class MarkedSlider(QSlider):
    """Horizontal, and painted in the theme."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.marks: list[int] = []
        self.ticks: Mapping[int, str] = {}
        self.unsafe_from: float | None = None
        self.run: int | None = None  # whose colour the handle takes
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_marks(self, marks: list[int]) -> None:
        if marks != self.marks:
            self.marks = marks
            self.update()

    def set_scale(self, ticks: Mapping[int, str], unsafe_from: float | None = None) -> None:
        if bool(ticks) != bool(self.ticks):
            self.updateGeometry()
        if (ticks, unsafe_from) != (self.ticks, self.unsafe_from):
            self.ticks, self.unsafe_from = ticks, unsafe_from
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(60, 2 * _REACH + _TICKS_HEIGHT * bool(self.ticks)) * current_theme().zoom

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def x_of(self, value: float) -> float:
        reach, span = current_theme().pixels(_REACH), self.maximum() - self.minimum()
        share = min(max((value - self.minimum()) / span, 0), 1) if span else 0
        return reach + share * (self.width() - 2 * reach)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            reach = current_theme().pixels(_REACH)
            along, span = round(event.position().x() - reach), self.width() - 2 * reach
            self.setSliderPosition(
                QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, span)
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, position = current_theme(), self.sliderPosition()
        zoom, y, here = theme.zoom, theme.pixels(_REACH), self.x_of(position)
        ink = theme.accent if self.run is None else theme.run(self.run)
        ink = ink if self.isEnabled() else theme.faint
        left, right = 3 * zoom, self.width() - 3 * zoom
        stretches = [
            (left, right, theme.hairline),
            (left, here, ink if self.run is None else theme.border),
        ]
        if self.isEnabled() and self.unsafe_from is not None and self.unsafe_from < self.maximum():
            stretches.append((self.x_of(self.unsafe_from), right, theme.wrong))
            ink = theme.wrong if position > self.unsafe_from else ink
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for first, last, colour in stretches:
                painter.setPen(QPen(QColor(colour), 6 * zoom, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(first, y), QPointF(last, y))
            painter.setPen(QPen(QColor(theme.gradient), 2.5 * zoom, c=Qt.PenCapStyle.RoundCap))
            for x in map(self.x_of, self.marks):
                painter.drawLine(QPointF(x, y - 7 * zoom), QPointF(x, y + 7 * zoom))
            self._paint_ticks(painter, 2 * y)
            painter.setPen(QPen(QColor(theme.text if self.hasFocus() else ink), 2.5 * zoom))
            painter.setBrush(QColor(ink if self.hasFocus() or self.isSliderDown() else theme.card))
            painter.drawEllipse(QPointF(here, y), 8.5 * zoom, 8.5 * zoom)

    def _paint_ticks(self, painter: QPainter, top: int) -> None:
        """A label that would touch the one before it is left out."""
        theme, free = current_theme(), 0.0
        painter.setFont(theme.font(TICK - 1))
        for position, label in self.ticks.items():
            x, width = self.x_of(position), painter.fontMetrics().horizontalAdvance(label)
            painter.fillRect(QRectF(round(x), top - 1, 1, 4 * theme.zoom), QColor(theme.border))
            left = min(max(x - width / 2, 0), self.width() - width)
            if left >= free:
                painter.setPen(QColor(theme.secondary))
                painter.drawText(QPointF(left, top + 17 * theme.zoom), label)
                free = left + width + 8 * theme.zoom
