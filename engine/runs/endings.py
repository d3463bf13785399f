"""When a run ends, and why."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from descent_lab.engine.base.numerals import counted, show
from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.optimizers.searches import NoStep
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.cycles import cycle_from
from descent_lab.engine.runs.jitter import JitterTest
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.step_details import step_details
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.settings.settings import STOP_RULES

Cause = Literal[
    "rule",
    "settled",
    "cycle",
    "jitter",
    "step-limit",
    "no-minimum",
    "no-step",
    "no-gradient",
    "rule-undefined",
    "left-domain",
    "overflow",
]

_LONGEST_STREAK = 1000
_STREAK_IN_NOISE = 20
_LOOK_AHEAD = 500  # steps
_FIRST_LOOK_FOR_A_CYCLE = 16  # and again each time the run has doubled in length


@dataclass(frozen=True)
class Ending:
    """Where a run ends, and why."""

    status: Literal["stop-rule", "step-limit", "diverged", "undefined"]
    cause: Cause
    step: int  # the last one
    reason: str  # a clause, to follow "because"
    rule: str = ""  # the stop rule that fired, if it was one that the user set

    @property
    def broke_down(self) -> bool:
        return self.status in ("diverged", "undefined")


class StopTest(NamedTuple):
    """One reason to stop, and at which of some steps it holds."""

    cause: Cause
    reason: str
    fired: Bools
    rule: str = ""


def streak(plan: Plan) -> int:
    """How many steps in a row must be quiet. One lucky batch proves nothing."""
    if plan.settings.noise:
        return _STREAK_IN_NOISE
    return min(plan.batches.per_epoch, _LONGEST_STREAK) if plan.batches else 1


def first_ending(
    steps: Steps, new_from: int, failure: Exception | None, jitter: JitterTest | None = None
) -> Ending | None:
    """The earliest ending from step `new_from` on. Steps before that are only context."""
    plan, first = steps.plan, int(steps.numbers[0])
    found = []
    with np.errstate(all="ignore"):
        if not np.isfinite(steps.quick_loss.sum() + steps.states.sum()):
            sound = np.isfinite(steps.quick_loss) & np.isfinite(steps.states).all(axis=1)
            if not sound.all():
                bad = int(sound.argmin())
                found.append(_breakdown(plan, first + bad - 1, steps.states[bad - 1 : bad + 1]))
    last = int(steps.numbers[-1])
    if isinstance(failure, NoStep):
        arrived = not found and plan.problem.is_minimum(steps.points[-1], plan.start)
        reason = "no step can lower the loss further" if arrived else str(failure)
        found.append(Ending("stop-rule" if arrived else "undefined", "no-step", last, reason))
    elif failure and not found:
        found.append(_breakdown(plan, last, steps.states[-1:]))
    if last >= plan.settings.steps:
        reason = f"it reached the limit of {counted(last, 'step')}"
        found.insert(0, Ending("step-limit", "step-limit", last, reason))
    for cause, reason, fired, rule in _stop_tests(steps, new_from, jitter):
        fresh = fired[new_from - first :]
        if fresh.any():
            found.insert(
                0, Ending("stop-rule", cause, new_from + int(fresh.argmax()), reason, rule)
            )
    return min(found, key=lambda ending: ending.step, default=None)


def _breakdown(plan: Plan, step: int, states: Floats) -> Ending:
    """`states` are the last good one and, if it got that far, the next."""
    problem, points = plan.problem, states[:, : plan.problem.size]
    if plan.rule.rate_is == "unknown":
        details = step_details(plan, step, states[0])
        if details.rule_is_undefined:
            return Ending("undefined", "rule-undefined", step, details.obstacle)
    if not problem.overflows(points[0]):
        return Ending("undefined", "no-gradient", step, "the function has no slope at this point")
    if np.isfinite(points[-1]).all() and not problem.overflows(points[-1]):
        return Ending(
            "undefined", "left-domain", step, "the next step leaves the function's domain"
        )
    return Ending("diverged", "overflow", step, "the next step overflows")


def measured(steps: Steps, rule: str) -> Floats:
    """The quantity that a stop rule watches."""
    match rule:
        case "loss-change":
            return np.abs(steps.change)
        case "step-size":
            return steps.step_size
        case "gradient":
            return steps.gradient_norm
        case "patience":
            losses, places = steps.validation_loss, np.arange(len(steps))
            is_record = losses < np.append(np.inf, np.fmin.accumulate(losses)[:-1])
            return (places - np.maximum.accumulate(places * is_record)).astype(float)
    return steps.loss


def is_met(rule: str, quantity: Floats, value: float) -> Bools:
    return quantity >= value if rule == "patience" else quantity < value


@np.errstate(all="ignore")
def _stop_tests(steps: Steps, new_from: int, jitter: JitterTest | None) -> list[StopTest]:
    plan = steps.plan
    if plan.settings.stop is None:
        tests = []
        if jitter:
            reason = "the later steps made no progress"
            tests.append(StopTest("jitter", reason, jitter.fired(steps, new_from)))
        if "cycle" in plan.settings.resolved.stop:  # files in format 1 ran on regardless
            tests.append(
                StopTest("cycle", "the steps repeat in a cycle", _cycling(steps, new_from))
            )
        if (fit := plan.problem.fit) and fit.classifier and fit.optimum(plan.start).recedes:
            reason = "the loss has no minimum to arrive at"
            tests.append(StopTest("no-minimum", reason, _seen_enough(steps, fit)))
        reason = "more steps would change nothing that matters"
        return [*tests, StopTest("settled", reason, _staying(steps, _settled(steps), new_from))]
    tests = []
    for rule, value in plan.settings.stop:
        fired = is_met(rule, measured(steps, rule), value)
        if rule in ("loss-change", "step-size"):
            fired = _held(fired, streak(plan))
        tests.append(StopTest("rule", f"{STOP_RULES[rule]} {show(value)}", fired, rule))
    return tests


def _settled(steps: Steps) -> Bools:
    plan = steps.plan
    quiet = plan.problem.settled(steps.points, plan.start, steps.moves)
    if len(plan.equations.state) > 1 and quiet.any():
        # With momentum, standing still may be the top of a swing, or a pass through the minimum.
        return _held(quiet, streak(plan) + 1)
    return _held(quiet, streak(plan))


def _staying(steps: Steps, settled: Bools, new_from: int) -> Bools:
    """A warm-up only seems to have settled, and a rule of which nothing is known may too."""
    plan, problem, first = steps.plan, steps.plan.problem, int(steps.numbers[0])
    if first < plan.settings.warmup:
        settled = settled & (steps.numbers >= plan.settings.warmup)
    if plan.rule.rate_is != "unknown":
        return settled
    settled = settled & (steps.numbers >= new_from)
    while settled.any():
        at = int(settled.argmax())
        count = _LOOK_AHEAD // (100 if problem.is_costly or plan.rule.search else 1)
        offsets = plan.advance(steps.states[at], first + at, count)[0][:, : problem.size]
        offsets = offsets - steps.points[at]
        away = ~(problem.tolerances(steps.points[at], offsets, plan.start) <= 1)
        if not away.any():
            break
        settled[: at + int(away.argmax()) + 1] = False
    return settled


def _seen_enough(steps: Steps, fit: Fit) -> Bools:
    """Every row is on its own side, or a good deal of work has not got them there."""
    patience = min(max(2 * 10**8 // (fit.rows * fit.size), 100), 20_000)
    all_right = steps.quick_loss < 0.1 * fit.cost.share(fit.rows)
    if steps.plan.loss_is_lazy:
        all_right[:] = False
    return np.asarray((steps.numbers >= patience) | (all_right & (steps.numbers >= 100)))


def _cycling(steps: Steps, new_from: int) -> Bools:
    """It is tested at fixed steps, so the ending does not depend on how the run is cut up."""
    first, fired = int(steps.numbers[0]), np.zeros(len(steps), dtype=bool)
    step = max(_FIRST_LOOK_FOR_A_CYCLE, 1 << (new_from - 1).bit_length())
    while step < first + len(steps) and not fired.any():
        fired[step - first] = cycle_from(steps.plan, step, steps.states[step - first]) is not None
        step *= 2
    return fired


def _held(flags: Bools, count: int) -> Bools:
    """Where the last `count` flags were all set."""
    if count == 1 or not flags.any():
        return flags
    totals = np.concatenate([np.zeros(count, dtype=int), np.cumsum(flags)])
    return np.asarray(totals[count:] - totals[:-count] == count)
