"""Writes checked trees as Python and compiles them.

Only operators, known functions, floats and names that the caller supplies are ever written,
so nothing that a user typed reaches the compiler.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.formulas.functions import ALL_FUNCTIONS
from descent_lab.engine.formulas.tree import Node, fold, walk

Written = tuple[str, int]  # the text, and how tightly it binds

_ATOM, _POWER, _SIGN, _PRODUCT, _SUM, _TEST = 6, 5, 4, 3, 2, 1
_STRENGTH = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_LOGIC = {"and": "&", "or": "|"}  # these work on arrays
_LONGEST_LINE = 200  # Python's compiler refuses deeply nested expressions


def statements(
    results: Mapping[str, Node], names: Mapping[str, str], numpy: bool = False
) -> list[str]:
    """Lines that assign each result, working out shared parts once."""
    nodes = walk(results.values())
    uses = Counter([*results.values(), *(arg for node in nodes for arg in node.args)])
    written: dict[Node, Written] = {}
    lines: list[str] = []
    for node in nodes:
        text, strength = _write(node, [written[arg] for arg in node.args], names, numpy)
        is_slow = len(text) > 16 or node.op in ALL_FUNCTIONS
        if node.args and ((uses[node] > 1 and is_slow) or len(text) > _LONGEST_LINE):
            lines.append(f"part{len(lines)} = {text}")
            text, strength = f"part{len(lines) - 1}", _ATOM
        written[node] = text, strength
    return [*lines, *(f"{target} = {written[node][0]}" for target, node in results.items())]


def expression(root: Node, names: Mapping[str, str], numpy: bool = False) -> str:
    """One tree on one line."""
    written: Written = fold(root, lambda node, args: _write(node, args, names, numpy))
    return written[0]


def _write(node: Node, args: list[Written], names: Mapping[str, str], numpy: bool) -> Written:
    def side(index: int, at_least: int) -> str:
        text, strength = args[index]
        return text if strength >= at_least else f"({text})"

    op = node.op
    if op == "number":
        return repr(node.value), _ATOM
    if op == "name":
        return names[node.name], _ATOM
    if op == "neg":
        return f"-{side(0, _SIGN)}", _SIGN
    if op == "not":
        return f"{side(0, _ATOM)} ^ True", _TEST
    if op in _STRENGTH:
        strength = _STRENGTH[op]
        return f"{side(0, strength)} {op} {side(1, strength + 1)}", strength
    if op == "^":
        exponent = node.args[1]
        if exponent.op == "number" and exponent.value == 2 and args[0][0].isidentifier():
            return f"{args[0][0]} * {args[0][0]}", _PRODUCT
        if exponent.op == "number" and exponent.value.is_integer():
            return f"{side(0, _ATOM)} ** {args[1][0].removesuffix('.0')}", _POWER
        op = "pow"
    if numpy and op in ALL_FUNCTIONS and "(" in (form := ALL_FUNCTIONS[op].numpy_name):
        return re.sub(r"\bu\b", lambda _: side(0, _ATOM), form), _PRODUCT
    if op.isidentifier() and op not in _LOGIC:
        function = f"np.{ALL_FUNCTIONS[op].numpy_name}" if numpy and op in ALL_FUNCTIONS else op
        return f"{function}({', '.join(text for text, _ in args)})", _ATOM
    return f"{side(0, _SUM)} {_LOGIC.get(op, op)} {side(1, _SUM)}", _TEST


def array_text(values: Floats | Ints) -> str:
    return f"np.array({values.tolist()})".replace("], [", "],\n    [")


def define(
    parameters: Sequence[str], body: Sequence[str], namespace: Mapping[str, Any]
) -> Callable[..., Any]:
    """The function with this body, with `namespace` as its globals."""
    scope = dict(namespace)
    exec(_compile(f"def function({', '.join(parameters)}):\n " + "\n ".join(body)), scope)
    function: Callable[..., Any] = scope["function"]
    return function


@lru_cache(maxsize=64)
def _compile(source: str) -> CodeType:
    return compile(source, "<descent>", "exec")


def evaluator(
    nodes: Sequence[Node], variables: Sequence[str], namespace: Mapping[str, Any]
) -> Callable[..., tuple[Any, ...]]:
    """A function from the variables' values to the nodes' values."""
    names = {variable: f"in{index}" for index, variable in enumerate(variables)}
    results = {f"out{index}": node for index, node in enumerate(nodes)}
    body = [*statements(results, names), f"return {', '.join(results)},"]
    return define([*names.values()], body, namespace)
