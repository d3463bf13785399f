"""Dates that were saved as plain numbers: a spreadsheet's 45306, 20240115, or 10.2020."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.table import Column

_DATE_NAME = re.compile(r"(?:.*[ _])?(?:date(?:[ _]?time)?|datum|fecha|дата|日期|日付|yyyymmdd)")
_PERIOD_NAME = re.compile(r"day|week|month|monat|mois|mes|месяц|yyyymm")
_SERIAL_OF_1970 = 25_569
_SERIAL_OF_2065 = 60_268


def with_dates_decoded(column: Column) -> tuple[Column, str]:
    """The column as dates, and a note that says so, if its name and numbers both suggest it."""
    name = column.name.casefold()
    is_date = bool(_DATE_NAME.fullmatch(name))
    named = is_date or bool(_PERIOD_NAME.fullmatch(name))
    if column.kind != "number" or not (named or _counts_months(column.values)):
        return column, ""
    present = np.isfinite(column.values)
    codes = column.values[present]
    if not len(codes):
        return column, ""
    subject = f'The numbers in "{column.name}", such as'
    for style, decimals, days in _readings(codes, named):
        if days is not None:
            values = column.values.copy()
            values[present] = days
            note = f"{subject} {codes[0]:.{decimals}f}, were read as {style}."
            return replace(column, values=values, kind="date"), note
    day, month = _split(codes, 2)
    month = np.where(month > 12, month / 10, month)  # 15.3 as well as 15.03
    if is_date and _days(np.full(len(codes), 2024.0), month, day) is not None:
        doubt = f"{subject} {codes[0]:g}, look like days and months with no year. Write the years."
        return replace(column, doubt=column.doubt or doubt), ""
    return column, ""


def _readings(codes: Floats, named: bool) -> Iterator[tuple[str, int, Floats | None]]:
    """Each style, the decimals that it is written with, and the days if all the codes fit it."""
    if named and codes.min() >= _SERIAL_OF_1970 and codes.max() < _SERIAL_OF_2065:
        yield "a spreadsheet's serial numbers for dates", 0, codes - _SERIAL_OF_1970
    yield "year, month and day", 0, _days(codes // 10_000, codes // 100 % 100, codes % 100)
    yield "year and month", 0, _days(codes // 100, codes % 100)
    yield "year and month", 2, _days(*_split(codes, 2))
    month, year = _split(codes, 4)
    # 1.2, 2.2, 3.2 are more likely days in February than months of the year 2000.
    if (year % 100).any():
        yield "month and year", 4, _days(year, month)


def _counts_months(values: Floats) -> bool:
    """Whether it runs like 11.2020, 12.2020, 1.2021, as no measurement does."""
    month, year = _split(values[:30], 4)
    steps = set(np.diff(12 * year + month).tolist())
    return len(year) > 2 and year[0] != year[-1] and steps in ({1}, {3}, {-1}, {-3})


def _split(codes: Floats, digits: int) -> tuple[Floats, Floats]:
    """The numbers before and after the decimal point."""
    whole = np.floor(codes)
    return whole, np.round((codes - whole) * 10**digits, 4)


def _days(year: Floats, month: Floats, day: Floats | None = None) -> Floats | None:
    """Days since 1970, if every one is a real date."""
    day = np.ones(len(year)) if day is None else day
    limits = (year, 1600, 2200), (month, 1, 12), (day, 1, 31)
    if not all(((v >= low) & (v <= high) & (v % 1 == 0)).all() for v, low, high in limits):
        return None
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype(np.int64).astype("timedelta64[D]")
    real = (dates.astype("datetime64[M]") == months).all()
    return np.asarray(dates.astype(np.int64), dtype=float) if real else None
