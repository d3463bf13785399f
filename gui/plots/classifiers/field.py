"""A classifier's scores over a plane of two features: its probabilities and its boundaries."""

import math
from functools import lru_cache
from typing import cast

import numpy as np
from PySide6.QtGui import QColor

from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.model import Model
from descent_lab.gui.plots.drawing.marks import Picture, image_of
from descent_lab.gui.plots.drawing.polylines import joined_up
from descent_lab.gui.plots.drawing.screen import Screen
from descent_lab.gui.theme import Theme

_CELL_PIXELS = 4
_MOST_WORK = 260_000  # cells × the cost of each, which grows with the classes and the terms
_SHADES = 64


@lru_cache(maxsize=8)
def _palette(theme: Theme, classes: int) -> np.ndarray:
    """For each class in turn, its shades from the background to its full tint."""
    tints = np.array([QColor(theme.class_tint(index)).getRgb() for index in range(classes)])
    card, shares = np.array(QColor(theme.card).getRgb()), np.linspace(0, 1, _SHADES)[:, None]
    shades = (card + (tints[:, None] - card) * shares).round().astype(np.uint32)
    return np.asarray(shades @ np.array([1 << 16, 1 << 8, 1, 1 << 24], dtype=np.uint32)).ravel()


def _leaders(scores: Floats) -> tuple[np.ndarray, Floats, Floats]:
    """The class with the highest score, that score and the next, over the first axis."""
    winner = np.zeros(scores.shape[1:], dtype=np.intp)
    first, second = scores[0].copy(), np.full(winner.shape, -np.inf)
    for index in range(1, len(scores)):
        winner[scores[index] > first] = index
        np.maximum(second, np.minimum(first, scores[index]), out=second)
        np.maximum(first, scores[index], out=first)
    return winner, first, second


class Field:
    """A grid over the view and a little past it. Its features are made once, for any point."""

    def __init__(
        self, model: Model, classes: int, screen: Screen, shown: list[int], held: Floats
    ) -> None:
        """`shown` are the features across and, if there are two, up. The rest are as in `held`."""
        self._model, self._classes = model, classes
        cost = 1.5 * classes + len(model.names) / (classes if classes > 2 else 1) / 4
        cell = max(_CELL_PIXELS, math.sqrt(screen.size.prod() * cost / _MOST_WORK))
        counts = np.ceil(screen.size / cell).astype(int)
        if len(shown) == 1:
            counts = np.array([math.ceil(screen.size[0] / 2), 1])
        size = (screen.high - screen.low) / counts
        self.x, self.y = (
            low + each * np.arange(-0.5, count + 1)
            for low, each, count in zip(screen.low, size, counts, strict=True)
        )
        across, up = screen.size / counts
        self._rect = screen.rect.adjusted(-across, -up, across, up)
        places = np.tile(held[:, None], len(self.x) * len(self.y))
        places[shown] = np.reshape(np.meshgrid(self.x, self.y), (2, -1))[: len(shown)]
        self._features = np.asfortranarray(model.features(places.T))

    def scores(self, point: Floats) -> Floats:
        """Indexed [class, y, x]. Of two classes, only the second has a score."""
        scores = self._model.scores(self._features, point).T.reshape(-1, len(self.y), len(self.x))
        return scores if np.isfinite(scores.sum()) else np.clip(np.nan_to_num(scores), -1e99, 1e99)

    def picture(self, scores: Floats, theme: Theme) -> Picture:
        """The likeliest class's tint, as strong as its probability's lead over the next."""
        if len(scores) == 1:
            winner, lead = scores[0] > 0, np.abs(np.tanh(scores[0].astype(np.float32) / 2))
        else:
            winner, first, second = _leaders(scores)
            total = np.exp((scores - first).astype(np.float32)).sum(axis=0)
            lead = (1 - np.exp((second - first).astype(np.float32))) / total
        shades = (lead * (_SHADES - 1) + 0.5).astype(np.intp) + winner * _SHADES
        pixels = _palette(theme, self._classes).take(shades[::-1])
        return Picture(image_of(pixels), self._rect, smooth=True)

    def boundary(self, scores: Floats, threshold: float) -> Floats:
        """Where the chosen class changes, as a polyline with gaps."""
        if len(scores) == 1:
            return self._places(_zeros(scores[0] - math.log(threshold / (1 - threshold))))
        winner, first, second = _leaders(scores)
        # Each class's lead over its best rival, one above the other, to be traced at once.
        classes, rows = np.flatnonzero(np.bincount(winner.ravel()))[:-1], len(self.y) + 1
        if not len(classes):
            return joined_up([])
        leads = np.full((len(classes), rows, len(self.x)), np.nan)
        leads[:, :-1] = scores[classes] - np.where(winner == classes[:, None, None], second, first)
        nodes = _zeros(leads.reshape(-1, len(self.x)))
        column, row = np.nan_to_num(nodes).round().astype(int).T
        own, rivals = classes[row // rows], scores[:, row % rows, column]
        nodes[:, 1] -= row - row % rows
        # Two classes share each stretch. The earlier one draws it.
        rivals[own, np.arange(len(own))] = -np.inf
        drawn = (rivals.argmax(axis=0) > own) & ~np.isnan(nodes[:, 0])
        nodes[~(drawn | np.roll(drawn, 1) | np.roll(drawn, -1))] = np.nan
        return self._places(nodes)

    def _places(self, nodes: Floats) -> Floats:
        first, second = np.transpose([self.x[:2], self.y[:2]])
        return np.asarray(first + nodes * (second - first))


def _zeros(values: Floats) -> Floats:
    """Where a grid's values change sign, as a polyline of (column, row) with gaps."""
    from contourpy import LineType, contour_generator

    tracer = contour_generator(z=values, line_type=LineType.Separate, corner_mask=False)
    return joined_up(cast(list[Floats], tracer.lines(0)))
