"""Breakpoint conditions, tested on a whole block of steps at once."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Bools, Floats
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import Node, variables
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.problems.weight_names import weight_names
from descent_lab.engine.runs.steps import Steps

READY_MADE = {"The loss went up": "change > 0", "A gradient changed sign": "flips > 0"}

_HYPHENATED = re.compile("loss-change|step-size", re.IGNORECASE)
_QUANTITIES: dict[str, Callable[[Steps], Any]] = {
    "step": lambda steps: steps.numbers.astype(float),
    "loss": attrgetter("loss"),
    "validation_loss": attrgetter("validation_loss"),
    "change": attrgetter("change"),
    "loss_change": attrgetter("change"),
    "gradient": attrgetter("gradient_norm"),
    "gradient_norm": attrgetter("gradient_norm"),
    "step_size": attrgetter("step_size"),
    "flips": attrgetter("flips"),
    "rate": attrgetter("rate"),
}


def quantities_of(problem: Problem) -> dict[str, Callable[[Steps], Any]]:
    def column(table: str, index: int) -> Callable[[Steps], Any]:
        return lambda steps: getattr(steps, table)[:, index]

    found = dict(_QUANTITIES)
    for index, name in enumerate(problem.names):
        found[name] = column("theta", index)
        found[f"g{name.removeprefix('theta')}"] = column("gradient", index)
    found |= {name: column("theta", index) for index, name in enumerate(weight_names(problem))}
    if not any(name.startswith("theta") for name in problem.names):
        found |= {f"theta{index}": found[name] for index, name in enumerate(problem.names)}
    return found


class Quantity:
    """An expression over the numbers of a step, such as `theta1 - 28`."""

    @staticmethod
    def _parse(text: str) -> Node:
        from descent_lab.engine.formulas.parse import parse_expression  # lark is slow to load

        return parse_expression(text)

    def __init__(self, text: str, problem: Problem) -> None:
        self.text = text.strip()
        # The stop rules' names have hyphens, and people will type them here too.
        tree = self._parse(_HYPHENATED.sub(lambda name: name[0].replace("-", "_"), text))
        known, names = quantities_of(problem), sorted(variables(tree))
        if not names:
            raise InputError("The condition names nothing that changes, such as loss.", "condition")
        for name in names:
            if name not in known and name.lower() not in known:
                raise InputError(
                    f"A condition has no “{name[:40]}”. It can use step, loss, change, gradient, "
                    f"step_size, flips, rate and {', '.join(problem.names[:4])}.",
                    "condition",
                )
        self._inputs = [known.get(name) or known[name.lower()] for name in names]
        self._evaluate = evaluator([tree], names, ARRAY)

    def values(self, steps: Steps) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self._evaluate(*(read(steps) for read in self._inputs))[0])


class Condition(Quantity):
    """A comparison of such expressions."""

    @staticmethod
    def _parse(text: str) -> Node:
        from descent_lab.engine.formulas.parse import parse_condition

        return parse_condition(text)

    def holds(self, steps: Steps) -> Bools:
        return self.values(steps).astype(bool, copy=False)

    def first_hit(self, steps: Steps, after: int) -> int | None:
        """The first step past `after` at which the condition turns true."""
        holds = self.holds(steps)
        if not holds.any():
            return None
        turns = holds & (steps.numbers > after)
        turns[1:] &= ~holds[:-1]
        return int(steps.numbers[turns.argmax()]) if turns.any() else None
