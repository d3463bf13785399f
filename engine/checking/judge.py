"""Judges a student's steps against the right ones from the same points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.update_mistakes import Group, Mistake, update_mistakes

Kind = Literal["right", "still", "reversed", "scaled", "unrelated"]

DIGITS_TO_BELIEVE = 2.0  # one more digit makes an agreement by chance ten times less likely
_ROUGHLY = 0.02  # of how far a factor is from 1


@dataclass(frozen=True, eq=False)
class Observed:
    """A student's steps, from the start on. Each array has shape (count, size)."""

    points: Floats
    moves: Floats
    noise: Floats  # the absolute uncertainty of each move


@dataclass(frozen=True)
class ParameterStep:
    """How one parameter's moves compare with the right ones."""

    kind: Kind
    factor: float  # yours over the right one; NaN if they are unrelated

    @property
    def agrees(self) -> bool:
        return self.kind == "right"

    @property
    def words(self) -> str:
        plain = {"right": "matches", "still": "does not move", "unrelated": "differs"}
        if self.kind in plain:
            return plain[self.kind]
        size = abs(self.factor)
        way = "too large" if size > 1 else "too small"
        amount = f"{show(max(size, 1 / size), 3 if max(size, 1 / size) > 10 else 2)}×"
        if 2 / 3 < size < 1.5:
            amount = f"{show(100 * abs(size - 1), 2)}%"
        if self.kind == "scaled":
            return f"{amount} {way}"
        return "wrong sign" if size == 1 else f"wrong sign, and {amount} {way}"


@np.errstate(all="ignore")
def compare(yours: Floats, right: Floats, noise: Floats) -> tuple[ParameterStep, ...]:
    """One result for each parameter, from moves of shape (count, size)."""
    return tuple(map(_compare_one, *(each.T for each in np.broadcast_arrays(yours, right, noise))))


def _compare_one(yours: Floats, right: Floats, noise: Floats) -> ParameterStep:
    judged = np.isfinite(right)  # once the right step overflows, there is nothing to compare with
    yours, right, noise = yours[judged], right[judged], noise[judged]
    if (np.abs(yours - right) <= noise).all():
        return ParameterStep("right", 1.0)
    if not yours.any():
        return ParameterStep("still", 0.0)
    if (np.abs(yours + right) <= noise).all():
        return ParameterStep("reversed", -1.0)
    factor = _multiple(yours, right, noise)
    size = abs(factor)
    room = noise * max(1, size) + _ROUGHLY * min(size, abs(size - 1)) * np.abs(right)
    if factor and (np.abs(yours - factor * right) <= room).all():
        return ParameterStep("scaled" if factor > 0 else "reversed", factor)
    return ParameterStep("unrelated", math.nan)


def _multiple(moves: Floats, direction: Floats, noise: Floats) -> float:
    """The least-squares factor from `direction` to `moves`, weighing each by how sure it is."""
    scale = np.maximum(noise, 1e-15 * np.abs(moves)) + 1e-300
    weights = np.abs(direction) / scale
    used = np.isfinite(weights) & (weights > 0)
    if not used.any():
        return math.nan
    weights = (weights[used] / weights[used].max()) ** 2
    return float(np.average(moves[used] / direction[used], weights=weights))


@np.errstate(all="ignore")
def telling_digits(surprise: Floats, noise: Floats, fitted: int = 0) -> float:
    """How many digits a prediction got right that were not to be expected anyway.

    Each of the `fitted` quantities uses up one of the most telling numbers.
    """
    digits = np.log10(np.clip(np.nan_to_num(np.abs(surprise) / noise), 1, 1e17))
    return float(np.sort(digits, axis=None)[::-1][fitted:].sum())


def _rate_that_fits(observed: Observed, offset: Floats, direction: Floats) -> float | None:
    moves = observed.moves - offset
    rate = _multiple(moves, direction, observed.noise) if direction.any() else 1.0
    noise = 2 * observed.noise  # a fitted rate is no surer than the moves
    return rate if rate > 0 and (np.abs(moves - rate * direction) <= noise).all() else None


@np.errstate(all="ignore")
def known_mistake(
    observed: Observed,
    gradient: Callable[[Floats], Floats],
    names: Sequence[str],
    rows: int | None = None,
    groups: Sequence[Group] = (),
) -> Mistake | None:
    """The likeliest mistake in a plain update that makes these moves, if no rate makes them right.

    `gradient` gives the right gradient for step k at row k of its points. The other arguments are
    those of `update_mistakes`.
    """
    points, moves = observed.points, observed.moves
    size = points.shape[1]

    @cache
    def gradient_after(moved: Group) -> Floats:
        return gradient(np.where(np.isin(range(size), moved), points + moves, points))

    right = -gradient_after(())
    if _rate_that_fits(observed, np.zeros_like(points), right):
        return None
    for mistake in update_mistakes(names, rows, groups):
        if mistake.update.truncated:
            continue  # its moves are not in proportion to the rate
        if size > 8 and len(mistake.update.turns) == size:
            continue  # it would take a gradient for each parameter
        offset, direction = _moves_under(mistake, observed, gradient_after)
        if rate := _rate_that_fits(observed, offset, direction):
            surprise, fitted = offset + rate * (direction - right), int(direction.any())
            digits = telling_digits(surprise, observed.noise)
            confirmed = telling_digits(np.fmax(abs(moves), abs(surprise)), observed.noise, fitted)
            if min(digits, confirmed) >= DIGITS_TO_BELIEVE:
                return mistake
    return None


def _moves_under(
    mistake: Mistake, observed: Observed, gradient_after: Callable[[Group], Floats]
) -> tuple[Floats, Floats]:
    """A program with this mistake moves by offset + rate × direction."""
    update, at = mistake.update, list(mistake.parameters)
    offset, used = np.zeros_like(observed.points), gradient_after(()).copy()
    moved: Group = ()
    for turn in update.turns:
        used[:, turn] = gradient_after(moved)[:, turn]
        moved = tuple(sorted(moved + turn))
    used[:, at] = update.factor * used[:, at[::-1] if update.swapped else at]
    if update.stale:
        used[:, at] = used[0, at]
    if update.carry:
        for step in range(1, len(used)):
            used[step, at] += update.carry * used[step - 1, at]
    if update.assigned:
        offset[:, at] = -observed.points[:, at]
    return offset, -used
