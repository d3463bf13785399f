"""Every part of the engine, on fits that are not least squares."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize

from descent_lab import main
from descent_lab.engine.checking.check import check
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.explain.rows import StepRows
from descent_lab.engine.explain.step_explanation import StepExplanation, phases_of
from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.step_details import step_details
from descent_lab.engine.session.experiment import Experiment
from tests.engine.examples import (
    data,
    finished,
    last_point,
    last_theta,
    script_theta,
    textbook,
    thetas,
)
from tests.engine.explain.explanations import calculate
from tests.engine.extensions import extended  # noqa: F401

pytestmark = pytest.mark.usefixtures("extended")

RANDOM = np.random.RandomState(3)
X = RANDOM.uniform(-1, 1, (14, 2))
Y = np.exp(0.3 + X @ [0.5, -0.4]) + 0.1 * RANDOM.randn(14)
ROWS = np.column_stack([np.ones(14), X])
KINDS = [
    {"cost": "log-cosh"},
    {"model": "exponential"},
    {"model": "exponential", "cost": "log-cosh", "l2": 2.0},
    {"l2": 2.0},
    {"l2": 0.5, "cost": "sse"},
]


def by_hand(kind, theta, rows=slice(None)):
    """The loss and its gradient."""
    x, y, z = ROWS[rows], Y[rows], ROWS[rows] @ theta
    p, slope = (np.exp(z), np.exp(z)) if "model" in kind else (z, 1)
    values, deltas = {
        "log-cosh": (np.log(np.cosh(p - y)) / len(y), np.tanh(p - y) / len(y)),
        "sse": ((p - y) ** 2, 2 * (p - y)),
        None: ((p - y) ** 2 / 2 / len(y), (p - y) / len(y)),
    }[kind.get("cost")]
    weights, strength = theta * [0, 1, 1], kind.get("l2", 0) / 14
    return values.sum() + strength / 2 * weights @ weights, deltas * slope @ x + strength * weights


@pytest.mark.parametrize("batch", [None, 4])
@pytest.mark.parametrize("optimizer", ["gd", "nesterov", "adam"])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_steps_inspector_and_script_agree_with_a_hand_calculation(kind, optimizer, batch, tmp_path):
    def rows(step):
        return slice(step % 4 * 4, step % 4 * 4 + 4) if batch else slice(None)

    changes = {"optimizer": optimizer, "batch": batch, "shuffle": False, "rate": 0.01, "steps": 30}
    run = finished(data(X, Y, **kind), **changes)
    path = textbook(optimizer, lambda p, k: by_hand(kind, p, rows(k))[1], [0] * 3, [0.01] * 30)
    steps = run.steps(0, 30)
    assert steps.theta == pytest.approx(path)
    assert steps.loss == pytest.approx([by_hand(kind, p)[0] for p in path])
    assert steps.gradient[9] == pytest.approx(by_hand(kind, path[9])[1])

    details = step_details(run.plan, 7, steps.states[7])  # a short batch
    assert details.next_point.tolist() == steps.points[8].tolist()
    assert details.loss == pytest.approx(by_hand(kind, path[7], rows(7))[0])
    explanation = StepExplanation(run, details, 15)
    for line in (line for phase in phases_of(run.problem) for line in explanation.lines(phase)):
        if line.numbers:
            assert calculate(line.numbers) == pytest.approx(calculate(line.result)), line
    table = StepRows(run.problem, details)
    columns = table.table(table.numbers(range(table.count))).T
    for column, total in zip(columns, table.sums, strict=True):
        assert total is None or column.sum() == pytest.approx(total)

    assert script_theta(run, tmp_path, 30) == pytest.approx(path[-1])


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "newton", "line-search"])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_with_no_rate_a_run_reaches_the_best_fit(kind, optimizer, tmp_path):
    best = minimize(lambda p: by_hand(kind, p), np.zeros(3), jac=True, tol=1e-12)
    start = tuple(best.x + 0.1) if optimizer == "newton" else None  # it is a local method
    run = finished(data(X, Y, optimizer=optimizer, start=start, **kind))
    assert last_theta(run) == pytest.approx(best.x, abs=1e-6)
    assert run.problem.exact(run.plan.start) == pytest.approx(best.x, abs=1e-6)
    assert (diagnose(run, 0).converged, diagnose(run, run.last).converged) == (False, True)
    predicted = np.exp(ROWS @ best.x) if "model" in kind else ROWS @ best.x
    assert run.problem.rmse(best.x) == pytest.approx(np.sqrt(np.mean((predicted - Y) ** 2)))
    assert script_theta(run, tmp_path) == pytest.approx(best.x, abs=1e-6)
    save_experiment(tmp_path / "run.descent", Experiment(run.settings))
    assert (
        thetas(finished(load_experiment(tmp_path / "run.descent").settings)) == thetas(run)
    ).all()


def test_ridge_acts_on_the_scaled_weights():
    run = finished(data(X * [1, 500], Y, l2=3.0, scale="auto"))
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    weights = np.linalg.solve(z.T @ z + 3 * np.eye(2), z.T @ Y)
    assert last_point(run) == pytest.approx([Y.mean(), *weights])
    assert not run.problem.is_costly


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_check_follows_the_loss(kind):
    settings = data(X, Y, rate=0.02, **kind)
    for sign, verdict in ((1, ("match", None)), (-1, ("mistake", "wrong-sign"))):
        path = textbook("gd", lambda p, k, s=sign: s * by_hand(kind, p)[1], [0] * 3, [0.02] * 4)
        text = "\n".join(f"step {k}: theta = {p.tolist()}" for k, p in enumerate(path))
        checked = check(settings, text)
        assert (checked.verdict, checked.mistake) == verdict


@pytest.mark.parametrize(("batch", "passes"), [(None, 201), (4, 0)])
def test_a_step_takes_one_pass_over_the_rows_and_a_batch_takes_none(monkeypatch, batch, passes):
    rows = np.tile(X, (150, 1)), np.tile(Y, 150)
    settings = data(*rows, cost="log-cosh", rate=0.01, steps=200, batch=batch, stop=())
    counted, parts = [], Fit._parts
    monkeypatch.setattr(Fit, "_parts", lambda self: counted.append(1) or parts(self))
    assert Run(settings).finish().last == 200
    assert passes <= len(counted) <= passes + 1


def test_the_command_line_offers_what_was_added(tmp_path, capsys):
    np.savetxt(file := tmp_path / "rows.txt", np.column_stack([X[:, 0], Y]))
    words = "--model exponential --cost log-cosh --optimizer weight-decay --hyper decay=2"
    assert main.main(["run", str(file), *words.split(), "--rate", "0.1", "--json"]) == 0
    theta = np.array(json.loads(capsys.readouterr().out)["theta"])
    predicted = np.exp(ROWS[:, :2] @ theta)
    gradient = np.tanh(predicted - Y) * predicted @ ROWS[:, :2] / 14
    assert gradient + 2 * theta == pytest.approx(0, abs=1e-9)
