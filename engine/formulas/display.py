"""Writes a tree as a textbook would. Every bracket is decided here."""

import re
from collections.abc import Mapping

from descent_lab.engine.base.numerals import SUBSCRIPTS, show
from descent_lab.engine.formulas.functions import GREEK
from descent_lab.engine.formulas.terms import (
    ATOM,
    POWER,
    PRODUCT,
    SIGN,
    SUM,
    Term,
    brackets,
    fraction,
    group,
    is_scientific,
    joined,
    letter,
    numeral,
    operator,
    power,
    root,
    row,
    summation,
    word,
)
from descent_lab.engine.formulas.tree import Node, fold

LONGEST = 2000  # the derivative of a long product is very long
_COEFFICIENT = re.compile(r"−?[\d.]+")
_NUMERAL = re.compile(r"−?[\d.]+(e-?\d+)?")
_MINUS, _PLUS, _LESS = word("−"), operator("+"), operator("−")

Names = Mapping[str, str | Term]


def symbol(name: str) -> str:
    """theta0 as θ₀."""
    stem = name.rstrip("0123456789")
    return GREEK.get(stem, stem) + name[len(stem) :].translate(SUBSCRIPTS)


def display(tree: Node, names: Names | None = None, longest: int = LONGEST) -> str:
    return written(tree, names, longest).text


def written(tree: Node, names: Names | None = None, longest: int = LONGEST) -> Term:
    """`names` gives what to write for a name: a symbol, a number or any term.

    What is longer than `longest` is cut short, and ends in "…".
    """

    def write(node: Node, args: list[Term]) -> Term:
        term = _write(node, args, names or {})
        if len(term.text) <= longest:
            return term
        return Term("word", term.text[:longest] + "…", strength=term.strength)

    return fold(tree, write)


def leaf(text: str | Term) -> Term:
    if isinstance(text, Term):
        return text
    return numeral(text) if _NUMERAL.fullmatch(text) else letter(text)


def _write(node: Node, args: list[Term], names: Names) -> Term:
    def is_loose(index: int, at_least: int) -> bool:
        return args[index].strength < at_least or (index > 0 and args[index].text[0] == "−")

    def side(index: int, at_least: int) -> Term:
        return brackets(args[index]) if is_loose(index, at_least) else args[index]

    def stacked(index: int, at_least: int) -> Term:
        return group(args[index]) if is_loose(index, at_least) else args[index]

    def factor(index: int, at_least: int) -> Term:
        if node.args[index].op != "/":  # a negative number put in for a name is bracketed
            is_put_in = node.args[index].op == "name" and args[index].kind == "numeral"
            return side(index, PRODUCT if is_put_in else at_least)
        return (group if args[index].kind == "fraction" else brackets)(args[index])

    match node.op:
        case "number":
            return leaf(node.name or show(node.value, 15))
        case "name":
            return leaf(names.get(node.name) or symbol(node.name))
        case "neg":
            return row(_MINUS, side(0, PRODUCT), strength=SIGN)
        case "+":
            return row(args[0], _PLUS, side(1, SUM))
        case "-":
            return row(args[0], _LESS, side(1, PRODUCT))
        case "*":
            return _product(factor(0, SIGN), factor(1, PRODUCT), bool(names))
        case "/":
            return fraction(stacked(0, SIGN), stacked(1, POWER))
        case "^":
            is_tall = args[0].kind == "fraction"
            return power(brackets(args[0]) if is_tall else side(0, ATOM), stacked(1, ATOM))
        case "abs":
            return brackets(args[0], "||")
        case "sqrt":
            return root(args[0])
        case "sum":
            return summation(side(0, PRODUCT))
    inside = brackets(joined(",", *args))
    return row(Term("word", node.op, mark="function"), inside, strength=ATOM)


def _product(left: Term, right: Term, always_dot: bool) -> Term:
    """Typeset, factors stand side by side unless they would then read as something else."""
    is_coefficient = _COEFFICIENT.fullmatch(left.text) and re.match(r"[^\d.e]", right.text)
    dot = "" if is_coefficient and not always_dot else "·"
    if is_scientific(right):  # not 2×3×10⁻⁶
        right = brackets(right)._replace(text=right.text)
    last, first, mark = _edge(left, -1), _edge(right, 0), ""
    if first.kind == "numeral" or (first.kind == "fraction" and last.kind != "letter"):
        mark = "×"
    elif _is_name(last) or (_is_name(first) and last.kind != "numeral"):
        mark = "·"
    strength = SIGN if left.text[0] == "−" else PRODUCT
    return row(left, Term("times", dot, mark=mark), right, strength=strength)


def _edge(term: Term, end: int) -> Term:
    """What a term starts with (0) or ends with (−1)."""
    while term.kind in ("row", "group", "power"):
        term = term.parts[0 if term.kind == "power" else end]
    return term


def _is_name(term: Term) -> bool:
    """Of several letters, which would run into its neighbour."""
    if term.kind == "letter":
        return term.text[:2].isascii() and term.text[:2].isalpha() and len(term.text) > 1
    return term.kind == "word" and not term.mark and term.text not in "()|√("
