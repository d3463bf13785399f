"""How both processes name the parts of a program."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from typing import Any

Span = tuple[int, int, int, int]  # first line and byte, last line and byte
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def span(node: Any) -> Span:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def within(node: ast.AST, skipping: tuple[type, ...] = FUNCTIONS) -> Iterator[ast.AST]:
    """The nodes below this one, but not those inside the kinds that are skipped."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, skipping):
            yield from within(child, skipping)


def called_name(node: ast.AST) -> str:
    """The last name of what is called: `dot` for `np.dot(a, b)`. Empty if it is no call."""
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", "")


def self_calls(node: ast.AST) -> list[ast.Return]:
    """The `return f(…)` statements of a function f that repeats by calling itself."""
    if not isinstance(node, ast.FunctionDef):
        return []
    return [
        each
        for each in within(node, (*FUNCTIONS, ast.For, ast.While))
        if isinstance(each, ast.Return)
        and isinstance(each.value, ast.Call)
        and getattr(each.value.func, "id", "") == node.name
    ]


def loops(tree: ast.AST) -> list[Any]:
    """Whatever repeats, in the order written. A loop is known by its place in this list."""
    found = [node for node in ast.walk(tree) if _repeats(node)]
    return sorted(found, key=span)


def _repeats(node: ast.AST) -> bool:
    if isinstance(node, ast.ListComp):  # as in [model.step() for _ in range(n)]
        name, (first, *others) = called_name(node.elt), node.generators
        used = {each.id for each in ast.walk(node.elt) if isinstance(each, ast.Name)}
        counts_only = isinstance(first.target, ast.Name) and first.target.id not in used
        return bool(name and counts_only and not others and not hasattr(builtins, name))
    return isinstance(node, (ast.For, ast.While)) or bool(self_calls(node))
