"""Lessons, Open, the transport buttons, speed and Pin."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap, QPolygonF
from PySide6.QtWidgets import QLabel, QMenu, QToolBar

from descent_lab.gui.control.controller import Controller
from descent_lab.gui.control.player import SPEEDS
from descent_lab.gui.widgets.basic import button, explain, menu_button
from descent_lab.gui.widgets.sliders import MarkedSlider

Shape = list[tuple[float, float]]


def _bar(left: float, width: float = 2.5) -> Shape:
    return [(left, 3), (left + width, 3), (left + width, 13), (left, 13)]


def _wedge(base: float, tip: float) -> Shape:
    return [(base, 3), (tip, 8), (base, 13)]


# On a 16 × 16 grid.
_ICONS: dict[str, list[Shape]] = {
    "reset": [_bar(1, 2), _wedge(9, 3), _wedge(15, 9)],
    "back": [_wedge(10, 2), _bar(11.5)],
    "step": [_bar(2), _wedge(6, 14)],
    "into": [[(3, 4), (13, 4), (8, 12)]],
    "run": [[(3, 2), (14, 8), (3, 14)]],
    "pause": [_bar(3, 3.5), _bar(9.5, 3.5)],
    "end": [_wedge(1, 7), _wedge(7, 13), _bar(13, 2)],
}


def _icon(shapes: list[Shape], colour: QColor) -> QIcon:
    picture = QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for shape in shapes:
            painter.drawPolygon(QPolygonF([QPointF(4 * x, 4 * y) for x, y in shape]))
    return QIcon(picture)


class Toolbar(QToolBar):
    def __init__(
        self, controller: Controller, actions: Mapping[str, QAction], lessons: QMenu
    ) -> None:
        super().__init__("Toolbar")
        self._player, self._actions, self._running = controller.player, actions, False
        self.setObjectName("toolbar")
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.lessons = menu_button("Lessons ▾", "The course, and some famous landscapes", lessons)
        self.open = button(
            "Open…",
            "A data file, a workbook or a saved experiment",
            actions["open"].trigger,
            flat=True,
        )
        self._also_in_menus = (
            self.addWidget(self.lessons),
            self.addWidget(self.open),
            self.addSeparator(),
        )
        self.addActions([actions[name] for name in ("reset", "back", "step", "into", "run", "end")])
        self.speed, self.speed_text = MarkedSlider(), QLabel()
        self.speed.setRange(0, len(SPEEDS) - 1)
        self.speed.setPageStep(1)
        explain(self.speed, "Speed", "Steps a second, from 1 to flat out")
        self.speed.valueChanged.connect(self._set_speed)
        self.speed.setValue(SPEEDS.index(self._player.speed))
        for widget in (QLabel("  Speed "), self.speed, self.speed_text):
            self.addWidget(widget)
        self.addSeparator()
        self.addAction(actions["pin"])
        self._restyle()
        controller.moved.connect(self._follow)

    def show_only_transport(self, only: bool) -> None:
        """Larger type needs the room."""
        for action in self._also_in_menus:
            action.setVisible(not only)

    def change_speed(self, notches: int) -> None:
        self.speed.setValue(self.speed.value() + notches)

    def _set_speed(self, place: int) -> None:
        self._player.set_speed(speed := SPEEDS[place])
        self.speed_text.setText(" flat out" if math.isinf(speed) else f" {speed:,}/s")

    def _follow(self) -> None:
        if self._player.active != self._running:
            self._running = self._player.active
            self._show_run_or_pause()

    def _show_run_or_pause(self) -> None:
        self._actions["run"].setText("&Pause" if self._running else "&Run")
        self._actions["run"].setIcon(self._icons["pause" if self._running else "run"])

    def _restyle(self) -> None:
        metrics, ink = self.fontMetrics(), self.palette().windowText().color()
        self._icons = {name: _icon(shapes, ink) for name, shapes in _ICONS.items()}
        for name in self._icons.keys() & self._actions.keys():
            self._actions[name].setIcon(self._icons[name])
        self._show_run_or_pause()
        self.setIconSize(QSize(metrics.height(), metrics.height()))
        self.speed.setFixedWidth(4 * metrics.height())
        # Fixed widths, so that nothing shifts under the pointer.
        self.speed_text.setFixedWidth(metrics.horizontalAdvance(" 100,000/s "))
        self.widgetForAction(self._actions["run"]).setMinimumWidth(
            metrics.horizontalAdvance("Pause") + metrics.height() + 20
        )

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange) and hasattr(
            self, "_icons"
        ):
            self._restyle()
