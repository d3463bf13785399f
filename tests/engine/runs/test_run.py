import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs import checkpoints
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings
from tests.engine.examples import (
    AREA,
    HOUSES,
    NARROW,
    PARABOLA,
    PRICE,
    ROSENBROCK,
    WIDE,
    finished,
    formula,
    suits,
    textbook,
    thetas,
)


def forgetful(settings):
    """A run with so little room that its checkpoints soon thin out."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints, "_FLOATS", 200)
        return Run(settings)


def test_a_long_run_matches_the_plain_loop():
    a, b = 1700.0, 60.0
    for _ in range(20_000):
        errors = [a + b * x - y for x, y in zip(AREA, PRICE, strict=True)]
        slope = sum(e * x for e, x in zip(errors, AREA, strict=True))
        a, b = a - 1e-6 * sum(errors) / 7, b - 1e-6 * slope / 7
    run = finished(HOUSES, start=(1700.0, 60.0), rate=1e-6, steps=20_000)
    assert thetas(run)[-1] == pytest.approx([a, b], rel=1e-12)


@pytest.mark.parametrize("optimizer", RULES)
@settings(max_examples=10, deadline=None)
@given(
    problem=st.sampled_from([ROSENBROCK, NARROW, NARROW.but(scale="whiten"), WIDE]),
    batch=st.sampled_from([None, 1, 5]),
    schedule=st.sampled_from(["constant", "exponential"]),
    visits=st.lists(st.integers(0, 300), min_size=1, max_size=5),
)
def test_back_then_forward_gives_the_same_bits(optimizer, problem, batch, schedule, visits):
    problem = problem if suits(optimizer, problem) else NARROW
    if problem.table is None or RULES[optimizer].search:
        batch = None
    chosen = problem.but(
        optimizer=optimizer, batch=batch, schedule=schedule, rate=1e-4, steps=300, stop=()
    )
    whole, run, cursor = finished(chosen).steps(0, 300), forgetful(chosen), 0
    for target in visits:
        cursor, _ = run.advance(min(cursor, target), target)
        here = run.steps(cursor, cursor)
        assert cursor == target
        assert (here.states[0] == whole.states[target]).all()
        assert here.loss[0] == whole.loss[target]
        assert (here.gradient[0] == whole.gradient[target]).all()


@pytest.mark.parametrize("at", [1, 37, 256])
def test_a_branch_keeps_the_past_and_replays_exactly(at):
    old = forgetful(PARABOLA.but(optimizer="momentum", rate=1e-3, steps=400, stop=())).finish()
    before = thetas(old)
    branch = old.branch(at, 2e-3).finish()
    rates = [1e-3] * at + [2e-3] * (400 - at)
    assert thetas(branch) == pytest.approx(textbook("momentum", lambda p, _: p - 2, [0], rates))
    assert (thetas(branch) == thetas(finished(branch.settings))).all()
    assert (thetas(old) == before).all()
    assert (np.diff(branch.path(400).numbers) > 0).all()


def test_a_branch_in_the_past_forgets_later_changes():
    run = finished(PARABOLA, rate=0.01, rate_changes=((5, 0.02), (20, 0.03)))
    assert run.branch(10, 0.5).settings.rate_changes == ((5, 0.02), (10, 0.5))


def test_out_of_time_a_run_still_gets_somewhere():
    assert 0 < Run(HOUSES).advance(0, 10**6, seconds=0)[0] < 10**6


def test_steps_not_yet_taken_are_refused():
    with pytest.raises(IndexError):
        Run(PARABOLA).steps(0, 1)


def test_blocks_cover_the_run():
    blocks = finished(PARABOLA, steps=10).blocks(10, 4)
    assert [block.numbers[[0, -1]].tolist() for block in blocks] == [[0, 4], [4, 8], [8, 10]]


def test_the_path_of_a_long_run_is_short_and_keeps_a_spike():
    jolt = ((700_001, 30.0), (700_002, 1.0), (700_003, 1e-9))
    run = finished(PARABOLA, rate=1e-9, rate_changes=jolt, steps=10**6, stop=())
    path = run.path(run.last)
    assert len(path) < 3000
    assert (np.diff(path.numbers) > 0).all()
    assert path.numbers[[0, path.loss.argmax(), -1]].tolist() == [0, 700_002, 10**6]


def test_the_path_keeps_both_sides_of_a_zigzag():
    path = finished(formula("x^2", 1), rate=0.999999, steps=200_000).path(200_000)
    for first in range(0, 200_000, 10_000):
        stretch = path.points[(path.numbers >= first) & (path.numbers < first + 10_000)]
        assert stretch.min() < 0 < stretch.max()


def test_a_path_that_skips_steps_gives_no_step_size_across_a_gap():
    run = Run(Settings(formula="x", start=(0.0,), rate=0.5, steps=50_000, stop=())).finish()
    sizes = run.path(run.last).step_size
    assert np.isnan(sizes[1:]).any()
    assert {*sizes[~np.isnan(sizes)]} == {0.5}


@pytest.mark.parametrize("rate", [1e-4, 1e-5])
def test_a_line_search_that_slows_at_the_domains_edge_still_returns_in_time(monkeypatch, rate):
    """The clock counts trials outside the domain, which take nearly all of the real time."""
    start, trials, loss_after = formula("ln(x) + y", 0.3, 0), [], Problem.loss_after
    monkeypatch.setattr(Problem, "loss_after", lambda *a: trials.append(a) or loss_after(*a))
    for module in ("run", "plan"):
        monkeypatch.setattr(
            f"descent_lab.engine.runs.{module}.perf_counter", lambda: len(trials) * 1e-5
        )
    run, counts = Run(start.but(optimizer="line-search", rate=rate)), [0]
    while not run.ending:
        run.advance(run.last, run.last + 1)
        counts.append(len(trials))
    assert counts[-1] > 50_000
    assert np.diff(counts).max() < 3000
    at_once, _ = run.plan.advance(run.plan.first_state, 0, run.last)
    assert run.steps(1, run.last).states.tolist() == at_once.tolist()
