"""The step, the equation and the verdict."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QSizePolicy

from descent_lab.engine.base.numerals import show, show_grouped
from descent_lab.engine.diagnosis.diagnose import Diagnosis, diagnose
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.dialogs.findings import FindingsDialog
from descent_lab.gui.panels.job_bar import JobBar
from descent_lab.gui.widgets.basic import (
    GOOD,
    INK,
    WARNING,
    Label,
    OneLine,
    button,
    column,
    explain,
    row,
)
from descent_lab.gui.widgets.follower import Follower

_MOST_TERMS = 4
_TONES = {"good": GOOD, "warning": WARNING, "plain": INK}


def where_it_stands(snapshot: Snapshot) -> str:
    problem, plan, best = snapshot.problem, snapshot.plan, snapshot.best
    parts = [f"Step {snapshot.step:,}"]
    if plan.batches:
        parts.append(f"epoch {snapshot.step // plan.batches.per_epoch + 1:,}")
    if fit := problem.fit:
        values = f"{fit.data.y_name} = {fit.equation(snapshot.point, _MOST_TERMS)}"
        if best is not None and problem.size <= 2:
            values += f"  (best {fit.equation(best)})"
    else:
        named = zip(problem.symbols, snapshot.theta, strict=True)
        values = ", ".join(f"{name} = {show(value)}" for name, value in named)
        values += "" if best is None else f"  (minimum at {', '.join(map(show, best))})"
    lowest = "" if (least := snapshot.lowest_loss) is None else f"  (lowest {show_grouped(least)})"
    return "   ·   ".join([*parts, values, f"loss {show_grouped(snapshot.loss)}{lowest}"])


class StatusArea(Follower):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.diagnosis: Diagnosis | None = None
        self.values, self.verdict = OneLine(bold=True), Label()
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        self.cure = button("Cure", "", self._apply_cure)
        self.why = button("Why?", "The findings in full", self._explain)
        self.job_bar = JobBar(controller.jobs)
        self.setLayout(
            column(
                self.values, row(self.verdict, self.cure, self.why, self.job_bar, grow=self.verdict)
            )
        )
        self.setContentsMargins(10, 4, 8, 2)
        self._fit_font()

    def _fit_font(self) -> None:
        self.verdict.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_font()

    def refresh(self, snapshot: Snapshot) -> None:
        self.values.say("No data yet" if snapshot.blank else where_it_stands(snapshot))
        # Nothing is diagnosed before the first step, so that a class can predict first.
        judged = not snapshot.blank and (snapshot.step > 0 or snapshot.history.ending_at(0))
        self.diagnosis = diagnose(snapshot.history, snapshot.step) if judged else None  # type: ignore[arg-type]
        if snapshot.blank:
            verdict = "Click the plot to add points."
        elif not self.diagnosis:
            verdict = "Ready. Press Step (→) for one step, or Run (Space)."
        else:
            verdict = self.diagnosis.verdict
        self.verdict.say(f"Breakpoint: {snapshot.hit}. {verdict}" if snapshot.hit else verdict)
        self.verdict.setForegroundRole(_TONES[self.diagnosis.tone if self.diagnosis else "plain"])
        findings = self.diagnosis.findings if self.diagnosis else ()
        cure = findings[0].cure if findings else None
        self.why.setVisible(bool(findings))
        self.cure.setVisible(cure is not None)
        if cure:
            self.cure.setText(cure.label[:40].replace("&", "&&"))
            explain(
                self.cure,
                cure.label,
                "Apply this and run again. Undo brings the old settings back.",
            )

    def _apply_cure(self) -> None:
        if self.diagnosis and (cure := self.diagnosis.findings[0].cure):
            self.controller.editor.cure(cure)

    def _explain(self) -> None:
        if self.diagnosis:
            FindingsDialog(self.diagnosis, self.controller.editor.cure, self).open()
