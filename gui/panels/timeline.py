"""The slider that scrubs through the run."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from descent_lab.gui.theme import SEMIBOLD, TITLE, current_theme
from descent_lab.gui.widgets.basic import explain, row
from descent_lab.gui.widgets.sliders import MarkedSlider

# A longer run gets a log scale: most of what happens, happens early.
_POSITIONS = 2000


class StepCounter(QWidget):
    """The step's number, with room for the last one, so that nothing shifts during a run."""

    def __init__(self) -> None:
        super().__init__()
        self.step = self.end = 0

    def sizeHint(self) -> QSize:
        metrics = QFontMetrics(current_theme().figures_font(TITLE, SEMIBOLD))
        return metrics.size(0, f"Step {max(self.end, 10):,}")

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, middle = current_theme(), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setFont(theme.font(TITLE))
            painter.setPen(QColor(theme.secondary))
            left = painter.drawText(self.rect(), middle, "Step ").width()
            painter.setFont(theme.figures_font(TITLE, SEMIBOLD))
            painter.setPen(QColor(theme.text))
            painter.drawText(self.rect().adjusted(left, 0, 0, 0), middle, f"{self.step:,}")


class Timeline(QWidget):
    """The step on show, and a slider over all the steps."""

    step_asked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._end = -1
        self.slider, self.counter = MarkedSlider(), StepCounter()
        self.setLayout(row(self.counter, self.slider, grow=self.slider, gap=6))
        self.setContentsMargins(12, 0, 4, 0)
        self.slider.valueChanged.connect(lambda at: self.step_asked.emit(self._step_at(at)))

    def _position_of(self, step: int) -> int:
        if self._end <= _POSITIONS:
            return step
        return round(_POSITIONS * math.log1p(step) / math.log1p(self._end))

    def _step_at(self, position: int) -> int:
        if self._end <= _POSITIONS:
            return position
        return round(math.expm1(position / _POSITIONS * math.log1p(self._end)))

    def show_step(self, cursor: int, end: int, rate_changes: Sequence[int] = ()) -> None:
        self.counter.step = cursor
        self.counter.setAccessibleName(f"Step {cursor:,}")
        self.counter.update()
        if self.slider.isSliderDown():
            return
        self.slider.blockSignals(True)
        if end != self._end:
            self._end = end
            self.slider.setRange(0, min(self._end, _POSITIONS))
            self.slider.setSingleStep(1 if self._end <= _POSITIONS else _POSITIONS // 8)
            self.counter.end = self._end
            self.counter.updateGeometry()
            scale = ", on a log scale" if self._end > _POSITIONS else ""
            meaning = f"Drag to any step up to {self._end:,}{scale}. A mark is a change of rate."
            explain(self.slider, "Timeline", meaning)
        self.slider.setValue(self._position_of(cursor))
        self.slider.blockSignals(False)
        self.slider.set_marks([self._position_of(step) for step in rate_changes])
