"""This step in three lines, for a side panel."""

from PySide6.QtCore import QEvent, QSize

from descent_lab.engine.explain.step_explanation import StepExplanation
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.maths.board import Board
from descent_lab.gui.maths.section import Section
from descent_lab.gui.tabs.step_tools import first_to_follow
from descent_lab.gui.theme import current_theme
from descent_lab.gui.widgets.basic import column, explain
from descent_lab.gui.widgets.follower import Follower

_HEIGHT = 176


class StepSummary(Follower):
    """The loss, one parameter's slope and its update. It has no margins and follows the theme."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.board = Board(current_theme(), margins=(0, 0))
        explain(self.board, "This step, in short")
        self.board.pointed_at.connect(controller.point_at)
        controller.pointed_at.connect(self.board.light)
        self.setLayout(column(self.board))

    def sizeHint(self) -> QSize:
        return QSize(1, current_theme().pixels(_HEIGHT))

    def changeEvent(self, event: QEvent) -> None:
        if self.isVisible() and self.board.theme != current_theme():
            self.updateGeometry()
            self.refresh(self.controller.snapshot)

    def refresh(self, snapshot: Snapshot) -> None:
        explanation = StepExplanation(
            snapshot.history,
            snapshot.details,
            symbols=snapshot.symbols,
            only=[first_to_follow(snapshot)],
            longest=0,
        )
        title = "Result" if explanation.ending else "This step"
        section = Section(title, snapshot.plan.rule.title, "", explanation.summary())
        self.board.present([section], current_theme(), steady=snapshot.step > 0)
