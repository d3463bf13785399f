import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.formulas.display import display
from descent_lab.engine.formulas.parse import parse_formula
from descent_lab.engine.problems.formula import Formula

X, Y = 0.7, 1.3


def value(text):
    problem = Formula(text)
    return problem.loss(np.resize([X, Y], problem.size))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5x^2-2x+3", 0.5 * X**2 - 2 * X + 3),
        ("x**2", X**2),
        ("x²+y⁻¹", X**2 + 1 / Y),
        ("3xy", 3 * X * Y),
        ("2sin(x)", 2 * math.sin(X)),
        ("sin 2x", math.sin(2 * X)),
        ("sin(x)y", math.sin(X) * Y),
        ("sin x cos y", math.sin(X) * math.cos(Y)),
        ("sin^2(x)", math.sin(X) ** 2),
        ("sin(x)^2", math.sin(X) ** 2),
        ("e^(-x)", math.exp(-X)),
        ("e^-x^2", math.exp(-(X**2))),
        ("xe^x", X * math.exp(X)),
        ("1e-2x", 0.01 * X),
        ("2e^x", 2 * math.exp(X)),
        ("f(x, y) = x − y", X - Y),
        ("y = x^2", X**2),
        ("-x^2", -(X**2)),
        ("2^x^2", 2 ** (X**2)),
        ("x^2y", X**2 * Y),
        ("e^2 x + e^2*y", math.e**2 * (X + Y)),
        ("(w[0]-3)^2 + w[ 1 ]", (X - 3) ** 2 + Y),
        ("x(1) - 2x(2)", X - 2 * Y),
        ("theta[0] - 2θ_{1}", X - 2 * Y),
        ("x[y + 1] + pi(2)", X * (Y + 1) + 2 * math.pi),
        ("(x-1)^(2/3)", math.cbrt(X - 1) ** 2),
        ("(x-1)^(1/3) + (-8)^(-1/3)", math.cbrt(X - 1) - 0.5),
        ("(x-y)^(6/10)", -((Y - X) ** 0.6)),
        ("1/2x", X / 2),
        ("x/2/4", X / 8),
        ("x - 1 - 2", X - 3),
        ("x--1", X + 1),
        ("(x+1)(x-1)", X**2 - 1),
        ("ln(x) + log(x) + log10(x)", 2 * math.log(X) + math.log10(X)),
        ("cos(2pi x) + 2πy", math.cos(2 * math.pi * X) + 2 * math.pi * Y),
        ("||x-1|-2||y|", abs(abs(X - 1) - 2) * Y),
        ("√x × 2 ÷ y", math.sqrt(X) * 2 / Y),
        ("np.exp(x) + math.sqrt(y)", math.exp(X) + math.sqrt(Y)),
        ("max(0, 1-x) + min(x, y)", 1 - X + X),
        ("theta0 - 2θ₁", X - 2 * Y),
        ("x_1^2 + x2", X**2 + Y),
        ("w - 2b", Y - 2 * X),
        ("SIN(x) + [x+{1}]", math.sin(X) + X + 1),
        ("+".join(["x"] * 500), 500 * X),
    ],
    ids=lambda case: str(case)[:24],
)
def test_formulas_mean_what_people_mean(text, expected):
    assert value(text) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (" ", "empty"),
        ("(x+1", "position 1: this “(” is never closed"),
        ("x+1)", "position 4"),
        ("x+*2", "position 3"),
        ("x^", "ends too soon"),
        ("x 2", "operator is missing"),
        ("0,5x", "decimal point"),
        ("x + 1/0", "divides by zero"),
        ("x + sqrt(-1)", "no real value"),
        ("x + 9^9^9^9", "too large"),
        ("1e999x", "too large"),
        ("sin^-1(x)", "inverse"),
        ("42", "needs a variable"),
        ("a+b+c+d+f+g+h+i+j+k+l", "11 variables"),
        ("(x - loss)^2", "“loss” is not a function"),
        ("__import__('os').getcwd()", "position 1"),
        ("ſin(x)", "position 1"),
        ("x.real", "position 2"),
        ("x+" * 500 + "x", "1,000"),
        ("(" * 51 + "x" + ")" * 51, "50 levels"),
        ("x^" * 60 + "x", "50 levels"),
        ("-" * 900 + "x", "50 levels"),
    ],
    ids=lambda case: case[:24],
)
def test_refusals_name_the_fault(text, complaint):
    with pytest.raises(InputError) as refusal:
        Formula(text)
    assert complaint in str(refusal.value)
    assert refusal.value.field == "formula"


def test_the_caret_stands_under_the_fault():
    with pytest.raises(InputError) as refusal:
        parse_formula("x + " * 20 + "$")
    _, excerpt, caret = str(refusal.value).split("\n")
    assert excerpt[caret.index("^")] == "$"


def test_a_formula_is_shown_as_understood_with_its_derivative():
    assert Formula("0.5x**2-2*x+3").understood == ["f(x) = 0.5x² − 2x + 3", "df/dx = x − 2"]


PIECES = [*"xy+-*/^()|², e", "2", "0", ".5", "1e300", "sin", "ln(", "sqrt", "max(", "pi", "⁻¹"]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_is_refused_or_shown_as_something_that_means_the_same(text):
    with contextlib.suppress(InputError):
        expected = value(text)
        try:
            again = value(display(parse_formula(text)))
        except InputError as error:
            pytest.fail(f"what was shown can't be read back: {error}")
        assert again == pytest.approx(expected, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("e^2x - 4x", "e^(2x) or e^2*x"),
        ("e**-0.5x", "e^(-0.5x) or e^-0.5*x"),
        ("2^3x", "2^(3x) or 2^3*x"),
        ("x^ab", "x^(ab) or x^a*b"),
        ("w[i]^2", "as in w[0]"),
        ("w[-1]^2", "as in w[0]"),
    ],
)
def test_text_with_two_readings_is_asked_about(text, offered):
    with pytest.raises(InputError) as refusal:
        parse_formula(text)
    assert offered in str(refusal.value)


def test_an_odd_root_has_its_slope_on_both_sides():
    slopes = Formula("x^(2/3)").gradients(np.array([[-8.0], [8.0]]))[:, 0]
    assert slopes == pytest.approx([-1 / 3, 1 / 3])
    assert math.isnan(Formula("x^(1/2)").loss(np.array([-1.0])))
