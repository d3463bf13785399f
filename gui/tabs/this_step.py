"""Inside the next step: its arithmetic, its rows, and the loop as pseudocode."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QSpinBox, QTextBrowser

from descent_lab.engine.explain.step_explanation import Line, StepExplanation, phases_of, pseudocode
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.tabs.rows import RowTable
from descent_lab.gui.theme import CONTROL, TITLE, Theme
from descent_lab.gui.widgets.basic import OneLine, button, column, explain, row
from descent_lab.gui.widgets.follower import Follower

_TITLES = {
    "predict": "Predict",
    "errors": "Errors",
    "loss": "Loss",
    "gradient": "Gradient",
    "update": "Update",
    "stop": "Stop test",
}
_AT_A_GLANCE = ("update", "gradient", "loss")
_UNBROKEN = 36  # a part of a line that is shorter than this is never split
_MOST_LINES_WHILE_RUNNING = 12


class ThisStepTab(Follower):
    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__(controller)
        self.theme = theme
        self.heading = OneLine(bold=True)
        self.board, self.code = QTextBrowser(), QLabel()
        self.board.setFrameShape(QFrame.Shape.NoFrame)
        self.board.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.code.setTextFormat(Qt.TextFormat.RichText)
        self.code.setAlignment(Qt.AlignmentFlag.AlignTop)
        explain(self.board, "The arithmetic of this step")
        explain(self.code, "The loop, with the current line marked")
        self.rows = RowTable(controller)
        self.show_rows = button(
            "Rows", "Each row's prediction and error", self._again, toggles=True, flat=True
        )
        self.digits = QSpinBox(minimum=2, maximum=17, value=6, suffix=" digits")
        self.digits.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        explain(self.digits, "Digits", "Significant digits to show. The run always uses them all.")
        self.digits.valueChanged.connect(self._again)
        self.copy = button("Copy", "Copy the arithmetic as text", self._copy, flat=True)
        working = column(self.board, self.rows)
        top = row(self.heading, self.show_rows, self.digits, self.copy, grow=self.heading)
        body = row(working, self.code, grow=working)
        self.setLayout(column(top, body, margin=4, grow=body))

    def _again(self) -> None:
        self.refresh(self.controller.snapshot)

    def _sections(self, snapshot: Snapshot, phases: tuple[str, ...]) -> dict[str, list[Line]]:
        board = StepExplanation(snapshot.history, snapshot.details, self.digits.value())
        return {phase: board.lines(phase, snapshot.row) for phase in phases}

    def refresh(self, snapshot: Snapshot) -> None:
        phase, step = snapshot.phase, snapshot.step
        is_fit = snapshot.problem.fit is not None
        with_rows = is_fit and self.show_rows.isChecked()
        heading = (
            f"Step {step:,} → {step + 1:,}"
            if not snapshot.history.ending_at(step)
            else "Ended. The next step would be"
        )
        self.heading.say(f"{heading}: {_TITLES[phase].lower()}" if phase else heading)
        self.show_rows.setVisible(is_fit)
        self.rows.setVisible(with_rows)
        if with_rows:
            self.rows.present(snapshot, self.digits.value())
        phases = (phase,) if phase else ("gradient",) if with_rows else _AT_A_GLANCE
        most = _MOST_LINES_WHILE_RUNNING if self.controller.player.active else None
        html = "".join(
            self._section(
                _TITLES[name] if len(phases) > 1 and name != "update" else "", lines[:most]
            )
            for name, lines in self._sections(snapshot, phases).items()
        )
        scrolled = self.board.verticalScrollBar().value()
        self.board.document().setDefaultFont(self.theme.font(CONTROL if with_rows else TITLE))
        self.board.setHtml(html)
        self.board.setMaximumHeight(2 * self.fontMetrics().height() + 16 if with_rows else 10_000)
        self.board.verticalScrollBar().setValue(scrolled)
        self.code.setVisible(phase is not None)
        if phase:
            self.code.setText(self._code(snapshot))

    def _section(self, title: str, lines: list[Line]) -> str:
        def part(text: str) -> str:
            return escape(text).replace(" ", "&nbsp;") if len(text) < _UNBROKEN else escape(text)

        html = (
            f"<p style='margin:6px 0 0 0; color:{self.theme.secondary}'><small>{title}</small></p>"
            * bool(title)
        )
        for rule, numbers, result in lines:
            sides = [part(rule), part(numbers), result and f"<b>{part(result)}</b>"]
            equation = " =&nbsp;".join(filter(None, sides))
            html += f"<p style='margin:2px 0 2px 28px; text-indent:-28px'>{equation}</p>"
        return html

    def _code(self, snapshot: Snapshot) -> str:
        lit = f" style='background:{self.theme.highlight}'"
        return (
            "<table cellpadding=2 cellspacing=0><tr><td>repeat:</td></tr>"
            + "".join(
                f"<tr><td{lit * (phase == snapshot.phase)}>&nbsp;&nbsp;{escape(text)}</td></tr>"
                for phase, text in pseudocode(snapshot.plan)
            )
            + "</table>"
        )

    def _copy(self) -> None:
        snapshot = self.controller.snapshot
        sections = self._sections(snapshot, phases_of(snapshot.problem)[-4:])
        lines = (str(line) for section in sections.values() for line in section)
        QApplication.clipboard().setText(
            "\n".join([f"Step {snapshot.step} → {snapshot.step + 1}", *lines])
        )
