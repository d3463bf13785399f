"""The settings: the few that matter in view, the rest under More settings."""

from PySide6.QtCore import QEvent, QObject, QSize
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from descent_lab.engine.problems.build import model_name
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import SCALES
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.form import Form
from descent_lab.gui.panels.hyperparameters import HyperControls
from descent_lab.gui.panels.model import Flexibility, ModelChoice, is_about_the_model
from descent_lab.gui.panels.more import MoreControls
from descent_lab.gui.panels.optimizer import OptimizerControl
from descent_lab.gui.panels.problem import ProblemControl
from descent_lab.gui.panels.racers import RacersControl
from descent_lab.gui.panels.rate import RateControl
from descent_lab.gui.panels.start import StartControl
from descent_lab.gui.panels.stop import StopControl
from descent_lab.gui.theme import PADDING
from descent_lab.gui.widgets.basic import (
    SCROLL_BAR,
    Card,
    Part,
    button,
    column,
    hairline,
    holding,
    note,
    row,
    scrolling,
)

_GAP = 7


def _group(*parts: Part) -> QWidget:
    return holding(column(*parts, gap=_GAP))


class ParameterPanel(Card):
    """Beside a lesson it is brief: only the sliders show until it is unfolded."""

    def __init__(self, controller: Controller, new_menu: QMenu) -> None:
        super().__init__()
        self.form = form = Form(controller, self)
        self._brief = False
        self.problem, self.start = ProblemControl(form, new_menu), StartControl(form)
        self.model, self.flexibility = ModelChoice(form), Flexibility(form)
        # Settled when a model is chosen, so that controls do not move while they are in use.
        self._model_kind, self._about_the_model = "", False
        self._scale = form.tick(
            "scaled",
            "Scale the features",
            "Centre each feature and divide it by its spread, and decorrelate the features if a "
            "thin valley remains. The best fit is the same, but descent gets there sooner.",
            lambda plan: plan.problem.scaled,
            lambda on: {"scale": "auto" if on else "none"},
        )
        self.scale_note = note()
        self.optimizer, self.racers = OptimizerControl(form), RacersControl(controller)
        self.rate, self.hyper = RateControl(form), HyperControls(form)
        self.stop, self.more = StopControl(form), MoreControls(form)
        self.more_button = button(
            "More settings", "Show or hide the other settings", toggles=True, look="link"
        )
        self.more_button.toggled.connect(self._fold)
        self._problem = _group(self.problem, self.model)
        self._under_start = hairline()
        self._start = _group(self._scale, self.scale_note, self.start, self._under_start)
        self._flexibility = _group(self.flexibility, hairline())
        self._optimizer, self._hyper = _group(self.optimizer), _group(self.hyper)
        self._column = column(gap=_GAP)
        self._more_line = holding(row(self.more_button, None))
        self._parts: list[QWidget] = []
        self.scroller = scrolling(self._column)
        self._column.addStretch(1)
        self._contents = self._column.parentWidget() or self
        self._contents.installEventFilter(self)
        self._column.setContentsMargins(PADDING - 1, 8, PADDING - 1 - SCROLL_BAR, 2)
        layout = column(self.scroller)
        layout.setContentsMargins(0, 4, 0, 4)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        form.synced.connect(self._sync)
        controller.opened.connect(self._unfold_if_used)
        controller.guide.entered.connect(self._forget_the_model)
        self._fold()

    def set_brief(self, brief: bool) -> None:
        if brief != self._brief:
            self._brief = brief
            self._unfold_if_used()
            self._fold()

    def _fold(self) -> None:
        """What was folded away opens below the button, so that the button stays where it is."""
        unfolded, racing = self.more_button.isChecked(), bool(self.form.controller.snapshot.racers)
        sliders: list[QWidget] = [self.racers] if racing else [self.rate]
        descent = [self._optimizer, self.rate, self._hyper, self.stop]
        is_modelling = self._about_the_model and not racing
        if self._brief:
            in_view = [self._flexibility] if is_modelling else [*sliders, self._hyper]
        elif is_modelling:
            in_view = [self._problem, self._flexibility, self._optimizer, self.rate, self._hyper]
        else:
            in_view = [self._problem, self._start, *(sliders if racing else descent)]
        every = (self._problem, self._start, *descent, self._flexibility, self.more)
        folded = [part for part in every if part not in in_view]
        parts = [*in_view, self._more_line, *folded, *([] if racing else [self.racers])]
        if parts != self._parts:
            self._parts = parts
            for place, part in enumerate(parts):
                self._column.removeWidget(part)
                self._column.insertWidget(place, part)
        # Stop has a line of its own above it.
        self._under_start.setVisible(parts[parts.index(self._start) + 1] is not self.stop)
        for part in parts:
            empty = (part is self._hyper and self.hyper.isHidden()) or (
                part is self._flexibility and self.model.isHidden()
            )
            shown = unfolded if part in folded else part is not self.racers or racing
            part.setVisible(shown and not empty)
        usual = () if self._brief else ("interactions", "l2")  # there is no room for them all
        stage = self.form.controller.snapshot.stage
        is_borrowed = stage is not None and stage.controls is not None
        self.flexibility.offer(usual if is_modelling and not (unfolded or is_borrowed) else None)
        self.more_button.after = "up" if unfolded else "down"

    def _forget_the_model(self) -> None:
        self._model_kind = ""

    def _unfold_if_used(self) -> None:
        self._forget_the_model()
        settings = self.form.controller.snapshot.settings
        used = settings.rate_varies or settings.batch is not None or bool(settings.noise)
        self.more_button.setChecked(used and not self._brief)

    def _sync(self, plan: Plan) -> None:
        self._scale.setVisible(plan.settings.table is not None)
        self.scale_note.say(f"They are {SCALES[plan.scale]}." if plan.problem.scaled else "")
        kind = "typed" if plan.settings.is_typed else model_name(plan.settings)
        if kind != self._model_kind:
            self._model_kind, self._about_the_model = kind, is_about_the_model(plan)
        self._scale.control.setProperty(
            "text", f"Scale the {'parameters' if plan.settings.is_typed else 'features'}"
        )
        self._contents.setEnabled(not self.form.controller.snapshot.blank)
        self._fold()

    def sizeHint(self) -> QSize:
        wrapped = self._column.totalHeightForWidth(self.width() - 2 - SCROLL_BAR)
        wanted = max(wrapped, self._column.minimumSize().height())
        room = self.window().height() // 2
        return QSize(self.width(), min(wanted + 10, room))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return False
