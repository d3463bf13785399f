"""How many rows of each class were taken for each."""

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.classifiers.accuracy import percent
from descent_lab.gui.plots.classifiers.tally import Count, TallyPlot
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.legend import class_key, class_name
from descent_lab.gui.plots.drawing.marks import Blocks
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.theme import CLASS_SHAPES, CONTROL, SEMIBOLD, TICK, mix

_LARGEST_CELL = (120, 56)
_SHADES = 6


class ConfusionPlot(TallyPlot):
    """A table for the training rows, and one for those that are held out."""

    has_readout = True

    def describe(self, snapshot: Snapshot) -> None:
        two, threshold = len(snapshot.fit.data.classes) == 2, snapshot.view.threshold
        self.name("Confusion table", f"threshold {threshold:g}" if two else "", Axis(), Axis())

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, counts, classes = self.theme, self.count(snapshot), snapshot.fit.data.classes
        line, count, readout = theme.pixels(21), len(classes), None
        high = np.clip((self.height() - 3 * line - 8) / count, 1, theme.pixels(_LARGEST_CELL[1]))
        names = [class_name(label) for label in classes]
        keys = [class_key(at, name, theme, 0.2 * self.width()) for at, name in enumerate(names)]
        named = high >= 0.75 * line
        left = 20 + max([words("actual", theme).width, *(key.width for key in keys if named)])
        room = (self.width() - left) / len(counts)
        cell = np.array([np.clip((room - 12) / count, 1, theme.pixels(_LARGEST_CELL[0])), high])
        room, top = min(room, count * cell[0] + 28), 3 * line + 2
        # In the middle of whatever room is left over.
        margin = 8 + max(self.width() - left - len(counts) * room, 0) // 2
        left, top = left + margin - 8, top + (self.height() - top - count * high) // 3
        canvas.write("actual", words("actual", theme), margin, top - 0.3 * line)
        for index, key in enumerate(keys):
            y = top + (index + 0.5) * high
            if named:
                canvas.write(f"actual {index}", key, margin, y + 0.36 * TICK * theme.zoom)
            else:
                self._draw_symbol(canvas, f"actual {index}", index, (left - 10, y), high)
        for place, each in enumerate(counts):
            rect = QRectF(left + place * room, top, *(cell * count))
            self._draw_heading(canvas, each, rect, names)
            self._draw_table(canvas, each, rect)
            if self.pointer is not None and rect.contains(*self.pointer):
                at = ((self.pointer - (rect.left(), top)) // cell).clip(0, count - 1).astype(int)
                readout = f"{each.table[at[1], at[0]]:,} of {names[at[1]]} taken for {names[at[0]]}"
        if readout and self.pointer is not None:
            spot = canvas.screen.to_points(self.pointer)
            canvas.tooltip("readout", spot, canvas.words(readout, theme.text))
        tables = (f"{each.name} {each.table.tolist()}" for each in counts)
        self.setAccessibleDescription(", ".join(tables))

    def _draw_symbol(
        self, canvas: Canvas, name: str, index: int, spot: tuple[float, float], room: float
    ) -> None:
        place, ink = canvas.screen.to_points(np.array(spot)), self.theme.class_ink(index)
        canvas.dots(name, place, ink, min(0.7 * room, 11), CLASS_SHAPES[index], outlined=False)

    def _draw_heading(self, canvas: Canvas, count: Count, rect: QRectF, names: list[str]) -> None:
        theme, line, wide = self.theme, self.theme.pixels(21), rect.width() / len(names)
        right, rows, middle = int(count.table.trace()), int(count.table.sum()), rect.center().x()
        colour = theme.loss if count.name == "training" else theme.text
        title = f"{count.name}, {'a sample' if count.is_sample else percent(right, rows)}"
        heading = words(title, theme, colour, SEMIBOLD, room=rect.width() + 10)
        canvas.write(count.name, heading, middle, rect.top() - 2.3 * line, 0.5)
        said = words("predicted", theme)
        canvas.write(f"{count.name} predicted", said, middle, rect.top() - 1.3 * line, 0.5)
        keys = [class_key(index, name, theme) for index, name in enumerate(names)]
        for index, key in enumerate(keys):
            name, x = f"{count.name} predicted {index}", rect.left() + (index + 0.5) * wide
            if all(each.width <= wide - 2 for each in keys):
                canvas.write(name, key, x, rect.top() - 0.3 * line, 0.5)
            else:
                self._draw_symbol(canvas, name, index, (x, rect.top() - 0.5 * line), wide)

    def _draw_table(self, canvas: Canvas, count: Count, rect: QRectF) -> None:
        """A cell is shaded by its share of its class's rows."""
        theme, table = self.theme, count.table
        cell = np.array([rect.width(), rect.height()]) / len(table)
        gap = 3 if cell.min() > 20 else 1
        shades = np.ceil(_SHADES * table / np.maximum(table.sum(axis=1, keepdims=True), 1))
        shades = np.where(np.eye(len(table)), shades, -shades)
        for shade in np.unique(shades).tolist():
            corners = np.argwhere(shades == shade)[:, ::-1] * cell + (rect.left(), rect.top())
            rects = np.hstack([corners, np.tile(cell - gap, (len(corners), 1))]).round()
            ink, share = theme.loss if shade > 0 else theme.wrong, 0.1 + 0.22 * abs(shade) / _SHADES
            colour = mix(theme.card, ink, share) if shade else mix(theme.card, theme.hairline, 0.3)
            canvas.add(f"{count.name} shade {shade}", Blocks(rects, colour, 2 * gap - 1))
        size = min(CONTROL + 3, int(0.8 * cell[1] / theme.zoom))
        while size >= 10 and words(f"{table.max():,}", theme, size=size).width > cell[0] - 4:
            size -= 1
        cells = np.argwhere(table >= (len(table) > 5)).tolist() if size >= 10 else []
        for actual, predicted in cells:
            rows = int(table[actual, predicted])
            ink = (
                theme.secondary if not rows else theme.text if actual == predicted else theme.wrong
            )
            x, y = (np.array([predicted, actual]) + 0.5) * cell - gap / 2
            box, name = words(f"{rows:,}", theme, ink, SEMIBOLD, size), (actual, predicted)
            baseline = rect.top() + y + 0.36 * size * theme.zoom
            canvas.write(f"{count.name} {name}", box, rect.left() + x, baseline, 0.5)
