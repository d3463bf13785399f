"""The settings that fold away."""

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.panels.form import Form
from descent_lab.gui.panels.sliding import PreviewSlider, log_values
from descent_lab.gui.widgets.basic import column, explain

_SCALE_TITLES = {
    "none": "None",
    "auto": "Automatic",
    "standard": "Standard",
    "range": "Range 0–1",
    "whiten": "Decorrelate",
}


class MoreControls(QWidget):
    """The schedule, batches, the model and the seed."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        schedule = form.choice(
            "schedule",
            "Schedule",
            "How the rate falls as the run goes on",
            {n: s.title for n, s in SCHEDULES.items()},
        )
        self._decay = form.text(
            "decay", "Decay", "", lambda plan: exact_text(plan.settings.decay_in_use)
        )
        self._every = form.text(
            "decay_every",
            "Every",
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
                "L2 penalty λ",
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
        PreviewSlider(form, "l2", lambda plan: [0.0, *log_values(-3, 3)])
        self.setLayout(column(schedule, self._decay, self._every, *self._for_data, seed, gap=8))
        form.synced.connect(self._sync)

    def _sync(self, plan: Plan) -> None:
        settings = plan.settings
        self._decay.setVisible(settings.schedule != "constant")
        explain(self._decay.control, "Decay", SCHEDULES[settings.schedule].meaning)
        self._every.setVisible(settings.schedule == "step")
        for field in self._for_data:
            field.setVisible(settings.table is not None)
        if len(MODELS) == 1:
            self._form.fields["model"].hide()
        self._form.fields["shuffle"].setVisible(plan.batches is not None)
