"""Reading a column of dates, as days since 1970-01-01, or of times without dates."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import repeat

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.reading.cells import Cells, shape_of
from descent_lab.engine.data.reading.century import first_year, full_year
from descent_lab.engine.data.reading.date_forms import CLOCK, NO_YEAR, date_form
from descent_lab.engine.data.reading.options import DATE_ORDERS
from descent_lab.engine.data.reading.raw_column import RawColumn

_EPOCH = datetime.datetime(1970, 1, 1)
_ISO = re.compile(r"9999-99-99(?:[T ]99:99(?::99(?:\.9{1,6})?)?)?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d+)")
_MONTH_AND_NUMBER = re.compile(r"([a-z.]+)-(\d\d)", re.IGNORECASE)
_SHORT_YEAR = re.compile(r"(?!.*\d{4}).*\D\d\d")
_SETTLE = "Say which with --dates day-first or --dates month-first."


class DateColumn:
    """Settles a column's date order and century, and converts its cells."""

    def __init__(self, raw: RawColumn) -> None:
        self._raw = raw
        forms = {shape: form for shape in raw.shape_counts() if (form := date_form(shape))}
        dated = {shape: form for shape, form in forms.items() if shape[form.date]}
        self.is_clock = not dated
        self._forms = dated or forms
        self.order: str | None = None
        self.note = ""
        self._first_year = 1900
        self.votes: Counter[str] = Counter()
        self._examples: dict[str, str] = {}  # a date that needs each order; "" for either
        dates = self._distinct_dates(_YEAR_LAST)
        for text in dates:
            first, second, _ = map(int, re.findall(r"\d+", text))
            if min(first, second) <= 12 and first != second:
                order = "day-first" if first > 12 else "month-first" if second > 12 else ""
                self._examples.setdefault(order, text)
                self.votes.update([order] if order else [])
        self.doubt = (
            self._doubt_about_years(dates) or self._doubt_about_clocks() or self._settle_century()
        )

    def settle(self, chosen: str | None, elsewhere: Set[str]) -> None:
        """Choose the order of day and month: the user's, else the column's, else the file's."""
        if not self._examples:
            return
        hints = {chosen} if chosen else set(self.votes) or set(elsewhere)
        if not hints and "." in self._examples[""]:
            hints = {"day-first"}  # nobody writes month.day.year
        self.order = min(hints, default="day-first")
        name = self._raw.name
        if len(self.votes) == 2 and not chosen:
            day, month = (self._quote(self._examples[order]) for order in DATE_ORDERS)
            self.doubt = f'Column "{name}" has the day first in {day} but not in {month}. {_SETTLE}'
        elif len(hints) != 1:
            text = self._examples[""]
            if dates := [
                date for order in DATE_ORDERS if (date := _date(text, order, self._first_year))
            ]:
                readings = " or ".join(f"{date.day} {date:%B} {date.year}" for date in dates)
                self.doubt = (
                    f'Column "{name}" is ambiguous: {self._quote(text)} could be {readings}. '
                    f"{_SETTLE}"
                )

    def convert(self, cells: Cells) -> Floats:
        texts = cells.unpack()
        if all(map(_ISO.fullmatch, cells.shape_counts)):
            with suppress(ValueError):
                moments = np.array(texts, dtype="datetime64[us]").astype(np.int64)
                days, rest = np.divmod(moments, 86_400_000_000)
                return np.asarray(days + rest / 86_400_000_000)
        shapes = cells.shapes()
        if self.is_clock:
            hours = np.array(list(map(_seconds, self._parts(texts, shapes, "clock")))) / 3600
            return np.where([shape in self._forms for shape in shapes], hours, np.nan)
        dates = self._parts(texts, shapes, "date")
        days = np.array(list(map(_days, dates, repeat(self.order), repeat(self._first_year))))
        if ":" in cells.packed:
            days += np.array(list(map(_seconds, self._parts(texts, shapes, "clock")))) / 86_400
        return days

    def count_past_midnight(self, hours: Floats) -> None:
        """Make evenly rising times that pass midnight once go on from 24, in place."""
        rows = np.flatnonzero(np.isfinite(hours))
        steps = np.diff(hours[rows])
        falls = np.flatnonzero(steps < 0)
        if len(steps) < 3 or len(falls) != 1 or not 0 <= hours[rows[-1]] <= hours[rows[0]]:
            return
        if 0 < steps[falls[0]] + 24 <= 2 * steps.max() and hours[rows].max() < 24:
            hours[rows[falls[0] + 1] :] += 24
            self.note = (
                f'The times in "{self._raw.name}" pass midnight on line '
                f"{self._raw.lines[rows[falls[0] + 1]]}, and count on from 24 there."
            )

    def _parts(self, texts: list[str], shapes: list[str], part: str) -> list[str]:
        """The date or the clock of each cell; empty where it has none."""
        cuts = {shape: getattr(form, part) for shape, form in self._forms.items()}
        return [t[cuts[s]] if s in cuts else "" for t, s in zip(texts, shapes, strict=True)]

    def _distinct_dates(self, style: re.Pattern[str]) -> list[str]:
        if not any(style.fullmatch(shape[form.date]) for shape, form in self._forms.items()):
            return []
        return list(filter(style.fullmatch, self._all_distinct_dates))

    @cached_property
    def _all_distinct_dates(self) -> list[str]:
        return list(dict.fromkeys(self._dates()))

    def _dates(self) -> Iterator[str]:
        for cells in self._raw.text_pieces:
            self._raw.tick()
            yield from self._parts(cells.unpack(), cells.shapes(), "date")

    def _settle_century(self) -> str:
        """Choose the century of two-digit years. Returns the doubt, if it can't be told."""
        dates = self._distinct_dates(_SHORT_YEAR)
        if not dates:
            return ""
        years = {date: int(date[-2:]) for date in dates}
        first = first_year(
            set(years.values()), lambda: [years[d] for d in self._dates() if d in years]
        )
        if first is None:
            return (
                f'Column "{self._raw.name}" is ambiguous: the century of {self._quote(dates[0])} '
                "is unknown. Write the years with four digits."
            )
        self._first_year, last = first, max(full_year(year, first) for year in years.values())
        span = f"{first} to {last}" if last > first else first
        self.note = f'The two-digit years in "{self._raw.name}" were read as {span}.'
        return ""

    def _doubt_about_years(self, dates: list[str]) -> str:
        """Two digits may not be the year at all: 24-01-15, 24-02-03, or Jan-01, Jan-02."""
        if yearless := [s for s, form in self._forms.items() if NO_YEAR.fullmatch(s[form.date])]:
            return (
                f'Column "{self._raw.name}" has dates with no year, such as '
                f"{self._raw.quote(yearless)}. Write the years too, with four digits."
            )
        ymd = [tuple(map(int, re.findall(r"\d+", text))) for text in dates]
        dmy = [[(c, b, a) for a, b, c in ymd], [(c, a, b) for a, b, c in ymd]]
        year_first = (
            len(ymd) > 2
            and all(1 <= b <= 12 and 1 <= c <= 31 for _, b, c in ymd)
            and _is_ordered(ymd)
            and not any(map(_is_ordered, dmy))
        )
        named = self._distinct_dates(_MONTH_AND_NUMBER)
        no_year = all(1 <= int(text[-2:]) <= 31 for text in named) and any(
            named[i][:-2] == named[i - 1][:-2] for i in range(1, len(named))
        )
        if not (year_first or no_year):
            return ""
        return (
            f'Column "{self._raw.name}" is ambiguous: the last number of '
            f"{self._quote((dates if year_first else named)[0])} could be the year or the day. "
            "Write the years with four digits."
        )

    def _doubt_about_clocks(self) -> str:
        short = [shape for shape in self._forms if shape.count(":") == 1]
        if not self.is_clock or len(short) in (0, len(self._forms)):
            return ""
        return (
            f'Column "{self._raw.name}" is ambiguous: {self._raw.quote(short)} could be '
            "hours and minutes, or minutes and seconds. Write every time as h:mm:ss."
        )

    def _quote(self, date: str) -> str:
        def holds_date(cell: str) -> bool:
            form = self._forms.get(shape_of(cell)) if date in cell else None
            return form is not None and cell[form.date] == date

        return f'"{date}" on line {self._raw.first(holds_date)[0]}'


def _is_ordered(dates: list[tuple[int, ...]] | list[tuple[int, int, int]]) -> bool:
    return sorted(dates) in (dates, dates[::-1])


@lru_cache(maxsize=1 << 16)
def _days(text: str, order: str | None, first: int) -> float:
    date = _date(text, order, first)
    return float((date - _EPOCH).days) if date else math.nan


def _date(text: str, order: str | None, first: int) -> datetime.datetime | None:
    numbers = re.findall(r"\d+", text)
    if not numbers or NO_YEAR.fullmatch(text):
        return None
    try:
        if re.search("[a-z]{3}", text, re.IGNORECASE):
            from dateutil.parser import parse

            if not any(len(number) == 4 for number in numbers):
                year = full_year(int(text[-2:]), first)
                text = f"{text[:-2].replace('-', ' ').replace('/', ' ')} {year}"
            return parse(text, default=_EPOCH, ignoretz=True)
        # Not dateutil, which swaps day and month cell by cell when they do not fit.
        if len(numbers[0]) != 4:
            month_first = len(numbers) == 3 and order == "month-first"
            numbers = [numbers[2], *numbers[:2]] if month_first else numbers[::-1]
        month, day = map(int, [*numbers, "1"][1:3])
        if "q" in text.lower():
            month = 3 * month - 2
        year = int(numbers[0]) if len(numbers[0]) == 4 else full_year(int(numbers[0]), first)
        return datetime.datetime(year, month, day)
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=1 << 17)
def _seconds(clock: str) -> float:
    """Seconds since midnight, in UTC where a zone is given."""
    match = CLOCK.fullmatch(clock)
    if match is None:
        return 0.0
    days, minus, hours, minutes, seconds, fraction, half, sign, *zone_parts = match.groups("")
    zone_hours, zone_minutes = zone_parts
    if int(minutes) > 59 or int(seconds or 0) > 60:
        return math.nan
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    part = float(f"0.{fraction[1:]}") * (1 if seconds else 60)
    zone = 3600 * int(zone_hours or 0) + 60 * int(zone_minutes or 0)
    total = 3600 * hour + 60 * int(minutes) + int(seconds or 0) + part
    total += zone if sign == "-" else -zone
    return -total if minus else total + 86_400 * int(days.replace("−", "-") or 0)
