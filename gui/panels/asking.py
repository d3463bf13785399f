"""What a stage asks of the student: something to do, a number, a choice or a click."""

from functools import partial

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_number, with_powers
from descent_lab.engine.session.answers import Guess
from descent_lab.engine.session.experiment import Question, Stage
from descent_lab.gui.control.guide import Guide
from descent_lab.gui.panels.prose import Prose
from descent_lab.gui.theme import CODE, CONTROL, MEDIUM, current_theme, mix
from descent_lab.gui.widgets.basic import (
    WARNING,
    Button,
    Label,
    button,
    column,
    explain,
    holding,
    note,
    row,
)

_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter
_SIDE = 10


class ChoiceButton(Button):
    """Its words wrap. Once it is marked, it takes the colour of right or wrong."""

    def __init__(self) -> None:
        super().__init__("outline")
        self.tone = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def _words(self) -> str:
        return {"loss": "✓ ", "wrong": "✗ "}.get(self.tone, "") + self.accessibleName()

    def sizeHint(self) -> QSize:
        theme, room = current_theme(), QRect(0, 0, max(self.width(), 100) - 2 * _SIDE, 0)
        metrics = QFontMetrics(theme.font(CONTROL, MEDIUM))
        return QSize(60, metrics.boundingRect(room, _WRAPPED, self._words()).height() + 16)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def _colours(self) -> tuple[str, str, str]:
        if not self.tone:
            return super()._colours()
        ink = getattr(current_theme(), self.tone)
        return mix(current_theme().card, ink, 0.1), ink, ink

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(self.paint_background(painter)))
            painter.setFont(current_theme().font(CONTROL, MEDIUM))
            painter.drawText(self.rect().adjusted(_SIDE, 0, -_SIDE, 0), _WRAPPED, self._words())


class Asking(QWidget):
    """The task or the question, and afterwards the verdict and the explanation."""

    def __init__(self, guide: Guide) -> None:
        super().__init__()
        self._guide = guide
        self.heading = Label(role=QPalette.ColorRole.Link, hides=True, kind="strong")
        self.prompt, self.explanation = Prose(), Prose()
        self.result, self.message = Label(hides=True, kind="strong"), note(WARNING)
        self.guess = QLineEdit(placeholderText="Your guess")
        explain(self.guess, "Your prediction")
        self.guess.returnPressed.connect(self._submit)
        self.guess.setMinimumHeight(36)
        self.see = button("See", "Runs this stage, and compares", self._submit, look="tinted")
        self.see.least = QSize(0, 36)
        self._number = holding(row(self.guess, self.see, gap=8))
        self.choices: list[ChoiceButton] = []
        self._choices = column(gap=6)
        asked = self.heading, self.prompt, self._number, self._choices
        self.setLayout(column(*asked, self.result, self.explanation, self.message, gap=6))

    def clear(self) -> None:
        self.guess.clear()

    def present(self, stage: Stage) -> None:
        guide, question = self._guide, stage.question
        is_done, marked = guide.explanation is not None, guide.marked
        heading = "Predict" if question and question.step != stage.step else "Your answer"
        self.heading.say("" if is_done else heading if question else "Try it" * bool(stage.task))
        asked = " ".join(filter(None, [stage.task, question.prompt if question else ""]))
        is_over = is_done and bool(stage.until) and not question
        self.prompt.show_words([] if is_over else guide.words(asked), CONTROL if is_done else CODE)
        is_number = bool(question and not (question.choices or question.plot))
        self._number.setVisible(is_number and not is_done)
        self._number.setEnabled(guide.guess is None)
        if question:
            ahead = -1 if question.step is None else question.step - stage.step
            self.see.setText({0: "Check", 1: "Step and see"}.get(ahead, "Run and see"))
        self._offer(question)
        is_right = marked.is_right if marked else is_over
        verdict = marked.verdict if marked else "Done." if is_over else ""
        self.result.say(with_powers(f"✓ {verdict}" if is_right else verdict))
        theme = current_theme()
        if (style := f"color:{theme.loss if is_right else theme.text}") != self.result.styleSheet():
            self.result.setStyleSheet(style)
        self.explanation.show_words(guide.explanation or [], CODE)
        self.message.say(guide.fault)

    def _offer(self, question: Question | None) -> None:
        guide, offered = self._guide, question.choices if question else ()
        while len(self.choices) < len(offered):
            self.choices.append(made := ChoiceButton())
            made.clicked.connect(partial(self._choose, len(self.choices) - 1))
            self._choices.addWidget(made)
        for place, each in enumerate(self.choices):
            is_chosen = guide.guess is not None and guide.guess.values == (place,)
            is_right = guide.marked is not None and place in guide.marked.answer
            each.setVisible(place < len(offered) and (not guide.marked or is_chosen or is_right))
            if place < len(offered):
                words = "".join(piece.text for piece in guide.words(offered[place].text))
                explain(each, with_powers(words))
                chosen = "wrong" if guide.marked else "accent"
                each.tone = "loss" if is_right else chosen if is_chosen else ""
                each.setEnabled(guide.guess is None)
                each.updateGeometry()
                each.update()

    def _choose(self, place: int, *_: object) -> None:
        self.choices[place].clearFocus()
        self._guide.answer(Guess((place,)))

    def _submit(self) -> None:
        try:
            number = parse_number(self.guess.text(), "guess")
        except InputError as error:
            self.message.say(str(error) if self.guess.text().strip() else "Type a number first.")
            return
        self.guess.clearFocus()
        self.see.clearFocus()
        self._guide.answer(Guess((number,)))
