"""Keeps the window's record up to date, for recovery after a crash and for the next launch."""

import time
from contextlib import suppress
from dataclasses import asdict

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QGuiApplication

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress
from descent_lab.engine.session.experiment import Experiment
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.control.jobs import Jobs
from descent_lab.gui.files.document import Document, edits_of
from descent_lab.gui.files.window_record import WindowRecord, WindowState
from descent_lab.gui.preferences import windows_folder

_EVERY_MS = 1000
_BUSY_SECONDS = 0.25  # after a frame
_GIVE_WAY_SECONDS = 0.006  # several times the work between two reports of progress
_MOST_WAITS = 10  # for the user's own job, so that a long one does not hold the copy back for ever


class Autosave(QObject):
    """Writes on a thread of its own, unseen, and gives way while the window is busy."""

    def __init__(self, controller: Controller, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._controller, self._document = controller, document
        self._record, self._jobs = WindowRecord.new(windows_folder()), Jobs(self)
        self._state: WindowState | None = None  # the latest that writing has begun on
        self._edits: Experiment | None = None
        self._moved_at, self._hurried, self._warned = 0.0, False, False
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self._update)
        self._timer.start()
        controller.moved.connect(self._note_frame)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.commitDataRequest.connect(self._logging_out)

    def adopt(self, record: WindowRecord) -> None:
        """Carry on with the record that the document was just reopened from."""
        self._jobs.stop()
        self._record.delete()
        self._record, self._state = record, None
        record.copied = edits_of(self._document.experiment()) if record.copy else None

    def _note_frame(self) -> None:
        self._moved_at = time.monotonic()

    def _current(self) -> tuple[WindowState, Experiment | None]:
        document, experiment = self._document, self._document.experiment()
        origin, unsaved = document.origin, document.has_unsaved_work()
        state = WindowState(
            document.name, origin, unsaved, experiment.step, asdict(experiment.view)
        )
        if self._controller.session.blank and not unsaved:
            return WindowState(origin=origin), None
        return state, None if origin.path and not unsaved else experiment

    def _update(self) -> None:
        if self._jobs.running:
            return
        state, experiment = self._current()
        record, edits = self._record, experiment and edits_of(experiment)
        if (state, edits) == (self._state, self._edits):
            return
        if self._state and edits == self._edits != record.copied:
            return  # it could not be written, and a new step is no reason to try again
        self._state, self._edits = state, edits

        def write(progress: Progress) -> None:
            record.write(state, experiment, lambda share: self._give_way(progress, share))

        self._jobs.start("copy", "", write, failed=self._failed)

    def _give_way(self, progress: Progress, share: float) -> None:
        progress(share)
        waited = 0
        while self._controller.jobs.running and not self._hurried and waited < _MOST_WAITS:
            self._note_frame()  # its result is drawn next
            time.sleep(_GIVE_WAY_SECONDS)
            waited += 1
        if time.monotonic() < self._moved_at + _BUSY_SECONDS and not self._hurried:
            time.sleep(_GIVE_WAY_SECONDS)

    def _failed(self, error: InputError) -> None:
        if self._document.has_unsaved_work() and not self._warned:
            self._warned = True
            self._controller.jobs.failed.emit(
                InputError(f"No recovery copy can be kept, so save your work often.\n\n{error}")
            )

    def _write_now(self, state: WindowState, experiment: Experiment | None) -> bool:
        if (experiment and edits_of(experiment)) != self._edits:
            self._jobs.cancel("copy")
        self._hurried = True
        self._jobs.join()
        self._hurried = False
        with suppress(InputError, OSError):
            self._record.write(state, experiment)
            return True
        return False

    def _logging_out(self) -> None:
        if self._timer.isActive():
            self._write_now(*self._current())

    def close(self, keep: bool = True) -> None:
        """The user has saved or discarded any work. Discarded work does not come back."""
        if not self._timer.isActive():
            return
        self._timer.stop()
        state, experiment = self._current()
        if state.unsaved:
            state, experiment = WindowState(state.name, state.origin), None
        written = keep and self._write_now(state, experiment)
        self._jobs.close()
        self._record.release() if written else self._record.delete()
