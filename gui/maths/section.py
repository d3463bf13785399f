"""A numbered part of a step, and its heading."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF, QPainterPath

from descent_lab.engine.explain.lines import Line
from descent_lab.gui.maths.box import Box, beside, gathered
from descent_lab.gui.maths.typeset import colour_of, coloured
from descent_lab.gui.theme import CONTROL, SEMIBOLD, TICK, Theme

_BADGE = 22  # pixels


class Section(NamedTuple):
    """Lines under a heading, which has the colour of `quantity`."""

    title: str
    hint: str
    quantity: str
    lines: Sequence[Line]
    number: int = 0

    @property
    def text(self) -> str:
        return "\n".join([f"{self.title}: {self.hint}", *map(str, self.lines)])


@lru_cache(maxsize=64)
def heading(title: str, hint: str, quantity: str, number: int, theme: Theme, width: float) -> Box:
    """Its baseline is its middle. The hint goes if there is no room for it."""

    def words(text: str, size: float, colour: str, strong: bool = True) -> Box:
        font = theme.font(size, SEMIBOLD) if strong else theme.font(size)
        em = size * theme.zoom
        box = Box(QFontMetricsF(font).horizontalAdvance(text), 0.8 * em, 0.2 * em, (), text, font)
        return gathered([(0.0, 5.5 * theme.zoom, coloured(box, colour))])

    colour, space = colour_of(quantity, theme) if quantity else theme.text, Box(9 * theme.zoom)
    parts = [words(title, CONTROL + 1, colour)]
    if number:
        side, disc = _BADGE * theme.zoom, QPainterPath()
        disc.addEllipse(QRectF(0, -side / 2, side, side))
        digit = words(str(number), TICK, theme.card)
        circle = Box(side, side / 2, side / 2, shape=disc)
        badge = gathered([(0.0, 0.0, circle), ((side - digit.width) / 2, -0.5, digit)])
        parts = [badge, space, *parts]
    name = coloured(beside(parts), colour, quantity)
    whole = beside([name, space, words(hint, TICK, theme.secondary, strong=False)])
    return whole if whole.width <= width else name
