"""At launch: offers work that was never saved, or else reopens where the user left off."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Progress
from descent_lab.engine.files.experiment_file import load_experiment
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.files.records import from_json
from descent_lab.engine.session.experiment import Experiment, ViewOptions
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.files.autosave import Autosave
from descent_lab.gui.files.opener import Opener
from descent_lab.gui.files.question import Answer, ask
from descent_lab.gui.files.window_record import WindowRecord
from descent_lab.gui.preferences import windows_folder

_QUICK_BYTES = 50_000  # opens in a few milliseconds, and so before the window is shown


def _load(record: WindowRecord, progress: Progress) -> Experiment:
    state = record.state
    if file := record.copy or state.origin.path:
        experiment = load_experiment(file, progress)
    else:
        experiment = load_lesson(state.origin.lesson or "")
    with suppress(InputError):  # the view is not worth losing the work for
        view = from_json(ViewOptions, state.view, (), "view") if state.view else experiment.view
        experiment = replace(experiment, view=view)
    return replace(experiment, step=experiment.step if state.step is None else state.step)


class Reopener(QObject):
    """Goes through the records of windows that are no longer open."""

    reopened = Signal()

    def __init__(
        self, controller: Controller, opener: Opener, autosave: Autosave, window: QWidget
    ) -> None:
        super().__init__(window)
        self._controller, self._opener, self._autosave = controller, opener, autosave
        self._window = window
        self._opening: WindowRecord | None = None
        self.waiting: Callable[[], None] | None = None  # for the window to be painted

    def start(self, resume: bool) -> None:
        """Call before the window is shown. `resume` says that no source was asked for."""
        records = WindowRecord.left_behind(windows_folder())
        unsaved = [record for record in records if record.state.unsaved]
        others = [record for record in records if not record.state.unsaved]
        last = others.pop(0) if others else None
        for record in others:
            record.delete()
        if last and not resume:
            last.release()
            last = None
        if unsaved:
            self._after_painting(lambda: self._offer(unsaved, last))
        elif last:
            self._resume(last)

    def _after_painting(self, act: Callable[[], None]) -> None:
        """Even on another thread, loading would hold up the first picture."""
        self.waiting = act
        self._window.installEventFilter(self)
        self._window.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self._window.removeEventFilter(self)
            QTimer.singleShot(0, self, self._painted)
        return False

    def _painted(self) -> None:
        act, self.waiting = self.waiting, None
        if act:
            act()

    def _offer(self, unsaved: list[WindowRecord], last: WindowRecord | None) -> None:
        answer = Answer.Cancel
        while unsaved and answer != Answer.Open:
            record = unsaved.pop(0)
            if (answer := self._ask(record, len(unsaved))) == Answer.Open:
                self._open(record)
            elif answer == Answer.Discard:
                record.delete()
            else:
                record.release()
        if last and answer != Answer.Open:
            self._resume(last)
        else:
            for record in filter(None, (*unsaved, last)):
                record.release()

    def _ask(self, record: WindowRecord, others: int) -> Answer:
        when = datetime.fromtimestamp(record.written_at)
        question = (
            f"Descent Lab stopped with unsaved work on “{record.state.name}”. "
            f"Recover it as it was at {when:%H:%M} on {when:%Y-%m-%d}?"
        )
        if others:
            question += (
                f"\n\n{counted(others, 'other window')} had unsaved work too. If you recover this, "
                "start Descent Lab again for the next."
            )
        answers = {Answer.Open: "Recover", Answer.Discard: "", Answer.Cancel: "Later"}
        return ask(self._window, question, answers, Answer.Open)

    def _resume(self, record: WindowRecord) -> None:
        state, origin = record.state, record.state.origin
        file = record.copy or origin.path
        try:
            if state.reopening:
                record.delete()
            elif origin.files and (origin.changed_on_disk or not file):
                record.delete()  # what it knows is out of date
                if all(source.is_file() for source in origin.files):
                    self._after_painting(lambda: self._opener.open_file(*origin.files))
            elif file or origin.lesson:
                quick = not file or file.stat().st_size < _QUICK_BYTES
                record.write_state(replace(state, reopening=True))
                if quick:
                    self._open(record, at_once=True)
                else:
                    self._opening = record
                    self._after_painting(lambda: self._open(record))
            else:
                record.delete()
        except (OSError, InputError):  # it has gone, and nothing of it was unsaved
            record.delete()

    def _open(self, record: WindowRecord, at_once: bool = False) -> None:
        state, self._opening = record.state, record

        def opened() -> None:
            self._opening = None
            self._autosave.adopt(record)
            self.reopened.emit()

        self._opener.open_experiment(
            lambda progress: _load(record, progress), state.origin, state.unsaved, at_once, opened
        )

    def close(self) -> bool:
        """Leave a record that was never opened as it was found. Returns whether it is still due."""
        record, self._opening = self._opening, None
        due = bool(record and (self.waiting or "open" in self._controller.jobs.running))
        self.waiting = None
        if record and due:
            with suppress(InputError):
                record.write_state(replace(record.state, reopening=False))
        if record:
            record.release()
        return due
