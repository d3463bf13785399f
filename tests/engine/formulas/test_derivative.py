import numpy as np
import pytest
import sympy

from descent_lab.engine.formulas.functions import FUNCTIONS
from descent_lab.engine.problems.formula import Formula

x, y = sympy.symbols("x y", real=True)
NAMES = {
    "x": x,
    "y": y,
    "sigmoid": lambda u: 1 / (1 + sympy.exp(-u)),
    "softplus": lambda u: sympy.log(1 + sympy.exp(u)),
    "log2": lambda u: sympy.log(u, 2),
    "log10": lambda u: sympy.log(u, 10),
    "max": lambda u, v: sympy.Piecewise((u, u > v), (v, True)),
    "min": lambda u, v: sympy.Piecewise((u, u < v), (v, True)),
}
FORMULAS = [
    *(f"{name}(x*y/2 + x/5)" for name in FUNCTIONS if name != "sign"),
    "(1 - x)**2 + 100*(y - x**2)**2",
    "x**y + y**-2 - 2**x + x**(1/3)",
    "-(x - y)/(-3) - -x*y/(x**2 + 1)",
    "6*x**2/3 - y/4 + 1/(x*y)",
    "max(x**2, y) - 3*min(x*y, sin(x))",
]


@pytest.mark.parametrize("text", FORMULAS)
def test_gradient_and_hessian_agree_with_sympy(text):
    problem, oracle = Formula(text), sympy.sympify(text, locals=NAMES)
    point = np.array([0.7, 1.3])

    def derived(*by):
        return float(oracle.diff(*by).subs({x: 0.7, y: 1.3}))

    slopes = pytest.approx([derived(x), derived(y)], rel=1e-13)
    assert problem.gradient(point) == slopes
    assert problem.gradients(point[None])[0] == slopes
    bends = [derived(a, b) for a in (x, y) for b in (x, y)]
    assert problem.hessian(point).ravel() == pytest.approx(bends, rel=1e-12, abs=1e-14)


def test_the_losing_side_of_max_leaves_no_rounding_behind():
    assert Formula("max(1e20x, 0.1x)").gradient(np.array([-1.0])) == [0.1]


def test_whole_powers_of_negative_numbers_have_slopes():
    assert Formula("x^3 + x^-2").gradient(np.array([-2.0])) == [12.25]
