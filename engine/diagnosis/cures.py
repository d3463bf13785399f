"""Changes of settings that put a run right. One is offered once a trial with it converges."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.engine.base.errors import Cancelled, InputError
from descent_lab.engine.base.interruption import interruptible, time_limit
from descent_lab.engine.base.numerals import round_down, show
from descent_lab.engine.diagnosis.evidence import Evidence, has_fixed_length
from descent_lab.engine.diagnosis.finding import Cure
from descent_lab.engine.problems.local_descent import descend
from descent_lab.engine.problems.problem import length
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.trials import affordable_steps, arrival, try_for
from descent_lab.engine.settings.settings import Settings

# Microseconds for each trial in turn. The first are of the cures that fit the finding best.
_ALLOWANCES = (12_000, 12_000, *[4000] * 7)
_FEWEST_STEPS = 5
_SEARCH_SECONDS = 0.25  # for the best fits that the trials are judged by, between them

_AFRESH = {"rate": None, "hyper": (), "schedule": "constant"}
AUTOMATIC_RATE = Cure("Use a constant rate that suits", {"rate": None, "schedule": "constant"})
PLAIN_DESCENT = Cure("Use gradient descent", {**_AFRESH, "optimizer": "gd"})
MOMENTUM = Cure("Use momentum", {"optimizer": "momentum"})
ADAM = Cure("Use Adam", {**_AFRESH, "optimizer": "adam"})
NEWTON = Cure("Use Newton's method", {**_AFRESH, "optimizer": "newton"})
GAUSS_NEWTON = Cure("Use Gauss-Newton", {**_AFRESH, "optimizer": "gauss-newton"})
LINE_SEARCH = Cure("Use line search", {**_AFRESH, "optimizer": "line-search"})
SCALE = Cure("Scale and choose the rate", {"scale": "auto", "rate": None})
DECORRELATE = Cure("Decorrelate the features", {"scale": "whiten", "rate": None})
ALL_ROWS = Cure("Use all the rows", {"batch": None, "rate": None, "schedule": "constant"})
NO_NOISE = Cure("Turn the noise off", {"noise": 0.0})
MORE_STEPS = Cure("", {})  # the trial finds how many

_tried = WeakKeyDictionary[Plan, dict[Settings, dict[str, object] | None]]()


def first_that_works(
    facts: Evidence, cures: Iterable[Cure], or_any_other: bool = True
) -> Callable[[], Cure | None]:
    """A search for the first of `cures` with which the run converges, to be made when needed."""

    @np.errstate(all="ignore")
    def search() -> Cure | None:
        if _is_too_large_to_try(facts):
            return None
        tried, limit = _tried.setdefault(facts.plan, {}), time_limit(_SEARCH_SECONDS)
        candidates = _distinct(facts, chain(cures, _general(facts) if or_any_other else ()))
        for (cure, cured), allowance in zip(candidates, _ALLOWANCES, strict=False):
            if cured not in tried:
                tried[cured] = None
                with suppress(Cancelled), interruptible(limit):
                    tried[cured] = _also_needed(cured, allowance)
            if (more := tried[cured]) is not None:
                return _completed(facts, cure, more)
        return None

    return search


def _is_too_large_to_try(facts: Evidence) -> bool:
    fit = facts.problem.fit
    return bool(fit and fit.is_costly and fit.rows * fit.size > 50_000)


def _general(facts: Evidence) -> list[Cure]:
    if facts.settings.table is None:
        falling_rate = {"schedule": "exponential", "decay": 0.99}
        adam = Cure("Use Adam and a falling rate", {**ADAM.changes, **falling_rate})
        return [AUTOMATIC_RATE, PLAIN_DESCENT, LINE_SEARCH, NEWTON, adam]
    both = {**DECORRELATE.changes, **PLAIN_DESCENT.changes}
    cures = [AUTOMATIC_RATE, SCALE, Cure("Decorrelate and use gradient descent", both)]
    if not facts.problem.is_costly:
        return cures
    return [*cures, GAUSS_NEWTON if facts.settings.is_typed else NEWTON]


def _distinct(facts: Evidence, cures: Iterable[Cure]) -> Iterator[tuple[Cure, Settings]]:
    """Each cure that differs from those before it, with the settings that it leads to."""
    # A trial on mini-batches would take too long. After a change of rate, the new one is meant.
    implied: dict[str, object] = {"batch": None} if facts.plan.batches else {}
    if facts.settings.noise:
        implied["noise"] = 0.0
    if facts.settings.rate_changes:
        implied["rate"] = facts.plan.base_rate(facts.step)
    seen = set()
    for cure in cures:
        try:
            cured = facts.settings.but(**(changes := {**implied, **cure.changes}))
        except InputError:  # at the ends of the floats, a cure's own numbers overflow
            continue
        if cured not in seen and (cured != facts.settings or not cure.changes):
            seen.add(cured)
            yield Cure(cure.label, changes), cured


def _also_needed(settings: Settings, allowance: float) -> dict[str, object] | None:
    """What the stop rules and the step limit must become for it to converge. None if it doesn't."""
    try:
        steps = affordable_steps(Plan(settings), allowance)
    except InputError:
        return None
    more: dict[str, object] = {}
    if steps < _FEWEST_STEPS:
        return None  # a trial would stall the window
    if not (trial := _converging(settings.but(steps=steps, stop=None))):
        return None
    if settings.stop is not None:
        own = _converging(settings.but(steps=steps))
        if own and not own.may_leave_by(settings.steps):
            trial = own
        else:
            more["stop"] = None
    limit = settings.steps
    if limit < trial.last and not (limit >= trial.arrival and trial.run.converged(limit)):
        return more | {"steps": min(steps, trial.enough_steps(limit))}
    return None if trial.may_leave_by(limit) else more


class _Trial(NamedTuple):
    """A trial run that was converged from step `arrival` to step `last`."""

    run: Run
    arrival: int
    last: int

    def enough_steps(self, too_few: int) -> int:
        """A round number of steps, with some to spare, after which it is converged."""
        if self.run.ending_at(self.last) and self.last < self.run.settings.steps:
            return int(round_down(2 * self.last))  # so that its stop rule can still end it
        steps = max(self.arrival, too_few, 1)
        while (steps := int(round_down(2 * steps))) < self.last:
            if self.run.converged(steps):
                return steps
        return self.last

    def may_leave_by(self, step: int) -> bool:
        """Steps of a fixed length can burst out of a minimum long after they reached it."""
        settings = self.run.settings
        may_burst = has_fixed_length(settings.rule) or settings.rule.rate_is == "unknown"
        restless = may_burst and (settings.schedule == "constant" or settings.schedule_ends)
        return restless and settings.steps <= self.last < step


def _converging(settings: Settings) -> _Trial | None:
    last = try_for(run := Run(settings), settings.steps)
    return None if (step := arrival(run, last)) is None else _Trial(run, step, last)


def _completed(facts: Evidence, cure: Cure, more: dict[str, object]) -> Cure:
    """The label owns up to everything that is changed."""
    extras = []
    if facts.plan.batches and cure.label != ALL_ROWS.label:
        extras.append("all the rows")
    if facts.settings.noise and cure.label != NO_NOISE.label:
        extras.append("no noise")
    fit = facts.problem.fit
    is_penalised = fit and (fit.penalty or fit.lasso)  # then scaling moves the minimum too
    if is_penalised and Plan(facts.settings.but(**cure.changes)).scale != facts.plan.scale:
        extras.append("the penalty on the new weights")
    if "stop" in more:
        extras.append("the default stop")
    if "steps" in more:
        extras.append(f"{more['steps']:,} steps")
    label = f"{cure.label}, with " if cure.label else "Run with "
    return Cure(label + " and ".join(extras) if extras else cure.label, {**cure.changes, **more})


def use_rate(rate: float) -> Cure:
    return Cure(f"Use rate {show(rate)}", {"rate": rate})


def smaller_rate(facts: Evidence, or_any_other: bool = True) -> Callable[[], Cure | None]:
    suited, current = facts.plan.suited_rate, facts.plan.base_rate(facts.step)
    by_theory = facts.follows_theory and (facts.plan.batches or _is_too_large_to_try(facts))
    if by_theory and suited < current:
        return lambda: use_rate(suited)  # it is worked out to be stable on the steepest batch
    first = suited if suited < current else max(current, 1e-300) / 3

    def rates() -> Iterator[float]:
        if facts.problem.tree and not facts.problem.quadratic and facts.linear:
            bolder = _suited_to_the_minimum(facts)
            yield from [bolder] if 4 * first < bolder < current else []
        yield from (round_down(first / divisor) for divisor in (1, 4, 20))

    return first_that_works(facts, map(use_rate, rates()), or_any_other)


def _suited_to_the_minimum(facts: Evidence) -> float:
    """The automatic rate must suit the steep sides of a valley too, and can take ages along it."""
    problem, start = facts.problem, facts.plan.start
    way = [start, *(point for point, _ in descend(problem, start, max(length(start), 1.0)))]
    steepest = np.abs(problem.curvatures(way[-1])).max()
    return round_down(float(1.01 / steepest)) if 1e-100 < steepest < 1e100 else 0.0


def larger_rate(facts: Evidence) -> Callable[[], Cure | None]:
    cure = use_rate(facts.plan.suited_rate)
    by_theory = facts.plan.batches or _is_too_large_to_try(facts)
    return (lambda: cure) if by_theory else first_that_works(facts, [cure])


def decay(facts: Evidence) -> list[Cure]:
    """Ways to shorten the steps of a run that keeps going to and fro."""
    gentle, brisk = ({"schedule": "exponential", "decay": decay} for decay in (0.999, 0.99))
    label = "Let the rate decay" if facts.settings.schedule == "constant" else "Change the decay"
    return [Cure(label, brisk), Cure(label, gentle)]
