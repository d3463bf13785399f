import math

import numpy as np
import pytest

from descent_lab.engine.problems.formula import Formula
from descent_lab.engine.problems.line_probe import probe_line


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
