"""A program's states at any steps, computed only as far as someone asks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints, Progress, no_progress
from descent_lab.engine.checking.program import Program

_BLOCK_COST = 20_000
_MOST_CHECKPOINTS = 4096
_WORTH_POWERS = 200  # the cost of steps above which powers of their matrix are quicker
_LARGE = 2.0**100  # beside this, a step's offset is lost in rounding


class OutOfEffort(Exception):
    """A search has computed as many steps as it may."""


@dataclass
class Effort:
    """Counts the work done, in steps and not seconds so that any machine gives the same answer."""

    progress: Progress = no_progress
    spent: float = 0.0
    limit: float = np.inf

    def spend(self, cost: float) -> None:
        if self.spent + cost > self.limit:
            raise OutOfEffort
        self.spent += cost
        self.progress(self.spent / (self.spent + 2e6))


class Replay:
    """A program's run at one rate, from one state on."""

    def __init__(
        self, program: Program, rate: float, step: int, state: Floats, effort: Effort
    ) -> None:
        self.program, self.rate, self.step, self.state = program, rate, step, state
        self.effort = effort
        self._checkpoints = {step: state}

    def states(self, steps: Ints) -> Floats:
        """Of shape (count, width). NaN before the first step, and once arithmetic has failed."""
        states = np.full((len(steps), len(self.state)), np.nan)
        counts = steps - self.step
        if (most := int(counts.max())) < 0:
            return states
        program, known = self.program, counts >= 0
        self.effort.spend(0)  # a chance to cancel
        if program.is_affine and most * program.step_cost > _WORTH_POWERS:
            states[known] = self._by_powers(counts[known])
            if not np.isnan(states[known]).any():  # an overflowed power times 0 is no answer
                return states
            states[:] = np.nan
        first, last = int(steps[known].min()), self.step + most
        step = max(each for each in self._checkpoints if each <= first)
        state = states[steps == step] = self._checkpoints[step]
        while step < last:
            count = min(int(_BLOCK_COST / program.step_cost) + 1, 64 + 4 * (step - self.step))
            count = min(count, last - step)
            self.effort.spend(count * program.step_cost)
            block = program.advance(state, step, count, self.rate)
            inside = (steps > step) & (steps <= step + len(block))
            states[inside] = block[steps[inside] - step - 1]
            if len(block) < count or np.isnan(block[-1, : len(program.start)]).all():
                break
            step, state = step + count, block[-1]
            if count > 1 and len(self._checkpoints) < _MOST_CHECKPOINTS:
                self._checkpoints[step - 1] = block[-2]  # the step before is often wanted next
                if program.is_steady and (abs(state - block[-2]) <= 4e-16 * abs(state)).all():
                    states[steps > step] = state
                    break
        return states

    def _by_powers(self, counts: Ints) -> Floats:
        """Any number of affine steps is a product of the step matrix's squares."""
        states, power = np.tile(np.append(self.state, 1), (len(counts), 1)), self._matrix
        for bit in range(int(counts.max()).bit_length()):
            odd = (counts >> bit) & 1 == 1
            states[odd], power = states[odd] @ power, power @ power
        return states[:, :-1]

    @cached_property
    def _matrix(self) -> Floats:
        """What a state, with a 1 after it, is multiplied by in one step."""
        width = len(self.state)
        probes = np.vstack([_LARGE * np.eye(width), np.zeros(width)])
        moved = np.array([self.program.advance(probe, 0, 1, self.rate)[0] for probe in probes])
        moved[:-1] = (moved[:-1] - moved[-1]) / _LARGE
        return np.column_stack([moved, np.arange(width + 1) == width])

    def points(self, steps: Ints) -> Floats:
        return self.states(steps)[:, : len(self.program.start)]

    def printed(self, steps: Ints) -> Floats:
        return self.program.printed(self.points(steps))

    def moved_to(self, step: int, printed: Floats) -> "Replay":
        """The same program, carrying on at `step` from these parameters."""
        program = self.program
        earlier = self.states(np.array([step]))[0] if program.memory else None
        state = program.state_at(program.points(printed), earlier)
        return Replay(program, self.rate, step, state, self.effort)
