"""The experiment's name, the transport buttons, the timeline and the speed."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy

from descent_lab.gui.control.controller import Controller
from descent_lab.gui.control.player import SPEEDS, Player
from descent_lab.gui.panels.stage_controls import stage_shows
from descent_lab.gui.panels.timeline import Timeline
from descent_lab.gui.theme import CONTROL, GUTTER, SEMIBOLD, TICK, TITLE, current_theme
from descent_lab.gui.widgets.basic import Choice, button, explain, row, shortened
from descent_lab.gui.widgets.button import Button, Look
from descent_lab.gui.widgets.icons import draw_icon

_LOOKS: dict[str, Look] = {"step": "tinted", "run": "filled"}
_ORDER = ("open", "reset", "back", "step", "run", "into", "end")
_ON_REQUEST = ("into", "end", "pin")  # a stage has these only if it names them
# As the window narrows, buttons lose their words, and then parts go that the menus also have.
_LOSING_WORDS = ("pin", "open", "reset", "back", "end", "into", "lesson")
_GIVING_WAY = (*_LOSING_WORDS, "name", "speed", "step", "run")
_LEAST_TIMELINE, _SPACES = 232, 80


class NameButton(Button):
    """What is open, under a word for its kind."""

    def __init__(self) -> None:
        super().__init__("flat")
        self.kind = ""
        explain(self, "Gallery", "Choose a lesson, a landscape or a problem of your own")

    def say(self, kind: str, name: str) -> None:
        if (kind, name) != (self.kind, self.text()):
            self.kind = kind
            self.setText(name)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(150, 44) * current_theme().zoom

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        icon, half = theme.pixels(16), self.height() // 2
        line = QRect(8, 2, self.width() - icon - 16, half - 2)
        with QPainter(self) as painter:
            self.paint_background(painter)
            painter.setPen(QColor(theme.secondary))
            painter.setFont(theme.font(TICK - 1))
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, self.kind)
            painter.setPen(QColor(theme.text))
            for size in (TITLE, CONTROL):
                painter.setFont(theme.font(size, SEMIBOLD))
                name = shortened(self.text(), painter.fontMetrics(), line.width())
                if name == self.text():
                    break
            line.setRect(8, half - 2, line.width(), half)
            end = painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, name).right()
            box = QRectF(end + 5, line.center().y() + 1 - icon / 2, icon, icon)
            draw_icon(painter, "down", box, theme.secondary)


class TransportBar(QFrame):
    """One row, which gives up words rather than clip. `last` are buttons for after the speed."""

    def __init__(
        self,
        player: Player,
        actions: Mapping[str, QAction],
        order: Sequence[str],
        last: Mapping[str, Button],
    ) -> None:
        super().__init__()
        self._player, self._run = player, actions["run"]
        self.setObjectName("toolbar")
        self.name, self.timeline = NameButton(), Timeline()
        self.name.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        transport = {name: self._button(name, actions[name]) for name in order}
        self.buttons = {**transport, **last}
        self.speed = Choice({str(speed): _speed_title(speed) for speed in SPEEDS})
        explain(self.speed, "Speed", "Steps a second, from 1 to flat out ([ and ])")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.setCurrentIndex(SPEEDS.index(self._player.speed))
        self.speed.currentIndexChanged.connect(lambda at: self._player.set_speed(SPEEDS[at]))
        self._row = row(
            self.name, *transport.values(), self.timeline, self.speed, *last.values(), gap=2
        )
        for after in (
            self.speed,
            self.timeline,
            *(self.buttons[n] for n in ("run", "step", "back")),
        ):
            self._row.insertSpacing(self._row.indexOf(after) + 1, 6)
        self._row.insertSpacing(2, 12)
        self._row.setStretchFactor(self.name, 3)
        self._row.setStretchFactor(self.timeline, 4)
        self._row.setContentsMargins(GUTTER - 4, 2, GUTTER, 6)
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @staticmethod
    def _button(name: str, action: QAction) -> Button:
        made = Button(_LOOKS.get(name, "flat"), name)
        made.setDefaultAction(action)
        made.setAccessibleName(made.text())
        made.text_size = TITLE if name in _LOOKS else CONTROL
        return made

    def set_speed(self, place: int) -> None:
        self.speed.setCurrentIndex(min(max(place, 0), len(SPEEDS) - 1))

    def change_speed(self, notches: int) -> None:
        self.set_speed(self.speed.currentIndex() + notches)

    def show_step(self, cursor: int, end: int, rate_changes: Sequence[int] = ()) -> None:
        self.timeline.show_step(cursor, end, rate_changes)
        run, icon = self.buttons["run"], "pause" if self._player.active else "run"
        if icon != run.before:
            run.before = icon
            self._run.setText(f"&{icon.title()}")
            run.setAccessibleName(run.text())

    def _fit_width(self) -> None:
        pixels = current_theme().pixels
        self.setFixedHeight(pixels(44) + 8)
        self.speed.setFixedWidth(pixels(128))
        self.name.setMaximumWidth(pixels(300))
        for count in range(len(_GIVING_WAY) + 1):
            gone = _GIVING_WAY[:count]
            needed = _SPACES + pixels(_LEAST_TIMELINE)
            needed += 0 if "name" in gone else self.name.sizeHint().width()
            needed += 0 if "speed" in gone else self.speed.width()
            for name, each in self.buttons.items():
                each.worded = name not in gone
                each.least = QSize(104 if name in _LOOKS and each.worded else 36, 40)
                needed += 0 if each.isHidden() else each.sizeHint().width()
            if needed <= self.width():
                break
        for each in self.buttons.values():
            each.updateGeometry()
        self.name.setHidden("name" in gone)
        self.speed.setHidden("speed" in gone)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_width()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.layout():
            self._fit_width()


class Toolbar(TransportBar):
    """An experiment's."""

    def __init__(self, controller: Controller, actions: Mapping[str, QAction]) -> None:
        way_out = button("Full window", "", actions["lesson"].trigger)
        way_out.hide()
        last = {"pin": self._button("pin", actions["pin"]), "lesson": way_out}
        super().__init__(controller.player, actions, _ORDER, last)
        self._controller = controller
        self._offered: object = None
        self.timeline.step_asked.connect(controller.transport.go_to)
        controller.moved.connect(self._follow)
        controller.changed.connect(self._offer)

    def _follow(self) -> None:
        snapshot = self._controller.snapshot
        changes = [step for step, _ in snapshot.settings.rate_changes]
        self.show_step(snapshot.cursor, snapshot.end, changes)
        self.timeline.setEnabled(not snapshot.blank)

    def _offer(self) -> None:
        """A stage leaves out some buttons, and always has a way out to the full window."""
        snapshot, way = self._controller.snapshot, self.buttons["lesson"]
        stage, names = snapshot.stage, snapshot.stage.controls if snapshot.stage else None
        focused = [each.is_focused for each in ([stage] if stage else snapshot.lesson.stages)]
        if (offered := (names, stage is None, any(focused))) == self._offered:
            return
        self._offered = offered
        for name in _ON_REQUEST:
            self.buttons[name].setVisible(stage_shows(snapshot, name))
        way.setText("Full window" if stage else "Lesson")
        way.before = "enlarge" if stage else "return"
        meaning = "Every control and plot, with this run" if stage else "Back to the lesson"
        explain(way, way.text(), f"{meaning} (F8)")
        way.setVisible(any(focused))
        self._fit_width()


def _speed_title(speed: float) -> str:
    if math.isinf(speed):
        return "Flat out"
    return f"{speed:,}/s" if speed >= 1000 else f"{speed} step{'s' * (speed > 1)}/s"
