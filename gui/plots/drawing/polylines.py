"""Geometry that keeps lines cheap. A polyline is rows of pixels, with a row of NaN for each gap."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from PySide6.QtGui import QPolygonF
from shiboken6 import VoidPtr

from descent_lab.engine.base.types import Floats
from descent_lab.gui.plots.drawing.screen import UNPLACEABLE

_GAP = np.full((1, 2), np.nan)


def polygon(pixels: Floats) -> QPolygonF:
    """Filled through its memory, since making a QPointF for each corner would cost a frame."""
    made = QPolygonF()
    if len(pixels):
        made.resize(len(pixels))
        memory: Any = VoidPtr(made.data(), 16 * len(pixels), True)  # type: ignore[call-arg, arg-type]
        np.frombuffer(memory)[:] = pixels.ravel()
    return made


def with_gaps(pieces: Floats) -> Floats:
    """Lines of shape (count, length, 2) as one polyline."""
    return np.concatenate([pieces, np.full((len(pieces), 1, 2), np.nan)], axis=1).reshape(-1, 2)


def joined_up(lines: Iterable[Floats]) -> Floats:
    """Lines of any lengths as one polyline."""
    return np.concatenate([_GAP, *(part for line in lines for part in (line, _GAP))])


def unbroken(pixels: Floats) -> list[Floats]:
    """The stretches between the gaps."""
    known = np.concatenate([[False], np.isfinite(pixels[:, 0] + pixels[:, 1]), [False]])
    ends = np.flatnonzero(known[1:] != known[:-1]).reshape(-1, 2)
    return [pixels[first:last] for first, last in ends.tolist() if last - first > 1]


def evenly_spaced(pixels: Floats, spacing: float, most: int = 3000) -> Floats:
    """Points along a polyline, this far apart unless that would be too many."""
    if len(pixels) < 2:
        return pixels
    lengths = np.hypot(*(pixels[1:] - pixels[:-1]).T)
    lengths[~np.isfinite(lengths)] = spacing
    along = np.concatenate([[0], np.cumsum(lengths)])
    at = np.linspace(0, along[-1], min(int(along[-1] / spacing) + 2, most))
    return np.column_stack([np.interp(at, along, part) for part in pixels.T])


def _distinct(pixels: Floats) -> Floats:
    """Without the points that land on the same spot as the one before."""
    cells = np.floor(pixels / 2)
    kept = np.ones(len(pixels), dtype=bool)
    kept[1:-1] = (cells[1:-1, 0] != cells[:-2, 0]) | (cells[1:-1, 1] != cells[:-2, 1])
    return pixels[kept]


def _straightened(pixels: Floats) -> Floats:
    """Without every other point of a stretch that is straight to the eye, a few times over."""
    for _ in range(4):
        if len(pixels) < 90:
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


def ink(strokes: Floats) -> float:
    """Roughly the work of drawing these offsets, as pixels of line."""
    return float(np.nansum(np.abs(strokes))) + 8 * len(strokes)


@np.errstate(all="ignore")
def cropped(starts: Floats, ends: Floats, half: Floats) -> Floats:
    """The parts of strokes that lie within ±half, as pairs. Qt is slow and wrong with far ones."""
    way = ends - starts
    limits = np.array([(-half - starts) / way, (half - starts) / way])
    enter = np.maximum(np.nanmax(limits.min(axis=0), axis=1, initial=0), 0)
    leave = np.minimum(np.nanmin(limits.max(axis=0), axis=1, initial=1), 1)
    nearest = np.minimum(np.abs(starts).max(axis=1), np.abs(ends).max(axis=1))
    kept = (enter <= leave) & (nearest < UNPLACEABLE / 2)
    shares = np.column_stack([enter, leave])[kept]
    return np.asarray((starts[kept, None] + shares[..., None] * way[kept, None]).reshape(-1, 2))
