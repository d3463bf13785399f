"""Builds trees without the clutter of 0·x, 1·x and x¹, so that derivatives read well."""

import math
from collections.abc import Iterable
from functools import partial, reduce

from descent_lab.engine.formulas.tree import Node, call, number

ZERO, ONE, TWO = number(0), number(1), number(2)


def is_plain(node: Node) -> bool:
    """A number with no name: π stays π."""
    return node.op == "number" and not node.name


def equals(node: Node, value: float) -> bool:
    return is_plain(node) and node.value == value


def _signed(value: float, otherwise: Node) -> Node:
    """Signs are kept in "neg" nodes, where the rules below can move them."""
    if not math.isfinite(value):
        return otherwise
    return call("neg", number(-value)) if value < 0 else number(value)


def negate(a: Node) -> Node:
    if equals(a, 0):
        return a
    return a.args[0] if a.op == "neg" else call("neg", a)


def add(a: Node, b: Node) -> Node:
    if equals(a, 0) or equals(b, 0):
        return b if equals(a, 0) else a
    if b.op == "neg":
        return subtract(a, b.args[0])
    if is_plain(a) and is_plain(b):
        return _signed(a.value + b.value, call("+", a, b))
    return call("+", a, b)


def subtract(a: Node, b: Node) -> Node:
    if equals(a, 0) or equals(b, 0):
        return negate(b) if equals(a, 0) else a
    if b.op == "neg":
        return add(a, b.args[0])
    if a.op == "neg" and is_plain(a.args[0]) and is_plain(b):
        return negate(add(a.args[0], b))
    if is_plain(a) and is_plain(b):
        return _signed(a.value - b.value, call("-", a, b))
    return call("-", a, b)


def split_factor(node: Node) -> tuple[float, Node]:
    """A node as a number times the rest."""
    factor = 1.0
    while node.op == "neg":
        factor, node = -factor, node.args[0]
    if is_plain(node):
        return factor * node.value, ONE
    if node.op == "*" and is_plain(node.args[0]):
        return factor * node.args[0].value, node.args[1]
    return factor, node


def multiply(a: Node, b: Node) -> Node:
    (left_factor, left), (right_factor, right) = split_factor(a), split_factor(b)
    factor = left_factor * right_factor
    if left_factor == 0 or right_factor == 0:
        return ZERO
    if factor == 0 or not math.isfinite(factor):
        return call("*", a, b)
    rest = right if left is ONE else left if right is ONE else call("*", left, right)
    if rest is ONE:
        rest = number(abs(factor))
    elif abs(factor) != 1:
        rest = call("*", number(abs(factor)), rest)
    return negate(rest) if factor < 0 else rest


def divide(a: Node, b: Node) -> Node:
    if equals(a, 0) or equals(b, 1):
        return a
    if a.op == "neg":
        return negate(call("/", a.args[0], b))
    factor, rest = split_factor(a)
    if is_plain(b) and b.value and (factor / b.value).is_integer() and factor / b.value:
        return multiply(number(factor / b.value), rest)
    return call("/", a, b)


def dot(factors: Iterable[float], terms: Iterable[Node]) -> Node:
    """Σ factor·term, added from left to right, with no regard for how it reads."""
    pairs = list(zip(factors, terms, strict=True))
    parts = [term if f == 1 else call("*", number(f), term) for f, term in pairs if f]
    return reduce(partial(call, "+"), parts) if parts else call("*", ZERO, pairs[0][1])


def power(a: Node, b: Node) -> Node:
    if equals(b, 0):
        return ONE
    return a if equals(b, 1) else call("^", a, b)
