"""The runs in a race, each with its shape, its colour and a slider for its rate."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import show, with_powers
from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.summary import run_name
from descent_lab.engine.session.snapshot import Racer
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.rate import mark_limit, rates_for
from descent_lab.gui.panels.sliding import ValueSlider
from descent_lab.gui.plots.drawing.marks import draw_shape
from descent_lab.gui.theme import CONTROL, MEDIUM, SEMIBOLD, current_theme
from descent_lab.gui.widgets.basic import MUTED, Label, column, explain, note, row, shortened, tip


def _besides_the_rate(plan: Plan) -> list[str]:
    return [part for part in run_name(plan).split(", ") if not part.startswith("rate ")]


class RacerHeading(QWidget):
    """A racer's shape and name in its colour, and its rate."""

    name, rate, colour = "", "", 0

    def sizeHint(self) -> QSize:
        return QSize(60, 20) * current_theme().zoom

    minimumSizeHint = sizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, middle = current_theme(), Qt.AlignmentFlag.AlignVCenter
        ink, words = theme.run(self.colour), self.rect().adjusted(theme.pixels(22), 0, 0, 0)
        with QPainter(self) as painter:
            centre = QPointF(theme.pixels(8), self.height() / 2)
            draw_shape(painter, theme.shape(self.colour), centre, 6 * theme.zoom, ink)
            painter.setFont(theme.font(CONTROL, MEDIUM))
            painter.setPen(QColor(theme.text))
            taken = painter.drawText(words, middle | Qt.AlignmentFlag.AlignRight, self.rate).width()
            painter.setFont(theme.font(CONTROL, SEMIBOLD))
            painter.setPen(QColor(ink))
            name = shortened(self.name, painter.fontMetrics(), words.width() - taken - 6)
            painter.drawText(words, middle, name)


class RacerRow(QWidget):
    """One racer."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._history: History | None = None
        self.heading, self.slider = RacerHeading(), ValueSlider()
        self.setLayout(column(self.heading, self.slider, gap=0))
        self.slider.previewed.connect(self._preview)
        self.slider.chosen.connect(self._set_rate)

    def _preview(self, rate: float) -> None:
        self._show_rate(rate)
        self._set_rate(rate, dragging=True)

    def _set_rate(self, rate: float, dragging: bool = False) -> None:
        """A key pressed during the drag may have taken its racer away."""
        controller = self._controller
        for racer in controller.snapshot.racers:
            if racer.history is self._history:
                controller.comparer.set_racer_rate(racer.place, rate, dragging)
                return
        controller.editor.preview()
        controller.announce()

    def _show_rate(self, rate: float) -> None:
        self.heading.rate = with_powers(show(rate, 3))
        self.heading.update()

    def present(self, racer: Racer, shared: set[str]) -> None:
        plan, name = racer.history.plan, racer.trail.name
        if not self.slider.isSliderDown():
            self._history = racer.history
        self.heading.colour = self.slider.run = racer.trail.colour
        # An automatic name need not repeat the rate beside it, or what every racer has.
        self.heading.name = name
        if name in (run_name(plan), run_name(plan, among_optimizers=True)):
            rest = [part for part in _besides_the_rate(plan) if part not in shared]
            self.heading.name = ", ".join(rest) or plan.rule.title
        self.heading.setToolTip(tip(name))
        explain(self.slider, f"Rate of {name}", "Drag to preview this racer's whole path")
        self._show_rate(plan.first_rate)
        self.slider.show_value(plan.first_rate, rates_for(plan))
        mark_limit(self.slider, plan.stable_limit)


class RacersControl(QWidget):
    """Takes the place of the learning rate during a race."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._column = controller, column(gap=5)
        self.rows: list[RacerRow] = []
        self.note, unit = note(), Label("rate α", MUTED, kind="note")
        unit.setWordWrap(False)
        heading = row(Label("Racers", kind="title"), None, unit)
        self.setLayout(column(heading, self._column, self.note, gap=6))
        controller.changed.connect(self._sync)

    def _sync(self) -> None:
        racers = self._controller.snapshot.racers
        while len(self.rows) < len(racers):
            self.rows.append(RacerRow(self._controller))
            self._column.addWidget(self.rows[-1])
        parts = [set(_besides_the_rate(racer.history.plan)) for racer in racers]
        shared = set.intersection(*parts) if parts else set()
        for place, each in enumerate(self.rows):
            each.setVisible(place < len(racers))
            if place < len(racers):
                each.present(racers[place], shared)
        self.note.say(self._controller.comparer.note)
