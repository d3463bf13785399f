"""The finish line of a race, and who is ahead."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.snapshot import Racer, Snapshot, Trail

_LEFT_AT_FINISH = 1e-6  # of the way from the lowest loss up to the first
_SCOUTED = 3000  # steps, in which a racer may find the lowest loss if it is not known
_crossings: WeakKeyDictionary[History, dict[tuple[float, int], int]] = WeakKeyDictionary()


class Standing(NamedTuple):
    """A racer, and the step at which it crossed the finish line, if it has."""

    racer: Racer
    finished: int | None


def finish_line(runs: Sequence[Run]) -> float | None:
    """The stop rule's loss, or else a round amount above the lowest, in the first run's units."""
    plan, problem = runs[0].plan, runs[0].problem
    if any(run.plan.batches for run in runs):
        return None  # batches jitter far above any such line
    lowest = problem.lowest_loss(plan.start)
    if lowest is None and not problem.fit:
        ends = [(run, run.advance(0, _SCOUTED)[0]) for run in runs]
        minima = [float(run.steps(end, end).loss[0]) for run, end in ends if run.converged(end)]
        lowest = min(minima, default=None)
    first, asked = problem.loss(plan.start), dict(plan.settings.stop or ()).get("loss", -math.inf)
    if (-math.inf if lowest is None else lowest) < asked < first:
        return asked
    if lowest is None or not 0 < (left := _LEFT_AT_FINISH * (first - lowest)) < math.inf:
        return None
    margin = 10.0 ** math.floor(math.log10(left))
    level = (0.0 if abs(lowest) < margin / 10 else lowest) + margin
    return level if level > lowest else None


def standings(snapshot: Snapshot) -> list[Standing]:
    """Those that have finished, soonest first, and then the rest by their loss."""

    def order(each: Standing) -> tuple[float, float]:
        loss = float(each.racer.trail.loss[-1])
        steps = math.inf if each.finished is None else each.finished
        return steps, loss if math.isfinite(loss) else math.inf

    return sorted((Standing(r, _finished(r, snapshot)) for r in snapshot.racers), key=order)


def _finished(racer: Racer, snapshot: Snapshot) -> int | None:
    level = snapshot.finish_line
    if level is None or not len(below := np.flatnonzero(racer.trail.loss < level)):
        return None
    step = int(racer.trail.numbers[below[0]])
    known = _crossings.setdefault(racer.history, {})
    if (level, step) not in known:
        # A trail keeps the lowest of each group of steps, so the crossing is in this one's group.
        near = Trail.of(racer.history.steps(step - step // 32, step), snapshot.problem)
        known[level, step] = int(near.numbers[near.loss < level].min(initial=step))
    return known[level, step]
