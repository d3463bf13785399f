"""Reads the program's own equations. Typed text never comes here: it goes to parse.py.

These are Python but for ^, so a fit to data can start without building the grammar.
"""

import ast
import math
from functools import lru_cache

from descent_lab.engine.formulas.tree import Node, Statement, call, number, variable

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}


@lru_cache(maxsize=512)
def built_in(text: str) -> Node:
    return _tree(ast.parse(text.replace("^", "**"), mode="eval").body)


@lru_cache(maxsize=512)
def statement(text: str) -> Statement:
    """From `name = expression`."""
    name, _, value = text.partition("=")
    return name.strip(), built_in(value.strip())


def _tree(node: ast.expr) -> Node:
    match node:
        case ast.Constant(value=int() | float() as value):
            return number(value)
        case ast.Name(id="pi"):
            return Node("number", value=math.pi, name="π")
        case ast.Name(id=name):
            return variable(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return call("neg", _tree(operand))
        case ast.BinOp(left=left, op=op, right=right):
            return call(_OPERATORS[type(op)], _tree(left), _tree(right))
        case ast.Call(func=ast.Name(id=function), args=arguments):
            return call(function, *map(_tree, arguments))
    raise SyntaxError(f"an equation can't use {ast.unparse(node)}")
