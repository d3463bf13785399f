"""Answers Descent Lab's requests, on the standard streams that the process was started with."""

from __future__ import annotations

import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

from . import replay, sandbox
from .compiled import Compiler
from .first_run import FirstRun


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1, 2):  # the program gets streams that lead nowhere
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(0)  # Descent Lab has gone, so the program must not outlive it

    def send(reply: Any) -> None:
        pickle.dump((time.process_time(), reply), replies, 4)
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    source, path, limit = waiting.get()
    sys.path.insert(0, os.path.dirname(path))  # noqa: PTH120
    run = FirstRun(source, path)
    facts = run.run(limit)
    sandbox.seal([replies, replies.raw])
    compiler = Compiler(run)
    send(facts)
    answers: dict[str, Callable[[Any], Any]] = {
        "replay": lambda request: replay.Replay(run, request).carry_out(compiler),
        "at_end": lambda request: replay.at_end(run, *request),
        "at_start": lambda request: replay.at_start(run, *request),
    }
    while True:
        name, request = waiting.get()
        try:
            send(answers[name](request))
        except Exception as error:
            send(f"{type(error).__name__}\n{traceback.format_exc()}")
