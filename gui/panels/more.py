"""The settings that fold away."""

from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.panels.model import LossControls
from descent_lab.gui.panels.sliding import PreviewSlider, log_values
from descent_lab.gui.widgets.basic import check_box, column, explain

_COSINE_STEPS = 200
_SCALE_TITLES = {
    "none": "None",
    "auto": "Automatic",
    "standard": "Standard",
    "range": "Range 0–1",
    "whiten": "Decorrelate",
}


class MoreControls(QWidget):
    """The schedule, noise, batches, the cost, scaling and the seed."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        schedule = form.choice(
            "schedule",
            "Schedule",
            "How the rate falls as the run goes on",
            {n: s.title for n, s in SCHEDULES.items()},
            read=self._read_schedule,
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
        self._end = form.text(
            "decay_steps",
            "Reaches 0 at",
            "The step at which the cosine reaches 0. Leave empty for the last step.",
            lambda plan: f"{plan.settings.schedule_end:,}",
        )
        warmup = form.text(
            "warmup",
            "Warm-up steps",
            "The rate rises in a straight line over this many steps. Then the schedule begins.",
            lambda plan: f"{plan.settings.warmup:,}",
        )
        self.plot_rate = check_box("Plot the rate")
        explain(self.plot_rate, "Plot the rate", "Show the rate at each step, beside the loss")
        self.plot_rate.clicked.connect(self._plot_rate)
        self._noise = form.text(
            "noise",
            "Gradient noise",
            "The standard deviation of the normal noise that is added to each part of the gradient",
            lambda plan: exact_text(plan.settings.noise),
        )
        PreviewSlider(form, "noise", lambda plan: (0.0, *log_values(-2, 2)))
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
            "Fixes the shuffling, the noise, the rows held out and a random start",
            lambda plan: str(plan.settings.seed),
        )
        self.loss = LossControls(form)
        rates = schedule, self._decay, self._every, self._end, warmup, self.plot_rate
        self.setLayout(column(self.loss, *rates, self._noise, *self._for_data, seed, gap=8))
        form.synced.connect(self._sync)

    def _read_schedule(self, name: str) -> Changes:
        """Over the usual million steps, a cosine would not be seen to fall."""
        settings = self._form.controller.editor.settings
        is_new = name != settings.schedule and settings.but(schedule=name).schedule_ends
        if is_new and settings.steps == Settings.steps:
            return {"schedule": name, "decay_steps": settings.warmup + _COSINE_STEPS}
        return {"schedule": name}

    def _plot_rate(self, on: bool) -> None:
        controller = self._form.controller
        plots = dict(controller.snapshot.view.plots) | {"rate": on}
        controller.set_view(plots=tuple(plots.items()))

    def _sync(self, plan: Plan) -> None:
        settings = plan.settings
        self._decay.setVisible(bool(SCHEDULES[settings.schedule].default_decay))
        self._end.setVisible(settings.schedule_ends)
        self._noise.setVisible(settings.table is None)
        plotted = dict(self._form.controller.snapshot.view.plots).get("rate", False)
        self.plot_rate.setChecked(plotted)
        self.plot_rate.setVisible(plotted or settings.rate_varies or bool(settings.rate_changes))
        explain(self._decay.control, "Decay", SCHEDULES[settings.schedule].meaning)
        self._every.setVisible(settings.schedule == "step")
        shuffle, shuffles = self._form.fields["shuffle"], bool(plan.batches or settings.validation)
        for field in self._for_data:
            field.setVisible(shuffles if field is shuffle else settings.table is not None)
