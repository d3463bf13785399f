"""Counts a classifier's right and wrong choices, without holding up a frame."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QTimer

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.problems.classifier import Classifier
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.classifiers.classes import classifier_of
from descent_lab.gui.plots.fits.rows_plot import parts_of, shown_point, some_rows
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import Theme

_CELLS_AT_ONCE = 60_000  # rows × parameters
_LEAST_ROWS = 1000
_REST_MS = 120  # with no new point, after which every row is counted


class Count(NamedTuple):
    """A confusion table, indexed [actual, predicted]."""

    name: str
    table: Ints
    is_sample: bool


def _some(data: Dataset, rows: Ints | slice) -> Dataset:
    return replace(data, x=data.x[rows], y=data.y[rows])


class TallyPlot(Plot):
    """It has no axes. Of many rows it counts a sample at once, and the rest when idle."""

    has_axes, grid = False, ""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.counts: list[Count] = []
        self._sample = lru_cache(2)(lambda data, most: _some(data, some_rows(len(data.y), most)))
        self._counting: Iterator[None] = iter(())
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._count_more)

    def look_at(self, box: Floats) -> None:
        """There is nothing to pan or zoom."""

    def frame(self, snapshot: Snapshot) -> Floats | None:
        return None

    def count(self, snapshot: Snapshot) -> list[Count]:
        fit, point = classifier_of(snapshot), shown_point(snapshot)
        threshold, most = snapshot.view.threshold, max(_CELLS_AT_ONCE // fit.size, _LEAST_ROWS)
        if self.is_new("counted", (fit.model, point.tobytes(), threshold)):
            self.counts = [
                Count(name, fit.confusion(self._sample(part, most), point, threshold), rows > most)
                for name, part in zip(("training", "validation"), parts_of(fit.data), strict=False)
                if (rows := len(part.y))
            ]
            self._counting = self._count_all(fit, point, threshold, 4 * most)
            if not any(count.is_sample for count in self.counts):
                self._idle.stop()
            elif self.for_export:
                list(self._counting)
            else:
                self._idle.start(_REST_MS)
        return self.counts

    def _count_all(
        self, fit: Classifier, point: Floats, threshold: float, size: int
    ) -> Iterator[None]:
        counts = []
        for count, part in zip(self.counts, parts_of(fit.data), strict=True):
            table = np.zeros_like(count.table)
            for first in range(0, len(part.y), size):
                table += fit.confusion(_some(part, slice(first, first + size)), point, threshold)
                yield
            counts.append(Count(count.name, table, False))
        self.counts = counts
        self.redraw()

    def _count_more(self) -> None:
        if self.isVisible() and next(self._counting, False) is None:
            self._idle.start(0)

    def showEvent(self, event: object) -> None:
        self._idle.start(_REST_MS)
