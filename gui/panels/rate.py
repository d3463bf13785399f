"""The rate: a field, and a log slider that marks where the steps blow up."""

import math
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import SUPERSCRIPTS, exact_text, show, with_powers
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.sweep import rates_to_try
from descent_lab.gui.panels.form import Form
from descent_lab.gui.panels.sliding import PreviewSlider, ValueSlider, decades_around, log_values
from descent_lab.gui.theme import current_theme
from descent_lab.gui.widgets.basic import OneLine, button, column, note


def rates_for(plan: Plan) -> tuple[float, ...]:
    """What a slider offers: some decades, with this rate and the stable limit well inside."""
    low, high = rates_to_try(plan, 2)
    rate = min(max(plan.first_rate, 1e-299), 1e299)
    return log_values(*decades_around(low, high, rate / 3, rate * 3))


def mark_limit(slider: ValueSlider, limit: float | None, ticks: bool = False) -> None:
    powers = [value for value in slider.values if abs(math.remainder(math.log10(value), 1)) < 1e-9]
    slider.set_scale(
        {slider.values.index(power): _tick(power) for power in powers} if ticks else {},
        slider.position_of(limit) if limit else None,
    )


def _tick(power: float) -> str:
    exponent = round(math.log10(power))
    return show(power) if -3 <= exponent <= 3 else f"10{str(exponent).translate(SUPERSCRIPTS)}"


class RateSlider(PreviewSlider):
    """Shows the rate at the cursor, which may have been changed during the run."""

    def __init__(self, form: Form) -> None:
        super().__init__(form, "rate", rates_for)

    def value_in(self, plan: Plan) -> float:
        return plan.base_rate(self._form.controller.snapshot.step)

    def sync(self, plan: Plan) -> None:
        super().sync(plan)
        mark_limit(self, self._form.controller.snapshot.stable_limit, ticks=True)


class RateControl(QWidget):
    """The learning rate, and what is known about it."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._controller = form.controller
        self.field = form.text(
            "rate",
            "Learning rate",
            "The learning rate α: a step of plain descent is α times the gradient. Type auto to "
            "have it chosen. A change in the middle of a run carries on from that step; Reset "
            "starts afresh.",
            self._text,
        )
        assert isinstance(self.field.caption, OneLine)
        self.field.caption.set_kind("strong")
        self.field.caption.say("Learning rate α", "Rate α", "α")
        self.slider = RateSlider(form)
        self.note, self.scaled_note = note(), note()
        self.note.setTextFormat(Qt.TextFormat.RichText)
        self.unscale = button(
            "Turn scaling off",
            "Step on the raw features",
            lambda: self._controller.editor.change(scale="none"),
            look="link",
        )
        self.setLayout(column(self.field, self.note, self.scaled_note, self.unscale))
        form.synced.connect(self._sync)
        self._controller.moved.connect(self._follow_changes)

    def _text(self, plan: Plan) -> str:
        rate = plan.settings.rate_at(self._controller.snapshot.step)
        return "auto" if rate is None else exact_text(rate)

    def _follow_changes(self) -> None:
        plan = self._controller.snapshot.plan
        if plan.settings.rate_changes and not self.slider.isSliderDown() and not self.field.held:
            self.field.display(self._text(plan))
            if self.slider.values[self.slider.value()] != self.slider.value_in(plan):
                self.slider.sync(plan)

    def _sync(self, plan: Plan) -> None:
        settings, notes = plan.settings, []
        if settings.rate is None:
            notes.append(escape(with_powers(f"Auto chose {show(plan.first_rate)}.")))
        if limit := self._controller.snapshot.stable_limit:
            above = with_powers(f"Above {show(limit, 4)}")
            fate = "it is unstable" if settings.rate_varies else "the steps blow up"
            style = f"color:{current_theme().wrong}; font-weight:600"
            notes.append(f"<span style='{style}'>{above}</span> {fate}.")
        self.note.say("" if self._controller.snapshot.blank else "<br>".join(notes))
        differs = plan.problem.scaled and (settings.rate is not None or bool(settings.rate_changes))
        warning = "Scaling is on, so the steps will differ from an unscaled hand calculation."
        self.scaled_note.say(warning if differs else "")
        self.unscale.setVisible(differs)
