"""Shows a table and asks which columns to fit."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.data.dataset import choose_columns, select
from descent_lab.engine.data.table import Table
from descent_lab.gui.dialogs.dialog import Button, Dialog
from descent_lab.gui.tabs.data import cells_of
from descent_lab.gui.widgets.basic import MUTED, Choice, Label, Part, column, explain, holding, row
from descent_lab.gui.widgets.lazy_table import LazyTable
from descent_lab.gui.wording import in_the_preview

Chosen = Callable[[Table, tuple[str, ...], str], None]
_QUICK_ROWS = 100_000


class ColumnsDialog(Dialog):
    """A table beside pickers for x and y."""

    def __init__(
        self, title: str, chosen: Chosen, parent: QWidget, above: Sequence[Part] = ()
    ) -> None:
        super().__init__(title, parent)
        self._chosen = chosen
        self.table: Table | None = None
        self.rows, self.summary = LazyTable("The table, as it was read"), Label(role=MUTED)
        self.x_picker, self.y_picker = QListWidget(), Choice()
        explain(self.x_picker, "Features", "Tick the columns to predict from")
        explain(self.y_picker, "Column to predict")
        self.x_picker.itemChanged.connect(self._review)
        self.y_picker.activated.connect(self._review)
        pickers = holding(
            column(Label("y: predict"), self.y_picker, Label("x: from"), self.x_picker)
        )
        pickers.setFixedWidth(12 * self.fontMetrics().height())
        body = row(self.rows, pickers, grow=self.rows, gap=12)
        self.arrange(*above, body, self.summary, grow=body, lines=(52, 31))

    def show_table(self, table: Table, x: Sequence[str] = (), y: str | None = None) -> None:
        self.table = table
        self.rows.show_rows(["line", *table.names], len(table), cells_of(table))
        known = {*x, y} <= {each.name for each in table.columns if each.kind != "text"}
        try:
            x_columns, y_column = choose_columns(table, x, y) if known else choose_columns(table)
            x, y = [each.name for each in x_columns], y_column.name
        except InputError:
            x, y = (), None
        names = [each.name for each in table.columns if each.kind != "text"]
        self.x_picker.setUniformItemSizes(True)
        self.y_picker.offer({name: name for name in names})
        self.y_picker.choose(y or "")
        self.x_picker.blockSignals(True)
        self.x_picker.clear()
        for name in names:
            QListWidgetItem(name, self.x_picker).setCheckState(
                Qt.CheckState.Checked if name in x else Qt.CheckState.Unchecked
            )
        self.x_picker.blockSignals(False)
        self._review()

    def ticked(self) -> tuple[str, ...]:
        items = map(self.x_picker.item, range(self.x_picker.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    def refuse(self, error: InputError) -> None:
        self.message.say(in_the_preview(str(error)))
        self.buttons.button(Button.Ok).setEnabled(False)

    def _review(self) -> None:
        if self.table is None:
            return
        notes = in_the_preview(" ".join(self.table.notes))
        self.summary.say(f"{counted(len(self.table), 'row')}. {notes}")
        try:
            if not self.ticked():
                raise InputError("Tick at least one column to predict from.")
            x, y = choose_columns(self.table, self.ticked(), self.y_picker.currentData())
            for doubt in filter(None, (each.doubt for each in (*x, y))):
                raise InputError(doubt)
            if len(self.table) <= _QUICK_ROWS:
                data = select(self.table, self.ticked(), y.name)
                skipped = in_the_preview(data.describe_skipped())
                self.summary.say(f"{counted(len(data.y), 'row')} to fit. {skipped}")
        except InputError as error:
            self.refuse(error)
        else:
            self.message.say("")
            self.buttons.button(Button.Ok).setEnabled(True)

    def apply(self) -> None:
        if self.table is not None:
            self._chosen(self.table, self.ticked(), self.y_picker.currentData())
