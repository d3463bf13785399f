"""The ways in which people write a date or a time."""

import re
from functools import lru_cache
from typing import NamedTuple

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:\d{4}|\d\d)"
NO_YEAR = re.compile(
    rf"{_DAY}[- /]?{_MONTH}|{_MONTH}(?: \d\d?(?:st|nd|rd|th)?|[-/]\d)", re.IGNORECASE
)
_DATE = "|".join(
    (
        r"\d{4}(?:[-/.]|[年년] ?)\d\d?(?:[-/.]|[月월] ?)\d\d?[日일]?",
        rf"\d\d?(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?){_YEAR}",
        r"\d{4}[-/m]\d\d|\d{4}年\d\d?月|\d\d?/\d{4}|\d{4}[- ]?q\d|q\d[- ]\d{4}",
        rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?"
        rf"(?:{_DAY}[- /]?{_MONTH},?[- /]?{_YEAR}|{_MONTH}[- /]{_DAY}(?:, ?|[- /]){_YEAR})",
        rf"{_MONTH},?[- /]\d{{4}}|\d{{4}}[- /]{_MONTH}(?:[- /]\d\d?)?|{_MONTH}-\d\d",
        NO_YEAR.pattern,
    )
)
CLOCK = re.compile(
    r"(?:([-−]?\d{1,5}) days?,? \+?|([-−]))?"  # as Python and pandas write a duration
    r"(\d{1,6}):(\d\d)(?::(\d\d))?([.,]\d+)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?",
    re.IGNORECASE,
)
_MOMENT = re.compile(
    rf"\s*+(?P<date>{_DATE})?(?:(?(date)(?:t|,? {{1,3}})(?=\d))(?P<clock>{CLOCK.pattern}))?\s*+",
    re.IGNORECASE,
)


class DateForm(NamedTuple):
    """Where in a cell its date and its time stand."""

    date: slice
    clock: slice


@lru_cache(maxsize=8192)
def date_form(shape: str) -> DateForm | None:
    """Where cells of this shape hold their date and their time, if they hold either."""
    match = _MOMENT.fullmatch(shape) if len(shape) <= 60 else None
    if match is None or not (match["date"] or match["clock"]):
        return None
    return DateForm(slice(*match.span("date")), slice(*match.span("clock")))
