"""The rate: a field, and a log slider that marks the stable limit."""

import math

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text, show
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.sweep import rates_to_try
from descent_lab.gui.panels.form import Form
from descent_lab.gui.widgets.basic import MUTED, Label, button, column, explain
from descent_lab.gui.widgets.sliders import MarkedSlider

_PER_DECADE = 40


def _position(rate: float) -> int:
    return round(math.log10(rate) * _PER_DECADE)


class RateControl(QWidget):
    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form, self._controller = form, form.controller
        self.field = form.text(
            "rate",
            "Rate",
            "The learning rate α: each step is α times the gradient. Type auto to have it chosen. "
            "A change in the middle of a run carries on from that step; Reset starts afresh.",
            self._text,
        )
        self.slider = MarkedSlider()
        explain(
            self.slider,
            "Rate slider",
            "Drag to preview the whole path. The mark is the stable limit.",
        )
        self.note = Label(role=MUTED, hides=True)
        self.scaled_note = Label(role=MUTED, hides=True)
        self.unscale = button(
            "Turn scaling off",
            "Step on the raw features",
            lambda: self._controller.editor.change(scale="none"),
        )
        self.setLayout(column(self.field, self.slider, self.note, self.scaled_note, self.unscale))
        self.slider.setPageStep(_PER_DECADE)
        self.slider.setSingleStep(4)
        self.slider.setTracking(False)
        self.slider.sliderMoved.connect(self._dragged)
        self.slider.valueChanged.connect(self._chosen)
        self.slider.sliderReleased.connect(self._controller.editor.preview)
        form.synced.connect(self._sync)
        self._controller.moved.connect(self._follow_changes)

    def _rate(self, plan: Plan) -> float:
        return plan.base_rate(self._controller.snapshot.step)

    def _is_auto(self, plan: Plan) -> bool:
        changes = plan.settings.rate_changes
        return plan.settings.rate is None and (
            not changes or self._controller.snapshot.step < changes[0][0]
        )

    def _text(self, plan: Plan) -> str:
        return "auto" if self._is_auto(plan) else exact_text(self._rate(plan))

    @staticmethod
    def _rate_at(position: int) -> float:
        return float(f"{10 ** (min(max(position / _PER_DECADE, -300), 300)):.2g}")

    def _dragged(self, position: int) -> None:
        self.field.display(exact_text(self._rate_at(position)))
        self._controller.editor.preview(rate=self._rate_at(position))

    def _chosen(self, position: int) -> None:
        self._form.release("rate")
        self._controller.editor.change(rate=self._rate_at(position))

    def _follow_changes(self) -> None:
        plan = self._controller.snapshot.plan
        if plan.settings.rate_changes and not self.slider.isSliderDown() and not self.field.held:
            self.field.display(self._text(plan))
            self._place_slider(plan)

    def _place_slider(self, plan: Plan) -> None:
        here = _position(self._rate(plan))
        self.slider.blockSignals(True)
        self.slider.setRange(min(self._span[0], here), max(self._span[1], here))
        self.slider.setValue(here)
        self.slider.blockSignals(False)

    def _sync(self, plan: Plan) -> None:
        limit = plan.stable_limit
        low, high = map(_position, rates_to_try(plan, 2))
        first = _position(plan.first_rate)
        self._span = (
            min(low, first - _PER_DECADE),
            high if limit else max(high, first + _PER_DECADE),
        )
        self._place_slider(plan)
        self.slider.set_marks([_position(limit)] if limit else [])
        notes = [f"auto chose {show(plan.first_rate)}"] * (plan.settings.rate is None)
        self.note.say("\n".join(notes + ([f"▲ stable below {show(limit, 4)}"] if limit else [])))
        typed = plan.settings.rate is not None or bool(plan.settings.rate_changes)
        differs = typed and plan.problem.scaled
        self.scaled_note.say(
            "Scale is on, so the steps will differ from an unscaled hand calculation." * differs
        )
        self.unscale.setVisible(differs)
