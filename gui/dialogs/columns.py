"""Shows a table and asks which columns to fit, and with which model."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.data.categories import looks_like_classes
from descent_lab.engine.data.dataset import select, suggest_columns
from descent_lab.engine.data.table import Table
from descent_lab.engine.models.links import MODELS
from descent_lab.gui.control.jobs import Jobs
from descent_lab.gui.dialogs.dialog import Button, Dialog
from descent_lab.gui.tabs.data import cells_of
from descent_lab.gui.widgets.basic import MUTED, Choice, Label, Part, column, explain, holding, row
from descent_lab.gui.widgets.lazy_table import LazyTable
from descent_lab.gui.wording import in_the_preview

Chosen = Callable[[Table, tuple[str, ...], str, str], None]  # with x, y and the model
_QUICK_ROWS = 10_000
_TITLES = {name: link.full_title for name, link in MODELS.items()}


def _summary(table: Table, x: Sequence[str], y: str, model: str, *_: object) -> str:
    """What would be fitted. Raises InputError if nothing can be."""
    if not x:
        raise InputError("Tick at least one column to predict from.")
    data = select(table, x, y, model in MODELS and MODELS[model].classifies)
    parts = [f"{counted(len(data.y), 'row')} to fit."]
    if data.classes:  # a slip in typing a label shows here, as a class of one
        counts = zip(data.classes, np.bincount(data.y.astype(int)), strict=True)
        parts.append(f"Classes: {', '.join(f'{name[:20]} ({n:,})' for name, n in counts)}.")
    return " ".join([*parts, in_the_preview(data.describe_skipped())])


class ColumnsDialog(Dialog):
    """A table beside pickers for x, y and the model."""

    def __init__(
        self, title: str, chosen: Chosen, jobs: Jobs, parent: QWidget, above: Sequence[Part] = ()
    ) -> None:
        super().__init__(title, parent)
        self._chosen, self._jobs = chosen, jobs
        self.table: Table | None = None
        self.rows = LazyTable("The table, as it was read", as_typed=True)
        self.summary = Label(role=MUTED)
        self.x_picker, self.y_picker, self.model_picker = QListWidget(), Choice(), Choice(_TITLES)
        self.formulas = QLineEdit(placeholderText="Formula, such as log(a)")
        explain(self.x_picker, "Features", "Tick the columns to predict from")
        explain(self.y_picker, "Column to predict")
        explain(self.model_picker, "Model", "Linear predicts an amount, and logistic a class")
        explain(self.formulas, "Formulas of columns", "More features, with ; between them")
        self.x_picker.setUniformItemSizes(True)
        self.x_picker.itemChanged.connect(self._review)
        self.formulas.textEdited.connect(self._review)
        self.y_picker.activated.connect(self._y_changed)
        self.model_picker.activated.connect(self._review)
        self.finished.connect(lambda: jobs.cancel("preview"))
        pickers = holding(
            column(
                *(Label("y: predict"), self.y_picker, self.model_picker),
                *(Label("x: from"), self.x_picker, self.formulas),
            )
        )
        pickers.setFixedWidth(13 * self.fontMetrics().height())
        body = row(self.rows, pickers, grow=self.rows, gap=12)
        self.arrange(*above, body, self.summary, grow=body, lines=(52, 31))

    def show_table(
        self, table: Table, x: Sequence[str] = (), y: str | None = None, model: str | None = None
    ) -> None:
        """What is not given is suggested."""
        self.table = table
        self.rows.show_rows(["line", *table.names], len(table), cells_of(table))
        if not x or y not in table.names:
            try:
                x, y = suggest_columns(table, y if y in table.names else None)
            except InputError:
                x, y = (), table.names[-1]
        self.y_picker.offer({name: name for name in table.names})
        self.y_picker.choose(y or "")
        if model and model not in MODELS:
            self.model_picker.offer(_TITLES | {model: model})
        self.model_picker.choose(model or self._suggested_model())
        self.formulas.setText("; ".join(name for name in x if name not in table.names))
        if numbers := [each.name for each in table.columns if each.kind == "number"]:
            self.formulas.setPlaceholderText(f"or type log({numbers[0]})")
        self.x_picker.blockSignals(True)
        self.x_picker.clear()
        for name in table.names:
            QListWidgetItem(name, self.x_picker).setCheckState(
                Qt.CheckState.Checked if name in x else Qt.CheckState.Unchecked
            )
        self.x_picker.blockSignals(False)
        self._review()

    def _suggested_model(self) -> str:
        assert self.table is not None
        y = self.table.columns[self.y_picker.currentIndex()]
        if y.kind == "text" or looks_like_classes(y):
            return "logistic"
        current: str = self.model_picker.currentData()
        return "linear" if current in MODELS else current

    def _y_changed(self) -> None:
        if self.table is not None:
            self.model_picker.choose(self._suggested_model())
            self.x_picker.item(self.y_picker.currentIndex()).setCheckState(Qt.CheckState.Unchecked)
            self._review()

    def ticked(self) -> tuple[str, ...]:
        items = map(self.x_picker.item, range(self.x_picker.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    def _choices(self) -> tuple[tuple[str, ...], str, str]:
        typed = filter(None, map(str.strip, self.formulas.text().split(";")))
        x = tuple(dict.fromkeys((*self.ticked(), *typed)))
        return x, self.y_picker.currentData(), self.model_picker.currentData()

    def refuse(self, error: InputError) -> None:
        self.message.say(in_the_preview(str(error)))
        self.buttons.button(Button.Ok).setEnabled(False)

    def _allow(self, summary: str) -> None:
        self.summary.say(summary)
        self.message.say("")
        self.buttons.button(Button.Ok).setEnabled(True)

    def _review(self) -> None:
        if self.table is None:
            return
        notes = in_the_preview(" ".join(self.table.notes))
        self.summary.say(f"{counted(len(self.table), 'row')}. {notes}")
        work = partial(_summary, self.table, *self._choices())
        if len(self.table) > _QUICK_ROWS:
            self.buttons.button(Button.Ok).setEnabled(False)
            self._jobs.start("preview", "Checking", work, self._allow, self.refuse)
            return
        try:
            self._allow(work())
        except InputError as error:
            self.refuse(error)

    def apply(self) -> None:
        if self.table is not None:
            self._chosen(self.table, *self._choices())
