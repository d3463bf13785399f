import math

import numpy as np
import pytest

from descent_lab.engine.problems.formula import Formula
from descent_lab.engine.problems.line_probe import has_no_lower_bound, probe_line


@pytest.mark.parametrize(
    ("text", "point", "expected"),
    [
        ("cos(x)", [math.pi + 1e-4], "minimum"),
        ("cos(x)", [math.pi + 0.05], "slope"),
        ("cos(x)", [1e-5], "maximum"),
        ("cos(x)", [2e5 * math.pi + 2], "slope"),
        ("x^4", [0], "minimum"),
        ("x^4", [5e-4], "minimum"),
        ("x^4", [3e-3], "slope"),
        ("x^10", [0.01], "slope"),
        ("x^3", [1e-12], "saddle"),
        ("-x^4", [0], "maximum"),
        ("|x|", [1e-4], "minimum"),
        ("|x|", [0.05], "slope"),
        ("-|x|", [0], "maximum"),
        ("max(x, 0)", [-1], "minimum"),
        ("1e20 + x^4", [0], "minimum"),
        ("exp(-x)", [50], "slope"),
        ("1 - exp(-x^2)", [40], "flat"),
        ("sqrt(x)", [1e-8], "slope"),
        ("x - 1e-5ln(x)", [1e-5], "minimum"),
        ("ln(x^4) + x", [1e-40], "slope"),
        ("sqrt(|x|)", [1e-12], "minimum"),
        ("tanh(xy)^2 + x^2", [1e-11, -0.5], "minimum"),
        ("exp(-x) + y^2", [40, 1e-13], "slope"),
        ("y/x + x^2", [1e-40, -2], "slope"),
        ("x^2 - y^2", [1e-6, 0], "saddle"),
        ("x^3 - 3xy^2", [0, 0], "saddle"),
        ("x^2 + y^4", [1e-5, 1e-4], "minimum"),
        ("x^2 + y^3", [0, 0], "saddle"),
        ("x^2 + 1e-9y", [0, 0], "slope"),
        ("exp(-x) + y^2", [40, 1e-9], "slope"),
        ("(1-x)^2 + 100(y-x^2)^2", [0.9999, 0.9998], "minimum"),
        ("(1-x)^2 + 100(y-x^2)^2", [0.99, 0.9801], "slope"),
        ("(x^2 + y^2 - 1)^2", [0.6, 0.8001], "minimum"),
        ("|x| + |y|", [1e-4, -2e-4], "minimum"),
        ("|x - 3y|", [0.30001, 0.1], "minimum"),
        ("sqrt(x^2 + y^2)", [0, 0], "minimum"),
        ("sqrt(x^2 + y^2)", [1e-4, 1e-4], "minimum"),
        ("(1-x)^2 + 100|y - x^2|", [0.4, 0.16001], "slope"),
        ("max(0, 1 - x)", [0.9999], "minimum"),
        ("max(0, 1 - x)^2 + y^2 + 5", [30, 0], "minimum"),
        ("min(1, x^2)", [3], "flat"),
        ("exp(-x)", [800], "flat"),
        ("tanh(x)", [-30], "flat"),
        ("x^2 + tanh(y)", [0, 30], "flat"),
        ("x^2 + exp(y)", [0, -800], "flat"),
        ("(y - x^2)(y - 2x^2)", [0, 0], "saddle"),
        ("1/x + y^2", [-1e-40, 0], "slope"),
        ("sin(x^2)", [math.sqrt(24_000 * math.pi)], "slope"),
        ("sin(x^2)", [math.sqrt(24_001.5 * math.pi)], "minimum"),
        ("|x^2 + y^2 - 1|", [0.6, 0.8001], "minimum"),
        ("sqrt(|x + 2y|) + y^2", [-0.2, 0.1], "slope"),
        ("sqrt(|x|) + y^2", [1e-9, 1e-5], "minimum"),
        ("1/(xy - 1) - 1/(xy - 1)^2", [-1.04280844, -0.96004948], "slope"),
        ("1/(xy - 1) - 1/(xy - 1)^2", [-1.04225984, -0.95945364], "slope"),
        ("xyz", [0, 0, 0], "saddle"),
        ("x^4 + y^4 + z^4 + w^2", [0, 1e-4, 0, 0], "minimum"),
        ("x^2 + y^2 + z^2 + w^3", [0, 0, 0, 0], "saddle"),
        ("|x| + |y - z| + |z - 1|", [1e-4, 1, 1.0001], "minimum"),
        ("|x - y| + |y - z| + 0.01(x - 3)^2", [1, 1.0001, 1], "slope"),
        (
            " + ".join(f"|{a} - {b}|" for a, b in zip("abcdfghij", "bcdfghijk", strict=True))
            + " + 0.1k^2",
            [1] * 9 + [1.0001],
            "slope",
        ),
        (" + ".join(f"|{name}|" for name in "abcdfghijk"), [1e-5] * 10, "minimum"),
    ],
)
def test_kinds_of_point_are_told_apart(text, point, expected):
    point = np.array(point, float)
    assert Formula(text).point_kind(point, point + 1) == expected


@pytest.mark.parametrize(
    ("text", "start", "kind"),
    [
        ("x - ln(x)", 4, "minimum"),
        ("x^4 - x^2", 2, "minimum"),
        ("1 - exp(-x^2)", 3, "minimum"),
        ("x ln(x)", 2, "minimum"),
        ("|x - 0.3|", 2, "kink"),
        ("sqrt(x)", 1.3, "edge"),
        ("asin(x)", 0.2, "edge"),
        ("exp(-x)", 0, "asymptote"),
        ("1/x", 1, "asymptote"),
        ("atan(x)", 1, "asymptote"),
        ("x", 1, "unbounded"),
        ("-ln(x)", 1, "unbounded"),
        ("ln(x)", 1.3, "pole"),
        ("1/x", -1.3, "pole"),
        ("-exp(x)", 0, "unbounded"),
        ("x^6 - x^7", 2, "unbounded"),
    ],
)
def test_how_a_slope_ends(text, start, kind):
    assert probe_line(Formula(text), np.array([start], float)).kind == kind


@pytest.mark.parametrize(
    ("text", "start", "expected"),
    [
        ("ln(|x - pi|)", 1, True),
        ("tan(x)", 1, True),
        ("-exp(exp(x))", 1, True),
        ("ln(1 + (x - 3)^2)", 1e100, False),
        ("ln(1e-60 + x^2)", 1.3, False),
        ("x^2/1000 - 2ln(1 + exp(x))", 1, False),  # exp overflows before the minimum at 1000
    ],
)
def test_a_pole_is_told_from_a_deep_minimum(text, start, expected):
    problem, point = Formula(text), np.array([start], float)
    assert has_no_lower_bound(problem, point, probe_line(problem, point)) == expected
