"""Whether one program prints what the student's did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.checking.layouts import Layout
from descent_lab.engine.checking.losses import LossReading, loss_readings
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.replay import Effort, Replay


class Arithmetic(NamedTuple):
    """How far two correct programs can differ, only because they add up in another order."""

    error: float  # relative, per step
    huge: float  # from here, one may have overflowed while the other has not yet
    # The relative change of rate in a second replay, which shows how fast errors grow. 0: none.
    nudge: float = 0.0


FLOAT64 = Arithmetic(1e-13, 1e280)
UNSTABLE = Arithmetic(1e-11, 1e280, nudge=1e-14)
FLOAT32 = Arithmetic(1.2e-7, 1e28, nudge=2.4e-7)
_DRIFT_MARGIN = 8
_CLOSE = 0.01


class Cells(NamedTuple):
    """Printed numbers beside the program's own. What was not printed agrees."""

    theirs: Floats
    ours: Floats
    tolerance: Floats
    agree: Bools

    @property
    def rows_agree(self) -> Bools:
        return np.asarray(self.agree.all(axis=1))


@dataclass(frozen=True, eq=False)
class Agreement:
    """How far a program and a trace go together, under one reading of the trace."""

    comparer: "Comparer"
    layout: Layout
    loss: LossReading | None
    parameter_rows: int  # how many rows from the first have parameters that agree
    rows: int  # how many of those have a loss that agrees too

    @property
    def is_whole(self) -> bool:
        return self.rows == len(self.layout.rows)

    @property
    def has_all_parameters(self) -> bool:
        return self.layout.roles.has_parameters and self.parameter_rows == len(self.layout.rows)

    def parameter_cells(self) -> Cells:
        layout = self.layout
        return self.comparer.parameters(layout, np.arange(len(layout.rows)), layout.steps)

    def loss_cells(self) -> Cells | None:
        layout = self.layout
        rows = np.arange(len(layout.rows))
        return self.comparer.losses(layout, self.loss, rows, layout.steps) if self.loss else None


def wanted_steps(layouts: Sequence[Layout]) -> Ints:
    open_ends = [layout.last_steps for layout in layouts if layout.last_steps is not None]
    steps = np.concatenate([*(layout.steps for layout in layouts), *open_ends])
    wanted = np.zeros(steps.max() + 1, dtype=bool)
    wanted[steps] = wanted[np.maximum(steps - 1, 0)] = wanted[0] = True
    return np.flatnonzero(wanted)


class Comparer:
    """Holds one program against the ways of reading a trace."""

    def __init__(
        self,
        program: Program,
        wanted: Ints,
        effort: Effort,
        arithmetic: Arithmetic = FLOAT64,
        leeway: float = 0.5,  # in units of the last printed place
    ) -> None:
        self.program = replace(program, float32=True) if arithmetic is FLOAT32 else program
        self.arithmetic, self._leeway, self._effort = arithmetic, leeway, effort
        self._replay, self._twin = Replay(self.program, wanted, effort), None
        self.came_close = False  # whether rounding error might explain where a reading failed
        self._known_losses: dict[bytes, tuple[Floats, Floats]] = {}
        if arithmetic.nudge:
            factor = program.rate_factor * (1 + arithmetic.nudge)
            self._twin = Replay(replace(self.program, rate_factor=factor), wanted, effort)

    def best(self, layouts: Sequence[Layout]) -> Agreement:
        """The reading that agrees furthest, and the likeliest of those that tie."""
        found: list[Agreement] = []
        for layout in layouts:
            found.append(self.follow(layout))
            if found[-1].is_whole:
                return found[-1]
        # A gap between rows is believed only once it has predicted a row.
        believed = [one for one in found if not one.layout.is_guess or one.rows > 2] or found
        return max(believed, key=lambda one: (one.has_all_parameters, one.rows, one.parameter_rows))

    def follow(self, layout: Layout) -> Agreement:
        """Compares a few more rows each time, so that a wrong program is soon dropped."""
        readings = loss_readings(layout.roles, self.program.plan)
        reach = dict.fromkeys(readings, 0)
        numbered = len(layout.rows) - (layout.last_steps is not None)
        parameter_rows = 0
        for rows in [*_growing(numbered), *[np.array([numbered])] * (len(layout.rows) - numbered)]:
            alive = [reading for reading in readings if reach[reading] == rows[0]]
            if rows[0] == numbered:
                layout = self._place_last(layout, alive)
            self._effort.spend(len(rows) + 300 * (1 + len(alive)))
            steps = layout.steps[rows]
            cells = self.parameters(layout, rows, steps)
            parameter_rows += _leading(cells.rows_agree)
            for reading in alive if parameter_rows > rows[0] else ():
                reach[reading] += _leading(self.losses(layout, reading, rows, steps).agree)
            losses_are_off = bool(readings) and max(reach.values()) <= rows[-1]
            if parameter_rows <= rows[-1] or (losses_are_off and layout.rests_on_loss):
                missed = min(parameter_rows, rows[-1]) - rows[0]
                self.came_close |= layout.is_open_ended or _is_close(cells, missed)
                break
        loss = max(readings, key=lambda reading: reach[reading], default=None)
        if loss and loss.column.label.role != "loss" and not layout.rests_on_loss:
            # Nothing but its values says that an unlabelled column is a loss.
            loss = loss if reach[loss] >= max(1, min(parameter_rows, 2)) else None
        rows_agreeing = min(parameter_rows, reach[loss]) if loss else parameter_rows
        return Agreement(self, layout, loss, parameter_rows, rows_agreeing)

    def _place_last(self, layout: Layout, readings: list[LossReading]) -> Layout:
        """Puts a last row that has no step number at the likeliest step where it agrees."""
        assert layout.last_steps is not None
        fallback = None
        for part in _growing(len(layout.last_steps), 16):
            steps, rows = layout.last_steps[part], np.full(len(part), len(layout.rows) - 1)
            self._effort.spend(len(part) / 2)
            agree = self.parameters(layout, rows, steps).rows_agree
            rows, steps = rows[agree], steps[agree]
            if fallback is None and len(steps) and layout.printed[-1].any():
                fallback = steps[:1]
            for reading in readings if len(steps) else ():
                if (agree := self.losses(layout, reading, rows, steps).agree).any():
                    return layout.ending_at(steps[agree][:1])
            if fallback is not None and not readings:
                break
        return layout if fallback is None else layout.ending_at(fallback)

    def parameters(self, layout: Layout, rows: Ints, steps: Ints) -> Cells:
        ours = self.program.printed(self._replay.points(steps))
        slack = self._slack(steps)
        if self.program.plan.problem.scaled:
            slack = slack @ np.abs(self.program.printed(np.eye(slack.shape[1])))
        theirs, printed = layout.values[rows], layout.printed[rows]
        cells = self._cells(theirs, layout.units[rows], ours, slack)
        # Which parameter turns to nan first depends on how the arithmetic is written.
        they_broke = (printed & ~np.isfinite(theirs)).any(axis=1, keepdims=True)
        we_broke = ~np.isfinite(ours).all(axis=1, keepdims=True)
        return cells._replace(agree=cells.agree | (they_broke & we_broke))

    def losses(self, layout: Layout, reading: LossReading, rows: Ints, steps: Ints) -> Cells:
        cells = self._losses(layout, reading, rows, steps)
        if layout.last_steps is None or not reading.lag:
            return cells
        # A summary at the end often works out the loss afresh.
        afresh = self._losses(layout, replace(reading, lag=0), rows, steps)
        use = afresh.agree & (rows == len(layout.rows) - 1)
        return Cells._make(np.where(use, new, old) for new, old in zip(afresh, cells, strict=True))

    def _losses(self, layout: Layout, reading: LossReading, rows: Ints, steps: Ints) -> Cells:
        loss, slack = self._our_losses(np.maximum(steps - (reading.lag or reading.of_batch), 0))
        if reading.of_batch:
            loss = np.where(steps > 0, self._replay.batch_losses(steps), loss)
        ours = reading.from_ours(loss)
        slack = reading.from_ours(loss + slack) - ours + 4e-16 * np.abs(ours)
        column, rows = reading.column, layout.rows[rows]
        return self._cells(column.values[rows], column.units[rows], ours, slack)

    def _our_losses(self, steps: Ints) -> tuple[Floats, Floats]:
        """With how far rounding error may have moved them. Many readings ask for the same steps."""
        if (key := steps.tobytes()) in self._known_losses:
            return self._known_losses[key]
        program = self.program
        points, moves = self._replay.points(steps), self._slack(steps)
        loss = program.losses(points)
        size = np.sqrt(np.abs(loss)) * np.sqrt(np.fmax(np.abs(loss), program.first_loss))
        slack = (
            np.nansum(np.abs(program.plan.problem.gradients(points)) * moves, axis=1)
            + np.abs(program.losses(points + moves) - loss)
            + 16 * self.arithmetic.error * size
        )
        self._known_losses[key] = loss, slack
        return loss, slack

    def _slack(self, steps: Ints) -> Floats:
        """How far rounding error may have moved each parameter."""
        peaks = self._replay.peaks(steps)
        # A parameter that should be 0 picks up the errors of the others.
        sizes = np.maximum(peaks, 0.01 * peaks.max(axis=1, keepdims=True))
        slack: Floats = self.arithmetic.error * (8 + np.sqrt(steps))[:, None] * sizes
        if self._twin:
            slack += _DRIFT_MARGIN * self._replay.drift_from(self._twin, steps)
        return slack

    def _cells(self, theirs: Floats, units: Floats, ours: Floats, slack: Floats) -> Cells:
        tolerance = self._leeway * units + np.where(np.isfinite(slack), slack, 0)
        huge = self.arithmetic.huge
        one_overflowed = ~(np.isfinite(theirs) & np.isfinite(ours))
        overflowed = one_overflowed & ~(np.abs(theirs) < huge) & ~(np.abs(ours) < huge)
        agree = np.isnan(units) | (np.abs(theirs - ours) <= tolerance) | overflowed
        return Cells(theirs, ours, tolerance, agree)


def _is_close(cells: Cells, row: int) -> bool:
    sizes = np.abs(cells.ours[row])
    room = cells.tolerance[row] + _CLOSE * (sizes + _CLOSE * sizes.max())
    return (
        not (np.abs(cells.theirs[row] - cells.ours[row]) > room).any() or sizes.max() > FLOAT32.huge
    )


def _growing(count: int, factor: int = 2) -> Iterator[Ints]:
    first = 0
    while first < count:
        last = min(count, max(first * factor, first + 1))
        yield np.arange(first, last)
        first = last


def _leading(flags: Bools) -> int:
    return len(flags) if flags.all() else int(flags.argmin())
