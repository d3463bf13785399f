"""Icons, drawn so that they are sharp at any size and in any colour."""

from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

# On a 16 × 16 grid, with parts separated by semicolons. "line" and "fill" take x y pairs, "dot"
# takes a centre and a radius, and "arc" takes those, a first angle and a sweep.
_ICONS = {
    "reset": "arc 8.3 8.3 5.9 150 -305; line 2.3 1.8 2.3 5.9 6.4 5.9",
    "back": "line 2.5 2.5 2.5 13.5; fill 13.5 3 13.5 13 6 8",
    "step": "line 13.5 2.5 13.5 13.5; fill 2.5 3 2.5 13 10 8",
    "run": "fill 3.5 2.5 3.5 13.5 13.5 8",
    "pause": "fill 3.5 3 5.8 3 5.8 13 3.5 13; fill 10.2 3 12.5 3 12.5 13 10.2 13",
    "into": "line 8 1.5 8 9; line 4.3 5.8 8 9.5 11.7 5.8; dot 8 13.7 1.9",
    "end": "fill 1 4 1 12 5.8 8; fill 7.2 4 7.2 12 12 8; line 14.5 3 14.5 13",
    "open": "line 1.5 3 6 3 7.7 5 14.5 5 14.5 13.5 1.5 13.5 1.5 3",
    "pin": "line 4.8 1.8 11.2 1.8; line 6 2 6 6.5 3.5 10 12.5 10 10 6.5 10 2; line 8 10 8 15",
    "down": "line 4 6.3 8 10.3 12 6.3",
    "up": "line 4 9.7 8 5.7 12 9.7",
    "left": "line 9.7 4 5.7 8 9.7 12",
    "right": "line 6.3 4 10.3 8 6.3 12",
    "more": "dot 2.8 8 1.5; dot 8 8 1.5; dot 13.2 8 1.5",
    "close": "line 4 4 12 12; line 12 4 4 12",
    "enlarge": "line 9.5 2 14 2 14 6.5; line 14 2 10 6; line 6.5 14 2 14 2 9.5; line 2 14 6 10",
    "tick": "line 4 8.4 6.8 11.2 12 5",
    "alert": "line 8 3.6 8 8.8; dot 8 12 1.3",
    "rename": "line 2 14 2.8 10.5 11 2.3 13.7 5 5.5 13.2 2 14",
    "remove": "line 2 4 14 4; line 6 1.5 10 1.5; line 3.7 4 4.4 14.3 11.6 14.3 12.3 4",
    "return": "line 5.5 2.5 2 6 5.5 9.5; line 2 6 10 6; arc 10 10 4 90 -180; line 10 14 6 14",
}


@cache
def _paths(name: str) -> tuple[QPainterPath, QPainterPath]:
    """What is stroked, and what is filled."""
    stroked, filled = QPainterPath(), QPainterPath()
    for part in _ICONS[name].split(";"):
        kind, *words = part.split()
        numbers = [float(word) for word in words]
        if kind == "dot":
            filled.addEllipse(QPointF(*numbers[:2]), numbers[2], numbers[2])
        elif kind == "arc":
            x, y, radius, first, sweep = numbers
            box = QRectF(x - radius, y - radius, 2 * radius, 2 * radius)
            stroked.arcMoveTo(box, first)
            stroked.arcTo(box, first, sweep)
        else:
            points = list(map(QPointF, numbers[::2], numbers[1::2]))
            stroked.addPolygon(QPolygonF(points + points[:1] if kind == "fill" else points))
            if kind == "fill":
                filled.addPolygon(QPolygonF(points))
    return stroked, filled


def draw_icon(painter: QPainter, name: str, box: QRectF, colour: str) -> None:
    stroked, filled = _paths(name)
    pen = QPen(QColor(colour), 1.7, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(box.topLeft())
    painter.scale(box.width() / 16, box.height() / 16)
    painter.fillPath(filled, QColor(colour))
    painter.strokePath(stroked, pen)
    painter.restore()
