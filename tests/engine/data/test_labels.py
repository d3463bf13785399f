"""Class labels as people type them."""

import pytest

from descent_lab.engine.data.dataset import select, suggest_columns
from descent_lab.engine.data.reading.reader import read_text


def labelled(cells):
    return read_text("a,label\n" + "".join(f"{n}.5,{c}\n" for n, c in enumerate(cells)), "t").table


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "0.0", " 1"],
        ["FALSE", "TRUE", "false ", "True"],
        ["no", "Yes", "N", "y"],
        ["No", "yes", "0", "TRUE"],
        ["F", "M", "female", "m "],
        ["'no'", "yes", "no.", "'YES'"],
        ["1st", "2nd", "1st", "2nd"],
        ["+", "-", "+", "-"],
        ["F", "N", "F", "N"],
        ["caf\u00e9", "tea", "cafe\u0301", "ｔｅａ"],
    ],
    ids=" ".join,
)
def test_two_classes_however_they_are_written(cells):
    data = select(labelled(cells * 2), y="label", classify=True)
    assert (len(data.classes), data.y.tolist()) == (2, [0, 1] * 4)


@pytest.mark.parametrize(("cells", "odd"), [("no yes no yes", "-"), ("0 1 0 1", "yes")])
def test_a_row_with_no_label_is_skipped_and_named(cells, odd):
    data = select(labelled([*cells.split(), odd]), y="label", classify=True)
    assert data.y.tolist() == [0, 1, 0, 1]
    assert f'line 6 ("{odd}")' in data.describe_skipped()


@pytest.mark.parametrize(
    ("header", "last", "expected"),
    [
        ("id,a,b,passed", "0 1 1 0", (("a", "b"), "passed")),
        ("id,a,b,pet", "cat dog dog cat", (("a", "b"), "pet")),
        ("id,a,b,name", "Al Bo Cy Di", (("a",), "b")),
        ("id,a,b,price", "3 1 4 2", (("a",), "price")),
        ("id,y,x,flag", "0 1 1 0", (("x",), "y")),
    ],
)
def test_classes_in_the_last_column_are_suggested(header, last, expected):
    rows = "".join(f"{n},{n * n},{7 - n},{cell}\n" for n, cell in enumerate(last.split()))
    assert suggest_columns(read_text(f"{header}\n{rows}", "t").table) == expected
