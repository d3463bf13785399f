import math

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import choose_columns, select
from descent_lab.engine.data.reading.reader import read_text
from descent_lab.engine.data.table import table_of


def chosen(text, x=(), y=None):
    x_columns, y_column = choose_columns(read_text(text, "t").table, x, y)
    return [column.name for column in (*x_columns, y_column)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,b,c,who\n5,1,2,Al\n7,3,4,Bo\n", ["a", "c"]),
        ("size,price\n1,300\n2,500\n", ["size", "price"]),
        ("x,b,c\n1,5,2\n2,7,4\n3,8,1\n", ["x", "c"]),
        ("No.,b,c\n1,5,2\n2,7,4\n3,8,1\n", ["b", "c"]),
        ("index,b,c\n104,5,2\n99,7,4\n", ["index", "c"]),
        ("b,c,id\n5,2,17\n7,4,3\n", ["b", "c"]),
        (",b,c\n17,5,2\n3,7,4\n", ["b", "c"]),
        ("index,b\n1,5\n2,7\n", ["index", "b"]),
        ("1,5,2\n2,7,4\n3,8,1\n", ["column 2", "column 3"]),
        ("1,5\n2,7\n3,8\n", ["x", "y"]),
        ("price,day\n5,2024-01-01\n7,2024-01-02\n", ["day", "price"]),
        ("a,b,notes\n5,1,\n7,3,\n", ["a", "b"]),
    ],
)
def test_default_columns(text, names):
    assert chosen(text) == names


@pytest.mark.parametrize(
    ("text", "names", "by_position"),
    [
        ("Y,a,b\n5,1,2\n7,3,4\n", ["a", "Y"], ["Y", "b"]),
        ("t,y,x,z\n5,1,2,3\n7,3,4,9\n", ["x", "y"], ["t", "z"]),
        ("k,a,b,c\n6,1,2,0\n6,3,4,0\n", ["a", "b"], ["k", "c"]),
        ("a,b,c\n1,2,7\n2,4,8\n" + "3,5,\n" * 6, ["a", "b"], ["a", "c"]),
        ("a,b\n1,5\n2,5\n", ["a", "b"], ["a", "b"]),
        ("a,b,y\n1,5,\n2,6,\n", ["a", "b"], ["a", "b"]),
    ],
)
def test_names_and_contents_come_before_position(text, names, by_position):
    assert chosen(text) == names
    x_columns, y_column = choose_columns(read_text(text, "t").table, by_position=True)
    assert [x_columns[0].name, y_column.name] == by_position


def test_a_default_is_never_a_column_already_chosen():
    text = "a,b,c\n5,1,2\n7,3,4\n"
    assert chosen(text, y="a") == ["b", "a"]
    assert chosen(text, x=["c"]) == ["c", "b"]


def test_a_name_ignores_case_and_outer_spaces_and_comes_before_a_number():
    table = table_of("t", {"Area": [1], "1": [2], "price": [3]})
    x_columns, y_column = choose_columns(table, [" AREA ", "1"], "3")
    assert (*x_columns, y_column) == table.columns


@pytest.mark.parametrize(
    ("x", "y", "field", "cause"),
    [
        (["age"], None, "x", r"who \(text\), a, b"),
        ([], "4", "y", r"who \(text\), a, b"),
        (["who"], "b", "x", "“Al” in every row"),
        (["b"], "who", "y", '"Al" on line 2'),
        (["a", "b"], None, "y", "two columns of numbers"),
        (["a"] * 51, "b", "x", "50"),
    ],
)
def test_a_bad_choice_names_its_field_and_cause(x, y, field, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        select(read_text("who,a,b\nAl,1,2\n", "t").table, x, y)
    assert refusal.value.field == field


def test_only_gaps_in_chosen_columns_and_totals_drop_a_row():
    text = "who,a,b,c\nAl,1,?,5\nBo,2,3,\nCy,4,6,9\nTotal,7,9,14\n"
    table = read_text(text, "t").table
    assert select(table, ["a"], "c").rows.tolist() == [0, 2]
    data = select(table, ["a", "b"], "c")
    assert (data.x.tolist(), data.y.tolist()) == ([[4, 6]], [9])
    assert data.describe_skipped() == (
        '3 rows skipped: no number for "b" on line 2 ("?"); '
        'no number for "c" on line 3 (empty); totals on line 5.'
    )


def test_many_skipped_rows_are_described_briefly():
    table = table_of("t", {"x": np.arange(5001.0), "y": [1] + [math.nan] * 5000})
    description = select(table).describe_skipped()
    assert description.startswith("5,000 rows") and description.endswith("and 4,995 more.")
    assert len(description) < 200


def test_a_whole_table_is_not_copied():
    table = table_of("t", {"x": [1, 2], "y": [3, 4]})
    data = select(table)
    assert np.shares_memory(data.x, table.columns[0].values)
    assert np.shares_memory(data.y, table.columns[1].values)
    assert data.describe_skipped() == ""


def test_no_usable_row_says_why():
    with pytest.raises(InputError, match='no usable row: no number for "x" on line 2'):
        select(table_of("t", {"x": [1, math.nan], "y": [math.nan, 2]}))


def test_an_empty_table_has_columns_but_nothing_to_fit():
    table = table_of("t", {"x": [], "y": []})
    assert choose_columns(table) == (table.columns[:1], table.columns[1])
    with pytest.raises(InputError, match="no rows"):
        select(table)


def test_the_e_of_a_number_is_not_a_column():
    table = table_of("t", {"e": [2, 3], "y": [1, 2]})
    assert select(table, ["1e-2*e + 2e"], "y").x[:, 0].tolist() == [4.02, 6.03]
