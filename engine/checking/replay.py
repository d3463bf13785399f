"""A program's values at chosen steps, computed only as far as someone asks."""

from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Floats, Ints, Progress
from descent_lab.engine.checking.program import Program

_BLOCK_COST = 20_000  # a few milliseconds
_CALL_COST = 300  # of starting a block, however short


class OutOfEffort(Exception):
    """The search has computed as many steps as it may."""


@dataclass
class Effort:
    """Counts the work done, in steps and not seconds so that any machine gives the same answer."""

    progress: Progress
    limit: float = np.inf
    spent: float = 0.0

    def spend(self, cost: float) -> None:
        self.spent += cost
        self.progress(self.spent / (self.spent + 3e6))
        if self.spent > self.limit:
            raise OutOfEffort


class Replay:
    """Steps a program on demand, and keeps the wanted steps."""

    def __init__(self, program: Program, wanted: Ints, effort: Effort) -> None:
        """`wanted` is sorted, starts at 0, and holds every step that may be asked for."""
        self.program, self._wanted, self._effort = program, wanted, effort
        self._state, self._step = program.first_state, 0
        self._size = program.plan.problem.size
        # Rows that are never reached are never touched, and so take no memory.
        self._points = np.empty((len(wanted), self._size))
        self._peaks = np.empty_like(self._points)
        self._batch_losses = np.empty(len(wanted))
        self._filled = 0
        self._keep(self._state[None], 1)
        self._batch_losses[0] = np.nan

    def points(self, steps: Ints) -> Floats:
        """NaN after the arithmetic has broken down."""
        return self._points[self._places(steps)]

    def peaks(self, steps: Ints) -> Floats:
        """The largest that each parameter has been, which is what rounding error scales with."""
        return self._peaks[self._places(steps)]

    def drift_from(self, other: "Replay", steps: Ints) -> Floats:
        """The furthest apart that the two have been, up to each step."""
        places = self._places(steps)
        known = self._wanted[: places.max(initial=0) + 1]
        gaps = np.abs(self.points(known) - other.points(known))
        drift: Floats = np.fmax.accumulate(gaps)[places]
        return drift

    def batch_losses(self, steps: Ints) -> Floats:
        return self._batch_losses[self._places(steps)]

    def _places(self, steps: Ints) -> Ints:
        places = np.searchsorted(self._wanted, steps)
        last = int(steps.max(initial=0))
        while self._filled <= places.max(initial=0):
            self._extend(last)
        return places

    def _extend(self, last: int) -> None:
        program, cost = self.program, self.program.step_cost
        count = min(last - self._step, max(1, int(_BLOCK_COST / cost)), 64 + 4 * self._step)
        self._effort.spend(count * cost + _CALL_COST)
        states = program.advance(self._state, self._step, count)
        reached = int(np.searchsorted(self._wanted, self._step + len(states), "right"))
        self._keep(states[self._wanted[self._filled : reached] - self._step - 1], reached)
        self._step += len(states)
        if len(states) < count or np.isnan(states[-1, : self._size]).all():
            self._keep(np.full((1, len(self._state)), np.nan), len(self._wanted))
        elif self._is_stuck(states):
            self._keep(states[-1:], len(self._wanted))
        else:
            self._state = states[-1]

    def _is_stuck(self, states: Floats) -> bool:
        plan = self.program.plan
        steady = not (plan.batches or plan.settings.rate_changes or "t" in plan.equations.names)
        return steady and len(states) > 1 and np.array_equal(states[-1], states[-2])

    def _keep(self, states: Floats, end: int) -> None:
        fresh, points = slice(self._filled, end), states[:, : self._size]
        before = self._peaks[self._filled - 1] if self._filled else 0.0
        self._points[fresh] = points
        self._peaks[fresh] = np.fmax(np.fmax.accumulate(np.abs(points)), before)
        self._batch_losses[fresh] = states[:, -1]
        self._filled = end
