"""Long jobs, kept off the window's thread so that it never stalls."""

import gc
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal

from descent_lab.engine.base.errors import Cancelled, InputError, describe
from descent_lab.engine.base.types import Progress
from descent_lab.engine.files.atomic import full_name

T = TypeVar("T")
WRITING = "write "  # begins the key of every job that leads to a file


def write_key(path: Path) -> str:
    return f"{WRITING}{full_name(path)}"


@dataclass(eq=False)
class Job:
    """One piece of work, and what to do when it ends."""

    key: str
    label: str
    done: Callable[[Any], None]
    failed: Callable[[InputError], None]
    fraction: float = 0.0
    cancelled: bool = False
    writes: bool = False  # so once its work has returned, it is too late to cancel

    def report(self, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction = fraction


class Jobs(QObject):
    """One job at a time under each key: a new one cancels the one that it replaces."""

    changed = Signal()
    failed = Signal(InputError)
    abandoned = Signal()
    _ended = Signal(object, object, object)
    _working: ClassVar[set[Job]] = set()  # on a thread, in any window

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: dict[str, Job] = {}
        self._threads: dict[Job, threading.Thread] = {}
        self._failures, self._is_closed = 0, False
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        key: str,
        label: str,
        work: Callable[[Progress], T],
        done: Callable[[T], None] = lambda result: None,
        failed: Callable[[InputError], None] | None = None,
    ) -> None:
        self._start_thread(Job(key, label, done, failed or self.failed.emit), work)

    def write(
        self,
        path: Path,
        label: str,
        work: Callable[[Progress], T],
        done: Callable[[T], None] = lambda result: None,
    ) -> None:
        """Work that writes `path`. An earlier write to it can never finish after this one."""
        self._start_thread(Job(write_key(path), label, done, self.failed.emit, writes=True), work)

    def _start_thread(self, job: Job, work: Callable[[Progress], object]) -> None:
        if self._is_closed:
            return
        self._register(job)
        earlier = [thread for other, thread in self._threads.items() if other.key == job.key]

        def run() -> None:
            for thread in earlier if job.writes else ():
                thread.join()
            try:
                self._ended.emit(job, work(job.report), None)
            except Exception as error:
                self._ended.emit(job, None, error)

        # A collection on the worker's thread could destroy Qt objects that belong to this one.
        gc.disable()
        self._working.add(job)
        self._threads[job] = threading.Thread(target=run)
        self._threads[job].start()

    def start_in_slices(
        self, key: str, label: str, slices: Iterator[float], done: Callable[[], None]
    ) -> None:
        """For work that draws, and so must share this thread. Each slice yields its progress."""
        job = self._register(Job(key, label, lambda _: done(), self.failed.emit))

        def next_slice() -> None:
            try:
                job.report(0.0 if job.cancelled else next(slices))
                QTimer.singleShot(1, self, next_slice)
            except StopIteration:
                self._finish(job, None, None)
            except Exception as error:
                self._finish(job, None, error)

        next_slice()

    def _register(self, job: Job) -> Job:
        self.cancel(job.key)
        self.running[job.key] = job
        self.changed.emit()
        return job

    def _finish(self, job: Job, result: Any, error: Exception | None) -> None:
        self._reap(job)
        self.running = {key: each for key, each in self.running.items() if each is not job}
        try:
            if job.cancelled and (error or not job.writes):
                return
            self._failures += error is not None
            if isinstance(error, OSError):
                job.failed(InputError(describe(error)))
            elif isinstance(error, InputError):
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

    def abandon(self, *keys: str) -> None:
        """As `cancel`, when nothing takes the job's place."""
        self.cancel(*keys)
        self.abandoned.emit()

    def wait_for(self, prefix: str) -> bool:
        """Wait, painting, until no job's key begins so. Returns whether nothing failed."""
        loop, failures = QEventLoop(), self._failures
        self.changed.connect(loop.quit)
        while any(
            job.key.startswith(prefix) and (job.writes or not job.cancelled)
            for job in (*self.running.values(), *self._threads)
        ):
            loop.exec()
        return self._failures == failures

    def stop(self) -> None:
        self.cancel(*self.running)
        self.join()

    def close(self) -> None:
        """No thread starts afterwards, since nothing would be left to wait for it."""
        self._is_closed = True
        self.stop()

    def join(self) -> None:
        """Block until every thread has ended."""
        for job in list(self._threads):
            self._reap(job)

    def _reap(self, job: Job) -> None:
        if thread := self._threads.pop(job, None):
            thread.join()
        self._working.discard(job)
        if not self._working:
            gc.enable()
