"""Writes the loop for one rule on one problem.

With few parameters, each gets its own float variable and the equations are repeated for each: about
fifteen times faster than numpy calls on tiny arrays. Otherwise the same equations run on arrays.
"""

import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from engine.descent.equations import equations_of
from engine.descent.rules import RULES
from engine.descent.searches import newton_direction
from engine.formulas.code import define, statements
from engine.formulas.functions import ARRAY, SCALAR
from engine.problems.problem import Problem
from engine.types import Floats

Batch = tuple[Floats, Floats, float]  # features, y, and the cost's weight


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


def batch_gradient(point: Floats, batch: Batch) -> tuple[Floats, float]:
    """The gradient and the loss on one batch."""
    features, y, weight = batch
    errors = features.dot(point) - y
    return weight * errors.dot(features), weight / 2 * errors.dot(errors)


@dataclass(frozen=True)
class Loop:
    """A state is one row: the point, then each thing the rule remembers, then any batch loss.

    That last column is added here if `function` records it. Plan works it out afterwards instead.
    """

    function: Callable[..., None]
    width: int
    on_floats: bool
    parts: int  # of a state

    def run(
        self, state: Floats, step: int, rates: Iterable[float], batches: Iterable[Any] | None
    ) -> tuple[Floats, Exception | None]:
        """The states after `state`, one per rate, and what cut them short if anything did."""
        recorded: list[Any] = []
        batch_losses: list[float] = []
        failure = None
        size = self.width // self.parts
        if self.on_floats:
            values = state[: self.width].tolist()
        else:
            values = [state[i * size : (i + 1) * size].copy() for i in range(self.parts)]
        try:
            with np.errstate(all="ignore"):
                self.function(values, count(step + 1), rates, batches, recorded, batch_losses)
        except (ArithmeticError, ValueError) as error:
            failure = error
        if self.on_floats:
            flat = np.frombuffer(struct.pack(f"{len(recorded)}d", *recorded))
        else:
            flat = np.concatenate([np.empty(0), *recorded])
        states = flat.reshape(-1, self.width)
        if batch_losses:
            states = np.column_stack([states, batch_losses[: len(states)]])
        return states, failure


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
        "height": problem.height,
        "batch_gradient": batch_gradient,
    }
    if solve := problem.hessian_solver:
        scope[newton_direction.__name__] = lambda theta, g, hessian: solve(g)
    return scope


def write_loop(problem: Problem, optimizer: str, hyper: Mapping[str, float], batched: bool) -> Loop:
    equations = equations_of(optimizer)
    on_floats = bool(problem.gradient_code) and not RULES[optimizer].search
    suffixes = [f"_{index}" for index in range(problem.size)] if on_floats else [""]
    state = [name + suffix for name in equations.state for suffix in suffixes]
    sources = {"rate": "rates"}
    if "t" in equations.names:
        sources["t"] = "numbers"
    if batched:
        sources["batch"] = "batches"
        gradient = batch_code(problem.size, on_floats)
    else:
        gradient = [*problem.gradient_code] if on_floats else ["g = gradient(theta)"]
    each_step = [
        *gradient,
        *(line for suffix in suffixes for line in update_code(optimizer, suffix)),
        *(f"recorded.append({name})" for name in state),
    ]
    walked = ", ".join(sources.values())
    body = [
        f"{', '.join(state)}, = state",
        f"for {', '.join(sources)} in {f'zip({walked})' if len(sources) > 1 else walked}:",
        *(f" {line}" for line in each_step),
    ]
    scope = SCALAR | dict(hyper) if on_floats else scope_for(problem, optimizer, hyper)
    arguments = ["state", "numbers", "rates", "batches", "recorded", "batch_losses"]
    parts = len(equations.state)
    return Loop(define(arguments, body, scope), parts * problem.size, on_floats, parts)
