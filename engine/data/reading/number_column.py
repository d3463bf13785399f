"""Reading a column of numbers in one style."""

import re
from collections import Counter
from collections.abc import Set

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.reading.cells import DATE, DELIMITER, Cells, kind_of_shape, shape_of
from descent_lab.engine.data.reading.number_forms import MARKS, for_float, is_currency, number_form
from descent_lab.engine.data.reading.raw_column import RawColumn

_LEADING_ZERO = re.compile(r"0(?<![\d.,]0)([.,])\d{3}(?![\d.,])")
_ROUND_THOUSANDS = re.compile(r"[.,]\d\d0(?!\d)")
_DECIMAL_OF = {mark: decimal for decimal, mark in MARKS.items()}
_OTHER = {"point": "comma", "comma": "point"}
# Beside a bare number, these change what the digits mean.
_SCALES = {"%", "％", "‰", "k", "K", "M", "B", "bn", "million", "billion", "thousand", "万", "亿"}
_ORDINALS = {"st", "nd", "rd", "th"}
_POINT_SEPARATORS = ("comma", "spaces", "pipe")
_SETTLE = "Say which with --decimal point or --decimal comma."


class NumberColumn:
    """Settles a column's decimal mark and unit, and converts its cells."""

    def __init__(self, raw: RawColumn) -> None:
        self._raw = raw
        self._counts = raw.shape_counts()
        forms = {s: number_form(s) for s in self._counts if kind_of_shape(s) != DATE}
        self._forms = {shape: form for shape, form in forms.items() if form}
        self._early = sum(
            int(np.count_nonzero(np.isfinite(p))) for p in raw.pieces if not isinstance(p, Cells)
        )
        self.decimal = "point"
        self.doubt = ""
        self.note = ""
        self.is_text = False
        self._settle_flags()
        self._settle_unit()
        self._two_way = [shape for shape, form in self._forms.items() if form.has_two_readings]
        self.votes = self._count_votes()

    @property
    def has_marks(self) -> bool:
        return any(form.marks for form in self._forms.values())

    def settle(self, chosen: str | None, elsewhere: Set[str], separator: str | None) -> None:
        """Choose the decimal mark: the user's, else the column's own, else the file's."""
        if chosen and (self._two_way or self.votes[chosen] or not self.votes):
            self.decimal = chosen
        elif self.votes:
            self.decimal = self.votes.most_common(1)[0][0]
            if 4 * self.votes[_OTHER[self.decimal]] >= self.votes[self.decimal] + self._early:
                self.doubt = self.doubt or self._describe_mixed_marks()
        else:
            hints = (elsewhere | self._convention(separator)) if self._two_way else elsewhere
            if len(hints) == 1:
                (self.decimal,) = hints
                self._note_thousands(elsewhere)
            elif self._two_way:
                self.doubt = self.doubt or self._describe_two_readings()

    def convert(self, cells: Cells) -> Floats:
        forms = {
            shape: form
            for shape in cells.shape_counts
            if (form := self._forms.get(shape)) and self.decimal in form.decimals
        }
        negative = None
        # float() takes a sign itself, which spares most columns a pass over their cells.
        formatted = {
            shape
            for shape in cells.shape_counts
            if shape not in forms or shape.strip(" ").removeprefix("-") != shape[forms[shape].core]
        }
        cores = cells.packed
        if formatted:
            shapes, texts = cells.shapes(), cells.unpack()
            cuts = {shape: form.core for shape, form in forms.items()}
            cores = DELIMITER.join(
                [t[cuts[s]] if s in cuts else "nan" for s, t in zip(shapes, texts, strict=True)]
            )
            if signed := {shape for shape, form in forms.items() if form.negative}:
                negative = np.array([shape in signed for shape in shapes])
        values = np.array(for_float(cores, self.decimal).split(DELIMITER), dtype=float)
        if negative is not None:
            values[negative] *= -1
        values[np.isinf(values)] = np.nan
        return values

    def _settle_flags(self) -> None:
        """Among bare numbers, the letter in "215 p" is a flag and not a unit."""
        flagged = [shape for shape, form in self._forms.items() if form.may_be_flag]
        units = {form.unit for form in self._forms.values() if not form.may_be_flag}
        if flagged and (units == {""} or (self._early and not units)):
            self._forms |= {shape: self._forms[shape]._replace(unit="") for shape in flagged}
            self.note = (
                f'Letters after numbers in "{self._raw.name}" were ignored, '
                f"as in {self._raw.quote(flagged)}."
            )

    def _settle_unit(self) -> None:
        """A column has one unit. A stray "5k" among bare numbers is not a number."""
        units: Counter[str] = Counter()
        for shape, form in self._forms.items():
            units[form.unit] += self._counts[shape]
        bare = units.pop("", 0) + self._early
        if not units:
            return
        main = units.most_common(1)[0][0]
        if units.total() < bare and not is_currency(main):
            self._forms = {shape: form for shape, form in self._forms.items() if not form.unit}
        elif len(units) > 1 or (bare and main in _SCALES):
            self.is_text = len(units) > 3 or units.keys() <= _ORDINALS  # codes: 1A, 2B; 1st, 2nd
            usual = [shape for shape, form in self._forms.items() if form.unit == main]
            others = [shape for shape, form in self._forms.items() if form.unit not in (main, "")]
            others = others or [shape for shape, form in self._forms.items() if not form.unit]
            if others:
                self.doubt = (
                    f'Column "{self._raw.name}" mixes units: {self._raw.quote(usual)} and '
                    f"{self._raw.quote(others)}. Write the whole column in one unit."
                )

    def _count_votes(self) -> Counter[str]:
        """How many cells can be read with only one decimal mark."""
        votes: Counter[str] = Counter()
        for shape, form in self._forms.items():
            if len(form.decimals) == 1:
                votes[form.decimals[0]] += self._counts[shape]
        if self._two_way and not votes:
            for cells in self._raw.text_pieces:
                if found := _LEADING_ZERO.search(cells.packed):  # 0.125 is never thousands
                    return Counter([_DECIMAL_OF[found[1]]])
        return votes

    def _convention(self, separator: str | None) -> set[str]:
        """What the column's own habits suggest, when no cell proves anything."""
        forms = [self._forms[shape] for shape in self._two_way]
        marks = {form.marks for form in forms}
        if len(marks) > 1:
            return set()
        if separator != "semicolon" and forms[0].unit in ("$", "US$", "£", "¥", "₹"):
            return {"point"} if marks == {","} or separator in _POINT_SEPARATORS else set()
        hints = {"point"} if marks == {"."} and separator in _POINT_SEPARATORS else set()
        # 950 beside 1,200: a style that kept the zeros of 1,200 would have written 950,000.
        hundreds = any(shape[form.core] == "999" for shape, form in self._forms.items())
        if hundreds and any(_ROUND_THOUSANDS.search(c.packed) for c in self._raw.text_pieces):
            hints.add(_OTHER[_DECIMAL_OF[marks.pop()]])
        return hints

    def _note_thousands(self, elsewhere: Set[str]) -> None:
        """Say so when only a convention made the mark group thousands."""
        form = self._forms[self._two_way[0]] if self._two_way and not elsewhere else None
        if form and form.marks != MARKS[self.decimal] and not is_currency(form.unit):
            self.note = (
                f'In "{self._raw.name}", {self._raw.quote(self._two_way)} was read as thousands. '
                f"If it is a decimal, use --decimal {_OTHER[self.decimal]}."
            )

    def _describe_two_readings(self) -> str:
        line, text = self._raw.first(lambda cell: shape_of(cell) in self._two_way)
        form = number_form(shape_of(text))
        core = text[form.core] if form else text
        point, comma = (f"{float(for_float(core, decimal)):g}" for decimal in MARKS)
        return (
            f'Column "{self._raw.name}" is ambiguous: "{text}" on line {line} is {point} with '
            f"a decimal point, but {comma} with a decimal comma. {_SETTLE}"
        )

    def _describe_mixed_marks(self) -> str:
        point, comma = (
            self._raw.quote([s for s, form in self._forms.items() if form.decimals == (d,)])
            for d in MARKS
        )
        return (
            f'Column "{self._raw.name}" mixes a decimal point ({point}) with a decimal comma '
            f"({comma}). {_SETTLE}"
        )
