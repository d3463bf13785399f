"""Tables that resemble another layout."""

import pytest

from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.reader import read_text


@pytest.mark.parametrize(
    ("text", "x", "y"),
    [
        ("a,b\n1,2,\n2,4,\n3,7,\n", [1, 2, 3], [2, 4, 7]),  # not row names
        ('"a";"b"\n"1";"2";\n"2";"5";\n', [1, 2], [2, 5]),
        ("10 000,5\n20 500,7\n35 000,9\n", [10_000, 20_500, 35_000], [5, 7, 9]),
        ("1,3\n2,1\n4,5\n7,9\n", [1, 2, 4, 7], [3, 1, 5, 9]),  # not a row of totals
        ("y x\n1 2\n2 5\n4 6\n", [2, 5, 6], [1, 2, 4]),
    ],
)
def test_the_plain_reading_wins(text, x, y):
    data = select(read_text(text, "table").table)
    assert (data.x[:, 0].tolist(), data.y.tolist()) == (x, y)
