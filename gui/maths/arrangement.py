"""Arranges a step's sections in a rectangle: side by side if they fit, else stacked."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from descent_lab.engine.explain.lines import BARE, FLAT, FLATTER, FULL, LOW, SHORT, abridged
from descent_lab.gui.maths.aligned_lines import BROKEN, AlignedLines
from descent_lab.gui.maths.box import Box, Placed, below, beside, gathered
from descent_lab.gui.maths.section import Section, heading
from descent_lab.gui.maths.typeset import coloured, typesetter
from descent_lab.gui.theme import MATHS, Theme

_SIZES = (MATHS + 5, MATHS + 3, *range(MATHS + 1, MATHS - 8, -1))
_SMALLEST, _TALL = 17, 320  # pixels of type on the screen, and of room for more than MATHS + 1
_SLACK = 22  # pixels to spare in each column, once numbers have outgrown one
_MOST_TEXT = 1500  # characters
_COST = {FULL: 0, FLAT: 2, FLATTER: 4, SHORT: 9, BARE: 16, LOW: 20}  # in pixels of type
_HEADING, _GUTTER, _BETWEEN = 25, 30, 12  # pixels
_LEAST_GAP, _MOST_GAP = 0.3, 1.3  # between lines, in ems


class Room(NamedTuple):
    """In pixels. `corner` is the width that controls take from the top right."""

    width: float
    height: float
    corner: float = 0.0


class Arrangement(NamedTuple):
    """How many sections each column has and how wide it is, and each section's form."""

    size: int
    brevity: int
    counts: tuple[int, ...]
    widths: tuple[float, ...]
    forms: tuple[int, ...]
    height: float


class Arranger:
    """One step's sections. Each size of type is set only if it is tried."""

    def __init__(self, sections: Sequence[Section], theme: Theme, room: Room) -> None:
        self._sections, self._theme, self._room = sections, theme, room
        self._blocks: dict[tuple[int, int], list[AlignedLines]] = {}
        self._aligned = cache(lambda lines, size: AlignedLines(lines, typesetter(theme, size)))
        self._slack = 0.0
        self._gutter, self._heading_height = _GUTTER * theme.zoom, _HEADING * theme.zoom
        self._headings = [self._heading(section, math.inf) for section in sections]

    def arrange(self, last: Arrangement | None = None) -> Arrangement:
        """The largest type that fits, or else the least scrolling.

        The `last` arrangement is kept for as long as it serves, so that a run reads calmly.
        """
        if last and self._serves(last):
            return last
        self._slack = _SLACK * self._theme.zoom if last else 0.0
        tries = [
            (size, brevity)
            for size, brevity in self._tries()
            if not last or size <= last.size or brevity > last.brevity
        ]
        best = None
        for size, brevity in tries:
            if not best or self._score(best) < size - _COST[brevity]:
                best = self._better(best, size, brevity)
        if best:
            return best
        # It has to scroll, so nothing is left out.
        plans = self._candidates(min(self._tries())[0], FULL)
        measured = (plan._replace(height=self._height(plan)) for plan in plans)
        return min(measured, key=self._scrolling)

    def _better(self, best: Arrangement | None, size: int, brevity: int) -> Arrangement | None:
        """Heights are slow to find, so the tidiest candidates are tried first."""
        blocks, top = self._at(size, brevity), self._heading_height
        for plan in sorted(self._candidates(size, brevity), key=self._tidiness, reverse=True):
            if best and self._score(plan) <= self._score(best):
                break
            least = max(
                sum(top + blocks[at].least_height(plan.forms[at], width) for at in places)
                + _LEAST_GAP * size * sum(blocks[at].count for at in places)
                + _BETWEEN * (len(places) - 1)
                for places, width in zip(_columns(plan.counts), plan.widths, strict=True)
            )
            if least <= self._room.height:
                plan = plan._replace(height=self._height(plan))
                if self.fits(plan):
                    return plan
        return best

    def _tries(self) -> list[tuple[int, int]]:
        """Sizes, each with how much to leave out."""
        zoom, height = self._theme.zoom, self._room.height
        sizes = [
            size
            for size in _SIZES
            if size * max(zoom, 1) >= _SMALLEST and (size <= MATHS + 1 or height > _TALL * zoom)
        ]
        lines = max(len(section.lines) for section in self._sections)
        text = sum(len(section.text) for section in self._sections)
        if text > _MOST_TEXT or lines * sizes[-1] * zoom > 1.5 * height:
            return [(_SMALLEST + 1, FULL)]  # to try more would take long, and it will scroll anyway
        briefer = (FLAT, FLATTER, SHORT, BARE, LOW) if len(self._sections) > 1 else (FLAT, FLATTER)
        shorter = ((size, brevity) for brevity in briefer for size in sizes[-4::3])
        return [*((size, FULL) for size in sizes), *shorter]

    def fits(self, plan: Arrangement) -> bool:
        return plan.height <= self._room.height and self._has_width(plan)

    def _score(self, plan: Arrangement) -> float:
        """The size of its type, less something for each section whose lines are split."""
        counts = (block.count for block in self._at(plan.size, plan.brevity))
        splits = (
            form if count > 1 else max(form - 1, 0)
            for form, count in zip(plan.forms, counts, strict=True)
        )
        return plan.size - 2.5 * sum(splits) - _COST[plan.brevity]

    def _tidiness(self, plan: Arrangement) -> tuple[float, ...]:
        return self._score(plan), len(plan.counts), -sum(plan.forms)

    def _scrolling(self, plan: Arrangement) -> tuple[float, ...]:
        """The last section should start in view, and a little more height hardly matters."""
        return len(plan.counts) == 1, plan.height - 12 * self._score(plan)

    def _has_width(self, plan: Arrangement) -> bool:
        widths = [w for n, w in zip(plan.counts, plan.widths, strict=True) for _ in range(n)]
        blocks = self._at(plan.size, plan.brevity)
        return all(
            block.form_for(width) <= form and block.narrowest <= width
            for block, width, form in zip(blocks, widths, plan.forms, strict=True)
        )

    def _serves(self, plan: Arrangement) -> bool:
        allowed = 1.3 * plan.height if plan.height > self._room.height else self._room.height
        return self._has_width(plan) and self._height(plan) <= allowed

    def _at(self, size: int, brevity: int) -> list[AlignedLines]:
        if (size, brevity) not in self._blocks:
            self._blocks[size, brevity] = [
                self._aligned(tuple(abridged(section.lines, brevity)), size)
                for section in self._sections
            ]
        return self._blocks[size, brevity]

    def _candidates(self, size: int, brevity: int) -> Iterator[Arrangement]:
        blocks, total = self._at(size, brevity), len(self._sections)
        for counts in {(1,) * total, (total - 1, 1), (total,)}:
            if 0 in counts:
                continue
            for widths in self._widths(blocks, counts):
                each = [w for n, w in zip(counts, widths, strict=True) for _ in range(n)]
                forms = tuple(map(AlignedLines.form_for, blocks, each))
                yield Arrangement(size, brevity, counts, widths, forms, 0)

    def _widths(
        self, blocks: list[AlignedLines], counts: tuple[int, ...]
    ) -> Iterator[tuple[float, ...]]:
        """Ways to share the room among the columns."""
        room = self._room.width - self._gutter * (len(counts) - 1)
        if len(counts) == 1:
            yield (room,)
            return
        choices = []
        for places in _columns(counts):
            headings = [self._headings[place].width for place in places]
            if places.stop == len(blocks):
                headings[0] += self._room.corner
            least = max(*headings, *(blocks[place].narrowest for place in places))
            needs = {max(least, w) for place in places for w in blocks[place].widths}
            choices.append([need + self._slack for need in sorted({least, *needs})])
        for needs_of_each in product(*choices):
            if (spare := room - sum(needs_of_each)) >= 0:
                # What is left goes mostly to columns whose lines have to be broken.
                shares = [
                    need * (8 if any(blocks[at].form_for(need) == BROKEN for at in places) else 1)
                    for places, need in zip(_columns(counts), needs_of_each, strict=True)
                ]
                pairs = zip(needs_of_each, shares, strict=True)
                yield tuple(need + spare * share / sum(shares) for need, share in pairs)

    def _rows(self, plan: Arrangement) -> list[list[list[Box]]]:
        """By column, section and line."""
        blocks = self._at(plan.size, plan.brevity)
        return [
            [blocks[place].rows(plan.forms[place], width) for place in places]
            for places, width in zip(_columns(plan.counts), plan.widths, strict=True)
        ]

    def _height(self, plan: Arrangement) -> float:
        return max(self._column_height(column, plan.size) for column in self._rows(plan))

    def _column_height(self, column: list[list[Box]], size: int) -> float:
        zoom = self._theme.zoom
        lines = sum(box.height + _LEAST_GAP * size * zoom for rows in column for box in rows)
        return lines + len(column) * (self._heading_height + _BETWEEN * zoom) - _BETWEEN * zoom

    def _levelled(self, columns: list[list[list[Box]]], size: int) -> list[list[list[Box]]]:
        """Columns with as many lines as each other share baselines, if there is room."""

        def levelled(rows: list[Box]) -> list[Box]:
            alike = [
                other[0] for other in columns if len(other) == 1 and len(other[0]) == len(rows)
            ]
            struts = (beside(across) for across in zip(*alike, strict=True))
            pairs = zip(rows, struts, strict=True)
            return [beside([row, Box(0, strut.ascent, strut.descent)]) for row, strut in pairs]

        level = [[levelled(column[0])] if len(column) == 1 else column for column in columns]
        fits = all(self._column_height(column, size) <= self._room.height for column in level)
        return level if fits else columns

    def box(self, plan: Arrangement) -> Box:
        """Its baseline is its top."""
        theme, columns = self._theme, self._levelled(self._rows(plan), plan.size)
        em, between = plan.size * theme.zoom, _BETWEEN * theme.zoom
        height = max(self._room.height, *(self._column_height(c, plan.size) for c in columns))
        placed: list[Placed] = []
        x, tallest = 0.0, max(column[0][0].ascent for column in columns)
        for places, width, column in zip(_columns(plan.counts), plan.widths, columns, strict=True):
            if x:
                placed.append((round(x - self._gutter / 2), 0.0, self._hairline(1, height)))
            spare = max(0, self._room.height - self._column_height(column, plan.size))
            drop = min(spare, tallest - column[0][0].ascent)  # first lines share a baseline
            spare -= drop
            extra = min(
                spare / (sum(map(len, column)) + len(column) * 0.7), (_MOST_GAP - _LEAST_GAP) * em
            )
            y, gap = 0.0, _LEAST_GAP * em + extra
            for place, rows in zip(places, column, strict=True):
                if y:
                    placed.append((x, y - between / 2, self._hairline(width, 1)))
                is_corner = not y and places.stop == len(self._sections)
                title = self._heading(self._sections[place], width - self._room.corner * is_corner)
                placed.append((x, y + self._heading_height / 2, title))
                lines = below([(0.0, box) for box in rows], gap)
                y += self._heading_height + gap + (0 if y else drop)
                placed.append((x, y + lines.ascent, lines))
                y += lines.height + between + 0.7 * extra
            x += width + self._gutter
        whole = gathered(placed)
        return coloured(Box(max(whole.width, self._room.width), 0, height, placed), theme.text)

    def _hairline(self, width: float, height: float) -> Box:
        return coloured(Box(width, 0, height, is_rule=True), self._theme.hairline)

    def _heading(self, section: Section, width: float) -> Box:
        return heading(*section[:3], section.number, self._theme, width)


def _columns(counts: tuple[int, ...]) -> list[range]:
    """The sections in each."""
    return [range(sum(counts[:at]), sum(counts[: at + 1])) for at in range(len(counts))]
