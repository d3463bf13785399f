"""A regression on labels of 0 and 1, read as a classifier."""

from functools import lru_cache

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE, BELOW
from descent_lab.gui.plots.fits.rows_plot import dot_size, parts_of, some_rows
from descent_lab.gui.theme import CLASS_SHAPES

_MOST_DOTS = 300


@lru_cache(maxsize=1)
def has_two_labels(data: Dataset) -> bool:
    return all(((part.y == 0) | (part.y == 1)).all() for part in parts_of(data))


def is_read_as_classes(snapshot: Snapshot) -> bool:
    return snapshot.view.as_classes and has_two_labels(snapshot.fit.data)


def draw_regions(canvas: Canvas, snapshot: Snapshot) -> None:
    """Each stretch of x takes the tint of the class that the threshold gives it."""
    theme, screen, threshold = canvas.theme, canvas.screen, snapshot.view.threshold
    x = np.linspace(screen.low[0], screen.high[0], 400)
    margins = snapshot.fit.predict(x[:, None], snapshot.trail.points[-1]) - threshold
    classes = np.where(np.isfinite(margins), margins >= 0, -1)
    changes = np.flatnonzero(np.diff(classes))
    shares = np.nan_to_num(margins[changes] / (margins[changes] - margins[changes + 1]))
    edges = [x[0], *(x[changes] + shares * (x[1] - x[0])), x[-1]]
    low, high = screen.heights(0)
    for index, chosen in enumerate(classes[[0, *(changes + 1)]].tolist()):
        left, right = edges[index : index + 2]
        if chosen >= 0:
            canvas.strip(f"region {index}", left, right, theme.class_tint(chosen), 0.55)
            text = canvas.words(f"predicts {chosen}", theme.class_ink(chosen))
            # Wide enough that the label stays inside, on whichever side of its place it goes.
            if right - left > 2 * (text.width + 6) * screen.per_pixel[0]:
                for y in (low, high, threshold):
                    place = (left + right) / 2, y
                    canvas.label(f"region label {index}", place, text, ABOVE, 5, clear=True)
    canvas.rule("threshold", 1, threshold, theme.text)
    text = canvas.words(f"threshold {threshold:g}", theme.text)
    for x_end in (screen.high[0], screen.low[0]):
        canvas.label("threshold label", (x_end, threshold), text, BELOW, 4)


def _places(data: Dataset) -> Floats:
    rows = some_rows(len(data.y), _MOST_DOTS)
    return np.column_stack([data.x[rows, 0], data.y[rows]])


def _are_wrong(snapshot: Snapshot, places: Floats, point: Floats) -> np.ndarray:
    chosen = snapshot.fit.predict(places[:, :1], point) >= snapshot.view.threshold
    return np.asarray(chosen != places[:, 1])


def draw_classes(canvas: Canvas, snapshot: Snapshot) -> None:
    theme, data, size = canvas.theme, snapshot.fit.data, dot_size(snapshot.fit.rows)
    places = _places(data)
    wrong = _are_wrong(snapshot, places, snapshot.trail.points[-1])
    canvas.dots("mistakes", places[wrong], theme.wrong, size + 10, hollow=True)
    for part in parts_of(data):
        places, held_out = _places(part), part is not data
        for index in (0, 1):
            name, ink = f"{'held out' if held_out else 'class'} {index}", theme.class_ink(index)
            own = places[places[:, 1] == index]
            canvas.dots(name, own, ink, size, CLASS_SHAPES[index], hollow=held_out)
    _draw_tally(canvas, snapshot)


def _draw_tally(canvas: Canvas, snapshot: Snapshot) -> None:
    wrong = _are_wrong(snapshot, _places(snapshot.fit.data), snapshot.point)
    sample = " sampled rows" if len(wrong) < snapshot.fit.rows else ""
    text = canvas.words(f"{(~wrong).sum()} of {len(wrong)}{sample} right", canvas.theme.text)
    for x in (canvas.screen.high[0], canvas.screen.low[0]):
        canvas.label("tally", (x, snapshot.view.threshold), text, ABOVE, 4, chip=True)
