"""A lesson's notes, and its predict-then-run question."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QTextBrowser, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_number
from descent_lab.engine.session.answers import answer, feedback
from descent_lab.engine.session.experiment import Lesson
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.basic import (
    Label,
    OneLine,
    button,
    column,
    explain,
    holding,
    paragraphs,
    row,
)

_WORTH_WATCHING = 150  # steps; a longer run jumps to its answer


class LessonPane(QWidget):
    closed = Signal()
    next_asked = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._lesson: Lesson | None = None
        self._prediction: float | None = None  # set while the run is on its way to the answer
        self.notes = QTextBrowser()
        self.notes.setFrameShape(QFrame.Shape.NoFrame)
        self.notes.document().setDocumentMargin(8)
        explain(self.notes, "Lesson notes")
        self.prompt, self.result = Label(), Label(hides=True)
        self.guess = QLineEdit(placeholderText="Your prediction")
        explain(self.guess, "Your prediction")
        self.guess.returnPressed.connect(self._run)
        self.run_button = button(
            "Run and see", "Runs the lesson's own settings, and compares", self._run
        )
        self.question = holding(column(self.prompt, row(self.guess, self.run_button), self.result))
        self.next = button("Next lesson", "Go on with the course", self.next_asked.emit, flat=True)
        title, close = (
            OneLine("Lesson", bold=True),
            button("×", "Close the lesson notes", self.closed.emit, flat=True),
        )
        close.setAccessibleName("Close the lesson notes")
        self.setLayout(
            column(
                row(title, self.next, close, grow=title),
                self.notes,
                self.question,
                margin=6,
                grow=self.notes,
            )
        )
        controller.opened.connect(self._forget)
        controller.changed.connect(self._sync)
        controller.moved.connect(self._reveal)

    def _forget(self) -> None:
        self._lesson = None

    def _sync(self) -> None:
        if (lesson := self._controller.snapshot.lesson) == self._lesson:
            return
        self._lesson, self._prediction = lesson, None
        notes = lesson.notes or "No notes yet. Write some with Edit ▸ Lesson notes."
        self.notes.setHtml(paragraphs(notes, lesson.title))
        self.question.setVisible(lesson.question is not None)
        self.prompt.say(f"Predict: {lesson.question.prompt}" if lesson.question else "")
        self.guess.clear()
        self.result.say("")

    def _run(self) -> None:
        try:
            prediction = parse_number(self.guess.text(), "prediction")
        except InputError as error:
            self.result.say(str(error) if self.guess.text() else "Type a prediction first.")
            return
        self.result.say("")
        self.guess.clearFocus()
        self._controller.editor.restart(
            self._controller.snapshot.asked_about, lambda: self._play(prediction)
        )

    def _target(self) -> int:
        snapshot = self._controller.snapshot
        asked = snapshot.lesson.question.step if snapshot.lesson.question else None
        return snapshot.end if asked is None else min(asked, snapshot.end)

    def _play(self, prediction: float) -> None:
        player, target = self._controller.player, self._target()
        self._prediction = prediction
        (player.play if target <= _WORTH_WATCHING else player.seek)(target, watching=False)

    def _reveal(self) -> None:
        snapshot, prediction = self._controller.snapshot, self._prediction
        if prediction is None or not snapshot.lesson.question:
            return
        if snapshot.settings != snapshot.asked_about:
            self._prediction = None
        elif snapshot.cursor >= self._target():
            self._prediction = None
            try:
                self.result.say(
                    feedback(prediction, answer(snapshot.lesson.question, snapshot.history))
                )
            except InputError as error:
                self.result.say(str(error))
