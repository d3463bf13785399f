"""Shows a step's sections, scrolls them if it must, and highlights what is pointed at."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QWidget

from descent_lab.engine.explain.lines import SHORT
from descent_lab.gui.maths.arrangement import Arrangement, Arranger, Room
from descent_lab.gui.maths.box import Box
from descent_lab.gui.maths.section import Section
from descent_lab.gui.maths.typeset import colour_of
from descent_lab.gui.theme import PADDING, Theme, mix

_TABBED = Qt.WidgetAttribute.WA_KeyboardFocusChange
_LEAST_HEADING = 125  # beside the controls. With less room, they get a row of their own.


class StepView(QAbstractScrollArea):
    """`corner` holds controls, which share the row of the headings."""

    pointed_at = Signal(str)
    _resized = Signal()  # heard later, as one change of layout passes through several sizes

    def __init__(
        self, theme: Theme, corner: QWidget | None = None, margins: tuple[int, int] = (PADDING, 7)
    ) -> None:
        super().__init__()
        self.theme, self._corner = theme, corner
        self._side, self._end = margins
        self.sections: Sequence[Section] = ()
        self.arrangement: Arrangement | None = None
        self.box, self._top, self._lit = Box(0), 0.0, ""
        self.fits, self.is_abridged = True, False
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setMouseTracking(True)
        self._resized.connect(self._fit_the_size, Qt.ConnectionType.QueuedConnection)
        if corner:
            corner.setParent(self.viewport())

    def present(self, sections: Sequence[Section], theme: Theme, steady: bool = False) -> None:
        """While `steady`, the type and the columns stay as they are for as long as they can."""
        shapes = [[(s.title, len(s.lines)) for s in each] for each in (sections, self.sections)]
        if not (steady and theme == self.theme and shapes[0] == shapes[1]):
            self.arrangement = None
        self.sections, self.theme = sections, theme
        self.setAccessibleDescription(self.toPlainText())
        self._arrange()

    def toPlainText(self) -> str:
        return "\n".join(section.text for section in self.sections)

    def light(self, quantity: str) -> None:
        self._lit = quantity
        self.viewport().update()

    def regions(self) -> list[tuple[str, QRectF]]:
        """Where each quantity is written in the viewport."""
        origin = self._origin
        return [(q, area.adjusted(-1.5, -2, 1.5, 2)) for q, area in self.box.regions(*origin)]

    @property
    def _origin(self) -> tuple[float, float]:
        across, down = self.horizontalScrollBar().value(), self.verticalScrollBar().value()
        return self._side - across, self._top - down

    def _arrange(self) -> None:
        if not self.sections:
            return
        # The scroll bar takes its room from the margin, so its coming changes nothing.
        width, corner, self._top = self.width() - 2 * self._side - 2, 0, self._end
        if self._corner:
            self._corner.adjustSize()
            corner = self._corner.width()
            if width - corner < _LEAST_HEADING * self.theme.zoom:
                corner, self._top = 0, self._end + self._corner.height()
        room = Room(max(width, 1), max(self.height() - self._top - self._end, 1), corner)
        arranger = Arranger(self.sections, self.theme, room)
        self.arrangement = arranger.arrange(self.arrangement)
        self.box = arranger.box(self.arrangement)
        self.fits = arranger.fits(self.arrangement)
        self.is_abridged = self.arrangement.brevity >= SHORT
        self._set_ranges()

    def _set_ranges(self) -> None:
        width = math.floor(self._side + self.box.width)
        height = math.floor(self._top + self.box.height + self._end)
        # What fits without scroll bars gets none, or each would call for the other for ever.
        needs_none = width <= self.width() and height <= self.height()
        view = self if needs_none else self.viewport()
        for bar, whole, seen in (
            (self.verticalScrollBar(), height, view.height()),
            (self.horizontalScrollBar(), width, view.width()),
        ):
            bar.setRange(0, max(0, whole - seen))
            bar.setPageStep(seen)
            bar.setSingleStep(20)
        self.scrollContentsBy(0, 0)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self._corner:
            right = min(self.width() - self._side + 6, self.viewport().width())
            self._corner.move(
                right - self._corner.width(), self._end - self.verticalScrollBar().value()
            )
        self.viewport().update()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.Resize:
            self.arrangement = None
            self._resized.emit()
        return handled

    def _fit_the_size(self) -> None:
        if self.arrangement is None:
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Of the viewport, as when a scroll bar comes or goes."""
        self._set_ranges()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.pointed_at.emit("")
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointed_at.emit(self.quantity_at(event.position()))

    def quantity_at(self, place: QPointF) -> str:
        return next((quantity for quantity, area in self.regions() if area.contains(place)), "")

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, whole = self.theme, QRectF(self.viewport().rect())
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus() and self.window().testAttribute(_TABBED):
                painter.setPen(QPen(QColor(theme.accent), 2))
                painter.drawRoundedRect(whole.adjusted(2, 2, -2, -2), 6, 6)
            if self._lit:
                colour = colour_of(self._lit, theme)
                painter.setPen(QColor(mix(theme.card, colour, 0.55)))
                painter.setBrush(QColor(mix(theme.card, colour, 0.13)))
                for quantity, area in self.regions():
                    if quantity == self._lit:
                        painter.drawRoundedRect(area, 5, 5)
            self.box.paint(painter, *self._origin, whole.bottom())
