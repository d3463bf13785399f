"""Gaussian elimination on trees, for a symmetric matrix."""

from collections.abc import Sequence
from functools import partial, reduce

from descent_lab.engine.formulas.tree import Node, call, number

# A pivot outside these multiples of its diagonal entry needs the rows exchanged, or may be a 0.
_LEAST, _MOST = number(1e-6), number(1e3)


def eliminate(matrix: Sequence[Node], right: Sequence[Node]) -> tuple[list[Node], Node]:
    """The solution of matrix·x = right, and a test that it can be trusted. `matrix` is by rows."""
    size, tests = len(right), list[Node]()
    rows = [[*matrix[i * size : (i + 1) * size], right[i]] for i in range(size)]
    for i, row in enumerate(rows):
        share = call("abs", call("/", row[i], matrix[i * size + i]))
        tests += [call("<", _LEAST, share), call("<", share, _MOST)]
        for j in range(i + 1, size):
            factor = call("/", row[j], row[i])
            for k in range(j, size + 1):
                rows[j][k] = call("-", rows[j][k], call("*", factor, row[k]))
    solution: dict[int, Node] = {}
    for i in reversed(range(size)):
        known = (call("*", rows[i][j], value) for j, value in solution.items())
        solution[i] = call("/", reduce(partial(call, "-"), known, rows[i][size]), rows[i][i])
    return [solution[i] for i in range(size)], reduce(partial(call, "and"), tests)
