from fractions import Fraction

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.reading.reader import read_text
from descent_lab.engine.data.table import table_of
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import SCALES, Settings
from tests.engine.examples import (
    AREA,
    HOUSES,
    PRICE,
    data,
    design,
    exact_fit,
    finished,
    last_theta,
    scatter,
    thetas,
)

RANDOM = np.random.RandomState(1)
YEARS = np.arange(1990.0, 2025)
TREND = 50 + 0.02 * (YEARS - 2000) ** 2 + RANDOM.randn(35)
ALIKE = RANDOM.randn(30, 1) + 1e-4 * RANDOM.randn(30, 3)
CASES = {
    "houses": (AREA, PRICE, 1, True),
    "through the origin": (AREA, PRICE, 1, False),
    "cubic": (AREA, PRICE, 3, True),
    "cubic through the origin": (AREA, PRICE, 3, False),
    "two features squared": (*scatter(20, 2), 2, True),
    "wide": (*scatter(30, 10), 1, True),
    "tall": (*scatter(4500, 1), 1, True),
    "timestamps": (1e9 + np.arange(35.0), TREND, 1, True),
    "years at degree 5": (YEARS, TREND, 5, True),
    "tiny units": (YEARS * 1e-30, TREND * 1e-20, 1, True),
    "huge units": (YEARS * 1e40, TREND * 1e60, 1, True),
    "mixed units": (ALIKE * [1e-90, 1, 1e90], TREND[:30], 1, True),
    "y far from zero": (YEARS, TREND + 1e12, 1, True),
    "nearly alike": (ALIKE, ALIKE.sum(axis=1) + RANDOM.randn(30), 1, True),
    "a perfect fit": ([1, 2, 3], [3, 5, 7], 1, True),
}


@pytest.mark.parametrize("name", CASES)
def test_defaults_reach_the_exact_fit(name):
    x, y, degree, intercept = CASES[name]
    expected = exact_fit(design(x, degree, intercept), y)
    run = finished(data(x, y, degree=degree, intercept=intercept, scale="auto"))
    assert run.problem.exact(run.plan.start) == pytest.approx(expected, rel=1e-9, abs=0)
    assert last_theta(run) == pytest.approx(
        expected, rel=1e-6 if "far" not in name else 1e-3, abs=0
    )
    assert run.ending.status == "stop-rule"
    assert diagnose(run, run.last).converged


@pytest.mark.parametrize("name", ["houses", "cubic", "wide", "timestamps"])
def test_newton_needs_no_scaling(name):
    x, y, degree, _ = CASES[name]
    run = finished(data(x, y, degree=degree, optimizer="newton"), steps=8)
    assert last_theta(run) == pytest.approx(exact_fit(design(x, degree), y), rel=1e-6)


@pytest.mark.parametrize("name", ["houses", "cubic through the origin", "wide", "tall"])
@pytest.mark.parametrize(
    ("cost", "half", "mean"),
    [("half-mse", 2, True), ("mse", 1, True), ("half-sse", 2, False), ("sse", 1, False)],
)
def test_loss_and_gradient_are_the_sums_over_the_rows(name, cost, half, mean):
    x, y, degree, intercept = CASES[name]
    problem = Plan(data(x, y, degree=degree, intercept=intercept, cost=cost)).problem
    rows, theta = np.array(design(x, degree, intercept), float), np.linspace(-1, 2, problem.size)
    errors, divisor = rows @ theta - y, half * (len(y) if mean else 1)
    assert problem.loss(theta) == pytest.approx(errors @ errors / divisor, rel=1e-12)
    assert problem.excess_loss(theta) + problem.quadratic.lowest_loss == pytest.approx(
        problem.loss(theta)
    )
    assert problem.gradient(theta) == pytest.approx(2 * errors @ rows / divisor, rel=1e-11)
    assert problem.hessian(theta) == pytest.approx(2 * rows.T @ rows / divisor, rel=1e-11)


def test_the_loss_keeps_its_digits_near_a_perfect_fit():
    x, theta = [1000.0, 2000, 3000], np.array([1e-6, 2.0])
    loss = Plan(data(x, [2000, 4000, 6000])).problem.loss(theta)
    assert loss == pytest.approx(float(Fraction(1e-6) ** 2 / 2), rel=1e-5, abs=0)


@pytest.mark.parametrize("features", [2, 10])
@pytest.mark.parametrize("scale", ["standard", "range"])
def test_scaled_steps_are_those_of_a_hand_calculation(scale, features):
    x, y = scatter(25, features)
    shift, spread = (x.mean(0), x.std(0)) if scale == "standard" else (x.min(0), np.ptp(x, axis=0))
    rows, point = np.column_stack([np.ones(25), (x - shift) / spread]), np.zeros(features + 1)
    for _ in range(20):
        point -= 0.1 * (rows @ point - y) @ rows / 25
    slopes = point[1:] / spread
    run = finished(data(x, y, scale=scale, rate=0.1, steps=20))
    assert last_theta(run) == pytest.approx([point[0] - slopes @ shift, *slopes], rel=1e-11)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("scale", SCALES)
def test_scaling_keeps_the_starting_line(scale, intercept):
    x, y = scatter(12, 2)
    start = (0.1, 0.2, 0.3, 0.4, 0.5)[not intercept :]
    run = finished(data(x, y, scale=scale, degree=2, intercept=intercept, start=start, steps=1))
    predicted = np.array(design(x, 2, intercept), float) @ start
    assert tuple(thetas(run)[0]) == start
    assert run.problem.predict(x, run.plan.start) == pytest.approx(predicted)
    assert run.problem.model.features(x) @ run.plan.start == pytest.approx(predicted)
    assert run.steps(0, 0).loss[0] == pytest.approx(((predicted - y) ** 2).mean() / 2)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        (np.column_stack([AREA, np.multiply(AREA, 0.1)]), PRICE, "“x2” follows from “x1”"),
        (np.column_stack([AREA, [0.1] * 7]), PRICE, "“x2” is the same in every row"),
        ([5.0] * 7, PRICE, "“x1” is the same in every row"),
        ([3.0], [4.0], "1 row can't settle 2 parameters"),
        (*scatter(4, 12), "4 rows can't settle 13 parameters"),
    ],
)
def test_data_with_many_best_fits_gets_one_and_an_explanation(x, y, cause):
    run = finished(data(x, y, scale="auto"))
    rows = np.array(design(x), float)
    best = rows @ np.linalg.lstsq(rows, y, rcond=1e-12)[0]
    assert rows @ last_theta(run) == pytest.approx(best, rel=1e-8)
    diagnosis = diagnose(run, run.last)
    assert diagnosis.converged
    assert [finding.id for finding in diagnosis.findings] == ["collinear"]
    assert cause in diagnosis.verdict


@pytest.mark.parametrize("level", [0, 0.1, -1e9 / 3])
def test_a_constant_y_is_fitted(level):
    run = finished(data(AREA, [level] * 7, scale="auto"))
    assert run.converged(run.last)
    assert last_theta(run) == pytest.approx([level, 0], abs=1e-11 * abs(level))
    assert np.isnan(run.problem.r_squared(run.plan.start))


def test_the_stable_limit_and_the_fit_statistics():
    rows, plan = np.array(design(AREA), float), Plan(HOUSES)
    assert plan.stable_limit == pytest.approx(2 / np.linalg.eigvalsh(rows.T @ rows / 7)[-1])
    problem, best = plan.problem, plan.problem.quadratic.minimiser
    assert problem.r_squared(best) == pytest.approx(np.corrcoef(AREA, PRICE)[0, 1] ** 2)
    assert problem.rmse(best) == pytest.approx(np.sqrt(((rows @ best - PRICE) ** 2).mean()))


def test_the_rows_drawn_from_large_data_include_its_outliers():
    x, y = scatter(5000, 1)
    y[1234] += 100
    sample = Plan(data(x, y)).problem.sample
    assert 1234 in sample
    assert len(sample) <= 800


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (data([1e200, 2e200], [1, 2]), "too large"),
        (data([1, 2], [1e-200, 0]), "too small"),
        (data([1e30, 2e30], [1, 2], degree=5), "to the power 5"),
        (data([0, 0], [1, 2], intercept=False), "nothing to go on"),
        (data(*scatter(5, 11), degree=14), "over 150 terms"),
    ],
)
def test_impossible_models_are_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        Plan(settings)


@pytest.mark.parametrize("degree", [2, 3, 4, 5, 15])
def test_products_of_text_columns_give_each_term_once(degree):
    text = "g,h,v\nno,a,1\nno,b,2\nyes,a,5\nyes,b,7\nno,a,2\nyes,b,8\n"
    table = read_text(text, "t").table
    settings = Settings(table=table, x=("g", "h"), y="v", degree=degree, interactions=True)
    # The four groups have the means 1.5, 2, 5 and 7.5.
    assert last_theta(finished(settings, optimizer="newton")) == pytest.approx([1.5, 3.5, 0.5, 2])


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("tiny", [1e-160, 1e-300, 5e-324])
def test_values_that_have_all_but_underflowed_fit_as_0_does(scale, tiny):
    def lowest(zero):
        x = np.transpose([[zero, 0, 3, zero, 8, 5, zero], [2, 9, zero, 4, zero, 0, 4]])
        plan = Plan(data(x, [1, 3, 5, 4, 9, 2, 6], degree=6, interactions=True, scale=scale))
        return plan.problem.lowest_loss(plan.start)

    # Only the two rows at (0, 4) differ, by 2.
    assert [lowest(tiny), lowest(0)] == pytest.approx([(1 + 1) / 7 / 2] * 2)


def test_an_x_that_has_all_but_underflowed_counts_as_0_at_a_high_degree():
    x = np.array([0, 1e-300, 1e-6, 2e-6, 3e-6])
    table = table_of("t", {"x": x, "y": np.array([1.0, 3, 5, 4, 9])})
    plan = Plan(Settings(table=table, degree=6))
    # The curve passes through the other three points, and midway between the first two.
    assert plan.problem.lowest_loss(plan.start) == pytest.approx((1 + 1) / 5 / 2)
