"""One line of a calculation: symbols, numbers, result."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from descent_lab.engine.explain.rounding import Calculation, Rounded
from descent_lab.engine.formulas.display import Names, leaf, written
from descent_lab.engine.formulas.terms import Term, flattened, operator, prose, row
from descent_lab.engine.formulas.tree import Node

EQUALS = operator("=")
# Ways to take less room. In a long rule, FLAT unstacks the fractions of all but the last line, and
# FLATTER of that too. SHORT leaves out long numbers, and BARE all numbers and long rules. LOW is
# SHORT with every fraction unstacked.
FULL, FLAT, FLATTER, SHORT, BARE, LOW = range(6)
_LONG, _LONG_ALONE = 34, 38  # characters, in one of several lines and in a line by itself
_IN_PROSE = re.compile(r"(?<!\S)(−?[\d.]+e-?\d+|[b-zB-HJ-Z]|\S*[α-ω·][^\s,:.]*)(?=[\s,:.]|$)")


class Line(NamedTuple):
    """Reads: subject ← rule = numbers = result. A remark has only a subject."""

    subject: Term
    rule: Term | None = None
    numbers: Term | None = None
    result: Term | None = None
    sign: str = "="

    @property
    def sides(self) -> list[Term | None]:
        """The rule, the numbers and the result, each after its sign."""
        sides: list[Term | None] = []
        for side in (self.rule, self.numbers, self.result):
            sides.append(side and row(EQUALS if any(sides) else operator(self.sign), side))
        return sides

    @property
    def is_remark(self) -> bool:
        return not (self.rule or self.result)

    def __str__(self) -> str:
        return self.subject.text + "".join(side.text for side in self.sides if side)


def remark(sentence: str) -> Line:
    """Its symbols and powers of ten are typeset."""
    parts = enumerate(_IN_PROSE.split(sentence))
    return Line(row(*(leaf(text) if at % 2 else prose(text) for at, text in parts if text)))


def abridged(lines: Sequence[Line], brevity: int) -> Sequence[Line]:
    """For a small space. Every result stays, and so does all of the line that moves a parameter."""

    def is_long(side: Term | None) -> bool:
        return side is not None and len(side.text) > (_LONG if len(lines) > 1 else _LONG_ALONE)

    def shorter(line: Line) -> Line:
        moves = line.result is not None and line.result.quantity == "next"
        rule = None if drops_rules and not moves else line.rule
        numbers = None if drops_numbers and not moves else line.numbers
        if brevity == LOW:
            line = line._replace(subject=flattened(line.subject))
        if brevity == LOW or (len(lines) > 2 and (brevity == FLATTER or not moves)):
            rule, numbers = rule and flattened(rule), numbers and flattened(numbers)
        return line._replace(rule=rule, numbers=numbers)

    if brevity == FULL:
        return lines
    drops_rules = brevity == BARE and any(is_long(line.rule) for line in lines)
    drops_numbers = brevity == BARE or (brevity >= SHORT and any(is_long(n.numbers) for n in lines))
    return [*map(shorter, lines)]


class UnroundedLine(NamedTuple):
    """A line whose numbers are not yet rounded."""

    subject: Term
    rule: Term | None
    calculation: Calculation | None
    result: Rounded
    sign: str = "="

    def line(self) -> Line:
        rule, numbers, result = self.rule, None, self.result.term(bold=True)
        if self.calculation:
            tree, operands, _ = self.calculation
            if all(math.isfinite(number.value) for number in operands.values()):
                terms = {name: number.term() for name, number in operands.items()}
                numbers = written(tree, terms, longest=10**6)
        # Nothing is said twice, as in 2 = 2 = 2.
        if numbers and numbers.text in (result.text, rule and rule.text):
            numbers = None
        if rule and rule.text == result.text:
            rule = None
        return Line(self.subject, rule, numbers, result, self.sign)


def worked(
    subject: Term,
    rule: Term,
    tree: Node,
    operands: dict[str, Rounded],
    result: Rounded,
    sign: str = "=",
) -> UnroundedLine:
    return UnroundedLine(subject, rule, Calculation(tree, operands, result), result, sign)


def in_symbols(tree: Node, names: Names) -> Term:
    """As `written`, but remembered: the symbols are the same at every step."""
    return _in_symbols(tree, tuple(names.items()))


@lru_cache(maxsize=512)
def _in_symbols(tree: Node, names: tuple[tuple[str, str | Term], ...]) -> Term:
    return written(tree, dict(names))
