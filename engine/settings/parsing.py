"""Reads settings from what was typed, in a field of the window or on the command line."""

import re
from collections.abc import Callable
from typing import Any

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_count, parse_number, parse_numbers
from descent_lab.engine.models.links import MODELS


def _unless(words: dict[str, Any], read: Callable[[str, str], Any]) -> Callable[[str, str], Any]:
    def parse(text: str, field: str) -> Any:
        word = text.strip().lower()
        return words[word] if word in words else read(text, field)

    return parse


def _parse_share(text: str, field: str) -> float:
    typed = text.strip()
    return (
        parse_number(typed[:-1], field) / 100 if typed[-1:] == "%" else parse_number(typed, field)
    )


def _parse_model(text: str, field: str) -> str:
    word = text.strip().lower()
    return word if word in ("auto", *MODELS) else text.strip()


def _parse_fixed(text: str, field: str) -> tuple[tuple[str, float], ...]:
    """Pairs, with a comma or a semicolon between them. A comma may also be a decimal mark."""
    pairs = filter(str.strip, re.split(r"[,;](?=[^=,;]+=)", text.strip(" ,;")))
    return tuple(parse_pair(pair, "parameter to hold", "theta0=7", cased=True) for pair in pairs)


_PARSERS: dict[str, Callable[[str, str], Any]] = {
    "rate": _unless({"auto": None}, parse_number),
    "start": _unless({"random": "random"}, parse_numbers),
    "batch": _unless({"all": None, "": None}, parse_count),
    "decay": parse_number,
    "l2": parse_number,
    "l1": parse_number,
    "delta": parse_number,
    "validation": _parse_share,
    "model": _parse_model,
    "decay_every": parse_count,
    "decay_steps": _unless({"": None}, parse_count),
    "warmup": parse_count,
    "noise": parse_number,
    "degree": parse_count,
    "seed": parse_count,
    "steps": parse_count,
}
# The settings that are typed as one piece of text.
TYPED_SETTINGS = (*_PARSERS, "cost", "scale", "optimizer", "schedule")


def parse_setting(field: str, text: str) -> Any:
    """The value of the setting. Settings itself checks that it is in range."""
    if field == "fixed":
        return _parse_fixed(text, field)
    return _PARSERS[field](text, field) if field in _PARSERS else text.strip().lower()


def parse_pair(text: str, field: str, example: str, cased: bool = False) -> tuple[str, float]:
    """Read NAME=NUMBER."""
    name, equals, value = text.rpartition("=")
    if not equals:
        raise InputError(f"Write the {field} as in {example}, not “{text[:40]}”.", field)
    return (name if cased else name.lower()).strip(), parse_number(value, f"{field} value")
