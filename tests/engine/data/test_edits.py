import math

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.edits import add_row, cell_text, delete_rows, parse_cell, set_cells
from descent_lab.engine.data.table import Column, Table

X = Column("x", np.array([1, np.nan, 3]), texts={1: "n/a"})
DAY = Column("day", np.array([0, 1.5, 19_000]), "date")
TABLE = Table("data", (X, DAY), np.array([2, 3, 5]), frozenset({2}))


def cells(table, column=0):
    return [cell_text(table.columns[column], row) for row in range(len(table))]


def test_edits_leave_the_old_table_as_it_was():
    assert cells(set_cells(TABLE, 1, {"x": 2.5})) == ["1", "2.5", "3"]
    assert cells(add_row(TABLE, {"x": 4}), 1) == [
        "1970-01-01",
        "1970-01-02 12:00:00",
        "2022-01-08",
        "",
    ]
    assert cells(TABLE) == ["1", "n/a", "3"]


def test_texts_lines_and_totals_follow_their_rows():
    table = delete_rows(TABLE, [0])
    assert (cells(table), table.lines.tolist(), table.totals) == (["n/a", "3"], [3, 5], {1})


def test_a_cell_reads_back_as_shown():
    assert [parse_cell(DAY, text) for text in cells(TABLE, 1)] == DAY.values.tolist()
    assert math.isnan(parse_cell(X, " "))
    with pytest.raises(InputError, match="2024-03-31"):
        parse_cell(DAY, "soon")


@pytest.mark.parametrize("seed", range(5))
def test_labels_follow_any_edits_as_a_list_would(seed):
    random = np.random.default_rng(seed)
    labels = [f"label {row}" for row in range(60)]
    column = Column("kind", np.full(60, np.nan), "text", dict(enumerate(labels)))
    table = Table("data", (column,), np.arange(60))
    for edit in range(60):
        row, text = int(random.integers(len(labels))), f"typed {edit}" if edit % 5 else ""
        action, cell = random.integers(3), {"kind": parse_cell(column, text)}
        if action == 0:
            table, labels[row] = set_cells(table, row, cell), text
        elif action == 1:
            table, labels = add_row(table, cell), [*labels, text]
        else:
            gone = {row, row // 2}
            table = delete_rows(table, gone)
            labels = [label for at, label in enumerate(labels) if at not in gone]
        assert cells(table) == labels
        assert dict(table.columns[0].texts.items()) == {r: t for r, t in enumerate(labels) if t}
