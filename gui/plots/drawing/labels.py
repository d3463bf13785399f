"""Finds room for labels, clear of each other and of the marks. Everything here is in pixels."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.engine.base.types import Bools, Floats

RIGHT, LEFT, ABOVE, BELOW = (1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0)
_SIDES = np.array([RIGHT, LEFT, ABOVE, BELOW, (1, -1), (1, 1), (-1, -1), (-1, 1)] * 2)
_WAYS = _SIDES / np.hypot(*_SIDES.T)[:, None]
_FURTHER = np.repeat([0.0, 1.0], 8)


class Request(NamedTuple):
    """Where a label of half this width and height is wanted."""

    spot: Floats
    half: Floats
    gap: float
    side: Sequence[float]
    most_covered: int  # of the marks' pixels


class Placed(NamedTuple):
    """Where a label was put, and the spot that it names."""

    side: int
    rect: QRectF
    spot: Floats

    def carried_to(self, request: Request) -> "Placed":
        """On the same side of a spot that has moved."""
        grown = request.half - np.array([self.rect.width(), self.rect.height()]) / 2
        corner = request.spot - self.spot + (_SIDES[self.side] - 1) * grown
        rect = QRectF(*(corner + np.array([self.rect.x(), self.rect.y()])), *(2 * request.half))
        return Placed(self.side, rect, request.spot)


def _as_rows(rects: Iterable[QRectF]) -> Floats:
    """Each one's centre, half width and half height."""
    rows = [(r.center().x(), r.center().y(), r.width() / 2, r.height() / 2) for r in rects]
    return np.array(rows).reshape(-1, 4)


def _overlap(rects: Floats, centres: Floats, half: Floats) -> Bools:
    gaps = np.abs(rects[:, :2] - centres[:, None]) - rects[:, 2:] - half[..., None, :]
    return np.asarray((gaps.max(axis=2) < 1).any(axis=1))


class Room:
    """What is free of a plot, as labels are put on it one by one."""

    def __init__(self, rect: QRectF, covered: Sequence[Floats], taken: Sequence[QRectF]) -> None:
        self._low = np.array([rect.left(), rect.top()]) + 1
        self._high = np.array([rect.right(), rect.bottom()]) - 1
        self._x, self._y = np.vstack([np.empty((0, 2)), *covered]).T.copy()
        self._taken, self._avoided = _as_rows(taken), _as_rows([])

    def take(self, rect: QRectF) -> None:
        self._taken = np.vstack([self._taken, _as_rows([rect])])

    def avoid(self, rects: Iterable[QRectF]) -> None:
        self._avoided = _as_rows(rects)

    def are_free(self, rects: Sequence[QRectF]) -> list[bool]:
        if not len(rows := _as_rows(rects)):
            return []
        centres, halves = rows[:, :2], rows[:, 2:]
        busy = _overlap(self._taken, centres, halves + np.array([5, 0])) | (
            self.covered(centres, halves) > 0
        )
        return [not each for each in busy.tolist()]

    def covered(self, centres: Floats, half: Floats) -> Floats:
        """How many of the marks' pixels a label would hide at each of these centres."""
        (left, top), (right, bottom) = (centres - half).min(0) - 3, (centres + half).max(0) + 3
        near = (self._x > left) & (self._x < right) & (self._y > top) & (self._y < bottom)
        covers = np.abs(self._x[near] - centres[:, :1]) < half[..., :1] + 1
        covers &= np.abs(self._y[near] - centres[:, 1:]) < half[..., 1:] + 0.5
        return np.asarray(covers.sum(axis=1))

    def best_of(
        self, centres: Floats, half: Floats, penalties: Floats, most_covered: int = 0
    ) -> tuple[int, QRectF] | None:
        """Takes the least bad, of those that are inside, untaken and would not hide too much."""
        covered = self.covered(centres, half)
        outside = ((centres - half < self._low) | (centres + half > self._high)).any(axis=1)
        costs = 2 * covered + 2 * _overlap(self._avoided, centres, half) + penalties
        costs[outside | _overlap(self._taken, centres, half) | (covered > most_covered)] = np.inf
        if not costs[chosen := int(costs.argmin())] < np.inf:
            return None
        self.take(rect := QRectF(*(centres[chosen] - half).round(), *(2 * half)))
        return chosen, rect

    def beside(self, request: Request, before: Placed | None) -> Placed | None:
        """Near its spot, by preference on one side, or where it was `before` so as not to flit."""
        spot, half, gap, side, most_covered = request
        centres = spot + _WAYS * (gap * (1 + 1.2 * _FURTHER))[:, None] + _SIDES * half
        # Above or below, a label may slide along to stay in the plot.
        slid = np.clip(centres[:, 0], self._low[0] + half[0] + 2, self._high[0] - half[0] - 2)
        centres[:, 0] = np.where(_SIDES[:, 1] != 0, slid, centres[:, 0])
        penalties = 1 - _WAYS @ side + 3.5 * _FURTHER
        if before:
            penalties[before.side] -= 1.5
        found = self.best_of(centres, half, penalties, most_covered)
        return Placed(*found, spot) if found else None


def spread(wanted: Floats, gap: float, low: float, high: float) -> Floats:
    """The nearest heights that are `gap` apart, in the same order. NaN for those with no room."""
    order = np.argsort(wanted, kind="stable")
    if len(order) > (most := max(int((high - low) / gap) + 1, 1)):
        order = order[np.linspace(0, len(order) - 1, most).astype(int)]
    offsets = gap * np.arange(len(order))
    groups: list[list[float]] = []  # neighbours that would overlap move as one, about their mean
    for value in (wanted[order] - offsets).tolist():
        groups.append([value])
        while len(groups) > 1 and np.mean(groups[-2]) > np.mean(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    bases = np.repeat([np.mean(group) for group in groups], [len(group) for group in groups])
    placed = np.full(len(wanted), np.nan)
    placed[order] = np.clip(bases, low, max(low, high - gap * (len(order) - 1))) + offsets
    return placed
