"""x and y in two files."""

import numpy as np
import pytest
from pytest import approx

import descent_lab
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import select
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.reading.paired import read_files

X, Y = [1.5, 2.5, 4.0, 7.0], [3.0, 5.0, 9.0, 14.0]
AGES, HEIGHTS = "1.5\n2.5\n4\n7\n", "3\n5\n9\n14\n"


@pytest.fixture
def files(tmp_path):
    def write(ages, heights):
        (tmp_path / "age.txt").write_text(ages, "utf-8")
        (tmp_path / "height.txt").write_text(heights, "utf-8")
        return [tmp_path / "age.txt", tmp_path / "height.txt"]

    return write


@pytest.mark.parametrize(
    ("ages", "heights", "names"),
    [
        (AGES, HEIGHTS, ("age", "height")),
        (f"# ages\n\nyears\n{AGES}", f"{HEIGHTS}\n\n", ("years", "height")),
        (f"value\n{AGES}", f"Value\n{HEIGHTS}", ("value (age)", "Value (height)")),
        ("1.5 2.5 4 7\n", "[3, 5, 9, 14]", ("age", "height")),
        (AGES.replace("\n", "\n\n"), HEIGHTS, ("age", "height")),
        ("1.5\n2.5\nNA\n4\n8\n7\n", "3\n5\n6\n9\n?\n14\n", ("age", "height")),
        ("NA\n1.5\n2.5\n4\n7\n8\n", "1\n3\n5\n9\n14\nNA\n", ("age", "height")),
        (f"a\n#DIV/0!\n{AGES}", f"h\n1\n{HEIGHTS}", ("a", "h")),
        ("1.5\n\n2.5\n4\n7\n", "3\n\n5\n9\n14\n", ("age", "height")),
        ("id,a\n9,1.5\n3,2.5\n5,4\n1,7\n", "id,h\n9,3\n3,5\n5,9\n1,14\n", ("id", "a", "h")),
    ],
)
def test_rows_meet_their_own(files, ages, heights, names):
    reading = read_files(files(ages, heights), ReadOptions())
    data = select(reading.table, y=reading.target)
    assert (reading.table.names, data.x[:, 0].tolist(), data.y.tolist()) == (names, X, Y)


@pytest.mark.parametrize(
    ("ages", "heights", "cause"),
    [
        (AGES, HEIGHTS + "20\n", "age.txt has 4 rows and height.txt has 5"),
        ("1.5\n2.5\n\n7\n", HEIGHTS, "3 rows and height.txt has 4.*line 3 of age.txt"),
        ("1\n\n3\n4\n5\n", "1\n2\n3\n\n5\n", "line 2 of age.txt or on line 4 of height.txt"),
        ('a\n""\n2\n3\n4\n', 'h\n1\n2\n""\n4\n', "line 2 of age.txt or on line 4 of height"),
        ("id,a\n1,5\n2,6\n3,8\n", "id,h\n2,5\n1,6\n3,9\n", "“id” in different orders"),
        ("1,5\n2,5\n4\n7\n", HEIGHTS, "age.txt is ambiguous.*--decimal comma"),
        (AGES, "", "Cannot read height.txt. It is empty"),
    ],
)
def test_rows_that_may_not_match_are_refused(files, ages, heights, cause):
    with pytest.raises(InputError, match=cause):
        read_files(files(ages, heights), ReadOptions())


def test_a_line_passed_over_in_one_file_is_said(files):
    table = read_files(files("1.5\n2.5\n# later\n4\n7\n", HEIGHTS), ReadOptions()).table
    assert select(table).x[:, 0].tolist() == X
    assert "line 3 of age.txt" in table.notes[0]


def test_decimal_commas_once_settled(files):
    table = read_files(files("1,5\n2,5\n4\n7\n", HEIGHTS), ReadOptions(decimal="comma")).table
    assert select(table).x[:, 0].tolist() == X


@pytest.mark.parametrize("header", ["", "pet\n"])
def test_a_file_of_labels_is_y(files, header):
    paths = files(
        "1 5\n2 3\n3 8\n4 1\n5 5\n6 6\n", f"{header}cat\nbig dog\n" + "Cat\nbig dog\n" * 2
    )
    result = descent_lab.run(paths, x=["x1", "x2"], l2=1)
    assert (result.classes, result.rows_used) == (["big dog", "cat"], 6)


def test_two_arrays_are_fitted_and_neither_is_written_over(tmp_path):
    paths = [tmp_path / "X.npy", tmp_path / "y.npy"]
    np.save(paths[0], np.array([X]).T)
    np.save(paths[1], Y)
    assert descent_lab.run(paths).theta == approx(np.polyfit(X, Y, 1)[::-1])
    assert descent_lab.run(paths, x="y").theta == approx(np.polyfit(Y, X, 1)[::-1])
    with pytest.raises(InputError, match=r"y\.npy"):
        descent_lab.run(paths, history=paths[1])
    assert np.load(paths[1]).tolist() == Y
