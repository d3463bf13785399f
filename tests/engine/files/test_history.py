import csv

import pytest

from descent_lab.engine.files.history import write_history
from tests.engine.examples import HOUSES, finished, formula


def written(tmp_path, run, every=1):
    write_history(tmp_path / "history.csv", run, run.last, every)
    with (tmp_path / "history.csv").open() as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("last", "every"), [(0, 1), (3000, 1), (40_000, 7), (40_000, 20_000), (9, 50)]
)
def test_every_nth_step_and_the_last_are_written_in_full(tmp_path, last, every):
    run = finished(HOUSES, steps=last)
    header, *rows = written(tmp_path, run, every)
    steps = run.steps(0, last)
    assert header == ["step", "theta0", "theta1", "loss", "g0", "g1", "change"]
    assert [int(row[0]) for row in rows] == sorted({*range(0, last, every), last})
    assert rows[0][-1] == ""
    for row in rows[1:]:
        k = int(row[0])
        change = steps.loss[k] - steps.loss[k - 1]
        assert [*map(float, row[1:])] == [
            *steps.theta[k],
            steps.loss[k],
            *steps.gradient[k],
            change,
        ]


def test_a_slope_that_does_not_exist_is_left_empty(tmp_path):
    assert written(tmp_path, finished(formula("sqrt(x)", 0)))[1] == ["0", "0.0", "0.0", "", ""]
