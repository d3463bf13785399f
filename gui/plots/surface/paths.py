"""Lays a run's path over the surface."""

import numpy as np

from descent_lab.engine.base.types import Bools, Floats
from descent_lab.gui.plots.surface.heights import HeightField, in_box

_PIECE = 0.02  # of a step, on a floor whose side is 2
_MOST_PIECES = 700
_FURTHEST = 1e12  # from further off, rounding hides where a step crosses the box


@np.errstate(all="ignore")
def draped(field: HeightField, steps: Floats, zoom: float = 1.0) -> Floats:
    """Places along a path, with NaN where it is out of the box. `steps` are places too.

    Each step is at its own loss. Between steps the path follows the surface, keeping whatever
    height it has above it: in a slice of many parameters, a run is seldom on the surface itself.
    """
    if len(steps) > 1:
        # Of steps too close together to tell apart, one will do.
        cells = np.floor(steps * (3 * zoom / _PIECE))
        steps = steps[np.concatenate([[True], (cells[1:-1] != cells[:-2]).any(axis=1), [True]])]
        floor = np.where(np.abs(steps[:, :2]) < _FURTHEST, steps[:, :2], np.nan)
        starts, ways = floor[:-1], np.diff(floor, axis=0)
        limits = np.array([-1 - starts, 1 - starts]) / ways
        enter = np.fmax(np.fmax(*limits.min(axis=0).T), 0)
        inside = np.fmax(np.fmin(np.fmin(*limits.max(axis=0).T), 1) - enter, 0)
        lengths = np.nan_to_num(inside * np.hypot(*ways.T), posinf=0)
        counts = np.ceil(lengths / max(_PIECE / zoom, lengths.sum() / _MOST_PIECES)).astype(int)
        # A step that is cut short by the box needs both of its ends.
        cut = inside < 1
        counts = np.maximum(counts, 1) + 2 * cut
        step = np.repeat(np.arange(len(counts)), counts)
        piece = np.arange(len(step)) - (np.cumsum(counts) - counts)[step]
        shares = enter[step] + inside[step] * piece / (counts - 2 * cut)[step]
        above = steps[:, 2] - field.on_surface(floor)[:, 2]
        above[~((np.abs(floor) <= 1).all(axis=1) & np.isfinite(above))] = 0
        places = field.on_surface(starts[step] + shares[:, None] * ways[step])
        places[:, 2] += above[step] + shares * np.diff(above)[step]
        places[(np.cumsum(counts) - 1)[cut]] = np.nan
        steps = np.vstack([places, steps[-1]])
    return np.where(in_box(steps)[:, None], steps, np.nan)


def stretches(pixels: Floats, chosen: Bools) -> Floats:
    """The strokes that are chosen, of those between each two pixels, with NaN for the gaps."""
    chosen, ends = np.append(chosen, False), np.append(False, chosen)
    wanted = chosen | ends
    last = np.flatnonzero((ends & ~chosen)[wanted])
    return np.asarray(np.insert(pixels[wanted], last + 1, np.nan, axis=0))
