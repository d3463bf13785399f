import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descent_lab.engine.explain.latex import aligned
from descent_lab.engine.explain.rule_terms import pseudocode
from descent_lab.engine.explain.step_explanation import phases_of
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.run import Run
from tests.engine.examples import (
    HOUSES,
    NARROW,
    PARABOLA,
    ROSENBROCK,
    WIDE,
    data,
    finished,
    formula,
    suits,
)
from tests.engine.explain.explanations import assert_adds_up, calculate, explained_at, texts
from tests.engine.extensions import extended  # noqa: F401

WAVY = formula("sin(x)exp(y/3) + (x+y)^4/9 + |x|^1.5", 0.4, -1)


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
    problem = problem if suits(optimizer, problem) else NARROW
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
            # The loop squares by multiplying, which may differ from pow in the last bit.
            assert calculate(line.numbers) == pytest.approx(calculate(line.result), 1e-15, 0), line
    assert_adds_up(explained_at(run, step)[0], run.problem)


@pytest.mark.parametrize(
    "problem",
    [
        WAVY,
        NARROW.but(optimizer="newton"),
        NARROW.but(l2=3.0, cost="mse", batch=5),
        *(
            NARROW.but(cost=c, batch=b)
            for c in LOSSES
            if not LOSSES[c].for_classes
            for b in (None, 5)
        ),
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
    assert_adds_up(explained_at(run, 4)[0], run.problem)
    assert {phase for phase, _ in pseudocode(run.plan, Symbols(run.problem))} == set(
        phases_of(run.problem)
    )


TWO_HOUSES = data([1, 2], [300, 500], rate=0.01, steps=5)


def test_a_step_reads_as_in_a_textbook():
    explanation, _ = explained_at(finished(TWO_HOUSES), 0)
    assert texts(explanation, "loss", "gradient", "update") == [
        "J = Σe²/2m = 340000/(2·2) = 85000",
        "∂J/∂θ₀ = Σe/m = −800/2 = −400",
        "∂J/∂θ₁ = Σe·x/m = −1300/2 = −650",
        "θ₀ ← θ₀ − α·∂J/∂θ₀ = 0 − 0.01·(−400) = 4",
        "θ₁ ← θ₁ − α·∂J/∂θ₁ = 0 − 0.01·(−650) = 6.5",
    ]


def test_a_step_as_latex():
    run = finished(TWO_HOUSES, rate=2e-6)
    explanation, _ = explained_at(run, 0, symbols=Symbols(run.problem, True), only=[1])
    assert aligned(explanation.lines("loss") + explanation.lines("update")).splitlines() == [
        r"\begin{align*}",
        r"J &= \frac{1}{2m}\,\sum e^{2} = \frac{340000}{2 \times 2} = 85000 \\",
        r"w &\leftarrow w - \alpha \,\frac{\partial J}{\partial w}"
        r" = 0 - 2\times 10^{-6}\,(-650) = 0.0013",
        r"\end{align*}",
    ]


@pytest.mark.parametrize(
    ("problem", "names", "theta1"),
    [
        (HOUSES, "b w", "w"),
        (HOUSES.but(intercept=False), "w", "w"),
        (NARROW.but(scale="standard"), "b′ w₁′ w₂′", "w₁"),
        (formula("theta0^2 + theta1^2"), "θ₀ θ₁", "θ₁"),
    ],
)
def test_weights_are_named_b_and_w_but_typed_names_stay(problem, names, theta1):
    symbols = Symbols(Run(problem).problem, as_weights=True)
    assert " ".join(symbols.point) == names
    assert symbols.rename("θ₁ and θ₁₂") == f"{theta1} and θ₁₂"


def test_a_number_has_the_same_digits_wherever_it_appears():
    run = finished(ROSENBROCK, rate=1e-3, steps=60)
    for step in range(60):
        explanation, _ = explained_at(run, step)
        for slope, move in zip(*map(explanation.lines, ("gradient", "update")), strict=True):
            assert move.numbers.text.removesuffix(")").endswith(slope.result.text)


def test_digits_are_added_until_a_small_move_shows():
    run = finished(HOUSES, start=(1700.0, 60.0), rate=1e-6, steps=1)
    assert texts(explained_at(run, 0)[0], "update")[0].endswith("= 1700 − 1e-6·9964 = 1699.99")


def test_digits_are_added_near_a_minimum():
    explanation, _ = explained_at(finished(formula("(x-10)^2", 10.0000885), rate=0.1), 0)
    assert texts(explanation, "gradient") == ["df/dx = 2·(x − 10) = 2·(10.0000885 − 10) = 0.000177"]


def test_a_rounded_number_keeps_its_zeros():
    explanation, _ = explained_at(finished(formula("x", 0), rate=0.5000001, steps=1), 0)
    assert texts(explanation, "gradient", "update") == [
        "df/dx = 1",
        "x ← x − α·df/dx = 0 − 0.500·1 = −0.500",
    ]


def test_the_end_of_a_run_is_its_result_on_all_the_rows():
    run = finished(TWO_HOUSES, batch=1, shuffle=False, steps=1)
    explanation, _ = explained_at(run, 1)  # one step on the first row gives θ = (3, 3)
    assert texts(explanation, "loss")[0].endswith(f"= {(294**2 + 491**2) / 4:.0f}")
    assert texts(explanation, "update")[:2] == ["θ₀ = 3", "θ₁ = 3"]


@pytest.mark.usefixtures("extended")
def test_a_new_rule_loss_and_model_need_nothing_here():
    kinds = {"optimizer": "weight-decay", "cost": "log-cosh", "model": "exponential"}
    run = finished(data([0.1, 0.4, 0.9], [1, 2, 3]), rate=0.1, steps=5, **kinds)
    explanation, _ = explained_at(run, 3, only=[1])
    assert [
        line.subject.text + line.sides[0].text
        for phase in ("predict", "loss", "update")
        for line in explanation.lines(phase)
        if line.rule
    ] == [
        "z = θ₀ + θ₁·x",
        "ŷ = exp(z)",
        "J = Σln(cosh(e))/m",
        "g₁ ← g₁ + λ·θ₁",
        "θ₁ ← θ₁ − α·g₁",
    ]
    assert_adds_up(explanation, run.problem)


def test_a_derivative_too_long_to_write_is_given_by_its_value():
    product = formula("".join(f"sin(x+{n})" for n in range(60)), 1)
    (line,) = explained_at(finished(product, steps=1), 0)[0].lines("gradient")
    assert (line.rule, line.numbers) == (None, None)
    slope = sum(1 / np.tan(1 + np.arange(60))) * np.prod(np.sin(1 + np.arange(60)))
    assert calculate(line.result) == pytest.approx(slope, rel=5e-3, abs=0)


def test_the_stop_test_shows_its_numbers():
    run = finished(PARABOLA, rate=0.5, stop=(("gradient", 0.6),))
    first, second = (list(map(str, explained_at(run, step)[0].lines("stop"))) for step in (0, 1))
    assert (first[0], first[-1]) == ("|g| = 1 < 0.6?  No", "Carry on.")
    assert second[-1] == "Stop: the gradient norm fell below 0.6."


def test_where_there_is_no_step_the_explanation_says_why():
    explanation, details = explained_at(finished(formula("sqrt(x)", 0)), 0)
    assert details.next_point is None
    assert "no slope" in texts(explanation, "update")[-1]


def test_a_step_splits_into_gradient_and_momentum():
    _, details = explained_at(finished(ROSENBROCK, optimizer="momentum", rate=1e-4, steps=9), 5)
    assert np.allclose(details.gradient_part(), details.point - 1e-4 * details.gradient)


def test_showing_the_stop_test_does_not_advance_the_run():
    run = Run(PARABOLA.but(rate=0.5, stop=(("gradient", 1.5),)))
    lines = explained_at(run, 0)[0].lines("stop")
    assert str(lines[-1]) == "Stop: the gradient norm fell below 1.5."
    assert (run.last, run.ending) == (0, None)
