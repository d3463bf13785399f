"""Turns typed text into a checked tree, or points at what is wrong with it."""

import math
import operator
import re
from collections.abc import Callable
from functools import lru_cache, reduce

from lark import Token, UnexpectedInput
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive, v_args

from engine.errors import InputError
from engine.formulas.functions import ALIASES, CONSTANTS, SCALAR
from engine.formulas.grammar import CLOSE_BAR, GREEK, OPEN_BAR, parser
from engine.formulas.tree import Node, call, fold, number

MAX_LENGTH = 1000
MAX_LEVELS = 50

# One character for one, so that positions in messages stay true.
_PLAIN_SYMBOLS = str.maketrans("−–—×·⋅∙÷（）₀₁₂₃₄₅₆₇₈₉", "---****/()0123456789")
_PLAIN_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_LEFT_SIDE = re.compile(r"\s*\w+\s*(\([\w\s,]*\))?\s*:?=")
_OPERATORS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "neg": operator.neg,
}


class _Fault(Exception):
    def __init__(self, message: str, position: int | None) -> None:
        self.message, self.position = message, position or 0


def parse_formula(text: str) -> Node:
    """A formula as people write it, with or without a leading `f(x) =`."""
    return _parse(text, "formula", "sum", whole_words=False)


def parse_condition(text: str) -> Node:
    """Comparisons joined by and, or and not."""
    plain = text.replace("≤", "<=").replace("≥", ">=").replace("≠", "!=").replace("||", " or ")
    return _parse(plain, "condition", "condition", whole_words=True)


@lru_cache(maxsize=128)
def parse_expression(text: str) -> Node:
    """An expression in which names are whole words."""
    return _parse(text, "expression", "sum", whole_words=True)


def _parse(text: str, field: str, start: str, whole_words: bool) -> Node:
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"The {field} has {len(text):,} characters. The limit is {MAX_LENGTH:,}.", field
        )
    if not text.strip():
        raise InputError(f"The {field} is empty.", field)
    plain = text.translate(_PLAIN_SYMBOLS)
    if field == "formula" and (left := _LEFT_SIDE.match(plain)):
        plain = " " * left.end() + plain[left.end() :]
    try:
        plain = _pair_brackets(plain)
        try:
            tree: Node = _Builder().transform(parser(start, whole_words).parse(plain))
        except UnexpectedInput as error:
            raise _explain(error, plain, field) from None
        except VisitError as error:
            raise error.orig_exc from None
        if fold(tree, _levels) > MAX_LEVELS:
            raise _Fault(f"it nests more than {MAX_LEVELS} levels deep", 0)
    except _Fault as fault:
        raise InputError(_point_at(text, field, fault), field) from None
    return tree


def _point_at(text: str, field: str, fault: _Fault) -> str:
    first = max(0, fault.position - 24)
    excerpt = re.sub(r"\s", " ", text[first : fault.position + 12])
    return (
        f"Can't read the {field} at position {fault.position + 1}: {fault.message}.\n"
        f"{excerpt}\n{' ' * (fault.position - first)}^"
    )


def _pair_brackets(text: str) -> str:
    """Check that brackets pair up, and tell the opening bar of |x| from the closing one."""
    closers = {"(": ")", "[": "]", "{": "}", OPEN_BAR: CLOSE_BAR}
    marked, opened, previous = list(text), list[int](), "("
    for position, symbol in enumerate(text):
        if symbol == "|":
            in_bars = bool(opened) and marked[opened[-1]] == OPEN_BAR
            closes = in_bars and previous not in f"+-*/^{OPEN_BAR}"
            symbol = marked[position] = CLOSE_BAR if closes else OPEN_BAR
        if symbol in closers:
            opened.append(position)
            if len(opened) > MAX_LEVELS:
                raise _Fault(f"it nests more than {MAX_LEVELS} levels deep", position)
        elif symbol in closers.values() and (not opened or closers[marked[opened.pop()]] != symbol):
            raise _Fault(f"this “{text[position]}” closes nothing", position)
        previous = symbol.strip() or previous
    if opened:
        raise _Fault(f"this “{text[opened[-1]]}” is never closed", opened[-1])
    return "".join(marked)


def _explain(error: UnexpectedInput, text: str, field: str) -> _Fault:
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        if field == "condition" and not re.search("[<>=]", text):
            return _Fault("it needs a comparison, as in loss < 100", len(text.rstrip()))
        return _Fault("it ends too soon", len(text.rstrip()))
    position = error.pos_in_stream or 0
    found = str(token or text[position]).replace(OPEN_BAR, "|").replace(CLOSE_BAR, "|")
    if found == "," and text[position + 1 : position + 2].isdigit():
        return _Fault("write numbers with a decimal point and no commas, as in 0.5", position)
    if token is not None and token.type == "NUMBER":
        return _Fault(f"an operator is missing before {found}", position)
    return _Fault(f"“{found}” is not expected here", position)


def _levels(node: Node, below: list[int]) -> int:
    """Sums and products are flat however long they are."""
    return max(below, default=0) + (
        bool(below) and node.op not in ("+", "-", "*", "/", "and", "or")
    )


def _compare(op: str, left: Node, right: Node) -> Node:
    if op == "!=":  # like the others, it must be false of a value that does not exist
        return call("or", call("<", left, right), call(">", left, right))
    return call("==" if op == "=" else op, left, right)


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, Node]):
    """One method per rule of the grammar."""

    def __init__(self) -> None:
        super().__init__(visit_tokens=False)
        self._constants: dict[Node, float] = {}

    def _make(self, op: str, at: Token | None, *args: Node) -> Node:
        """Works out parts with no variable now, so that 9^9^9 and 1/0 never reach a run."""
        node, position = call(op, *args), at.start_pos if at else 0
        if op == "/" and self._constants.get(args[1]) == 0:
            raise _Fault("this divides by zero", position)
        if all(arg in self._constants for arg in args):
            try:
                value = (_OPERATORS | SCALAR)[op](*(self._constants[arg] for arg in args))
            except OverflowError:
                value = math.inf
            except ValueError:
                raise _Fault("this part has no real value", position) from None
            self._constant(node, value, position)
        return node

    def _constant(self, node: Node, value: float, position: int | None) -> Node:
        if not math.isfinite(value):
            raise _Fault("this number is too large (numbers end at 1.8e308)", position)
        self._constants[node] = value
        return node

    def number(self, token: Token) -> Node:
        value = float(token.translate(_PLAIN_DIGITS))
        return self._constant(number(value), value, token.start_pos)

    def name(self, token: Token) -> Node:
        if token in CONSTANTS:
            value = CONSTANTS[token]
            node = Node("number", value=value, name="e" if token == "e" else "π")
            return self._constant(node, value, token.start_pos)
        name = re.sub(r"_(?=\d)", "", token)
        for spelled, letter in GREEK.items():
            name = name.replace(letter, spelled)
        return Node("name", name=name)

    def exponent(self, token: Token, power: Node | None = None) -> tuple[Token, Node]:
        return token, power or self.number(token)

    def counted_power(self, token: Token, count: Token) -> tuple[Token, Node]:
        return token, self.number(count)

    def inverse_power(self, token: Token, minus: Token, count: Token) -> tuple[Token, Node]:
        return token, number(-1)  # sin^-1 has two readings, so apply_power refuses it

    def power(self, base: Node, exponent: tuple[Token, Node]) -> Node:
        if base.op == "number" and base.name == "e":
            return self._make("exp", *exponent)
        return self._make("^", exponent[0], base, exponent[1])

    def number_power(self, token: Token, exponent: tuple[Token, Node]) -> Node:
        return self.power(self.number(token), exponent)

    def name_power(self, token: Token, exponent: tuple[Token, Node]) -> Node:
        return self.power(self.name(token), exponent)

    def binary(self, left: Node, token: Token, right: Node) -> Node:
        return self._make(str(token), token, left, right)

    def side_by_side(self, left: Node, right: Node) -> Node:
        return self._make("*", None, left, right)

    def negate(self, token: Token, node: Node) -> Node:
        return self._make("neg", token, node)

    def positive(self, token: Token, node: Node) -> Node:
        return node

    def absolute(self, node: Node) -> Node:
        return self._make("abs", None, node)

    def apply(self, token: Token, node: Node) -> Node:
        return self._make(ALIASES.get(token.lower(), token.lower()), token, node)

    def apply_absolute(self, token: Token, node: Node) -> Node:
        return self.apply(token, self.absolute(node))

    def apply_power(self, token: Token, exponent: tuple[Token, Node], node: Node) -> Node:
        if exponent[1].value < 0:
            raise _Fault(f"write 1/{token}(x), or the inverse by its name", token.start_pos)
        return self.power(self.apply(token, node), exponent)

    def apply_pair(self, token: Token, left: Node, right: Node) -> Node:
        return self._make(token.lower().replace("pow", "^"), token, left, right)

    def comparison(self, *parts: Node | Token) -> Node:
        sides = [part for part in parts if isinstance(part, Node)]
        tests = [
            _compare(str(token), left, right)
            for left, token, right in zip(sides, parts[1::2], sides[1:], strict=False)
        ]
        return reduce(lambda left, right: call("and", left, right), tests)

    def both(self, left: Node, token: Token, right: Node) -> Node:
        return call("and", left, right)

    def either(self, left: Node, token: Token, right: Node) -> Node:
        return call("or", left, right)

    def negation(self, token: Token, node: Node) -> Node:
        return call("not", node)
