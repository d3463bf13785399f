"""Where a program is replayed from: the start, or a row that the student printed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.layouts import Layout
from descent_lab.engine.checking.losses import LossReading, loss_readings, losses_at
from descent_lab.engine.checking.replay import Replay

_MARGIN = 1.2  # for what is not linear in the effect of rounding
_USUAL_RATES = np.log([lead * 10.0**power for power in range(-10, 2) for lead in (1, 3)])
_SMALL = (1e-4, 2e-4)  # shares of the rate
_MOST_ITERATIONS = 25
_TRIAL_COST = 400  # of setting up a replay, however short
_FIT_COST = 2e5  # of one iteration towards a start
_NEAR_ENOUGH = 3  # printed units: a fit that leaves more is not worth checking
_PINNED = 0.05  # a rate that the digits leave vaguer than this share is not known


@dataclass(frozen=True, eq=False)
class Origin:
    """A replay, and others from points that the printed digits can't tell from its own."""

    replay: Replay
    find_neighbours: Callable[[], list[Replay]] = list
    row: int = -1  # of the layout, if it is one
    fitted: int = 0  # how many numbers were fitted to the trace to find it

    @property
    def is_set_start(self) -> bool:
        return self.row < 0 and not self.fitted

    @cached_property
    def neighbours(self) -> list[Replay]:
        return self.find_neighbours()

    def uncertainty(self, of: Callable[[Replay], Floats], value: Floats) -> Floats:
        """How far the rounding of the origin may have moved a value."""
        total = sum((abs(of(each) - value) for each in self.neighbours), np.zeros_like(value))
        return _MARGIN * np.where(np.isfinite(total), total, 0)

    def at_row(self, layout: Layout, row: int) -> "Origin":
        """Carries on from the student's own parameters. What the rule remembers stays ours."""
        step, values = int(layout.steps[row]), layout.values[row]
        nudges = np.diag(np.copysign(layout.units[row] / 2, values))

        def neighbours() -> list[Replay]:
            earlier = self.neighbours if self.replay.program.memory else []
            pairs = zip(earlier or [self.replay] * len(nudges), nudges, strict=False)
            return [replay.moved_to(step, values + nudge) for replay, nudge in pairs]

        origin = Origin(self.replay.moved_to(step, values), neighbours, row)
        if self.replay.program.memory and self.row >= 0:
            _ = origin.neighbours  # now, or a long trace would make a deep chain of calls
        return origin


def unknown_start(start: Replay, layout: Layout) -> Origin | None:
    """The first row with every parameter, or else a start that leads to the first rows."""
    row = layout.first_full_row
    if row is not None and not (start.program.memory and layout.steps[row]):
        return Origin(start).at_row(layout, row)
    can_fit = layout.numbered > 1 and not layout.is_guess
    return fitted_start(start, layout) if can_fit else None


def fitted_start(start: Replay, layout: Layout) -> Origin | None:
    program, size, row = start.program, len(start.program.start), layout.first_full_row

    def replay(point: Floats) -> Replay:
        return Replay(program, start.rate, 0, program.state_at(point), start.effort)

    if row is not None:
        guesses, rows = [program.points(layout.values[row])], row + 1
    else:  # as a random start might be
        guesses, rows = [program.start + sign * np.cos(range(size)) for sign in (1, -1)], 4 * size
    if layout.steps[:rows][-1] > program.steps_within(_FIT_COST / (size + 1)):
        return None
    for reading in _readings(start, layout):
        for guess in guesses:
            if found := _solve(_misses(replay, layout, rows, reading), guess):
                point, spread = found
                return Origin(replay(point), [*map(replay, point + spread)].copy, fitted=size)
    return None


def fitted_rates(start: Replay, layout: Layout, from_start: bool) -> Iterator[float]:
    """Rates that would make the program print the first rows. People type short numbers."""
    program, row = start.program, layout.first_full_row
    if not from_start and row is None:
        return
    step = 0 if from_start or program.memory else int(layout.steps[row])
    point = np.empty(0) if from_start else program.points(layout.values[row])

    def replay(vector: Floats) -> Replay:
        state = program.state_at(program.start if from_start else vector[1:])
        return Replay(program, float(np.exp(vector[0])), step, state, start.effort)

    after = int(np.argmax(layout.steps > step))
    for reading in _readings(start, layout):
        first = _misses(replay, layout, after + 2, reading)
        if not reading and step + 1 in layout.steps[:2] and (from_start or not program.memory):
            # One short step's length is in proportion to the rate.
            one = _misses(replay, layout, after + 1, None)
            near, far = (one(np.append(np.log(start.rate * times), point)) for times in _SMALL)
            times = _SMALL[0] * (1 - near @ (far - near) / _size(far - near))
            guesses = [np.append(np.log(start.rate * times), point)] if times > 0 else []
        else:
            usual = [np.append(rate, point) for rate in _USUAL_RATES]
            guesses = sorted(usual, key=lambda vector: _size(first(vector)))[:2]
        for guess in guesses:
            if not (found := _solve(first, guess)):
                continue
            vector, spread = _solve(_misses(replay, layout, 24, reading), found[0]) or found
            if (vagueness := abs(spread[:, 0]).sum()) <= _PINNED:
                short = dict.fromkeys(float(f"{np.exp(vector[0]):.{n}g}") for n in range(1, 10))
                yield from [rate for rate in short if abs(np.log(rate) - vector[0]) <= vagueness][
                    :3
                ]
                break


def _readings(start: Replay, layout: Layout) -> list[LossReading | None]:
    """What a fit goes by: the parameters (None), unless there is little but the loss."""
    if not layout.rests_on_loss:
        return [None]
    readings = loss_readings(layout.roles, layout.steps, start.program.plan)
    return [reading for reading in readings if reading.timing != "before"]


def _misses(
    replay: Callable[[Floats], Replay], layout: Layout, count: int, reading: LossReading | None
) -> Callable[[Floats], Floats]:
    """How far the first `count` rows are from a replay, in units of their last printed place."""
    rows = np.arange(min(count, layout.numbered or 1))
    steps, values, units = layout.steps[rows], layout.values[rows], layout.units[rows]
    if reading:
        column = reading.column
        values, units = column.values[layout.rows[rows]], column.units[layout.rows[rows]]
    units = np.maximum(units, 1e-6 * np.abs(values))  # or float32 would spoil the fit
    printed = np.isfinite(values)

    def misses(vector: Floats) -> Floats:
        run = replay(vector)
        run.effort.spend(_TRIAL_COST)
        if reading:
            ours = reading.from_ours(losses_at(run, steps, reading.timing))
        else:
            ours = run.printed(steps)
        return np.asarray(((ours - values) / np.maximum(units, 1e-100))[printed])

    return misses


def _size(misses: Floats) -> float:
    return float(size) if np.isfinite(size := misses @ misses) else np.inf


def _solve(misses_at: Callable[[Floats], Floats], vector: Floats) -> tuple[Floats, Floats] | None:
    """Gauss–Newton. Gives the vector, and a row for each way in which rounding could move it."""
    misses = misses_at(vector)
    if len(misses) < len(vector):
        return None
    for _ in range(_MOST_ITERATIONS):
        nudges = 1e-6 * np.maximum(np.abs(vector), 1)
        slopes = np.array([misses_at(vector + nudge) - misses for nudge in np.diag(nudges)])
        if not np.isfinite(slopes).all():
            return None
        left, strengths, right = np.linalg.svd(slopes.T / nudges, full_matrices=False)
        inverse = right / np.maximum(strengths, 1e-12 * strengths[0])[:, None]
        move, before = -misses @ left @ inverse, _size(misses)
        for share in (1, 0.3, 0.03, 0.003):
            if _size(tried := misses_at(vector + share * move)) < before:
                vector, misses = vector + share * move, tried
                break
        if not 1e-16 < _size(misses) < 0.95 * before:
            break
    spread = inverse * np.sqrt(len(misses)) / 2
    return (vector, spread) if abs(misses).max() <= _NEAR_ENOUGH and strengths[0] else None
