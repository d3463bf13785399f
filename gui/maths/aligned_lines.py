"""Sets the lines of a calculation with their equals signs aligned."""

import math
from collections.abc import Sequence

from descent_lab.engine.explain.lines import Line
from descent_lab.engine.formulas.terms import Term
from descent_lab.gui.maths.box import Box, below, beside, gathered
from descent_lab.gui.maths.breaking import ROW_GAP, broken, wrapped
from descent_lab.gui.maths.typeset import Typesetter, coloured

# A line takes one row; or two, with its numbers under its symbols; or a row for each side; or more.
ONE_ROW, TWO_ROWS, THREE_ROWS, BROKEN = range(4)
_NOTHING = Box(0.0)


class AlignedLines:
    """Some lines at one size. `widths` has what each unbroken form needs."""

    def __init__(self, lines: Sequence[Line], setter: Typesetter) -> None:
        self._lines, self._setter, self.count = lines, setter, len(lines)
        self._rows: dict[tuple[int, float], list[Box]] = {}
        self._has_remarks = any(line.is_remark for line in lines)
        self._sides = [line.sides for line in lines]
        self._cells = [
            [setter.box(line.subject), *map(self._cell, sides)]
            for line, sides in zip(lines, self._sides, strict=True)
        ]
        cells = [c for line, c in zip(lines, self._cells, strict=True) if not line.is_remark]
        self._columns = [max((c[i].width for c in cells), default=0.0) for i in range(4)]
        subjects, rules, numbers, results = self._columns
        in_two = [
            max(rule.width, numbers + results) if number.width else rule.width + result.width
            for _, rule, number, result in cells
        ]
        # A remark wraps, but not to a word a line.
        remarks = (c[0].width for n, c in zip(lines, self._cells, strict=True) if n.is_remark)
        least = min(max(remarks, default=0.0), 11 * setter.em)
        needs = (rules + numbers + results, max(in_two, default=0.0), max(self._columns[1:]))
        self.widths = [max(least, subjects + width) for width in needs]
        self.narrowest = max(
            min(self.widths[THREE_ROWS], subjects + 9 * setter.em), subjects + results
        )

    def least_height(self, form: int, width: float) -> float:
        """A quick lower bound."""
        room, em = max(width - self._columns[0], 1), self._setter.em
        total = 0.0
        for cells in self._cells:
            _, rule, numbers, result = cells
            rows = math.ceil(rule.width / room) + math.ceil((numbers.width + result.width) / room)
            more = rows - 1 if form != ONE_ROW and numbers.width else 0
            total += max(box.height for box in cells) + more * (0.9 + ROW_GAP) * em
        return total

    def _cell(self, side: Term | None) -> Box:
        if side is None:
            return _NOTHING
        box = self._setter.box(side)
        return beside([box, self._next]) if side.parts[-1].quantity == "next" else box

    @property
    def _next(self) -> Box:
        """So that the result of an update is not taken for the current value."""
        setter = self._setter
        label = coloured(setter.text("next", "label"), setter.theme.secondary, "next")
        return beside([Box(0.3 * setter.em), label])

    def form_for(self, width: float) -> int:
        return next((form for form, need in enumerate(self.widths) if need <= width), BROKEN)

    def rows(self, form: int, width: float) -> list[Box]:
        """The boxes to spread down the column: one for each line, or a lone line's two rows."""
        wraps = form >= THREE_ROWS or self._has_remarks
        if (key := (form, width if wraps else 0)) not in self._rows:
            self._rows[key] = self._set_rows(form, width)
        return self._rows[key]

    def _set_rows(self, form: int, width: float) -> list[Box]:
        lines = [self._line(index, form, width) for index in range(len(self._lines))]
        if len(lines) == 1 and len(lines[0]) == 2 and form == TWO_ROWS:
            return lines[0]
        return [below([(0.0, row) for row in rows], ROW_GAP * self._setter.em) for rows in lines]

    def _line(self, index: int, form: int, width: float) -> list[Box]:
        setter, line, (subject, *cells) = self._setter, self._lines[index], self._cells[index]
        if line.is_remark:
            return [coloured(wrapped(setter, line.subject, width, 0), setter.theme.secondary)]
        (left, rules, all_numbers, _), (rule, numbers, result) = self._columns, cells
        if form == ONE_ROW and numbers.width:
            rows = [gathered([(0, 0, rule), (rules, 0, numbers), (rules + all_numbers, 0, result)])]
        elif form == TWO_ROWS and numbers.width:
            is_near = all_numbers - numbers.width < 3 * setter.em
            place = all_numbers if is_near else numbers.width
            rows = [rule, gathered([(0, 0, numbers), (place, 0, result)])]
        else:
            sides = filter(None, self._sides[index][:2])
            rows = [row for side in sides for row in broken(setter, side, width - left)]
            if rows and rows[-1].width + result.width <= width - left + 0.01:
                rows[-1] = beside([rows[-1], result])
            elif result.width:
                rows.append(result)
        first, *rest = (row for row in rows if row.width)
        start = gathered([(left - subject.width, 0, subject), (left, 0, first)])
        return [start, *(gathered([(left, 0, row)]) for row in rest)]
