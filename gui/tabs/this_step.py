"""Inside the next step: its arithmetic, its rows, and the loop as pseudocode."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout

from descent_lab.engine.base.numerals import counted
from descent_lab.engine.explain.latex import aligned
from descent_lab.engine.explain.rule_terms import pseudocode
from descent_lab.engine.explain.step_explanation import FEWEST_DIGITS, StepExplanation
from descent_lab.engine.formulas.display import LONGEST
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.maths.listing import Listing
from descent_lab.gui.maths.section import Section
from descent_lab.gui.maths.step_view import StepView
from descent_lab.gui.tabs.rows import RowTable
from descent_lab.gui.tabs.step_tools import EVERY, StepTools, first_to_follow, is_long
from descent_lab.gui.theme import Theme
from descent_lab.gui.widgets.basic import explain, row
from descent_lab.gui.widgets.follower import Follower

_HEADINGS = {
    "predict": ("Predict", "what does the model say?", "model"),
    "errors": ("Errors", "how far off?", "loss"),
    "loss": ("Loss", "how wrong?", "loss"),
    "gradient": ("Gradient", "which way is up?", "gradient"),
    "update": ("Update", "", "next"),
    "stop": ("Stop test", "are we there?", ""),
}
_AT_A_GLANCE = ("loss", "gradient", "update")
_LONGEST_AT_A_GLANCE = 150  # characters of a formula. Step into and Copy give longer ones.
_MOST_LINES = 12  # of the update, unless all were asked for and the run is paused
_LEAST_LINE = 26  # pixels
_ROW_DIGITS = 6
_WIDE = 640  # enough for the rows or the loop to stand beside the working


class ThisStepTab(Follower):
    """Loss, gradient and update or, while stepping into, one phase."""

    _resized = Signal()  # heard later, as one change of layout passes through several sizes

    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__(controller)
        self.theme = theme
        self._shown: tuple[object, ...] = ()
        self._followed = EVERY
        self.tools = StepTools(controller, self._copy)
        self.digits, self.show_rows = self.tools.digits, self.tools.show_rows
        self.step_view, self.code = StepView(theme, self.tools), Listing(theme)
        self.rows = RowTable(controller)
        explain(self.step_view, "The arithmetic of this step")
        self.step_view.addActions(self.tools.menu.actions())
        self.step_view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.step_view.pointed_at.connect(controller.point_at)
        controller.pointed_at.connect(self.step_view.light)
        self.tools.changed.connect(self._start_afresh)
        self._resized.connect(self._fit_the_size, Qt.ConnectionType.QueuedConnection)
        self._parts = row(self.code, self.rows, self.step_view, gap=0)
        self._parts.setStretchFactor(self.rows, 5)
        self._parts.setStretchFactor(self.step_view, 4)
        self.setLayout(self._parts)
        self.code.hide()
        self.rows.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._shown = ()
        self._resized.emit()

    def _fit_the_size(self) -> None:
        if self.isVisible() and not self._shown:
            self.refresh(self.controller.snapshot)

    def _start_afresh(self) -> None:
        self._shown = ()
        self.refresh(self.controller.snapshot)

    def _share_room(self, snapshot: Snapshot) -> None:
        with_rows = snapshot.problem.fit is not None and self.show_rows.isChecked()
        spare = self.width() / self.theme.zoom - _WIDE
        directions = QBoxLayout.Direction
        direction = directions.LeftToRight if spare >= 0 else directions.BottomToTop
        if direction != self._parts.direction():
            self._parts.setDirection(direction)
        self.rows.setVisible(with_rows)
        self.code.setVisible(snapshot.phase is not None and (not with_rows or spare > _WIDE / 2))
        self.code.stand_beside(spare >= 0)

    def refresh(self, snapshot: Snapshot) -> None:
        chosen, phase = self.tools.sync(snapshot), snapshot.phase
        self._share_room(snapshot)
        if phase:
            self.code.present(pseudocode(snapshot.plan, snapshot.symbols), phase, self.theme)
        self._parts.activate()
        # From step to step, and during a drag, the layout holds still.
        shown = (snapshot.plan, phase, self.theme, snapshot.view.weight_names, chosen)
        steady = snapshot.dragging or (shown == self._shown and snapshot.step > 0)
        self._shown = shown
        if phase not in (None, "gradient", "update"):  # it is the same for every parameter
            self._present(snapshot, first_to_follow(snapshot), steady, offers_choice=False)
            return
        if chosen is not None:
            self._present(snapshot, chosen, steady)
            return
        lines = snapshot.problem.size * len(snapshot.plan.equations.lines)
        is_few = lines <= min(_MOST_LINES, self.step_view.height() / self.theme.pixels(_LEAST_LINE))
        if is_few and (self._followed == EVERY or not steady):
            self._present(snapshot, EVERY, steady)
            if self.step_view.fits and not (self.step_view.is_abridged and is_long(snapshot)):
                return
        self._present(snapshot, first_to_follow(snapshot), steady)

    def _present(
        self, snapshot: Snapshot, index: int, steady: bool, offers_choice: bool = True
    ) -> None:
        self._followed, phase = index, snapshot.phase
        self.tools.show_followed(snapshot, index if offers_choice else None)
        only = range(snapshot.problem.size) if index == EVERY else range(index, index + 1)
        if self.controller.player.active or snapshot.dragging:
            only = only[: max(2, _MOST_LINES // len(snapshot.plan.equations.lines))]
        explanation = self._explain(snapshot, only, LONGEST if phase else _LONGEST_AT_A_GLANCE)
        phases = (phase,) if phase else _AT_A_GLANCE
        if not self.rows.isHidden():
            self.rows.present(snapshot, explanation.details, self.digits.value() or _ROW_DIGITS)
            phases = (phase or "gradient",)
        sections = [_section(snapshot, explanation, name) for name in phases]
        self.step_view.present(sections, self.theme, steady)

    def _explain(
        self, snapshot: Snapshot, only: Sequence[int] | None, most: int
    ) -> StepExplanation:
        digits = self.digits.value() or FEWEST_DIGITS
        history, details = snapshot.history, snapshot.details
        return StepExplanation(history, details, digits, snapshot.symbols, only, most)

    def _copy(self, as_latex: bool) -> None:
        """Every parameter, whichever is being followed."""
        snapshot = self.controller.snapshot
        explanation = self._explain(snapshot, None, LONGEST)
        phases: Sequence[str] = _AT_A_GLANCE
        if snapshot.phase and snapshot.phase not in phases:
            phases = (snapshot.phase,)
        sections = [_section(snapshot, explanation, name) for name in phases]
        if as_latex:
            text = aligned(line for section in sections for line in section.lines)
        else:
            text = "\n\n".join(section.text for section in sections)
        QApplication.clipboard().setText(text)


def _section(snapshot: Snapshot, explanation: StepExplanation, phase: str) -> Section:
    (title, hint, quantity), step = _HEADINGS[phase], snapshot.step
    if phase == "update" and explanation.ending:
        title, hint, quantity = "Result", f"after {counted(step, 'step')}", "model"
    elif phase == "update":
        hint = f"step {step:,} to {step + 1:,}"
    elif phase == "loss" and not snapshot.problem.fit:
        hint = "how high?"
    elif phase == "loss" and (batch := explanation.details.rows) is not None:
        title, hint = "Batch loss", f"on {counted(len(batch), 'row')}"
    number = _AT_A_GLANCE.index(phase) + 1 if phase in _AT_A_GLANCE else 0
    return Section(title, hint, quantity, explanation.lines(phase, snapshot.row), number)
