import datetime
import struct
import zipfile

import openpyxl
import pytest
import xlwt

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading import limits
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_file

FLATS = [["area", "price"], [1.125, 6450], [2.375, 7450]]


def xlsx(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def xls(folder, **sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                sheet.write(down, across, cell)
    book.save(folder / "book.xls")
    return folder / "book.xls"


def ods(folder, **sheets):
    def element(tag, parts, attributes=""):
        return f"<{tag} {attributes}>{''.join(parts)}</{tag}>"

    def cell(value):
        if isinstance(value, str):
            return element(
                "table:table-cell", f"<text:p>{value}</text:p>", 'office:value-type="string"'
            )
        return element("table:table-cell", "", f'office:value-type="float" office:value="{value}"')

    tables = [
        element(
            "table:table",
            (element("table:table-row", map(cell, row)) for row in rows),
            f'table:name="{name}"',
        )
        for name, rows in sheets.items()
    ]
    with zipfile.ZipFile(folder / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", element("office:document-content", tables))
    return folder / "book.ods"


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_each_format_under_any_extension(tmp_path, save):
    path = save(tmp_path, Empty=[], Flats=FLATS).rename(tmp_path / "flats.csv")
    reading = read_file(path)
    data = select(reading.table)
    assert (data.x[:, 0].tolist(), data.y.tolist()) == ([1.125, 2.375], [6450, 7450])
    assert (reading.sheets, reading.used.sheet, reading.plain) == (
        ("Empty", "Flats"),
        "Flats",
        True,
    )


def test_sheets_are_chosen_by_name_or_number(tmp_path):
    path = xlsx(tmp_path, Cover=[["Year", 2024]], Flats=FLATS, Cars=[["a", "b"], [1, 2]])
    assert read_file(path).used.sheet == "Flats" and not read_file(path).plain
    for wanted in (" cars", "3"):
        assert read_file(path, ReadOptions(sheet=wanted)).table.names == ("a", "b")
    with pytest.raises(InputError, match='"Cover", "Flats", "Cars"') as refusal:
        read_file(path, ReadOptions(sheet="Boats"))
    assert refusal.value.field == "sheet"


def test_a_table_away_from_the_corner_keeps_the_row_numbers_of_the_sheet(tmp_path):
    rows = [[], [], [None, None, "Flats sold"], [], *([None, None, *row] for row in FLATS)]
    reading = read_file(xlsx(tmp_path, Flats=rows))
    assert reading.table.names == ("area", "price")
    assert (reading.used.header, reading.table.lines.tolist()) == (5, [6, 7])


def test_dates_errors_and_numbers_stored_as_text(tmp_path):
    rows = [
        ["day", "size"],
        [datetime.date(1970, 1, 3), 1.125],
        [datetime.datetime(1970, 1, 4, 12), "2,5"],
        [datetime.date(1970, 1, 5), "#DIV/0!"],
    ]
    data = select(read_file(xlsx(tmp_path, Flats=rows)).table)
    assert (data.x[:, 0].tolist(), data.y.tolist()) == ([2, 3.5], [1.125, 2.5])
    assert data.rows_skipped == 1


def test_a_summary_sheet_is_passed_over(tmp_path):
    pivot = [
        ["Row Labels", "Sum of a", "Sum of b"],
        ["x", 1, 2],
        ["y", 3, 5],
        ["Grand Total", 4, 7],
    ]
    for summary in (pivot, [["n", "mean"], [3, 7450]]):
        reading = read_file(xlsx(tmp_path, Summary=summary, Flats=[*FLATS, [3, 8450]]))
        assert reading.table.names == ("area", "price")
        assert '"Flats" was read' in reading.table.notes[0]


def test_the_sheet_with_the_wanted_columns_is_read_or_named(tmp_path):
    cars = [["speed", "cost"], [1, 2], [3, 5], [4, 9]]
    path = xlsx(tmp_path, Cars=cars, More=cars, Flats=FLATS)
    assert read_file(path, wanted=["1", "Price"]).used.sheet == "Flats"
    assert read_file(path, wanted=["nowhere"]).used.sheet == "Cars"
    for options, wanted in [(ReadOptions(sheet="Cars"), []), (ReadOptions(), ["speed"])]:
        with pytest.raises(InputError, match=r'"price" is on sheet "Flats".*--sheet'):
            read_file(path, options, wanted=[*wanted, "cost", "price"])


@pytest.mark.parametrize(
    ("style", "hours"),
    [
        ("h:mm", [0, 12, 23.5, 24, 30, 2000]),
        ("[h]:mm:ss", [-30.25, -0.5, 0, 24, 999, 12_000.5]),
    ],
)
def test_times_and_durations_are_hours(tmp_path, style, hours):
    book = openpyxl.Workbook()
    book.active.append(["t", "v"])
    for row, value in enumerate(hours, 2):
        book.active.append([value / 24, row])
        book.active.cell(row, 1).number_format = style
    book.save(tmp_path / "times.xlsx")
    assert select(read_file(tmp_path / "times.xlsx").table).x[:, 0] == pytest.approx(hours)


def test_a_password_is_named(tmp_path):
    path = xls(tmp_path, Flats=FLATS)
    data = path.read_bytes()
    # The second record of an encrypted workbook is FILEPASS.
    second = data.index(struct.pack("<HH", 0x00E1, 2))
    path.write_bytes(data[:second] + struct.pack("<HHH", 0x002F, 2, 1) + data[second + 6 :])
    with pytest.raises(InputError, match="password"):
        read_file(path)


def test_a_long_sheet(tmp_path):
    rows = [["a", "b"], *([n, n / 8] for n in range(12_000))]
    data = select(read_file(xlsx(tmp_path, Long=rows), ReadOptions(decimal="comma")).table)
    assert data.y.tolist() == [n / 8 for n in range(12_000)]


def test_a_cell_in_the_far_corner_is_refused_before_the_sheet_is_laid_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="1,000"):
        read_file(tmp_path / "far.xlsx")


def test_the_size_limit_applies_as_unpacked(tmp_path, monkeypatch):
    path = xlsx(tmp_path, Flats=FLATS * 500)
    monkeypatch.setattr(limits, "MAX_BYTES", 2 * path.stat().st_size)
    with pytest.raises(InputError, match="unpacked"):
        read_file(path)
