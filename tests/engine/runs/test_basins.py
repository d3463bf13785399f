import math

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.basins.basin_map import BasinMap, Span
from descent_lab.engine.runs.basins.many_runs import ManyRuns, ManyStepper
from descent_lab.engine.runs.basins.outcomes import DIVERGES, STUCK, UNDEFINED, UNFINISHED
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from tests.engine.examples import NARROW, WIDE, data, formula, last_point, scatter, suits

HIMMELBLAU = formula("(x^2+y-11)^2 + (x+y^2-7)^2", 0, 0, rate=0.01)
MINIMA = [(3, 2), (-2.805118, 3.131312), (-3.779310, -3.283186), (3.584428, -1.848126)]
X = np.linspace(0, 3, 12)
LABELS = (X + np.sin(9 * X) > 1.5) * 1.0
SIGN = "m = 0.5*m + sign(g); theta = theta - rate*m/sqrt(t)"


def mapped(settings, across=(0, -4.5, 4.5), up=(1, -4.5, 4.5), finest=32):
    return BasinMap(Plan(settings), Span(*across), Span(*up), finest=finest).work()


def grid(found):
    return np.meshgrid(*(span.values(len(found.cells.ends)) for span in found.spans))


def stepped_alike(settings, steps=6):
    plan = Plan(settings.but(rate=Plan(settings).first_rate / 2, stop=()))
    thetas = plan.start_theta + np.outer([0, 0.3, -0.4], np.arange(1, plan.problem.size + 1) / 4)
    runs = [Run(plan.settings.but(start=tuple(theta), steps=steps)).finish() for theta in thetas]
    many = ManyRuns(ManyStepper(plan), np.array([run.plan.start for run in runs]).T.copy(), {})
    with np.errstate(all="ignore"):
        for _ in range(steps):
            many.advance()
    ends = np.array([last_point(run) for run in runs])
    assert (ends != [run.plan.start for run in runs]).any()
    assert pytest.approx(ends, rel=1e-7, abs=1e-9) == many.points.T


PROBLEMS = {
    "formula": HIMMELBLAU,
    "least squares": NARROW.but(scale="standard"),
    "typed model": data(X, np.exp(X / 2), model="a*exp(b*x)"),
    "logistic": data(X, LABELS, model="logistic", l2=0.5),
}


@pytest.mark.parametrize(
    ("optimizer", "problem"), [(n, p) for n in RULES for p in PROBLEMS if suits(n, PROBLEMS[p])]
)
def test_every_rule_steps_as_the_ordinary_loop_does(optimizer, problem):
    stepped_alike(PROBLEMS[problem].but(optimizer=optimizer, rate=None))


@pytest.mark.parametrize(
    "settings",
    [
        HIMMELBLAU.but(optimizer="typed", typed_rule=SIGN),
        HIMMELBLAU.but(noise=2.0, seed=4),
        HIMMELBLAU.but(schedule="exponential", decay=0.8, warmup=2),
        NARROW.but(batch=5),
        NARROW.but(l1=3.0),
        NARROW.but(fixed=(("theta0", 1.0),), optimizer="adam"),
        NARROW.but(cost="huber"),
        WIDE,
        data(X, np.sqrt(X), model="a*x^b"),
        data(X, np.arange(12) % 3, model="logistic"),
    ],
)
def test_every_kind_of_run_steps_as_the_ordinary_loop_does(settings):
    stepped_alike(settings)


def test_each_start_gets_the_minimum_and_the_steps_of_a_plain_loop():
    found = mapped(HIMMELBLAU, finest=64)
    x, y = grid(found)
    path = []
    for _ in range(400):
        path.append((x, y))
        u, v = x * x + y - 11, x + y * y - 7
        x, y = x - 0.01 * (4 * x * u + 2 * v), y - 0.01 * (2 * u + 4 * y * v)
    points = np.array([each.point for each in found.minima.found])
    assert sorted(points.tolist()) == pytest.approx(np.array(sorted(MINIMA)), abs=1e-5)
    assert points[found.cells.ends] == pytest.approx(np.dstack([x, y]), abs=1e-5)
    away = np.array([np.hypot(a - x, b - y) > 1e-3 * np.maximum(abs(x), abs(y)) for a, b in path])
    assert np.abs(found.cells.steps - (400 - away[::-1].argmax(axis=0))).max() <= 2


@pytest.mark.parametrize(
    "changes",
    [
        {"rate": 0.015},
        {"rate": 0.027},
        {"optimizer": "momentum"},
        {"optimizer": "newton", "rate": 1},
    ],
)
def test_a_cells_own_run_ends_as_the_cell_says(changes):
    found = mapped(HIMMELBLAU.but(**changes))
    cells = found.cells
    for end in np.unique(cells.ends):
        alike = np.argwhere(cells.ends == end)
        for cell in alike[:: len(alike) // 12 + 1]:
            run = Run(found.settings_at(cells, tuple(cell)).but(steps=cells.limit)).finish()
            assert run.converged(run.last) == (end >= 0)
            assert (run.ending.status == "diverged") == (end == DIVERGES)
            if end >= 0:
                there = last_point(run)
                assert there == pytest.approx(found.minima.found[end].point, abs=5e-3)
            else:
                assert (run.ending.cause == "settled") == (end == STUCK)


def test_no_start_reaches_a_minimum_that_is_too_steep_for_the_rate():
    found = mapped(HIMMELBLAU.but(rate=0.015), finest=128)  # the third's curvature is 133.8
    reached = [found.minima.found[end].point for end in np.unique(found.cells.ends) if end >= 0]
    assert len(reached) == 3
    assert not any(np.allclose(point, MINIMA[2], atol=0.01) for point in reached)


def test_leaving_the_domain_is_not_diverging():
    found = mapped(formula("x - ln(x) + y^2", 1, 1, rate=0.5), (0, -1, 3))
    assert (found.cells.ends == np.where(grid(found)[0] > 0, 0, UNDEFINED)).all()
    assert (mapped(formula("sqrt(x) + y^2", 1, 1, rate=0.1)).cells.ends == UNDEFINED).all()


@pytest.mark.parametrize(
    ("settings", "end"),
    [
        (formula("x^2 + y^2", 1, 1, rate=1.002), DIVERGES),
        (formula("x^2 + y^2", 1, 1, rate=1.0), UNFINISHED),
        (formula("x^2 + y^2", 1, 1, rate=0.001), 0),
        (formula("x^2 + y^2", 1, 1, rate=0.001, steps=50), UNFINISHED),
        (formula("x^2 - y^2", 1, 1, rate=0.1), DIVERGES),
        (formula("x^2 - y^2", 1, 1, optimizer="newton"), STUCK),
        (formula("(x - y)^2", 1, 0, rate=0.1), 0),
        (formula("(x^2 + y^2 - 9)^2", 1, 0, rate=0.003), 0),
        (formula("x^2 + y^2", 1, 1, rate=0.1, noise=1.0), UNFINISHED),
    ],
)
def test_outcomes_that_are_the_same_everywhere(settings, end):
    assert np.unique(mapped(settings, finest=16).cells.ends).tolist() == [end]


def test_every_well_of_many_is_told_apart():
    found = mapped(formula("-cos(2pi x) - cos(2pi y)", 0, 0, rate=0.01))
    points = np.array([each.point for each in found.minima.found])
    assert points[found.cells.ends] == pytest.approx(np.dstack(grid(found)).round(), abs=1e-4)


def test_rate_and_beta_diverge_where_theory_says_and_the_quickest_beats_polyaks_pair():
    settings = formula("0.5x^2 + 25y^2", -9, 1.5, optimizer="momentum")
    found = mapped(settings, ("rate", -2.5, -0.5), ("beta", 0, 1), 64)
    rate, beta = grid(found)
    share = rate * 50 / (2 + 2 * beta)
    assert (found.cells.ends[share > 1.01] == DIVERGES).all()
    assert (found.cells.ends[(share < 0.98) & (beta < 0.95) & (rate > 0.01)] == 0).all()
    best, root = found.settings_at(found.cells, found.cells.quickest()), math.sqrt(50)

    def steps(rate, beta):
        theta, v, last = np.array([-9, 1.5]), 0, 0
        for step in range(1, 500):
            v = beta * v + theta * [1, 50]
            theta = theta - rate * v
            last = step if math.hypot(*theta) > 1e-3 else last
        return last + 1

    polyak = steps(4 / (1 + root) ** 2, ((root - 1) / (root + 1)) ** 2)
    assert found.cells.steps[found.cells.quickest()] == steps(best.rate, best.inertia) <= polyak


def test_a_typed_model_has_a_basin_for_each_sign():
    settings = data(X, 2 * np.sin(X), model="a*sin(b*x)", rate=0.1)
    found = mapped(settings, (0, -3, 3), (1, -1.2, 1.2), 16)
    points = np.array([each.point for each in found.minima.found])[found.cells.ends]
    assert points[-1, -1] == pytest.approx([2, 1], abs=1e-4)
    assert points[0, 0] == pytest.approx([-2, -1], abs=1e-4)


def test_the_result_does_not_depend_on_how_the_work_is_cut_up():
    settings = HIMMELBLAU.but(optimizer="momentum")
    whole = mapped(settings)
    sliced = BasinMap(Plan(settings), *whole.spans, finest=32)
    while not sliced.work(0).is_done:
        pass
    assert (sliced.cells.ends == whole.cells.ends).all()
    assert (sliced.cells.steps == whole.cells.steps).all()


def test_what_cannot_be_mapped_is_refused_with_the_reason():
    with pytest.raises(InputError, match="up to 5,000 rows"):
        mapped(data(*scatter(5001, 1), cost="huber"))
    with pytest.raises(InputError, match="batch is too large"):
        mapped(data(*scatter(6000, 1), batch=5001))
    with pytest.raises(InputError, match="Turn scaling off"):
        mapped(data(X, np.exp(X), model="a*exp(b*x)", scale="standard"))
