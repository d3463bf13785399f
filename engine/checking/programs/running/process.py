"""The process that a student's program runs in."""

import math
import os
import pickle
import queue
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.checking.programs.running.interpreters import NO_WINDOW, environment
from descent_lab.engine.checking.programs.source import Script

# The probe is loaded by its path, as the student's Python may not have Descent Lab.
_START = """\
import sys, importlib.util as util
del sys.path[0]
spec = util.spec_from_file_location("_dl_probe", sys.argv[1])
sys.modules[spec.name] = util.module_from_spec(spec)
from _dl_probe.serve import serve
serve()
"""
_PROBE = Path(__file__).parents[1] / "probe" / "__init__.py"
_SETTINGS = {"MPLBACKEND": "Agg", "PYTHONWARNINGS": "ignore:FigureCanvasAgg"}
_EXHAUSTED = {"MemoryError": MemoryError, "RecursionError": RecursionError}


class Ended(Exception):
    """The process died, or did not answer in time."""

    def __init__(self, status: int | None) -> None:
        self.status = status  # None if it had to be stopped


class TooSlow(Exception):
    """The replays have used up their time."""


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError("the probe sends only numbers, text and containers")


class Process:
    """Runs the program once, then answers requests for replays until it is closed."""

    def __init__(self, program: Script, python: str, limit: float) -> None:
        self.python, self._closed = python, False
        self.deadline = math.inf  # after which no more requests are made
        self.cpu_seconds = 0.0  # that it had used by its last reply
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            self._child = subprocess.Popen(
                [python, "-c", _START, str(_PROBE)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=program.path.parent,
                env=environment() | _SETTINGS,
                start_new_session=True,
                creationflags=NO_WINDOW,
            )
        except OSError as error:
            raise InputError(f"Can't start {python}: {error.strerror}.", "python") from None
        threading.Thread(target=self._listen, daemon=True).start()
        self._send((program.text, str(program.path), limit))

    def _listen(self) -> None:
        assert self._child.stdout
        try:
            with self._child.stdout:
                while True:
                    self.cpu_seconds, reply = _PlainData(self._child.stdout).load()
                    self._replies.put(reply)
        except Exception as error:
            self._replies.put(error)

    def _send(self, request: Any) -> None:
        assert self._child.stdin
        with suppress(OSError, ValueError):  # that it has ended is found on listening
            self._child.stdin.write(pickle.dumps(request, 4))
            self._child.stdin.flush()

    def reply(self, seconds: float) -> Any:
        try:
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            self._kill()
            raise Ended(None) from None
        if isinstance(reply, Exception):
            self._replies.put(EOFError())
            self._kill()
            if isinstance(reply, MemoryError):
                raise reply
            raise Cancelled if self._closed else Ended(self._child.returncode)
        if isinstance(reply, str):
            if kind := _EXHAUSTED.get(reply.partition("\n")[0]):
                raise kind
            raise RuntimeError(f"The probe failed:\n{reply}")
        return reply

    def ask(self, name: str, request: Any, seconds: float = 30) -> Any:
        if perf_counter() > self.deadline:
            raise TooSlow
        self._send((name, request))
        return self.reply(seconds)

    def close(self) -> None:
        """Ends it and whatever it started. Any thread may call this."""
        self._closed = True
        self._kill()

    def _kill(self) -> None:
        child = self._child
        if child.returncode is None:
            with suppress(OSError):
                if hasattr(os, "killpg"):
                    os.killpg(child.pid, signal.SIGKILL)
                else:
                    words = ["taskkill", "/F", "/T", "/PID", str(child.pid)]
                    subprocess.run(words, capture_output=True, creationflags=NO_WINDOW)
            child.kill()
            child.wait()
        with suppress(OSError):
            assert child.stdin
            child.stdin.close()
