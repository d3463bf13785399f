"""The step, the equation and the verdict."""

import re
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.numerals import show, show_grouped, with_powers
from descent_lab.engine.diagnosis.diagnose import Diagnosis, diagnose
from descent_lab.engine.diagnosis.finding import Finding
from descent_lab.engine.problems.equation import equation, predicted_name
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.dialogs.findings import FindingsDialog
from descent_lab.gui.panels.job_bar import JobBar
from descent_lab.gui.panels.stage_controls import stage_shows
from descent_lab.gui.theme import GUTTER, PADDING, TITLE, current_theme
from descent_lab.gui.widgets.basic import MUTED, Label, OneLine, button, column, explain, row
from descent_lab.gui.widgets.follower import Follower
from descent_lab.gui.widgets.icons import draw_icon

_MOST_TERMS = 4
_BETWEEN = "   ·   "
# The theme's colour and the icon for each tone of a diagnosis.
_TONES = {"good": ("loss", "tick"), "warning": ("wrong", "alert"), "plain": ("secondary", "right")}
_PLAINER = {"Ill conditioned": "Badly conditioned"}  # in this type, Ill looks like a numeral
_OPENING = re.compile(r"([^:;.,\d]{1,44}[:;.]|Diverging)(?: (.*))?", re.DOTALL)


def headline_and_rest(verdict: str, findings: Sequence[Finding]) -> tuple[str, str]:
    """A verdict opens with its gist. One that does not is named after its finding."""
    opening = _OPENING.fullmatch(verdict)
    if opening:
        return opening[1], opening[2] or ""
    gist = findings[0].id.replace("-", " ").capitalize() if findings else "Under way"
    return f"{_PLAINER.get(gist, gist)}.", verdict


def _wordings(snapshot: Snapshot) -> tuple[str, ...]:
    """In full, and then in shorter and shorter forms."""
    problem, plan, best, least = (
        snapshot.problem,
        snapshot.plan,
        snapshot.best,
        snapshot.lowest_loss,
    )
    step, aim = f"Step {snapshot.step:,}", ""
    if snapshot.racers:
        step += f" of {snapshot.trail.name}"
    if plan.batches:
        step += f"{_BETWEEN}epoch {snapshot.step // plan.batches.per_epoch + 1:,}"
    if fit := problem.fit:
        values = f"{predicted_name(fit)} = {equation(fit, snapshot.point, _MOST_TERMS)}"
        if best is not None and problem.size <= 2:
            aim = f"  (best {equation(fit, best)})"
    else:
        named = zip(problem.symbols, snapshot.theta, strict=True)
        values = ", ".join(f"{name} = {show(value)}" for name, value in named)
        aim = "" if best is None else f"  (minimum at {', '.join(map(show, best))})"
    loss = f"loss {show_grouped(snapshot.loss)}"
    lowest = "" if least is None else f"  (lowest {show_grouped(least)})"
    forms = (step, values + aim, loss + lowest), (step, values, loss), (step, loss)
    return tuple(with_powers(_BETWEEN.join(parts)) for parts in forms)


class Badge(QWidget):
    """The tone of the verdict, as a coloured disc with a sign on it."""

    tone = "plain"

    def sizeHint(self) -> QSize:
        return QSize(26, 26) * current_theme().zoom

    minimumSizeHint = sizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, (colour, icon) = current_theme(), _TONES[self.tone]
        size = theme.pixels(26)
        disc = QRectF(0, (self.height() - size) / 2, size, size)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(getattr(theme, colour)))
            painter.drawEllipse(disc)
            inset = size / 7
            draw_icon(painter, icon, disc.adjusted(inset, inset, -inset, -inset), theme.card)


class StatusArea(Follower):
    """A headline, a sentence, the numbers behind them, and the cure if there is one."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.diagnosis: Diagnosis | None = None
        self.badge, self.verdict, self.values = Badge(), Label(), OneLine(role=MUTED, kind="note")
        self.verdict.setTextFormat(Qt.TextFormat.RichText)
        self.cure = button("Cure", "", self._apply_cure, look="tinted")
        self.why = button("Why?", "The findings in full", self._explain)
        self.job_bar = JobBar(controller.jobs)
        words = column(self.verdict, self.values, gap=0)
        self.setLayout(
            row(self.badge, words, self.cure, self.why, self.job_bar, grow=words, gap=10)
        )
        self.setContentsMargins(PADDING, 5, GUTTER, 5)
        self.refresh(controller.snapshot)  # so that the first layout knows its height
        controller.changed.connect(self._show_parts)

    def _show_parts(self) -> None:
        for part in (self.badge, self.verdict, self.values):
            part.setVisible(stage_shows(self.controller.snapshot, "verdict"))

    def _show_verdict(self, verdict: str, findings: Sequence[Finding]) -> None:
        theme, tone = current_theme(), self.diagnosis.tone if self.diagnosis else "plain"
        headline, rest = headline_and_rest(with_powers(verdict), findings)
        colour = theme.text if tone == "plain" else getattr(theme, _TONES[tone][0])
        style = f"font-size:{theme.pixels(TITLE)}px; font-weight:600; color:{colour}"
        self.verdict.setText(f"<span style='{style}'>{escape(headline)}</span> {escape(rest)}")
        self.verdict.setAccessibleName(verdict)
        if tone != self.badge.tone:
            self.badge.tone = tone
            self.badge.update()

    def refresh(self, snapshot: Snapshot) -> None:
        self.values.say(*(["No data yet"] if snapshot.blank else _wordings(snapshot)))
        # Nothing is diagnosed before the first step, so that a class can predict first.
        judged = not snapshot.blank and (snapshot.step > 0 or snapshot.history.ending_at(0))
        self.diagnosis = diagnose(snapshot.history, snapshot.step) if judged else None
        if snapshot.blank:
            verdict = "Click the plot to add points."
        elif snapshot.answers_hidden:
            verdict = "Check your own numbers first. Then you can step."
        elif not self.diagnosis:
            verdict = "Ready. Press Step (→) for one step, or Run (Space)."
        else:
            verdict = snapshot.symbols.rename(self.diagnosis.verdict)
        findings = self.diagnosis.findings if self.diagnosis else ()
        paused = f"Breakpoint: {snapshot.hit}. " if snapshot.hit else ""
        self._show_verdict(paused + verdict, findings)
        cure = findings[0].cure if findings else None
        self.why.setVisible(bool(findings) and stage_shows(snapshot, "verdict"))
        self.cure.setVisible(cure is not None and stage_shows(snapshot, "cure"))
        if cure:
            self.cure.setText(with_powers(cure.label).replace("&", "&&"))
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
