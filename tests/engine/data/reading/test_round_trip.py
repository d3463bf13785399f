"""A table written in random ordinary styles reads back as the same numbers."""

import csv
import datetime
import io
import math
import random

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_file, read_text

WORDS = ["Rome", "New York", "Smith, J.", 'the "Oaks"', "Zürich", "Route 66", "a;b"]
DATE_STYLES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y"]


def number_column(rng, count, mark, spaces_allowed):
    places = rng.choice([0, 1, 2, 3, 4, 6])
    scale = 10 ** rng.randint(0, 7)
    low = rng.choice([0, -1])
    other = "," if mark == "." else "."
    grouper = rng.choice(["", "", other, "\u00a0", "'", *[" "] * spaces_allowed])
    dress = rng.choice(["{}", "{}", "{}", "${}", "{}%", "{}€"])
    style = rng.choice([f",.{places}f"] * 5 + [f".{places}e"])
    cells = [format(rng.uniform(low, 1) * scale, style) for _ in range(count)]
    values = [float(cell.replace(",", "")) for cell in cells]
    marks = str.maketrans({",": grouper, ".": mark})
    return [dress.format(cell.translate(marks)) for cell in cells], values


def date_column(rng, count, style):
    days = [rng.randint(-5000, 25_000) for _ in range(count)]
    dates = [datetime.date(1970, 1, 1) + datetime.timedelta(day) for day in days]
    return [date.strftime(style) for date in dates], days


def random_file(rng):
    """The text, the options that describe it, and each column's name and values."""
    count = rng.choice([5, 8, 30, 200])
    separator = rng.choice(",;\t| ")
    mark = rng.choice("..,")
    date_style = rng.choice(DATE_STYLES)
    columns = [number_column(rng, count, mark, separator != " ") for _ in range(rng.randint(2, 5))]
    if rng.random() < 0.3:
        columns.insert(0, date_column(rng, count, date_style))
    for cells, values in columns:
        if rng.random() < 0.3:
            row = rng.randrange(count)
            cells[row] = rng.choice(["NA", "?", "#N/A", "***", *[""] * (separator != " ")])
            values[row] = math.nan
    if rng.random() < 0.4:
        words = rng.choices(WORDS, k=count)
        columns.insert(rng.randint(0, len(columns)), (words, [math.nan] * count))
    names = rng.sample(["area", "price", "Höhe", "x1", "age", "sale price", "rate"], len(columns))
    if rng.random() < 0.25:
        names = None

    end = rng.choice(["\n", "\r\n", "\r"])
    text = io.StringIO(newline="")
    text.write(
        rng.choice(["", "", "Survey of 2019\n\n", "# 12 rows, 3 sites\n#\n"]).replace("\n", end)
    )
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([names] if names else [])
    writer.writerows(zip(*(cells for cells, _ in columns), strict=True))
    text.write(rng.choice(["", "", end * 2, f"{end}Source: the town hall{end}"]))
    options = ReadOptions(
        decimal="point" if mark == "." else "comma",
        dates="month-first" if date_style.startswith("%m") else "day-first",
    )
    return text.getvalue(), options, names, [values for _, values in columns]


@pytest.mark.parametrize("seed", range(300))
def test_the_numbers_come_back_or_a_doubt_is_raised(tmp_path, seed):
    rng = random.Random(seed)
    text, options, names, expected = random_file(rng)
    path = tmp_path / "table.txt"
    path.write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))

    table = read_file(path).table
    settled = read_file(path, options).table
    assert names is None or list(table.names) == names
    for column, told, values in zip(table.columns, settled.columns, expected, strict=True):
        np.testing.assert_array_equal(told.values, values)
        assert not told.doubt
        if not column.doubt:
            np.testing.assert_array_equal(column.values, values)


@pytest.mark.parametrize("seed", range(100))
def test_a_mangled_file_is_read_or_refused_in_words(seed):
    rng = random.Random(seed)
    characters = list(random_file(rng)[0][:600])
    for _ in range(rng.randint(1, 40)):
        characters[rng.randrange(len(characters))] = rng.choice(["", *'\n\r"#,;. \t-e:/%\0é9'])
    try:
        table = read_text("".join(characters), "mangled").table
    except InputError as refusal:
        assert "mangled" in str(refusal)
    else:
        assert {len(column.values) for column in table.columns} == {len(table)}
        assert len({name.casefold() for name in table.names}) == len(table.columns)
