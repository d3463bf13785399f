"""Keeps output readable on a console that lacks θ and the minus sign."""

import codecs
import io
import sys
import unicodedata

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
            stream.reconfigure(errors="spell-out")
