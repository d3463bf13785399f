"""Runs the program once, as `python` would, and saves its state around each loop."""

from __future__ import annotations

import _thread
import ast
import builtins
import io
import linecache
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from . import helpers
from .rewrite import LoopHooks
from .state import State
from .values import packed
from .variables import cells_of

_MOST_ENTRIES = 8  # of one loop, as when several rates are compared
_SAVING_SECONDS = 0.2  # after which only a loop's first entry is saved
_OUTPUT_KEPT = 20_000


class _Output(io.RawIOBase):
    """Keeps the end of what is printed."""

    def __init__(self) -> None:
        self.kept = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.kept = (self.kept + bytes(data))[-_OUTPUT_KEPT:]
        return len(data)


class Entry:
    """One time that a loop ran."""

    def __init__(self, run: FirstRun, loop: int) -> None:
        self.loop, self.cells = loop, cells_of(run.scopes[loop])
        self.around = [(each.loop, run.entries[each.loop].index(each)) for each in run.running]
        self.passes = list(run.passes)
        self.before = self.after = State(run.names, self.cells.values())
        self.last_cells: list[dict[str, Any]] = []  # of every loop, as this one ended
        self.left_at, self.finished = 0, False

    def facts(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("around", "passes", "left_at", "finished")}


class FirstRun:
    """The one real run."""

    def __init__(self, source: str, path: str) -> None:
        self.source, self.path = source, path
        module = sys.modules["__main__"] = ModuleType("__main__")
        self.names = vars(module)
        self.entries: list[list[Entry]] = []
        self.running: list[Entry] = []
        self.code = compile("", path, "exec")
        self.passes: list[int] = []
        self.scopes: list[Any] = []
        self._may_stop = False
        self._saving, self._began, self._timed_out = 0.0, 0.0, False

    def run(self, limit: float) -> dict[str, Any]:
        """`limit` is in seconds from the start of the first loop."""
        output, error, done = _Output(), None, threading.Event()
        sys.stdout = sys.stderr = stream = io.TextIOWrapper(
            io.BufferedWriter(output), "utf-8", "replace"
        )
        signal.signal(signal.SIGINT, self._stop)
        threading.Thread(target=self._interrupt, args=(limit, done), daemon=True).start()
        try:
            try:
                self._prepare()
                self._may_stop = True
                exec(self.code, self.names)
            finally:
                self._may_stop = False
                done.set()
        except SystemExit:
            pass
        except BaseException as raised:
            error = self._describe(raised)
        for entry in self.running[::-1]:  # a generator that was never finished
            self._leave(entry.loop)
        with suppress(ValueError):
            stream.flush()
        return {
            "entries": [[entry.facts() for entry in each] for each in self.entries],
            "error": error,
            "timed_out": self._timed_out,
            "output": output.kept.decode(errors="replace"),
        }

    def _interrupt(self, limit: float, done: threading.Event) -> None:
        while not done.wait(0.05):  # again and again, as a bare `except` swallows one
            if self._began and time.perf_counter() > self._began + limit:
                self._timed_out = True
                _thread.interrupt_main()

    def _stop(self, _: int, frame: Any) -> None:
        """Not while a state is being saved, nor once the program has ended."""
        hooks = (self._enter.__code__, self._leave.__code__)
        if self._may_stop and not any(
            each.f_code in hooks for each, _ in traceback.walk_stack(frame)
        ):
            raise KeyboardInterrupt

    def _prepare(self) -> None:
        tree = ast.parse(self.source, self.path)
        self.code = compile(self.source, self.path, "exec", dont_inherit=True)
        count = 0
        with suppress(SyntaxError, RecursionError):  # the hooks may nest it too deeply
            hooked = LoopHooks(tree)
            self.code, count = compile(tree, self.path, "exec"), len(hooked.numbers)
        self.entries = [[] for _ in range(count)]
        self.passes, self._left, self.scopes = [0] * count, [0] * count, [None] * count
        self._armed, self._open = [True] * count, [False] * count
        linecache.cache[self.path] = (0, None, self.source.splitlines(True), self.path)
        vars(builtins).update(
            _dl_passes=self.passes,
            _dl_left=self._left,
            _dl_scopes=self.scopes,
            _dl_armed=self._armed,
            _dl_open=self._open,
            _dl_enter=self._enter,
            _dl_leave=self._leave,
            _dl_each=self._each,
            input=_refuse_input,
        )
        self.names["__file__"], sys.argv = self.path, [self.path]
        if self.path.lower().endswith(".ipynb"):
            self.names["display"] = print
        sys.modules["descent_lab"] = helpers

    def _enter(self, loop: int) -> None:
        began, entries = time.perf_counter(), self.entries[loop]
        self._began = self._began or began
        if self._open[loop] or (entries and self._saving > _SAVING_SECONDS):
            self._armed[loop] = False
            return
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            vars(pyplot)["pause"] = lambda _: None  # nobody is watching the animation
        entries.append(Entry(self, loop))
        self.running.append(entries[-1])
        self._open[loop], self._left[loop] = True, 0
        self._armed[loop] = len(entries) < _MOST_ENTRIES
        self._saving += time.perf_counter() - began

    def _leave(self, loop: int) -> None:
        began, entry = time.perf_counter(), self.entries[loop][-1]
        self.running.remove(entry)
        self._open[loop] = False
        entry.passes = [now - before for now, before in zip(self.passes, entry.passes)]
        entry.last_cells = [*map(cells_of, self.scopes)]
        cells = [cell for each in entry.last_cells for cell in each.values()]
        entry.after, entry.left_at = State(self.names, cells), self._left[loop]
        entry.finished = not self._timed_out
        self._saving += time.perf_counter() - began

    def _each(self, loop: int, items: Iterable[Any]) -> Iterator[Any]:
        if self._armed[loop]:
            self._enter(loop)
        try:
            for item in items:
                self.passes[loop] += 1
                yield item
        finally:
            if self._open[loop]:
                self._leave(loop)

    def _describe(self, error: BaseException) -> dict[str, Any]:
        stack = traceback.walk_tb(error.__traceback__)
        own = [(frame, line) for frame, line in stack if frame.f_code.co_filename == self.path]
        line, shapes = getattr(error, "lineno", 0) or 0, {}
        if own:
            frame, line = own[-1]
            for text, value in _named_on(self.source, line, {**self.names, **frame.f_locals}):
                if (block := packed(value)) and block[0]:
                    shapes[text] = block[0]
        return {
            "kind": type(error).__name__,
            "message": str(error.msg if isinstance(error, SyntaxError) else error)[:600],
            "line": line,
            "shapes": shapes,
        }


def _named_on(source: str, line: int, names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The variables and attributes that a line reads."""
    on_line = [node for node in ast.walk(ast.parse(source)) if getattr(node, "lineno", 0) == line]
    for node in sorted(on_line, key=lambda node: vars(node)["col_offset"]):
        if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
            first, *rest = ast.unparse(node).split(".")
            value = names.get(first)
            for name in rest:
                value = getattr(value, "__dict__", {}).get(name)
            yield ast.unparse(node), value


def _refuse_input(prompt: object = "") -> str:
    raise EOFError("input()")
