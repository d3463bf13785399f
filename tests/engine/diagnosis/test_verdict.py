import pytest

from descent_lab.engine.diagnosis.diagnose import diagnose, outcome
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings


def test_landing_on_a_minimum_every_other_step_is_not_called_converging():
    run = Run(Settings(formula="abs(x)", start=(1.0,), rate=0.1, steps=1000)).finish()
    diagnosis = diagnose(run, run.last)
    assert "only in passing" in diagnosis.verdict
    assert diagnosis.tone != "good"


def test_the_thin_valley_is_named_once_the_quick_fall_is_over():
    run = Run(load_lesson("houses").settings).finish()
    named = [bool(diagnose(run, step).findings) for step in range(1, 200)]
    assert named == sorted(named)
    assert not named[20] and named[60]


def test_a_cure_whose_numbers_overflow_is_not_offered():
    run = Run(Settings(formula="sin(1/x)", start=(1e308,), steps=5)).finish()
    findings = diagnose(run, run.last).findings
    assert findings and not any(finding.cure for finding in findings)


@pytest.mark.parametrize(
    ("text", "settings", "word"),
    [
        ("x^2", {"rate": 1.01}, "diverging"),
        ("x^4", {"rate": 1.0, "steps": 3}, "diverging"),
        ("-x^2", {}, "unbounded"),
        ("x^2", {"rate": 1.0}, "cycling"),
        ("x^2", {"rate": 0.01}, "step limit"),
        ("max(0, 3 - x)", {}, "converged"),
    ],
)
def test_the_outcome_says_what_the_run_was_doing(text, settings, word):
    run = Run(Settings(formula=text, start=(2.0,), steps=40).but(**settings)).finish()
    assert outcome(run, run.last, run.converged(run.last)) == word
