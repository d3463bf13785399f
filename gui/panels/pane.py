"""A plot with a title bar. Double-clicking the title enlarges it."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QHideEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu

from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import PADDING, TICK, current_theme
from descent_lab.gui.widgets.basic import (
    Button,
    Card,
    OneLine,
    button,
    column,
    holding,
    menu_button,
    row,
    tip,
)


class Title(OneLine):
    """A card's title and as many whole parts of a remark as there is room for."""

    def __init__(self) -> None:
        super().__init__(kind="title")
        self.remark = ""

    def needs(self) -> int:
        return self.fontMetrics().horizontalAdvance(f"{self.text()}  ")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        metrics, parts = QFontMetrics(current_theme().font(TICK)), self.remark.split(" · ")
        while parts and self.needs() + metrics.horizontalAdvance(" · ".join(parts)) > self.width():
            parts.pop()
        if parts:
            with QPainter(self) as painter:
                painter.setFont(current_theme().font(TICK))
                painter.setPen(QColor(current_theme().secondary))
                area = self.rect().adjusted(self.needs(), 2, 0, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, " · ".join(parts))


class Pane(Card):
    """A card with a plot, its title and its switches."""

    enlarge_asked = Signal()
    copy_asked = Signal()
    export_asked = Signal()

    def __init__(self, view: Plot, *options: Button) -> None:
        super().__init__()
        self.view = view
        self.title = Title()
        self._has_switches = True
        self.unzoom = button(
            "Reset view", "Undo zooming, panning and turning", self._unzoom, flat=True
        )
        self.unzoom.hide()
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self._more = menu_button(
            "Plot menu", "This plot's switches; enlarge, copy or export it", self.menu, "more"
        )
        # A switch is hidden when it does not apply, and its holder when there is no room.
        self._options = {option: holding(row(option)) for option in options}
        header = row(
            self.title, self.unzoom, *self._options.values(), self._more, grow=self.title, gap=0
        )
        header.setContentsMargins(PADDING - 5, 4, 0, 0)
        self.setLayout(column(header, view, grow=view, margin=4, gap=0))
        view.retitled.connect(self._retitle)
        self._retitle()

    def _retitle(self) -> None:
        self.title.remark = remark = self.view.subtitle
        self.title.say(self.view.title)
        self.title.update()
        lines = self.view.title, remark, "Double-click to enlarge."
        self.title.setToolTip(tip("\n".join(filter(None, lines))))
        self.unzoom.setVisible(self.view.zoomed)
        self._share_header()

    def offer_switches(self, offered: bool) -> None:
        if offered != self._has_switches:
            self._has_switches = offered
            self._share_header()

    def _unzoom(self) -> None:
        if self.view.snapshot:
            self.view.reframe()
            self.view.present(self.view.snapshot)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.position().y() < self.view.y():
            self.enlarge_asked.emit()

    def _fill_menu(self) -> None:
        self.menu.clear()
        for option in (each for each in self._options if not each.isHidden()):
            if choices := option.opens:
                choices.setTitle(option.text())
                self.menu.addMenu(choices)
                continue
            action = self.menu.addAction(option.text(), option.click)
            action.setCheckable(option.isCheckable())
            action.setChecked(option.isChecked())
        self.menu.addSeparator()
        self.menu.addAction("Enlarge or restore", self.enlarge_asked.emit)
        self.menu.addAction("Copy", self.copy_asked.emit)
        self.menu.addAction("Export…", self.export_asked.emit)

    def hideEvent(self, event: QHideEvent) -> None:
        self.menu.close()  # a file that finishes loading may take this plot away

    def minimumSizeHint(self) -> QSize:
        return QSize(self.view.least_width, 150)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._share_header()
        return super().event(event)

    def _share_header(self) -> None:
        """In a narrow pane the switches give way to the title. The menu still has them."""
        room = self.width() - PADDING - self._more.sizeHint().width() - self.title.needs()
        for switch in (self.unzoom, *self._options):
            room -= 0 if switch.isHidden() else switch.sizeHint().width()
            if holder := self._options.get(switch):
                holder.setVisible(room >= 0 and self._has_switches)
