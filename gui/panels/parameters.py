"""The parameter panel: the few things that matter in view, the rest under More."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea

from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import SCALES, Settings
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.form import Field, Form
from descent_lab.gui.panels.more import MoreControls
from descent_lab.gui.panels.problem import ProblemControl
from descent_lab.gui.panels.rate import RateControl
from descent_lab.gui.panels.start import StartControl
from descent_lab.gui.widgets.basic import MUTED, Label, button, column, holding


class ParameterPanel(QScrollArea):
    def __init__(self, controller: Controller, new_menu: QMenu) -> None:
        super().__init__()
        self.form = form = Form(controller, self)
        self.problem = ProblemControl(form, new_menu)
        self.rate, self.start = RateControl(form), StartControl(form)
        steps = form.text(
            "steps", "Steps", "The most steps to take", lambda plan: f"{plan.settings.steps:,}"
        )
        self._scale = form.tick(
            "scaled",
            "Scale the features",
            "Centre each feature and divide it by its spread, and decorrelate the features if a "
            "thin valley remains. The best fit is the same, but descent gets there sooner.",
            lambda plan: plan.problem.scaled,
            lambda on: {"scale": "auto" if on else "none"},
        )
        self.scale_note = Label(role=MUTED, hides=True)
        self.more = MoreControls(form)
        self.more.hide()
        self.more_button = button(
            "▸ More", "Optimizer, schedule, batches, model and stop rules", toggles=True, flat=True
        )
        self.more_button.toggled.connect(self._fold)
        layout = column(
            self.problem,
            self.rate,
            self.start,
            steps,
            self._scale,
            self.scale_note,
            self.more_button,
            self.more,
            None,
            margin=8,
        )
        layout.setSpacing(10)
        self.setWidget(holding(layout))
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        form.synced.connect(self._sync)
        controller.opened.connect(self._unfold_if_used)
        self._fit_font()

    def _fold(self, shown: bool) -> None:
        self.more.setVisible(shown)
        self.more_button.setText("▾ More" if shown else "▸ More")

    def _unfold_if_used(self) -> None:
        settings = self.form.controller.snapshot.settings
        plain = settings.optimizer == Settings.optimizer and settings.schedule == "constant"
        self.more_button.setChecked(not plain or settings.batch is not None)

    def _sync(self, plan: Plan) -> None:
        self._scale.setVisible(plan.settings.table is not None)
        self.scale_note.say(
            f"The features are {SCALES[plan.scale]}." if plan.problem.scaled else ""
        )
        self.widget().setEnabled(not self.form.controller.snapshot.blank)  # type: ignore[union-attr]

    def _fit_font(self) -> None:
        metrics = self.fontMetrics()
        self.setFixedWidth(metrics.horizontalAdvance("Optimizer  Gradient descent") + 62)
        for field in self.findChildren(Field):
            widest = (
                "Optimizer"
                if self.more.isAncestorOf(field)
                else "f ="
                if self.problem.isAncestorOf(field)
                else "Steps"
            )
            field.caption.setMinimumWidth(metrics.horizontalAdvance(widest) + 2)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_font()
