"""Writes the loop for one rule on one problem.

With few parameters, each gets its own float variable and the equations are repeated for each: about
fifteen times faster than numpy calls on tiny arrays. Otherwise the same equations run on arrays.
"""

import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.code import define, statements
from descent_lab.engine.formulas.functions import ARRAY, SCALAR
from descent_lab.engine.optimizers.equations import equations_of
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.optimizers.searches import newton_direction
from descent_lab.engine.problems.problem import Problem

Batch = tuple[Floats, Floats, float]  # features, y, and the cost's weight
_SOURCES = {"rate": "rates", "t": "numbers", "batch": "batches"}


def update_code(optimizer: str, suffix: str = "", numpy: bool = False) -> list[str]:
    """The rule as lines of Python, with `suffix` on every name that belongs to a parameter."""
    equations, search = equations_of(optimizer), RULES[optimizer].search
    names = {name: name if name in equations.shared else name + suffix for name in equations.names}
    lines = []
    if search:
        arguments = ", ".join(equations.search_arguments)
        lines.append(f"{search.name} = {search.function.__name__}({arguments})")
    for name, tree in equations.lines:
        lines += statements({names[name]: tree}, names, numpy)
    return lines


@dataclass(frozen=True)
class Loop:
    """A state is one row: the point, then each thing that is remembered."""

    function: Callable[..., None]
    width: int
    on_floats: bool
    parts: int  # of a state

    def run(
        self, state: Floats, step: int, rates: Iterable[float], batches: Iterable[Any] | None
    ) -> tuple[Floats, Exception | None]:
        """The states after `state`, one per rate, and what cut them short if anything did."""
        recorded: list[Any] = []
        failure = None
        size = self.width // self.parts
        if self.on_floats:
            values = state[: self.width].tolist()
        else:
            values = [state[i * size : (i + 1) * size].copy() for i in range(self.parts)]
        try:
            with np.errstate(all="ignore"):
                self.function(values, count(step + 1), rates, batches, recorded)
        except (ArithmeticError, ValueError) as error:
            failure = error
        if self.on_floats:
            flat = np.frombuffer(struct.pack(f"{len(recorded)}d", *recorded))
        else:
            flat = np.concatenate([np.empty(0), *recorded])
        return flat.reshape(-1, self.width), failure


def batch_code(size: int, on_floats: bool) -> list[str]:
    """Lines that set the gradient from one item of `Stack.for_loop`."""
    if not on_floats:
        return ["x, y, weight = batch", "g = weight * (x.dot(theta) - y).dot(x)"]
    # Σx·x and Σx·y are summed for many batches at once, which leaves g = Σx·x·θ − Σx·y.
    every = range(size)
    sums = [[*(f"xx_{i}_{j}" for j in every), f"xy_{i}"] for i in every]
    return [
        f"{', '.join(name for row in sums for name in row)} = batch",
        *(f"g_{i} = {' + '.join(f'xx_{i}_{j}*theta_{j}' for j in every)} - xy_{i}" for i in every),
    ]


def scope_for(problem: Problem, optimizer: str, hyper: Mapping[str, float]) -> dict[str, Any]:
    """What a rule's code may refer to, when it runs on arrays."""
    search = RULES[optimizer].search
    scope = {
        **ARRAY,
        "pow": pow,
        **hyper,
        **({search.function.__name__: search.function} if search else {}),
        "gradient": problem.gradient,
        "hessian": problem.hessian,
        "excess_loss": problem.excess_loss,
    }
    if solve := problem.hessian_solver:
        scope[newton_direction.__name__] = lambda theta, g, hessian: solve(g)
    return scope


def suffixes_for(size: int, on_floats: bool) -> list[str]:
    return [f"_{index}" for index in range(size)] if on_floats else [""]


def loop_around(
    each_step: Sequence[str],
    parts: Sequence[str],
    size: int,
    on_floats: bool,
    scope: Mapping[str, Any],
) -> Loop:
    """`parts` are the names to carry and record. The lines may use `rate`, `t` and `batch`."""
    state = [name + suffix for name in parts for suffix in suffixes_for(size, on_floats)]
    used = {"rate", *re.findall(r"\w+", " ".join(each_step))}
    sources = {name: source for name, source in _SOURCES.items() if name in used}
    walked = ", ".join(sources.values())
    body = [
        f"{', '.join(state)}, = state",
        f"for {', '.join(sources)} in {f'zip({walked})' if len(sources) > 1 else walked}:",
        *(f" {line}" for line in each_step),
        *(f" recorded.append({name})" for name in state),
    ]
    function = define(["state", "numbers", "rates", "batches", "recorded"], body, scope)
    return Loop(function, len(parts) * size, on_floats, len(parts))


def write_loop(problem: Problem, optimizer: str, hyper: Mapping[str, float], batched: bool) -> Loop:
    on_floats = bool(problem.gradient_code) and not RULES[optimizer].search
    if batched:
        each_step = batch_code(problem.size, on_floats)
    else:
        each_step = [*problem.gradient_code] if on_floats else ["g = gradient(theta)"]
    for suffix in suffixes_for(problem.size, on_floats):
        each_step += update_code(optimizer, suffix)
    scope = SCALAR | dict(hyper) if on_floats else scope_for(problem, optimizer, hyper)
    return loop_around(each_step, equations_of(optimizer).state, problem.size, on_floats, scope)
