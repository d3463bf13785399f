"""Keys to what a plot's symbols, lines and shades mean."""

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPainterPath, QPainterPathStroker

from descent_lab.engine.formulas.terms import letter
from descent_lab.gui.maths.box import Box, beside, gathered
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.marks import brush, pen, shape_path
from descent_lab.gui.plots.drawing.text import BESIDE_WORDS, words
from descent_lab.gui.theme import CLASS_SHAPES, PADDING, SEMIBOLD, Theme

_MIDDLE = 5  # pixels from the baseline to the middle of the letters
_MOST_LINES = 3


def _inked(path: QPainterPath, width: float, colour: str, theme: Theme) -> Box:
    middle = _MIDDLE * theme.zoom
    return Box(width, 2 * middle, 2, shape=path.translated(0, -middle), colour=QColor(colour))


def symbol_key(shape: str, colour: str, theme: Theme, hollow: bool = False) -> Box:
    size = 11 * theme.zoom
    path = shape_path(shape, size - hollow).translated(0.6 * size, shape == "triangle")
    if hollow:
        path = QPainterPathStroker(pen(colour, 1.6)).createStroke(path)
    return _inked(path, 1.2 * size + 5, colour, theme)


@lru_cache(maxsize=32)
def line_key(colour: str, width: float, dashed: bool, theme: Theme) -> Box:
    path, stroke = QPainterPath(QPointF(1, 0)), pen(colour, width * theme.boldness, dashed)
    path.lineTo(26, 0)
    stroker = QPainterPathStroker(stroke)
    return _inked(stroker.createStroke(path), 34, colour, theme)


def class_name(label: str) -> str:
    """A bare number would not read as a name."""
    return f"class {label}" if label.lstrip("-−").isdigit() else label


def class_key(index: int, name: str, theme: Theme, room: float = 1e6) -> Box:
    ink = theme.class_ink(index)
    text = words(name, theme, ink, SEMIBOLD, room=room)
    return beside([symbol_key(CLASS_SHAPES[index], ink, theme), text])


def _flow(boxes: Sequence[Box], width: float, line: int) -> list[QRectF]:
    """Their places side by side, on as many lines as they need."""
    x, y, rects = float(PADDING - 4), 0, []
    for box in boxes:
        if x + box.width > width - 14 and x > PADDING:
            x, y = PADDING - 4, y + line
        rects.append(QRectF(x, y, box.width, line))
        x += box.width + 14
    return rects


def _placed(boxes: Sequence[Box], rects: Sequence[QRectF]) -> tuple[Box, int]:
    pairs = zip(boxes, rects, strict=True)
    whole = gathered([(rect.x(), rect.y() + 0.73 * rect.height(), box) for box, rect in pairs])
    return whole, round(rects[-1].bottom()) if rects else 0


def flowed(boxes: Sequence[Box], width: float, theme: Theme) -> tuple[Box, int]:
    """As one box of several lines, and the height of those."""
    return _placed(boxes, _flow(boxes, width, theme.pixels(22)))


class ClassLegend:
    """Lines under a plot: each class, the held-out rows, and the scale of the shading."""

    def __init__(self, classes: Sequence[str], held_out: bool, width: int, theme: Theme) -> None:
        self._theme, self._two, self._line = theme, len(classes) == 2, theme.pixels(22)
        self._bar = theme.pixels(80)
        title = words("probability" if self._two else "lead in probability", theme)
        if self._two:
            title = beside([title, Box(5), typeset(letter("p"), theme, BESIDE_WORDS, theme.accent)])
        self._scale = beside([title, Box(10), words("0", theme), Box(self._bar + 12)])
        extras = [beside([self._scale, words("1", theme)])]
        if held_out:
            rings = (symbol_key(shape, theme.secondary, theme, True) for shape in CLASS_SHAPES[:2])
            extras.insert(0, beside([*rings, words("validation", theme)]))
        names = [class_name(label) if len(classes) <= 4 else label for label in classes]
        for room in (200, 110, 70, 44, 26):
            keys = [class_key(at, name, theme, room * theme.zoom) for at, name in enumerate(names)]
            rects = _flow([*keys, *extras], width, self._line)
            if rects[-1].bottom() <= _MOST_LINES * self._line:
                break
        last = rects[-1]
        last.moveLeft(max(last.x(), width - 14 - last.width()))
        self._box, height = _placed([*keys, *extras], rects)
        self.height = height + 8
        # From the legend's top left.
        self.keys = [rect.adjusted(-5, 0, 5, 0) for rect in rects[: len(classes)]]
        left, top = round(last.x() + self._scale.width - self._bar - 6), round(0.23 * self._line)
        self.scale = QRectF(left + 0.5, last.y() + top + 0.5, self._bar, self._line // 2)

    def paint(self, painter: QPainter, threshold: float, chosen: int | None) -> None:
        theme, scale = self._theme, self.scale
        if chosen is not None:
            painter.setPen(pen(theme.accent, 1.2))
            painter.setBrush(brush(theme.accent_tint))
            painter.drawRoundedRect(self.keys[chosen], 6, 6)
        self._box.paint(painter, 0, 0)
        shading = QLinearGradient(scale.topLeft(), scale.topRight())
        stops = [theme.class_tint(0), theme.card, theme.class_tint(1)]
        stops = stops if self._two else [theme.card, theme.border]
        for place, colour in enumerate(stops):
            shading.setColorAt(place / (len(stops) - 1), QColor(colour))
        painter.setPen(pen(theme.border, 1))
        painter.setBrush(shading)
        painter.drawRect(scale)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self._two:
            x = scale.left() + threshold * scale.width()
            painter.setPen(pen(theme.accent, 3))
            painter.drawLine(QPointF(x, scale.top() - 3), QPointF(x, scale.bottom() + 3))
