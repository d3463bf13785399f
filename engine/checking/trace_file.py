"""The text of a file that a student's program wrote."""

from pathlib import Path

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.lines import MAX_CHARACTERS, TOO_LONG
from descent_lab.engine.data.reading.decoding import decode

_MAX_BYTES = 2 * MAX_CHARACTERS + 2  # PowerShell redirects output as UTF-16
_PROGRAMS = (".py", ".ipynb", ".m", ".r", ".java", ".c", ".cpp", ".js", ".jl")


def read_trace(path: str | Path) -> str:
    path = Path(path)
    if path.suffix.lower() in _PROGRAMS:
        raise InputError(f"{path.name} is a program. Give what it printed.", "trace")
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "trace") from error
    if len(content) > _MAX_BYTES:
        raise InputError(TOO_LONG, "trace")
    refusal = InputError(f"{path.name} is not text. Give what your program printed.", "trace")
    try:
        text, _ = decode(content, None)
    except InputError:
        raise refusal from None
    if "\0" in text:
        raise refusal
    return text
