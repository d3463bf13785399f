import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")
MAIN = [sys.executable, Path(__file__).parents[3] / "main.py"]


def test_a_long_run_shows_rising_progress_on_a_terminal_and_wipes_it():
    ours, theirs = pty.openpty()
    words = ["run", "--lesson", "rosenbrock", "--steps", "1e9", "--stop", "none"]
    with subprocess.Popen(
        [*MAIN, *words],
        stdout=subprocess.PIPE,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        seen = b""
        while len({line.partition(b"%")[0] for line in seen.split(b"\r") if b"%" in line}) < 2:
            seen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0] == b""
    seen += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    *_, last, wiped, _ = seen.decode().split("\r")
    assert last.startswith("Taking up to 1,000,000,000 steps... ")
    assert wiped == " " * len(last.rstrip())
    assert process.returncode == 130


def test_nothing_is_shown_in_a_pipe():
    words = ["run", "--lesson", "rosenbrock", "--steps", "1e7", "--stop", "none"]
    done = subprocess.run([*MAIN, *words], capture_output=True, check=True)
    assert done.stderr == b""
