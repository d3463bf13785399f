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
_ENCODINGS = {
    "utf_8": "Unicode",
    "utf_16": "Unicode",
    "cp1252": "Western European",
    "mac_roman": "Western, old Mac",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8_r": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_CHOICES = {
    "separator": {name: name for name in SEPARATORS},
    "decimal": {name: name for name in DECIMALS},
    "dates": {name: name for name in DATE_ORDERS},
    "encoding": {codec: f"{script} ({codec})" for codec, script in _ENCODINGS.items()},
}
_CAPTIONS = {
    "sheet": ("Sheet", "The workbook's sheet"),
    "separator": ("Separator", "What stands between the cells"),
    "decimal": ("Decimal mark", "Is one and a half 1.5 or 1,5?"),
    "dates": ("Dates", "Is 03/04 the third of April (day-first) or March the fourth?"),
    "header": ("Header line", "The line that holds the column names; 0 if there is none"),
    "encoding": ("Encoding", "If the names look garbled, choose the file's language"),
}


class PreviewDialog(ColumnsDialog):
    """The column pickers, below a control for each reading option."""

    def __init__(
        self, outcome: Reading | InputError, read: Read, jobs: Jobs, chosen: Chosen, parent: QWidget
    ) -> None:
        grid = QGridLayout()
        super().__init__("Open data", chosen, jobs, parent, [grid])
        self._read = read
        self._asked = ReadOptions()
        ignored = {"sheet"}
        if isinstance(outcome, Reading):
            ignored = {*outcome.ignored, *(() if outcome.sheets else ignored)}
        self.choices = {name: Choice() for name in ("sheet", *_CHOICES) if name not in ignored}
        self.edits = {} if "header" in ignored else {"header": QLineEdit()}
        for place, (name, control) in enumerate((self.choices | self.edits).items()):
            explain(control, *_CAPTIONS[name])
            grid.addWidget(Label(_CAPTIONS[name][0]), 0, place)
            grid.addWidget(control, 1, place)
            grid.setColumnStretch(place, 1)
            (control.activated if isinstance(control, Choice) else control.textEdited).connect(
                self._read_again
            )
        if box := self.choices.get("encoding"):
            box.view().setMinimumWidth(box.fontMetrics().horizontalAdvance("0" * 32))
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
            box.offer({"": automatic} | _CHOICES[name])
            box.choose(asked or "")
        for name, edit in self.edits.items():
            found = getattr(used, name)
            edit.setPlaceholderText("auto" if found is None else f"auto: {found or 'none'}")

    def _show(self, reading: Reading) -> None:
        self.setWindowTitle(f"Open {reading.table.name}")
        self._offer_options(reading.used, reading.sheets)
        x, y, model = self._choices()
        if y in reading.table.names and set(self.ticked()) <= set(reading.table.names):
            self.show_table(reading.table, x, y, model)
        else:
            self.show_table(reading.table, y=reading.target)

    def _read_again(self) -> None:
        given: dict[str, Any] = {
            name: box.currentData() or None for name, box in self.choices.items()
        }
        given |= {name: edit.text().strip() or None for name, edit in self.edits.items()}
        self._jobs.cancel("preview")
        try:
            if given.get("header"):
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
