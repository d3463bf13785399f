"""A class's marks: the tally, each file's result, and its feedback."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFrame, QTextBrowser, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.checking.marking import Marks
from descent_lab.engine.files.gradebook import check_gradebook, write_gradebook
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.files.picker import pick_to_save
from descent_lab.gui.widgets.basic import Label, button, explain, paragraphs, row
from descent_lab.gui.widgets.lazy_table import LazyTable


class MarksDialog(Dialog):
    """It stays open beside the window, so that one file after another can be looked at."""

    def __init__(
        self, folder: Path, marks: Marks, look_at: Callable[[Path], None], parent: QWidget
    ) -> None:
        super().__init__("Marks", parent, asks=False)
        self._folder, self._marks = folder, marks
        self.heading = Label(f"{counted(len(marks), 'file')} in {folder.name}", kind="strong")
        self.tally = LazyTable("The class's results")
        self.files = LazyTable("Each file's result", as_typed=True)
        self.feedback, self.saved = QTextBrowser(), Label(kind="note")
        self.feedback.setFrameShape(QFrame.Shape.NoFrame)
        explain(self.feedback, "Feedback")
        self.save = button("Save gradebook…", "Every result and its feedback, as CSV", self._save)
        self.look = button(
            "Show on the plots",
            "Check this file in the window",
            lambda: look_at(marks[self.files.current].path),
        )
        counts = [[result, f"{count:,}"] for result, count in marks.tally().items()]
        results = [[each.name, each.result] for each in marks]
        for table, titles, lines in (
            (self.tally, ["result", "files"], counts),
            (self.files, ["file", "result"], results),
        ):
            table.show_rows(titles, len(lines), partial(_part, lines))
        self.files.chosen.connect(self._chosen)
        tables = row(self.files, self.tally, gap=12)
        tables.setStretch(0, 3)
        tables.setStretch(1, 2)
        self.feedback.setFixedHeight(8 * self.fontMetrics().height())
        beside = row(self.save, self.look, self.saved, grow=self.saved, gap=8)
        self.arrange(
            self.heading, tables, self.feedback, grow=tables, lines=(46, 32), beside=beside
        )
        self.files.choose(0)

    def _chosen(self, place: int) -> None:
        report = self._marks[place].report
        self.feedback.setHtml(paragraphs(report["detail"], report["headline"]))
        self.look.setEnabled(report["verdict"] != "unreadable")

    def _save(self) -> None:
        folder, kinds = self._folder, {".csv": "CSV"}
        suggested = folder.parent / f"{folder.name} gradebook.csv"
        try:
            check = partial(check_gradebook, marked=folder)
            if path := pick_to_save(self, "Save the gradebook", suggested, kinds, check):
                write_gradebook(path, self._marks)
                self.message.say("")
                self.saved.say(f"Saved {path.name}.")
        except InputError as error:
            self.message.say(str(error))


def _part(lines: list[list[str]], places: range) -> list[list[str]]:
    return lines[places.start : places.stop]
