"""A few thousand steps that, when drawn, look like the whole run.

Early steps are all kept. Later ones are grouped, more widely as the run goes on, and each group
keeps its highest and lowest loss (spikes) with the step after each (zigzags).
"""

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.runs.steps import Steps

_ALL_UP_TO = 512


def _group_size(step: int) -> int:
    return 1 if step < _ALL_UP_TO else step // 64


def _extremes(loss: Floats, size: int) -> Ints:
    firsts = np.arange(0, len(loss), size)
    groups = np.append(loss, np.full(-len(loss) % size, loss[-1])).reshape(-1, size)
    picks = np.concatenate([firsts + groups.argmin(axis=1), firsts + groups.argmax(axis=1)])
    kept = np.zeros(len(loss) + 1, dtype=bool)
    kept[picks] = kept[picks + 1] = True
    return np.flatnonzero(kept[:-1])


class Overview:
    """Takes a run's steps as they are computed, and keeps those worth drawing."""

    def __init__(self, kept: Steps) -> None:
        self._closed = [kept]
        self._open = kept[:0]  # the picks so far from a group that spans several blocks
        self._opened_at = int(kept.numbers[-1]) + 1

    def add(self, steps: Steps) -> None:
        while len(steps):
            first = int(steps.numbers[0])
            size = _group_size(self._opened_at)
            # Group sizes suit the steps up to twice as far along.
            count = _ALL_UP_TO - first if first < _ALL_UP_TO else first
            part, steps = steps[:count], steps[count:]
            picks = part[_extremes(part.quick_loss, min(size, len(part)))] if size > 1 else part
            picks = Steps.joined(self._open, picks)
            end = first + len(part)
            if len(part) < size:
                picks = picks[_extremes(picks.quick_loss, len(picks))]
            if end - self._opened_at >= size:
                self._closed.append(picks)
                self._open, self._opened_at = picks[:0], end
            else:
                self._open = picks

    def before(self, step: int) -> Steps:
        if len(self._closed) > 1:
            self._closed = [Steps.joined(*self._closed)]
        kept = Steps.joined(self._closed[0], self._open) if len(self._open) else self._closed[0]
        return kept[: int(np.searchsorted(kept.numbers, step))]
