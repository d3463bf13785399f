"""A straight line between two points of a curve, to test whether the curve is convex."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.gui.maths.box import Box
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.labels import ABOVE
from descent_lab.gui.plots.landscapes.loss_slice import Slice

_SAMPLES = 400


def chord_ends(plane: Slice, chord: tuple[float, ...]) -> Floats:
    """Rows of (x, loss)."""
    return np.column_stack([chord, plane.losses(np.array(chord)[:, None])])


def draw_chord(canvas: Canvas, plane: Slice, ends: Floats) -> Box:
    """Returns what the chord shows, in words."""
    theme = canvas.theme
    line = np.linspace(ends[0], ends[1], _SAMPLES)
    curve = np.column_stack([line[:, 0], plane.losses(line[:, :1])])
    rounding = 1e-9 * np.abs(ends[:, 1]).max() + 1e-6 * canvas.screen.per_pixel[1]
    over = curve[:, 1] - line[:, 1] > rounding
    if not np.isfinite(curve).all():
        text, ink = "the curve has a gap here", theme.secondary
    elif over.any():
        text, ink = "curve above chord: not convex", theme.wrong
        top = np.column_stack([line[:, 0], np.where(over, curve[:, 1], line[:, 1])])
        top[:, 1] = top[:, 1].clip(max=canvas.screen.heights(1)[1])
        canvas.area("above the chord", [np.vstack([top, line[::-1]])], ink, opacity=0.3)
    else:
        text, ink = "curve nowhere above chord", theme.text
    canvas.line("chord", ends, theme.text, 2.2, outlined=True)
    canvas.dots("chord ends", ends, theme.text, 11, "square", hollow=True)
    canvas.label("chord label", line[_SAMPLES // 4], canvas.words("chord", theme.text), ABOVE, 6)
    return canvas.words(text, ink)
