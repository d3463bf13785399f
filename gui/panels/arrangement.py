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
_PLOTTED_TABS_SHARE = 0.52
_LOSS_SHARE = 0.78  # of the width of another plot
_RACE_SPLIT, _DATA_SPLIT = 0.62, 0.52
_ACCURACY_WIDTH, _WEIGHTS_HEIGHT = 150, 165  # pixels

Shares = dict[QWidget, float]


class Arrangement(NamedTuple):
    """Two rows of cards, or two columns. Each card comes with its share of the room."""

    in_columns: bool
    first: Shares
    second: Shares
    split: float  # the share of the first
    # A card that stands to the right of the second column's top one, with its share of the width.
    beside: tuple[QWidget, float] | None = None

    @property
    def shape(self) -> str:
        kind = f"{'columns' if self.in_columns else 'rows'} {len(self.first)} {len(self.second)}"
        return f"{kind} data {bool(self.beside)}" if self.split == _DATA_SPLIT else kind


def _tabs_share(height: float) -> float:
    return round(min(_TABS_HEIGHT + _TABS_SHARE * height, 0.45 * height) / height, 2)


def staged(
    plots: Sequence[QWidget], loss: QWidget, tabs: QWidget, has_tab: bool, room: QSizeF
) -> Arrangement:
    """A stage's plots side by side, over its tab. Any that would be too narrow go below."""
    if len(plots) == 3 and not has_tab:
        return Arrangement(True, {plots[0]: 1.0}, {plots[1]: 1.0, plots[2]: 1.0, tabs: 1.0}, 0.54)
    fitting = max(int(room.width() // _LEAST_PLOT), 2) if has_tab else 2
    across = len(plots) if len(plots) <= fitting else (len(plots) + 1) // 2
    top, bottom = (
        {plot: _LOSS_SHARE if plot is loss else 1.0 for plot in part}
        for part in (plots[:across], plots[across:])
    )
    split = 0.5 if len(bottom) > 1 else 1.02 - _tabs_share(max(room.height(), 1))
    return Arrangement(False, top, bottom | {tabs: 1.6}, split)


def arranged(
    plots: Sequence[QWidget],
    loss: QWidget,
    tabs: QWidget,
    racing: bool,
    room: QSizeF,
    weights: QWidget | None = None,
    accuracy: QWidget | None = None,
    tabs_have_plots: bool = False,
) -> Arrangement:
    """The maths gets the whole width, unless that would squeeze the plots."""
    width, height = max(room.width(), 1), max(room.height(), 1)
    low = _PLOTTED_TABS_SHARE if tabs_have_plots else _tabs_share(height)
    if len(plots) == 1 and (weights or accuracy):
        bars = round(min(max(_WEIGHTS_HEIGHT / height, 0.24), 0.3), 2)
        left = {plots[0]: 1 - bars} | ({weights: bars} if weights else {})
        share = round(min(_ACCURACY_WIDTH / ((1 - _DATA_SPLIT) * width), 0.4), 2)
        below = 0.62 if tabs_have_plots else 0.53
        beside = (accuracy, share) if accuracy else None
        return Arrangement(True, left, {loss: 1 - below, tabs: below}, _DATA_SPLIT, beside)
    if racing and len(plots) == 2 and not (weights or accuracy):
        results = low - 0.04
        left, right = {plots[0]: 1 - results, tabs: results}, {plots[1]: 0.56, loss: 0.44}
        return Arrangement(True, left, right, _RACE_SPLIT)
    top, bottom = dict.fromkeys(plots, 1.0), {tabs: 0.66} | ({weights: 0.3} if weights else {})
    narrow = {accuracy: 1.0} if accuracy else {}
    if width - _ACCURACY_WIDTH * len(narrow) >= _LEAST_PLOT * (len(plots) + _LOSS_SHARE):
        top |= {loss: _LOSS_SHARE} | dict.fromkeys(narrow, 0.44)
        return Arrangement(False, top, bottom, 1 - low)
    bottom |= {loss: 0.34} | dict.fromkeys(narrow, 0.21)
    return Arrangement(False, top, bottom, max(0.95 - low, 1 - _PLOTTED_TABS_SHARE))


class Splitters(QSplitter):
    """Carries out an arrangement. Gutters that were dragged are remembered for each shape."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second, self._pair = QSplitter(), QSplitter(), QSplitter()
        self.dragged: dict[str, list[Sequence[float]]] = {}
        self._arrangement: Arrangement | None = None
        self.addWidget(self.first)
        self.addWidget(self.second)
        self.second.addWidget(self._pair)
        self._pair.hide()
        for splitter in (self, self.first, self.second, self._pair):
            splitter.setChildrenCollapsible(False)
            splitter.setHandleWidth(GUTTER)
            splitter.splitterMoved.connect(self._remember)

    @property
    def in_columns(self) -> bool:
        return self.orientation() == _ACROSS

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
                *([self._pair.sizes()[:2]] if plan.beside else []),
            ]

    def show_groups(self) -> None:
        """A row or column with no card on show takes no room."""
        for group in (self._pair, self.first, self.second):
            cards = (group.widget(place) for place in range(group.count()))
            group.setVisible(any(card and not card.isHidden() for card in cards))

    def place(self, plan: Arrangement) -> None:
        """Cards that it leaves out end up after the others, for the caller to hide."""
        if plan == self._arrangement and list(plan.first) == list(self._arrangement.first):
            return
        self._arrangement = plan
        self.setOrientation(_ACROSS if plan.in_columns else _DOWN)
        second, pair = plan.second, {}
        if plan.beside:
            (top, share), *rest = plan.second.items()
            second = {self._pair: share, **dict(rest)}
            pair = {top: 1 - plan.beside[1], plan.beside[0]: plan.beside[1]}
        for splitter in (self.first, self.second):
            splitter.setOrientation(_DOWN if plan.in_columns else _ACROSS)
        for splitter, cards in (
            (self._pair, pair),
            (self.first, plan.first),
            (self.second, second),
        ):
            for place, card in enumerate(cards):
                splitter.insertWidget(place, card)
        self.show_groups()
        halves = [plan.split, 1 - plan.split]
        shares: list[Sequence[float]] = [
            halves,
            *([*each.values()] for each in (plan.first, second, pair)),
        ]
        for splitter, sizes in zip(
            (self, self.first, self.second, self._pair),
            self.dragged.get(plan.shape, shares),
            strict=False,
        ):
            splitter.setSizes([round(20_000 * size / (sum(sizes) or 1)) for size in sizes])
