import numpy as np
import pytest

from descent_lab.engine.problems.equation import equation, python_equation
from tests.engine.examples import HOUSES, data, design, exact_fit, finished, last_point, scatter

RANDOM = np.random.RandomState(5)
Y = 50 + 0.3 * np.arange(30) + RANDOM.randn(30)
COLUMNS = {
    "years": np.arange(1990.0, 2020),
    "negative years": -np.arange(1990.0, 2020),
    "seconds": 1.7e9 + np.arange(30.0),
    "small": np.linspace(-1, 2, 30),
    "decades": np.logspace(0, 6, 30),
    "one far out": np.append(np.arange(29.0), 1000),
    "two clusters": np.append(np.arange(15.0), 1e4 + np.arange(15.0)),
}


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("degree", [1, 2, 4, 7, 10])
@pytest.mark.parametrize("name", COLUMNS)
def test_the_equation_shown_gives_the_best_fit(name, degree, intercept):
    x = COLUMNS[name]
    rows = design(x, degree, intercept)
    exact = exact_fit(rows, Y, as_floats=False)
    fitted = np.array([float(sum(a * b for a, b in zip(row, exact, strict=True))) for row in rows])
    run = finished(data(x, Y, degree=degree, intercept=intercept, scale="auto"))
    fit = run.problem
    assert fit.quadratic.lowest_loss == pytest.approx(np.mean((fitted - Y) ** 2) / 2, rel=1e-8)
    assert fit.exact(run.plan.start) == pytest.approx([*map(float, exact)], rel=1e-6)
    shown = [eval(python_equation(fit, last_point(run)), {"x": value}) for value in x.tolist()]
    assert shown == pytest.approx(fitted, abs=4e-5 * np.abs(fitted).max())


def test_an_equation_is_centred_only_where_it_must_be():
    run = finished(HOUSES, scale="auto")
    assert equation(run.problem, last_point(run)) == "1771.81 + 28.7766·x1"
    assert equation(run.problem, run.problem.to_points(np.array([0, 60.0]))) == "0 + 60·x1"
    run = finished(data(COLUMNS["years"], Y, degree=4, scale="auto"))
    assert "·(x1 − 2005)⁴" in equation(run.problem, last_point(run))


def test_several_features_are_numbered():
    x, y = scatter(20, 2)
    run = finished(data(x, y, degree=2, scale="auto"))
    shown = eval(python_equation(run.problem, last_point(run)), {"x1": x[:, 0], "x2": x[:, 1]})
    assert shown == pytest.approx(
        np.array(design(x, 2), float) @ exact_fit(design(x, 2), y), abs=1e-3
    )
