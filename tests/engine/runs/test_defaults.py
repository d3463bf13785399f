"""The rate, the start and the stop that are chosen when none is given."""

import math

import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.table import table_of
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings
from tests.engine.examples import (
    ARRIVING,
    HOUSES,
    NARROW,
    PARABOLA,
    WIDE,
    finished,
    formula,
    last_theta,
    suits,
)


@pytest.mark.parametrize("optimizer", ARRIVING)
@pytest.mark.parametrize("settings", [PARABOLA, HOUSES.but(scale="auto"), WIDE.but(scale="auto")])
def test_every_rule_arrives_under_default_settings(settings, optimizer):
    if not suits(optimizer, settings):
        with pytest.raises(InputError, match="needs data"):
            finished(settings, optimizer=optimizer)
        return
    # With many parameters RMSProp starts to hop before the last has arrived.
    schedule = "exponential" if optimizer == "rmsprop" else "constant"
    run = finished(settings, optimizer=optimizer, schedule=schedule, steps=8000)
    assert run.converged(run.last)


@pytest.mark.parametrize("settings", [formula("x^2 + 10y^2"), HOUSES.but(scale="auto"), NARROW])
def test_adadelta_arrives_in_the_end(settings):
    run = finished(settings, optimizer="adadelta")
    assert run.converged(run.last)


@pytest.mark.parametrize(
    ("settings", "minimum"),
    [
        (formula("x - ln(x)", 4), [1]),
        (formula("1 - exp(-x^2)", 3), [0]),
        (formula("sqrt(1 + x^2)", 30), [0]),
        (formula("(x-1)^2", 1e15), [1]),
        (formula("1e-12(x-3)^2", 0), [3]),
        (formula("x^4 - 2x^2", 1e-14), [1]),
        (formula("(1-x)^2 + 100(y-x^2)^2", -1.2, 1), [1, 1]),
    ],
)
def test_the_chosen_rate_and_the_default_stop_reach_the_minimum(settings, minimum):
    assert last_theta(finished(settings)) == pytest.approx(minimum, abs=1e-6)


def test_a_random_start_is_seeded_and_inside_the_domain():
    starts = [Run(formula("ln(x)").but(start="random", seed=s)).plan.start[0] for s in (0, 0, 1, 2)]
    assert min(starts) > 0
    assert len(set(starts)) == 3


def test_a_classifier_with_a_weight_held_far_out_still_gets_a_rate():
    table = table_of("t", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 0, 1, 0, 1, 1]})
    held = Settings(table=table, model="logistic", fixed=(("θ1", 1e300),))
    for changes in ({}, {"scale": "standard"}, {"cost": "mse"}):
        assert 0 < Plan(held.but(**changes)).first_rate < math.inf
