"""Builds a tree from what the grammar recognised."""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from lark import Token
from lark.visitors import Transformer_NonRecursive, v_args

from descent_lab.engine.formulas.functions import ALIASES, CONSTANTS, GREEK, SCALAR
from descent_lab.engine.formulas.tree import Node, call, fold, number, variable

_PLAIN_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_OPERATORS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "neg": operator.neg,
}
_NEVER_NEGATIVE = ("number", "abs", "exp", "sqrt", "cosh")


class Fault(Exception):
    """What is wrong with the text, and where."""

    def __init__(self, message: str, position: int | None) -> None:
        self.message, self.position = message, position or 0


def _compare(op: str, left: Node, right: Node) -> Node:
    if op == "!=":  # like the others, it must be false of a value that does not exist
        return call("or", call("<", left, right), call(">", left, right))
    return call("==" if op == "=" else op, left, right)


def _unsigned(node: Node) -> Node:
    return node.args[0] if node.op == "neg" else node


def _never_negative(root: Node) -> bool:
    def judge(node: Node, parts: list[bool]) -> bool:
        if node.op == "^":
            return parts[0] or (node.args[1].op == "number" and node.args[1].value % 2 == 0)
        return all(parts) if node.op in ("+", "*", "/") else node.op in _NEVER_NEGATIVE

    return fold(root, judge)


@v_args(inline=True)
class Builder(Transformer_NonRecursive[Token, Node]):
    """One method per rule of the grammar."""

    def __init__(self) -> None:
        super().__init__(visit_tokens=False)
        self._constants: dict[Node, float] = {}
        self._whole: set[Node] = set()  # numbers that were typed with no decimal point

    def _make(self, op: str, at: Token | None, *args: Node) -> Node:
        """Works out parts with no variable now, so that 9^9^9 and 1/0 never reach a run."""
        node, position = call(op, *args), at.start_pos if at else 0
        if op == "/" and self._constants.get(args[1]) == 0:
            raise Fault("this divides by zero", position)
        if all(arg in self._constants for arg in args):
            try:
                value = (_OPERATORS | SCALAR)[op](*(self._constants[arg] for arg in args))
            except OverflowError:
                value = math.inf
            except ValueError:
                raise Fault("this part has no real value", position) from None
            self._constant(node, value, position)
        return node

    def _constant(self, node: Node, value: float, position: int | None) -> Node:
        if not math.isfinite(value):
            raise Fault("this number is too large (numbers end at 1.8e308)", position)
        self._constants[node] = value
        return node

    def number(self, token: Token) -> Node:
        value = float(token.translate(_PLAIN_DIGITS))
        node = number(value)
        if token.isdigit():
            self._whole.add(node)
        return self._constant(node, value, token.start_pos)

    def name(self, token: Token) -> Node:
        if token in CONSTANTS:
            value = CONSTANTS[token]
            node = Node("number", value=value, name="e" if token == "e" else "π")
            return self._constant(node, value, token.start_pos)
        name = re.sub(r"_(?=\d)", "", re.sub(r"[][(){} ]", "", token))
        for spelled, letter in GREEK.items():
            name = name.replace(letter, spelled)
        return variable(name)

    def exponent(self, token: Token, power: Node | None = None) -> tuple[Token, Node]:
        return token, power or self.number(token)

    def counted_power(self, token: Token, count: Token) -> tuple[Token, Node]:
        return token, self.number(count)

    def inverse_power(self, token: Token, minus: Token, count: Token) -> tuple[Token, Node]:
        return token, number(-1)  # sin^-1 has two readings, so apply_power refuses it

    def power(self, base: Node, exponent: tuple[Token, Node]) -> Node:
        if base.op == "number" and base.name == "e":
            return self._make("exp", *exponent)
        token, power = exponent
        fraction = self._fraction(power)
        if fraction.denominator == 1 or fraction.denominator % 2 == 0 or _never_negative(base):
            return self._make("^", token, base, power)
        # An odd root of a negative number is real, though pow does not find it.
        size = self._make("^", token, self.absolute(base), power)
        if fraction.numerator % 2 == 0:
            return size
        return self._make("*", token, self._make("sign", token, base), size)

    def _fraction(self, node: Node) -> Fraction:
        """The size of a fraction of whole numbers, such as −2/3. Anything else gives 1."""
        node = _unsigned(node)
        parts = [_unsigned(part) for part in node.args]
        if node.op != "/" or not self._whole.issuperset(parts):
            return Fraction(1)
        return Fraction(*(int(part.value) for part in parts))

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
            raise Fault(f"write 1/{token}(x), or the inverse by its name", token.start_pos)
        return self.power(self.apply(token, node), exponent)

    def apply_pair(self, token: Token, left: Node, right: Node) -> Node:
        return self._make(token.lower().replace("pow", "^"), token, left, right)

    def clip(self, token: Token, node: Node, low: Node, high: Node) -> Node:
        if self._constants.get(low, -math.inf) > self._constants.get(high, math.inf):
            raise Fault("the low end comes first, as in clip(x, -1, 1)", token.start_pos)
        return self._make("min", token, self._make("max", token, node, low), high)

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
