"""A line on the terminal that says what a long command is doing, and is wiped at the end."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import monotonic
from typing import TextIO

from descent_lab.engine.base.types import Announce, Progress, unannounced

_QUIET_SECONDS = 0.8
_REFRESH_SECONDS = 0.2


class _StatusLine(Thread):
    """It has its own thread, so that the clock runs through work that reports nothing."""

    def __init__(self, terminal: TextIO) -> None:
        super().__init__(daemon=True)
        self._terminal, self.finished = terminal, Event()
        self._activity, self._done, self._width = "Starting", 0.0, 0

    def announce(self, activity: str) -> Progress:
        self._activity, self._done = activity, 0.0
        return self._progress

    def _progress(self, done: float) -> None:
        self._done = done

    def run(self) -> None:
        began = monotonic()
        if self.finished.wait(_QUIET_SECONDS):
            return
        with suppress(OSError):  # the terminal has gone
            while not self.finished.is_set():
                share = f" {self._done:.1%}" if self._done else ""
                self._show(f"{self._activity}...{share} ({monotonic() - began:.0f} s)")
                self.finished.wait(_REFRESH_SECONDS)
            self._show("")

    def _show(self, text: str) -> None:
        # A line that wrapped could not be written over.
        text = text[: (os.get_terminal_size(self._terminal.fileno()).columns or 80) - 1]
        print(text.ljust(self._width), end="\r", file=self._terminal, flush=True)
        self._width = len(text)


@contextmanager
def status_line() -> Iterator[Announce]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield unannounced
        return
    line = _StatusLine(sys.stderr)
    line.start()
    try:
        yield line.announce
    finally:
        line.finished.set()
        line.join()
