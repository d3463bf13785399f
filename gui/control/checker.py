"""Checks a student's printed numbers, and lays them over the plots."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress
from descent_lab.engine.runs.history import RecordedRun
from descent_lab.gui.control.editor import Failed

if TYPE_CHECKING:
    from descent_lab.engine.checking.marking import Marks
    from descent_lab.engine.checking.result import Checked
    from descent_lab.gui.control.controller import Controller


class Checker:
    """Runs one check at a time, off the window's thread."""

    def __init__(self, controller: "Controller") -> None:
        self._controller = controller

    def check(self, file: Path | None, done: Callable[["Checked"], None], failed: Failed) -> None:
        """With no file, the session's own trace is checked."""
        controller, session = self._controller, self._controller.session
        controller.about_to_move.emit()
        settings, typed = session.settings, session.trace

        def work(progress: Progress) -> tuple[str, "Checked"]:
            from descent_lab.engine.checking.check import check
            from descent_lab.engine.checking.trace_file import read_trace

            text = read_trace(file) if file else typed
            return text, check(settings, text, progress)

        def finished(outcome: tuple[str, "Checked"]) -> None:
            text, checked = outcome
            if file:
                controller.set_trace(text)
            if settings == session.settings:
                session.has_checked |= checked.verdict != "insufficient"
                done(checked)
                session.student = RecordedRun(
                    session.run.plan, checked.steps, checked.theta, checked.loss
                )
                first = checked.first_mismatch
                with controller.drawing_once():
                    controller.announce()
                    controller.transport.go_to(session.student.last if first is None else first)

        def refused(error: InputError) -> None:
            failed(error)
            session.student = None
            controller.show()

        controller.jobs.start("check", "Checking", work, finished, refused)

    def mark(self, folder: Path, done: Callable[["Marks"], None], failed: Failed) -> None:
        """Checks every file in the folder."""
        self._controller.about_to_move.emit()
        settings = self._controller.session.settings

        def work(progress: Progress) -> "Marks":
            from descent_lab.engine.checking.marking import mark

            return mark(settings, folder, progress=progress)

        self._controller.jobs.start("mark", "Marking", work, done, failed)

    def hide_answers(self, hide: bool) -> None:
        """For a handout: the run stays at its start until the student has checked their own."""
        session = self._controller.commit_and_pause()
        session.has_checked, session.student = False, None
        if hide:
            session.advance(0)
        self._controller.set_view(hide_answers=hide, tab="check" if hide else session.view.tab)
