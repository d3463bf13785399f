"""Runs a student's program off the window's thread, and holds what the debugger's views show."""

import threading
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.programs.choice import LoopChoice
from descent_lab.engine.checking.programs.debugger import TIME_LIMIT, Debugger
from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.checking.programs.running.process import Ended
from descent_lab.engine.checking.programs.showing.inspection import Inspection, Step
from descent_lab.engine.session.program_view import ProgramSnapshot, ProgramView
from descent_lab.engine.settings.settings import MAX_STEPS
from descent_lab.gui.control.jobs import Jobs
from descent_lab.gui.control.player import Player
from descent_lab.gui.debug.file_watch import FileWatch
from descent_lab.gui.debug.trial import Help, Listing, Phase, Trial

_MOST_STEPS_KEPT = 1000
_WORK, _READING = "program", "reading"


class ProgramControl(QObject):
    """The program's process takes one request at a time, so the most urgent is picked each time."""

    opened = Signal()  # another text
    changed = Signal()  # anything at all

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.listing: Listing | None = None
        self.trial = Trial()
        self.step: Step | None = None  # while a replay is under way, it may not be the cursor's
        self.python, self.limit = "", TIME_LIMIT
        self.choice: tuple[int, tuple[str, ...]] | None = None  # a loop by number, and its names
        self.jobs, self.player = Jobs(self), Player(lambda: self.trial, self)
        self.player.speed = 5
        self.player.moved.connect(self._show)
        self.watch = FileWatch(self)
        self.watch.saved.connect(lambda: self.reread(asked=False))
        self._debugger: Debugger | None = None
        self._closing: list[threading.Thread] = []

    def open(self, listing: Listing) -> None:
        """Shows it, and runs nothing until `run`."""
        self.close()
        self.listing, self.choice = listing, None
        self.watch.watch(listing.program.path)
        self.opened.emit()
        self._show()

    def close(self) -> None:
        self._begin("asking")
        self.jobs.cancel(_READING)
        self.watch.watch(None)
        self.listing = None

    def join(self) -> None:
        """Block until the process and every thread have ended."""
        while self._closing:
            self._closing.pop().join()
        self.jobs.close()

    def _begin(self, phase: Phase) -> None:
        self.player.pause()
        self.jobs.cancel(_WORK)
        if debugger := self._debugger:
            # Ending a large process takes a while.
            self._closing = [each for each in self._closing if each.is_alive()]
            self._closing.append(threading.Thread(target=debugger.close))
            self._closing[-1].start()
        self._debugger, self.trial, self.step = None, Trial(phase), None

    def run(self) -> None:
        if not self.listing:
            return
        self._begin("running")
        program, choice = self.listing.program, None
        if self.choice and self.choice[0] < len(program.loops):
            choice = LoopChoice(program.loops[self.choice[0]].lineno, self.choice[1])
        self._debugger = debugger = Debugger(program, self.python or None, choice, self.limit)

        def judged(result: Debugged) -> None:
            self.trial.phase, self.trial.result = "judged", result
            self.trial.help = Help.PARAMETER if result.verdict == "mistake" else Help.LINE

        self._work(debugger.run, judged)
        self._show()

    def cancel(self) -> None:
        self._begin("cancelled")
        self._show()

    def reread(self, asked: bool = True) -> None:
        """And run it again, if it has been allowed to run."""
        assert self.listing
        before = self.listing.program

        def read(listing: Listing) -> None:
            is_same = (listing.program.text, listing.program.cells) == (before.text, before.cells)
            if is_same and before.cells and not asked and self.trial.phase != "failed":
                return  # a notebook saves itself now and then
            self.listing = listing
            self.opened.emit()
            if self.trial.phase == "asking":
                self._show()
            else:
                self.run()

        def refused(error: InputError) -> None:
            if self.trial.phase != "asking":
                self._begin("failed")
                self.trial.trouble = str(error)
                self._show()

        self.jobs.start(_READING, "Reading", lambda _: Listing.read(before.path), read, refused)

    def _work(self, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        def guarded(_: object) -> Any:
            try:
                return work()
            except Ended:
                raise InputError("Its process has ended, so it can't be replayed.") from None
            except InputError:
                raise
            except Exception as error:  # a program may do anything; a cancelled job is ignored
                reason = traceback.format_exception_only(error)[-1].strip().splitlines()[-1]
                raise InputError(
                    f"Descent Lab could not follow this program. ({reason})"
                ) from error

        def finished(outcome: Any) -> None:
            done(outcome)
            self._show()

        def failed(error: InputError) -> None:
            self.trial.trouble = str(error)
            self.trial.phase = "judged" if self.trial.result else "failed"
            self._show()

        self.jobs.start(_WORK, "Running", guarded, finished, failed)

    @property
    def is_busy(self) -> bool:
        return bool(self.jobs.running)

    def _show(self) -> None:
        trial = self.trial
        self.step = trial.steps.get(trial.shown, self.step)
        if _WORK not in self.jobs.running and not trial.trouble:
            self._work_on(trial)
        self.changed.emit()

    def _work_on(self, trial: Trial) -> None:
        debugger, result, inspection, view = (
            self._debugger,
            trial.result,
            trial.inspection,
            trial.view,
        )
        if not (debugger and result and debugger.case and debugger.judged):
            return
        case, judged = debugger.case, debugger.judged

        def is_first(name: str) -> bool:
            was_done = name in trial.done
            trial.done.add(name)
            return not was_done

        def viewed(rate: float | None, fixed: bool = False) -> ProgramView | None:
            assert inspection
            record = inspection.record(rate, fixed)
            if not record:
                return None
            return ProgramView(inspection.restated, result.parameters, record, view)

        def viewed_with_steps() -> tuple[ProgramView | None, dict[int, Step | None]]:
            """Together, so that the numbers do not blink while the rate is dragged."""
            assert inspection
            if not (new := viewed(rate)):
                return None, {}
            return new, inspection.steps(new.record, min(wanted, max(new.record.last - 1, 0)))

        rate, wanted = trial.rate, MAX_STEPS if view and trial.at_end else trial.cursor
        if not inspection:
            self._work(
                lambda: Inspection(case, judged, result),
                lambda it: setattr(trial, "inspection", it),
            )
        elif not view or view.record.rate != rate:
            self._work(viewed_with_steps, lambda found: self._take_view(*found))
        elif trial.shown not in trial.steps:
            number = trial.shown
            self._work(lambda: inspection.steps(view.record, number), self._take_steps)
        elif trial.help == Help.FIX and is_first("fixed"):
            self._work(lambda: viewed(rate, True), lambda it: setattr(trial, "fixed", it))
        elif is_first("cures"):
            self._work(
                lambda: [each.cure for each in result.findings],
                lambda cures: setattr(trial, "cures", cures),
            )

    def _take_view(self, view: ProgramView | None, steps: dict[int, Step | None]) -> None:
        trial = self.trial
        if not view:
            trial.trouble = "Its loop could not be run again from where it began."
            return
        if trial.view:
            trial.cursor = view.record.last if trial.at_end else trial.cursor
        else:
            self._begin_at_the_mistake(steps)
        trial.view, trial.steps, trial.fixed, trial.visit, self.step = view, steps, None, None, None
        trial.cursor = min(trial.cursor, trial.end)
        trial.done.discard("fixed")

    def _begin_at_the_mistake(self, steps: dict[int, Step | None]) -> None:
        """With no mistake, the parameter that moves furthest shows the most."""
        trial = self.trial
        assert trial.result
        compared = {at: step.comparison for at, step in steps.items() if step and step.comparison}
        wrong = {at: each.differing for at, each in compared.items() if each.differing}
        if wrong and trial.result.verdict == "mistake":
            trial.cursor = min(wrong)
            blamed = [place for place in wrong[trial.cursor] if place in trial.result.wrong]
            trial.parameter = (blamed or wrong[trial.cursor])[0]
        elif trial.result.wrong:
            trial.parameter = trial.result.wrong[0]
        elif 0 in compared:
            trial.parameter = int(np.nan_to_num(np.abs(compared[0].right)).argmax())

    def _take_steps(self, steps: dict[int, Step | None]) -> None:
        trial = self.trial
        trial.steps = steps | (trial.steps if len(trial.steps) < _MOST_STEPS_KEPT else {})

    def snapshot(self) -> ProgramSnapshot | None:
        trial = self.trial
        if not (trial.view and trial.result):
            return None
        return trial.view.snapshot(trial.cursor, self.step, trial.result.wrong, trial.fixed)

    def go_to(self, step: int) -> None:
        self.player.pause()
        self.trial.advance(step)
        self._show()

    def back(self) -> None:
        if (visit := self.trial.visit) is None:
            self.go_to(self.trial.cursor - 1)
        else:
            self.trial.visit = visit - 1 if visit else None
            self._show()

    def next_line(self) -> None:
        self.player.pause()
        trial, step = self.trial, self.trial.steps.get(self.trial.cursor)
        visit = 0 if trial.visit is None else trial.visit + 1
        if trial.cursor in trial.steps and not (step and visit < len(step.visits)):
            trial.advance(trial.cursor + 1)
            trial.visit = None if trial.at_end else 0
        elif step or not visit:
            trial.visit = visit
        self._show()

    def run_or_pause(self) -> None:
        if self.player.active:
            self.player.pause()
            self._show()
            return
        if self.trial.at_end:
            self.trial.advance(0)
        self.player.play(self.trial.end)

    def reset(self) -> None:
        self.trial.rate = None
        self.go_to(0)

    def try_rate(self, rate: float | None) -> None:
        found = self.trial.inspection and self.trial.inspection.rate
        if found and found.can_change:
            self.trial.rate = None if rate == found.value else rate
            self._show()

    def choose_parameter(self, place: int) -> None:
        self.trial.parameter = place
        self._show()

    def more_help(self) -> None:
        trial = self.trial
        most = Help.FIX if trial.result and trial.result.fix else Help.LINE
        trial.help = Help(min(trial.help + 1, most))
        self._show()
