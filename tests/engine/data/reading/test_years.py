"""Tables with years across the top, as statistical offices publish them."""

import numpy as np
import openpyxl
import pytest

from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_file, read_text

YEARS = list(range(1798, 1804))
CHAD = [9700, 9800, 9900, 10_000, 10_500, 1_200_000]
HEADER, VALUES = ",".join(map(str, YEARS)), ",".join(map(str, CHAD))
STYLES = {
    "World Bank": (
        '"Data Source","Indicators",\n\n"Last Updated Date","2024-06-28",\n\n'
        f"Country Name,Country Code,Indicator Name,{HEADER},\n"
        "Aruba,ABW,People,,,3,4,5,,\nSt. Martin (French part),MAF,People,,,,,,,\n"
        f'Not classified,INX,People,,,,,,,\n"Korea, Rep.",KOR,People,1,2,3,4,5,6,\n'
        f"Chad,TCD,People,{VALUES},\n"
    ),
    "DataBank": (
        f"Series Name,Country Name,{','.join(f'{y} [YR{y}]' for y in YEARS)}\n"
        f"People,Peru,1,..,3,4,5,6\nPeople,Chad,{VALUES}\n,,,,,,,\n"
        "Last Updated: 06/28/2024,,,,,,,\n"
    ),
    "Gapminder": f"country,{HEADER}\nChad,9700,9800,9900,10k,10.5k,1.2M\nPeru,1M,2M,3M,4M,5M,1B\n",
    "one row": f"code,country,{HEADER}\nTCD,Chad,{VALUES}\n",
}


@pytest.mark.parametrize("text", STYLES.values(), ids=STYLES)
def test_each_row_becomes_a_column(text):
    table = read_text(text, "t").table
    data = select(table, y="Chad")
    assert (data.x_names, data.x[:, 0].tolist(), data.y.tolist()) == (("Year",), YEARS, CHAD)
    assert "years run across" in table.notes[0]


def test_in_a_workbook_with_two_labels_to_a_row(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Country", "Series", *YEARS])
    for place, labels in enumerate((c, s) for c in ("Chad", "Peru") for s in ("GDP", "CO2")):
        book.active.append([*labels, *(np.array(CHAD) + place + 0.125).tolist()])
    book.save(tmp_path / "a.xlsx")
    data = select(read_file(tmp_path / "a.xlsx").table, y="Peru: GDP")
    assert data.y.tolist() == [value + 2.125 for value in CHAD]


@pytest.mark.parametrize("how", [{"wanted": ["1990", "1994"]}, {"options": ReadOptions(header=1)}])
def test_one_year_can_be_fitted_against_another(tmp_path, how):
    (path := tmp_path / "a.csv").write_text(
        "country,1990,1991,1992,1993,1994\nChad,1,0,0,0,3\nPeru,2,0,0,0,5\nFiji,4,0,0,0,9\n"
    )
    assert select(read_file(path, **how).table, ["1990"], "1994").y.tolist() == [3, 5, 9]


def test_a_line_of_years_over_one_of_values_keeps_its_name():
    assert read_text(f"Jahr,{HEADER}\nChad,{VALUES}\n", "t").table.names == ("Jahr", "Chad")


def test_rows_that_all_hold_years_are_data():
    text = "".join(f"team {n},{n + 1990},2001,2005,2010,2020\n" for n in range(4))
    assert len(read_text(text, "t").table.columns) == 6
