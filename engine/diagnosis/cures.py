"""Changes of settings that put a run right.

For least squares the theory says what works. A formula can be any shape, so a cure for one is
offered only after a short trial has shown that it works.
"""

from collections.abc import Iterable
from functools import lru_cache

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import round_down, show
from descent_lab.engine.diagnosis.evidence import Evidence
from descent_lab.engine.diagnosis.finding import Cure
from descent_lab.engine.problems.build import problem_for
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings

_TRIAL_STEPS = 4000
_TRIAL_WORK = 500_000  # steps × characters of code: a few milliseconds
_SEARCH_COST = 40  # of a step that searches, in plain steps

PLAIN_DESCENT = Cure("Use gradient descent", {"optimizer": "gd", "rate": None})
ADAM = Cure("Use Adam", {"optimizer": "adam", "rate": None})
NEWTON = Cure("Use Newton's method", {"optimizer": "newton", "rate": None})
LINE_SEARCH = Cure("Use line search", {"optimizer": "line-search", "rate": None})


def first_that_works(facts: Evidence, cures: Iterable[Cure], arrive: bool = True) -> Cure | None:
    """Without `arrive`, it is enough that the run goes steadily downhill."""
    for cure in cures:
        try:
            cured = facts.settings.but(**cure.changes)
        except InputError:  # at the ends of the floats, a cure's own numbers overflow
            continue
        if cured == facts.settings:
            continue
        if cured.table is not None:
            return cure
        arrives, descends = _trial(cured.but(stop=None, steps=_TRIAL_STEPS))
        if arrives or (descends and not arrive):
            return cure
    return None


@lru_cache(maxsize=64)
def _trial(settings: Settings) -> tuple[bool, bool]:
    work = _TRIAL_WORK // sum(map(len, problem_for(settings).gradient_code))
    steps = min(work, _TRIAL_STEPS) // (_SEARCH_COST if settings.rule.search else 1)
    try:
        run = Run(settings.but(steps=max(steps, 2))).finish()
    except InputError:
        return False, False
    late = run.steps(run.last - 64, run.last)
    descends = run.last == run.settings.steps and bool((late.change[1:] < 0).all())
    return run.converged(run.last), descends


def use_rate(rate: float) -> Cure:
    return Cure(f"Use rate {show(rate)}", {"rate": rate})


def smaller_rate(facts: Evidence) -> Cure | None:
    suited, current = facts.plan.suited_rate, facts.plan.base_rate(facts.step)
    first = suited if suited < current else max(current, 1e-300) / 3
    rates = (round_down(first / divisor) for divisor in (1, 4, 20))
    return first_that_works(facts, map(use_rate, rates), arrive=facts.trend.probe.kind != "bottom")


def larger_rate(facts: Evidence) -> Cure | None:
    return first_that_works(facts, [use_rate(facts.plan.suited_rate)], arrive=False)


def decay(facts: Evidence) -> list[Cure]:
    """Ways to make a run land that keeps hopping about."""
    if facts.settings.schedule != "constant":
        return []
    gentle, brisk = {"schedule": "inverse"}, {"schedule": "exponential", "decay": 0.99}
    return [Cure("Let the rate decay", gentle), Cure("Let the rate decay", brisk)]
