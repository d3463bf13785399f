"""Finding the table: each file holds the same three flats."""

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_text

AREAS, PRICES = [150, 200, 250], [6450, 7450, 8450]
ROWS = "150,6450\n200,7450\n250,8450\n"
SPACED = ROWS.replace(",", " ")

NAMED = {
    "commas": "area,price\n" + ROWS,
    "semicolons": "area;price\n" + ROWS.replace(",", ";"),
    "tabs": "area\tprice\n" + ROWS.replace(",", "\t"),
    "pipes": "area|price\n" + ROWS.replace(",", "|"),
    "spaces": "area price\n" + SPACED,
    "space after commas": "area, price\n" + ROWS.replace(",", ", "),
    "space around commas": "area , price\n" + ROWS.replace(",", " , "),
    "quotes after spaces": '"area", "price"\n"150", "6450"\n"200", "7450"\n"250", "8450"',
    "single quotes": "'area','price'\n'150','6450'\n'200','7450'\n'250','8450'",
    "old Mac line ends": ("area,price\n" + ROWS).replace("\n", "\r"),
    "doubled returns": ("area,price\n" + ROWS).replace("\n", "\r\r\n"),
    "blank lines between": ("area,price\n" + ROWS).replace("\n", "\n\n"),
    "tabs that align": "area\t\tprice\n150\t\t6450\n200\t7450\n250\t\t8450",
    "declared separator": "sep=;\narea;price\n" + ROWS.replace(",", ";"),
    "markdown": "| area | price |\n|---|--:|\n| 150 | 6450 |\n| 200 | 7450 |\n| 250 | 8450 |\n",
    "code fence": "```csv\narea,price\n" + ROWS + "```\n",
    "underlined": "area  price\n----  -----\n" + SPACED,
    "title": "Flats sold in 2019\n\narea,price\n" + ROWS,
    "padded title": "Flats sold,\n,\narea,price\n" + ROWS,
    "details above": "Exported,2024-01-05\nRows,3\nVersion,2\nPage,1\n\narea,price\n" + ROWS,
    "details that touch": "Author,Kim\nRows,3\narea,price\n" + ROWS,
    "counts above": "3,2\narea,price\n" + ROWS,
    "long preamble": "Gain: 3.5\nOperator: Kim\nOffset: 2\n" * 30 + "\narea,price\n" + ROWS,
    "long comment": "# 1 2\n" * 5000 + "area,price\n" + ROWS,
    "header in a comment": "# Flats\n# 3 rows, 2 columns\n# area price\n" + SPACED,
    "header in a tight comment": "#area,price\n" + ROWS,
    "spaced comment over commas": "# area price\n" + ROWS,
    "labelled comment": "% Columns: area price\n" + SPACED,
    "comment under the header": "area,price\n# sold, 2019\n" + ROWS,
    "comments among rows": "area,price\n150,6450\n# 1,2\n#3,4\n200,7450 # odd\n250,8450\n",
    "one word long": "Data:  area  price\n" + SPACED,
    "statistics above": (
        "Model 1 of 2\n\n      B0      3450.0     0.25\n      B1        20.0     0.01\n\n\n"
        "Residual    1      0.0        0.0        5.5\n\n\n"
        "Data:   area     price\n         150      6450\n         200      7450\n"
        "         250      8450\n"
    ),
    "R row names": '"area" "price"\n"1" 150 6450\n"2" 200 7450\n"3" 250 8450\n',
    "R row names with commas": "area,price\na,150,6450\nb,200,7450\nc,250,8450\n",
    "printed frame": "    area  price\n7    150   6450\n3    200   7450\n12   250   8450\n",
    "pandas index": ",area,price\n0,150,6450\n1,200,7450\n2,250,8450\n",
    "numbered rows": "#,area,price\n1,150,6450\n2,200,7450\n3,250,8450\n",
    "units row": "area,price\nm2,EUR\n" + ROWS,
    "bracketed units": "area,price\n(sq yd),[1000 Kč]\n" + ROWS,
    "partial units": "area,price\n,$\n" + ROWS,
    "group row": "Flat,\narea,price\n" + ROWS,
    "empty columns": ",,area,,price,\n,,150,,6450,\n,,200,,7450,\n,,,,,\n,,250,,8450,\n",
    "trailing separators": "area,price\n" + ROWS.replace("\n", ",\n"),
    "header repeated": "area,price\n150,6450\n\narea,price\n200,7450\n250,8450\n",
    "subheadings": "area,price\nNorth\n150,6450\n\nSouth\n200,7450\n250,8450\n",
    "footnotes": "area,price\n" + ROWS + "\nSource: survey, 2019\n* estimated\nAll rights kept,\n",
    "spaced footnote": "area price\n" + SPACED + "Prices are from 2019\n",
    "remark beside a row": "area,price\n150,6450,cheap\n200,7450\n250,8450\n",
    "sums beside the table": "area,price,,slope,20\n150,6450,,cut,3450\n200,7450,,,\n250,8450,,,\n",
    "line break in a cell": 'note,area,price\n"a\n1,2,3\nb",150,6450\nc,200,7450\nd,250,8450\n',
    "line break in a name": '"area\n",price\n' + ROWS,
    "inch marks": 'note,area,price\n5" tall,150,6450\n6" tall,200,7450\nd,250,8450\n',
    "names with spaces": "city area price\nNew York 150 6450\nRome 200 7450\nSan Luis Rey 250 8450",
    "aligned names with numbers": (
        "            area  price\nFiat 128     150   6450\n"
        "Valiant      200   7450\nMazda RX4 W  250   8450\n"
    ),
    "names that start with #": "tag,area,price\n#f00,150,6450\n#0f0,200,7450\n#00f,250,8450\n",
    "commas in text": "who;area;price\nLi, A;150;6450\nWu, B;200;7450\nXu, C;250;8450\n",
    "points": "area,price\n(150, 6450)\n(200, 7450),\n(250, 8450)\n",
    "wide commas": ("area,price\n" + ROWS).replace(",", "，"),
    "no-break spaces": ("area price\n" + SPACED).replace(" ", "\u00a0"),
    "a row of types": "area,price\nint,float\n" + ROWS,
    "tabs and remarks": "area\tprice\tnote\n" + ROWS.replace(",", "\t").replace("\n", "\tok\n"),
    "lists": "area = [150, 200, 250]\nprice = [6450, 7450, 8450]",
    "written across": "area,150,200,250\nprice,6450,7450,8450\n",
}


@pytest.mark.parametrize("text", NAMED.values(), ids=NAMED)
def test_the_same_table_is_found(text):
    data = select(read_text(text, "flats").table)
    assert (data.x_names, data.y_name) == (("area",), "price")
    assert (data.x[:, 0].tolist(), data.y.tolist()) == (AREAS, PRICES)
    assert data.rows_skipped == 0


@pytest.mark.parametrize(
    "above",
    ["", "Flats sold this year\n", "3\n", "Flats\n", "Year,2019\n\n", "# three flats in all\n"],
)
def test_two_columns_without_a_header_are_x_and_y(above):
    reading = read_text(above + ROWS, "flats")
    assert reading.table.names == ("x", "y")
    assert reading.table.columns[1].values.tolist() == PRICES
    assert reading.plain and reading.used.header == 0


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2,3\n4,5,6\n", ("column 1", "column 2", "column 3")),
        ("a,A,a\n1,2,3\n", ("a", "A (2)", "a (3)")),
        ("land,2019,2020\nPeru,1.5,1.7\nChad,3,4\n", ("land", "2019", "2020")),
        ("2019,2020\n1.5,1.7\n3,4\n", ("2019", "2020")),
        ("2019,2020\n2020,2021\n2021,2022\n", ("x", "y")),
        ("land,2019,2020,change\nPeru,1,2,1\nChad,3,4,1\n", ("land", "2019", "2020", "change")),
        ("land,2020-01-01,2020-02-01\nPeru,1,2\n", ("land", "2020-01-01", "2020-02-01")),
        (",0,1\n0,5,6\n1,7,9\n", ("column 1", "0", "1")),
        ("2019 sales,2020 sales\n1,2\n3,4\n", ("2019 sales", "2020 sales")),
        ("Men,,Women,\nn,pay,n,pay\n1,2,3,4\n", ("Men n", "Men pay", "Women n", "Women pay")),
        ("floor area   sale price\n150 6450\n200 7450\n", ("floor area", "sale price")),
        ("area (m2) price ($)\n150 6450\n200 7450\n", ("area (m2)", "price ($)")),
        ("# of rooms,% sold\n1,2\n3,4\n", ("# of rooms", "% sold")),
        ("% sold,rooms\n1,2\n3,4\n", ("% sold", "rooms")),
        ("Run 1\tRun 1\nt (s)\tx (m)\n0\t1\n1\t2\n", ("t (s)", "x (m)")),
        ("n=3\n1 2\n2 4\n3 6\n", ("x", "y")),
        ("1,2,3,4,5,6,7,8\n2,4,6,8,9,9,9,9\n", ("x", "y")),
        ("a,b\n10 000,5\n20 000,6\n", ("a", "b")),
        ("land,2015,people\nPeru,1.5,300\nChad,3,450\n", ("land", "2015", "people")),
        ("Unit,t,n\n\nland,2015,n\nPeru,1.5,300\nChad,3,450\n", ("land", "2015", "n")),
        ("age,2015\n1,2\n3,4\n", ("age", "2015")),
        ("dose,10,20,30\n1,2,3,4\n2,4,5,7\n", ("dose", "10", "20", "30")),
        ("land,1990,2020\nPeru,1.5,1.7\nChad,3,4\n", ("land", "1990", "2020")),
        ("1850,2000\n2400,3100\n1200,900\n", ("x", "y")),
        ("'-log p','b'\n1,2\n", ("-log p", "b")),
        ("t,v\n1,2\n3,4\n", ("t", "v")),
        ("s,m\n1,2\n3,4\n", ("s", "m")),
        ("when size\n2024-01-05 10:00 3\n2024-01-06 11:00 4\n", ("when", "size")),
    ],
)
def test_column_names(text, names):
    assert read_text(text, "t").table.names == names


def test_either_row_of_a_two_row_header_chooses_a_column():
    table = read_text("Floor,Sale\narea,price\n" + ROWS, "t").table
    data = select(table, ["floor area"], "sale")
    assert (data.x_names, data.y_name) == (("area",), "price")


def test_lines_are_those_of_the_file():
    text = 'Title\n\nnote,x,y\n"a\nb",1,2\n\n# gone\nc,3,4\n'
    assert read_text(text, "t").table.lines.tolist() == [4, 8]


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("about 100,5450\n" + ROWS, 2),
        ("about 100,1950\n" + ROWS, 2),
        ("NA,NA\n" + ROWS, 2),
        ("100\n" + ROWS, 2),
        (",5450\n" + ROWS, 2),
        ("#N/A,5450\n" + ROWS, 2),
        ("150,6450\nsmall,cheap\n200,7450\n250,8450\n", 3),
        ("150,6450\n175,6,950\n200,7450\n250,8450\n", 3),
        ('150,6450\n"175,69x\n200,7450\n250,8450\n', 3),
        (ROWS + "#N/A,9450\n", 5),
    ],
)
def test_a_faulty_row_is_skipped_and_reported(rows, line):
    data = select(read_text("area,price\n" + rows, "t").table)
    assert data.y.tolist() == PRICES
    assert data.rows_skipped == 1
    assert f"line {line} " in data.describe_skipped()


def test_a_gap_in_aligned_columns_stays_in_its_column():
    table = read_text(
        "  a    b    c\n  1   10  100\n  2       200\n      30  300\n  4   40  400\n", "t"
    ).table
    np.testing.assert_array_equal(table.columns[0].values, [1, 2, np.nan, 4])
    np.testing.assert_array_equal(table.columns[1].values, [10, np.nan, 30, 40])


def test_a_short_row_of_unaligned_spaces_is_not_guessed_at():
    table = read_text("a b c\n1 10 100\n2000 200\n33333 30 3\n4 4 4\n", "t").table
    data = select(table, ["a"], "b")
    assert data.y.tolist() == [10, 30, 4]
    assert "2 cells for 3 columns" in data.describe_skipped()


@pytest.mark.parametrize("firsts", [(150, 200, 250), (1, 2, 3), ("Rome", "Oslo", "Bern")])
def test_numbers_split_by_their_own_commas_are_refused(firsts):
    with pytest.raises(InputError, match="Line 1 names 2 columns, but line 4 has 3 values"):
        read_text("a,price\n{},6,450\n{},7,450\n{},8,450\n".format(*firsts), "t")


def test_a_second_table_is_left_out_and_can_be_asked_for():
    text = "area,price\n" + ROWS + "\nslope,cut\n20,3450\n"
    reading = read_text(text, "t")
    assert len(reading.table) == 3 and not reading.plain
    assert "--header 6" in select(reading.table).describe_skipped()
    assert read_text(text, "t", ReadOptions(header=6)).table.names == ("slope", "cut")


def test_the_longer_of_two_tables_is_read():
    text = "a,b\n1,2\n3,4\n5,6\n\narea,price\n" + ROWS + "300,9450\n"
    table = read_text(text, "t").table
    assert table.names == ("area", "price") and "--header 1" in table.notes[0]
    assert len(read_text(text, "t", ReadOptions(header=1)).table) == 3


def test_options_override_what_is_worked_out():
    assert read_text("7,8\n" + ROWS, "t", ReadOptions(header=1)).table.names == ("7", "8")
    assert read_text("a,b\n" + ROWS, "t", ReadOptions(header=0)).table.names == ("x", "y")
    one = read_text("1,5\n2,5\n", "t", ReadOptions(separator="semicolon")).table
    assert one.columns[0].values.tolist() == [1.5, 2.5]


@pytest.mark.parametrize("text", NAMED.values(), ids=NAMED)
def test_the_options_that_were_used_give_the_same_reading(text):
    first = read_text(text, "t")
    again = read_text(text, "t", first.used)
    assert again.table.names == first.table.names
    assert again.table.lines.tolist() == first.table.lines.tolist()


@pytest.mark.parametrize(
    ("text", "totals"),
    [
        ("flat,a,b\nA,1,5\nB,2,7\nTotal,3,12\n", {2}),
        ("flat,a,b\nA,1,5\nB,2,7\n\nAverage:,1.5,6\nMax,2,7\n", {2, 3}),
        ("a,b\n1,5\n2,7\nTotal,12\n", {2}),
        ("flat,a,b\nAll (total),3,12\nA,1,5\nB,2,7\n", {0}),
        ("flat,a,b\nA,1,5\nB,2,7\nSubtotal,3,12\nC,4,4\nD,5,6\nSubtotal,9,10\n", {2, 5}),
        ("flat,a,b\nA,1,5\nB,2,7\nC,4,8\nD,1,1\nYhteensä,8,21\n", {4}),
        ("a,b\n1,5\n2,7\n4,8\n1,1\n8,21\n", {4}),
        ("a,b\n1,2\n2,4\n3,6\n6,12\n", set()),
        ("who,a,b\nAl,1,5\nBo,2,7\nMax,5,9\n", set()),
        ("firm,a,b\nShell,1,5\nTotal,2,7\nEni,5,9\n", set()),
        ("film,a,b\nUp,1,5\nJaws,2,7\nTotal Recall,5,9\n", set()),
        ("rated,a,b\nAverage,1,5\nGood,2,7\nAverage,5,9\n", set()),
        ("a,b,smokes\n1,5,Y\n2,7,N\n4,4,Y\n3,3,N\n4,4,N\n", set()),
        ("state,a,b\nOH,1,5\nOH,2,7\nSD,3,6\nSD,4,9\n", set()),
        ("who,a,b\nAl,1,5\nBo,2,7\nAll,4,4\nMax,5,9\n", set()),
        ("who,a,b\nAl,1,5\nBo,5,4\nMax,5,5\n", set()),
        ("rated,a,b\nPoor,1,10\nAverage,2,20\nGood,3,30\n", set()),
        ("rated,a,b\nPoor,1,10\nGood,3,30\nAverage,2,24\n", set()),
        ("sex,year,n\nF,2020,5\nTotal,2020,11\nF,2021,7\nTotal,2021,13\n", set()),
        ("who,a,b\nAl,1,5\nBo,2,7\nMax,6,9\nMean,3,7\n", {3}),
        ("who,a,b\nA,1,5\nB,2,7\nC,7,8\nMean,3.33,6.7\nSD,3.21,1.5\nN,3,3\n", {3, 4, 5}),
        ("who,a,b\nA,1,5\nB,2,7\nC,7,8\nMin,1,5\nMax,7,8\n", {3, 4}),
        ("who,a,b\nA,1,5\nB,2,7\nC,7,8\nAll,10,20\n", {3}),
        ("who,a,b\nMedian,2,7\nA,1,5\nB,2,7\nC,7,8\n", {0}),
        ("who,a,b\nA,1,5\nB,2,7\nTotal,3,12\nAverage,1.5,6\n", {2, 3}),
        ("who,a,b\nA,1,5\nB,2,7\nMean,1.5,6\nC,4,4\nD,6,5\nMean,5,4.5\n", {2, 5}),
        ("who,a,b,c\n" + "A,1,5,2\nB,2,7,4\n" * 3 + "Total,9,6.33,3.33\n", {6}),
    ],
)
def test_totals_rows(text, totals):
    assert read_text(text, "t").table.totals == totals


def test_a_total_that_does_not_add_up_is_kept_with_a_note():
    reading = read_text("flat,a,b\nA,1,5\nB,2,7\nTotal,40,90\n", "t")
    assert select(reading.table).y.tolist() == [5, 7, 90]
    assert '"Total" on line 4' in reading.table.notes[0]


def test_a_row_with_an_unknown_label_below_the_summaries_is_kept_with_a_note():
    text = "who,a,b\nA,1,2\nB,2,4\nC,3,7\nMean,2,4.33\nSD,1,2.52\nSkew,0,0.59\n"
    table = read_text(text, "t").table
    assert table.totals == {3, 4} and '"Skew" on line 7' in table.notes[0]
