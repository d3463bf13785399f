"""Who is ahead in a race."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.engine.runs.history import History
from descent_lab.engine.session.snapshot import Racer, Snapshot, Trail

_crossings: WeakKeyDictionary[History, dict[tuple[float, int], int]] = WeakKeyDictionary()


class Standing(NamedTuple):
    """A racer, and the step at which it crossed the finish line, if it has."""

    racer: Racer
    finished: int | None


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
