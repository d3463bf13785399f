"""Long jobs, kept off the window's thread so that it never stalls."""

import gc
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.base.types import Progress

T = TypeVar("T")


@dataclass(eq=False)
class Job:
    label: str
    done: Callable[[Any], None]
    failed: Callable[[InputError], None]
    fraction: float = 0.0
    cancelled: bool = False

    def report(self, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction = fraction


class Jobs(QObject):
    """One job at a time under each key: a new one cancels the one that it replaces."""

    changed = Signal()
    failed = Signal(InputError)
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: dict[str, Job] = {}
        self._threads: dict[Job, threading.Thread] = {}
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        key: str,
        label: str,
        work: Callable[[Progress], T],
        done: Callable[[T], None] = lambda result: None,
        failed: Callable[[InputError], None] | None = None,
    ) -> None:
        job = self._register(key, Job(label, done, failed or self.failed.emit))

        def run() -> None:
            try:
                self._ended.emit(job, work(job.report), None)
            except Exception as error:
                self._ended.emit(job, None, error)

        # A collection on the worker's thread could destroy Qt objects that belong to this one.
        gc.disable()
        self._threads[job] = threading.Thread(target=run)
        self._threads[job].start()

    def start_in_slices(
        self, key: str, label: str, slices: Iterator[float], done: Callable[[], None]
    ) -> None:
        """For work that draws, and so must share this thread. Each slice yields its progress."""
        job = self._register(key, Job(label, lambda _: done(), self.failed.emit))

        def next_slice() -> None:
            try:
                job.report(0.0 if job.cancelled else next(slices))
                QTimer.singleShot(1, self, next_slice)
            except StopIteration:
                self._finish(job, None, None)
            except Exception as error:
                self._finish(job, None, error)

        next_slice()

    def _register(self, key: str, job: Job) -> Job:
        self.cancel(key)
        self.running[key] = job
        self.changed.emit()
        return job

    def _finish(self, job: Job, result: Any, error: Exception | None) -> None:
        self._reap(job)
        self.running = {key: each for key, each in self.running.items() if each is not job}
        try:
            if job.cancelled:
                return
            if isinstance(error, InputError):
                job.failed(error)
            elif error:
                raise error
            else:
                job.done(result)
        finally:
            self.changed.emit()

    def cancel(self, *keys: str) -> None:
        for key in keys:
            if job := self.running.pop(key, None):
                job.cancelled = True
                self.changed.emit()

    def wait_for_writing(self) -> None:
        """Return when no file is being written. The window keeps painting meanwhile."""
        loop = QEventLoop()
        self.changed.connect(loop.quit)
        while any(key.startswith("write") for key in self.running):
            loop.exec()

    def close(self) -> None:
        self.cancel(*self.running)
        for job in list(self._threads):
            self._reap(job)

    def _reap(self, job: Job) -> None:
        if thread := self._threads.pop(job, None):
            thread.join()
        if not self._threads:
            gc.enable()
