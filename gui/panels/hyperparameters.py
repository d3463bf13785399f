"""A field and a slider for each hyperparameter of the optimizer in use."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text, parse_number
from descent_lab.engine.optimizers.rules import Hyper, all_hyperparameters
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.panels.sliding import PreviewSlider, decades_around, log_values, shares
from descent_lab.gui.plots.drawing.axis import round_up
from descent_lab.gui.widgets.basic import OneLine, column, explain


def _values(name: str, plan: Plan) -> Sequence[float]:
    if not (hyper := plan.rule.hyper.get(name)):
        return []
    if hyper.any_sign:
        return _around(hyper.default)
    top = decades_around(min(max(hyper.default * 30, 1), 1e300))[1]
    spread = [value for value in log_values(top - 10, top) if value < hyper.below]
    positive = shares()[1:] if hyper.below == 1 else spread
    return [0.0, *positive] if hyper.zero_allowed else positive


def _around(typed: float) -> Sequence[float]:
    """All that is known of a typed constant is its value. Its field takes any other."""
    if 0.05 <= typed < 1:
        return [*shares(), 1.0]
    if 0 < typed < 0.05:
        return [0.0, *log_values(min(decades_around(typed)[0] - 2, -6), 0)]
    reach = round_up(min(max(3 * abs(typed), 1), 1e300))
    return [float(f"{reach * n / 100:.3g}") for n in range(-100, 101)]


class HyperControls(QWidget):
    """Has those of every rule so far, and shows those of the current one."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form, self._column = form, column(gap=6)
        self.sliders: dict[str, PreviewSlider] = {}
        self.setLayout(self._column)
        # Shares, such as β, matter more than ε does.
        for name, hyper in sorted(all_hyperparameters().items(), key=lambda each: each[1].below):
            self._add(name, hyper)
        form.synced.connect(self._sync)

    def _add(self, name: str, hyper: Hyper) -> PreviewSlider:
        key, shown = f"hyper {name}", partial(self._text, name)
        self._column.addWidget(
            self._form.text(key, hyper.symbol, hyper.meaning, shown, partial(self._read, name))
        )
        self.sliders[name] = PreviewSlider(self._form, key, partial(_values, name))
        return self.sliders[name]

    @staticmethod
    def _text(name: str, plan: Plan) -> str:
        return exact_text(plan.settings.hyperparameters[name])

    def _read(self, name: str, text: str) -> Changes:
        hyper = dict(self._form.controller.editor.settings.hyper)
        return {"hyper": tuple((hyper | {name: parse_number(text, name)}).items())}

    def _sync(self, plan: Plan) -> None:
        self.setVisible(bool(plan.rule.hyper))
        for name, hyper in plan.rule.hyper.items():
            if name not in self.sliders:
                self._add(name, hyper).sync(plan)
        for name, slider in self.sliders.items():
            slider.field.setVisible(name in plan.rule.hyper)
        for name, hyper in plan.rule.hyper.items():  # two rules may mean different things by one
            field, (gist, colon, _) = self.sliders[name].field, hyper.meaning.partition(":")
            assert isinstance(field.caption, OneLine)
            field.caption.say(f"{gist} {hyper.symbol}" if colon else hyper.symbol, hyper.symbol)
            explain(field.control, hyper.symbol, hyper.meaning)
            field.caption.setToolTip(field.control.toolTip())
