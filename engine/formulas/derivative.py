"""Exact derivatives, by the rules of a first calculus course."""

import re

from descent_lab.engine.formulas.algebra import (
    ONE,
    TWO,
    ZERO,
    add,
    divide,
    equals,
    multiply,
    negate,
    power,
    subtract,
)
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.functions import FUNCTIONS
from descent_lab.engine.formulas.tree import Node, call, fold, substitute


def derivative(root: Node, variable: str) -> Node:
    def rule(node: Node, slopes: list[Node]) -> Node:
        if node.op == "name" and node.name == variable:
            return ONE
        if all(equals(slope, 0) for slope in slopes):
            return ZERO
        if node.op == "neg":
            return negate(slopes[0])
        if node.op in FUNCTIONS:
            return _chain(node, slopes[0])
        return _of_pair(node, *node.args, *slopes)

    return fold(root, rule)


def _of_pair(node: Node, *parts: Node) -> Node:
    u, v, du, dv = parts
    match node.op:
        case "+":
            return add(du, dv)
        case "-":
            return subtract(du, dv)
        case "*":
            return add(multiply(du, v), multiply(u, dv))
        case "/" if equals(dv, 0):
            return divide(du, v)
        case "/":
            return divide(subtract(multiply(du, v), multiply(u, dv)), power(v, TWO))
        case "^" if equals(dv, 0):
            return multiply(multiply(v, power(u, subtract(v, ONE))), du)
        case "^":
            return multiply(node, add(multiply(dv, call("ln", u)), divide(multiply(v, du), u)))
    # max and min take the slope of the side that wins, and half of each in a tie.
    lead = call("sign", subtract(u, v) if node.op == "max" else subtract(v, u))
    return divide(add(multiply(add(ONE, lead), du), multiply(subtract(ONE, lead), dv)), TWO)


def _chain(node: Node, inner_slope: Node) -> Node:
    # Where the function comes into its own derivative, as exp does, it is worked out once.
    rule = re.sub(rf"\b{node.op}\(u\)", "itself", FUNCTIONS[node.op].derivative)
    outer = substitute(built_in(rule), {"u": node.args[0], "itself": node})
    if outer.op == "/":
        return divide(multiply(outer.args[0], inner_slope), outer.args[1])
    return multiply(inner_slope, outer)
