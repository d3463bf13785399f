"""The surface's colours, as tables by height: looking one up is quicker than working it out."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.gui.plots.landscapes.ramp import ramp_colours, ramp_shares
from descent_lab.gui.plots.surface.heights import LossAxis
from descent_lab.gui.theme import Theme

Pixels = NDArray[np.uint32]  # 0xAARRGGBB

SHADES = 96
_TONES = 640


def tones_of(heights: Floats) -> Ints:
    """Rows of the tables. They go by the square root, as levels crowd near the bottom."""
    return np.asarray((np.sqrt(np.clip(heights, 0, 1)) * (_TONES - 1)).astype(np.intp))


def blend(under: Pixels, over: Pixels, shares: Floats) -> Pixels:
    """Red and blue are far enough apart in a word to be mixed at once."""
    new = (shares * 256).astype(np.uint32)
    old = 256 - new
    red_blue = ((under & 0xFF00FF) * old + (over & 0xFF00FF) * new) >> 8 & 0xFF00FF
    green = ((under & 0xFF00) * old + (over & 0xFF00) * new) >> 8 & 0xFF00
    return np.asarray(0xFF000000 | red_blue | green, dtype=np.uint32)


def _parts(colour: str) -> Floats:
    """Of shape (3, 1)."""
    tint = QColor(colour)
    return np.array([[tint.redF()], [tint.greenF()], [tint.blueF()]], dtype=np.float32)


def _packed(parts: Floats) -> Pixels:
    """From red, green and blue, of 0 to 1, along the first axis."""
    red, green, blue = (np.minimum(parts, 1) * 255 + 0.5).astype(np.uint32)
    return np.asarray(0xFF000000 | red << 16 | green << 8 | blue).ravel()


class Colouring:
    """The loss map's ramp and levels, lit from above and to the left."""

    def __init__(self, axis: LossAxis, levels: Floats, theme: Theme) -> None:
        heights = np.linspace(0, 1, _TONES) ** 2
        lines = np.append(axis.heights(levels), 9.0)
        self.nearest_level = lines[np.abs(heights[:, None] - lines).argmin(axis=1)].astype("f4")
        shares = ramp_shares(levels, axis.losses(heights)) if len(levels) > 1 else heights
        # Rounded off, since a kink at each level would show as a band.
        shares = np.convolve(np.pad(shares, 20, "edge"), np.full(41, 1 / 41), "valid")
        ramp = np.ascontiguousarray(ramp_colours(theme, shares).T, dtype=np.float32)
        page, card, ink = map(_parts, (theme.page, theme.card, theme.loss))

        light = np.linspace(0, 1, SHADES, dtype=np.float32)
        # Shade has the ink's hue, since grey would muddy the ramp.
        darkest, full = (0.28, 0.8) if theme.is_dark else (0.52, 0.92)
        shadow = darkest + 0.25 * ink / ink.max()
        strength = np.minimum(shadow + (1 - shadow) * light / full, 1.15 if theme.is_dark else 1)
        lit = np.minimum(ramp[..., None] * strength[:, None], 1)
        self.surface = _packed(lit + (1 - lit) * (0.07 if theme.is_dark else 0.16) * light**10)
        self.line = _packed(_parts(theme.text) if theme.is_dark else ink)
        self.line_opacity = (0.32 if theme.is_dark else 0.55) * theme.boldness
        self.line_width = 1.1 * theme.boldness

        self.floor = _packed(page + 0 * ramp if theme.is_dark else card + (ramp - card) * 0.22)
        self.floor_lines = _packed(ramp + (ink - ramp) * 0.3)
