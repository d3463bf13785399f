"""Finds room for labels, clear of each other and of the marks. Everything here is in pixels."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.engine.base.types import Floats

RIGHT, LEFT, ABOVE, BELOW = (1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0)
_SIDES = np.array([RIGHT, LEFT, ABOVE, BELOW, (1, -1), (1, 1), (-1, -1), (-1, 1)] * 2)
_WAYS = _SIDES / np.hypot(*_SIDES.T)[:, None]
_FURTHER = np.repeat([0.0, 1.0], 8)
_BLOCKED = 1000.0


class Room:
    """What is free of a plot, as labels are put on it one by one."""

    def __init__(self, rect: QRectF, covered: Sequence[Floats], taken: Sequence[QRectF]) -> None:
        self._low = np.array([rect.left(), rect.top()]) + 1
        self._high = np.array([rect.right(), rect.bottom()]) - 1
        self._x, self._y = np.vstack([np.empty((0, 2)), *covered]).T.copy()
        self._taken = np.empty((0, 4))
        for each in taken:
            self.take(each)

    def take(self, rect: QRectF) -> None:
        row = rect.center().x(), rect.center().y(), rect.width() / 2, rect.height() / 2
        self._taken = np.vstack([self._taken, row])

    def costs(self, centres: Floats, half: Floats) -> Floats:
        """For a label at each of these centres: 1 for each mark's pixel under it, or blocked."""
        (left, top), (right, bottom) = centres.min(0) - half - 3, centres.max(0) + half + 3
        near = (self._x > left) & (self._x < right) & (self._y > top) & (self._y < bottom)
        covers = np.abs(self._x[near] - centres[:, :1]) < half[0] + 2
        covers &= np.abs(self._y[near] - centres[:, 1:]) < half[1] + 1
        gaps = np.abs(self._taken[:, :2] - centres[:, None]) - self._taken[:, 2:] - half
        outside = ((centres - half < self._low) | (centres + half > self._high)).any(axis=1)
        blocked = outside | (gaps.max(axis=2) < 1).any(axis=1)
        return np.asarray(np.minimum(covers.sum(axis=1), 60) + _BLOCKED * blocked)

    def best_of(self, centres: Floats, half: Floats, dislikes: Floats) -> tuple[int, QRectF] | None:
        """Takes the cheapest, unless all are blocked."""
        costs = self.costs(centres, half) + dislikes
        if not costs[chosen := int(costs.argmin())] < _BLOCKED / 2:
            return None
        self.take(rect := QRectF(*(centres[chosen] - half).round(), *(2 * half)))
        return chosen, rect

    def beside(
        self, spot: Floats, half: Floats, gap: float, side: Sequence[float], before: int | None
    ) -> tuple[int, QRectF] | None:
        """Near a spot, by preference on one side, or where it was `before` so as not to flit."""
        centres = spot + _WAYS * (gap * (1 + 1.2 * _FURTHER))[:, None] + _SIDES * half
        # Above or below, a label may slide along to stay in the plot.
        slid = np.clip(centres[:, 0], self._low[0] + half[0] + 2, self._high[0] - half[0] - 2)
        centres[:, 0] = np.where(_SIDES[:, 1] != 0, slid, centres[:, 0])
        dislikes = 1 - _WAYS @ side + 2.5 * _FURTHER
        if before is not None:
            dislikes[before] -= 1.5
        return self.best_of(centres, half, dislikes)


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
