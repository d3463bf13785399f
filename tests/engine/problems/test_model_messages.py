"""What is refused, and what is found, when a model and its data do not suit each other."""

import numpy as np
import pytest
from scipy.linalg import orth
from scipy.optimize import linprog
from scipy.special import expit

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.table import Column, Table, table_of
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.problems import optimum
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings
from tests.engine.examples import data, last_theta
from tests.engine.problems.models import TABLE, text_column

NUMBERS = np.arange(60.0)
ODD = Table(
    "odd",
    (
        Column("n", NUMBERS),
        Column("m", NUMBERS % 7),
        text_column("name", [f"p{n}" for n in range(60)]),
        text_column("same", ["yes"] * 60),
        text_column("group", [f"g{n % 25}" for n in range(60)]),
    ),
    np.arange(1, 61),
)


def judged(settings):
    run = Run(settings).finish()
    return run, diagnose(run, run.last)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"table": ODD, "x": ("name",), "y": "n"}, "name"),
        ({"table": ODD, "x": ("n",), "y": "same"}, "at least two classes"),
        ({"table": ODD, "x": ("n",), "y": "group"}, "25.*20"),
        ({"model": "c*ln(x1 - k) + x2"}, "undefined for x"),
        ({"model": "c*x"}, "must use x1, x2"),
        ({"model": "logit"}, "Choose from linear, logistic"),
        ({"model": "c*x1 + k*x2", "degree": 2}, "a degree can't be set"),
        ({"cost": "cross-entropy"}, "for the logistic model"),
        ({"y": "kind", "cost": "mse"}, "must be cross-entropy"),
        ({"l1": 1.0, "optimizer": "adam"}, "no proximal step"),
        ({"cost": "mae", "optimizer": "newton"}, "needs curvature"),
        ({"fixed": (("b", 1.0),)}, "could mean theta0 or theta2"),
        ({"fixed": (("c", 1.0),)}, "no parameter “c”"),
        ({"fixed": (("theta0", 1.0),), "scale": "whiten"}, "none can be held still"),
        ({"stop": (("patience", 5.0),)}, "rows held out"),
        ({"delta": 2.0}, "for the Huber cost"),
    ],
)
def test_what_cannot_work_is_refused_with_its_reason(changes, words):
    with pytest.raises(InputError, match=words):
        Run(Settings(table=TABLE, x=("a", "b"), y="amount").but(**changes))


def test_names_that_differ_only_in_capitals_are_held_apart():
    fixed = (("A", 2.0),)
    run, _ = judged(Settings(table=TABLE, x=("a",), y="amount", model="A*exp(a*x)", fixed=fixed))
    theta = dict(zip(run.problem.names, last_theta(run), strict=True))
    assert theta["A"] == 2 != theta["a"]


@pytest.mark.parametrize("optimizer", ["gd", "adam", "newton"])
def test_separable_classes_are_never_called_converged(optimizer):
    table = table_of("t", {"x": NUMBERS, "y": NUMBERS > 20.5})
    settings = Settings(
        table=table, model="logistic", scale="auto", optimizer=optimizer, steps=3000
    )
    run, diagnosis = judged(settings)
    assert np.isfinite(run.steps(0, run.last).loss).all()
    assert (diagnosis.converged, diagnosis.findings[0].id) == (False, "separable")
    assert judged(settings.but(steps=10**5, **diagnosis.findings[0].cure.changes))[1].converged


def test_a_saturated_loss_is_finite_and_right():
    table = table_of("t", {"x": [1.0, 2, 3, 4], "y": [0.0, 1, 0, 1]})
    run = Run(Settings(table=table, model="logistic", start=(0.0, 1e6), steps=1))
    assert run.steps(0, 0).loss[0] == (1e6 + 3e6) / 4


def test_a_line_through_labels_offers_the_logistic_model():
    random = np.random.RandomState(4)
    y = (random.rand(60) < expit(NUMBERS / 10 - 3)).astype(float)
    settings = Settings(table=table_of("t", {"x": NUMBERS, "y": y}), scale="auto")
    (finding,) = judged(settings)[1].findings
    run, diagnosis = judged(settings.but(**finding.cure.changes))
    b, w = last_theta(run)
    assert (finding.id, diagnosis.converged) == ("labels-as-numbers", True)
    errors = expit(b + w * NUMBERS) - y
    assert [errors.mean(), errors @ NUMBERS / 60] == pytest.approx([0, 0], abs=1e-7)


def test_rows_held_out_take_no_part_in_the_scaling_or_the_fit():
    def points(held_out):
        x, y = np.append(NUMBERS[:30], held_out), np.append(NUMBERS[:30] % 7, held_out)
        table = table_of("t", {"x": x, "y": y})
        more = {"scale": "standard", "degree": 3, "l2": 1.0, "steps": 9}
        run = Run(Settings(table=table, validation=0.5, shuffle=False, **more)).finish()
        return run.steps(0, 9).points.tolist()

    assert points(NUMBERS[:30]) == points(1000 - NUMBERS[30:] ** 2)


def test_overfitting_names_the_best_step_and_its_cure_stops_there():
    random = np.random.RandomState(1)
    x = random.uniform(-1, 1, 24)
    table = table_of("t", {"x": x, "y": np.sin(3 * x) + 0.4 * random.randn(24)})
    settings = Settings(table=table, degree=9, validation=0.5, scale="standard", steps=20_000)
    run, diagnosis = judged(settings)
    losses, finding = run.steps(0, run.last).validation_loss, diagnosis.findings[0]
    assert finding.id == "overfitting"
    assert losses[finding.cure.changes["steps"]] == pytest.approx(losses.min(), rel=1e-3)


@pytest.mark.parametrize(
    ("rate", "steps", "expected"),
    [(None, 4000, "noisy"), (0.02, 20_000, "noisy"), (1e-4, 3000, "rate-too-small")],
)
def test_batches_of_a_classifier_are_called_noisy_once_they_have_arrived(rate, steps, expected):
    settings = Settings(table=TABLE, x=("a", "b"), y="passed", scale="auto", batch=3)
    _, diagnosis = judged(settings.but(rate=rate, steps=steps))
    assert [finding.id for finding in diagnosis.findings] == [expected]


@pytest.mark.parametrize("cost", [{"cost": "mae"}, {"cost": "huber", "delta": 0.1}])
def test_fits_that_tie_under_an_absolute_loss_do_so_only_between_the_rows(cost):
    table = table_of("ties", {"x": np.array([0, 0, 1, 1.0]), "y": np.array([0, 1, 3, 7.0])})
    run = Run(Settings(table=table, x=("x",), y="y", start=(10.0, 0.0), **cost))
    problem, start = run.problem, run.plan.start
    b, w = problem.exact(start)
    assert 0 <= b <= 1 and 3 <= b + w <= 7
    assert not run.converged(0)
    assert problem.is_minimum(np.array([0.3, 6]), start)


def test_a_typed_model_that_no_parameter_moves_at_the_start_stays_there():
    table = table_of("t", {"x": [1, 2, 3], "y": [2, 4, 7]})
    run = Run(Settings(table=table, model="a*b*x", start=(0.0, 0.0), rate=0.01)).finish()
    assert run.steps(run.last, run.last).theta.tolist() == [[0, 0]]


@pytest.mark.parametrize("cost", ["mse", "mae"])
def test_a_typed_model_refuses_a_y_that_floats_cannot_square(cost):
    table = table_of("t", {"x": np.array([1.0, 2, 3]), "y": np.array([1, 1e200, 4])})
    with pytest.raises(InputError, match="“y” is too large"):
        Plan(Settings(table=table, model="a*x + b", cost=cost))


def test_a_cure_is_not_tried_if_its_best_fit_is_hard_to_find(monkeypatch):
    run = Run(load_lesson("two-moons").settings.but(cost="mae", degree=3, steps=2000)).finish()
    findings, iterations, original = (
        diagnose(run, run.last).findings,
        [],
        optimum.allow_interruption,
    )
    monkeypatch.setattr(optimum, "allow_interruption", lambda n: iterations.append(original(n)))
    assert findings[0].cure is None
    assert 100 < len(iterations) <= 1250  # a quarter of a second, at 0.2 ms each


@pytest.mark.parametrize("scale", ["standard", "whiten"])
@pytest.mark.parametrize("seed", range(4))
def test_a_classifiers_best_fit_is_right_where_one_column_follows_from_another(scale, seed):
    random = np.random.default_rng(seed)
    x, y = random.integers(-2, 3, 60), random.integers(0, 2, 60)
    plan = Plan(data(np.c_[x, 2 * x], y, model="logistic", degree=4, scale=scale))
    theta = plan.problem.to_theta(plan.problem.best(plan.start))
    terms = np.column_stack([x**0, *((k * x) ** n for k in (1, 2) for n in (1, 2, 3, 4))])
    # Five powers of five values can give each value its own share of the class.
    assert expit(terms @ theta) == pytest.approx([y[x == each].mean() for each in x], abs=1e-7)


def test_rows_that_can_be_made_certain_leave_no_best_fit_even_where_the_others_overlap():
    # At this degree each pair of values can have its own chances, and (0, 0) is always class 0.
    a = [*map(int, "00111001011100100000")]
    b = [-1, 2, 1, -1, 0, 0, -1, 2, 1, -2, 1, 1, -2, 0, 1, -2, 1, 0, 2, 1]
    y = [*map(int, "22121000210020020002")]
    plan = Plan(data(np.c_[a, b], y, model="logistic", degree=6, interactions=True))
    assert plan.problem.best(plan.start) is None and plan.problem.optimum(plan.start).recedes


def _some_rows_can_be_made_certain(features, y):
    """A linear program looks for weights under which some row gains and none loses."""
    each = np.eye(y.max() + 1)
    gains = [
        np.kron(each[own] - other, row)
        for row, own in zip(features, y, strict=True)
        for other in each
    ]
    gains = orth(np.array(gains), 1e-10)
    limits = np.repeat([0, 1], len(gains))
    return linprog(-gains.sum(axis=0), np.r_[-gains, gains], limits, bounds=(None, None)).fun < -0.5


@pytest.mark.parametrize("rows", [12, 20, 40])
def test_whether_there_is_a_best_fit_agrees_with_a_linear_program(rows):
    random, answers = np.random.default_rng(rows), set()
    for _ in range(60):
        a, b, y = random.integers([0, -2, 0], [2, 3, 3], (rows, 3)).T
        y = np.unique(y, return_inverse=True)[1]
        for degree in (1, 6):
            powers = [a**i * b**j for i in range(degree + 1) for j in range(degree + 1 - i)]
            expected = _some_rows_can_be_made_certain(np.array(powers, float).T, y)
            plan = Plan(data(np.c_[a, b], y, model="logistic", degree=degree, interactions=True))
            found = plan.problem.optimum(plan.start)
            assert (found.recedes, found.point is None) == (expected, expected)
            answers.add(expected)
    assert answers == {True, False}
