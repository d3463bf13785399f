import pytest
from pytest import approx

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.diagnosis.diagnose import diagnose
from tests.engine.examples import PARABOLA, finished, formula, last_theta, textbook, thetas


@pytest.mark.parametrize(
    ("schedule", "rate_at"),
    [
        ("step", lambda k: 0.8 ** (k // 4)),
        ("exponential", lambda k: 0.8**k),
        ("inverse", lambda k: 1 / (1 + 0.8 * k)),
    ],
)
def test_schedules_apply_to_the_rate_last_set(schedule, rate_at):
    rates = [(0.1 if k < 7 else 0.3) * rate_at(k) for k in range(20)]
    changes = {"schedule": schedule, "decay": 0.8, "decay_every": 4, "rate_changes": ((7, 0.3),)}
    run = finished(PARABOLA, rate=0.1, steps=20, **changes)
    assert thetas(run) == pytest.approx(textbook("gd", lambda p, _: p - 2, [0], rates), rel=1e-13)


def test_another_limit_leaves_a_cosine_as_it_was():
    whole = finished(PARABOLA, schedule="cosine", steps=40, rate=0.01, stop=())
    assert thetas(finished(whole.settings, steps=15)).tolist() == thetas(whole)[:16].tolist()
    assert last_theta(finished(whole.settings, steps=90)) == last_theta(whole)


def test_a_long_warm_up_is_not_taken_for_a_fault_or_an_end():
    run = finished(formula("(x - 1000001)^2", 1e6, rate=1e-3, warmup=20_000))
    for step in (1, 30, 1000, 15_000):
        assert diagnose(run, step).findings == ()
    assert last_theta(run) == approx([1000001], abs=1e-2)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"schedule": "cosine", "decay": 0.5}, "other than cosine"),
        ({"decay_steps": 5}, "for the cosine"),
        ({"schedule": "cosine", "decay_steps": 5, "warmup": 5}, "must end before"),
    ],
)
def test_a_schedule_that_makes_no_sense_is_refused(changes, complaint):
    with pytest.raises(InputError, match=complaint):
        finished(PARABOLA, **changes)
