from itertools import groupby

import numpy as np
import pytest

from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.models.losses import LOSSES, Loss
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings
from tests.engine.examples import (
    AREA,
    ARRIVING,
    HIMMELBLAU,
    HOUSES,
    NARROW,
    PARABOLA,
    PRICE,
    ROSENBROCK,
    data,
    finished,
    formula,
    last_theta,
    scatter,
    suits,
)

LESSON = HOUSES.but(start=(1700.0, 60.0), rate=1e-6, steps=500_000, stop=(("loss", 100.0),))
SCALED = HOUSES.but(scale="auto")
OFF_CENTRE = data([1, 3, 5, 8, 10], [2, 3, 7, 8, 12])
RASTRIGIN = formula("20 + x^2 + y^2 - 10cos(2pi x) - 10cos(2pi y)", 2.3, 3.4)
DOUBLE_WELL = formula("x^4 - 3x^2 + x", 2)
BELL = formula("1 - exp(-x^2)", 3)

CURABLE = [
    ("rate-too-large", PARABOLA.but(rate=2.5, steps=10)),
    ("rate-too-large", PARABOLA.but(rate=2.0, stop=(("loss-change", 1e-8),))),
    ("rate-too-large", PARABOLA.but(rate=4.0, optimizer="momentum")),
    ("rate-too-large", PARABOLA.but(rate=2.5, optimizer="newton")),
    ("rate-too-large", formula("sqrt(1 + x^2)", 2, optimizer="newton", steps=4)),
    ("rate-too-large", formula("x^4 + x^2", 1, rate=1 / 3, stop=(("loss-change", 1e-8),))),
    ("rate-too-large", HOUSES.but(rate=1e-3)),
    ("rate-too-large", SCALED.but(rate=4.0, batch=2)),
    ("rate-too-large", SCALED.but(rate=2.1, batch=6, steps=3)),
    ("rate-too-small", OFF_CENTRE.but(rate=0.01, schedule="step")),
    ("rate-too-large", HIMMELBLAU.but(rate=0.1)),
    ("rate-too-large", DOUBLE_WELL.but(rate=0.16, steps=100)),
    ("rate-too-large", RASTRIGIN.but(rate=0.03, steps=100)),
    ("rate-too-large", ROSENBROCK.but(rate=0.004, steps=5000)),
    ("rate-too-large", BELL.but(rate=4.0, steps=5000)),
    ("rate-too-small", PARABOLA.but(rate=1e-4, steps=100)),
    ("rate-too-small", PARABOLA.but(rate=1e-30)),
    ("rate-too-small", PARABOLA.but(rate=0.1, schedule="exponential", decay=0.9)),
    ("rate-too-small", SCALED.but(rate=1e-3, optimizer="adam", steps=100)),
    ("rate-too-small", SCALED.but(rate=1e-5, batch=2, steps=100)),
    ("rate-too-small", HIMMELBLAU.but(rate=1e-6, steps=100)),
    ("rate-too-small", formula("cosh(3x)", 4, steps=3000)),
    ("ill-conditioned", LESSON),
    ("ill-conditioned", HOUSES.but(optimizer="line-search", steps=100)),
    ("ill-conditioned", HOUSES.but(batch=2, steps=1000)),
    ("ill-conditioned", HOUSES.but(degree=4, scale="standard", steps=1000)),
    ("ill-conditioned", ROSENBROCK.but(rate=1e-3, steps=3000)),
    ("oscillating", PARABOLA.but(rate=1.9, steps=10)),
    (
        "oscillating",
        PARABOLA.but(rate=0.1, optimizer="momentum", hyper=(("beta", 0.999),), steps=99),
    ),
    ("oscillating", formula("|x|", 1.05, steps=100)),
    ("oscillating", RASTRIGIN.but(optimizer="rmsprop", steps=2000)),
    ("noisy", SCALED.but(batch=2, steps=2000)),
    ("noisy", SCALED.but(batch=2, steps=2000, shuffle=False)),
    ("noisy", SCALED.but(batch=1, steps=2000, optimizer="rmsprop")),
    ("saddle", formula("x^2 + y^4/4 - y^2/2", 1, 0)),
    ("saddle", RASTRIGIN.but(optimizer="newton")),
    ("maximum", formula("cos(x)", 0)),
    ("maximum", formula("cos(x)", 0, optimizer="newton")),
    ("maximum", HIMMELBLAU.but(optimizer="newton")),
    ("uphill", BELL.but(optimizer="newton", start=(2.0,), steps=5)),
    ("uphill", formula("ln(1 + (x-3)^2)", 1, optimizer="newton")),
    ("cycle", formula("x^4/4 - x^2 + 2x", 0, optimizer="newton")),
    ("rate-too-small", formula("cosh(x)", 20, steps=5000)),
    ("rate-too-large", formula("cosh(x)", 20, rate=0.1)),
    ("oscillating", HOUSES.but(optimizer="rmsprop", rate=1.0)),
    ("oscillating", ROSENBROCK.but(optimizer="rmsprop", rate=1.0, steps=5000)),
    ("out-of-steps", PARABOLA.but(rate=0.1, steps=10)),
    ("stuck", formula("x^4 + x", 0, optimizer="newton")),
    ("plateau", BELL.but(rate=0.1, steps=100)),
    ("left-domain", formula("x - ln(x)", 4, rate=8.0)),
    ("left-domain", formula("x - ln(x)", 4, optimizer="newton")),
    ("unbounded", formula("x^3 - 3x", 2, rate=0.5)),
    ("stopped-early", PARABOLA.but(rate=0.1, stop=(("step-size", 0.1),))),
    ("unreachable-target", SCALED.but(stop=(("loss", 100.0),), steps=1000)),
    ("collinear", data(np.column_stack([AREA, AREA]), PRICE, scale="auto")),
    ("collinear", data([1, 1, 2, 2], [1, 2, 3, 5], degree=3, scale="auto")),
]


def at_end(run):
    return diagnose(run, run.last)


def ids(diagnosis):
    return [finding.id for finding in diagnosis.findings]


@pytest.mark.parametrize(("expected", "settings"), CURABLE, ids=[name for name, _ in CURABLE])
def test_a_fault_is_named_and_its_cure_removes_it(expected, settings):
    diagnosis = at_end(finished(settings))
    assert ids(diagnosis)[:1] == [expected]
    assert len(diagnosis.verdict) < 170
    for _ in range(3 if settings.batch else 1):  # a stable rate leaves the noise of batches
        settings = settings.but(**diagnosis.findings[0].cure.changes)
        diagnosis = at_end(finished(settings))
        if diagnosis.converged:
            break
    assert expected not in ids(diagnosis)
    assert diagnosis.converged


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (formula("x^2 - y^2", 1, 0), ["saddle", "unbounded"]),
        (formula("x^2 - y^2", 1, 0.1), ["unbounded"]),
        (formula("3x", 1, steps=50), ["unbounded"]),
        (formula("-x^2", 1, rate=5.0), ["unbounded"]),
        (formula("ln(x)", 1), ["unbounded", "left-domain"]),
        (formula("y/x + x^2 + y^2", 1, 2, optimizer="line-search"), ["unbounded"]),
        (formula("sqrt(x)", 1), ["left-domain"]),
        (formula("exp(-x)", 0, steps=20_000), ["plateau"]),
    ],
)
def test_no_cure_is_offered_where_none_would_work(settings, expected):
    diagnosis = at_end(finished(settings))
    assert (ids(diagnosis), diagnosis.converged) == (expected, False)
    assert [finding.cure for finding in diagnosis.findings] == [None] * len(expected)


def test_the_houses_are_explained_and_one_click_reaches_the_best_line():
    diagnosis = at_end(finished(LESSON))
    valley, target = diagnosis.findings
    assert "looks right, but the intercept is 66 short" in diagnosis.verdict
    assert "782,251" in valley.detail
    assert "below 100 is impossible" in target.headline
    assert "465,235.6" in target.headline
    cured = finished(LESSON, **valley.cure.changes)
    assert last_theta(cured) == pytest.approx([1771.8085106383, 28.7765957446809])
    assert ids(at_end(cured)) == []


HEALTHY = [PARABOLA, SCALED, DOUBLE_WELL, formula("(x^2 + y^2 - 1)^2", 1.5, 0.5)]


@pytest.mark.parametrize(
    ("optimizer", "settings"), [(name, s) for name in ARRIVING for s in HEALTHY if suits(name, s)]
)
def test_a_healthy_run_gets_no_warning_at_any_step(optimizer, settings):
    run = finished(settings, optimizer=optimizer, steps=2000)
    for step in [*range(min(20, run.last)), *range(20, run.last, 13)]:
        diagnosis = diagnose(run, step)
        assert (ids(diagnosis), diagnosis.tone != "warning") == ([], True), step
    assert at_end(run).verdict.startswith("Converged")


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize("batch", [1, 5])
def test_noise_is_not_divergence(optimizer, batch):
    best = tuple(last_theta(finished(NARROW)))
    for start in (None, best):
        run = finished(NARROW, optimizer=optimizer, batch=batch, start=start, steps=3000)
        assert {
            found for step in range(0, run.last + 1, 60) for found in ids(diagnose(run, step))
        } <= {"noisy"}


@pytest.mark.parametrize(
    "settings",
    [
        PARABOLA.but(optimizer="momentum"),
        PARABOLA.but(optimizer="adam", rate=0.5),
        ROSENBROCK.but(optimizer="momentum"),
        DOUBLE_WELL.but(rate=0.16),
        RASTRIGIN.but(rate=0.03),
        SCALED.but(batch=2),
    ],
)
def test_the_verdict_does_not_flicker(settings):
    run = finished(settings, steps=400)
    said = [verdict for verdict, _ in groupby(diagnose(run, k).verdict for k in range(run.last))]
    assert len(said) <= 7, said


@pytest.mark.parametrize(
    "settings",
    [
        PARABOLA.but(rate=1e-4),
        PARABOLA.but(rate=1e-5, optimizer="momentum"),
        PARABOLA.but(rate=1e-5, optimizer="nesterov"),
        data(scatter(20, 1)[0] + 2, scatter(20, 1)[1], rate=1e-3),
        formula("cos(x)", 3, rate=1e-4),
    ],
)
def test_the_steps_said_to_be_needed_are_about_right(settings):
    run = finished(settings)
    message = diagnose(run, 1000).findings[0].message
    said = int(message.split(" more steps")[0].split()[-1].replace(",", ""))
    assert not run.converged(1000 + int(0.9 * said))
    assert run.converged(1000 + int(1.1 * said))


def test_a_rate_above_the_limit_is_no_fault_on_the_valleys_axis():
    run = finished(formula("x^2 + 50y^2", 4, 0), rate=0.1)
    assert ids(diagnose(run, 3)) == []


def test_sliding_down_an_endless_valley_is_not_blamed_on_the_rate():
    run = finished(formula("cosh(x) + x^2 + x + y", 0.9, 0.6), optimizer="momentum", steps=30_000)
    assert "rate-too-large" not in ids(at_end(run))


def test_after_a_change_of_rate_the_new_one_is_judged():
    run = finished(PARABOLA, rate=2.5, steps=100).branch(10, 0.5).finish()
    assert [ids(diagnose(run, step)) for step in (9, 10, 15)] == [["rate-too-large"], [], []]


@pytest.mark.parametrize(("rate", "expected"), [(50.0, "rate-too-large"), (1e-5, "rate-too-small")])
def test_a_fit_need_not_be_quadratic(rate, expected, monkeypatch):
    monkeypatch.setitem(LOSSES, "soft", Loss("Soft", "sqrt(1 + e^2)"))
    settings = NARROW.but(cost="soft", scale="standard", rate=rate, steps=300)
    finding = at_end(finished(settings)).findings[0]
    assert finding.id == expected
    assert at_end(finished(settings, **finding.cure.changes)).converged


@pytest.mark.parametrize("rate", [0.005, 0.01, 0.1, 7.0])
def test_too_large_a_rate_in_a_curved_valley_is_cured_by_a_smaller_one(rate):
    valley = Settings(formula="(1-x)^2 + 100(y-x^2)^2", start=(-1.2, 1.0), rate=rate)
    run = Run(valley).finish()
    changes = diagnose(run, run.last).findings[0].cure.changes
    assert changes.keys() == {"rate"}
    cured = Run(valley.but(**changes)).finish()
    assert cured.steps(cured.last, cured.last).theta[0] == pytest.approx([1, 1])


def test_a_short_run_that_jitters_at_the_bottom_is_not_said_to_be_still_falling():
    run = Run(load_lesson("batches").settings.but(batch=10)).finish()
    assert (np.diff(run.steps(75, 150).loss) > 0).mean() > 0.3
    assert not any("still falling" in each.headline for each in diagnose(run, run.last).findings)


@pytest.mark.parametrize("rate", [0.14, 0.05])
def test_a_cure_asks_for_about_the_steps_that_it_needs_with_no_stop_rule(rate):
    settings = formula("x^2 + 8y^2 - 4x", 5, 1, rate=rate, steps=30, stop=())
    changes = at_end(finished(settings)).findings[0].cure.changes
    needed = np.log(1e-3) / np.log(1 - 2 * changes.get("rate", rate))
    assert needed < changes["steps"] < 4 * needed
    assert at_end(finished(settings, **changes)).converged


def test_newton_arrives_in_a_slanting_valley_of_sixth_powers():
    run = finished(formula("(x - y - 1)^6 + (x + y)^2", 3, 1, optimizer="newton"))
    assert all(diagnose(run, step).converged for step in range(32, run.last + 1))
    assert not diagnose(run, run.last).findings


def test_a_sum_of_positive_terms_is_never_unbounded():
    text = "0.5*exp(y - x^2) + 1/(1 + y^2) + cosh(y)"
    run = finished(formula(text, -2, -0.08, optimizer="newton", steps=1000))
    found = {each.id for step in range(200, 400, 16) for each in diagnose(run, step).findings}
    assert "unbounded" not in found
