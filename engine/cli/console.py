"""Writes to a console that may lack θ and the minus sign, or to a stream that may fail."""

import codecs
import io
import os
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from descent_lab.engine.base.errors import InputError

_SPELLED = {"θ": "theta", "α": "alpha", "β": "beta", "ε": "eps", "π": "pi", "∂": "d", "√": "sqrt"}
_SIMILAR = {"−": "-", "·": "*", "“": '"', "”": '"', "′": "'", "→": "->", "←": "<-", "Σ": "sum "}


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    symbol = error.object[error.start]
    raised = "^" if "SUPERSCRIPT" in unicodedata.name(symbol, "") else ""
    plain = unicodedata.normalize("NFKD", symbol).encode("ascii", "ignore").decode()
    return (_SPELLED | _SIMILAR).get(symbol, raised + plain or "?"), error.start + 1


def make_output_safe() -> None:
    codecs.register_error("spell-out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell-out", write_through=False)


def _write(stream: TextIO | None, lines: tuple[str, ...]) -> None:
    if stream is None:  # as under pythonw
        return
    try:
        stream.writelines(f"{line}\n" for line in lines)
        stream.flush()
    except OSError:
        # Or Python would try again as it exits, and print a traceback of its own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def say(*lines: str) -> None:
    """Print and flush."""
    try:
        _write(sys.stdout, lines)
    except BrokenPipeError:
        pass  # as in `descent-lab run … | head`
    except OSError as error:
        raise InputError(f"Can't write the output: {error.strerror or error}.") from None


def complain(text: str) -> None:
    with suppress(OSError):  # the exit status still tells
        _write(sys.stderr, (text,))


def is_output(path: Path) -> bool:
    """Whether the shell has sent standard output to this file."""
    with suppress(OSError):
        return os.path.samestat(os.fstat(1), path.stat())
    return False
