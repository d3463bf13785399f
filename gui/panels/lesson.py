"""A lesson's notes, and its predict-then-run question."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLineEdit

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_number
from descent_lab.engine.session.answers import answer, feedback
from descent_lab.engine.session.experiment import Lesson
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.notes import Notes
from descent_lab.gui.theme import PADDING
from descent_lab.gui.widgets.basic import (
    MUTED,
    Card,
    Label,
    OneLine,
    button,
    column,
    explain,
    hairline,
    holding,
    row,
)

_WORTH_WATCHING = 150  # steps; a longer run jumps to its answer
_LONGEST_HEADLINE = 18  # characters; a longer title would take two lines from the notes


class LessonPane(Card):
    """The title, a page of the notes, and the question."""

    closed = Signal()
    next_asked = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._lesson: Lesson | None = None
        self._prediction: float | None = None  # set while the run is on its way to the answer
        self._has_next = self._brief = False
        self.title, self.notes = Label(kind="headline"), Notes()
        self.prompt, self.result = Label(), Label(hides=True, kind="strong")
        self.guess = QLineEdit(placeholderText="Your guess")
        explain(self.guess, "Your prediction")
        self.guess.returnPressed.connect(self._run)
        self.run_button = button(
            "Run and see", "Runs the lesson's own settings, and compares", self._run, look="tinted"
        )
        predict = Label("Predict", QPalette.ColorRole.Link, kind="strong")
        asking = row(self.guess, self.run_button, gap=8)
        self.question = holding(
            column(hairline(), predict, self.prompt, asking, self.result, gap=6)
        )
        self.back = button("Previous page", "", lambda: self._turn(-1), icon="left")
        self.on = button("Read on", "The next page", lambda: self._turn(1), look="link")
        self.next = button(
            "Next lesson", "Go on with the course", self.next_asked.emit, look="link"
        )
        self.on.after = self.next.after = "right"
        self.page = OneLine(role=MUTED, kind="note")
        close = button(
            "Close the lesson notes", "F8 opens them again", self.closed.emit, icon="close"
        )
        heading = row(self.title, column(close, None), grow=self.title, gap=0)
        turning = row(self.back, self.page, self.on, self.next, grow=self.page)
        self.setLayout(column(heading, self.notes, turning, self.question, grow=self.notes, gap=6))
        self.setContentsMargins(PADDING, 12, PADDING, 14)
        self.notes.turned.connect(self._show_page)
        controller.opened.connect(self._forget)
        controller.changed.connect(self._sync)
        controller.moved.connect(self._reveal)

    def offer_next(self, offered: bool) -> None:
        self._has_next = offered
        self._show_page()

    def set_brief(self, brief: bool) -> None:
        """The question gives way while the settings are unfolded, if the notes need its room."""
        self._brief = brief
        self.question.setVisible(bool(self._lesson and self._lesson.question) and not brief)

    def _turn(self, pages: int) -> None:
        self.notes.turn_to(self.notes.page + pages)

    def _show_page(self) -> None:
        page, count = self.notes.page + 1, len(self.notes.pages)
        self.page.say(f"{page} of {count}" if count > 1 else "")
        self.back.setVisible(page > 1)
        self.on.setVisible(page < count)
        self.next.setVisible(page == count and self._has_next)

    def _forget(self) -> None:
        self._lesson = None

    def _sync(self) -> None:
        if (lesson := self._controller.snapshot.lesson) == self._lesson:
            return
        self._lesson, self._prediction = lesson, None
        self.title.say(lesson.title or "Notes")
        self.title.set_kind("headline" if len(lesson.title) <= _LONGEST_HEADLINE else "title")
        self.notes.say(lesson.notes or "No notes yet. Write some with Edit ▸ Lesson notes.")
        self.set_brief(self._brief)
        self.prompt.say(lesson.question.prompt if lesson.question else "")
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
