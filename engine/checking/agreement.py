"""Holds each printed row against what a program prints after the student's previous row."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.checking.judge import telling_digits
from descent_lab.engine.checking.layouts import Layout
from descent_lab.engine.checking.losses import LossReading, loss_readings, losses_at
from descent_lab.engine.checking.origins import Origin
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.replay import Replay

ROWS_AFTER_A_DIFFERENCE = 50
_FLOAT64_ERROR, _FLOAT32_ERROR = 1e-13, 1.2e-7  # relative, per step
_HUGE = {False: 1e280, True: 1e28}  # from here, one program may overflow before another
_WELL_RESOLVED = 50  # printed units: a shorter move says too little to be judged alone
_COMPARISON_COST = 1000
_SPARE_COST = 1e6  # of replays that only add detail to a verdict
_STANDING_STILL = 0.7  # digits: what it tells that a number has not left its start


class Cells(NamedTuple):
    """Each has a row for each printed row, and a column for each parameter or loss reading."""

    ours: Floats
    tolerance: Floats
    exact: Bools  # what was not printed, or can't be predicted, agrees
    agree: Bools  # allowing for float32, if the numbers may be that


@dataclass(frozen=True, eq=False)
class Agreement:
    """How far a program and one reading of a trace go together."""

    origin: Origin
    layout: Layout
    loss: LossReading | None
    cells: Cells  # of the rows that were judged: the parameters, and then the loss
    restarted: bool  # some rows agree only with the row before, and not with earlier ones

    @property
    def program(self) -> Program:
        return self.origin.replay.program

    @cached_property
    def rows(self) -> int:
        """How many rows from the first agree."""
        return _leading(self.cells.agree)

    @property
    def is_whole(self) -> bool:
        return self.rows == len(self.layout.rows)

    @property
    def is_exact(self) -> bool:
        return self.is_whole and not self.restarted and bool(self.cells.exact.all())

    @cached_property
    def has_all_parameters(self) -> bool:
        return not self.layout.rests_on_loss and self.may_explain(len(self.layout.rows))

    @property
    def predicted(self) -> int:
        return self.rows - self.origin.row - 1

    @property
    def rank(self) -> tuple[int, ...]:
        """Orders readings by how much of the trace they get right."""
        agree = self.cells.agree[self.origin.row + 1 :]
        cells = int(agree[self.predicted : self.predicted + 1, :-1].sum())
        return (
            self.is_whole,
            self.has_all_parameters,
            _leading(agree[:, :-1]) * (not self.layout.rests_on_loss),
            self.predicted,
            cells,
        )

    @property
    def is_nan_at_once(self) -> bool:
        """Whether the first row that differs has nan, with no growth before it."""
        row = self.layout.rows[min(self.rows, len(self.layout.rows) - 1)]
        columns = [*self.layout.roles.parameters, *self.layout.roles.losses[:1]]
        values = [each.values[row] for each in columns if each and each.printed[row]]
        return bool(self.rows <= 1 and np.isnan(values).any())

    @property
    def is_at_minimum(self) -> bool:
        """Whether every printed step is where all methods that converge end up."""
        layout, program = self.layout, self.program
        if not (quadratic := program.plan.problem.quadratic):
            return False
        near = abs(layout.values - program.printed(quadratic.nearest_minimum(program.start)))
        moved = layout.printed & (layout.steps > 0)[:, None]
        return bool(moved.any() and (near <= layout.units)[moved].all())

    def is_lost_to_rounding(self) -> bool:
        """Whether a change in the rate's last digits moves the first row that differs as far."""
        replay, row = self.origin.replay, self.rows
        if self.program.is_affine or self.has_all_parameters:
            return False
        other = Replay(
            replay.program, replay.rate * (1 + 1e-14), replay.step, replay.state, replay.effort
        )
        step = self.layout.steps[row : row + 1]
        misses = abs(self.layout.values[row] - replay.printed(step))
        step = np.minimum(step, replay.step + int(self.program.steps_within(_SPARE_COST)))
        drift, tolerance = abs(other.printed(step) - replay.printed(step)), self.cells.tolerance
        return bool((drift > tolerance[row, :-1]).any() and 100 * drift.max() > misses.max())

    def may_explain(self, count: int) -> bool:
        """Whether the first `count` rows agree, but perhaps for a loss beside their parameters."""
        agree = self.cells.agree if self.layout.rests_on_loss else self.cells.agree[:, :-1]
        return len(agree) >= min(count, len(self.layout.rows)) and bool(agree.all())

    def digits(self, minimum: Floats | None = None, rows: int | None = None) -> float:
        """How many digits of the moves were predicted. Near a given `minimum` they tell little."""
        layout, replay, program = self.layout, self.origin.replay, self.program
        point = replay.state[: len(program.start)]
        ends = np.array([point, np.full(len(point), np.nan) if minimum is None else minimum])
        losses = self.loss.from_ours(program.losses(ends)) if self.loss else ends[:, 0]
        first, best = np.column_stack([program.printed(ends), losses])
        ours, tolerance = self.cells.ours, self.cells.tolerance.copy()
        values, units = layout.values[: len(ours)], layout.units[: len(ours)]
        is_spot_on = np.isclose(ours[:, :-1], values, rtol=1e-12, atol=0)
        # Where the number of places varies, final zeros are dropped: 0.5 stands for 0.50 at least.
        tolerance[:, :-1][is_spot_on & (np.fmin.reduce(units) < np.fmax.reduce(units))] /= 10
        before = np.vstack([first, ours[:-1]])
        moves = np.fmin(abs(ours - np.where(np.isnan(before), first, before)), abs(ours))
        counted = self.cells.agree & np.isfinite(ours + tolerance)
        counted[:, :-1] &= np.isfinite(values)
        if self.loss:
            counted[:, -1] &= np.isfinite(self.loss.column.values[layout.rows[: len(ours)]])
        counted[:, -1] &= layout.rests_on_loss  # beside the parameters, it only repeats them
        counted[: self.origin.row + 1] = False
        counted[rows or len(counted) :] = False
        surprise = np.fmin(moves, abs(ours - best))[counted]
        digits = telling_digits(surprise, 2 * tolerance[counted], self.origin.fitted)
        if replay.step <= 1 and minimum is not None:
            later = layout.steps[: len(ours), None] > replay.step
            later = later & (self.origin.is_set_start | (self.cells.tolerance < 0.4))  # or a count
            still = counted & later & (ours == first)
            still[:, :-1] &= abs(values - first[:-1]) <= units / 2  # however vague the start is
            digits += _STANDING_STILL * still.sum()
        return digits


def follow(
    origin: Origin, layout: Layout, count: int, past_a_difference: bool = False
) -> Agreement:
    """Judges the first `count` rows.

    They are replayed from one origin for as long as they agree, which also catches a drift too
    slow to show in one row. A row that does not agree is judged again from the row before.
    """
    first, size, count = origin, len(origin.replay.program.start), min(count, len(layout.rows))
    readings = loss_readings(
        layout.roles, layout.steps[: layout.numbered], first.replay.program.plan
    )
    alive, restarted, differs = np.ones(len(readings), dtype=bool), False, False
    parts: list[Cells] = []
    row, length = 0, int(np.argmax(layout.steps > origin.replay.step)) + 1
    while row < count:
        if row == layout.numbered:
            layout = _placed(origin, layout, readings)
        rows = np.arange(row, min(row + length, max(layout.numbered, row + 1), count))
        cells = _cells(origin, layout, readings, rows, layout.steps[rows], past_a_difference)
        good = _leading(cells.agree[:, :size])
        parts.append(Cells._make(each[: good + 1] for each in cells))
        alive &= cells.agree[:good, size:].all(axis=0)
        row, length = row + good, 2 * len(rows)
        if good == len(rows):
            if alive.any() or past_a_difference or not layout.rests_on_loss:
                continue
            break
        length = 1
        if origin.row < row - 1 and _can_restart(layout, row, cells.ours[good, :size]):
            parts[-1] = Cells._make(each[:good] for each in cells)
            origin, restarted = origin.at_row(layout, row - 1), True
            continue
        if not past_a_difference:
            break
        if not differs:
            reach = layout.steps[row] + origin.replay.program.steps_within(_SPARE_COST / (size + 1))
            count = min(count, row + ROWS_AFTER_A_DIFFERENCE, int((layout.steps <= reach).sum()))
            differs = True
        if row + 1 < count and np.isfinite(layout.values[row]).all():
            origin = origin.at_row(layout, row)
        row += 1
    cells = Cells._make(map(np.concatenate, zip(*parts, strict=True)))
    ranks = [(_leading(each[:, None]), each.sum()) for each in cells.agree[:, size:].T]
    best = ranks.index(max(ranks))
    cells = Cells._make(each[:, [*range(size), size + best]] for each in cells)
    loss = readings[best] if readings else None
    if loss and loss.column.label.role != "loss" and not (ranks[best][0] or layout.rests_on_loss):
        loss, cells.exact[:, -1], cells.agree[:, -1] = None, True, True  # it is something else
    return Agreement(first, layout, loss, cells, restarted)


def _can_restart(layout: Layout, row: int, ours: Floats) -> bool:
    if not row or not np.isfinite(before := layout.values[row - 1]).all():
        return False
    moves = np.fmax(abs(layout.values[row] - before), abs(ours - before))
    return bool((moves > _WELL_RESOLVED * layout.units[row - 1]).any())


def _placed(origin: Origin, layout: Layout, readings: list[LossReading]) -> Layout:
    """Puts a last row that has no step number at the likeliest step where it agrees."""
    steps, size = layout.last_steps, len(origin.replay.program.start)
    assert steps is not None
    readings = [] if layout.printed[-1].any() else readings
    for likeliest in (steps[:1], steps):
        ours = origin.replay.printed(likeliest)
        largest = max(layout.peaks.max(), abs(origin.replay.state[:size]).max())
        misses = abs(ours - layout.values[-1])
        is_lost = misses > 2 * _vaguest(layout.units[-1], largest + abs(ours).sum(axis=1)[:, None])
        if not len(some := likeliest[~(is_lost & np.isfinite(misses)).any(axis=1)]):
            continue
        agree = _cells(origin, layout, readings, np.full(len(some), layout.numbered), some).agree
        if (fits := agree[:, :size].all(axis=1) & agree[:, size:].any(axis=1)).any():
            return layout.ending_at(some[fits.argmax()])
    return layout.ending_at(steps[0])


def _cells(
    origin: Origin,
    layout: Layout,
    readings: list[LossReading],
    rows: Ints,
    steps: Ints,
    thorough: bool = False,
) -> Cells:
    """There is always a column after the parameters, which agrees if no loss was printed."""
    replay, size = origin.replay, len(origin.replay.program.start)
    replay.effort.spend(_COMPARISON_COST + 200 * len(readings))
    shape = len(rows), size + max(len(readings), 1)
    theirs, units, ours, sizes = np.full((4, *shape), np.nan)
    theirs[:, :size], units[:, :size] = layout.values[rows], layout.units[rows]
    ours[:, :size] = values = replay.printed(steps)
    # A parameter that should be 0 picks up the errors of the others.
    peaks = np.fmax(layout.peaks[rows], np.fmax(abs(values), abs(replay.state[:size]).min()))
    sizes[:, :size] = np.maximum(peaks, 0.01 * peaks.max(axis=1, keepdims=True))
    tolerance = np.zeros(shape)
    hopeless = abs(theirs[0, :size] - values[0]).max() > 0.2 * peaks[0].max() + 9 * units[0, 0]
    if thorough or not hopeless or len(rows) > 1:
        # Each neighbour takes a long replay, which is wasted on a row that misses by too much.
        is_far = steps - replay.step > replay.program.steps_within(_SPARE_COST / 10 / size)
        is_lost = (abs(theirs - ours) > 1.1 * _vaguest(units, sizes)).any(axis=1)
        in_doubt = np.where(is_far & np.logical_or.accumulate(is_lost), -1, steps)
        tolerance[:, :size] = origin.uncertainty(lambda each: each.printed(in_doubt), values)
        losses = {
            timing: _losses(origin, steps, in_doubt, timing)
            for timing in dict.fromkeys(reading.timing for reading in readings)
        }
        for place, reading in enumerate(readings, size):
            column, at = reading.column, layout.rows[rows]
            theirs[:, place], units[:, place] = column.values[at], column.units[at]
            loss, doubt, scale = reading.from_ours(losses[reading.timing])
            if rows[0] == layout.numbered and abs(theirs[0, place] - loss[0]) > units[0, place] / 2:
                # A summary at the end often works out the loss afresh.
                loss, doubt, scale = reading.from_ours(losses["after"])
            ours[:, place], tolerance[:, place], sizes[:, place] = loss, abs(doubt - loss), scale
            looks_back_too_far = np.isnan(loss) & np.isfinite(losses["after"][0])
            units[looks_back_too_far, place] = np.nan
    units[steps < replay.step] = np.nan
    tolerance = np.fmin(tolerance, _vaguest(units, sizes))
    taken = np.maximum(steps - replay.step, 0)[:, None]
    sizes, growth = np.where(np.isfinite(sizes), sizes, 0), 8 + np.sqrt(taken)
    tolerance += units / 2 + _FLOAT64_ERROR * sizes * (growth + taken / 250)
    misses, huge = abs(theirs - ours), _HUGE[layout.may_be_float32]
    both_overflowed = ~np.isfinite(misses) & ~(abs(theirs) < huge) & ~(abs(ours) < huge)
    # Which parameter turns to nan first depends on how the arithmetic is written.
    broke = (~np.isfinite(theirs) & ~np.isnan(units))[:, :size].any(axis=1, keepdims=True)
    broke &= ~np.isfinite(values).all(axis=1, keepdims=True)
    exact = np.isnan(units) | (misses <= tolerance) | both_overflowed | broke
    loose = tolerance + layout.may_be_float32 * _FLOAT32_ERROR * sizes * np.minimum(growth, 60)
    return Cells(ours, np.where(exact, tolerance, loose), exact, exact | (misses <= loose))


def _vaguest(units: Floats, sizes: Floats) -> Floats:
    """A vaguer prediction would agree with anything, so the row before must be asked."""
    return 100 * units + 0.01 * sizes


def _losses(origin: Origin, steps: Ints, in_doubt: Ints, timing: str) -> Floats:
    """Three rows: the loss, the most that it may be, and what its rounding error scales with."""
    loss = losses_at(origin.replay, steps, timing)
    doubt = origin.uncertainty(lambda each: losses_at(each, in_doubt, timing), loss)
    first, fit = origin.replay.program.first_loss, origin.replay.program.plan.problem.fit
    if fit and fit.cost.for_classes:  # log(1 − p) loses digits, and is often given an ε
        doubt = doubt + 1e-6 * abs(loss)
    scale = 4 * np.sqrt(abs(loss)) * np.sqrt(np.fmax(abs(loss), first)) + 1e-3 * first
    return np.array([loss, loss + doubt, scale])


def _leading(agree: Bools) -> int:
    """How many rows from the first agree throughout."""
    return int(np.append(agree.all(axis=1), False).argmin())
