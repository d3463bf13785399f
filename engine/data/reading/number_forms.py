"""The ways in which people write a number."""

import re
from functools import lru_cache
from typing import NamedTuple

# The Arabic decimal separator never groups thousands. A workbook's own numbers are spelled
# with it, so that they have one reading whatever style the text cells beside them are in.
SURE_POINT = "\u066b"
MARKS = {"point": ".", "comma": ","}
GROUPERS = " '’\u00a0\u202f\u2009\u066c"

_MINUSES = "-−–‐‑－"
_MINUS = re.escape(_MINUSES)
_CURRENCY = (
    r"[A-Z]{0,2}[$¢£¤¥₠-₿฿￥￡]|Rs\.?|Rp\.?|RM|kr\.?|Fr\.|"
    r"USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR"
)
_NUMBER = re.compile(
    rf"""[\s'"=]*+
    (?P<lead>[(+{_MINUS}]?)\s*+ (?P<currency>{_CURRENCY})?\s*+ (?P<sign>[(+{_MINUS}]?)\s*+
    (?P<core>
        (?P<digits>(?:\d|[.,{SURE_POINT}](?=\d)|(?<=\d)[{GROUPERS}](?=\d))+\.?)
        (?P<exponent>[eE][-+−]?\d++|[dD][-+]\d++)?
    )
    (?:(?:(?<=\.)|,)[-–]{{1,2}}+)?  # a whole price: 100.- or 100,-
    (?:\s*+(?:±|\+/?-)\s*+[\d.,{SURE_POINT}]++(?:[eE][-+]?\d++)?%?|\ ?\([\d.,]++\))?  # its error
    (?:-(?!{_CURRENCY})(?=[^\W\d_])|(?P<trail>[){_MINUS}]?))\s*+  # a hyphen in 1-year is no sign
    (?P<unit>{_CURRENCY}|[%‰％℃℉㎡]|°\s?[CF]?|sq\.?\ ?(?:ft|m)|
        [^\W\d_]{{1,10}}+(?:/[^\W\d_]{{1,5}}+)?(?:\^?\d)?\.?)?
    (?P<close>[){_MINUS}]?)
    (?:\s?(?:[*†‡]{{1,3}}|\[\w{{1,3}}\]|\([pPeErR]\)))?  # a footnote mark
    [\s'"]*+(?:(?<=\s)\#.*)?""",
    re.VERBOSE,
)
# Statistical offices mark a value as provisional, estimated and so on: 215 p.
_FLAG = re.compile(r"[bcdefnprsuz]{1,2}|[EPR]")
_IS_CURRENCY = re.compile(_CURRENCY).fullmatch


def _digits_pattern(mark: str, other: str) -> re.Pattern[str]:
    thousands = rf"\d{{1,3}}(?P<g>[{other}{GROUPERS}])\d{{3}}(?:(?P=g)\d{{3}})*"
    lakhs = rf"\d\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return re.compile(rf"(?:\d*|{thousands}|{lakhs})(?:[{mark}{SURE_POINT}]\d*)?")


_DIGITS = {"point": _digits_pattern(".", ","), "comma": _digits_pattern(",", ".")}


class NumberForm(NamedTuple):
    """How to read the cells of one shape as numbers."""

    core: slice  # the digits, their marks and the exponent
    negative: bool
    unit: str  # a currency, a percent sign or a word; empty for a bare number
    decimals: tuple[str, ...]  # the decimal marks with which it can be read
    marks: str  # which of "." and "," it holds
    may_be_flag: bool  # whether the unit could instead be a flag

    @property
    def has_two_readings(self) -> bool:
        return bool(self.marks) and len(self.decimals) == 2

    @property
    def has_word(self) -> bool:
        return self.unit[:1].isalpha() and not is_currency(self.unit) and not self.may_be_flag


def is_currency(unit: str) -> bool:
    return _IS_CURRENCY(unit) is not None


@lru_cache(maxsize=8192)
def number_form(shape: str) -> NumberForm | None:
    """How to read cells of this shape as numbers, if they are numbers."""
    match = _NUMBER.fullmatch(_narrowed(shape)) if len(shape) <= 100 else None
    if match is None:
        return None
    signs = "".join(match[part] or "" for part in ("lead", "sign", "trail", "close"))
    if signs not in ("", "+", "()", *_MINUSES):
        return None
    if signs == "()" and "±" in shape:  # (2.1 ± 0.2) is no accountant's negative
        signs = ""
    digits = match["digits"]
    decimals = tuple(
        decimal
        for decimal, pattern in _DIGITS.items()
        if (found := pattern.fullmatch(digits)) and not (found["g"] and match["exponent"])
    )
    if not decimals:
        return None
    unit = (match["currency"] or "") + (match["unit"] or "")
    if unit[:1].isnumeric():  # 10² and 1½ are not 10 and 1
        return None
    may_be_flag = bool(_FLAG.fullmatch(unit)) and shape[match.start("unit") - 1].isspace()
    if len(unit) > 3 and unit.isalpha():
        unit = unit.lower().removesuffix("s")  # 1 year, 2 years
    marks = "".join(mark for mark in ".," if mark in digits)
    core, negative = slice(*match.span("core")), signs not in ("", "+")
    return NumberForm(core, negative, unit, decimals, marks, may_be_flag)


def _narrowed(text: str) -> str:
    """East Asian keyboards type wide marks. float() knows their wide digits already."""
    return text.replace("．", ".").replace("，", ",")


def for_float(cores: str, decimal: str) -> str:
    """Cores of numbers, respelled as float() wants them."""
    cores = _narrowed(cores)
    for grouper in GROUPERS + ("," if decimal == "point" else "."):
        cores = cores.replace(grouper, "")
    for old, new in ((",", "."), (SURE_POINT, "."), ("−", "-"), ("d", "e"), ("D", "e")):
        cores = cores.replace(old, new)
    return cores
