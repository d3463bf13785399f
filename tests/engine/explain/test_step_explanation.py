import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descent_lab.engine.explain.step_explanation import StepExplanation, phases_of, pseudocode
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import SCALAR
from descent_lab.engine.formulas.parse import parse_formula
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.step_details import step_details
from tests.engine.examples import NARROW, PARABOLA, ROSENBROCK, WIDE, data, finished, formula

WAVY = formula("sin(x)exp(y/3) + (x+y)^4/9 + |x|^1.5", 0.4, -1)


def explained_at(run, step, digits=6):
    details = step_details(run.plan, step, run.steps(step, step).states[0])
    return StepExplanation(run, details, digits), details


def calculate(text):
    return evaluator([parse_formula(text)], [], SCALAR)()[0]


@pytest.mark.parametrize("optimizer", RULES)
@settings(max_examples=12, deadline=None)
@given(
    problem=st.sampled_from([ROSENBROCK, WAVY, NARROW, NARROW.but(scale="range"), WIDE]),
    batch=st.sampled_from([None, 1, 5]),
    schedule=st.sampled_from(["constant", "step", "inverse"]),
    rate=st.floats(1e-6, 5e-4),
    step=st.integers(0, 120),
)
def test_the_arithmetic_shown_is_the_step_taken(optimizer, problem, batch, schedule, rate, step):
    if problem.table is None or RULES[optimizer].search:
        batch = None
    changes = {"optimizer": optimizer, "batch": batch, "schedule": schedule, "rate": rate}
    run = finished(problem, steps=step + 1, stop=(), **changes)
    explanation, details = explained_at(run, step, digits=17)
    after = run.steps(step + 1, step + 1)
    assert (details.next_point == after.points[0]).all()
    assert not batch or details.loss == after.batch_loss[0]
    lines = explanation.lines("update")[-run.problem.size :]
    assert [calculate(line.result) for line in lines] == after.points[0].tolist()
    for line in explanation.lines("update")[:: run.problem.size]:
        if line.numbers:
            assert calculate(line.numbers) == calculate(line.result), line


@pytest.mark.parametrize(
    "problem",
    [
        WAVY,
        NARROW.but(optimizer="newton"),
        NARROW.but(l2=3.0, cost="mse", batch=5),
        *(NARROW.but(cost=c, batch=b) for c in LOSSES for b in (None, 5)),
    ],
)
def test_every_phase_adds_up(problem):
    run = finished(problem, rate=1e-3, steps=9)
    explanation, _ = explained_at(run, 4, digits=15)
    for phase in phases_of(run.problem)[:-1]:
        for line in explanation.lines(phase):
            assert not line.numbers or calculate(line.numbers) == pytest.approx(
                calculate(line.result)
            )
    assert {phase for phase, _ in pseudocode(run.plan)} == set(phases_of(run.problem))


def test_a_step_reads_as_in_a_textbook():
    explanation, _ = explained_at(finished(data([1, 2], [300, 500]), rate=0.01, steps=5), 0)
    assert [
        str(line) for phase in ("loss", "gradient", "update") for line in explanation.lines(phase)
    ] == [
        "J = Σe²/2m = 340000/(2·2) = 85000",
        "g₀ = Σe/m = −800/2 = −400",
        "g₁ = Σe·x/m = −1300/2 = −650",
        "θ₀ ← θ₀ − α·g₀ = 0 − 0.01·(−400) = 4",
        "θ₁ ← θ₁ − α·g₁ = 0 − 0.01·(−650) = 6.5",
    ]


def test_the_stop_test_shows_its_numbers():
    run = finished(PARABOLA, rate=0.5, stop=(("gradient", 0.6),))
    first, second = (list(map(str, explained_at(run, step)[0].lines("stop"))) for step in (0, 1))
    assert (first[0], first[-1]) == ("|g| = 1 < 0.6?  No", "Carry on.")
    assert second[-1] == "Stop: the gradient norm fell below 0.6."


def test_where_there_is_no_step_the_explanation_says_why():
    explanation, details = explained_at(finished(formula("sqrt(x)", 0)), 0)
    assert details.next_point is None
    assert "no slope" in str(explanation.lines("update")[0])


def test_a_step_splits_into_gradient_and_momentum():
    _, details = explained_at(finished(ROSENBROCK, optimizer="momentum", rate=1e-4, steps=9), 5)
    assert np.allclose(details.gradient_part(), details.point - 1e-4 * details.gradient)


def test_showing_the_stop_test_does_not_advance_the_run():
    run = Run(PARABOLA.but(rate=0.5, stop=(("gradient", 1.5),)))
    lines = explained_at(run, 0)[0].lines("stop")
    assert str(lines[-1]) == "Stop: the gradient norm fell below 1.5."
    assert (run.last, run.ending) == (0, None)
