"""Dates that were saved as plain numbers: a spreadsheet's 45306, or 20240115."""

import re
from dataclasses import replace

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.table import Column

_DATE_NAME = re.compile(r"(?:.*[ _])?(?:date(?:[ _]?time)?|datum|fecha|日期|日付|yyyymmdd)")
_SERIAL_OF_1970 = 25_569
_SERIAL_OF_2065 = 60_268


def with_dates_decoded(column: Column) -> tuple[Column, str]:
    """The column as dates, and a note that says so, if its name and numbers both suggest it."""
    if column.kind != "number" or not _DATE_NAME.fullmatch(column.name.casefold()):
        return column, ""
    present = np.isfinite(column.values)
    codes = column.values[present]
    if len(codes) and codes.min() >= _SERIAL_OF_1970 and codes.max() < _SERIAL_OF_2065:
        days, style = codes - _SERIAL_OF_1970, "a spreadsheet's serial numbers for dates"
    elif len(codes) and (packed := _unpack(codes)) is not None:
        days, style = packed, "dates written as year, month and day"
    else:
        return column, ""
    values = column.values.copy()
    values[present] = days
    note = f'The numbers in "{column.name}", such as {codes[0]:.0f}, were read as {style}.'
    return replace(column, values=values, kind="date"), note


def _unpack(codes: Floats) -> Floats | None:
    if codes.min() < 1600_00_00 or codes.max() > 2200_00_00 or (codes != np.rint(codes)).any():
        return None
    whole = codes.astype(np.int64)
    year, month, day = whole // 10_000, whole // 100 % 100, whole % 100
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.asarray(dates.astype(np.int64), dtype=float) if real.all() else None
