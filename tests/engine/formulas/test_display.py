import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descent_lab.engine.explain.latex import latex
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.display import written
from descent_lab.engine.formulas.functions import SCALAR
from descent_lab.engine.formulas.terms import flattened, on_one_line, row
from descent_lab.engine.formulas.tree import call, number, variable

VALUES = {"x": "−1.5", "y": "2.5e-1"}
TREES = st.recursive(
    st.sampled_from([variable("x"), variable("y"), number(2), number(0.7)]),
    lambda trees: (
        st.builds(call, st.sampled_from("+-*/^"), trees, trees)
        | st.builds(call, st.sampled_from(["neg", "sqrt", "sin"]), trees)
    ),
    max_leaves=14,
)


def as_seen(term):
    """Python for what a reader sees: only a bar, a root or a raised exponent groups unbracketed."""
    parts = [as_seen(part) for part in term.parts]
    match term.kind:
        case "fraction":
            return f"(({parts[0]})/({parts[1]}))"
        case "power":
            return f"{parts[0]}**({parts[1]})"
        case "root":
            return f"sqrt({parts[0]})"
        case "brackets":
            return f"({parts[0]})"
        case "row" | "group":
            return "".join(parts)
        case "times":
            return "/" if term.mark == "/" else "*"
    text = term.text.replace("−", "-").replace("^", "**").replace("√", "sqrt")
    return re.sub(r"e(-?\d+)", r"*10**(\1)", text)


@settings(max_examples=300, deadline=None)
@given(TREES)
def test_typeset_or_flat_a_tree_means_the_same(tree):
    try:
        (expected,) = evaluator([tree], ["x", "y"], SCALAR)(-1.5, 0.25)
    except (ArithmeticError, ValueError):
        return
    term = written(tree, VALUES)
    for form in (term, flattened(term), row(*on_one_line(term) or [term])):
        seen = eval(as_seen(form), {"sqrt": math.sqrt, "sin": math.sin})
        assert seen == pytest.approx(expected), as_seen(form)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a + b)/(2*c)", r"\frac{a + b}{2\,c}"),
        ("2*(1/3)", r"2 \times \frac{1}{3}"),
        ("x*3e-7", r"x\,(3\times 10^{-7})"),
        ("(a/b)^2", r"\left(\frac{a}{b}\right)^{2}"),
        ("sqrt(theta0) - abs(x)", r"\sqrt{\theta_{0}} - |x|"),
        ("sigmoid(z)", r"\operatorname{sigmoid}(z)"),
        ("decay*k", r"\mathrm{decay} \cdot k"),
    ],
)
def test_latex(text, expected):
    assert latex(written(built_in(text))) == expected
