"""The drawing calls. They take places in the plot's own units, and make marks in pixels."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from descent_lab.engine.base.types import Floats
from descent_lab.gui.maths.box import Box
from descent_lab.gui.maths.typeset import colour_of
from descent_lab.gui.plots.drawing.labels import RIGHT, Placed, Request, Room, spread
from descent_lab.gui.plots.drawing.marks import Area, Arrows, Dots, Line, Mark, Picture, Symbol
from descent_lab.gui.plots.drawing.polylines import evenly_spaced, joined_up
from descent_lab.gui.plots.drawing.screen import Screen, as_points
from descent_lab.gui.plots.drawing.text import Text, words
from descent_lab.gui.theme import MEDIUM, TICK, Theme, mix

PATH_WIDTH = 3
_NEXT_CHOICE = "'"


class Canvas:
    """One layer of named marks, which stack in the order in which they are drawn.

    A mark that is `of` a quantity lights up with that quantity's terms in the maths.
    """

    def __init__(self, screen: Screen, theme: Theme, lit: Sequence[str] = ()) -> None:
        self.screen, self.theme, self.lit = screen, theme, lit
        self.marks: dict[str, Mark] = {}
        self.spare: dict[str, Text] = {}  # of a backdrop: shown while nothing else needs the spot
        self._requests: dict[str, tuple[Request, Callable[[QRectF], Text], str]] = {}
        self._placed: dict[str, Placed] = {}
        self._tooltips: dict[str, Text] = {}

    def add(self, name: str, mark: Mark, of: str = "") -> None:
        mark.quantity = of
        if of and of in self.lit:
            mark.glow = mix(
                self.theme.card, colour_of(of, self.theme), 0.16 if isinstance(mark, Text) else 0.36
            )
        self.marks[name] = mark

    def line(
        self,
        name: str,
        points: ArrayLike,
        colour: str,
        width: float = PATH_WIDTH,
        *,
        dashed: bool = False,
        outlined: bool = False,
        opacity: float = 1.0,
        of: str = "",
    ) -> None:
        """A row of NaN makes a gap."""
        width, outline = width * self.theme.boldness, self.theme.card if outlined else ""
        line = Line(self.screen, as_points(points), colour, width, dashed, outline, opacity)
        self.add(name, line, of)

    def rule(self, name: str, axis: int, at: float, colour: str, width: float = 1.3) -> None:
        """A dashed line right across the plot, where x (axis 0) or y (axis 1) is `at`."""
        ends = np.array([self.screen.low, self.screen.high])
        ends[:, axis] = at
        self.line(name, ends, colour, width, dashed=True)

    def dots(
        self,
        name: str,
        points: ArrayLike,
        colour: str,
        size: float,
        shape: str = "circle",
        *,
        hollow: bool = False,
        outlined: bool = True,
        of: str = "",
    ) -> None:
        symbol = Symbol(
            shape, size * self.theme.boldness, colour, self.theme.card, hollow, outlined
        )
        self.add(name, Dots(self.screen, as_points(points), symbol), of)

    def arrows(
        self,
        name: str,
        ends: ArrayLike,
        colour: str,
        width: float = PATH_WIDTH,
        *,
        opacity: float = 1.0,
        of: str = "",
    ) -> None:
        """`ends` is a tail and a tip, or several such pairs."""
        width, outline = width * self.theme.boldness, self.theme.card if opacity == 1 else ""
        pairs = as_points(ends).reshape(-1, 2, 2)
        self.add(name, Arrows(self.screen, pairs, colour, width, outline, opacity), of)

    def area(
        self,
        name: str,
        rings: Sequence[Floats],
        colour: str,
        *,
        opacity: float = 1.0,
        edge: str = "",
        of: str = "",
    ) -> None:
        self.add(name, Area(self.screen, rings, colour, opacity, edge), of)

    def strip(self, name: str, left: float, right: float, colour: str, opacity: float = 1) -> None:
        """From top to bottom, between two values of x."""
        left, (low, high) = max(left, self.screen.low[0]), self.screen.heights(0)
        ring = np.array([(left, low), (right, low), (right, high), (left, high)])
        self.area(name, [ring] if left < right else [], colour, opacity=opacity)

    def image(self, name: str, image: QImage, smooth: bool = False) -> None:
        """Stretched over the whole plot."""
        self.add(name, Picture(image, self.screen.rect, smooth))

    def write(self, name: str, box: Box, x: float, baseline: float, align: float = 0) -> None:
        """At a place in pixels, which is the box's left end (0), its middle or its right (1)."""
        rect = QRectF(x - align * box.width, baseline - box.ascent, box.width, box.height)
        self.add(name, Text(box, rect))

    def words(self, text: str, colour: str = "") -> Box:
        """In the style of a label."""
        return words(text, self.theme, colour, MEDIUM, room=0.8 * self.screen.size[0])

    def label(
        self,
        name: str,
        place: ArrayLike,
        box: Box,
        side: Sequence[float] = RIGHT,
        gap: float = 10,
        *,
        chip: bool = False,
        clear: bool = False,
        of: str = "",
    ) -> None:
        """Beside a place, once all the marks are known. Earlier labels get the better spots.

        One that has no room, or whose place is out of view, is left out. Another of the same
        name is tried only if that happens. With `clear`, it may not touch a mark at all.
        """
        if self.screen.holds(at := as_points(place)[0]):
            half = np.array([box.width / 2, box.height / 2]) + ((6, 3) if chip else (1, 0))
            text = partial(Text, box, fill=self.theme.card if chip else "")
            spot, gap = self.screen.to_pixels(at), gap * self.theme.boldness
            while name in self._requests:
                name += _NEXT_CHOICE
            most_covered = 0 if clear else 4 if chip else 6
            self._requests[name] = Request(spot, half, gap, side, most_covered), text, of

    def labels_in_column(self, name: str, ends: Floats, boxes: Sequence[Box]) -> None:
        """To the right of curves that end at one x, moved apart where they crowd."""
        screen, line = self.screen, 1.25 * TICK * self.theme.zoom
        if not (shown := np.flatnonzero(screen.inside(ends)).tolist()):
            return
        spots, leaders = screen.to_pixels(ends[shown]), []
        low, high = screen.rect.top() + line / 2, screen.rect.bottom() - line / 2
        heights = spread(spots[:, 1], line, low, high)
        indent = 24 if (np.abs(heights - spots[:, 1]) > line / 2).any() else 11
        for index, (x, y), height in zip(shown, spots.tolist(), heights.tolist(), strict=True):
            if not np.isnan(height):
                left = min(
                    x + indent * self.theme.boldness, screen.rect.right() - boxes[index].width
                )
                rect = QRectF(left, height - line / 2, boxes[index].width, line)
                self.add(f"{name} {index}", Text(boxes[index], rect))
                leaders += [(x + 8, y), (left - 3, height), (np.nan, np.nan)]
        if indent > 11:
            faint = mix(self.theme.card, self.theme.border, 0.7)
            self.line(f"{name} leaders", screen.to_points(as_points(leaders)), faint, 1)

    def card(self, name: str, box: Box, corner: Sequence[float], width: float = 0) -> None:
        """In a corner, or along an edge: (0, 0) is top left, and (1, 1) bottom right."""
        size = np.array([max(box.width, width) + 24, box.height + 18]).round()
        x, y = (
            self.screen.middle
            - size / 2
            + (self.screen.size - size - 16) * (np.array(corner) - 0.5)
        )
        rect, theme = QRectF(round(x) + 0.5, round(y) + 0.5, *size), self.theme
        padded = Box(size[0] - 24, box.ascent, box.descent, [(0.0, 0.0, box)])
        self.add(name, Text(padded, rect, theme.card, theme.hairline, 0.95))

    def clearest(self, box: Box, corners: Floats, covered: Floats) -> list[float]:
        """The first of these places for a card that hides the fewest of the `covered` pixels."""
        half = np.array([box.width + 24, box.height + 18]) / 2 + 8
        centres = self.screen.middle + (self.screen.size - 2 * half) * (corners - 0.5)
        hidden = (np.abs(covered - centres[:, None]) < half).all(axis=2)
        return list(corners[hidden.sum(axis=1).argmin()].tolist())

    def tooltip(self, name: str, place: Floats, box: Box) -> None:
        """Above a place and over everything else, which does not make way for it."""
        screen, half = self.screen, np.array([box.width / 2 + 8, box.height / 2 + 5])
        spot = screen.to_pixels(place) - screen.middle - (0, half[1] + 10)
        if spot[1] - half[1] < -screen.size[1] / 2:
            spot[1] += 2 * half[1] + 34
        spot[0] = np.clip(spot[0], half[0] - screen.size[0] / 2, screen.size[0] / 2 - half[0])
        rect = QRectF(*(screen.middle + spot - half), *(2 * half))
        self._tooltips[name] = Text(box, rect, self.theme.card, self.theme.border, 1.0)

    def remark(self, text: str, below: bool = False) -> None:
        """A few words of warning along the top edge, or the bottom."""
        self.card("remark", self.words(text, self.theme.wrong), (0.5, float(below)))

    def place_labels(
        self, backdrop: "Canvas | None" = None, before: "Canvas | None" = None
    ) -> None:
        """`before` is the last frame's canvas."""
        spare = backdrop.spare if backdrop else {}
        if not (self._requests or spare or self._tooltips):
            return
        marks = [*self.marks.values(), *(backdrop.marks.values() if backdrop else ())]
        solid = [mark for mark in marks if not mark.is_faint]
        covered = [mark.footprint for mark in solid if not isinstance(mark, Line)]
        lines = [mark.pixels for mark in solid if isinstance(mark, Line)]
        covered.append(evenly_spaced(joined_up(lines), 6))  # all at once, which is quicker
        room = Room(self.screen.rect, covered, [m.rect for m in marks if isinstance(m, Text)])
        room.avoid(text.rect for text in spare.values())
        for name, (request, text, of) in self._requests.items():
            if (own := name.rstrip(_NEXT_CHOICE)) in self.marks:
                continue
            if placed := room.beside(request, before._placed.get(name) if before else None):
                self._placed[name] = placed
                self.add(own, text(placed.rect), of)
        for tooltip in self._tooltips.values():
            room.take(tooltip.rect)
        free = room.are_free([text.rect for text in spare.values()])
        self.marks = dict(compress(spare.items(), free)) | self.marks | self._tooltips

    def carry_labels(self, backdrop: "Canvas", before: "Canvas") -> None:
        """Each keeps its side, which during a drag is both calmer and quicker."""
        taken = [mark.rect for mark in self.marks.values() if isinstance(mark, Text)]

        def is_free(rect: QRectF) -> bool:
            return self.screen.rect.contains(rect) and not any(map(rect.intersects, taken))

        self._placed = before._placed
        for name, (request, text, of) in self._requests.items():
            if name in self._placed and is_free(
                rect := self._placed[name].carried_to(request).rect
            ):
                self.add(name.rstrip(_NEXT_CHOICE), text(rect), of)
                taken.append(rect)
        spare = {name: text for name, text in backdrop.spare.items() if is_free(text.rect)}
        self.marks = spare | self.marks

    def quantity_at(self, spot: Floats, reach: float) -> str:
        """That of the mark nearest to a pixel, or of the term written there."""
        nearest, found = reach, ""
        for mark in reversed(self.marks.values()):
            if isinstance(mark, Text) and mark.rect.contains(*spot):
                return mark.quantity_at(spot)
            if not (mark.quantity and len(mark.footprint)):
                continue
            if (gap := np.fmin.reduce(np.hypot(*(mark.footprint - spot).T))) < nearest:
                nearest, found = gap - 4, mark.quantity  # so marks on top win a close call
        return found

    def paint(self, painter: QPainter) -> None:
        painter.save()
        painter.setClipRect(self.screen.rect)
        for mark in self.marks.values():
            mark.paint(painter)
        painter.restore()
