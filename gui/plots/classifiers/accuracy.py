"""The share of the rows that a classifier gets right."""

from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.maths.box import Box, below
from descent_lab.gui.plots.classifiers.tally import Count, TallyPlot
from descent_lab.gui.plots.drawing.axis import Axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.plots.fits.rows_plot import is_previewing
from descent_lab.gui.theme import MEDIUM, PADDING, SEMIBOLD

_SIZES = (34, 28, 22, 17)


def percent(right: int, rows: int) -> str:
    """Never rounded to all or none unless it is."""
    share = 100 * right / rows
    return "100%" if right == rows else f"{min(max(share, 0.1 * bool(right)), 99.9):.1f}%"


class AccuracyPlot(TallyPlot):
    """On the training rows, and on those that are held out."""

    least_width = 110

    def describe(self, snapshot: Snapshot) -> None:
        self.name("Accuracy", "", Axis(), Axis())

    def _figure(self, count: Count, size: float, room: float) -> Box:
        theme, right, rows = self.theme, int(count.table.trace()), int(count.table.sum())
        colour = theme.loss if count.name == "training" else theme.text
        texts = [f"{right:,} of {rows:,} right"]
        if count.is_sample:
            texts = ["in a sample", f"of {rows:,} rows"]
        elif words(texts[0], theme).width > room:
            texts = [f"{right:,} right", f"of {rows:,}"]
        lines = [
            words(count.name, theme, colour, SEMIBOLD),
            words(percent(right, rows), theme, colour, MEDIUM, size),
            *(words(text, theme) for text in texts),
        ]
        return below([(0, line) for line in lines], size / 7)

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        theme, counts, left = self.theme, self.count(snapshot), PADDING - 5
        notes = ["preview"] if is_previewing(snapshot) else []
        if snapshot.view.threshold != 0.5 and len(snapshot.fit.data.classes) == 2:
            notes.append(f"threshold {snapshot.view.threshold:g}")
        for size in _SIZES:
            parts = [self._figure(count, size, self.width() - left) for count in counts]
            parts += [words(note, theme, theme.accent) for note in notes]
            box = below([(0, part) for part in parts], 0.8 * size - 8)
            if box.height <= self.height() - 16 and box.width <= self.width() - left:
                break
        canvas.write("figures", box, left, box.ascent + min(size / 2.5, self.height() - box.height))
        spoken = (f"{c.name} {percent(c.table.trace(), c.table.sum())}" for c in counts)
        self.setAccessibleDescription(", ".join(spoken))
