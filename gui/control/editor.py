"""Changes the settings and the data. A change that is refused leaves the current run as it was."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.base.interruption import Check, interruptible, time_limit
from descent_lab.engine.base.types import Progress
from descent_lab.engine.diagnosis.finding import Cure
from descent_lab.engine.problems.build import fitting_start
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.pins import Pin
from descent_lab.engine.session.session import Preview, prepared
from descent_lab.engine.settings.settings import Settings

if TYPE_CHECKING:
    from descent_lab.gui.control.controller import Controller

Failed = Callable[[InputError], None]

# Changes that take a pass over the rows, and those after which every step may take one.
_REREAD_FOR = ("table", "x", "degree", "interactions", "intercept", "scale", "l2", "validation")
_MAY_BE_COSTLY = ("y", "model", "cost", "l1", "fixed")
_HEAVY_CELLS = 200_000  # a pass over more than this would be felt as a stall
_QUICK_SECONDS = 0.06  # a longer search is moved off the window's thread
_KEEP_THE_PLACE = {"steps", "stop", "table"}
_FURTHEST_WHILE_DRAGGING = 10_000


def _nothing(*_: object) -> None:
    pass


class Editor:
    """Builds the run that a change asks for, on a worker thread if that is slow."""

    def __init__(self, controller: "Controller") -> None:
        self._controller, self._jobs = controller, controller.jobs
        self._being_fitted = controller.session.settings
        self._resume: Callable[[], None] = _nothing  # starts fitting those again
        self._dragged_to: Settings | None = None
        self._left_behind: list[Pin] = []  # racers that follow the start once its drag ends

    @property
    def settings(self) -> Settings:
        """The latest that were asked for, so that a quick second change builds on the first."""
        fitting = "settings" in self._jobs.running
        return self._being_fitted if fitting else self._controller.session.settings

    def _carries_on(self, changes: dict[str, Any]) -> bool:
        session = self._controller.session
        only_a_rate = changes.keys() == {"rate"} and changes["rate"] is not None
        return only_a_rate and session.can_carry_on and self.settings is session.settings

    def _in_force(self, name: str) -> Any:
        if name == "rate":
            return self.settings.rate_at(self._controller.session.step)
        return getattr(self.settings, name)

    def change(
        self, failed: Failed | None = None, then: Callable[[], None] = _nothing, **changes: Any
    ) -> None:
        session, failed = self._controller.session, failed or self._jobs.failed.emit
        keeps_place = changes.keys() <= _KEEP_THE_PLACE
        if all(self._in_force(name) == value for name, value in changes.items()):
            self._controller.announce()  # choosing what is already chosen must not restart
            then()
            return
        try:
            if self._carries_on(changes):
                session.change_rate_here(changes["rate"])
                self._controller.announce()
                then()
                return
            settings = self._changed(changes)
        except InputError as error:
            failed(error)
            return
        step = session.cursor if keeps_place else 0
        self._adopt(settings, session.undo.record, step, failed, "start" in changes, then=then)

    def _changed(self, changes: dict[str, Any]) -> Settings:
        implied: dict[str, Any] = {}
        if "formula" in changes:
            implied["bounds"] = ()
        if self.settings.rate_changes and not changes.keys() <= _KEEP_THE_PLACE:
            implied["rate"] = self._in_force("rate")
        return self.settings.but(**implied | changes)

    def restart(
        self, settings: Settings, then: Callable[[], None] = _nothing, step: int = 0
    ) -> None:
        self._adopt(settings, self._controller.session.undo.record, step, then=then)

    def cure(self, cure: Cure) -> None:
        """Breakpoints were set for the run that failed, so they do not hold this one up."""
        cured, transport = self._changed(dict(cure.changes)), self._controller.transport
        self.restart(cured, then=lambda: transport.go_to(cured.steps))

    def finish(self) -> None:
        """Apply what is still being typed, and wait for an edit that is still being fitted."""
        self._controller.about_to_move.emit()
        self._jobs.wait_for("settings")

    def _is_fitting_an_edit(self) -> bool:
        """Once what is being typed has been applied. Undo and Redo are not edits."""
        self._controller.about_to_move.emit()
        stack, asked = self._controller.session.undo, self.settings
        retraced = (*stack.earlier[-1:], *stack.later[-1:])
        return "settings" in self._jobs.running and not any(asked is each for each in retraced)

    def undo(self) -> None:
        stack = self._controller.session.undo
        if self._is_fitting_an_edit():
            stack.later = [self.settings]
            self._jobs.abandon("settings")
        elif "stage" in self._jobs.running:  # its arrival would end Redo, and lose what is undone
            self._jobs.abandon("stage")
        elif stack.earlier:
            self._adopt(stack.earlier[-1], stack.went_back)

    def redo(self) -> None:
        stack = self._controller.session.undo
        if not self._is_fitting_an_edit() and stack.later:
            self._adopt(stack.later[-1], stack.went_forward)

    def preview(self, **changes: Any) -> None:
        """Draw the whole path that these changes would give. With none, stop doing so."""
        session, run = self._controller.session, None
        is_in_force = self.settings is session.settings  # or the path is of another problem
        with suppress(InputError):
            if self._carries_on(changes):
                run = session.run.branch(session.step, changes["rate"]).finish(0.003)
            elif changes and is_in_force and not self.is_heavy(settings := self._changed(changes)):
                run = prepared(settings)
        session.preview = Preview(run, session.colour, dragging=True) if run else None
        self._controller.show()

    def slide(self, **changes: Any) -> None:
        """As `change`, at the end of a slider's drag: the whole path stays on show."""

        def keep_path() -> None:
            session = self._controller.session
            session.preview = Preview(session.run, session.colour, dragging=False)
            self._controller.show()

        def failed(error: InputError) -> None:
            self._controller.announce()  # the field still shows what was previewed
            self._jobs.failed.emit(error)

        self._controller.session.preview = None
        self.change(failed, keep_path, **changes)

    def drag(self, first: bool, last: bool, **changes: Any) -> None:
        """Follow a drag, or a click, which is both first and last. All of it is one Undo.

        The table may be given as an edit, to be made after any that is still being fitted.
        """
        if callable(edit := changes.get("table")):
            changes["table"] = edit(self.settings.table)
        if not all(map(math.isfinite, changes.get("start", ()))):
            return  # dragged beyond what a float can hold
        session = self._controller.session
        step = min(session.cursor, _FURTHEST_WHILE_DRAGGING) if "table" in changes else 0
        self._follow(first, last, step, None if first and last else _nothing, changes)

    def refit(self, first: bool, last: bool, failed: Failed, **changes: Any) -> None:
        """As `drag`, for a change of the problem: each new run goes on to show its fit."""
        step = 0 if self._controller.session.view.hide_best else _FURTHEST_WHILE_DRAGGING
        self._controller.session.refitting = not last
        if first and last and self._changed(changes) == self.settings:
            self._controller.announce()  # its field may show something that was refused
            return
        self._follow(first, last, step, failed if last else _nothing, changes)
        if last and self._controller.snapshot.dragging:  # it was refused, or is still being fitted
            self._controller.show()

    def _follow(
        self, first: bool, last: bool, step: int, failed: Failed | None, changes: dict[str, Any]
    ) -> None:
        if first:
            self._dragged_to = None
        session, settings = self._controller.session, self._changed(changes)
        if not last and self.is_heavy(settings):
            return

        def note(replaced: Settings) -> None:
            if replaced is not self._dragged_to:  # a key may have changed them during the drag
                session.undo.record(replaced)

        def arrived() -> None:
            self._dragged_to = session.settings

        self._adopt(settings, note, step, failed, previewing=not last, then=arrived)
        if last and session.preview:
            self.preview()

    def _adopt(
        self,
        settings: Settings,
        note_replaced: Callable[[Settings], None],
        step: int = 0,
        failed: Failed | None = None,
        own_start: bool = False,
        previewing: bool = False,
        then: Callable[[], None] = _nothing,
    ) -> None:
        controller, failed = self._controller, failed or self._jobs.failed.emit
        session = controller.session

        def build(check: Check) -> Run | None:
            if settings.table is not None and not len(settings.table):
                return None
            with interruptible(check):
                return prepared(settings if own_start else fitting_start(settings), previewing)

        @controller.drawing_once()
        def install(run: Run | None) -> None:
            controller.player.pause()
            note_replaced(session.settings)
            self._left_behind = self._left_behind or session.starting_together()
            session.start(run or session.run)
            if not previewing:
                session.line_up(self._left_behind)
                self._left_behind = []
            session.blank = None if run else settings
            if run:
                session.advance(min(step, run.last))
                dragged = previewing and not step
                session.preview = Preview(run, session.colour, dragging=True) if dragged else None
            # Another number of parameters may need other plots, and those can't wait.
            alike = session.run.problem.size == controller.snapshot.problem.size
            (controller.announce_soon if previewing and alike else controller.announce)()
            if run and step > session.cursor and not session.at_end:
                controller.player.seek(step)
            then()

        # An edit that is still being fitted gives way to this one, unless this one is refused.
        resume_earlier = self._resume if "settings" in self._jobs.running else _nothing

        def refused(error: InputError) -> None:
            resume_earlier()
            failed(error)

        def in_background(progress: Progress) -> Run | None:
            return build(lambda _: progress(0.0))

        def start_fitting() -> None:
            self._being_fitted, self._resume = settings, start_fitting
            self._jobs.start("settings", "Fitting", in_background, install, refused)

        self._jobs.cancel("settings", "race")  # a race would be of the old settings
        if self.is_heavy(settings):
            start_fitting()
            return
        try:
            run = build(time_limit(_QUICK_SECONDS))
        except InputError as error:
            refused(error)
        except Cancelled:
            (resume_earlier if previewing else start_fitting)()
        else:
            install(run)

    def is_heavy(self, settings: Settings) -> bool:
        current = self._controller.session.run.settings
        columns, degree = len(settings.x), settings.degree
        terms = math.comb(columns + degree, degree) if settings.interactions else columns * degree
        cells = len(settings.table or ()) * terms

        def differs(*names: str) -> bool:
            return any(getattr(settings, name) != getattr(current, name) for name in names)

        if self._controller.session.run.problem.is_costly or differs(*_MAY_BE_COSTLY):
            return cells > _HEAVY_CELLS / 20  # finding the best fit takes many passes
        resplit = ("seed", "shuffle") if settings.validation else ()
        return differs(*_REREAD_FOR, *resplit) and cells > _HEAVY_CELLS
