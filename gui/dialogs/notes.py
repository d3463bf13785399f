"""Edits the notes and the question that make an experiment a lesson."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_count
from descent_lab.engine.runs.conditions import Quantity
from descent_lab.engine.session.experiment import Lesson, Question
from descent_lab.engine.settings.settings import MAX_STEPS
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.widgets.basic import explain


class NotesDialog(Dialog):
    """The title, the notes and the question."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__("Lesson notes", parent)
        self._controller, lesson, form = controller, controller.snapshot.lesson, QFormLayout()
        question = lesson.question or Question("", "loss")
        self.title, self.notes = QLineEdit(lesson.title), QPlainTextEdit(lesson.notes)
        self.prompt = QLineEdit(question.prompt, placeholderText="None")
        self.quantity = QLineEdit(question.quantity)
        self.step = QLineEdit(
            "" if question.step is None else str(question.step), placeholderText="The end"
        )
        self.notes.setTabChangesFocus(True)
        for caption, control, meaning in (
            ("Title", self.title, ""),
            ("Notes", self.notes, "Plain text. A blank line starts a paragraph."),
            ("Question", self.prompt, "Something to predict before running"),
            ("Its answer is", self.quantity, "Such as loss, step, theta1 or abs(x - 2)"),
            ("At step", self.step, "Leave empty for the end of the run"),
        ):
            explain(control, caption, meaning)
            form.addRow(caption, control)
        self.arrange(form, lines=(40, 30))

    def apply(self) -> None:
        snapshot, question = self._controller.snapshot, None
        if prompt := self.prompt.text().strip():
            step = parse_count(self.step.text(), "step") if self.step.text().strip() else None
            if not 0 <= (step or 0) <= MAX_STEPS:
                raise InputError(f"The step must be from 0 to {MAX_STEPS:,}.")
            question = Question(prompt, Quantity(self.quantity.text(), snapshot.problem).text, step)
        self._controller.set_lesson(
            Lesson(self.title.text().strip(), self.notes.toPlainText(), question)
        )
