"""Numbers as people type them and as they are shown."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

from descent_lab.engine.base.errors import InputError

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SUPERSCRIPTS = str.maketrans("0123456789-+t", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ᵗ")

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_GROUPED_COUNT = re.compile(r"[1-9]\d{0,2}([,. _'\u00a0\u202f]\d{3})+")


def parse_number(text: str, field: str) -> float:
    """Read 1e-6, 0.000001 and 0,01 alike."""
    typed = text.strip().replace("−", "-")
    if _GROUPED.fullmatch(typed):
        whole = typed.replace(",", "")
        if typed.count(",") == 1 and "." not in typed:
            raise InputError(
                f"The {field} {typed} has two readings. Type {whole} or {typed.replace(',', '.')}.",
                field,
            )
        typed = whole
    typed = typed.replace(",", ".")
    if not _PLAIN.fullmatch(typed):
        raise InputError(f"The {field} must be a number, not “{text.strip()[:40]}”.", field)
    if math.isinf(value := float(typed)):
        raise InputError(f"The {field} is too large: numbers end at 1.8e308.", field)
    return value


def parse_count(text: str, field: str) -> int:
    """Read 500000, 500,000 and 5e5 alike."""
    typed = text.strip()
    if _GROUPED_COUNT.fullmatch(typed):
        typed = re.sub(r"\D", "", typed)
    if not (value := parse_number(typed, field)).is_integer():
        raise InputError(f"The {field} must be a whole number, not {typed}.", field)
    return int(value)


def parse_numbers(text: str, field: str) -> tuple[float, ...]:
    """Read `1,2`, `(1, 2)`, `1 2`, and with decimal commas `0,5; 1,5`."""
    typed = text.strip().strip("()[]").strip()
    parts = re.split(r"\s*;\s*|\s*,\s+|\s+,?" if re.search(r"[;\s]", typed) else ",", typed)
    return tuple(parse_number(part, field) for part in parts)


def exact_text(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return _tidy_exponent(repr(float(value)).removesuffix(".0"))


def show(value: float, digits: int = 6) -> str:
    """A number for people to read. Never "nan" or "inf"."""
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "overflow"
    text = f"{value + 0.0:.{digits}g}"
    if "e+" in text and abs(value) < 1e10:
        text = f"{value:.0f}"
    return _tidy_exponent(text).replace("-", "−", int(value < 0))


def show_grouped(value: float, digits: int = 6) -> str:
    """As `show`, with thousands separators for use in sentences."""
    return re.sub(r"(?<![.\d])\d{5,}", lambda whole: f"{int(whole[0]):,}", show(value, digits))


def show_point(values: Iterable[float], digits: int = 6) -> str:
    shown = [show(value, digits) for value in values]
    return shown[0] if len(shown) == 1 else f"({', '.join(shown)})"


def show_estimate(count: float) -> str:
    """A count that is only known roughly."""
    rough = float(f"{count:.2g}")
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if size <= rough < 1e12:
            return f"{rough / size:g} {word}"
    return show_grouped(rough, 2)


def with_powers(text: str) -> str:
    """Each number in the text that is written as 1.5e-6, as 1.5×10⁻⁶."""
    return re.sub(
        r"(?<![\w.])(\d+(?:\.\d+)?)e(-?\d+)(?!\w)",
        lambda number: f"{number[1]}×10{number[2].translate(SUPERSCRIPTS)}",
        text,
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def round_down(value: float, digits: int = 1) -> float:
    """A round number no larger than a positive `value`, give or take rounding error."""
    exact = Decimal(f"{value:.12g}")
    unit = Decimal(1).scaleb(exact.adjusted() - digits + 1)
    return float(exact // unit * unit)


def _tidy_exponent(text: str) -> str:
    return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", text)
