"""Lines, dots and arrows that stay cheap and safe whatever numbers they are given.

Marks are drawn in pixels, not in the plot's units. A line's width then survives a sharp screen and
any SVG viewer, and no transform has to cope with 1e150.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import cast

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPen

from descent_lab.engine.base.types import Floats

_UNPLACEABLE = 1e14  # pixels; from further off, rounding hides where a line crosses the view
DOTTED_STEPS = 60  # of a path; later ones would only blur into it
_MOST_INK = 12_000  # pixels of line, beyond which a thick smooth pen costs more than a frame


@lru_cache(maxsize=256)
def pen(colour: str, width: float, dashed: bool = False, opacity: float = 1.0) -> QPen:
    made = QPen(brush(colour, opacity), width)
    made.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    made.setCapStyle(Qt.PenCapStyle.FlatCap if dashed else Qt.PenCapStyle.SquareCap)
    if dashed:
        made.setDashPattern([4, 3])
    return made


@lru_cache(maxsize=256)
def brush(colour: str, opacity: float = 1.0) -> QBrush:
    tinted = QColor(colour)
    tinted.setAlphaF(opacity)
    return QBrush(tinted)


class Screen:
    """Converts between a view's own units and pixels from its centre."""

    def __init__(self, view: pg.ViewBox, for_export: bool) -> None:
        self.for_export = for_export
        self.low, self.high = np.array(view.viewRange()).T
        self.size = np.maximum([view.width(), view.height()], 1.0)
        self.centre, self.per_pixel = (self.low + self.high) / 2, (self.high - self.low) / self.size
        self.rect = QRectF(*(-self.size / 2), *self.size)
        self.key = np.array([self.low, self.high, self.size]).tobytes()

    @np.errstate(all="ignore")
    def to_pixels(self, points: Floats) -> Floats:
        """Points too far away to place are drawn in towards the centre, keeping their direction."""
        offsets = points - self.centre
        pixels: Floats = offsets / self.per_pixel
        if not (np.abs(pixels) > _UNPLACEABLE).any():
            return pixels
        offsets = np.clip(offsets, -1e300, 1e300)
        size = np.abs(offsets).max(axis=-1, keepdims=True)
        way = offsets / size / self.per_pixel
        far = np.abs(pixels).max(axis=-1, keepdims=True) > _UNPLACEABLE
        return np.where(far, way / np.abs(way).max(axis=-1, keepdims=True) * _UNPLACEABLE, pixels)

    def to_points(self, pixels: Floats) -> Floats:
        return np.asarray(self.centre + pixels * self.per_pixel)

    def heights(self, margin: float) -> tuple[float, float]:
        """The range of y in view, and this many views more on each side."""
        spill = margin * (self.high[1] - self.low[1])
        return self.low[1] - spill, self.high[1] + spill

    def holds(self, point: Floats) -> bool:
        return bool(((self.low <= point) & (point <= self.high)).all())


def _distinct(pixels: Floats) -> Floats:
    """Without the points that land on the same spot as the one before."""
    cells = np.floor(pixels / 2)
    kept = np.ones(len(pixels), dtype=bool)
    kept[1:-1] = (cells[1:-1, 0] != cells[:-2, 0]) | (cells[1:-1, 1] != cells[:-2, 1])
    return pixels[kept]


def _straightened(pixels: Floats) -> Floats:
    """Without every other point of a stretch that is straight to the eye, a few times over."""
    for _ in range(4):
        if len(pixels) < 48:
            break
        before, middle, after = pixels[:-2:2], pixels[1:-1:2], pixels[2::2]
        a, b = middle - before, after - middle
        bend = np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0])
        onward = a[:, 0] * b[:, 0] + a[:, 1] * b[:, 1] > 0
        kept = np.ones(len(pixels), dtype=bool)
        kept[1:-1:2] = ~(onward & (bend <= 0.12 * np.abs(a + b).sum(axis=1)))
        pixels = pixels[kept]
    return pixels


def simplified(pixels: Floats) -> Floats:
    """The same path to the eye, with fewer corners."""
    return _straightened(_distinct(pixels)) if len(pixels) > 48 else pixels


def too_much_ink(strokes: Floats) -> bool:
    return bool(np.nansum(np.abs(strokes)) + 8 * len(strokes) > _MOST_INK)


@np.errstate(all="ignore")
def _cropped(starts: Floats, ends: Floats, half: Floats) -> Floats:
    """The parts of strokes that lie within ±half, as pairs. Qt is slow and wrong with far ones."""
    way = ends - starts
    limits = np.array([(-half - starts) / way, (half - starts) / way])
    enter = np.maximum(np.nanmax(limits.min(axis=0), axis=1, initial=0), 0)
    leave = np.minimum(np.nanmin(limits.max(axis=0), axis=1, initial=1), 1)
    nearest = np.minimum(np.abs(starts).max(axis=1), np.abs(ends).max(axis=1))
    kept = (enter <= leave) & (nearest < _UNPLACEABLE / 2)
    shares = np.column_stack([enter, leave])[kept]
    return np.asarray((starts[kept, None] + shares[..., None] * way[kept, None]).reshape(-1, 2))


class _Mark:
    """Spares pyqtgraph two chores per frame: measuring a mark, and remaking an unchanged one."""

    _rect, _made_from = QRectF(), cast(object, None)
    prepareGeometryChange: Callable[[], None]

    def boundingRect(self) -> QRectF:
        return self._rect

    viewRect = boundingRect

    def _is_current(self, screen: Screen, points: Floats, *style: object) -> bool:
        if screen.rect != self._rect:
            self.prepareGeometryChange()
        before, self._made_from = self._made_from, (screen.key, points.tobytes(), style)
        self._rect = screen.rect
        return before == self._made_from


class Line(_Mark, pg.PlotCurveItem):
    """Rows of (x, y), with a row of NaN for each gap."""

    def draw(self, screen: Screen, points: Floats, line_pen: QPen, separate: bool) -> None:
        """With `separate`, each pair of rows is a stroke of its own."""
        if self._is_current(screen, points, line_pen, separate):
            return
        pixels = screen.to_pixels(points)
        if not separate:
            pixels = simplified(pixels)
        if (np.abs(pixels) > 2 * screen.size).any():
            starts, ends = (pixels[::2], pixels[1::2]) if separate else (pixels[:-1], pixels[1:])
            pixels, separate = _cropped(starts, ends, screen.size / 2 + 20), True
        strokes = pixels[1::2] - pixels[::2] if separate else np.diff(pixels, axis=0)
        heavy = too_much_ink(strokes)
        # Segments are quicker with a thick pen, but a dash pattern would restart on each one.
        whole = heavy or screen.for_export or line_pen.style() != Qt.PenStyle.SolidLine
        self.opts["segmentedLineMode"] = "off" if whole else "on"
        self.opts["pen"] = pen(line_pen.color().name(), 1) if heavy else line_pen
        self.setData(*pixels.T, connect="pairs" if separate else "finite", antialias=not heavy)


class Dots(_Mark, pg.ScatterPlotItem):
    def draw(
        self, screen: Screen, points: Floats, size: float, fill: QBrush, edge: QPen, symbol: str
    ) -> None:
        if self._is_current(screen, points, size, fill, edge, symbol):
            return
        pixels = screen.to_pixels(points)
        x, y = pixels[(np.abs(pixels) <= screen.size).all(axis=1)].T
        edge = pen(edge.color().name(), edge.widthF() / size)  # a symbol is scaled with its pen
        self.setData(x=x, y=y, size=size, brush=fill, pen=edge, symbol=symbol)


def arrow(screen: Screen, tail: Floats, tip: Floats, head: float) -> Floats:
    """The strokes of an arrow, as pairs of points; none if it is too short to see."""
    start, end = screen.to_pixels(np.array([tail, tip]))
    if not (size := np.hypot(*(end - start))) > 3:
        return np.empty((0, 2))
    along = (end - start) / size * min(head, size / 2)
    across = np.array([-along[1], along[0]]) / 2
    return screen.to_points(
        np.array([start, end, end - along + across, end, end - along - across, end])
    )
