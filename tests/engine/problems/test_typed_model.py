"""A typed model's scaling, automatic rate and minimum."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import curve_fit

from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.settings.settings import Resolved
from tests.engine.examples import data, finished, last_theta, thetas

X = [5.1, 0.28, 5.01, 2.34, 0.19, 5.51, 8.52, 8.98, 1.39, 3.06, 4.32, 2.98, 7.3, 2.91, 2.68]
Y = [10.63, 1.63, 10.44, 5.44, 1.41, 11.39, 17.01, 17.86, 3.72, 6.83, 9.17, 6.65, 14.75, 6.54, 6.1]


@pytest.mark.parametrize(
    ("model", "truth"),
    [("a*x/(b + x)", (8, 1.5)), ("a*x^b", (200, 0.7)), ("a*exp(-b*x) + c", (40, 0.6, 2))],
)
def test_descent_on_a_typed_model_arrives_from_a_start_of_another_size(tmp_path, model, truth):
    x = np.linspace(0.1, 5, 40)
    names = {"x": x, "exp": np.exp, **dict(zip("abc", truth, strict=False))}
    settings = data(x, eval(model.replace("^", "**"), names), model=model, scale="auto")
    run = finished(settings, steps=5000)
    assert last_theta(run) == pytest.approx(truth, rel=1e-4)
    save_experiment(path := tmp_path / "fit.descent", Experiment(run.settings))
    assert thetas(finished(load_experiment(path).settings)).tolist() == thetas(run).tolist()


def test_a_typed_model_that_was_saved_as_scaled_at_its_start_still_is():
    x = np.linspace(0.1, 5, 40)
    settings = data(x, 8 * x / (1.5 + x), model="a*x/(b + x)", scale="auto", steps=5)
    saved = finished(settings, resolved=Resolved(scale="whiten"))
    assert thetas(saved).tolist() == thetas(finished(settings, scale="whiten")).tolist()
    assert thetas(saved).tolist() != thetas(finished(settings)).tolist()


def test_the_exact_answer_with_a_kink_is_of_the_loss_itself():
    x, y = np.array(X), np.array(Y)
    # A line of least absolute error passes through two of the rows.
    lines = [np.polyfit(x[[*pair]], y[[*pair]], 1) for pair in combinations(range(len(x)), 2)]
    lowest = min(np.abs(np.polyval(line, x) - y).mean() for line in lines)
    settings = data(x, y, model="a*b*x + c", cost="mae", scale="auto")
    plan = Run(settings).plan
    assert plan.problem.lowest_loss(plan.start) == pytest.approx(lowest, rel=1e-5)


def test_a_point_below_a_local_minimum_is_not_one_for_that_reason():
    x = np.linspace(0.1, 9, 40)
    plan = Run(data(x, 2 * np.sin(x), model="a*sin(b*x)", cost="mae", start=(1, 3))).plan
    fit, on_a_slope = plan.problem, np.array([1.5, 1.02])
    assert fit.loss(fit.to_points(on_a_slope)) < fit.lowest_loss(plan.start)
    assert not fit.is_minimum(fit.to_points(on_a_slope), plan.start)
    assert fit.is_minimum(fit.to_points(np.array([2.0, 1.0])), plan.start)


def test_parameters_that_do_each_others_work_still_reach_the_best_line(tmp_path):
    run = finished(data(X, Y, model="a*b*x + c", scale="auto"), steps=5000)
    a, b, c = last_theta(run)
    assert [a * b, c] == pytest.approx(np.polyfit(X, Y, 1), rel=1e-6)
    assert run.plan.problem.is_minimum(run.steps(run.last, run.last).points[0], run.plan.start)
    save_experiment(path := tmp_path / "fit.descent", Experiment(run.settings))
    assert thetas(finished(load_experiment(path).settings)).tolist() == thetas(run).tolist()


def test_the_exact_answer_of_such_a_model_is_that_of_the_plain_one():
    x, y = np.array(X), np.array(Y)
    a, b = curve_fit(lambda x, a, b: a * np.exp(b * x), x, y, (3, 0.2))[0]
    plan = Run(data(x, y, model="a*exp(b*x + c)", scale="auto", cost="mse")).plan
    lowest = np.mean((a * np.exp(b * x) - y) ** 2)
    assert plan.problem.lowest_loss(plan.start) == pytest.approx(lowest)


@pytest.mark.parametrize(
    ("model", "start"), [("a*exp(b*x + c)", (1, 1, 1)), ("a/(1 + exp(-b*(x - c)))", (1, 1, 1))]
)
def test_a_plateau_is_no_minimum(model, start):
    plan = Run(data(X, Y, model=model, scale="whiten", start=start, cost="mse")).plan
    lowest = plan.problem.lowest_loss(plan.start)
    assert lowest is None or lowest < 0.5 * np.var(Y)
    assert not plan.problem.is_minimum(plan.start, plan.start)


@pytest.mark.parametrize("cost", ["mae", "huber"])
@pytest.mark.parametrize("optimizer", ["gd", "momentum"])
def test_the_automatic_rate_allows_for_a_model_that_curves(cost, optimizer):
    settings = data(X, Y, model="a*b*x + c", cost=cost, optimizer=optimizer, scale="whiten")
    run = finished(settings, steps=500, start=(-0.3, 2.4, -0.7))
    assert run.last == 500 and run.steps(0, 500).loss.max() < 2 * run.steps(0, 0).loss[0]


@pytest.mark.parametrize("optimizer", ["gd", "gauss-newton"])
@pytest.mark.parametrize(
    ("model", "idle"), [("a/(1 + exp(-b*(x - c)))", "b or c"), ("a*exp(-b*x)", "a or b")]
)
def test_a_start_at_which_the_model_has_levelled_off_is_named_as_the_cause(model, idle, optimizer):
    years = np.arange(1990, 2020.0)
    people = 100 / (1 + np.exp(-0.3 * (years - 2005)))
    run = finished(data(years, people, model=model, optimizer=optimizer, scale="auto"))
    assert run.plan.problem.lowest_loss(run.plan.start) is None
    verdict = diagnose(run, run.last).verdict
    assert verdict.startswith("Not converged") and verdict.endswith(f"do not move with {idle}.")
    assert run.plan.first_rate <= 1
