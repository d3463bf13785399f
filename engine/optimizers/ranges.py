"""The range that a rule keeps the parameters in, if it ends in clip, min or max."""

import math
from collections.abc import Mapping

from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import SCALAR
from descent_lab.engine.formulas.tree import variables
from descent_lab.engine.optimizers.equations import Equations


def allowed_range(equations: Equations, constants: Mapping[str, float]) -> tuple[float, float]:
    """No step lands outside it. An end that is not a constant counts as none."""
    tree, low, high = dict(equations.lines)["theta"], -math.inf, math.inf
    while tree.op in ("min", "max"):
        bound, inner = sorted(tree.args, key=lambda arg: not variables(arg) <= constants.keys())
        if not variables(bound) <= constants.keys():
            break
        try:
            edge = evaluator([bound], [*constants], SCALAR)(*constants.values())[0]
        except (ArithmeticError, ValueError):
            break
        edge = min(max(edge, low), high)  # what is applied later has the last word
        low, high = (edge, high) if tree.op == "max" else (low, edge)
        tree = inner
    return low, high
