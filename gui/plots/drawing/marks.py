"""Lines, dots, areas and pictures, in pixels, that any QPainter can paint.

In pixels, a line's width survives a sharp screen and any SVG viewer, and no transform has to cope
with 1e150.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPaintEngine, QPainter, QPainterPath, QPen

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.drawing.polylines import (
    cropped,
    evenly_spaced,
    ink,
    polygon,
    simplified,
    unbroken,
    with_gaps,
)
from descent_lab.gui.plots.drawing.screen import Screen

DOTTED_STEPS = 60  # of a path; later ones would only blur into it
OUTLINE = 1.4  # pixels on each side
# Pixels of line beyond which round corners, and then a thick pen, cost too much of a frame.
_MOST_ROUNDED_INK, _MOST_THICK_INK = 1500, 40_000
_AT_ONCE = 16  # corners; Qt's time grows with the square of a stroke's crossings
_MOST_EXACT_DOTS = 64  # more are stamped from one picture
_SMALL_DOT = 5.5  # pixels across; such dots come in crowds


@lru_cache(maxsize=256)
def pen(colour: str, width: float, dashed: bool = False, opacity: float = 1.0) -> QPen:
    made = QPen(brush(colour, opacity), width)
    made.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    made.setCapStyle(Qt.PenCapStyle.FlatCap if dashed else Qt.PenCapStyle.RoundCap)
    if dashed:
        made.setDashPattern([4, 3])
    return made


@lru_cache(maxsize=256)
def brush(colour: str, opacity: float = 1.0) -> QBrush:
    tinted = QColor(colour)
    tinted.setAlphaF(opacity)
    return QBrush(tinted)


def _corners(radii: Sequence[float], count: int, turn: float = 0.0) -> Floats:
    angles = 2 * np.pi * (np.arange(count) + turn) / count
    lengths = np.resize(radii, count)
    return np.column_stack([lengths * np.sin(angles), -lengths * np.cos(angles)])


_PLUS = np.array([(-1, -3), (1, -3), (1, -1), (3, -1), (3, 1), (1, 1)]) / 5.4
_HOURGLASS = np.array([(-5, -5), (5, -5), (1, 0), (5, 5), (-5, 5), (-1, 0)]) / 10
_SHAPES = {
    "square": _corners([0.64], 4, 0.5),
    "diamond": _corners([0.64], 4),
    "triangle": _corners([0.68], 3),
    "down triangle": _corners([0.68], 3, 0.5),
    "plus": np.vstack([_PLUS, -_PLUS]),
    "cross": np.vstack([_PLUS, -_PLUS]) * [0.6, 0.6] @ [[1, 1], [-1, 1]],
    "pentagon": _corners([0.58], 5),
    "hexagon": _corners([0.56], 6),
    "star": _corners([0.6, 0.26], 10),
    "left triangle": _corners([0.68], 3, 0.75),
    "right triangle": _corners([0.68], 3, 0.25),
    "hourglass": _HOURGLASS,
    "bow tie": _HOURGLASS[:, ::-1],
    "three points": _corners([0.74, 0.24], 6),
    "four points": _corners([0.74, 0.28], 8),
    "six points": _corners([0.66, 0.34], 12),
    "wide bar": _corners([1], 4, 0.5) * [0.85, 0.38],
    "tall bar": _corners([1], 4, 0.5) * [0.38, 0.85],
    "slanted bar": _corners([1], 4, 0.5) * [0.62, 0.26] @ [[1, -1], [1, 1]],
}
_CENTRE_AND_RIM = np.vstack([(0, 0), _corners([0.5], 6)])


@lru_cache(maxsize=128)
def shape_path(shape: str, size: float) -> QPainterPath:
    """About (0, 0), and as heavy to the eye as a circle this wide."""
    path = QPainterPath()
    if shape == "circle":
        path.addEllipse(QPointF(), size / 2, size / 2)
    else:
        path.addPolygon(polygon(_SHAPES[shape] * size))
        path.closeSubpath()
    return path


def draw_shape(painter: QPainter, shape: str, centre: QPointF, radius: float, colour: str) -> None:
    """As it is on the plots, for a key elsewhere."""
    path = shape_path(shape, 2 * radius)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(path.translated(centre - path.boundingRect().center()), brush(colour))


def image_of(pixels: NDArray[np.uint32]) -> QImage:
    """From 0xFFRRGGBB, of shape (height, width)."""
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGB32).copy()


def is_raster(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.Raster


@dataclass(kw_only=True, eq=False)
class Mark(ABC):
    """Something drawn. `quantity` ties it to a term of the maths, and `glow` lights it up."""

    quantity: str = ""
    glow: str = ""

    @abstractmethod
    def paint(self, painter: QPainter) -> None: ...

    @property
    def is_faint(self) -> bool:
        """Whether a label may lie on it."""
        return False

    @property
    def footprint(self) -> Floats:
        """Pixels that it covers, for labels to avoid and the pointer to find."""
        return np.empty((0, 2))


@dataclass(eq=False)
class Line(Mark):
    """A polyline. `outline` is the colour of a thin edge that sets it off from what is behind."""

    screen: Screen
    points: Floats
    colour: str
    width: float
    dashed: bool = False
    outline: str = ""
    opacity: float = 1.0

    @property
    def is_faint(self) -> bool:
        return self.width < 1.01

    @cached_property
    def pixels(self) -> Floats:
        screen = self.screen
        pixels = screen.to_pixels(self.points) - screen.middle
        if self.width > 1:  # a hairline is painted sooner than it is simplified
            pixels = simplified(pixels)
        if (np.abs(pixels) > 2 * screen.size.max()).any():
            strokes = cropped(pixels[:-1], pixels[1:], screen.size / 2 + 20)
            pixels = with_gaps(strokes.reshape(-1, 2, 2))
        return np.asarray(pixels + screen.middle)

    @cached_property
    def footprint(self) -> Floats:
        return evenly_spaced(self.pixels, 6, 600)

    def paint(self, painter: QPainter) -> None:
        pixels, exact = self.pixels, not is_raster(painter)
        work = ink(pixels[1:] - pixels[:-1])
        pens = [pen(self.colour, self.width, self.dashed, self.opacity)]
        if work > _MOST_THICK_INK:
            pens = [pen(self.colour, 1 / painter.device().devicePixelRatioF(), False, self.opacity)]
        elif self.glow or self.outline:
            extra = 9 if self.glow else 2 * OUTLINE
            pens.insert(0, pen(self.glow or self.outline, self.width + extra))
        whole = exact or self.dashed or self.opacity < 1 or pens[0].widthF() <= 1
        if whole or work < _MOST_ROUNDED_INK:
            size = len(pixels) if whole else _AT_ONCE
            pieces = [
                polygon(stretch[first : first + size + 1])
                for stretch in unbroken(pixels)
                for first in range(0, len(stretch) - 1, size)
            ]
            for each in pens:
                painter.setPen(each)
                for piece in pieces:
                    painter.drawPolyline(piece)
            return
        ends = np.hstack([pixels[:-1], pixels[1:]])
        lines = [QLineF(*row) for row in ends[np.isfinite(ends).all(axis=1)].tolist()]
        for each in map(QPen, pens):
            each.setCapStyle(Qt.PenCapStyle.SquareCap)  # which has a fast path
            painter.setPen(each)
            painter.drawLines(lines)


@dataclass(frozen=True)
class Symbol:
    """How one dot looks. A hollow one is filled with the background."""

    shape: str
    size: float
    colour: str
    background: str
    hollow: bool = False
    outlined: bool = True

    def paint(self, painter: QPainter) -> None:
        """At (0, 0)."""
        path = shape_path(self.shape, self.size)
        if self.outlined and not self.hollow:
            painter.strokePath(path, pen(self.background, 2 * OUTLINE))
        painter.fillPath(path, brush(self.background if self.hollow else self.colour))
        if self.hollow:
            painter.strokePath(path, pen(self.colour, min(max(1.4, self.size / 5), 2.4)))


@lru_cache(maxsize=64)
def _stamp(symbol: Symbol, ratio: float) -> QImage:
    side = math.ceil((1.4 * symbol.size + 4) * ratio)
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / ratio / 2, side / ratio / 2)
        symbol.paint(painter)
    return image


@dataclass(eq=False)
class Dots(Mark):
    """The same symbol at each point."""

    screen: Screen
    points: Floats
    symbol: Symbol

    @cached_property
    def pixels(self) -> Floats:
        screen = self.screen
        pixels = screen.to_pixels(self.points)
        return np.asarray(pixels[(np.abs(pixels - screen.middle) < screen.size / 2 + 20).all(1)])

    @cached_property
    def footprint(self) -> Floats:
        if len(self.pixels) > _MOST_EXACT_DOTS:
            return self.pixels[:: len(self.pixels) // 400 + 1]
        return np.reshape(self.pixels[:, None] + _CENTRE_AND_RIM * self.symbol.size, (-1, 2))

    def paint(self, painter: QPainter) -> None:
        if self.glow:
            self._paint(
                painter, Symbol("circle", self.symbol.size + 14, self.glow, "", outlined=False)
            )
        self._paint(painter, self.symbol)

    def _paint(self, painter: QPainter, symbol: Symbol) -> None:
        most_exact = _MOST_EXACT_DOTS if symbol.size > _SMALL_DOT else 8
        if len(self.pixels) > most_exact and is_raster(painter):
            stamp = _stamp(symbol, painter.device().devicePixelRatioF())
            corners = self.pixels - stamp.deviceIndependentSize().width() / 2
            for corner in polygon(corners).toList():
                painter.drawImage(corner, stamp)
            return
        for x, y in self.pixels.tolist():
            painter.translate(x, y)
            symbol.paint(painter)
            painter.translate(-x, -y)


@dataclass(eq=False)
class Arrows(Mark):
    """`points` has shape (count, 2, 2): each tail and tip. One too short to see is left out."""

    screen: Screen
    points: Floats
    colour: str
    width: float
    outline: str = ""
    opacity: float = 1.0

    @property
    def is_faint(self) -> bool:
        return self.opacity < 1

    @cached_property
    @np.errstate(all="ignore")
    def _outlines(self) -> Floats:
        tails, tips = self.screen.to_pixels(self.points).transpose(1, 0, 2)
        lengths = np.hypot(*(tips - tails).T)[:, None]
        along = (tips - tails) / lengths
        tips = tails + along * np.minimum(lengths, 2 * self.screen.size.sum())
        across, head = along[:, ::-1] * [1, -1], np.minimum(2 + 4.2 * self.width, 0.6 * lengths)
        necks, shaft, barb = tips - along * head, across * self.width / 2, across * head * 0.45
        corners = [tails + shaft, necks + shaft, necks + barb, tips]
        corners += [necks - barb, necks - shaft, tails - shaft]
        return np.asarray(np.stack(corners, axis=1)[lengths[:, 0] > 3])

    @cached_property
    def footprint(self) -> Floats:
        return evenly_spaced(with_gaps(self._outlines), 5)

    def paint(self, painter: QPainter) -> None:
        shapes = [polygon(outline) for outline in self._outlines]
        painter.setBrush(brush(self.colour, self.opacity))
        if edge := self.glow or self.outline:
            painter.setPen(pen(edge, 9 if self.glow else 2 * OUTLINE))
            for shape in shapes:
                painter.drawPolygon(shape)
        painter.setPen(Qt.PenStyle.NoPen)
        for shape in shapes:
            painter.drawPolygon(shape)


@dataclass(eq=False)
class Area(Mark):
    """What closed rings enclose, less any holes. With no `edge`, its rim is left for a line."""

    screen: Screen
    rings: Sequence[Floats]
    colour: str
    opacity: float = 1.0
    edge: str = ""

    def paint(self, painter: QPainter) -> None:
        path = QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for ring in self.rings:
            path.addPolygon(polygon(self.screen.to_pixels(ring)))
            path.closeSubpath()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_raster(painter))
        painter.fillPath(path, brush(self.glow or self.colour, 0.5 if self.glow else self.opacity))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.edge:
            painter.strokePath(path, pen(self.edge, 1, opacity=0.6))


@dataclass(eq=False)
class Blocks(Mark):
    """Rectangles, as rows of (left, top, width, height) in pixels."""

    rects: Floats
    colour: str
    radius: float = 0
    edge: str = ""

    def paint(self, painter: QPainter) -> None:
        edge = pen(self.glow, 4) if self.glow else pen(self.edge, 1.4) if self.edge else None
        painter.setPen(edge or Qt.PenStyle.NoPen)
        painter.setBrush(brush(self.colour))
        for rect in self.rects.tolist():
            painter.drawRoundedRect(QRectF(*rect), self.radius, self.radius)


@dataclass(eq=False)
class Picture(Mark):
    """An image stretched over a rectangle."""

    image: QImage
    rect: QRectF
    smooth: bool = False

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth)
        painter.drawImage(self.rect, self.image)
