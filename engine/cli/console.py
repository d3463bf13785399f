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
_SPELLED |= {"λ": "lambda", "δ": "delta", "Δ": "delta ", "∇": "grad ", "∞": "inf", "ŷ": "y_hat"}
_SIMILAR = {"−": "-", "·": "*", "“": '"', "”": '"', "′": "'", "→": "->", "←": "<-", "Σ": "sum "}
_SIMILAR |= {"×": "x", "÷": "/", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "≠": "!=", "…": "..."}
_SIMILAR |= {"⁻": "^-"}


def _is_raised(symbol: str) -> bool:
    return "SUPERSCRIPT" in unicodedata.name(symbol, "")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    symbol, before = error.object[error.start], error.object[error.start - 1]
    begins_power = _is_raised(symbol) and not (error.start and _is_raised(before))
    raised = "^" if begins_power else ""
    plain = unicodedata.normalize("NFKD", symbol).encode("ascii", "ignore").decode()
    return (_SPELLED | _SIMILAR).get(symbol, raised + plain or "?"), error.start + 1


def _spell_out_maths(error: UnicodeError) -> tuple[str | bytes, int]:
    """The user's own words stay as they are, in UTF-8."""
    assert isinstance(error, UnicodeEncodeError)
    text, at = error.object, error.start
    symbol, near = text[at], text[max(at - 1, 0) : at + 2]
    is_in_greek_word = sum("GREEK" in unicodedata.name(each, "") for each in near) > 1
    is_index = unicodedata.decomposition(symbol).startswith(("<super>", "<sub>"))
    if is_index or (symbol in _SIMILAR | _SPELLED and not is_in_greek_word):
        return _spell_out(error)
    return symbol.encode(errors="replace"), at + 1


def make_output_safe(system: str = sys.platform) -> None:
    codecs.register_error("spell-out", _spell_out)
    codecs.register_error("spell-out-maths", _spell_out_maths)
    is_chosen = "PYTHONIOENCODING" in os.environ or "utf8" in sys._xoptions
    for stream in (sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        is_redirected = stream in (sys.__stdout__, sys.__stderr__) and not stream.isatty()
        if system == "win32" and is_redirected and not is_chosen:
            # PowerShell, Notepad and Python each assume another encoding, and agree only on ASCII.
            stream.reconfigure(encoding="ascii", errors="spell-out-maths", write_through=False)
        else:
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
