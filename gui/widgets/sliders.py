"""A slider that jumps to a click and can carry marks."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle

from descent_lab.gui.widgets.basic import WARNING


class MarkedSlider(QSlider):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.marks: list[int] = []
        self.setMinimumHeight(24)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_marks(self, marks: list[int]) -> None:
        if marks != self.marks:
            self.marks = marks
            self.update()

    def _handle(self) -> int:
        return self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)

    def x_of(self, value: int) -> float:
        span = self.width() - self._handle()
        return (
            QStyle.sliderPositionFromValue(self.minimum(), self.maximum(), value, span)
            + self._handle() / 2
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            along, span = (
                round(event.position().x() - self._handle() / 2),
                self.width() - self._handle(),
            )
            self.setSliderPosition(
                QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, span)
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.palette().color(WARNING))
            middle = self.height() / 2
            for x in map(self.x_of, self.marks):
                corners = [(x, middle + 1), (x - 5, middle + 11), (x + 5, middle + 11)]
                painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
