"""Takes a student through a lesson: sets each stage up, watches, marks, and remembers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.answers import Guess, Marked, asked_at, mark, needed_for
from descent_lab.engine.session.experiment import Lesson, Stage
from descent_lab.engine.session.lesson_numbers import (
    Piece,
    Reference,
    StageNumbers,
    When,
    without_numbers,
)
from descent_lab.engine.session.staging import set_up, stage_runs, with_the_run_of
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.control.progress import progress_in, remember_progress

if TYPE_CHECKING:
    from descent_lab.gui.control.controller import Controller

_AT_ONCE_SECONDS = 0.015  # anything slower goes to a worker thread
_WORTH_WATCHING, _WATCHING_SECONDS = 2000, 3  # steps; a longer run jumps to its answer


class _Slow(Exception):
    """The numbers are taking too long for the window's thread."""


class Guide(QObject):
    """The state of the stage on show. Views read it when it says `changed`."""

    changed = Signal()
    entered = Signal()  # a stage has been set up, which is not an edit

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        self._controller = controller
        self.done: set[int] = set()
        self.guess: Guess | None = None
        self.marked: Marked | None = None
        self.explanation: list[Piece] | None = None  # set once the stage is done
        self.fault = ""  # in what the lesson's author wrote
        self._numbers: StageNumbers | None = None
        self._is_prepared = self._is_draft = False
        self._arriving_at: int | None = None  # the step of the set-up, or of the answer
        self._untouched: object = None
        self._finished: Settings | None = None  # the last run shown, if the stage shows its end
        self._own_speed: float | None = None
        controller.opened.connect(self._opened)
        controller.moved.connect(self._watch)

    @property
    def place(self) -> int:
        return self._controller.session.stage or 0

    @property
    def stage(self) -> Stage | None:
        stages = self._controller.session.lesson.stages
        return stages[self.place] if stages else None

    def _opened(self) -> None:
        session = self._controller.session
        last, self.done = progress_in(session.lesson)
        if session.stage not in (None, last) and session.is_as_staged:
            session.stage = None  # it is where someone else left it, and holds no work of theirs
        self._forget()

    def follow(self, following: bool) -> None:
        """While the lesson is followed, its stage chooses what the window shows."""
        session = self._controller.session
        was, session.following = session.following, following
        if following and session.lesson.stages and session.stage is None:
            self.enter(progress_in(session.lesson)[0])
        if following != was:
            self._controller.announce()
            self._start_watching()

    def enter(self, place: int) -> None:
        """Set the stage up afresh. The settings that it replaces can be had back with Undo."""
        controller, session = self._controller, self._controller.commit_and_pause()
        stage = session.lesson.stages[place]
        controller.editor.finish()
        if session is not controller.session:
            return

        @controller.drawing_once()
        def install(runs: Sequence[Run]) -> None:
            if session is not controller.session or session.lesson.stages[place:][:1] != (stage,):
                return
            try:
                set_up(session, place, runs)
            except InputError as error:
                controller.jobs.failed.emit(error)
                return
            controller.player.pause()
            self._forget()
            self.entered.emit()
            controller.announce()
            if runs and session.cursor < min(stage.step, session.end):
                self._arriving_at = stage.step
                controller.player.seek(stage.step)
            self._remember()
            self._start_watching()

        if stage.carries_on and session.stage == place - 1:
            install([])
        elif controller.editor.is_heavy(stage.settings) or (stage.rivals and not stage.racing):
            controller.jobs.start("stage", "Setting up", lambda p: stage_runs(stage, p), install)
        else:
            controller.jobs.cancel("stage")
            try:
                runs = stage_runs(stage)
            except InputError as error:
                controller.jobs.failed.emit(error)
            else:
                install(runs)

    def can_turn(self, stages: int) -> bool:
        session = self._controller.session
        return session.following and 0 <= self.place + stages < len(session.lesson.stages)

    def turn(self, stages: int) -> None:
        if self.can_turn(stages):
            self.enter(self.place + stages)

    def rewrite(self, lesson: Lesson, place: int) -> None:
        """The author has changed the lesson. The run on screen stays as it is."""
        session = self._controller.session
        session.lesson, session.stage = lesson, place if lesson.stages else None
        self.done = progress_in(lesson)[1]
        self._forget()
        self._is_draft = True
        self._controller.announce()
        self._start_watching()

    def _forget(self) -> None:
        self._controller.jobs.cancel("numbers")
        self._give_speed_back()
        self.guess = self.marked = self.explanation = self._arriving_at = self._finished = None
        self._numbers = StageNumbers(stage) if (stage := self.stage) else None
        self.fault, self._is_prepared, self._is_draft = "", False, False
        self._controller.session.revealed = False

    def _remember(self) -> None:
        if not self._is_draft:
            remember_progress(self._controller.session.lesson, self.place, self.done)

    def _state(self) -> object:
        session = self._controller.session
        return session.run, session.cursor, session.student, len(session.pins), session.view

    def _start_watching(self) -> None:
        session, stage, numbers = self._controller.session, self.stage, self._numbers
        if stage and numbers and session.following and not self._is_prepared:
            self._untouched, question = self._state(), stage.question
            texts = [stage.text, stage.task]
            texts += [question.prompt, *(c.text for c in question.choices)] if question else []
            self._prepare([r for t in texts for r in numbers.in_text(t, stage.step)], self._begin)
        self.changed.emit()

    def _begin(self) -> None:
        self._is_prepared = True
        if (stage := self.stage) and not (stage.until or stage.question):
            self._finish()
        self.changed.emit()

    def _prepare(self, references: list[Reference], then: Callable[[], None]) -> None:
        deadline, numbers = perf_counter() + _AT_ONCE_SECONDS, self._numbers
        assert numbers

        def hurry(share: float) -> None:
            if share < 1 and perf_counter() > deadline:
                raise _Slow

        def work(progress: Progress) -> StageNumbers:
            return StageNumbers(numbers.stage).prepare(references, progress)

        def done(worked: StageNumbers) -> None:
            numbers.learn(worked)
            then()

        try:
            if numbers.lacks(references) and self._controller.snapshot.plan.is_large:
                raise _Slow
            numbers.prepare(references, hurry)
        except _Slow:
            self._controller.jobs.start("numbers", "Working it out", work, done)
        else:
            then()

    def words(self, text: str, when: When | None = None) -> list[Piece]:
        """With its numbers filled in, once they are known."""
        if self._numbers and self._is_prepared:
            at = self._numbers.stage.step if when is None else when
            try:
                return self._numbers.fill(text, at, self._controller.snapshot)
            except InputError as error:
                self.fault = str(error)
        return [Piece(without_numbers(text))]

    def _watch(self) -> None:
        controller, stage, numbers = self._controller, self.stage, self._numbers
        session, snapshot = controller.session, controller.snapshot
        if not controller.player.active:
            self._give_speed_back()
        if not (stage and numbers and session.following):
            return
        self._stay_at_the_end(stage)
        if self.explanation is not None:
            return
        if self._arriving_at is not None:
            if not controller.player.active:  # it has arrived, or the student has taken over
                self._arriving_at, self._untouched = None, self._state()
                if self.guess:
                    self._mark()
        elif stage.until and self._is_prepared and self._state() != self._untouched:
            busy = snapshot.dragging or snapshot.blank or "numbers" in controller.jobs.running
            if not busy:
                self._prepare(numbers.in_expression(stage.until, "now", True), self._test)

    def _stay_at_the_end(self, stage: Stage) -> None:
        """A task that begins at the end of its run is about where runs end, so each goes there."""
        controller, session = self._controller, self._controller.session

        def go_on() -> None:
            is_waiting = session is controller.session and not controller.player.active
            if is_waiting and self._finished == session.settings and not session.at_end:
                controller.player.seek(session.settings.steps)

        if self._finished is None:
            is_set_up = session.settings == stage.settings and 0 < session.cursor <= stage.step
            if stage.until and is_set_up and session.at_end:
                self._finished = stage.settings
        elif session.settings != self._finished and not controller.snapshot.dragging:
            self._finished = session.settings
            QTimer.singleShot(0, self, go_on)

    def _test(self) -> None:
        assert self.stage and self._numbers
        with suppress(InputError):  # the student may have typed a formula with other variables
            if self._numbers.holds(self.stage.until, "now", self._controller.snapshot):
                player = self._controller.player
                was_running = player.active and player.paced
                self._finish()
                if was_running:  # so that the screen shows the step that is explained
                    self._controller.transport.pause()

    def answer(self, guess: Guess) -> None:
        """Run the stage's own settings to the step that was asked about, and then mark."""
        controller, stage = self._controller, self.stage
        if not (stage and stage.question and self._is_prepared) or self.guess:
            return
        session, step = controller.commit_and_pause(), asked_at(stage.question)

        def play() -> None:
            target, player = min(step, session.end), controller.player
            self.guess, self._arriving_at = guess, target
            self.changed.emit()
            if 0 < (steps := target - session.cursor) <= _WORTH_WATCHING:
                self._own_speed = player.speed
                player.set_speed(max(player.speed, steps / _WATCHING_SECONDS))
                player.play(target, watching=False)
            else:
                player.seek(target)

        if session.settings == stage.settings:
            session.advance(min(stage.step, step, session.cursor))
            play()
        else:
            controller.editor.restart(stage.settings, play)

    def _give_speed_back(self) -> None:
        if self._own_speed is not None:
            self._controller.player.set_speed(self._own_speed)
            self._own_speed = None

    def _mark(self) -> None:
        stage, numbers, guess = self.stage, self._numbers, self.guess
        assert stage and stage.question and numbers and guess
        question = stage.question

        def marked() -> None:
            try:
                self.marked = mark(question, guess, numbers)
                numbers.given = {"guess": guess.values[0], "answer": self.marked.answer[0]}
            except InputError as error:
                self.fault = str(error)
            reply = question.choices[int(guess.values[0])].reply if question.choices else ""
            self._finish(reply, asked_at(question))

        self._prepare(needed_for(question, numbers), marked)

    def _finish(self, reply: str = "", when: When = "now") -> None:
        """The explanation keeps the numbers of this moment."""
        stage, numbers = self.stage, self._numbers
        assert stage and numbers
        text = " ".join(filter(None, (reply, stage.explanation)))

        def explain() -> None:
            self.explanation = self.words(text, when)
            self.done.add(self.place)
            self._remember()
            self._controller.session.revealed = True
            self.changed.emit()
            if stage.hide:
                self._controller.announce()

        self._prepare(numbers.in_text(text, when), explain)

    def show_to_author(self, place: int) -> None:
        """The stage is set up too, unless the run on screen is one that no stage holds yet."""
        session = self._controller.session
        if session.is_as_staged:
            self.enter(place)
        else:
            self.rewrite(session.lesson, place)

    def with_the_run_on_screen(self, stage: Stage) -> Stage:
        return with_the_run_of(self._controller.commit_and_pause(), stage)
