"""Shows how a file was read, and lets that be overruled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_count
from descent_lab.engine.base.types import Progress
from descent_lab.engine.data.reading.options import DATE_ORDERS, DECIMALS, SEPARATORS, ReadOptions
from descent_lab.engine.data.reading.reader import Reading
from descent_lab.gui.control.jobs import Jobs
from descent_lab.gui.dialogs.columns import Chosen, ColumnsDialog
from descent_lab.gui.dialogs.dialog import Button
from descent_lab.gui.widgets.basic import Choice, Label, explain

Read = Callable[[ReadOptions, Progress], Reading]
_CHOICES = {"separator": SEPARATORS, "decimal": DECIMALS, "dates": DATE_ORDERS}
_CAPTIONS = {
    "sheet": ("Sheet", "The workbook's sheet"),
    "separator": ("Separator", "What stands between the cells"),
    "decimal": ("Decimal mark", "Is one and a half 1.5 or 1,5?"),
    "dates": ("Dates", "Is 03/04 the third of April (day-first) or March the fourth?"),
    "header": ("Header line", "The line that holds the column names; 0 if there is none"),
    "encoding": ("Encoding", "If the names look garbled, try one such as cp1252 or gbk"),
}


class PreviewDialog(ColumnsDialog):
    def __init__(
        self, outcome: Reading | InputError, read: Read, jobs: Jobs, chosen: Chosen, parent: QWidget
    ) -> None:
        grid = QGridLayout()
        super().__init__("Open data", chosen, parent, [grid])
        self._read, self._jobs = read, jobs
        self._asked = ReadOptions()
        is_workbook = isinstance(outcome, Reading) and bool(outcome.sheets)
        self.choices = {name: Choice() for name in ("sheet",) * is_workbook + tuple(_CHOICES)}
        self.edits = {"header": QLineEdit(), "encoding": QLineEdit()}
        if is_workbook:
            del self.choices["separator"], self.edits["encoding"]
        for place, (name, control) in enumerate((self.choices | self.edits).items()):
            explain(control, *_CAPTIONS[name])
            grid.addWidget(Label(_CAPTIONS[name][0]), 0, place)
            grid.addWidget(control, 1, place)
            grid.setColumnStretch(place, 1)
            (control.activated if isinstance(control, Choice) else control.textEdited).connect(
                self._read_again
            )
        self.finished.connect(lambda: jobs.cancel("preview"))
        if isinstance(outcome, Reading):
            self._show(outcome)
        else:
            self._offer_options(ReadOptions(), ())
            self._unreadable(outcome)

    def _offer_options(self, used: ReadOptions, sheets: tuple[str, ...]) -> None:
        for name, box in self.choices.items():
            asked, found = getattr(self._asked, name), getattr(used, name)
            if name == "sheet":
                box.offer({sheet: sheet for sheet in sheets})
                box.choose(found)
                continue
            automatic = f"auto: {found}" if found and not asked else "auto"
            box.offer({"": automatic} | {choice: choice for choice in _CHOICES[name]})
            box.choose(asked or "")
        for name, edit in self.edits.items():
            found = getattr(used, name)
            edit.setPlaceholderText("auto" if found is None else f"auto: {found or 'none'}")

    def _show(self, reading: Reading) -> None:
        self.setWindowTitle(f"Open {reading.table.name}")
        self._offer_options(reading.used, reading.sheets)
        self.show_table(reading.table, self.ticked(), self.y_picker.currentData())

    def _read_again(self) -> None:
        given: dict[str, Any] = {
            name: box.currentData() or None for name, box in self.choices.items()
        }
        given |= {name: edit.text().strip() or None for name, edit in self.edits.items()}
        self._jobs.cancel("preview")
        try:
            if given["header"]:
                given["header"] = parse_count(given["header"], "header line")
            self._asked = ReadOptions(**given)
        except InputError as error:
            self._unreadable(error)
            return
        self.table = None
        self.buttons.button(Button.Ok).setEnabled(False)
        self._jobs.start(
            "preview", "Reading", partial(self._read, self._asked), self._show, self._unreadable
        )

    def _unreadable(self, error: InputError) -> None:
        self.table = None
        self.rows.show_rows([""], 0, lambda rows: [])
        self.refuse(error)
