import numpy as np
import pytest
import sympy

from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.step_details import step_details
from tests.engine.examples import (
    NARROW,
    PARABOLA,
    ROSENBROCK,
    WIDE,
    finished,
    formula,
    last_theta,
    suits,
    textbook,
    thetas,
)

PLAIN_RULES = [name for name, rule in RULES.items() if not rule.search]
PROBLEMS = {"formula": ROSENBROCK, "narrow": NARROW, "wide": WIDE}


def written_out(settings):
    """The loss, the gradient and the Hessian."""
    if settings is ROSENBROCK:
        return (
            lambda p: (1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2,
            lambda p: (
                np.array([-2 * (1 - p[0]), 0]) + 200 * (p[1] - p[0] ** 2) * np.array([-2 * p[0], 1])
            ),
            lambda p: [[2 - 400 * p[1] + 1200 * p[0] ** 2, -400 * p[0]], [-400 * p[0], 200]],
        )
    rows, y = rows_of(settings)
    return (
        lambda p: ((rows @ p - y) ** 2).mean() / 2,
        lambda p: (rows @ p - y) @ rows / len(y),
        lambda p: rows.T @ rows / len(y),
    )


def rows_of(settings):
    *x, y = (column.values for column in settings.table.columns)
    return np.column_stack([np.ones(len(y)), *x]), y


@pytest.mark.parametrize(
    ("optimizer", "problem"), [(n, p) for n in RULES for p in PROBLEMS if suits(n, PROBLEMS[p])]
)
def test_every_rule_takes_the_textbook_steps(optimizer, problem):
    settings = PROBLEMS[problem]
    loss, gradient, hessian = written_out(settings)
    rate = {"newton": 0.2, "gauss-newton": 0.2, "line-search": 0.7}.get(optimizer, 5e-4)

    def direction(theta, step):
        g, share = gradient(theta), 1
        if optimizer.endswith("newton"):
            return np.linalg.solve(hessian(theta), g)
        while optimizer == "line-search" and (
            loss(theta - share * rate * g) > loss(theta) - 0.25 * share * rate * g @ g
        ):
            share /= 2
        return share * g

    run = finished(settings, optimizer=optimizer, rate=rate, steps=25, stop=())
    expected = textbook(optimizer, direction, run.plan.start, [rate] * 25)
    assert thetas(run) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("optimizer", PLAIN_RULES[1:])
def test_hyperparameters_are_used(optimizer):
    hyper = dict(zip(RULES[optimizer].hyper, (0.5, 0.7, 0.01, 0.3), strict=False))
    run = finished(PARABOLA, optimizer=optimizer, hyper=tuple(hyper.items()), rate=0.1, steps=9)
    expected = textbook(optimizer, lambda p, _: p - 2, [0], [0.1] * 9, **hyper)
    assert thetas(run) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "nesterov"])
def test_the_stable_limit_is_where_divergence_begins(optimizer):
    settings = NARROW.but(optimizer=optimizer)
    limit = Plan(settings).stable_limit
    below, above = (finished(settings, rate=limit * share) for share in (0.99, 1.01))
    assert below.converged(below.last)
    assert above.ending.status == "diverged"


@pytest.mark.parametrize("optimizer", ["adagrad", "rmsprop", "adam", "newton", "line-search"])
def test_other_rules_claim_no_limit(optimizer):
    assert Plan(NARROW.but(optimizer=optimizer)).stable_limit is None


@pytest.mark.parametrize("size", [1, 6])
@pytest.mark.parametrize("cost", ["half-mse", "sse"])
@pytest.mark.parametrize("problem", ["narrow", "wide"])
@pytest.mark.parametrize("optimizer", ["gd", "adam"])
def test_a_batch_step_uses_just_its_rows(optimizer, problem, cost, size):
    run = finished(
        PROBLEMS[problem], optimizer=optimizer, cost=cost, batch=size, rate=1e-3, steps=60
    )
    rows, y = rows_of(run.settings)
    losses = []

    def gradient(theta, step):
        used = run.plan.batches.rows(step)
        errors, weight = rows[used] @ theta - y[used], 2 if cost == "sse" else 1 / len(used)
        losses.append(weight / 2 * errors @ errors)
        return weight * errors @ rows[used]

    assert thetas(run) == pytest.approx(textbook(optimizer, gradient, run.plan.start, [1e-3] * 60))
    assert run.steps(1, 60).batch_loss == pytest.approx(losses)


@pytest.mark.parametrize(
    ("optimizer", "settings", "reason"),
    [
        ("newton", formula("x^2 + y", 1, 1), "Hessian is singular"),
        ("line-search", formula("|x| + 0.5x + y + 3|y - x|", 0, 0), "line search failed"),
    ],
)
def test_a_search_with_no_answer_ends_the_run_and_says_so(optimizer, settings, reason):
    ending = finished(settings, optimizer=optimizer, steps=1000).ending
    assert ending.status == "undefined"
    assert reason in ending.reason


def test_line_search_copes_with_an_absurd_first_trial():
    run = finished(PARABOLA, optimizer="line-search", rate=1e300, steps=30)
    assert last_theta(run) == pytest.approx([2], abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "x^4 + exp(x)",
        "x*y + x^3/1e9 + y^4/1e9",  # no pivot on the diagonal will do
        "cosh(x - y) + 1e12*z^2 + exp(x + z) + y^4",
        "sin(a*b) + cos(c*d) + a*d^3 + exp(b - c)",
    ],
)
def test_newtons_step_on_a_formula_is_that_of_exact_arithmetic(text):
    function = sympy.sympify(text, rational=True)
    names = sorted(function.free_symbols, key=str)
    for start in np.random.RandomState(0).uniform(-2, 2, (4, len(names))):
        at = dict(zip(names, map(sympy.Rational, start), strict=True))
        hessian = sympy.hessian(function, names).subs(at).evalf(60)
        gradient = sympy.Matrix([function.diff(name) for name in names]).subs(at).evalf(60)
        step = np.array(hessian.LUsolve(gradient), dtype=float).ravel()
        run = finished(formula(text, *start), optimizer="newton", steps=1)
        assert last_theta(run) == pytest.approx(start - step, rel=1e-10, abs=1e-14)


def test_newton_lands_exactly_where_a_hand_calculation_does():
    run = finished(formula("x^2 + 3(y - 1)^2", 3, 8), optimizer="newton", steps=1)
    assert last_theta(run).tolist() == [0, 1]


@pytest.mark.parametrize("optimizer", ["newton", "line-search"])
@pytest.mark.parametrize("problem", [ROSENBROCK, formula("x - ln(x)", 1.9), NARROW])
def test_a_search_on_floats_gives_the_bits_of_one_on_arrays(optimizer, problem):
    run = finished(problem, optimizer=optimizer, steps=40)
    assert run.last > 0
    for step in range(run.last):
        here, after = run.steps(step, step + 1).states
        assert step_details(run.plan, step, here).next_point.tolist() == after.tolist()
