"""Finds the rate or the start that would make a program print the student's numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.layouts import Layout
from descent_lab.engine.checking.losses import LossReading, loss_readings
from descent_lab.engine.checking.program import Program
from descent_lab.engine.checking.replay import Effort, Replay

_USUAL_RATES = np.log([lead * 10.0**power for power in range(-10, 2) for lead in (1, 3)])
_NEAR_ENOUGH = 3  # printed units: a fit that leaves more is not worth checking
_PINNED = 0.05  # a value that the digits leave vaguer than this share is not known
_MOST_ITERATIONS = 25
_MOST_DIGITS = 8

Residuals = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Unknowns:
    """What is sought. As a vector: the logarithm of the rate, then the start as it is printed."""

    base: Program
    rate: bool
    start: bool

    @property
    def count(self) -> int:
        return self.rate + self.start * len(self.base.start)

    def program(self, vector: Floats) -> Program:
        base, start = self.base, vector[int(self.rate) :]
        factor = float(np.exp(vector[0])) / base.plan.first_rate if self.rate else base.rate_factor
        points = (
            start if base.prints_scaled or not self.start else base.plan.problem.to_points(start)
        )
        return replace(base, rate_factor=factor, start=points if self.start else base.start)


def fitted_programs(
    unknowns: Unknowns, layout: Layout, effort: Effort
) -> Iterator[tuple[int, Program]]:
    """Programs worth checking against the whole trace, each with the digits in its fitted values.

    The first few rows are fitted first, so that a hopeless case costs little.
    """
    if not layout.rests_on_loss:
        yield from _fitted(unknowns, layout, None, effort)
    elif not unknowns.start:  # many starts have the same loss
        for reading in loss_readings(layout.roles, unknowns.base.plan):
            if not reading.lag:
                yield from _fitted(unknowns, layout, reading, effort)


def _fitted(
    unknowns: Unknowns, layout: Layout, loss: LossReading | None, effort: Effort
) -> Iterator[tuple[int, Program]]:
    values, units = layout.values, layout.units
    if loss:
        values, units = (v[layout.rows, None] for v in (loss.column.values, loss.column.units))
    # No finer than a float32, so that such a program's own rounding does not spoil the fit.
    units = np.maximum(units, 2e-6 * np.abs(values))
    numbered = len(layout.rows) - (layout.last_steps is not None and len(layout.rows) > 1)
    finite = np.isfinite(values[:numbered])
    usable = np.flatnonzero(finite.any(axis=1) & (unknowns.start | (layout.steps[:numbered] > 0)))
    count = int(np.searchsorted(finite[usable].sum(axis=1).cumsum(), unknowns.count, "right")) + 1
    if count > len(usable):
        return

    def on(rows: Ints) -> Residuals:
        steps = layout.steps[rows]
        wanted = np.union1d([0], steps)

        def residuals(vector: Floats) -> Floats:
            program = unknowns.program(vector)
            effort.spend(1000)
            replay = Replay(program, wanted, effort)
            ours = program.printed(replay.points(steps))
            if loss:
                full = program.losses(replay.points(steps))
                ours = loss.from_ours(replay.batch_losses(steps) if loss.of_batch else full)[
                    :, None
                ]
            misses: Floats = ((ours - values[rows]) / units[rows])[finite[rows]]
            return misses

        return residuals

    for vector in _guesses(unknowns, values[usable[0]], on(usable[:count])):
        for rows in dict.fromkeys(min(size, len(usable)) for size in (count, 8 * count, 10**9)):
            vector, misses, vagueness = _least_squares(on(usable[:rows]), vector)
            if not np.abs(misses).max() <= _NEAR_ENOUGH:
                break
            if _is_pinned(unknowns, vector, vagueness) and _is_new(unknowns, vector, vagueness):
                yield from _rounded(unknowns, vector, vagueness)


def _guesses(unknowns: Unknowns, first_row: Floats, residuals: Residuals) -> Iterator[Floats]:
    base = unknowns.base
    start = np.empty(0)
    if unknowns.start:
        start = np.where(np.isfinite(first_row), first_row, base.printed(base.start))
    yield np.append([np.log(base.rate)] * unknowns.rate, start)
    if unknowns.rate:
        vectors = [np.append(rate, start) for rate in _USUAL_RATES]
        yield from sorted(vectors, key=lambda vector: _size(residuals(vector)))[:2]


def _size(misses: Floats) -> float:
    return float(np.nan_to_num(misses @ misses, nan=np.inf, posinf=np.inf))


def _least_squares(residuals: Residuals, vector: Floats) -> tuple[Floats, Floats, Floats]:
    """Gauss–Newton. Returns the vector, what it misses by, and how vague each of its parts is."""
    misses, vagueness = residuals(vector), np.full(len(vector), np.inf)
    for _ in range(_MOST_ITERATIONS if _size(misses) < np.inf else 0):
        nudges = 1e-6 * np.maximum(np.abs(vector), 1)
        moved = np.array([residuals(vector + nudge) for nudge in np.diag(nudges)])
        slopes = (moved - misses).T / nudges
        if not np.isfinite(slopes).all():
            break
        left, strengths, right = np.linalg.svd(slopes, full_matrices=False)
        vagueness = np.sqrt(((right.T / strengths) ** 2).sum(axis=1))
        kept = strengths > 1e-12 * strengths[0]
        move = -(misses @ left[:, kept] / strengths[kept]) @ right[kept]
        before = _size(misses)
        for share in (1, 0.3, 0.03, 0.003):
            if _size(tried := residuals(vector + share * move)) < before:
                vector, misses = vector + share * move, tried
                break
        if not 1e-16 < _size(misses) < 0.95 * before:
            break
    return vector, misses, vagueness


def _is_pinned(unknowns: Unknowns, vector: Floats, vagueness: Floats) -> bool:
    sizes = np.full(len(vector), np.abs(vector[int(unknowns.rate) :]).max(initial=1))
    sizes[: int(unknowns.rate)] = 1
    return bool((vagueness <= _PINNED * sizes).all())


def _is_new(unknowns: Unknowns, vector: Floats, vagueness: Floats) -> bool:
    """Whether each thing sought is clearly not what the settings already say."""
    base, rate = unknowns.base, int(unknowns.rate)
    given = np.append([np.log(base.rate)] * rate, base.printed(base.start)[: len(vector) - rate])
    differs = np.abs(vector - given) > _NEAR_ENOUGH * vagueness
    new_rate = not rate or base.plan.settings.rate is None or differs[0]
    return bool(new_rate and (not unknowns.start or differs[rate:].any()))


def _rounded(
    unknowns: Unknowns, vector: Floats, vagueness: Floats
) -> Iterator[tuple[int, Program]]:
    """People type short numbers, so those come first. The fit itself comes last."""
    rate = slice(0, int(unknowns.rate))
    plain = np.where(np.abs(vector) < vagueness, 0, vector)
    plain[rate] = np.exp(vector[rate])
    for digits in range(1, _MOST_DIGITS + 1):
        short = np.array([float(f"{value:.{digits}g}") for value in plain])
        short[rate] = np.log(short[rate])
        if (np.abs(short - vector) <= _NEAR_ENOUGH * vagueness).all():
            yield digits, unknowns.program(short)
    yield _MOST_DIGITS + 1, unknowns.program(vector)
