import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.table import table_of
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings
from tests.engine.examples import (
    HOUSES,
    NARROW,
    PARABOLA,
    WIDE,
    finished,
    formula,
)


@pytest.mark.parametrize(
    ("rule", "measure"),
    [
        ("loss-change", lambda old, new: abs((new - 2) ** 2 - (old - 2) ** 2) / 2),
        ("step-size", lambda old, new: abs(new - old)),
        ("gradient", lambda old, new: abs(new - 2)),
        ("loss", lambda old, new: (new - 2) ** 2 / 2),
    ],
)
def test_a_stop_rule_fires_on_the_first_step_that_meets_it(rule, measure):
    old, new, steps = 0.0, 0.02, 1
    while measure(old, new) >= 1e-7:
        old, new, steps = new, new - 0.01 * (new - 2), steps + 1
    run = finished(formula("(x-2)^2/2", 0), rate=0.01, stop=((rule, 1e-7),))
    assert (run.ending.status, run.ending.rule, run.last) == ("stop-rule", rule, steps)


def test_the_earliest_of_several_rules_wins_even_at_the_start():
    run = finished(PARABOLA, stop=(("gradient", 1e-3), ("loss", 10)))
    assert (run.ending.rule, run.last) == ("loss", 0)


@pytest.mark.parametrize("steps", [0, 1, 1000])
def test_with_no_stop_rule_every_step_is_taken(steps):
    run = finished(PARABOLA, stop=(), steps=steps)
    assert (run.ending.status, run.last) == ("step-limit", steps)


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        (HOUSES.but(rate=1e-3), "diverged"),
        (HOUSES.but(rate=1e308), "diverged"),
        (WIDE.but(rate=10.0, optimizer="momentum"), "diverged"),
        (NARROW.but(rate=10.0, batch=2), "diverged"),
        (WIDE.but(rate=10.0, batch=2), "diverged"),
        (formula("x^4", 3, rate=1.0), "diverged"),
        (formula("-exp(x)", 1, rate=1.0), "diverged"),
        (formula("sqrt(x)", 1, rate=5.0), "undefined"),
        (formula("ln(x)", 1, rate=1.0), "undefined"),
        (formula("x^0.3", 1, rate=5.0), "undefined"),
        (formula("sqrt(x) + y^2", 0, 1), "undefined"),
    ],
)
def test_a_breakdown_ends_on_the_last_finite_step(settings, status):
    run = finished(settings)
    steps = run.steps(0, run.last)
    assert run.ending.status == status
    assert np.isfinite(steps.states).all()
    assert np.isfinite(steps.loss).all()


@pytest.mark.parametrize(("text", "fault"), [("ln(x - 1e201)", "undefined"), ("x^2", "overflows")])
def test_a_start_with_no_loss_is_refused(text, fault):
    with pytest.raises(InputError, match=fault):
        Run(formula(text, 1e200))


NEWTONS_CYCLE = formula("x^4/4 - x^2 + 2x", 0.05, optimizer="newton")


@pytest.mark.parametrize(
    "settings",
    [
        NEWTONS_CYCLE,
        formula("|x|", 1.05, rate=0.1),
        formula("x^4 - 3x^2 + x", 1.2, rate=0.24),
        formula("sqrt(1 + x^2)", 1.2, rate=2.0, optimizer="nesterov"),
        HOUSES.but(optimizer="rmsprop", rate=1.0),
    ],
)
def test_a_cycle_ends_the_run_at_the_same_step_however_it_is_computed(settings):
    run, in_bits = finished(settings), Run(settings)
    assert (run.ending.cause, run.last < 100_000) == ("cycle", True)
    while not in_bits.ending:
        in_bits.advance(in_bits.last, in_bits.last + 1, seconds=0)
    assert in_bits.ending == run.ending
    longer = finished(settings, stop=(), steps=run.last + 1000)
    assert len(np.unique(longer.steps(run.last, longer.last).states, axis=0)) <= 256


@pytest.mark.parametrize(
    "way_out",
    [{"rate_changes": ((100, 0.3),)}, {"schedule": "step", "decay": 0.3}],
)
def test_a_cycle_that_a_later_rate_breaks_is_no_ending(way_out):
    assert finished(NEWTONS_CYCLE, steps=400, **way_out).last > 100


@pytest.mark.parametrize(
    ("stop", "costly"),
    [(("patience", 3000.0), "validation_losses"), (("gradient", 1e-12), "gradients")],
)
def test_a_rule_that_looks_far_back_measures_each_step_once(monkeypatch, stop, costly):
    x = np.linspace(-1, 1, 900)
    table = table_of("wave", {"x": x, "y": x + np.sin(40 * x)})
    settings = Settings(
        table=table, cost="huber", batch=1, validation=0.2, steps=2500, stop=(stop,)
    )
    measure, counts = getattr(Fit, costly), []

    def counted(fit, points):
        counts.append(len(points))
        return measure(fit, points)

    monkeypatch.setattr(Fit, costly, counted)
    assert finished(settings).last == 2500
    assert 2500 < sum(counts) < 2550
