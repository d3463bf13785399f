import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.runs import run as run_module
from descent_lab.engine.runs.conditions import READY_MADE, Condition, Quantity
from descent_lab.engine.runs.run import Run
from tests.engine.examples import HOUSES, finished, formula, textbook

SWING = formula(
    "x^2 + 3y^2", 4, 1, optimizer="momentum", rate=1e-4, hyper=(("beta", 0.99),), steps=900
)
X, Y = textbook("momentum", lambda p, _: p * [2, 6], [4, 1], [1e-4] * 900, beta=0.99).T
STEP, LOSS = np.arange(901), X**2 + 3 * Y**2
CHANGE = np.diff(LOSS, prepend=np.nan)
FLIPPED = np.append(False, (X[1:] * X[:-1] < 0) | (Y[1:] * Y[:-1] < 0))


@pytest.mark.parametrize("block_floats", [4, 28, 2**15])
@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("loss < 0.5", LOSS < 0.5),
        ("step = 129", STEP == 129),
        ("x < 0 and step > 200 or y < -0.4", (X < 0) & (STEP > 200) | (Y < -0.4)),
        ("not (theta0 ≥ 1) && |θ₁| < 0.1", (X < 1) & (abs(Y) < 0.1)),
        ("1 < gradient < 2", abs(np.hypot(2 * X, 6 * Y) - 1.5) < 0.5),
        ("gy < 0 || Loss-Change > 1", (Y < 0) | (CHANGE > 1)),
        (READY_MADE["The loss went up"], CHANGE > 0),
        (READY_MADE["A gradient changed sign"], FLIPPED),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_a_breakpoint_stops_wherever_it_turns_true(monkeypatch, block_floats, text, holds):
    monkeypatch.setattr(run_module, "_BLOCK_FLOATS", block_floats)
    run, expected = Run(SWING), (np.flatnonzero(holds[1:] & ~holds[:-1]) + 1)[:3].tolist()
    watch = [Condition(text, run.problem)]
    assert expected
    for _ in ("computing", "replaying"):
        step = 0
        for stop in expected:
            step, hit = run.advance(step, 900, watch=watch)
            assert (step, hit) == (stop, watch[0])


def test_a_breakpoint_beyond_the_target_waits():
    run = Run(SWING)
    assert run.advance(0, 9, watch=[Condition("step >= 10", run.problem)]) == (9, None)


def test_the_start_has_no_change_to_compare():
    run = Run(SWING)
    assert not Condition("change != 0", run.problem).holds(run.steps(0, 0))[0]


def test_parameters_are_in_the_units_of_the_data():
    run = finished(HOUSES, scale="auto")
    slope = Quantity("theta1", run.problem).values(run.steps(run.last, run.last))
    assert slope == pytest.approx([28.776595744680865])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("loss", "needs a comparison"),
        ("1 < 2", "nothing that changes"),
        ("theta7 > 0", "no “theta7”"),
        ("loss < 1 and", "ends too soon"),
        ("exec('1') > 0", "position"),
        ("not " * 60 + "loss < 1", "50 levels"),
    ],
)
def test_bad_conditions_are_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        Condition(text, Run(HOUSES).problem)
