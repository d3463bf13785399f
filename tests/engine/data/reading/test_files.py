"""Encodings, bad input, limits, and files too long to be read in one piece."""

import random

import numpy as np
import pytest

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading import limits
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_file, read_text

LONG = 40_000


def saved(folder, data):
    path = folder / "flats.dat"
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ("Fläche", "价格")),
        ("utf-8-sig", ("area", "price")),
        ("utf-16", ("Fläche", "Preis")),
        ("utf-16-le", ("area", "price")),
        ("utf-32", ("area", "price")),
        ("cp1252", ("Fläche", "Größe")),
        ("cp1252", ("année", "température")),
        ("utf-8", ("£ per m²", "€")),
        ("gbk", ("可支配收入", "消费支出")),
    ],
)
def test_encodings(tmp_path, encoding, names):
    text = ",".join(names) + "\r\n150,6450\r\n200,7450\r\n"
    table = read_file(saved(tmp_path, text.encode(encoding))).table
    assert table.names == names
    assert table.columns[1].values.tolist() == [6450, 7450]


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "euc_kr", "gb18030"])
def test_the_numbers_survive_an_encoding_that_is_not_recognised(tmp_path, encoding):
    data = select(read_file(saved(tmp_path, "Площадь;Цена\n1,5;2\n".encode(encoding))).table)
    assert (data.x.tolist(), data.y.tolist()) == ([[1.5]], [2])


def test_an_assumed_encoding_is_named_and_blamed_for_a_missing_column(tmp_path):
    path = saved(tmp_path, "площадь;цена\n1,5;2\n".encode("cp1251"))
    reading = read_file(path)
    assert f"{reading.used.encoding} was assumed" in select(reading.table).describe_skipped()
    assert not reading.plain
    with pytest.raises(InputError, match=r"no column.*--encoding"):
        select(reading.table, ["площадь"])
    assert read_file(path, ReadOptions(encoding="cp1251")).table.notes == ()
    assert read_file(saved(tmp_path, "площадь;цена\n1;2\n".encode())).table.notes == ()


def test_an_encoding_can_be_named(tmp_path):
    path = saved(tmp_path, "εμβαδόν,τιμή\n1,2\n".encode("cp1253"))
    assert read_file(path, ReadOptions(encoding="cp1253")).table.names == ("εμβαδόν", "τιμή")
    with pytest.raises(InputError, match="not written in utf-8"):
        read_file(path, ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"area,price\n", "row"),
        (b"Dear class,\nthere is no data today.\n", "no rows of numbers"),
        (random.Random(1).randbytes(5000), "binary"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        (bytes(4000), "binary"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b'[{"x": 1, "y": 2', "JSON"),
        (b"<html><table><tr><td>1", "web page"),
        (b"1," * 1001 + b"1\n", "1,000"),
        (b"1," * 1_000_000, "1,000"),
        (b'a,b\n1,2\n3,"' + b"x" * 200_000 + b'",4\n', "characters"),
    ],
    ids=range(14),
)
def test_bad_files_are_refused_with_their_name_and_the_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=f"flats.dat.*{cause}"):
        read_file(saved(tmp_path, data))


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv.*no such file"):
        read_file(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read_file(tmp_path)


def test_a_file_over_the_size_limit_is_refused_unread(tmp_path):
    path = saved(tmp_path, b"")
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="500 MB"):
        read_file(path)


def test_the_row_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    assert len(read_text("a,b\n" + "1,2\n" * 100, "t").table) == 100
    with pytest.raises(InputError, match="more rows than the limit"):
        read_text("1,2\n" * 101, "t")


def test_a_thousand_columns_are_read():
    rows = np.arange(30_000).reshape(30, 1000) / 4
    table = read_text("\n".join(",".join(map(str, row)) for row in rows), "t").table
    np.testing.assert_array_equal([column.values for column in table.columns], rows.T)


@pytest.mark.parametrize(
    "option",
    [{"separator": ":"}, {"decimal": "."}, {"dates": "iso"}, {"header": -1}, {"encoding": "hex"}],
)
def test_bad_options_name_their_field(option):
    with pytest.raises(InputError) as refusal:
        ReadOptions(**option)
    assert refusal.value.field in option


def long_text(row, changes=()):
    lines = [row(n) for n in range(LONG)]
    for index, line in dict(changes).items():
        lines[index] = line
    return "\n".join(lines)


def test_oddities_far_down_a_long_file():
    changes = {20_000: "20000,", 25_000: "# pause", 30_000: "1,2,3", 35_000: "7,nan"}
    text = "a,b\n" + long_text(lambda n: f"{n},{n / 4}", changes) + "\nTotal,9\n\nSource: us\n"
    data = select(read_text(text, "t").table)
    np.testing.assert_array_equal(data.x[:, 0], np.delete(np.arange(LONG), list(changes)))
    np.testing.assert_array_equal(data.y, data.x[:, 0] / 4)
    np.testing.assert_array_equal(data.table.lines[data.rows], data.x[:, 0] + 2)
    assert data.rows_skipped == 4


def test_a_late_cell_settles_the_style_of_the_whole_column():
    text = long_text(lambda n: f"{n};1.234", {LONG - 1: "5;1.234,5"})
    assert read_text(text, "t").table.columns[1].values[[0, 20_000, -1]].tolist() == [
        1234,
        1234,
        1234.5,
    ]


def test_a_doubt_far_down_a_long_file_is_not_missed():
    text = long_text(lambda n: f"{n};{'7' if n < 30_000 else '1.234'}")
    assert "line 30001" in read_text(text, "t").table.columns[1].doubt


def test_long_files_with_decimal_commas_dates_and_quoted_line_breaks():
    text = long_text(lambda n: f'"flat\n{n}, east";2024-01-{n % 28 + 1:02};{n},5')
    notes, days, sizes = read_text(text, "t").table.columns
    np.testing.assert_array_equal(sizes.values, np.arange(LONG) + 0.5)
    np.testing.assert_array_equal(days.values, 19723 + np.arange(LONG) % 28)
    assert notes.texts[33_333] == "flat\n33333, east"


def test_progress_rises_to_one_and_can_cancel():
    text = long_text(lambda n: f"{n},{n / 4}")
    seen = []
    read_text(text, "t", progress=seen.append)
    assert seen == sorted(seen) and len(set(seen)) > 3 and seen[-1] == 1

    def cancel(fraction):
        if fraction > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_text(text, "t", progress=cancel)
