"""A piece of typeset maths: its size, its ink, and the pieces inside it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath

Placed = tuple[float, float, "Box"]  # to the right, and down from the baseline


@dataclass(slots=True, eq=False)
class Box:
    """Measured in pixels from the left end of its baseline. Boxes are shared: never change one."""

    width: float
    ascent: float = 0.0
    descent: float = 0.0
    children: Sequence[Placed] = ()
    text: str = ""
    font: QFont | None = None
    shape: QPainterPath | None = None
    is_rule: bool = False  # solid, like a fraction's bar
    colour: QColor | None = None  # or else that of the box around it
    quantity: str = ""

    @property
    def height(self) -> float:
        return self.ascent + self.descent

    def paint(self, painter: QPainter, x: float, baseline: float, bottom: float = math.inf) -> None:
        """With a `bottom`, what lies below it or above 0 is skipped."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        # On whole pixels, digits share a baseline and bars are sharp.
        scale = painter.device().devicePixelRatioF()
        font, pen, top = None, None, 0 if bottom < math.inf else -math.inf
        stack = [(x, baseline, self, painter.pen().color())]
        while stack:
            x, y, box, colour = stack.pop()
            if y - box.ascent > bottom + 4 or y + box.descent < top - 4:
                continue
            if box.colour is not None:
                colour = box.colour
            if box.font is not None:
                if box.font is not font:
                    painter.setFont(font := box.font)
                if colour is not pen:
                    painter.setPen(pen := colour)
                painter.drawText(QPointF(x, round(y * scale) / scale), box.text)
            elif box.is_rule:
                edge, thickness = round((y - box.ascent) * scale), max(1, round(box.height * scale))
                painter.fillRect(QRectF(x, edge / scale, box.width, thickness / scale), colour)
            elif box.shape is not None:
                painter.fillPath(box.shape.translated(x, y), colour)
            else:
                stack += [(x + dx, y + dy, child, colour) for dx, dy, child in box.children[::-1]]
        painter.restore()

    def paint_in(
        self,
        painter: QPainter,
        area: QRectF,
        align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignCenter,
    ) -> None:
        self.paint(painter, *self.origin_in(area, align))

    def origin_in(self, area: QRectF, align: Qt.AlignmentFlag) -> tuple[float, float]:
        flag = Qt.AlignmentFlag
        across = 1 if align & flag.AlignRight else 0.5 if align & flag.AlignHCenter else 0
        down = 0 if align & flag.AlignTop else 1 if align & flag.AlignBottom else 0.5
        return (
            area.left() + across * (area.width() - self.width),
            area.top() + down * (area.height() - self.height) + self.ascent,
        )

    def regions(self, x: float = 0, baseline: float = 0) -> Iterator[tuple[str, QRectF]]:
        """Where each quantity is written."""
        if self.quantity:
            yield self.quantity, QRectF(x, baseline - self.ascent, self.width, self.height)
        else:
            for dx, dy, child in self.children:
                yield from child.regions(x + dx, baseline + dy)


def gathered(children: Sequence[Placed], width: float | None = None) -> Box:
    right = ascent = descent = 0.0
    for x, y, box in children:
        if x + box.width > right:
            right = x + box.width
        if box.ascent - y > ascent:
            ascent = box.ascent - y
        if box.descent + y > descent:
            descent = box.descent + y
    return Box(right if width is None else width, ascent, descent, children)


def beside(boxes: Iterable[Box]) -> Box:
    x, children = 0.0, []
    for box in boxes:
        children.append((x, 0.0, box))
        x += box.width
    return gathered(children, x)


def below(lines: Iterable[tuple[float, Box]], gap: float) -> Box:
    """Each line has its indent. The baseline is that of the first."""
    children: list[Placed] = []
    for indent, box in lines:
        y = children[-1][1] + children[-1][2].descent + gap + box.ascent if children else 0.0
        children.append((indent, y, box))
    return gathered(children)
