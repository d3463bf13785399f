import numpy as np
import pytest
from pytest import approx

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.runs.run import Run
from tests.engine.examples import NARROW, finished, formula, last_theta, script_theta, thetas
from tests.engine.explain.explanations import assert_adds_up, explained_at, texts

BOWL = formula("x^2 + 2y^2", -5, -2, rate=0.1, noise=0.5, seed=3)


def test_noise_has_the_deviation_asked_for_and_is_independent():
    path = thetas(finished(BOWL, steps=40_000))
    noise = (path[:-1] - path[1:]) / 0.1 - path[:-1] * [2, 4]
    assert noise.mean(axis=0) == approx([0, 0], abs=0.01)
    for lag in (1, 1024):
        pairs = np.hstack([noise[lag:], noise[:-lag]])
        assert np.cov(pairs.T) == approx(0.25 * np.eye(4), abs=0.01)
    assert not np.isin(thetas(finished(BOWL, steps=9, seed=4))[1:], path).any()


def test_any_noisy_step_comes_back_with_the_same_bits(tmp_path):
    whole = finished(BOWL, steps=700_000, optimizer="momentum")  # more than is kept in memory
    for step in (1, 1023, 1024, 1025, 654_321):
        afresh = Run(whole.settings)
        afresh.advance(0, step)
        assert afresh.steps(step, step).states.tobytes() == whole.steps(step, step).states.tobytes()
    assert script_theta(whole, tmp_path, 2500) == approx(thetas(whole)[2500])


@pytest.mark.parametrize("step", [0, 4, 5, 17])
def test_this_step_shows_the_noise_and_the_rate(step):
    run = finished(BOWL, schedule="cosine", warmup=5, steps=20)
    explanation, details = explained_at(run, step)
    assert details.next_point.tolist() == thetas(run)[step + 1].tolist()
    assert details.true_gradient == approx(details.point * [2, 4])
    assert "+ noise" in texts(explanation, "gradient")[1]
    assert ("cos" in texts(explanation, "update")[0]) == (step >= 5)
    assert_adds_up(explanation, run.problem)


def test_noise_is_named_and_turning_it_off_cures_it():
    run = finished(BOWL, steps=500)
    (finding,) = diagnose(run, 500).findings
    assert finding.id == "noisy"
    assert last_theta(finished(run.settings, **finding.cure.changes)) == approx([0, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "changes", "complaint"),
    [
        (NARROW, {"noise": 1.0}, "use mini-batches"),
        (BOWL, {"optimizer": "newton"}, "needs the true gradient"),
        (BOWL, {"noise": -1.0}, "from 0"),
    ],
)
def test_noise_that_makes_no_sense_is_refused(settings, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        finished(settings, **changes)


def test_a_point_whose_rate_has_died_away_is_not_said_to_jitter():
    run = Run(BOWL.but(schedule="cosine", decay_steps=200)).finish()
    assert np.ptp(run.steps(200, run.last).theta, axis=0) == approx([0, 0])
    verdict = diagnose(run, run.last).verdict
    assert "rate died away" in verdict
    assert "jitters" not in verdict
