"""A run: checkpoints plus deterministic replay, so any step comes back with the same bits."""

import math
from collections.abc import Iterator, Sequence
from time import perf_counter

import numpy as np

from descent_lab.engine.base.types import Progress
from descent_lab.engine.runs.checkpoints import Checkpoints
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.runs.endings import Ending, first_ending, streak
from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.jitter import JitterTest, may_only_jitter
from descent_lab.engine.runs.overview import Overview
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.settings.settings import Settings

_BLOCK_SECONDS = 0.003
_BLOCK_FLOATS = 2**15
RECENT = 32  # steps before the cursor that a path always has in full


class Run(History):
    """A history that is computed as it is asked for. It belongs to one thread."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(Plan(settings))
        self._checkpoints = Checkpoints(self.plan.first_state)
        slow = self.plan.batches or self.plan.rule.search or self.problem.is_costly
        self._block_size = 1 if slow else 128
        self._jitter = JitterTest(self.plan) if may_only_jitter(self.plan) else None
        start = Steps.starting_at(self.plan, 0, self.plan.first_state[None])
        self._resume(start, start)

    def _resume(self, tail: Steps, overview: Steps) -> None:
        self._tail = tail  # the latest steps, as many as the stop rules look back over
        self._overview = Overview(overview)
        self.last = int(tail.numbers[-1])
        self.ending = first_ending(tail, self.last, None)

    def branch(self, step: int, rate: float) -> "Run":
        """The same run as far as `step`, carrying on from there at another rate."""
        earlier = tuple(change for change in self.settings.rate_changes if change[0] < step)
        run = Run(self.settings.but(rate_changes=(*earlier, (step, rate))))
        self._checkpoints.copy_to(run._checkpoints, step)
        shared = self.steps(step - self._lookback, step), self._outline(step)
        run._resume(*(part.under(run.plan) for part in shared))
        return run

    @property
    def _lookback(self) -> int:
        return max(streak(self.plan), int(dict(self.settings.stop or ()).get("patience", 0))) + 2

    def advance(
        self, step: int, target: int, seconds: float = math.inf, watch: Sequence[Condition] = ()
    ) -> tuple[int, Condition | None]:
        """Go from `step` towards `target` until time, the run or a watched condition stops it.

        Returns the step reached, and the condition that turned true there if one did.
        """
        deadline = perf_counter() + seconds
        while step < target and not (self.ending and step >= self.last):
            if step < self.last and not watch:
                step = min(target, self.last)
                continue
            if step < self.last:
                block = self.steps(step - 1, min(target, self.last, step + self._block_size))
            else:
                block = self._extend()
            reached = min(target, int(block.numbers[-1]))
            hits = [(condition.first_hit(block, step), condition) for condition in watch]
            due = [(at, condition) for at, condition in hits if at is not None and at <= reached]
            if due:
                return min(due, key=lambda hit: hit[0])
            step = reached
            if perf_counter() >= deadline:
                break
        return min(step, self.last), None

    def finish(self, seconds: float = math.inf) -> "Run":
        """Compute on to the end, or for as long as is allowed."""
        self.advance(self.last, self.settings.steps, seconds)
        return self

    def run_to(self, step: int, progress: Progress) -> int:
        """Compute as far as `step`, reporting often. Returns where the run got to."""
        while self.last < step and not self.ending:
            self.advance(self.last, step, 0.02)
            progress(min(self.last / step, 1))
        return min(step, self.last)

    def after(self, step: int) -> tuple[Steps, Ending | None]:
        if step < self.last or self.ending:
            return super().after(step)
        block, ending = self._next_block(1)
        return block[len(self._tail) - 1 :], ending

    def _next_block(self, count: int) -> tuple[Steps, Ending | None]:
        """The next steps, after those just before them. They are not kept."""
        tail = self._tail
        deadline = perf_counter() + 2 * _BLOCK_SECONDS
        states, failure = self.plan.advance(tail.states[-1], self.last, count, deadline)
        first, block = int(tail.numbers[0]), tail.followed_by(states)
        ending = first_ending(block, self.last + 1, failure, self._jitter)
        return (block[: ending.step - first + 1] if ending else block), ending

    def _extend(self) -> Steps:
        began, tail = perf_counter(), self._tail
        count = min(self._block_size, self.settings.steps - self.last)
        block, self.ending = self._next_block(count)
        fresh = block[len(tail) :]
        self._checkpoints.add(self.last + 1, fresh.states)
        self._overview.add(fresh)
        self._tail, self.last = block[-self._lookback :], int(block.numbers[-1])
        if not self.ending:
            affordable = int(len(fresh) * _BLOCK_SECONDS / max(perf_counter() - began, 1e-6))
            most = min(8 * count, _BLOCK_FLOATS // block.states.shape[1])
            self._block_size = max(1, min(affordable, most))
        return block

    def steps(self, first: int, last: int) -> Steps:
        first, checkpoints = max(first, 0), self._checkpoints
        if last > self.last:
            raise IndexError(f"step {last} has not been computed")
        states = checkpoints.between(first, last)
        if checkpoints.spacing > 1:
            skipped = first % checkpoints.spacing
            replayed, _ = self.plan.advance(states[0], first - skipped, last - first + skipped)
            states = np.concatenate([states[:1], replayed])[skipped:]
        return Steps.starting_at(self.plan, first, states.copy())

    def blocks(self, last: int, size: int = 4096) -> Iterator[Steps]:
        """Every step up to `last`. Each block but the first starts where the one before ended."""
        for first in range(0, max(last, 1), size):
            yield self.steps(first, min(first + size, last))

    def _outline(self, step: int) -> Steps:
        recent = self.steps(step - RECENT, step)
        return Steps.joined(self._overview.before(int(recent.numbers[0])), recent)

    def path(self, step: int) -> Steps:
        if self.plan.loss_is_lazy:
            # Each step shown costs a pass, so keep to a few that stay the same from frame to frame.
            marks = {0, *(size << shift for shift in range(30) for size in (1, 3))}
            earlier = [self.steps(mark, mark) for mark in sorted(marks) if mark < step - 1]
            return Steps.joined(*earlier, self.steps(step - 1, step))
        return self._outline(step)
