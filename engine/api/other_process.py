"""Hands an experiment to a process of its own, so that Qt never loads in the caller's."""

import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from descent_lab.engine.api.outcome import Outcome
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.files.experiment_file import write_experiment
from descent_lab.engine.session.experiment import Experiment

_MAIN = Path(__file__).parents[2] / "main.py"


def _start(words: Sequence[str], experiment: Experiment) -> "subprocess.Popen[bytes]":
    """With no file behind it, the window's Save asks where to save."""
    with TemporaryFile("w+", encoding="utf-8", errors="backslashreplace") as file:
        write_experiment(file, experiment)
        file.seek(0)
        return subprocess.Popen(
            [sys.executable, "-X", "utf8", str(_MAIN), *words, "-"],
            stdin=file,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,  # interrupting a notebook must not close the window
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # nor on Windows
        )


def _failure(process: "subprocess.Popen[bytes]") -> str:
    complaint = process.communicate()[1].decode(errors="replace").strip()
    return (complaint or "Descent Lab stopped unexpectedly.") if process.returncode else ""


def draw(outcome: Outcome, plot: str, files: Mapping[str, Path]) -> None:
    """`files` are by the name of the export: picture or animation."""
    words = ["run", f"--plot={plot}", *(f"--{name}={path}" for name, path in files.items())]
    if outcome.hit:
        words.append(f"--until={outcome.hit.text}")
    if failure := _failure(_start(words, outcome.experiment)):
        raise InputError(failure)


def open_window(experiment: Experiment) -> "subprocess.Popen[bytes]":
    def report_failure() -> None:
        if failure := _failure(process):
            print(failure, file=sys.stderr)

    process = _start([], experiment)
    threading.Thread(target=report_failure, daemon=True).start()
    return process
