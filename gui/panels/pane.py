"""A plot with a title bar. Double-clicking the title enlarges it."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu

from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.plots.surface import Surface
from descent_lab.gui.widgets.basic import (
    Button,
    OneLine,
    button,
    column,
    holding,
    menu_button,
    row,
    tip,
)


class Pane(QFrame):
    enlarge_asked = Signal()
    copy_asked = Signal()
    export_asked = Signal()

    def __init__(self, view: Plot | Surface, *options: Button) -> None:
        super().__init__()
        self.view = view
        self.title = OneLine(view.title, bold=True)
        self.fit = button("Fit", "Undo zooming and panning", self._fit, flat=True)
        self.fit.hide()
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        more = menu_button("⋯", "Enlarge, copy or export this plot", self.menu)
        more.setAccessibleName("Plot menu")
        self._options, self._option_bar = options, holding(row(*options))
        header = row(self.title, self.fit, self._option_bar, more, grow=self.title)
        header.setContentsMargins(8, 2, 2, 0)
        header.setSpacing(1)
        layout = column(header, view, grow=view)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        view.retitled.connect(self._retitle)

    def _retitle(self) -> None:
        self.title.say(self.view.title)
        self.title.setToolTip(tip(f"{self.view.title}\nDouble-click to enlarge."))
        self.fit.setVisible(isinstance(self.view, Plot) and self.view.zoomed)
        self._share_header()

    def _fit(self) -> None:
        if isinstance(self.view, Plot) and self.view.snapshot:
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
        if isinstance(self.view, Plot):
            self.menu.addAction("Export…", self.export_asked.emit)

    def hideEvent(self, event: QHideEvent) -> None:
        self.menu.close()  # a file that finishes loading may take this plot away

    def minimumSizeHint(self) -> QSize:
        return QSize(170, 150)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_header()

    def _share_header(self) -> None:
        """In a narrow pane the switches give way to the title. The menu still has them."""
        metrics = self.fontMetrics()
        title = 1.16 * metrics.horizontalAdvance(self.view.title[:27])  # it is drawn in bold
        room = self.width() - self._option_bar.sizeHint().width() - 2.6 * metrics.height()
        self._option_bar.setVisible(room > title)
