"""Takes the views' intents, changes the session, and tells the views. They never talk otherwise."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.descent.plan import Plan
from engine.descent.run import Run
from engine.diagnosis.finding import Cure
from engine.errors import InputError
from engine.experiment import Breakpoint, Lesson
from engine.problems.build import fitting_start
from engine.problems.regression import RegressionProblem
from engine.session.pins import Pin
from engine.session.session import Session, prepared
from engine.session.snapshot import Snapshot, Trail
from engine.settings import Settings
from gui.jobs import Jobs
from gui.player import Player

_MODEL = ("formula", "table", "x", "y", "degree", "intercept")
_HEAVY_CELLS = 200_000  # reducing more than this would be felt as a stall
Failed = Callable[[InputError], None]


class Controller(QObject):
    opened = Signal()  # another experiment
    changed = Signal()  # settings, pins, breakpoints or options
    moved = Signal()  # anything at all: there is a new snapshot
    lesson_edited = Signal()
    about_to_move = Signal()  # a last chance to apply what has been typed

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.snapshot: Snapshot = session.snapshot()
        self.jobs = Jobs(self)
        self.player = Player(lambda: self.session, self)
        self.player.moved.connect(self._show)
        self._drag_noted = False

    def _show(self) -> None:
        self.snapshot = self.session.snapshot()
        self.moved.emit()

    def announce(self) -> None:
        """Call after changing the session."""
        self.snapshot = self.session.snapshot()
        self.changed.emit()
        self.moved.emit()

    def open(self, session: Session) -> None:
        self.player.pause()
        self.jobs.cancel("settings", "check", "sweep")
        self.session, self.snapshot = session, session.snapshot()
        self.opened.emit()
        self.announce()

    # Moving the cursor

    def _still(self) -> Session:
        self.about_to_move.emit()
        self.player.pause()
        return self.session

    def step(self) -> None:
        self.player.seek(self._still().cursor + 1)

    def step_into(self) -> None:
        self._still().step_into()
        self.set_view(tab="step")
        self._show()

    def back(self) -> None:
        self._still().step_back()
        self._show()

    def reset(self) -> None:
        self._still().reset()
        self.announce()

    def pause(self) -> None:
        self.player.pause()
        self._show()

    def run_or_pause(self) -> None:
        if self.player.active:
            self.pause()
            return
        if self._still().at_end:
            self.session.advance(0)
        self.player.play()

    def to_end(self) -> None:
        self.player.seek(self._still().end, watching=True)

    def go_to(self, step: int) -> None:
        self._still()
        self.player.seek(step)

    # Changing the settings

    def change(self, failed: Failed | None = None, **changes: Any) -> None:
        """Apply new settings, or report why not and keep the current run."""
        session, failed = self.session, failed or self.jobs.failed.emit
        try:
            if changes.keys() == {"rate"} and changes["rate"] is not None and session.can_carry_on:
                session.change_rate_here(changes["rate"])
                self.announce()
                return
            if "formula" in changes:
                changes.setdefault("bounds", ())
            keeps_place = changes.keys() <= {"steps", "stop", "table"}
            if session.settings.rate_changes and not keeps_place:
                changes.setdefault("rate", session.run.plan.base_rate(session.step))
            settings = session.settings.but(**changes)
        except InputError as error:
            failed(error)
            return
        step = session.cursor if keeps_place else 0
        self._adopt(settings, session.undo.record, step, failed, "start" not in changes)

    def _adopt(
        self,
        settings: Settings,
        note_replaced: Callable[[Settings], None],
        step: int = 0,
        failed: Failed | None = None,
        refit_start: bool = False,
        previewing: bool = False,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        session, failed = self.session, failed or self.jobs.failed.emit

        def build(*_: object) -> Run | None:
            if settings.table is not None and not len(settings.table):
                return None
            return warmed(prepared(fitting_start(settings) if refit_start else settings))

        def install(run: Run | None) -> None:
            self.player.pause()
            note_replaced(session.settings)
            session.start(run or session.run)
            session.blank = None if run else settings
            if run:
                session.advance(min(step, run.last))
                session.preview = run if previewing and not step else None
            self.announce()
            if run and step > session.cursor and not session.at_end:
                self.player.seek(step)
            then()

        self.jobs.cancel("settings")
        if _is_heavy(settings, session.run.settings):
            self.jobs.start("settings", "Fitting", build, install, failed)
            return
        try:
            run = build()
        except InputError as error:
            failed(error)
            return
        install(run)

    def preview(self, **changes: Any) -> None:
        """Draw the whole path that these changes would give. With none, stop doing so."""
        session = self.session
        session.preview = None
        with suppress(InputError):
            if changes.keys() == {"rate"} and session.can_carry_on:
                session.preview = session.run.branch(session.step, changes["rate"]).finish(0.003)
            elif changes:
                session.preview = prepared(session.settings.but(**changes))
        self._show()

    def drag(self, first: bool, last: bool, **changes: Any) -> None:
        """Follow a drag. The whole of it is one step of Undo."""
        session = self.session
        self._drag_noted &= not first
        if (
            "table" in changes
            and not last
            and _is_heavy(session.settings.but(**changes), session.settings)
        ):
            return

        def note(replaced: Settings) -> None:
            if not self._drag_noted:
                session.undo.record(replaced)
            self._drag_noted = True

        step = min(session.cursor, 10_000) if "table" in changes else 0
        failed: Failed = self.jobs.failed.emit if first and last else lambda error: None
        self._adopt(session.settings.but(**changes), note, step, failed, previewing=not last)
        if last and session.preview:
            self.preview()

    def restart(self, settings: Settings, then: Callable[[], None] = lambda: None) -> None:
        """Begin a run with these settings from step 0."""
        self._adopt(settings, self.session.undo.record, refit_start=True, then=then)

    def undo(self) -> None:
        stack = self.session.undo
        self._adopt(stack.earlier[-1], stack.went_back)

    def redo(self) -> None:
        stack = self.session.undo
        self._adopt(stack.later[-1], stack.went_forward)

    def cure(self, cure: Cure) -> None:
        self.restart(self.session.settings.but(**cure.changes), then=self.to_end)

    # Comparing

    def pin(self) -> None:
        if self._guarded(self._still().pin):
            self.set_view(tab="runs")

    def race(self, entrants: Callable[[Plan], Sequence[Settings]]) -> None:
        session = self._still()
        if self._guarded(
            lambda: session.race([prepared(each) for each in entrants(session.run.plan)])
        ):
            self.set_view(tab="runs")
            self.player.play()

    def set_racing(self, racing: bool) -> None:
        self._still().set_racing(racing)
        self.announce()
        if racing:
            self.player.play()

    def return_to(self, pin: Pin) -> None:
        session = self._still()
        self._adopt(pin.run.settings, session.undo.record, 0 if session.racing else pin.step)

    def alter_pin(self, pin: Pin, name: str, visible: bool) -> None:
        pin.name, pin.visible = name, visible
        self._pins_changed()

    def remove_pins(self, pins: Sequence[Pin]) -> None:
        for pin in pins:
            self.session.pins.remove(pin)
        self.session.racing &= bool(len(self.session.pins))
        self._pins_changed()

    def _pins_changed(self) -> None:
        cursor = self.session.cursor
        self.session.advance(min(cursor, self.session.end), 0.02)  # a rival may have to catch up
        self.announce()

    def _guarded(self, act: Callable[[], None]) -> bool:
        try:
            act()
        except InputError as error:
            self.jobs.failed.emit(error)
            return False
        finally:
            self.announce()
        return True

    # Looking

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        self.session.breakpoints = tuple(breakpoints)
        self.player.rearm()
        self.announce()

    def set_view(self, **options: Any) -> None:
        if (view := replace(self.session.view, **options)) != self.session.view:
            self.session.view = view
            self.announce()

    def set_lesson(self, lesson: Lesson) -> None:
        self.session.lesson, self.session.asked_about = lesson, self.session.run.settings
        self.announce()
        self.lesson_edited.emit()

    def choose_row(self, row: int | None) -> None:
        self.session.row = row
        self._show()

    def overlay(self, student: Trail | None) -> None:
        self.session.student = student
        self._show()


def warmed(run: Run) -> Run:
    """Do now, perhaps on a worker thread, the pass over the rows that a plot would ask for."""
    if isinstance(run.problem, RegressionProblem):
        _ = run.problem.sample
    return run


def _is_heavy(settings: Settings, current: Settings) -> bool:
    cells = len(settings.table or ()) * max(1, len(settings.x)) * settings.degree
    remade = (*_MODEL, "scale", "cost")
    return cells > _HEAVY_CELLS and any(getattr(settings, n) != getattr(current, n) for n in remade)
