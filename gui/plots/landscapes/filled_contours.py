"""Draws a loss map's backdrop: the bands, their labelled edges, and the gradient field."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import Room
from descent_lab.gui.plots.drawing.polylines import evenly_spaced, joined_up
from descent_lab.gui.plots.drawing.text import Text, number, rounded
from descent_lab.gui.plots.landscapes.bands import Band
from descent_lab.gui.plots.landscapes.loss_slice import Slice
from descent_lab.gui.plots.landscapes.ramp import band_colours
from descent_lab.gui.theme import SEMIBOLD, mix

_FIELD_PIXELS = 34


def draw_bands(canvas: Canvas, bands: list[Band], keep_clear: list[Floats] | None) -> None:
    """`keep_clear` are pixels that the labels avoid. With None, there are no labels."""
    theme, screen = canvas.theme, canvas.screen
    levels = [band for band in bands if band.loss < np.inf]
    colours = band_colours(theme, np.array([band.loss for band in levels]))
    if len(levels) == len(bands):
        canvas.strip(f"band {len(bands)}", screen.low[0], screen.high[0], colours[-1])
    for index in reversed(range(len(bands))):
        canvas.area(f"band {index}", bands[index].outlines, colours[index])
    pixels = [screen.to_pixels(joined_up(band.outlines)) for band in levels]
    labels = [] if keep_clear is None else _labels(canvas, levels, colours, pixels, keep_clear)
    holes = np.array([text.rect.adjusted(-2, -1, 2, 1).getCoords() for text in labels])
    for index, edge in enumerate(pixels):
        towards, share = (theme.text, 0.34) if theme.is_dark else (theme.loss, 0.56)
        ink = mix(colours[index], towards, share)
        shown = screen.to_points(_outside(edge, holes.reshape(-1, 2, 2)))
        canvas.line(f"contour {index}", shown, ink, 1 / theme.boldness)
    for index, text in enumerate(labels):
        canvas.spare[f"level {index}"] = text


def _labels(
    canvas: Canvas,
    bands: list[Band],
    colours: list[str],
    edges: list[Floats],
    keep_clear: list[Floats],
) -> list[Text]:
    """One for each contour that has room, each near the one before so that they read as a scale."""
    theme, screen, labels = canvas.theme, canvas.screen, []
    along = [evenly_spaced(edge, 7, 400) for edge in edges]
    along = [spots[screen.inside(screen.to_points(spots))] for spots in along]
    taken = [mark.rect for mark in canvas.marks.values() if isinstance(mark, Text)]
    room = Room(screen.rect.adjusted(4, 4, -4, -4), keep_clear, taken)
    # Begin on the side that the paths leave free.
    busy = np.vstack([screen.middle, *keep_clear])
    away = screen.middle - np.nanmean(busy, axis=0) + (0, 30)
    near = screen.middle + away / max(np.hypot(*away), 1) * screen.size / 2.5
    for index in reversed(range(len(bands))):
        ink = theme.ink_on(mix(colours[index], colours[index + 1], 0.5))
        box = number(rounded(bands[index].loss, 15), theme, ink, SEMIBOLD)
        half = np.array([box.width / 2 + 2, box.height / 2])
        spots = along[index][:: len(along[index]) // 48 + 1]
        if len(along[index]) * 7 < 4 * box.width:
            continue
        others = joined_up([*along[max(index - 1, 0) : index], *along[index + 1 : index + 2]])
        crossed = Room(screen.rect, [others], []).covered(spots, half - 2)
        crowding = np.minimum(room.covered(spots, half + np.array([50, 30])), 20)  # by their labels
        penalties = np.hypot(*(spots - near).T) / 70 + crossed + crowding / 6
        penalties[crossed * 7 > box.width + 7] = np.inf  # it could be taken for a neighbour's
        if found := room.best_of(spots, half, penalties):
            labels.append(Text(box, found[1]))
            room.take(found[1].adjusted(-5, -3, 5, 3))
            near = spots[found[0]]
    return labels


def _outside(edge: Floats, holes: Floats) -> Floats:
    """A polyline, less what lies in these rectangles, each of rows (low, high)."""
    if not len(holes):
        return edge
    starts, ends = edge[:-1], edge[1:]
    low, high = np.minimum(starts, ends).T, np.maximum(starts, ends).T
    (left, top), (right, bottom) = holes.transpose(1, 2, 0)[..., None]
    near = (low[0] < right) & (high[0] > left) & (low[1] < bottom) & (high[1] > top)
    hole, stroke = np.nonzero(near)
    starts, ways = starts[stroke, None], (ends - starts)[stroke, None]
    limits = (holes[hole] - starts) / ways
    enter = np.maximum(limits.min(axis=1).max(axis=1), 0)
    leave = np.minimum(limits.max(axis=1).min(axis=1), 1)
    order = np.lexsort((enter, stroke))
    order = order[enter[order] < leave[order]]
    shares = np.column_stack([enter, np.full(len(enter), np.nan), leave])
    cuts = (starts + shares[..., None] * ways)[order]
    cuts[:, 0][enter[order] == 0] = cuts[:, 2][leave[order] == 1] = np.nan
    edge = edge.copy()
    edge[stroke[order][enter[order] == 0]] = np.nan  # the corners inside a hole
    edge[stroke[order][leave[order] == 1] + 1] = np.nan
    return np.insert(edge, np.repeat(stroke[order] + 1, 3), cuts.reshape(-1, 2), axis=0)


def draw_gradient_field(canvas: Canvas, plane: Slice) -> None:
    """Arrows that point downhill, longer where it is steeper."""
    screen = canvas.screen
    counts = np.clip(screen.size // (_FIELD_PIXELS * canvas.theme.boldness), 1, 24)
    shares = np.meshgrid(*((np.arange(count) + 0.5) / count for count in counts))
    places = screen.low + np.stack(shares, axis=-1).reshape(-1, 2) * (screen.high - screen.low)
    slopes = np.column_stack(
        [
            (plane.losses(places + nudge) - plane.losses(places - nudge)) / nudge.sum()
            for nudge in np.diag(screen.per_pixel / 4)
        ]
    )
    ranks = np.hypot(*slopes.T).argsort().argsort() / len(places)
    half = (screen.towards(places, -slopes, 1) - places) * (5 + 6 * ranks[:, None])
    ends = np.stack([places - half, places + half], axis=1)
    canvas.arrows("field", ends, canvas.theme.gradient, 1.1, opacity=0.6)
