import numpy as np
import pytest

from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.runs.run import Run
from tests.engine.examples import HOUSES, NARROW, WIDE, data, finished, formula, scatter

X, Y = scatter(60, 2)
JITTERING = {
    "batches": NARROW.but(batch=4),
    "many features": WIDE.but(batch=8, scale="auto"),
    "classes": data(X, 1.0 * (np.median(Y) < Y), model="logistic", batch=4, rate=0.1),
    "noise": formula("x^2 + 3y^2", 2, 1, noise=0.1),
    "a kink": data(X, Y, cost="mae", rate=0.05),
}


@pytest.mark.parametrize("name", JITTERING)
def test_a_run_that_only_jitters_ends_and_more_steps_would_not_help(name):
    run = finished(JITTERING[name])
    assert run.ending.cause == "jitter"
    assert run.last <= 2**14
    longer = finished(run.settings, steps=8 * run.last)
    assert longer.ending.cause == "step-limit"
    lowest = run.problem.lowest_loss(run.plan.start)
    then, later = (each.steps(each.last // 2, each.last).loss.mean() for each in (run, longer))
    assert later - lowest > (then - lowest) / 2
    found = diagnose(run, run.last)
    assert found.outcome == "jittering"
    assert found.findings[0].id in ("noisy", "oscillating")


def test_slow_progress_along_a_valley_is_not_taken_for_jitter():
    run = Run(HOUSES.but(batch=1, rate=1e-6))
    assert run.advance(0, 140_000)[0] == 140_000
    half, whole = (run.steps(step, step).theta[0, 0] for step in (70_000, 140_000))
    assert whole > 1.5 * half


@pytest.mark.parametrize(
    "changes",
    [
        {"steps": 20_000},
        {"stop": ()},
        {"schedule": "inverse"},
        {"optimizer": "adagrad"},
        {"typed_rule": "theta = theta - rate*g/t^0.01"},
    ],
)
def test_a_limit_or_a_falling_rate_lets_it_run_on(changes):
    assert Run(NARROW.but(batch=4, **changes)).advance(0, 20_000)[0] == 20_000


def test_noise_may_yet_carry_a_point_to_another_minimum():
    run = Run(formula("(x^2 - 1)^2", 1, noise=5.0, rate=0.01))
    run.advance(0, 200_000)
    assert run.steps(0, 200_000).theta.min() < -1


def test_the_ending_is_the_same_step_by_step_and_after_a_change_of_rate():
    whole = finished(NARROW, batch=4)
    slowly = Run(whole.settings)
    while not slowly.ending:
        slowly._block_size = 1
        slowly.after(slowly.last)
        slowly.advance(slowly.last, slowly.last + 1)
    assert slowly.ending == whole.ending
    branch = whole.branch(whole.last - 10, whole.plan.first_rate / 2).finish()
    assert branch.last >= 2 * (whole.last - 10)
    assert branch.ending == finished(branch.settings).ending
