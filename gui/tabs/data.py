"""The data, to read and edit. The file that it came from is never touched."""

from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.data.edits import (
    add_row,
    cell_text,
    delete_rows,
    parse_cell,
    same_rows,
    set_cells,
)
from descent_lab.engine.data.table import Table
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.control.editor import Failed
from descent_lab.gui.widgets.basic import MUTED, WARNING, OneLine, button, column, row, tip
from descent_lab.gui.widgets.follower import Follower
from descent_lab.gui.widgets.lazy_table import LazyTable
from descent_lab.gui.widgets.table_model import Fetch

_HINT = "Double-click a cell to change it."


@dataclass(frozen=True)
class _TableRow:
    """The line number, then the cells."""

    table: Table
    row: int

    def __getitem__(self, place: int) -> str:
        if not place:
            return str(self.table.lines[self.row])
        return cell_text(self.table.columns[place - 1], self.row)


def cells_of(table: Table) -> Fetch:
    return lambda rows: [_TableRow(table, row) for row in rows]


class DataTab(Follower):
    """The table, with the chosen row marked."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._shown: tuple[Dataset, int | None] | None = None
        self.table, self.note = LazyTable("Data", editable=True), OneLine(_HINT, MUTED, kind="note")
        self.add = button("Add row", "A new row at the end", self._add, flat=True)
        self.delete = button("Delete", "Delete the selected rows", self._delete, flat=True)
        self.table.chosen.connect(self._chosen)
        self.table.edited.connect(self._edited)
        self.table.edit_cancelled.connect(lambda: self._say(_HINT))
        self.table.delete_asked.connect(self._delete)
        self.setLayout(
            column(self.table, row(self.note, self.add, self.delete, grow=self.note), margin=4)
        )

    @property
    def _data(self) -> Dataset:
        return self.controller.snapshot.fit.data

    @property
    def _latest(self) -> Table:
        """With any edit that is still being fitted."""
        asked = self.controller.editor.settings.table
        return self._data.table if asked is None else asked

    def _in_latest(self, rows: range) -> list[int]:
        return same_rows(self._data.table, rows, self._latest)

    def refresh(self, snapshot: Snapshot) -> None:
        if snapshot.problem.fit and self._shown != (self._data, snapshot.row):
            if self._shown and self._shown[0].table is not self._data.table:
                self.table.forget_refused()
            self._shown = self._data, snapshot.row
            table = self._data.table
            current = None if snapshot.row is None else int(self._data.rows[snapshot.row])
            self.table.show_rows(
                ["line", *table.names], len(table), cells_of(table), current=current
            )

    def _say(self, text: str, fault: bool = False) -> None:
        self.note.say(text)
        self.note.setToolTip(tip(text))
        self.note.setForegroundRole(WARNING if fault else MUTED)

    def _refused(self, error: InputError) -> None:
        self._say(str(error), fault=True)

    def _apply(self, table: Table, refused: Failed | None = None) -> None:
        self._say(_HINT)
        self.controller.editor.change(refused or self._refused, table=table)

    def _chosen(self, row: int) -> None:
        place = int(np.searchsorted(self._data.rows, row))
        self.controller.choose_row(place if row in self._data.rows[place : place + 1] else None)

    def _edited(self, row: int, place: int, text: str) -> None:
        table = self._latest
        if not place:
            self._say("A line's number can't be changed.", fault=True)
            return

        def refused(error: InputError) -> None:
            self._refused(error)
            self.table.keep_refused(row, place, text)

        try:
            edited = table.columns[place - 1]
            for at in self._in_latest(range(row, row + 1)):
                self._apply(set_cells(table, at, {edited.name: parse_cell(edited, text)}), refused)
        except InputError as error:
            refused(error)

    def _add(self) -> None:
        self.controller.about_to_move.emit()
        self._apply(add_row(self._latest, {}))
        self.table.choose(self.table.count - 1)

    def _delete(self) -> None:
        self.controller.about_to_move.emit()
        if rows := self._in_latest(self.table.selection):
            self._apply(delete_rows(self._latest, rows))
