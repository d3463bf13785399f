"""The settings that fold away."""

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.panels.form import Form
from descent_lab.gui.panels.model import LossControls
from descent_lab.gui.widgets.basic import column, explain

_SCALE_TITLES = {
    "none": "None",
    "auto": "Automatic",
    "standard": "Standard",
    "range": "Range 0–1",
    "whiten": "Decorrelate",
}


class MoreControls(QWidget):
    """The schedule, batches, the cost, scaling and the seed."""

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
                "Shuffle the rows",
                "Off: batches follow the file's order, and the last rows are those held out.",
            ),
            form.choice(
                "scale",
                "Scaling",
                "Standard: (x − mean)/deviation. Range: (x − min)/(max − min). Decorrelate "
                "also removes what features share. Automatic does so only when needed.",
                _SCALE_TITLES,
            ),
        ]
        seed = form.text(
            "seed",
            "Seed",
            "Fixes the shuffling, the rows held out and a random start",
            lambda plan: str(plan.settings.seed),
        )
        self.loss = LossControls(form)
        parts = self.loss, schedule, self._decay, self._every, *self._for_data, seed
        self.setLayout(column(*parts, gap=8))
        form.synced.connect(self._sync)

    def _sync(self, plan: Plan) -> None:
        settings = plan.settings
        self._decay.setVisible(settings.schedule != "constant")
        explain(self._decay.control, "Decay", SCHEDULES[settings.schedule].meaning)
        self._every.setVisible(settings.schedule == "step")
        shuffle, shuffles = self._form.fields["shuffle"], bool(plan.batches or settings.validation)
        for field in self._for_data:
            field.setVisible(shuffles if field is shuffle else settings.table is not None)
