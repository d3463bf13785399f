"""A fit's prediction at one point, as an equation."""

from descent_lab.engine.base.types import Floats
from descent_lab.engine.formulas.algebra import ONE
from descent_lab.engine.formulas.code import expression
from descent_lab.engine.formulas.display import display
from descent_lab.engine.formulas.tree import Node, call, substitute, variable
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.model import x_variables


def predicted_name(fit: Fit) -> str:
    """The left side: y, or the chance of its second class."""
    name, classes = fit.data.y_name, fit.data.classes
    return f"P({name} = {classes[1]})" if len(classes) == 2 else name


def curve_tree(fit: Fit, point: Floats, most_terms: int = 1000) -> Node:
    """The right side, in x or in x1, x2, …"""
    score = fit.model.equation(point, x_variables(len(fit.data.x_names)), most_terms)
    return score if score.op == "softmax" else substitute(fit.row_loss.prediction, {"z": score})


def equation(fit: Fit, point: Floats, most_terms: int = 1000) -> str:
    """The right side in the columns' names, as in 1771.81 + 28.7766·area."""
    names = dict(zip(x_variables(len(fit.data.x_names)), fit.data.x_names, strict=True))
    return display(curve_tree(fit, point, most_terms), names, longest=10**6)


def python_equation(fit: Fit, point: Floats) -> str:
    sigmoid = call("/", ONE, call("+", ONE, call("exp", call("neg", variable("z")))))
    curve = curve_tree(fit, point)
    if curve.op == "sigmoid":  # which Python lacks
        curve = substitute(sigmoid, {"z": curve.args[0]})
    return expression(curve, {name: name for name in x_variables(len(fit.data.x_names))})
