"""When the run stops: one choice, with the numbers that it needs."""

from functools import partial

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text, parse_number
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import STOP_RULES
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.widgets.basic import Choice, column, hairline

# A title for the list, and a caption for the number.
_WORDS = {
    "loss-change": ("On a level loss", "Change below"),
    "step-size": ("On a short step", "Step below"),
    "gradient": ("On a small slope", "Slope below"),
    "loss": ("On a low loss", "Loss below"),
    "patience": ("On overfitting", "Patience"),
}
_TITLES = {"settled": "When settled", "limit": "At the last step"} | {
    rule: _WORDS[rule][0] for rule in STOP_RULES
}
_SEVERAL = {"several": "On any of these"}  # as a file or the command line may ask
_USUAL, _PATIENCE = 1e-6, 20.0


class StopControl(QWidget):
    """The stop rule, its threshold, and the most steps to take."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        self.choice = form.choice(
            "stop",
            "Stop",
            "Settled means that more steps would change nothing that matters.",
            {},
            self._key,
            self._read_key,
        )
        self.choice.caption.set_kind("")  # its choices need the room
        self._thresholds = {
            rule: form.text(
                rule,
                _WORDS[rule][1],
                f"Stop when {words} this. Leave empty for never.",
                partial(self._text, rule),
                partial(self._read, rule),
            )
            for rule, words in STOP_RULES.items()
        }
        steps = form.text(
            "steps", "Steps at most", "The most steps to take", lambda p: f"{p.settings.steps:,}"
        )
        self.setLayout(column(hairline(), self.choice, *self._thresholds.values(), steps, gap=6))
        form.synced.connect(self._sync)

    @staticmethod
    def _key(plan: Plan) -> str:
        if (stop := plan.settings.stop) is None:
            return "settled"
        return "several" if len(stop) > 1 else stop[0][0] if stop else "limit"

    def _rules(self) -> dict[str, float]:
        return dict(self._form.controller.editor.settings.stop or ())

    def _read_key(self, key: str) -> Changes:
        if key in STOP_RULES:
            return {
                "stop": ((key, self._rules().get(key, _PATIENCE if key == "patience" else _USUAL)),)
            }
        return {} if key in _SEVERAL else {"stop": None if key == "settled" else ()}

    @staticmethod
    def _text(rule: str, plan: Plan) -> str:
        return exact_text(dict(plan.settings.stop or ())[rule])

    def _read(self, rule: str, text: str) -> Changes:
        rules = {name: value for name, value in self._rules().items() if name != rule}
        if text.strip():
            rules[rule] = parse_number(text, "stop value")
        return {"stop": tuple(rules.items())}

    def _sync(self, plan: Plan) -> None:
        rules = dict(plan.settings.stop or ())
        assert isinstance(self.choice.control, Choice)
        titles = _TITLES | (_SEVERAL if len(rules) > 1 else {})
        if not plan.validation_losses:
            del titles["patience"]
        self.choice.control.offer(titles)
        for rule, field in self._thresholds.items():
            field.setVisible(rule in rules)
