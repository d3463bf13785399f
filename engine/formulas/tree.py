"""The small tree that every formula, condition and update rule becomes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """`op` is "number", "name", "neg", an operator such as "+", or a function such as "sin"."""

    op: str
    args: tuple["Node", ...] = ()
    value: float = 0.0
    name: str = ""  # of a variable, or of a number such as pi


Statement = tuple[str, Node]  # a name, and what it is set to


def number(value: float) -> Node:
    return Node("number", value=float(value))


def variable(name: str) -> Node:
    return Node("name", name=name)


def call(op: str, *args: Node) -> Node:
    return Node(op, args)


def walk(roots: Iterable[Node]) -> list[Node]:
    """Every node once, arguments first. Not recursive: a long sum is a deep tree."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((arg, False) for arg in reversed(node.args))
    return order


def fold(root: Node, combine: Callable[[Node, list[T]], T]) -> T:
    """Combine each node with the results for its arguments."""
    results: dict[Node, T] = {}
    for node in walk([root]):
        results[node] = combine(node, [results[arg] for arg in node.args])
    return results[root]


def substitute(root: Node, replacements: Mapping[str, Node]) -> Node:
    def put_in(node: Node, args: list[Node]) -> Node:
        if node.op == "name":
            return replacements.get(node.name, node)
        return call(node.op, *args) if args else node

    return fold(root, put_in)


def variables(*roots: Node) -> set[str]:
    return {node.name for node in walk(roots) if node.op == "name"}
