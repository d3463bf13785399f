"""Check my numbers: what a student's program printed, against the right run."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QFrame, QPlainTextEdit, QTextBrowser

from descent_lab.engine.base.numerals import show
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.basic import button, column, explain, paragraphs, row
from descent_lab.gui.widgets.follower import Follower
from descent_lab.gui.widgets.lazy_table import LazyTable

if TYPE_CHECKING:
    from descent_lab.engine.checking.marking import Marks
    from descent_lab.engine.checking.result import Checked

_INVITATION = (
    "Paste what your own program printed: a table, a log such as “step 10: w=1.2 b=0.4”, or just "
    "the final values.\n\nSet the same data and rate on the left, then press Check."
)
_HANDOUT = (
    "Write your own program for this problem, paste what it prints for the first few steps, and "
    "press Check. Then you can step through the right run."
)
_MOST_SHOWN = 100_000  # characters; a text box is slow with more


def _stand_in(unseen: str) -> str:
    return f"\n… and {len(unseen):,} more characters" if unseen else ""


class CheckTab(Follower):
    """The pasted output beside the result of checking it."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.checked: Checked | None = None
        self._checked_with: Settings | None = None
        self._shown_trace = self._unseen = ""
        self.text = QPlainTextEdit(placeholderText="Paste your output here")
        self.text.setTabChangesFocus(True)
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.textChanged.connect(self._typed)
        self.result, self.table = QTextBrowser(), LazyTable("Your numbers beside the right ones")
        self.result.setFrameShape(QFrame.Shape.NoFrame)
        self.table.chosen.connect(self._go_to_row)
        explain(self.text, "Your program's output")
        explain(self.result, "The result of the check")
        self._sides = row(self.text, self.result, gap=10)
        self._sides.setStretch(0, 4)
        self._sides.setStretch(1, 5)
        self.run_check = button(
            "Check",
            "Compare with the right numbers. Nothing is ever run.",
            self._check,
            look="tinted",
        )
        self.open = button("Open…", "Check a file of output", self._open)
        self.mark = button("Mark a folder…", "Check a class's files, for a gradebook", self._mark)
        self.compare = button("Side by side", "Your numbers beside the right ones", toggles=True)
        self.compare.toggled.connect(self._flip)
        self.setLayout(
            column(
                self._sides,
                self.table,
                row(self.run_check, self.open, self.mark, None, self.compare),
                margin=4,
            )
        )
        self._forget()
        controller.opened.connect(self._forget)

    def _forget(self) -> None:
        self._answers_hidden = self.controller.snapshot.answers_hidden
        self._say(
            *("The answers are hidden.", _HANDOUT) if self._answers_hidden else ("", _INVITATION)
        )

    def _say(self, headline: str, detail: str, checked: "Checked | None" = None) -> None:
        self.checked, self._checked_with = checked, self.controller.snapshot.settings
        self._said = detail, headline
        self._write(self.controller.snapshot)
        self.compare.setChecked(False)
        self.compare.setEnabled(checked is not None)
        self._flip(False)

    def _write(self, snapshot: Snapshot) -> None:
        self._as_weights = snapshot.symbols.as_weights
        self.result.setHtml(paragraphs(*map(snapshot.symbols.rename, self._said)))
        if self.checked:
            self._tabulate(self.checked)

    def _flip(self, side_by_side: bool) -> None:
        self.table.setVisible(side_by_side)
        self.text.setHidden(side_by_side)
        self.result.setHidden(side_by_side)

    def _typed(self) -> None:
        text, unseen = self.text.toPlainText(), self._unseen
        self._shown_trace = text.replace(_stand_in(unseen), unseen) if unseen else text
        self.controller.set_trace(self._shown_trace)

    def refresh(self, snapshot: Snapshot) -> None:
        if snapshot.trace is not self._shown_trace:
            self._shown_trace, self._unseen = snapshot.trace, snapshot.trace[_MOST_SHOWN:]
            self.text.blockSignals(True)
            self.text.setPlainText(snapshot.trace[:_MOST_SHOWN] + _stand_in(self._unseen))
            self.text.blockSignals(False)
        if snapshot.answers_hidden != self._answers_hidden and not snapshot.student:
            self._forget()
        self._answers_hidden = snapshot.answers_hidden
        if self.checked and snapshot.settings != self._checked_with:
            self._say("", "The settings have changed. Press Check to compare again.")
        elif snapshot.symbols.as_weights != self._as_weights:
            self._write(snapshot)

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open your program's output")[0]:
            self._check(Path(name))

    def _check(self, file: Path | None = None) -> None:
        self.controller.checker.check(file, self._finished, lambda error: self._say(str(error), ""))

    def _mark(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose the folder of printed outputs"):
            marked = partial(self._marked, Path(name))
            self.controller.checker.mark(
                Path(name), marked, lambda error: self._say(str(error), "")
            )

    def _marked(self, folder: Path, marks: "Marks") -> None:
        from descent_lab.gui.dialogs.marks import MarksDialog

        MarksDialog(folder, marks, self._check, self).show()

    def _finished(self, checked: "Checked") -> None:
        self._say(checked.headline, f"{checked.detail}\n\n{checked.reading}", checked)

    def _tabulate(self, checked: "Checked") -> None:
        def fetch(places: range) -> list[list[str]]:
            lines = []
            for each in checked.rows[places.start : places.stop]:
                cells = zip(each.theirs, each.ours, each.cells_agree, strict=True)
                pairs = [
                    (f"{'' if agree else '✗ '}{theirs}", show(ours, 7))
                    for theirs, ours, agree in cells
                ]
                lines.append([f"{each.step:,}", *(text for pair in pairs for text in pair)])
            return lines

        names = map(self.controller.snapshot.symbols.rename, checked.columns)
        titles = [f"{whose} {name}" for name in names for whose in ("your", "right")]
        wrong = next((place for place, each in enumerate(checked.rows) if not each.agrees), -1)
        self.table.show_rows(["step", *titles], len(checked.rows), fetch, current=wrong)

    def _go_to_row(self, place: int) -> None:
        if self.checked:
            self.controller.transport.go_to(self.checked.rows[place].step)
