import numpy as np
import pytest

from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.tuning import tuned_rate
from descent_lab.engine.session.comparisons import tuned_optimizers
from tests.engine.examples import NARROW, ROSENBROCK, formula, textbook


def steps_on_rosenbrock(optimizer, rate):
    def gradient(theta, _):
        x, y = theta
        return -2 * (1 - x) - 400 * x * (y - x * x), 200 * (y - x * x)

    path = textbook(optimizer, gradient, (-1.2, 1), [rate] * 20_000)
    return np.flatnonzero(np.hypot(*(path - 1).T) > 1e-3).max() + 1


def test_momentum_beats_plain_descent_on_rosenbrock():
    rates = {name: tuned_rate(Plan(ROSENBROCK.but(optimizer=name))) for name in ("gd", "momentum")}
    plain, momentum = (steps_on_rosenbrock(*pair) for pair in rates.items())
    assert 5 * momentum < plain < steps_on_rosenbrock("gd", 0.001)


def test_on_a_quadratic_the_rate_is_near_the_textbook_best():
    # 2/(largest + smallest curvature)
    assert tuned_rate(Plan(formula("x^2 + 10y^2", 1, 1))) == pytest.approx(2 / 22, rel=0.15)


def test_the_race_is_the_same_whoever_calls_it_and_at_whatever_rate():
    settings = NARROW.but(steps=300)
    fields = [
        {racer.optimizer: racer.rate for racer in tuned_optimizers(Plan(settings.but(**changes)))}
        for changes in ({"rate": 1e-9}, {"optimizer": "adam", "rate": 50.0})
    ]
    assert fields[0] == fields[1]


@pytest.mark.parametrize("text", ["x", "sqrt(x)", "exp(-x)", "1e300x^2"])
def test_a_problem_with_no_good_rate_still_gets_one(text):
    assert 0 < tuned_rate(Plan(formula(text, 1, steps=200))) < np.inf
