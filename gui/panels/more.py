"""The settings that fold away."""

from functools import partial

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text, parse_number
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.optimizers.rules import RULES, all_hyperparameters
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import STOP_RULES
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.widgets.basic import column, explain

_SCALE_TITLES = {
    "none": "None",
    "auto": "Automatic",
    "standard": "Standard",
    "range": "Range 0–1",
    "whiten": "Decorrelate",
}
_STOP_CAPTIONS = {
    "loss-change": "|ΔJ| <",
    "step-size": "|Δθ| <",
    "gradient": "|g| <",
    "loss": "loss <",
}


class MoreControls(QWidget):
    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        optimizer = form.choice(
            "optimizer",
            "Optimizer",
            "The rule that turns a gradient into a step",
            {n: r.title for n, r in RULES.items()},
        )
        self._hyper = {
            name: form.text(
                f"hyper {name}",
                f"  {hyper.symbol}",
                hyper.meaning,
                partial(self._hyper_text, name),
                partial(self._read_hyper, name),
            )
            for name, hyper in all_hyperparameters().items()
        }
        schedule = form.choice(
            "schedule",
            "Schedule",
            "How the rate falls as the run goes on",
            {n: s.title for n, s in SCHEDULES.items()},
        )
        self._decay = form.text(
            "decay", "  decay", "", lambda plan: exact_text(plan.settings.decay_in_use)
        )
        self._every = form.text(
            "decay_every",
            "  every",
            "Steps between drops",
            lambda plan: f"{plan.settings.decay_every:,}",
        )
        self._for_data = [
            form.text(
                "batch",
                "Batch",
                "Rows per step: 1 is stochastic descent",
                lambda plan: str(plan.settings.batch or "all"),
            ),
            form.tick(
                "shuffle",
                "Shuffle each epoch",
                "An epoch is one pass over the rows. Off: file order.",
            ),
            form.choice(
                "model", "Model", "How a row is predicted", {n: m.title for n, m in MODELS.items()}
            ),
            form.choice(
                "cost",
                "Cost",
                "How the errors e are summed up, for m rows: "
                + "; ".join(f"{c.title} {c.equation}" for c in LOSSES.values()),
                {n: c.title for n, c in LOSSES.items()},
            ),
            form.text(
                "l2",
                "L2 λ",
                "Ridge: adds λ/2m·Σw² to the loss, over every weight but the intercept",
                lambda plan: exact_text(plan.settings.l2),
            ),
            form.choice(
                "scale",
                "Scaling",
                "Standard: (x − mean)/deviation. Range: (x − min)/(max − min). Decorrelate "
                "also removes what features share. Automatic does so only when needed.",
                _SCALE_TITLES,
            ),
            form.text(
                "degree",
                "Degree",
                "Fit a polynomial: x, x², … up to 10",
                lambda plan: str(plan.settings.degree),
            ),
            form.tick("intercept", "Intercept", "Off: the fit passes through the origin"),
        ]
        seed = form.text(
            "seed",
            "Seed",
            "Fixes the shuffling and a random start",
            lambda plan: str(plan.settings.seed),
        )
        settled = form.tick(
            "stop",
            "Stop when settled",
            "Stop when more steps would change nothing that matters. Off: use the rules below.",
            lambda plan: plan.settings.stop is None,
            lambda on: {"stop": None if on else ()},
        )
        self._stops = [
            form.text(
                rule,
                _STOP_CAPTIONS[rule],
                f"Stop when {words} this. Leave empty for never.",
                partial(self._stop_text, rule),
                partial(self._read_stop, rule),
            )
            for rule, words in STOP_RULES.items()
        ]
        self.setLayout(
            column(
                optimizer,
                *self._hyper.values(),
                schedule,
                self._decay,
                self._every,
                *self._for_data,
                seed,
                settled,
                *self._stops,
            )
        )
        form.synced.connect(self._sync)

    @staticmethod
    def _hyper_text(name: str, plan: Plan) -> str:
        return exact_text(plan.settings.hyperparameters[name])

    def _read_hyper(self, name: str, text: str) -> Changes:
        hyper = dict(self._form.controller.editor.settings.hyper)
        return {"hyper": tuple((hyper | {name: parse_number(text, name)}).items())}

    @staticmethod
    def _stop_text(rule: str, plan: Plan) -> str:
        value = dict(plan.settings.stop or ()).get(rule)
        return "" if value is None else exact_text(value)

    def _read_stop(self, rule: str, text: str) -> Changes:
        rules = {k: v for k, v in self._form.controller.editor.settings.stop or () if k != rule}
        if text.strip():
            rules[rule] = parse_number(text, "stop value")
        return {"stop": tuple(rules.items())}

    def _sync(self, plan: Plan) -> None:
        settings = plan.settings
        for name, field in self._hyper.items():
            field.setVisible(name in plan.rule.hyper)
            if hyper := plan.rule.hyper.get(name):  # two rules may mean different things by it
                field.caption.say(f"  {hyper.symbol}")
                explain(field.control, hyper.symbol, hyper.meaning)
        self._decay.setVisible(settings.schedule != "constant")
        explain(self._decay.control, "Decay", SCHEDULES[settings.schedule].meaning)
        self._every.setVisible(settings.schedule == "step")
        for field in self._for_data:
            field.setVisible(settings.table is not None)
        if len(MODELS) == 1:
            self._form.fields["model"].hide()
        self._form.fields["shuffle"].setVisible(plan.batches is not None)
        for field in self._stops:
            field.setVisible(settings.stop is not None)
