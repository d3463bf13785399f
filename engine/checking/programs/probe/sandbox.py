"""Once the program has run, nothing that it does again reaches outside the process."""

from __future__ import annotations

import builtins
import gc
import io
import logging
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_READING = {"os.listdir", "os.scandir", "os.walk", "os.fwalk", "os.add_dll_directory"}
_GUARDED = ("os.", "shutil.", "socket.", "subprocess.", "_winapi.", "winreg.", "sqlite3.", "pty.")
_ALSO_GUARDED = ("webbrowser.", "tempfile.", "signal.", "_thread.start", "_posixsubprocess.")


class Sink:
    """Stands for a plot or a stream, and accepts anything."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> Any:
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter([self])

    def __exit__(self, *_: Any) -> None:
        pass

    __getitem__ = __enter__ = __call__


SINK = Sink()


def _refuse(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        is_refused = bool(arguments[2] & _WRITING)
    else:
        is_refused = event.startswith((*_GUARDED, *_ALSO_GUARDED)) and event not in _READING
    if is_refused:
        raise PermissionError(f"{event} is left out of a replay")


def _close_all_but(kept: Collection[Any]) -> None:
    """As Python would at the end of the program, so that its files are whole."""
    kinds: dict[type, int] = {
        io.TextIOWrapper: 0,
        io.BufferedWriter: 1,
        io.BufferedRandom: 1,
        io.FileIO: 2,
    }
    for module, name in (("socket", "socket"), ("ssl", "SSLSocket"), ("sqlite3", "Connection")):
        kinds[getattr(sys.modules.get(module), name, io.FileIO)] = 2
    found = [each for each in gc.get_objects() if type(each) in kinds]
    for each in sorted(found, key=lambda each: kinds[type(each)]):  # buffers before their files
        with suppress(Exception):
            if not any(each is own for own in kept) and getattr(each, "writable", lambda: True)():
                each.close()


def seal(kept: Collection[Any]) -> None:
    """`kept` are the streams that stay open. There is no way back."""
    logging.disable()
    _close_all_but(kept)
    sys.stdout = sys.stderr = SINK
    sys.dont_write_bytecode = True
    real_open = open

    def open_for_reading(file: Any, mode: str = "r", *more: Any, **named: Any) -> Any:
        if set(mode) & set("wax+"):
            return io.BytesIO() if "b" in mode else io.StringIO()
        return real_open(file, mode, *more, **named)

    for owner, name, stand_in in (
        (builtins, "open", open_for_reading),
        (builtins, "print", lambda *_, **__: None),
        (os, "write", lambda _, data: len(data)),
        (time, "sleep", lambda _: None),
    ):
        setattr(owner, name, stand_in)
    if numpy := sys.modules.get("numpy.random"):
        make = numpy.default_rng
        vars(numpy)["default_rng"] = lambda seed=None: make(
            numpy.randint(2**31) if seed is None else seed
        )
    sys.addaudithook(_refuse)
