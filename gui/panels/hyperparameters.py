"""A field and a slider for each hyperparameter of the optimizer in use."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text, parse_number
from descent_lab.engine.optimizers.rules import all_hyperparameters
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.panels.sliding import PreviewSlider, decades_around, log_values, shares
from descent_lab.gui.widgets.basic import OneLine, column, explain


def _values(name: str, plan: Plan) -> Sequence[float]:
    if not (hyper := plan.rule.hyper.get(name)):
        return []
    top = decades_around(max(hyper.default * 30, 1))[1]
    spread = [value for value in log_values(top - 10, top) if value < hyper.below]
    positive = shares()[1:] if hyper.below == 1 else spread
    return [0.0, *positive] if hyper.zero_allowed else positive


class HyperControls(QWidget):
    """Has those of every rule, and shows those of the current one."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form, self._column = form, column(gap=6)
        self.sliders: dict[str, PreviewSlider] = {}
        self.setLayout(self._column)
        # Shares, such as β, matter more than ε does.
        for name, hyper in sorted(all_hyperparameters().items(), key=lambda each: each[1].below):
            key, shown = f"hyper {name}", partial(self._text, name)
            self._column.addWidget(
                form.text(key, hyper.symbol, hyper.meaning, shown, partial(self._read, name))
            )
            self.sliders[name] = PreviewSlider(form, key, partial(_values, name))
        form.synced.connect(self._sync)

    @staticmethod
    def _text(name: str, plan: Plan) -> str:
        return exact_text(plan.settings.hyperparameters[name])

    def _read(self, name: str, text: str) -> Changes:
        hyper = dict(self._form.controller.editor.settings.hyper)
        return {"hyper": tuple((hyper | {name: parse_number(text, name)}).items())}

    def _sync(self, plan: Plan) -> None:
        self.setVisible(bool(plan.rule.hyper))
        for name, slider in self.sliders.items():
            slider.field.setVisible(name in plan.rule.hyper)
            if hyper := plan.rule.hyper.get(name):  # two rules may mean different things by it
                gist, colon, _ = hyper.meaning.partition(":")
                assert isinstance(slider.field.caption, OneLine)
                slider.field.caption.say(
                    f"{gist} {hyper.symbol}" if colon else hyper.symbol, hyper.symbol
                )
                explain(slider.field.control, hyper.symbol, hyper.meaning)
                slider.field.caption.setToolTip(slider.field.control.toolTip())
