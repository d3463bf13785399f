import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from tests.engine.examples import NARROW, data, finished, scatter, thetas


@pytest.mark.parametrize("rows", [23, 5000])
def test_each_epoch_sees_every_row_once_in_a_new_order(rows):
    batches = Plan(data(*scatter(rows, 1), batch=rows // 4 + 1)).batches
    edge = batches.epochs_per_shuffle
    orders = [
        tuple(np.concatenate([batches.rows(4 * epoch + place) for place in range(4)]))
        for epoch in {0, edge - 1, edge, edge + 1, 10**8}
    ]
    assert len(set(orders)) == len(orders)
    assert all(sorted(order) == list(range(rows)) for order in orders)


def test_without_shuffling_rows_come_in_file_order():
    batches = Plan(NARROW.but(batch=10, shuffle=False)).batches
    assert [batches.rows(step).tolist() for step in (2, 3)] == [[20, 21, 22], list(range(10))]
    sizes = [(len(y), weight) for _, y, weight in next(batches.blocks(1, 4)).trimmed()]
    assert sizes == [(10, 0.1), (3, 1 / 3), (10, 0.1)]


@pytest.mark.parametrize("scale", ["range", "whiten"])
def test_data_too_large_to_keep_as_features_gives_the_same_steps(monkeypatch, scale):
    kept = thetas(finished(NARROW, batch=5, steps=50, scale=scale))
    monkeypatch.setattr("descent_lab.engine.runs.batches._CELLS_KEPT", 0)
    assert (thetas(finished(NARROW, batch=5, steps=50, scale=scale)) == kept).all()


def test_the_seed_decides_the_run():
    first, same, other = (thetas(finished(NARROW, batch=2, steps=50, seed=s)) for s in (1, 1, 2))
    assert (first == same).all()
    assert (first != other).any()


def test_a_batch_of_all_the_rows_is_plain_descent():
    assert (thetas(finished(NARROW, batch=23)) == thetas(finished(NARROW))).all()


@pytest.mark.parametrize("stop", [None, (("loss-change", 1e-9),), (("step-size", 1e-9),)])
def test_one_lucky_batch_does_not_fire_a_stop_rule(stop):
    settings = data([1, 2, 3, 4], [0, 5, 4, 9], batch=1, shuffle=False, rate=0.01, steps=40)
    run = finished(settings, stop=stop)
    assert run.steps(0, 1).step_size[1] == 0
    assert run.ending.status == "step-limit"


def test_rows_seen_counts_short_batches():
    plan = Run(NARROW.but(batch=10)).plan  # of 23 rows
    seen = np.cumsum([0, *(len(plan.batches.rows(step)) for step in range(8))])
    assert plan.rows_seen(np.arange(9)).tolist() == seen.tolist()
    assert plan.rows_seen(np.array([2.5])) == [21.5]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"batch": 24}, "larger than the data"),
        ({"batch": 2, "optimizer": "newton"}, "all the rows"),
    ],
)
def test_impossible_batches_are_refused(changes, complaint):
    with pytest.raises(InputError, match=complaint):
        Plan(NARROW.but(**changes))
