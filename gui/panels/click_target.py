"""Lies over a plot while a question asks for a click on it, and then marks the answer there."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from descent_lab.engine.session.answers import Guess
from descent_lab.gui.control.guide import Guide
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW
from descent_lab.gui.plots.plot import Plot


class ClickTarget(QWidget):
    """Takes the one click, and lets the mouse through after that."""

    def __init__(self, guide: Guide, parent: QWidget) -> None:
        super().__init__(parent)
        self._guide = guide
        self.plot: Plot | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.hide()

    def lay_over(self, plot: Plot | None) -> None:
        if plot and plot is not self.plot:
            self.setParent(plot)
            plot.installEventFilter(self)
            self.resize(plot.size())
        self.plot = plot
        self.setVisible(plot is not None)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, bool(self._guide.guess))
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.plot:
            self.resize(self.plot.size())
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    mouseMoveEvent = mouseDoubleClickEvent = mousePressEvent

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.plot and self.plot.screen_map.rect.contains(spot := QPointF(event.position())):
            screen = self.plot.screen_map
            place = screen.to_points(np.array([spot.x(), spot.y()]))
            self._guide.answer(Guess(tuple(place.tolist()), tuple(screen.high - screen.low)))

    def paintEvent(self, event: QPaintEvent) -> None:
        guess, marked = self._guide.guess, self._guide.marked
        if not (self.plot and guess):
            return
        theme, mine = self.plot.theme, np.array(guess.values)
        canvas = Canvas(self.plot.screen_map, theme)
        if marked and not marked.is_right:
            right = np.array([*marked.answer, *mine[len(marked.answer) :]])
            canvas.line("miss", [mine, right], theme.text, 1.5, dashed=True)
            canvas.dots("answer", right, theme.text, 12, "diamond")
            canvas.label(
                "answer label", right, canvas.words("answer", theme.text), BELOW, chip=True
            )
        canvas.dots("guess", mine, theme.text, 13, "cross")
        canvas.label("guess label", mine, canvas.words("your guess", theme.text), ABOVE, chip=True)
        canvas.place_labels(self.plot.canvas)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas.paint(painter)
