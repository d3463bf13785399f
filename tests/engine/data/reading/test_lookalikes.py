"""Tables that resemble another layout."""

import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.reader import read_text


@pytest.mark.parametrize(
    ("text", "x", "y"),
    [
        ("a,b\n1,2,\n2,4,\n3,7,\n", [1, 2, 3], [2, 4, 7]),  # not row names
        ('"a";"b"\n"1";"2";\n"2";"5";\n', [1, 2], [2, 5]),
        ("10 000,5\n20 500,7\n35 000,9\n", [10_000, 20_500, 35_000], [5, 7, 9]),
        ("1,3\n2,1\n4,5\n7,9\n", [1, 2, 4, 7], [3, 1, 5, 9]),  # not a row of totals
        ("m\tT\n10\t2.1 ± 0.2\n20\t4.0 ± 0.3\n", [10, 20], [2.1, 4]),
        ("m T\n10 2.1 ± 0.2\n20 4.0 ± 0.3\n", [10, 20], [2.1, 4]),
        ("10,2.1 +/- 0.2\n20,4.0 +/- 0.3\n", [10, 20], [2.1, 4]),
        ("geo\t2020\t2021\nA\t1 p\t2 e\nB\t3\t5\nC\t4\t7 p\n", [1, 3, 4], [2, 5, 7]),
        ("a  b\n1  10 500,5\n2  20 300,7\n", [1, 2], [10_500.5, 20_300.7]),
        ("a b\n10 500,5\n20 300,7\n", [10, 20], [500.5, 300.7]),
        ("1\t10 500,5\n2\t20 300,7\n", [1, 2], [10_500.5, 20_300.7]),
        ("y x\n1 2\n2 5\n4 6\n", [2, 5, 6], [1, 2, 4]),
    ],
)
def test_the_plain_reading_wins(text, x, y):
    data = select(read_text(text, "table").table)
    assert (data.x[:, 0].tolist(), data.y.tolist()) == (x, y)


@pytest.mark.parametrize(
    "text", ["10 500,5\n20 300,7\n", "1,10 500\n2,20 300\n", "1 10 500,5\n2 20 300,7\n"]
)
def test_a_space_that_may_group_thousands_is_asked_about(text):
    with pytest.raises(InputError, match=r"Line 1 is ambiguous.*--separator") as refusal:
        read_text(text, "t")
    assert refusal.value.field == "separator"


@pytest.mark.parametrize(("separator", "row"), [("spaces", [10, 500.5]), ("comma", [10_500, 5])])
def test_the_separator_settles_such_a_space(separator, row):
    table = read_text("10 500,5\n20 300,7\n", "t", ReadOptions(separator=separator)).table
    assert [column.values[0] for column in table.columns] == row
