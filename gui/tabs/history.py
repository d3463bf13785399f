"""Every step so far. Choosing one moves the cursor."""

import math

from PySide6.QtWidgets import QApplication

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.explain.rule_terms import slope
from descent_lab.engine.files.history import history_rows, history_titles, loss_titles, rows_as_text
from descent_lab.engine.runs.history import History
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.basic import MUTED, OneLine, button, column, row
from descent_lab.gui.widgets.follower import Follower
from descent_lab.gui.widgets.lazy_table import LazyTable

_MOST_COPIED_CELLS = 100_000


def _values(history: History, steps: range) -> Floats:
    return history_rows(history.steps(steps.start - 1, steps.stop - 1))[-len(steps) :]


class HistoryTab(Follower):
    """A row for each step that the cursor has reached."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.table, self.note = LazyTable("History"), OneLine(role=MUTED, kind="note")
        self.copy = button(
            "Copy",
            "Copy the selected rows, or all of them, at full precision",
            self._copy,
            flat=True,
        )
        self.table.chosen.connect(controller.transport.go_to)
        self.table.copy_asked.connect(lambda: self._copy_rows(self.table.selection))
        self.setLayout(column(self.table, row(self.note, self.copy, grow=self.note), margin=4))

    def refresh(self, snapshot: Snapshot) -> None:
        symbols = snapshot.symbols

        def fetch(steps: range) -> list[list[str]]:
            return [
                [f"{step:,.0f}", *map(show, values), "" if math.isnan(change) else show(change, 4)]
                for step, *values, change in _values(snapshot.history, steps).tolist()
            ]

        slopes = (slope(symbols, index).text for index in range(len(symbols.point)))
        losses = (title.replace("_", " ") for title in loss_titles(snapshot.problem))
        count = min(snapshot.furthest, snapshot.history.last) + 1
        self.table.show_rows(
            ["step", *symbols.theta, *losses, *slopes, "change"],
            count,
            fetch,
            current=snapshot.step,
        )
        self.note.say("Click a row to go there. Shift-click selects several.")

    def _copy(self) -> None:
        selected = self.table.selection
        self._copy_rows(selected if len(selected) > 1 else range(self.table.count))

    def _copy_rows(self, steps: range) -> None:
        titles = history_titles(self.controller.snapshot.problem)
        copied = steps[: _MOST_COPIED_CELLS // len(titles)]
        if copied:
            QApplication.clipboard().setText(
                "\t".join(titles)
                + "\n"
                + rows_as_text(_values(self.controller.snapshot.history, copied), "\t")
            )
            rest = "" if copied == steps else f" of {len(steps):,}. File ▸ Export has them all"
            self.note.say(f"Copied {counted(len(copied), 'row')}{rest}.")
