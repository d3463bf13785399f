"""A step's numbers as maths."""

import math
import re

from descent_lab.engine.base.numerals import show
from descent_lab.engine.checking.programs.showing.right_steps import Comparison
from descent_lab.engine.formulas.terms import Term, fraction, letter, numeral, row, word
from descent_lab.gui.plots.drawing.text import rounded


def figure(value: float, digits: int = 3) -> Term:
    return numeral(rounded(value, digits)) if math.isfinite(value) else word(show(value))


def digits_for(comparison: Comparison, place: int) -> int:
    """Enough for a wrong number to look wrong, and for one that matches to look the same."""
    yours, right = comparison.yours[place], comparison.right[place]
    differs = place in comparison.differing
    return next((d for d in range(3, 8) if (rounded(yours, d) != rounded(right, d)) == differs), 3)


def name_of(label: str) -> Term:
    """One letter, or an item of an array, is set as maths. Others are just as they were written."""
    is_letter = re.fullmatch(r"[^\W\d_]|[^\W\d_]+\[[\d, ]+\]", label)
    return letter(label) if is_letter else word(label)


def slope_of(label: str) -> Term:
    return fraction(row(letter("∂"), letter("J")), row(letter("∂"), name_of(label)))


def move_of(label: str) -> Term:
    return row(word("Δ"), name_of(label))
