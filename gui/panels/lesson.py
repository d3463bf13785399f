"""The stage of a lesson that is on show."""

from PySide6.QtCore import QEvent, Signal

from descent_lab.engine.session.lesson_numbers import Piece
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.panels.asking import Asking
from descent_lab.gui.panels.prose import Prose
from descent_lab.gui.panels.stage_dots import StageDots
from descent_lab.gui.theme import CONTROL, LESSON, PADDING, TITLE
from descent_lab.gui.widgets.basic import (
    MUTED,
    SCROLL_BAR,
    Card,
    Label,
    button,
    column,
    hairline,
    holding,
    row,
    scrolling,
)

_LONGEST_HEADLINE = 20  # characters; a longer title would take two lines
_SIZES = (LESSON, TITLE, CONTROL)  # the largest in which the whole stage fits is used
_LONGEST_TEXT = 300  # characters, for the question to be sure of room below them
_NO_LESSON = "There is no lesson here yet. Write one with Edit ▸ Write a lesson."


class LessonPane(Card):
    """Where the student is, what the stage says and asks, and the way on."""

    closed = Signal()
    next_asked = Signal()  # the next lesson
    sample_asked = Signal(str)  # with the name of a sample program to debug

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._guide = controller, controller.guide
        self._has_next = self._is_live = False
        self.dots, self.count = StageDots(), Label(role=MUTED, kind="note")
        self.count.setWordWrap(False)
        self.count.setMinimumWidth(0)
        self.title, self.text = Label(kind="headline"), Prose()
        self.asking, self._rule = Asking(self._guide), holding(column(hairline(), margin=0))
        self.sample = button(
            "Open the program", "In the program debugger", self._ask_for_sample, look="tinted"
        )
        self.back = button("Previous", "The stage before", lambda: self._guide.turn(-1), flat=True)
        self.on = button("Next stage", "", lambda: self._guide.turn(1), look="link")
        self.next = button(
            "Next lesson", "Go on with the course", self.next_asked.emit, look="link"
        )
        self.back.before, self.on.after, self.next.after = "left", "right", "right"
        close = button(
            "Close the lesson",
            "Show the full window. F8 comes back.",
            self.closed.emit,
            icon="close",
        )
        self._words = words = column(
            self.title, self.text, self._rule, self.asking, self.sample, None, gap=14
        )
        words.setContentsMargins(PADDING, 0, PADDING - 4 - SCROLL_BAR, 0)
        self.scroller = scrolling(words)
        self.scroller.setMinimumHeight(60)
        self.scroller.verticalScrollBar().rangeChanged.connect(self._show_the_explanation)
        heading = row(self.dots, self.count, close, grow=self.dots, gap=2)
        heading.setContentsMargins(PADDING - 4, 0, 6, 0)
        turning = row(self.back, None, self.on, self.next)
        turning.setContentsMargins(PADDING - 10, 0, PADDING - 4, 0)
        # Under notes that are too long to fit, the question stays in view.
        self._below = column(gap=6)
        self._below.setContentsMargins(words.contentsMargins())
        self._lower = scrolling(self._below)
        self._lower.hide()
        self._lower.setMinimumHeight(40)
        self._lower.verticalScrollBar().rangeChanged.connect(self._show_the_explanation)
        layout = column(heading, self.scroller, self._lower, turning, grow=self.scroller, gap=6)
        layout.setStretchFactor(self._lower, 2)
        self.setLayout(layout)
        self.setContentsMargins(0, 10, 0, 8)
        self.dots.chosen.connect(self._guide.enter)
        self._guide.changed.connect(self._present)
        self._guide.entered.connect(self._start_afresh)
        controller.opened.connect(self._start_afresh)
        controller.moved.connect(self._follow)

    def offer_next(self, offered: bool) -> None:
        if offered != self._has_next:
            self._has_next = offered
            self._present()

    def _ask_for_sample(self) -> None:
        if stage := self._guide.stage:
            self.sample_asked.emit(stage.sample)

    def _start_afresh(self) -> None:
        self.asking.clear()
        self.scroller.verticalScrollBar().setValue(0)

    def _show_the_explanation(self, least: int, most: int) -> None:
        if self._guide.explanation:
            bar = (self.scroller if self._lower.isHidden() else self._lower).verticalScrollBar()
            bar.setValue(bar.maximum())

    def _follow(self) -> None:
        if self._is_live and self.isVisible():
            self._present()

    def resizeEvent(self, event: QEvent) -> None:
        self._present()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.layout():
            self._present()

    def _place_the_question(self, apart: bool) -> None:
        if apart == self._lower.isHidden():
            for place, part in enumerate((self._rule, self.asking)):
                if apart:
                    self._below.addWidget(part)
                else:
                    self._words.insertWidget(2 + place, part)
            self._lower.setVisible(apart)

    def _present(self) -> None:
        guide, lesson = self._guide, self._controller.snapshot.lesson
        stage, count = guide.stage, len(lesson.stages)
        is_last, is_done = guide.place >= count - 1, guide.explanation is not None
        self.dots.present([s.title for s in lesson.stages if count > 1], guide.place, guide.done)
        self.count.say(f"{guide.place + 1} of {count}" if count > 1 else "")
        title = (stage and stage.title) or lesson.title or "Notes"
        self.title.say(title)
        self.title.set_kind("headline" if len(title) <= _LONGEST_HEADLINE else "title")
        words = guide.words(stage.text) if stage else [Piece(_NO_LESSON)]
        asks = bool(stage and (stage.task or stage.question or stage.explanation or guide.fault))
        self._place_the_question(apart=bool(asks and stage and len(stage.text) > _LONGEST_TEXT))
        self._rule.setVisible(asks)
        self.asking.setVisible(asks)
        if stage:
            self.asking.present(stage)
        self._is_live = bool(stage and " now" in stage.text + stage.task)
        self.sample.setVisible(bool(stage and stage.sample))
        ways = {
            self.back: guide.place > 0,
            self.on: not is_last,
            self.next: is_last and self._has_next,
        }
        for way, is_open in ways.items():
            if not is_open:
                way.clearFocus()  # or Qt would pass it on to a dot
            way.setVisible(is_open)
        for way_on in (self.on, self.next):
            way_on.look = "tinted" if is_done and stage and stage.is_focused else "link"
            way_on.updateGeometry()
            way_on.update()
        below = self._below.totalHeightForWidth(self.width() - 2 - SCROLL_BAR)
        self._lower.setMaximumHeight(max(below, 40))
        for layout in filter(None, (self.asking.layout(), self.layout())):
            layout.activate()  # or the room would be measured with the last stage's question
        room = self.scroller.size()
        for size in _SIZES:
            self.text.show_words(words, size)
            if self._words.totalHeightForWidth(room.width() - SCROLL_BAR) <= room.height():
                break
