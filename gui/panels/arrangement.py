"""Which card goes where, and splitters that put them there."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from descent_lab.gui.theme import GUTTER

_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_LEAST_PLOT = 295  # pixels across, for a plot to share its row with the loss
_TABS_HEIGHT, _TABS_SHARE = 130, 0.155  # pixels, and on top of them a share of the height
_LOSS_SHARE = 0.78  # of the width of another plot


class Arrangement(NamedTuple):
    """Two rows of cards, or two columns. Each card comes with its share of the room."""

    in_columns: bool
    first: dict[QWidget, float]
    second: dict[QWidget, float]
    split: float  # the share of the first

    @property
    def shape(self) -> str:
        return f"{'columns' if self.in_columns else 'rows'} {len(self.first)} {len(self.second)}"


def arranged(
    plots: Sequence[QWidget], loss: QWidget, tabs: QWidget, racing: bool, room: QSizeF
) -> Arrangement:
    """The maths gets the whole width, unless that would squeeze the plots."""
    height = max(room.height(), 1)
    low = round(min(_TABS_HEIGHT + _TABS_SHARE * height, 0.45 * height) / height, 2)
    if racing and len(plots) == 2:
        results = low - 0.04
        left, right = {plots[0]: 1 - results, tabs: results}, {plots[1]: 0.56, loss: 0.44}
        return Arrangement(True, left, right, 0.62)
    top = dict.fromkeys(plots, 1.0)
    if room.width() >= _LEAST_PLOT * (len(plots) + _LOSS_SHARE):
        return Arrangement(False, top | {loss: _LOSS_SHARE}, {tabs: 1}, 1 - low)
    return Arrangement(False, top, {tabs: 0.66, loss: 0.34}, 0.95 - low)


class Splitters(QSplitter):
    """Carries out an arrangement. Gutters that were dragged are remembered for each shape."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = QSplitter(), QSplitter()
        self.dragged: dict[str, list[list[int]]] = {}
        self._arrangement: Arrangement | None = None
        self.addWidget(self.first)
        self.addWidget(self.second)
        for splitter in (self, self.first, self.second):
            splitter.setChildrenCollapsible(False)
            splitter.setHandleWidth(GUTTER)
            splitter.splitterMoved.connect(self._remember)

    def remembered(self) -> str:
        return json.dumps(self.dragged)

    def recall(self, remembered: str) -> None:
        with suppress(ValueError):
            self.dragged, self._arrangement = json.loads(remembered), None

    def _remember(self) -> None:
        if plan := self._arrangement:
            self.dragged[plan.shape] = [
                self.sizes(),
                self.first.sizes()[: len(plan.first)],
                self.second.sizes()[: len(plan.second)],
            ]

    def place(self, plan: Arrangement) -> None:
        """Cards that it leaves out end up after the others, for the caller to hide."""
        if plan == self._arrangement and list(plan.first) == list(self._arrangement.first):
            return
        self._arrangement = plan
        self.setOrientation(_ACROSS if plan.in_columns else _DOWN)
        for splitter, cards in ((self.first, plan.first), (self.second, plan.second)):
            splitter.setOrientation(_DOWN if plan.in_columns else _ACROSS)
            for place, card in enumerate(cards):
                splitter.insertWidget(place, card)
        shares = [plan.split, 1 - plan.split], plan.first.values(), plan.second.values()
        for splitter, sizes in zip(
            (self, self.first, self.second), self.dragged.get(plan.shape, shares), strict=False
        ):
            splitter.setSizes([round(20_000 * size / (sum(sizes) or 1)) for size in sizes])
