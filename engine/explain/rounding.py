"""Rounds the numbers of a step so that, as they are shown, they still add up."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from descent_lab.engine.base.numerals import show
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import SCALAR
from descent_lab.engine.formulas.terms import Term, numeral, word
from descent_lab.engine.formulas.tree import Node, variables

ALL_DIGITS = 17
_SHORT = 5  # a number with no more digits than this, as in homework, is shown whole
_MOST_FOR_A_MOVE = 9
_IF_NO_MOVE_SHOWS = 6  # digits, so that 1699.92 is not taken for a start of 1700


class Rounded:
    """A number as it is shown. It has the same digits wherever it appears."""

    def __init__(self, value: float, digits: int, quantity: str = "") -> None:
        self.value, self.quantity = float(value), quantity
        self._round_to(max(digits, _SHORT))
        if not self._is_whole:
            self._round_to(digits)

    def _round_to(self, digits: int) -> None:
        self.digits, self.shown = digits, self.like(self.value, digits)

    @staticmethod
    def like(value: float, digits: int) -> float:
        return float(show(value, digits).replace("−", "-")) if math.isfinite(value) else value

    @property
    def _is_whole(self) -> bool:
        return math.isclose(self.shown, self.value, rel_tol=1e-14)

    @property
    def is_rough(self) -> bool:
        return math.isfinite(self.value) and self.shown != self.value

    def refine(self) -> None:
        self._round_to(self.digits + 1)

    def term(self, bold: bool = False) -> Term:
        text = show(self.value, self.digits)
        if not math.isfinite(self.value):
            return word(text).of(self.quantity, bold)
        if not self._is_whole:  # 3.80, since 3.8 would claim to be exact
            first, e, exponent = text.partition("e")
            if (missing := self.digits - len(first.replace(".", "").lstrip("−0"))) > 0:
                text = f"{first}{'' if '.' in first else '.'}{'0' * missing}{e}{exponent}"
        return numeral(text).of(self.quantity, bold)


class Calculation(NamedTuple):
    """A tree, the numbers put in for its names, and what the run got."""

    tree: Node
    operands: Mapping[str, Rounded]
    result: Rounded


def settle(calculations: Sequence[Calculation], moves: Sequence[tuple[Rounded, Rounded]]) -> None:
    """Add digits until each calculation can be repeated, and each move from old to new shows."""
    changed = True
    while changed:
        changed = False
        for old, new in moves:
            changed |= _show_move(old, new)
        for calculation in reversed(calculations):
            changed |= _make_repeatable(calculation)


def _show_move(old: Rounded, new: Rounded) -> bool:
    """1700 − 0.01 = 1700 would look like a slip, unless the move is too small to matter."""
    move, changed = new.value - old.value, False
    if (
        new.digits < old.digits - 1 and old.is_rough and new.is_rough
    ):  # 10.0000885 must not become 10.0
        new.refine()
        return True
    if abs(move) < abs(old.value) * 10.0 ** (1 - max(_MOST_FOR_A_MOVE, old.digits)):
        coarse = [n for n in (old, new) if move and n.is_rough and n.digits < _IF_NO_MOVE_SHOWS]
        for number in coarse:
            number.refine()
        return bool(coarse)
    while abs(new.shown - old.shown - move) > abs(move) / 5:
        max(old, new, key=lambda number: abs(number.shown - number.value)).refine()
        changed = True
    return changed


def _make_repeatable(calculation: Calculation) -> bool:
    """One digit at a time, to whichever operand's rounding does the most harm."""
    tree, operands, result = calculation
    names, function = _compiled(tree)
    numbers = [operands[name] for name in names]

    def outcome(values: list[float]) -> float:
        try:
            return float(function(*values)[0])
        except (ArithmeticError, ValueError):
            return math.inf

    def agrees() -> bool:
        return Rounded.like(outcome([n.shown for n in numbers]), result.digits) == result.shown

    def harm(rough: Rounded) -> float:
        return abs(outcome([n.shown if n is rough else n.value for n in numbers]) - result.value)

    if not math.isfinite(result.value) or agrees():
        return False
    harms = {number: harm(number) for number in numbers if number.is_rough}
    changed = bool(harms)
    while harms:
        worst = max(harms, key=harms.__getitem__)
        worst.refine()
        if agrees():
            break
        if worst.is_rough:
            harms[worst] = harm(worst)
        else:
            del harms[worst]
    return changed


@lru_cache(maxsize=64)
def _compiled(tree: Node) -> tuple[list[str], Callable[..., tuple[Any, ...]]]:
    names = sorted(variables(tree))
    return names, evaluator([tree], names, SCALAR)
