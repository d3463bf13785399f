"""A rule's equations, parsed once."""

import inspect
from dataclasses import dataclass
from functools import cache

from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.tree import Node, variables
from descent_lab.engine.optimizers.rules import RULES


@dataclass(frozen=True)
class Equations:
    lines: tuple[tuple[str, Node], ...]
    state: tuple[str, ...]  # what is carried from step to step: theta first
    shared: frozenset[str]  # names with one value for all parameters
    search_arguments: tuple[str, ...]

    @property
    def names(self) -> set[str]:
        return variables(*(tree for _, tree in self.lines)) | {name for name, _ in self.lines}


@cache
def equations_of(optimizer: str) -> Equations:
    rule = RULES[optimizer]
    sides = [equation.split(" = ") for equation in rule.equations]
    lines = tuple((name, built_in(text)) for name, text in sides)
    read: set[str] = set()
    state = ["theta"]
    for name, tree in lines:
        read |= variables(tree)
        if name in read and name not in state:
            state.append(name)
    shared = {"rate", "t", *rule.hyper}
    if rule.search and not rule.search.per_parameter:
        shared.add(rule.search.name)
    arguments = inspect.signature(rule.search.function).parameters if rule.search else ()
    return Equations(lines, tuple(state), frozenset(shared), tuple(arguments))
