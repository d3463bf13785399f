"""One table of models against the engine's features."""

import numpy as np
import pytest
from scipy.optimize import minimize

from descent_lab.engine.api.report import as_text, report
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.check import check
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.explain.latex import aligned
from descent_lab.engine.explain.rows import StepRows
from descent_lab.engine.explain.rule_terms import pseudocode
from descent_lab.engine.explain.step_explanation import PHASES
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.files.history import write_history
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.step_details import step_details
from descent_lab.engine.runs.sweep import sweep
from descent_lab.engine.session.comparisons import tuned_optimizers
from descent_lab.engine.session.experiment import Experiment
from tests.engine.examples import last_theta, script_theta, thetas
from tests.engine.explain.explanations import assert_adds_up, explained_at, texts
from tests.engine.problems.models import CASES

each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def by_hand(case, start, rate, steps, batch=None):
    path, rows = [np.array(start)], case.training.stop
    for step in range(steps):
        first = step % -(-rows // batch) * batch if batch else 0
        used = slice(first, min(first + (batch or rows), rows))
        theta = path[-1] - rate * case.gradient(path[-1], used)
        path.append(np.sign(theta) * np.maximum(np.abs(theta) - rate * case.lasso(len(theta)), 0))
    return np.array(path)


@each_case
@pytest.mark.parametrize("batch", [None, 7])
def test_steps_match_a_hand_calculation(case, batch, tmp_path):
    more = {} if "shuffle" in case.changes else {"shuffle": False}
    run = Run(case.settings(rate=0.01, steps=12, batch=batch, **more)).finish()
    path = by_hand(case, run.plan.start_theta, 0.01, 12, batch)
    steps = run.steps(0, 12)
    assert steps.theta == pytest.approx(path, abs=1e-7)
    assert steps.loss == pytest.approx([*map(case.loss, path)], abs=1e-6)
    assert (step_details(run.plan, 5, steps.states[5]).next_point == steps.points[6]).all()
    assert script_theta(run, tmp_path) == pytest.approx(path[-1], abs=1e-7)
    write_history(tmp_path / "history.csv", run, 12)
    saved = np.genfromtxt(tmp_path / "history.csv", delimiter=",", names=True)
    assert saved["loss"].tolist() == steps.loss.tolist()
    if "validation" in case.changes:
        held_out = slice(case.training.stop, None)
        unpenalised = type(case)({"validation": 0.5}, case.row_loss, case.y)
        expected = [unpenalised.smooth_loss(theta, held_out) for theta in path]
        assert steps.validation_loss == pytest.approx(expected, abs=1e-6)


@each_case
@pytest.mark.parametrize(
    "more", [{}, {"scale": "auto", "optimizer": "momentum"}, {"batch": 7, "optimizer": "nesterov"}]
)
def test_the_inspector_and_the_rows_add_up_to_the_step(case, more):
    run = Run(case.settings(rate=0.01, steps=12, **more)).finish()
    explanation, details = explained_at(run, 4, 12)
    assert_adds_up(explained_at(run, 4)[0], run.problem)
    moves = explanation.lines("update")[-run.problem.size :]
    shown = [float(line.result.text.replace("−", "-")) for line in moves]
    assert shown == pytest.approx(run.steps(5, 5).points[0], rel=1e-10)
    assert "_l1" not in " ".join(texts(explanation, *PHASES))
    lines = [line for _, line in pseudocode(run.plan, Symbols(run.problem))]
    assert len(aligned(lines).splitlines()[1:-1]) == len(lines) > 0
    rows = StepRows(run.problem, details)
    totals = rows.table(rows.numbers(range(rows.count))).sum(axis=0)
    added = {place: total for place, total in enumerate(rows.sums) if total is not None}
    assert len(added) == run.problem.is_free.sum() + 1
    assert totals[[*added]] == pytest.approx([*added.values()], abs=1e-9)


def lowest(case, start):
    """By a search that uses no derivative, restarted until it stays put."""
    theta = np.array(start)

    def loss(free):
        theta[case.free] = free
        return case.loss(theta)

    found = theta[case.free].copy()
    for _ in range(4):
        options = {"xatol": 1e-9, "fatol": 1e-13, "maxfev": 4000, "adaptive": True}
        found = minimize(loss, found, method="Nelder-Mead", options=options).x
    return loss(found)


@each_case
def test_with_no_options_a_run_reaches_the_best_fit(case, tmp_path):
    penalised = case.changes.keys() & {"l1", "l2"}  # the penalty here is on the raw weights
    run = Run(case.settings(scale="none" if penalised else "auto")).finish()
    facts, theta = report(run, run.last, None), last_theta(run)
    assert (facts["converged"], facts["status"]) == (True, "stop-rule"), facts["verdict"]
    assert run.last < 30_000
    assert facts["loss"] == pytest.approx(case.loss(theta))
    assert facts["loss"] == pytest.approx(
        lowest(case, theta + 0.01 * run.problem.is_free), rel=1e-6
    )
    assert facts["exact"]["theta"] == pytest.approx(theta, abs=1e-4)
    assert facts["exact"]["loss"] == pytest.approx(facts["loss"], rel=1e-6)
    assert not diagnose(run, 1).converged
    assert "Converged" in as_text(run, facts)
    save_experiment(tmp_path / "run.descent", Experiment(run.settings))
    again = Run(load_experiment(tmp_path / "run.descent").settings).finish()
    assert (thetas(again) == thetas(run)).all()
    step, hit = Run(run.settings).advance(0, run.last, watch=[Condition("step = 3", run.problem)])
    assert (step, hit.text) == (3, "step = 3")


def refusal(case, optimizer):
    if "l1" in case.changes and optimizer not in ("gd", "momentum", "nesterov"):
        return "no proximal step"
    return "needs curvature" if case.changes.get("cost") == "mae" and "newton" in optimizer else ""


@each_case
@pytest.mark.parametrize("optimizer", RULES)
def test_every_optimizer_descends_or_is_refused_with_its_reason(case, optimizer, tmp_path):
    settings = case.settings(scale="auto", optimizer=optimizer)
    if reason := refusal(case, optimizer):
        with pytest.raises(InputError, match=reason):
            Run(settings)
        return
    if optimizer == "newton":  # it is a local method
        start = Run(settings).problem.exact(Run(settings).plan.start)
        settings = settings.but(start=tuple(start + 0.01))
    run = Run(settings.but(steps=4000 if optimizer == "adadelta" else 600)).finish()
    first, last = run.steps(0, run.last).loss[[0, -1]]
    least = run.problem.lowest_loss(run.plan.start)
    assert least - 1e-9 <= last <= least + 0.02 * (first - least)
    diagnose(run, run.last)
    short = Run(settings.but(steps=4)).finish()
    assert script_theta(short, tmp_path) == pytest.approx(last_theta(short), rel=1e-5, abs=1e-7)


@each_case
def test_check_sweep_and_race(case):
    settings = case.settings(rate=0.01)
    start = Run(settings).plan.start_theta
    for rate, mistake in ((0.01, None), (0.02, "factor-two")):
        path = by_hand(case, start, rate, 4)
        text = "\n".join(f"step {k}: theta = {np.round(p, 6).tolist()}" for k, p in enumerate(path))
        checked = check(settings, text)
        named = {fit.id for fit in checked.fits}
        assert checked.verdict == ("mistake" if mistake else "match")
        assert not mistake or named & {mistake, "different-rate"}
    plan = Run(case.settings(scale="auto", steps=30)).plan
    losses = [trial.loss for trial in sweep(plan, 10)]
    assert min(losses) < losses[0]
    racers = tuned_optimizers(plan, ["gd", "adam", "momentum"])
    assert len(racers) == (2 if "l1" in case.changes else 3)
