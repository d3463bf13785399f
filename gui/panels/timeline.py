"""The slider that scrubs through the run."""

import math

from PySide6.QtWidgets import QLabel, QWidget

from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.basic import MUTED, explain, row
from descent_lab.gui.widgets.sliders import MarkedSlider

# A longer run gets a log scale: most of what happens, happens early.
_POSITIONS = 2000


class Timeline(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._end = controller, -1
        self.slider, self.last = MarkedSlider(), QLabel()
        self.last.setForegroundRole(MUTED)
        explain(self.slider, "Timeline", "Drag to revisit any step. A mark is a change of rate.")
        self.setLayout(row(self.slider, self.last, grow=self.slider))
        self.setContentsMargins(6, 0, 8, 0)
        self.slider.valueChanged.connect(
            lambda position: controller.transport.go_to(self._step_at(position))
        )
        controller.moved.connect(self._follow)

    def _position_of(self, step: int) -> int:
        if self._end <= _POSITIONS:
            return step
        return round(_POSITIONS * math.log1p(step) / math.log1p(self._end))

    def _step_at(self, position: int) -> int:
        if self._end <= _POSITIONS:
            return position
        return round(math.expm1(position / _POSITIONS * math.log1p(self._end)))

    def _follow(self) -> None:
        snapshot = self._controller.snapshot
        if self.slider.isSliderDown():
            return
        self.slider.blockSignals(True)
        if snapshot.end != self._end:
            self._end = snapshot.end
            self.slider.setRange(0, min(self._end, _POSITIONS))
            self.slider.setSingleStep(1 if self._end <= _POSITIONS else _POSITIONS // 8)
            self.last.setText(f"{self._end:,}{' (log scale)' * (self._end > _POSITIONS)}")
        self.slider.setValue(self._position_of(snapshot.cursor))
        self.slider.blockSignals(False)
        self.slider.set_marks(
            [self._position_of(step) for step, _ in snapshot.settings.rate_changes]
        )
        self.setVisible(not snapshot.blank)
