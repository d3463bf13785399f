"""A plot with a title bar. Double-clicking the title enlarges it."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent, QPalette
from PySide6.QtWidgets import QFrame, QMenu, QToolButton, QWidget

from gui.plots.plot import Plot
from gui.plots.surface_holder import SurfaceHolder
from gui.widgets import OneLine, button, column, row, tip


class Pane(QFrame):
    enlarge_asked = Signal()
    copy_asked = Signal()
    export_asked = Signal()

    def __init__(self, view: Plot | SurfaceHolder, *options: QWidget) -> None:
        super().__init__()
        self.view = view
        self.title = OneLine(view.title, bold=True)
        self.fit = button("Fit", "Undo zooming and panning", self._fit, flat=True)
        self.fit.hide()
        more = button("⋯", "Enlarge, copy or export this plot", flat=True)
        more.setAccessibleName("Plot menu")
        more.setStyleSheet("::menu-indicator { image: none }")
        self.menu = QMenu(more)
        self.menu.addAction("Enlarge or restore", self.enlarge_asked.emit)
        self.menu.addAction("Copy", self.copy_asked.emit)
        if isinstance(view, Plot):
            self.menu.addAction("Export…", self.export_asked.emit)
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        header = row(self.title, self.fit, *options, more, grow=self.title)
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

    def _fit(self) -> None:
        if isinstance(self.view, Plot) and self.view.snapshot:
            self.view.reframe()
            self.view.present(self.view.snapshot)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.position().y() < self.view.y():
            self.enlarge_asked.emit()
