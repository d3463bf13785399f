"""Every sentence is true and every cure works, on random problems and settings.

For more cases, or others: DIAGNOSIS_SEEDS=1000:5000 uv run pytest tests/engine/diagnosis
"""

import os

import mpmath
import numpy as np
import pytest

from descent_lab.engine.diagnosis.diagnose import diagnose, outcome
from tests.engine.diagnosis.claims import Claims
from tests.engine.diagnosis.random_cases import random_case, unusual_case
from tests.engine.diagnosis.random_fits import FitClaims, fit_case
from tests.engine.examples import finished

SEEDS = range(*map(int, os.environ.get("DIAGNOSIS_SEEDS", "0:120").split(":")))


_SWINGS_EVER_WIDER = 21667
_STARTS_ON_A_CUSP = 33289
_ENDS_FAR_DOWN_A_RIPPLED_VALLEY = 33297
_STEPS_ONTO_A_POLE = 33002


def keeps_the_loss(cure):
    return not (cure.changes.keys() & {"x", "degree", "l2"} or "penalty" in cure.label)


def follow(settings, cure, reference, claims_of):
    """One cure is enough, unless it keeps the batches or only removes a term or a target."""
    been, is_same_loss = [settings], True
    while True:
        if not cure and settings.optimizer == "typed":
            return  # no change of settings mends a rule
        if not cure and settings.batch and not reference.quadratic:
            return  # a rate for batches is worked out, and promises only to be stable
        assert cure, "the cures ran out"
        settings, is_same_loss = settings.but(**cure.changes), is_same_loss and keeps_the_loss(cure)
        assert settings not in been, "the cures undo each other"
        assert len(been) < 6, "the cures go on and on"
        been.append(settings)
        run = finished(settings)
        diagnosis = diagnose(run, run.last)
        if diagnosis.converged:
            break
        is_untried = reference.quadratic or settings.batch or cure.changes == {"stop": None}
        assert is_untried, f"{cure} did not converge"
        cure = next((finding.cure for finding in diagnosis.findings if finding.cure), None)
    if is_same_loss:
        claims_of(run, run.last, reference).converged()


@np.errstate(all="ignore")
@mpmath.workdps(60)
def check(settings, reference, claims_of=Claims):
    run = finished(settings)
    for step in sorted({run.last // 3, run.last}):
        diagnosis, claims = diagnose(run, step), claims_of(run, step, reference)
        if diagnosis.converged:
            claims.converged()
        else:
            claims.not_converged()
        for finding in diagnosis.findings:
            claims.check(finding)
        cures = {repr(finding.cure): finding.cure for finding in diagnosis.findings if finding.cure}
        for cure in cures.values():
            follow(settings, cure, reference, claims_of)
    assert diagnosis.converged or diagnosis.findings
    assert diagnosis.outcome == outcome(run, run.last, diagnosis.converged)
    first, middle, last = (reference.loss(claims.path[at]) for at in (0, run.last // 2, -1))
    if diagnosis.outcome == "diverging":
        assert not last <= first
    if diagnosis.outcome == "step limit":
        assert not last > 1e3 * middle > 1e9 * (abs(first) + 1)


@pytest.mark.parametrize("seed", [*SEEDS, _SWINGS_EVER_WIDER])
def test_a_random_run_is_diagnosed_truly(seed):
    check(*random_case(seed))


@pytest.mark.parametrize(
    "seed", [*SEEDS, _STARTS_ON_A_CUSP, _ENDS_FAR_DOWN_A_RIPPLED_VALLEY, _STEPS_ONTO_A_POLE]
)
def test_a_run_with_a_typed_rule_noise_or_a_warm_up_is_diagnosed_truly(seed):
    check(*unusual_case(seed))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_fit_that_is_not_least_squares_is_diagnosed_truly(seed):
    check(*fit_case(seed), FitClaims)


def test_a_steep_point_beside_a_level_one_is_on_no_plateau():
    run = finished(unusual_case(33342)[0])
    assert run.steps(333, 333).gradient_norm[0] > 1e20
    assert "plateau" not in {finding.id for finding in diagnose(run, 333).findings}
