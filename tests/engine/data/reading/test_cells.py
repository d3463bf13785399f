"""Numbers, dates and gaps, read in one style for each column."""

import datetime
import math

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_text

GAP = math.nan


def table_with(cells, separator=";", **options):
    rows = "".join(f'{n}{separator}"{cell}"\n' for n, cell in enumerate(cells, 11))
    return read_text(f"a{separator}b\n{rows}", "t", ReadOptions(**options)).table


def column_of(cells, separator=";", **options):
    return table_with(cells, separator, **options).columns[1]


def day(*parts):
    return (datetime.datetime(*parts) - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([".5", "3504.", "+2", "-.25"], [0.5, 3504, 2, -0.25]),
        (["1e3", "-0.35E-01", "1.5D+02"], [1000, -0.035, 150]),
        (["0.1", "0.30000000000000004", "9007199254740993"], [0.1, 0.1 + 0.2, 2.0**53]),
        (["1,5", "2,875", "1,2e3"], [1.5, 2.875, 1200]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "6.450,25"], [1234, 6450.25]),
        (["950", "1,200"], [950, 1200]),
        (["1 234,5", "12\u00a0345", "1\u202f000"], [1234.5, 12345, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1.50", "-$2", "$-3", "($4)", "$ (5.25)", "6"], [1.5, -2, -3, -4, -5.25, 6]),
        (["1,50 €", "2 €"], [1.5, 2]),
        (["USD 3", "USD 4"], [3, 4]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["−3", "4-", "(5)", "１２．５"], [-3, -4, -5, 12.5]),
        (["150 m2", "200m2", "250"], [150, 200, 250]),
        (["1 year", "2 years"], [1, 2]),
        (["1", "2", "5k"], [1, 2, GAP]),
        (["1", "2", "3", "4", "<5", "6-7", "1_0"], [1, 2, 3, 4, GAP, GAP, GAP]),
        (["1", "1e999", "inf", "-Infinity"], [1, GAP, GAP, GAP]),
        (["1-year", "2-years", "10-year"], [1, 2, 10]),
        (["2-bed", "3-bed"], [2, 3]),
        (["3- €", "4 €"], [-3, 4]),
        (["100.-", "25,-", "7"], [100, 25, 7]),
        (["2.1 ± 0.2", "-4±1", "6.2 +/- 5%", "1.234(5)", "7 (0.3)"], [2.1, -4, 6.2, 1.234, 7]),
        (["(2.1 ± 0.2) s", "4 s"], [2.1, 4]),
        (["2.1 ± 0.2 s", "4 s"], [2.1, 4]),
        (["110", "215 p", "590 e", "7 bp", "8*", "9[a]", "3(P)"], [110, 215, 590, 7, 8, 9, 3]),
        (["1", "2", "3", "5 k", "6 p"], [1, 2, 3, GAP, GAP]),
        (["1", "2", "3", "10²", "1½"], [1, 2, 3, GAP, GAP]),
        (["-0:30", "24:00", "1200:15"], [-0.5, 24, 1200.25]),
        (["2:00:00", "1 day, 2:30:00", "-1 days +23:00:00"], [2, 26.5, -1]),
        (["22:00", "23:00", "0:00", "1:00"], [22, 23, 24, 25]),
        (["9:00", "10:00", "11:00", "8:00"], [9, 10, 11, 8]),
        (["1:30", "2:45"], [1.5, 2.75]),
    ],
)
def test_numbers(cells, values):
    column = column_of(cells)
    assert (column.kind, column.doubt) == ("number", "")
    np.testing.assert_array_equal(column.values, values)


def test_missing_values_keep_what_was_written():
    gaps = ["NA", "n/a", "?", "***", "#N/A", "#DIV/0!", "-", ".", "NaN", "null"]
    column = column_of(["1", "", *gaps])
    assert column.kind == "number" and np.isnan(column.values[1:]).all()
    assert dict(column.texts) == dict(enumerate(gaps, 2))


def test_a_text_column_keeps_every_cell():
    column = column_of(["Ann", "7", " Bo ", "", "Cy"])
    assert column.kind == "text"
    assert dict(column.texts) == {0: "Ann", 1: "7", 2: "Bo", 4: "Cy"}
    assert len(column.texts) == 4 and 3 not in column.texts and 99 not in column.texts


@pytest.mark.parametrize(("mark", "other"), [(",", "point"), (".", "comma")])
def test_three_digits_after_every_mark_are_a_doubt(mark, other):
    cells = [f"1{mark}234", f"5{mark}678"]
    table = table_with(cells)
    with pytest.raises(InputError) as refusal:
        select(table)
    assert all(part in str(refusal.value) for part in ("line 2", "1.234", "1234", "--decimal"))
    assert column_of(cells, decimal=other).values.tolist() == [1234, 5678]


def test_the_rest_of_the_file_settles_the_decimal_mark():
    assert read_text("1,5;1,234\n", "t").table.columns[1].values[0] == 1.234
    assert read_text("1,5;1.234\n", "t").table.columns[1].values[0] == 1234
    assert column_of(["1.234"], ",").values[0] == 1.234
    assert column_of(["$1,234"], ",").values[0] == 1234
    assert column_of(["1,234"], ",").doubt
    assert column_of(["950", "1.200"], ",").doubt  # two conventions disagree
    assert "--decimal comma" in table_with(["950", "1,200"]).notes[0]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.5", "2,5"], "--decimal"),
        (["5 kg", "300 g"], "mixes units"),
        (["$5", "€6"], "mixes units"),
        (["1.2k", "3k", "950"], "mixes units"),
        (["03/04/2024", "05/04/2024"], "3 April 2024 or 4 March 2024"),
        (["13/04/2024", "04/14/2024"], "--dates"),
        (["24-01-15", "24-02-03", "24-03-28"], "four digits"),
        (["Jan-01", "Jan-02"], "four digits"),
        (["1-Mar", "2-Mar"], "no year"),
        (["Mar 1", "March 2nd"], "no year"),
        (["15 Mar", "16 Mar"], "no year"),
        (["6-month", "1-year"], "mixes units"),
        (["5 s", "3 d"], "mixes units"),
        ([f"01/15/{37 * n % 100:02}" for n in range(60)], "century"),
        (["59:30", "1:02:10"], "h:mm:ss"),
    ],
)
def test_a_column_with_two_readings_says_so(cells, cause):
    doubt = column_of(cells).doubt
    assert cause in doubt and "line 2" in doubt


def test_a_doubt_blocks_only_a_fit_that_uses_the_column():
    reading = read_text("day,a,b\n03/04/2024,1,5\n05/04/2024,2,9\n", "t")
    assert select(reading.table, ["a"], "b").y.tolist() == [5, 9]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2024-03-04", "2024-03-05"], day(2024, 3, 4)),
        (["2024/3/4"], day(2024, 3, 4)),
        (["2024年3月4日"], day(2024, 3, 4)),
        (["04/03/2024", "13/03/2024"], day(2024, 3, 4)),
        (["3/4/24", "3/13/24"], day(2024, 3, 4)),
        (["04.03.1969"], day(1969, 3, 4)),
        (["4 Mar 2024"], day(2024, 3, 4)),
        (["04-Mar-75"], day(1975, 3, 4)),
        (["Monday, March 4th, 2024"], day(2024, 3, 4)),
        (["March 2024"], day(2024, 3, 1)),
        (["Mar-24", "Apr-24"], day(2024, 3, 1)),
        (["2024-03"], day(2024, 3, 1)),
        (["2024Q2"], day(2024, 4, 1)),
        (["2024-03-04T18:00:00"], day(2024, 3, 4, 18)),
        (["2024-03-04 20:00:00+02:00"], day(2024, 3, 4, 18)),
        (["3/14/2024 6:00 PM"], day(2024, 3, 14, 18)),
    ],
)
def test_dates_are_days_since_1970(cells, first):
    column = column_of(cells)
    assert (column.kind, column.doubt, column.values[0]) == ("date", "", first)


def test_the_date_order_can_be_given_or_come_from_another_column():
    assert column_of(["03/04/2024"], dates="month-first").values[0] == day(2024, 3, 4)
    table = read_text("a,b\n25/04/2024,03/04/2024\n", "t").table
    assert table.columns[1].values[0] == day(2024, 4, 3)


def test_an_impossible_date_is_a_gap():
    column = column_of(["2024-02-28", "2024-02-30"])
    assert np.isnan(column.values[1]) and column.texts[1] == "2024-02-30"


@pytest.mark.parametrize("code", [45306, 20240115])
def test_numbers_in_a_column_called_date_are_decoded_with_a_note(code):
    table = read_text(f"Sale date,price\n{code},{code}\n", "t").table
    assert [column.values[0] for column in table.columns] == [day(2024, 1, 15), code]
    assert str(code) in table.notes[0]


@pytest.mark.parametrize("number", [1999, 20240230])
def test_other_numbers_in_a_column_called_date_stay_numbers(number):
    assert read_text(f"date,price\n{number},5\n", "t").table.columns[0].values[0] == number


@pytest.mark.parametrize("style", ["%m/%d/%y", "%d-%b-%y"])
@pytest.mark.parametrize(
    "years",
    [
        [1965, 1967, 1969, 1971],
        [1999, 2005, 1995],
        [1935, 1938, 1941, 1944],
        [2031, 2036, 2039],
        [1925, 1950, 1975, 2000, 2015],
        [1987, 1932, 2004, 1951, 1938, 1966, 1945],
        [*range(2019, 1919, -1)],
    ],
)
def test_two_digit_years_stay_together_and_the_century_is_said(style, years):
    table = table_with([f"{datetime.date(year, 1, 15):{style}}" for year in years])
    assert table.columns[1].values.tolist() == [day(year, 1, 15) for year in years]
    assert f"{min(years)} to {max(years)}" in table.notes[0]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Date", "10.2020 11.2020 12.2020 01.2021"),
        ("when", "10.2020 11.2020 12.2020 1.2021"),
        ("Monat", "10.2020 11.2020 12.2020 1.2021"),
        ("Date", "2020.1 2020.11 2020.12 2021.01"),
        ("day", "44105 44136 44166 44197"),
        ("month", "202010 202011 202012 202101"),
    ],
)
def test_months_written_as_numbers(name, cells):
    table = read_text(f"{name},v\n" + "".join(f"{c},5\n" for c in cells.split()), "t").table
    months = [(2020, 10), (2020, 11), (2020, 12), (2021, 1)]
    assert table.columns[0].values.tolist() == [day(*month, 1) for month in months]


@pytest.mark.parametrize(
    ("name", "values"),
    [("date", [1958.2027, 1958.2877]), ("x", [1.2, 2.2, 3.2]), ("month", [1, 2])],
)
def test_numbers_that_only_resemble_months(name, values):
    column = read_text(f"{name},v\n" + "".join(f"{v},5\n" for v in values), "t").table.columns[0]
    assert (column.values.tolist(), column.doubt) == (values, "")


def test_a_day_and_month_under_date_need_a_year():
    assert "no year" in read_text("Date,v\n30.03,1\n31.03,2\n1.04,3\n", "t").table.columns[0].doubt
