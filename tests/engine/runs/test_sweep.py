import math

import pytest

from descent_lab.engine.base.errors import Cancelled
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.sweep import rates_to_try, sweep
from tests.engine.examples import HIMMELBLAU, HOUSES, PARABOLA, ROSENBROCK, finished, formula


def test_the_range_comes_from_the_problem():
    rates = rates_to_try(Plan(HOUSES))
    assert (rates[0], rates[-1], len(rates)) == (1e-8, 1e-4, 50)


def test_the_range_stays_finite_from_an_extreme_start():
    assert rates_to_try(Plan(formula("sin(x)", 1e308, optimizer="adagrad")))[-1] < math.inf


def test_each_trial_matches_the_closed_form():
    trials = sweep(Plan(PARABOLA))
    assert {trial.estimated for trial in trials} == {True, False}
    for trial in trials:
        factor = abs(1 - trial.rate)
        if factor >= 1:
            assert trial.needed == math.inf
        else:
            assert trial.loss == pytest.approx(1 + 2 * factor**2000)
            assert trial.needed == pytest.approx(math.log(1e-3, factor or 1e-3), abs=1)


def test_a_trial_is_the_same_run_at_that_rate():
    settings = ROSENBROCK.but(optimizer="adam")
    trial = sweep(Plan(settings), 50)[20]
    assert trial.loss == finished(settings, rate=trial.rate, steps=50).steps(50, 50).loss[0]


def test_a_sweep_can_be_cancelled():
    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        sweep(Plan(HOUSES), progress=cancel)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "nesterov"])
def test_the_range_reaches_a_rate_that_is_too_large(optimizer):
    settings = HIMMELBLAU.but(optimizer=optimizer)
    trials = sweep(Plan(settings))
    assert trials[-1].loss == math.inf
    assert sum(trial.needed < math.inf for trial in trials) > 15
