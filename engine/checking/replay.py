"""A program's states at any steps, computed only as far as someone asks."""

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints, Progress, no_progress
from descent_lab.engine.checking.program import Program

_BLOCK_COST = 20_000
_WORTH_POWERS = 200  # the cost of steps above which powers of their matrix are quicker
_LONGEST_PERIOD = 64
_LARGE = 2.0**100  # beside this, a step's offset is lost in rounding


class OutOfEffort(Exception):
    """A search has computed as many steps as it may."""


@dataclass
class Effort:
    """Counts the work done, in steps and not seconds so that any machine gives the same answer."""

    progress: Progress = no_progress
    spent: float = 0.0
    limit: float = np.inf
    # By what a replay starts from, so that work is not done twice.
    checkpoints: dict[Hashable, dict[int, Floats]] = field(default_factory=dict)

    def require(self, cost: float) -> None:
        if self.spent + cost > self.limit:
            raise OutOfEffort

    def spend(self, cost: float) -> None:
        self.require(cost)
        self.spent += cost
        self.progress(self.spent / (self.spent + 2e6))


class Replay:
    """A program's run at one rate, from one state on."""

    def __init__(
        self, program: Program, rate: float, step: int, state: Floats, effort: Effort
    ) -> None:
        self.program, self.rate, self.step, self.state = program, rate, step, state
        self.effort = effort
        self._kept = np.array([step]), state[None]  # the steps last worked out, and their states

    def states(self, steps: Ints) -> Floats:
        """Of shape (count, width). NaN before the first step, and once arithmetic has failed."""
        self.effort.spend(0)  # a chance to cancel
        wanted = np.maximum(steps, self.step)
        numbers, states = self._kept
        if (numbers.take(numbers.searchsorted(wanted), mode="clip") != wanted).any():
            # A loss is often printed for the step before, so that is wanted next.
            numbers = np.sort(np.append(wanted, np.maximum(wanted - 1, self.step)))
            numbers = numbers[np.append(True, numbers[1:] > numbers[:-1])]  # np.unique is slower
            self._kept = numbers, (states := self._worked_out(numbers))
        return np.where((steps < self.step)[:, None], np.nan, states[numbers.searchsorted(wanted)])

    def _worked_out(self, steps: Ints) -> Floats:
        """The steps are in order."""
        program, counts = self.program, steps - self.step
        if program.is_affine and counts[-1] * program.step_cost > _WORTH_POWERS:
            states = self._by_powers(counts)
            if not np.isnan(states).any():  # an overflowed power times 0 is no answer
                return states
        return self._step_by_step(steps)

    def _step_by_step(self, steps: Ints) -> Floats:
        program, last, cost = self.program, int(steps[-1]), self.program.step_cost
        origin = program.plan, program.mistake, program.gradient, self.rate, self.step
        checkpoints = self.effort.checkpoints.setdefault((*origin, self.state.tobytes()), {})
        states = np.full((len(steps), len(self.state)), np.nan)
        step, state, saved = self.step, self.state, [self.step, *sorted(checkpoints)]
        states[: (end := int(steps[0] == step))] = state
        while step < last:
            if (ahead := saved[bisect_left(saved, steps[end]) - 1]) > step:
                step, state = ahead, checkpoints[ahead]
            if (step - self.step) * cost > _BLOCK_COST:  # it has had its chance to settle
                self.effort.require((last - step) * cost)
            count = min(int(_BLOCK_COST / cost) + 3, 64 + 4 * (step - self.step), last - step)
            self.effort.spend(count * cost)
            block = program.advance(state, step, count, self.rate)
            begin, end = steps.searchsorted([step, step + len(block)], side="right")
            states[begin:end] = block[steps[begin:end] - step - 1]
            if len(block) < count or np.isnan(block[-1, : len(program.start)]).all():
                break
            step, state = step + count, block[-1]
            if count > 2:  # before both steps that may be asked for again
                checkpoints[step - 2] = block[-3].copy()  # a view would keep the whole block
            if program.is_steady and step < last and (period := _period(block)):
                states[end:] = block[-period:][(steps[end:] - step - 1) % period]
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


def _period(states: Floats) -> int:
    """How many steps ago the last state was seen before, to within its last bits; or 0."""
    last, before = states[-1], states[-2 : -2 - _LONGEST_PERIOD : -1]
    same = ((abs(before - last) <= 4e-16 * abs(last)) & np.isfinite(last)).all(axis=1)
    return int(same.argmax()) + 1 if same.any() else 0
