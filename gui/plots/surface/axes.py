"""The three axes round the surface, which move to the near side as it turns."""

from collections.abc import Sequence
from itertools import combinations, count

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.engine.base.types import Floats
from descent_lab.gui.maths.box import Box
from descent_lab.gui.plots.drawing.axis import Axis, numerals, ticks
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.polylines import with_gaps
from descent_lab.gui.plots.drawing.text import Text, number
from descent_lab.gui.plots.landscapes.ramp import roundest
from descent_lab.gui.plots.surface.camera import CORNERS, Camera
from descent_lab.gui.plots.surface.heights import HeightField, LossAxis
from descent_lab.gui.theme import TICK, Theme

_TICK_PIXELS, _GAP = 5, 4
_UP, _LEFT = np.array([0.0, -1.0]), np.array([-1.0, 0.0])


def loss_ticks(axis: LossAxis, spacing: float) -> list[tuple[float, str]]:
    """Round losses, as heights at least `spacing` apart, with their text."""

    def between(low: float, high: float) -> tuple[float, float]:
        return float(axis.losses(np.array(low))), float(axis.losses(np.array(high)))

    # A minimum of 0 deserves its tick, though no sample quite reaches it.
    if not axis.is_log:
        found = ticks(*between(-0.02, 1.01), "plain", 1 / spacing)
    else:
        found, span = [], (-0.02, 0.5 * spacing)
        while span[0] < 1.01:
            low, high = between(span[0], min(span[1], 1.02))
            loss = roundest(low, high)
            found.append((loss, numerals([loss], (high - low) / 10 or abs(loss) or 1)[0]))
            height = float(np.fmax(axis.heights(np.array(loss)), span[0]))
            span = height + spacing, height + 1.6 * spacing
    return [(float(axis.heights(np.array(loss))), text) for loss, text in found]


def _beside(spot: Floats, way: Floats, box: Box, gap: float) -> QRectF:
    """Where a box goes, to be `gap` clear of a line through `spot` that faces `way`."""
    size = np.array([box.width, box.height])
    return QRectF(*(spot + way * (gap + np.abs(way) @ size / 2) - size / 2), *size)


def _apart(rects: Sequence[QRectF]) -> bool:
    return not any(a.adjusted(-8, -2, 8, 2).intersects(b) for a, b in combinations(rects, 2))


class SurfaceAxes:
    """Lines and labels, in pixels."""

    def __init__(
        self, field: HeightField, camera: Camera, axes: Sequence[Axis], theme: Theme
    ) -> None:
        """`axes` are those of x, y and the loss."""
        self._field, self._camera, self._theme = field, camera, theme
        self._line = TICK * theme.zoom
        outside = 1 + 0.8 / (camera.scale[1] * max(camera.tilt[0], 0.4))  # or the floor covers it
        corners = camera.project(CORNERS * [outside, outside, 1])
        self._strokes = [*np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)]
        self.labels: dict[str, Text] = {}
        self.post = CORNERS[corners[:, 0].argmin(), :2]  # where the loss axis stands
        self._add_loss_axis(axes[2])
        for side in (0, 1):
            self._add_floor_axis(side, axes[side])

    def _add_loss_axis(self, axis: Axis) -> None:
        foot, bottom, top = (
            self._camera.project(np.append(self.post, z)) for z in (CORNERS[0, 2], 0, 1)
        )
        self._strokes.append(np.array([foot, top]))
        length = bottom[1] - top[1]
        for height, text in loss_ticks(self._field.axis, max(1.25 * self._line / length, 0.13)):
            spot = bottom + height * (top - bottom)
            box = number(text, self._theme)
            self._add_tick(f"loss {text}", spot, _LEFT, Text(box, self._clear_of(spot, _LEFT, box)))
        title = axis.title(self._theme, 200)
        rect = _beside(top, _UP, title, 0.7 * self._line)
        rect.moveRight(top[0] + 0.4 * self._line)
        self.labels["loss title"] = Text(title, rect)

    def _clear_of(self, spot: Floats, way: Floats, box: Box) -> QRectF:
        return _beside(spot, way, box, _TICK_PIXELS + _GAP)

    def _add_tick(self, name: str, spot: Floats, way: Floats, label: Text) -> None:
        self._strokes.append(np.array([spot, spot + way * _TICK_PIXELS]))
        if not any(label.rect.intersects(other.rect) for other in self.labels.values()):
            self.labels[name] = label

    def _add_floor_axis(self, side: int, axis: Axis) -> None:
        camera, theme, other = self._camera, self._theme, 1 - side
        ends = np.tile(CORNERS[0], (2, 1))
        ends[:, side], ends[:, other] = (-1, 1), np.copysign(1, camera.matrix[other, 1])
        first, last = camera.project(ends)
        length = float(np.hypot(*(last - first)))
        way = (last - first)[::-1] * [1, -1] / length
        way *= np.copysign(1, way @ camera.matrix[other] * ends[0, other])
        low, high = self._field.box[:, side].tolist()
        for attempt in count():
            most = min(max(length / (2.6 * self._line), 3), 7) / 1.3**attempt
            found = ticks(low, high, "plain", most)
            spots = [first + (last - first) * (at - low) / (high - low) for at, _ in found]
            boxes = [number(text, theme) for _, text in found]
            rects = [self._clear_of(spot, way, box) for spot, box in zip(spots, boxes, strict=True)]
            if _apart(rects):
                break
        for (_, text), spot, box, rect in zip(found, spots, boxes, rects, strict=True):
            self._add_tick(f"{'xy'[side]} {text}", spot, way, Text(box, rect))
        depth = max((np.abs(way) @ (box.width, box.height) for box in boxes), default=0)
        # Beside a steep edge in a small pane, words would take room from the surface.
        brief = (
            abs(way[0]) > 0.3 and camera.scale[0] * camera.tilt[0] < 11 * abs(way[0]) * self._line
        )
        title = (axis._replace(name="") if brief else axis).title(theme, 11 * self._line)
        rect = _beside((first + last) / 2, way, title, _TICK_PIXELS + 1.5 * _GAP + depth)
        self.labels[f"{'xy'[side]} title"] = Text(title, rect)

    @property
    def extent(self) -> Floats:
        """The box round the labels, as rows (left, top), (right, bottom)."""
        whole = QRectF()
        for label in self.labels.values():
            whole |= label.rect
        return np.array([[whole.left(), whole.top()], [whole.right(), whole.bottom()]])

    def draw_lines(self, canvas: Canvas) -> None:
        points = canvas.screen.to_points(with_gaps(np.array(self._strokes)))
        canvas.line("axes", points, self._theme.border, 1)

    def draw_labels(self, canvas: Canvas) -> None:
        for name, label in self.labels.items():
            if canvas.screen.rect.contains(label.rect):
                canvas.add(name, label)
