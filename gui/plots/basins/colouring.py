"""A map's colours and patterns, and the key to them."""

import math
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from descent_lab.engine.base.types import Bools, Ints
from descent_lab.engine.runs.basins.basin_map import Cells, Span
from descent_lab.engine.runs.basins.minima import Minimum
from descent_lab.engine.runs.basins.outcomes import DIVERGES, STUCK, UNDEFINED, UNFINISHED
from descent_lab.gui.plots.drawing.marks import image_of, pen
from descent_lab.gui.plots.drawing.screen import Screen
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.theme import PADDING, Theme, mix

SHADES = 6
FAINTEST, _FAINTEST_ALONE = 0.5, 0.86  # the share of the background in the slowest shade
KEY_LINE = 21  # pixels
_TILE = 8


class Numbering:
    """Numbers a problem's minima as they are met, so that all its maps give each the same hue."""

    def __init__(self) -> None:
        self.minima: list[Minimum] = []
        self._numbers: WeakKeyDictionary[Minimum, int] = WeakKeyDictionary()

    def of(self, minimum: Minimum) -> int:
        if minimum not in self._numbers:
            same = (number for number, each in enumerate(self.minima) if each.is_same(minimum))
            self._numbers[minimum] = number = next(same, len(self.minima))
            if number == len(self.minima):
                self.minima.append(minimum)
        return self._numbers[minimum]


def hues_for(minima: list[Minimum], count: int) -> Ints:
    """Each takes the hue that is furthest off, so neighbours differ and none ever changes."""
    hues = np.zeros(len(minima), dtype=np.int64)
    points = np.array([each.point / minima[0].radii for each in minima])
    for index in range(1, len(minima)):
        nearest = np.full(count, np.inf)
        np.minimum.at(nearest, hues[:index], np.square(points[:index] - points[index]).sum(axis=1))
        hues[index] = nearest.argmax()
    return hues


def _patterns(theme: Theme) -> dict[int, tuple[str, str, Bools]]:
    """For each way not to arrive, a background, an ink and where the ink goes."""
    y, x = np.indices((_TILE, _TILE))
    grey = mix(theme.card, theme.text, 0.1)
    return {
        STUCK: (theme.card, theme.border, (x == 0) | (y == 0)),
        UNDEFINED: (theme.card, theme.card, x < 0),
        DIVERGES: (theme.wrong_tint, mix(theme.wrong_tint, theme.wrong, 0.6), (x + y) % _TILE < 2),
        UNFINISHED: (grey, theme.border, (x % 4 == 0) & (y % 4 == x % 8 // 2)),
    }


class Colouring:
    """The hue is the minimum that is reached. The later that is, the fainter."""

    def __init__(self, cells: Cells, hues: Ints, theme: Theme) -> None:
        """`hues` has one for each minimum."""
        self.cells, self._theme, arrived = cells, theme, cells.ends >= 0
        counts = np.bincount(cells.ends.ravel() - STUCK, minlength=-STUCK)
        self._others = [
            end for end in (DIVERGES, UNFINISHED, STUCK, UNDEFINED) if counts[end - STUCK]
        ]
        self.reached: list[int] = np.flatnonzero(counts[-STUCK:]).tolist()
        self.hues = hues
        steps = np.maximum(cells.steps[arrived], 1)
        some = steps[:: len(steps) // 4001 + 1]
        self.soon, late = map(int, np.percentile(some, [1, 99])) if len(some) else (1, 1)
        self.late = max(late, self.soon + 1)
        shades = np.log(steps / self.soon) / math.log(self.late / self.soon) * SHADES
        faintest = FAINTEST if len(self.reached) > 1 else _FAINTEST_ALONE
        self._shades = [
            [mix(hue, theme.card, share) for share in np.linspace(0, faintest, SHADES)]
            for hue in theme.basins
        ]
        # A code picks a tile: first the patterns, then each hue's shades.
        self._codes = cells.ends - STUCK
        self._codes[arrived] = (
            -STUCK
            + SHADES * self.hues[cells.ends[arrived]]
            + shades.clip(0, SHADES - 1).astype(int)
        )
        tiles = [
            np.where(where, QColor(ink).rgb(), QColor(background).rgb())
            for _, (background, ink, where) in sorted(_patterns(theme).items())
        ]
        tiles += [np.full((_TILE, _TILE), QColor(c).rgb()) for hue in self._shades for c in hue]
        self._tiles = np.array(tiles, dtype=np.uint32)

    def _tiled(self, codes: Ints) -> QImage:
        y, x = (np.arange(count) % _TILE for count in codes.shape)
        return image_of(self._tiles.take(codes * _TILE**2 + (y[:, None] * _TILE + x)))

    def image(self, spans: tuple[Span, Span], screen: Screen) -> QImage:
        """A pixel for each of the screen's. What the spans do not cover is left blank."""
        side, indexes = len(self._codes), []
        for span, low, each, count in zip(
            spans, screen.low, screen.per_pixel, screen.size, strict=True
        ):
            shares = (low + each * (np.arange(count) + 0.5) - span.low) / (span.high - span.low)
            indexes.append(np.floor(shares * side).clip(-1, side).astype(int) + 1)
        codes = np.pad(self._codes, 1, constant_values=UNDEFINED - STUCK)
        return self._tiled(codes.take(indexes[1][::-1], axis=0).take(indexes[0], axis=1))

    def meaning(self, end: int) -> str:
        return {
            DIVERGES: "diverges",
            UNFINISHED: f"no arrival by step {self.cells.limit:,}",
            STUCK: "stops at no minimum",
            UNDEFINED: "undefined",
        }[end]

    def _swatch(self, painter: QPainter, x: float, y: float, codes: Ints) -> float:
        rect = QRectF(round(x), round(y), codes.shape[1], codes.shape[0])
        painter.drawImage(rect, self._tiled(codes))
        painter.setPen(pen(self._theme.border, 1))
        painter.drawRect(rect.adjusted(-0.5, -0.5, 0.5, 0.5))
        return rect.right() + 6

    def paint_key(self, painter: QPainter, top: float, width: float) -> None:
        """Two lines: the shades, and the patterns that are in use."""
        theme = self._theme
        line, high = theme.pixels(KEY_LINE), theme.pixels(14)
        hues = np.unique(self.hues[self.reached])
        stripes = hues[np.arange(high) * len(hues) // high, None] if len(hues) else None
        shades: list[str | Ints] = []
        if stripes is not None:
            ramp = -STUCK + SHADES * stripes + np.arange(SHADES).repeat(high)
            shades = [f"steps to arrive   {self.soon:,}", ramp, f"{self.late:,}"]
        patterns: list[str | Ints] = []
        for end in self._others:
            patterns += [np.full((high, high + 3), end - STUCK), f"{self.meaning(end)}  "]
        for number, parts in enumerate(filter(None, [shades, patterns])):
            needed = sum(
                6 + (words(p, theme).width if isinstance(p, str) else p.shape[1]) for p in parts
            )
            painter.save()
            painter.translate(QPointF(PADDING - 4, top + number * line))
            painter.scale(*[min(1, (width - PADDING) / needed)] * 2)
            x = 0.0
            for part in parts:
                if isinstance(part, str):
                    words(part, theme).paint(painter, x, 0.86 * high + 2)
                    x += words(part, theme).width + 6
                else:
                    x = self._swatch(painter, x, 2, part)
            painter.restore()
