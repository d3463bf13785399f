"""Yours against should-be for each parameter, and the learning rate."""

import math

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy

from descent_lab.engine.base.numerals import show, with_powers
from descent_lab.engine.formulas.terms import Term, joined, word
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.debug.numbers import digits_for, figure, move_of, name_of, slope_of
from descent_lab.gui.maths.box import Box
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.theme import CONTROL, MEDIUM, PADDING, SEMIBOLD, TITLE, current_theme
from descent_lab.gui.widgets.basic import (
    MUTED,
    Card,
    Label,
    OneLine,
    button,
    column,
    explain,
    hairline,
    holding,
    row,
)
from descent_lab.gui.widgets.icons import draw_icon
from descent_lab.gui.widgets.sliders import MarkedSlider

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_HEADER, _TALL, _SHORT, _MOST_ROWS = 40, 50, 32, 4
_EDGES = (0.28, 0.36, 0.51, 0.67)  # where the first four columns end
_EDGES_FOR_LONG_NAMES = (0.37, 0.45, 0.58, 0.71)
_ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_DECADES = 3  # each way, on the slider


def paint_fitted(painter: QPainter, box: Box, area: QRectF, align: Qt.AlignmentFlag) -> None:
    """Smaller if need be, since a number is never cut short."""
    scale = min(area.width() / max(box.width, 1), area.height() / max(box.height, 1), 1)
    if scale > 0:
        painter.save()
        painter.translate(area.topLeft())
        painter.scale(scale, scale)
        box.paint_in(painter, QRectF(0, 0, area.width() / scale, area.height() / scale), align)
        painter.restore()


class ParameterTable(QAbstractScrollArea):
    """A click, or Up and Down, chooses the parameter whose numbers are worked."""

    def __init__(self, control: ProgramControl) -> None:
        super().__init__()
        self._control = control
        self._labels: tuple[str, ...] = ()
        self._chosen = -1
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        explain(self, "Parameters")

    def _row_height(self) -> int:
        return current_theme().pixels(_TALL if len(self._labels) < 3 else _SHORT)

    def sizeHint(self) -> QSize:
        rows = min(len(self._labels), _MOST_ROWS + 0.5)
        return QSize(200, current_theme().pixels(_HEADER) + round(rows * self._row_height()))

    minimumSizeHint = sizeHint

    def refresh(self) -> None:
        result, chosen = self._control.trial.result, self._control.trial.parameter
        self._labels = result.parameters if result else ()
        if self.height() != self.sizeHint().height():
            self.updateGeometry()
        bar, height = self.verticalScrollBar(), self._row_height()
        room = self.sizeHint().height() - current_theme().pixels(_HEADER)
        bar.setRange(0, max(len(self._labels) * height - room, 0))
        bar.setSingleStep(height)
        bar.setPageStep(room)
        if chosen != self._chosen:
            self._chosen = chosen
            bar.setValue(min(max(bar.value(), (chosen + 1) * height - room), chosen * height))
        if chosen < len(self._labels):
            self.setAccessibleDescription(", ".join(t.text for t in self.cells(chosen) if t.text))
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport().update()

    def cells(self, place: int) -> tuple[Term, Term, Term, Term, Term]:
        """Its value, what is compared, yours, the right one, and how they compare."""
        control, label, none = self._control, self._labels[place], word("")
        trial, step = control.trial, control.step
        if trial.view and trial.at_end:
            value = joined("=", name_of(label), figure(trial.view.record.points[-1, place], 4))
            return value, none, none, none, word("" if place else "no more steps")
        if not step:
            return name_of(label), none, none, none, none
        value = joined("=", name_of(label), figure(step.point[place], 4))
        if not (comparison := step.comparison) or not (verdict := comparison.verdicts[place]):
            if step.after is None:
                return value, none, none, none, none
            move = figure(step.after[place] - step.point[place])
            own = not (comparison and comparison.are_gradients)
            return (
                value,
                move_of(label) if own else none,
                move if own else none,
                none,
                word("not compared"),
            )
        digits = digits_for(comparison, place)
        what = (slope_of if comparison.are_gradients else move_of)(label)
        yours, right = (
            figure(each[place], digits) for each in (comparison.yours, comparison.right)
        )
        return value, what, yours, right, word(with_powers(verdict.words))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, height, width = current_theme(), self._row_height(), self.viewport().width()
        top, scrolled = theme.pixels(_HEADER), self.verticalScrollBar().value()
        shares = _EDGES if max(map(len, self._labels), default=0) < 10 else _EDGES_FOR_LONG_NAMES
        edges = [PADDING, *(round(share * width) for share in shares), width - 8]
        trial, step = self._control.trial, self._control.step
        at = trial.end if trial.view and trial.at_end else step.number if step else None
        with QPainter(self.viewport()) as painter:
            for first, last, text, ink, size, align in (
                (0, 2, "Parameters", theme.text, TITLE, _LEFT),
                (2, 3, "yours", theme.text, CONTROL, _RIGHT),
                (3, 4, "should be", theme.text, CONTROL, _RIGHT),
            ):
                left = edges[first] + 8 * bool(first)
                area = QRectF(left, 4, edges[last] - left, top - 4)
                paint_fitted(painter, words(text, theme, ink, SEMIBOLD, size), area, align)
            if at is not None:
                area = QRectF(edges[4], 4, edges[5] - edges[4] - 8, top - 4)
                paint_fitted(painter, words(f"at step {at:,}", theme), area, _RIGHT)
            painter.fillRect(0, top - 1, width, 1, QColor(theme.hairline))
            painter.setClipRect(0, top, width, self.height())
            first = scrolled // height
            for place in range(first, min(first + _MOST_ROWS + 2, len(self._labels))):
                area = QRectF(0, top + place * height - scrolled, width, height)
                self._paint_row(painter, place, area, edges)

    def _paint_row(self, painter: QPainter, place: int, area: QRectF, edges: list[int]) -> None:
        theme, step, is_tall = current_theme(), self._control.step, len(self._labels) < 3
        value, what, yours, right, verdict = self.cells(place)
        is_wrong = bool(
            right.text and step and step.comparison and place in step.comparison.differing
        )
        ink = theme.wrong if is_wrong else theme.loss if right.text else theme.secondary
        if is_wrong:
            painter.fillRect(area, QColor(theme.wrong_tint))
        if place == self._chosen and len(self._labels) > 1:
            mark = theme.text if self.hasFocus() else theme.wrong if is_wrong else theme.accent
            painter.fillRect(QRectF(0, area.top(), 4, area.height()), QColor(mark))
        if place < len(self._labels) - 1:
            painter.fillRect(QRectF(0, area.bottom() - 1, area.width(), 1), QColor(theme.hairline))

        def cell(index: int, inset: float = 8) -> QRectF:
            left = edges[index] + (inset if index else 0)
            return QRectF(left, area.top() + 1, edges[index + 1] - left, area.height() - 3)

        size = 21 if is_tall else 19
        how, room = words(verdict.text, theme, ink, MEDIUM, CONTROL), cell(4, theme.pixels(44))
        if how.width > 1.1 * room.width():
            how = words(verdict.text.partition(",")[0], theme, ink, MEDIUM, CONTROL)
        compared = typeset(what, theme, 17)
        if what.text and not (is_tall and compared.width < 1.2 * cell(1).width()):
            compared = words("slope" if what.kind == "fraction" else "move", theme, size=13)
        for box, where, align in (
            (typeset(value, theme, size, theme.accent), cell(0), _LEFT),
            (
                compared,
                cell(1),
                Qt.AlignmentFlag.AlignCenter,
            ),
            (typeset(yours, theme, size, ink if is_wrong else "", is_wrong), cell(2), _RIGHT),
            (typeset(right, theme, size, "", is_wrong), cell(3), _RIGHT),
            (how, room, _LEFT),
        ):
            paint_fitted(painter, box, where, align)
        if right.text:
            side = theme.pixels(20)
            icon = QRectF(edges[4] + theme.pixels(20), area.center().y() - side / 2, side, side)
            draw_icon(painter, "close" if is_wrong else "tick", icon, ink)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        down = event.position().y() - current_theme().pixels(_HEADER)
        place = int((down + self.verticalScrollBar().value()) // self._row_height())
        if down >= 0 and place < len(self._labels):
            self._control.choose_parameter(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        way = (event.key() == Qt.Key.Key_Down) - (event.key() == Qt.Key.Key_Up)
        if way and 0 <= self._chosen + way < len(self._labels):
            self._control.choose_parameter(self._chosen + way)
        else:
            super().keyPressEvent(event)


def rates_around(rate: float) -> list[float]:
    power = math.floor(math.log10(rate))
    powers = range(power - _DECADES, power + _DECADES)
    return sorted({rate, *(float(f"{size}e{each}") for each in powers for size in _ROUND)})


class ParameterCard(Card):
    """The slider is there only if the loop was seen to obey it."""

    def __init__(self, control: ProgramControl) -> None:
        super().__init__()
        self._control, self.table = control, ParameterTable(control)
        self._rates: list[float] = []
        self.slider, self.rate = MarkedSlider(), OneLine(kind="strong")
        self.origin = Label(role=MUTED, kind="note")
        self.put_back = button("", "Replay at the program's own rate", self._put_back, look="link")
        self.rate.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        caption = Label("Learning rate")
        for each in (caption, self.origin):
            each.setWordWrap(False)
        explain(
            self.slider, "Learning rate", "Replays the loop at another. Your file stays as it is."
        )
        self.slider.valueChanged.connect(lambda at: control.try_rate(self._rates[at]))
        line = row(caption, self.slider, self.rate, None, self.origin, self.put_back, gap=10)
        line.setStretchFactor(self.slider, 20)
        line.setContentsMargins(PADDING, 8, PADDING, 4)
        self._rate_row = holding(column(hairline(), line, gap=0))
        layout = column(self.table, self._rate_row, gap=0)
        layout.setContentsMargins(0, 0, 0, 6)
        self.setLayout(layout)

    def _put_back(self) -> None:
        self._control.try_rate(None)

    def refresh(self) -> None:
        trial = self._control.trial
        self.setVisible(bool(trial.result and trial.result.parameters))
        self.table.refresh()
        found = trial.inspection.rate if trial.inspection else None
        self._rate_row.setVisible(found is not None)
        if not (found and trial.result):
            return
        rate, self._rates = trial.rate or found.value, rates_around(found.value)
        self.slider.setVisible(found.can_change)
        self.slider.blockSignals(True)
        self.slider.setRange(0, len(self._rates) - 1)
        self.slider.setValue(sum(each < rate for each in self._rates))
        self.slider.blockSignals(False)
        self.slider.set_marks([self._rates.index(found.value)] if trial.rate else [])
        self.rate.say(text := with_powers(show(rate)))
        width = self.rate.fontMetrics().horizontalAdvance(text) + 4
        self.rate.setFixedWidth(max(width, current_theme().pixels(68)))
        self.origin.say(f"read from {trial.result.program.where(found.line)}" if found.line else "")
        self.origin.setVisible(not trial.rate)
        self.put_back.setText(with_powers(f"Back to {show(found.value)}"))
        self.put_back.setVisible(bool(trial.rate))
