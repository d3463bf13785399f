"""What a search needs, on a few plain floats. Calls to numpy would take nearly all of the time.

Each function takes theta and g as sequences.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from descent_lab.engine.formulas.code import define, statements
from descent_lab.engine.formulas.elimination import eliminate
from descent_lab.engine.formulas.functions import SCALAR
from descent_lab.engine.formulas.tree import Node, call, substitute, variable
from descent_lab.engine.optimizers.searches import newton_direction
from descent_lab.engine.problems.problem import Problem

Function = Callable[..., Any]


def _slopes(problem: Problem) -> list[Node]:
    return [variable(f"_g{index}") for index in range(problem.size)]


@lru_cache(maxsize=16)  # a drag or a sweep makes many plans for one formula
def newton_on_floats(problem: Problem) -> Function:
    """In place of `newton_direction`, which it leaves the hard cases to."""

    def with_pivoting(theta: Sequence[float], g: Sequence[float], hessian: Function) -> Any:
        return newton_direction(np.array(theta), np.array(g), hessian).tolist()

    solution, is_accurate = eliminate(problem.hessian_trees, _slopes(problem))
    parts = {f"d{index}": tree for index, tree in enumerate(solution)}
    ending = f"if is_accurate: return {', '.join(parts)},"
    return _compiled(problem, parts | {"is_accurate": is_accurate}, ending, with_pivoting)


def line_on_floats(problem: Problem) -> dict[str, Function]:
    """What `backtrack` takes from the problem."""

    def on_arrays(theta: Sequence[float], g: Sequence[float], a: float) -> float:
        return problem.loss_after(np.array(theta), np.array(g), a)

    assert problem.excess_loss_tree
    moved = {
        name: call("-", variable(name), call("*", variable("_last"), slope))
        for name, slope in zip(problem.names, _slopes(problem), strict=True)
    }
    loss = {"loss": substitute(problem.excess_loss_tree, moved)}
    products = " + ".join(f"u[{index}] * v[{index}]" for index in range(problem.size))
    return {
        "_loss_after": _compiled(problem, loss, "return loss", on_arrays),
        "_dot": define(["u", "v"], [f"return {products}"], {}),
    }


def _compiled(
    problem: Problem, results: Mapping[str, Node], ending: str, otherwise: Function
) -> Function:
    """A function of theta, g and `_last`. Where floats raise an error, `otherwise` answers."""
    theta = {name: f"theta{index}" for index, name in enumerate(problem.names)}
    g = {slope.name: slope.name for slope in _slopes(problem)}
    body = [
        f"{', '.join(theta.values())}, = theta",
        f"{', '.join(g)}, = g",
        "try:",
        *(f" {line}" for line in (*statements(results, theta | g | {"_last": "last"}), ending)),
        "except (ArithmeticError, ValueError): pass",
        "return otherwise(theta, g, last)",
    ]
    return define(["theta", "g", "last"], body, SCALAR | {"otherwise": otherwise})
