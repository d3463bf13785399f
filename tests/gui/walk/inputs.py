"""What the walk types, pastes and opens: mostly sensible, and sometimes not."""

import re
import sys

import numpy as np

from tests.gui.programs import BUGGY, line_fit

NUMBERS = ["1", "2", "3", "7", "40", "0.5", "0.9", "0.1", "0.02"] * 2
NUMBERS += ["0", "0,01", "1e-6", "1e-300", "-3", "1e150", "1e308", "2000", "auto", "", "x", "1,2,3"]
FORMULAS = ["x^2", "x^2-y^2", "sqrt(x)", "ln(x)+y", "1/x", "tan(x)y", "|x|+|y|", "e^(x^2)", "x"]
FORMULAS += ["x-x", "(x", "1e300x^2", "sqrt(1-x^2-y^2)", "sin(1/x)", "a^2 + b^2 + (c - a)^4"]
RULES = [
    "theta = theta + rate*g",
    "theta = theta - rate*g/sqrt(g)",
    "# <b>Odd</b>\nk = -2; big = 1e300; theta = theta - rate*(k*g - old)/big; old = g",
    "theta = t^t",
    "theta = 3",
    "beta = 0; theta -= rate*g/beta",
    "d = newton_direction(); theta = clip(theta - rate*d, -1, 1)",
    "v = v + g",
    "theta = (theta",
    "",
]
CONDITIONS = ["loss < 1", "change > 0", "flips > 0", "theta1 > 30", "step = 5", "y >", "always"]
WORDS = ["{loss now}", "{x at 3}{", "loss", "2", "-1", "{a of b}", "}}", "<b>A & é", "Look.", ""]
TRACES = ["1,2,3\n2,nan,inf", "x=0.2", "0.1 0.2", "?", "step 0: x=1\nstep 1: x=0.8", ""]

# By the control's label. The first that matches is used, and any other control gets NUMBERS.
_TEXTS = {
    "field formula": FORMULAS,
    "field typed model": ["a*exp(b*x)", "a/x", "a*ln(x - b)", "a*x1 + sin(b*x2)", "x", "a*x+b+c"],
    "field fixed": ["", "theta0=1", "b=0, a=2", "θ1=1e300", "="],
    "field validation": ["0", "20%", "0.5", "99%", "2"],
    "field start$": ["1, 2", "1, 2, 3", "0, 0, 0, 1", "random", "", "x"],
    "RuleDialog": RULES,
    "BreakpointsTab|Done when|Condition of": CONDITIONS,
    "At step|Near enough": NUMBERS,
    "Sample program": ["fit", "none"],
    "LessonEditor|RunsTab": WORDS,
    "CheckTab": TRACES,
    "Formulas of columns": ["", "log(a)", "a*b; u^2", "1/0", "("],
    "PythonDialog: Python": [sys.executable, "no such python"],
    "Other parameters": ["w, b", "nothing", ""],
}
FILES = {
    "plain.csv": "a,b\n1,2\n2,5\n4,7\n",
    "one-row.csv": "a,b\n1,2\n",
    "flat.csv": "a,b\n3,5\n3,5\n3,5\n",
    "far.csv": "t,v\n1000000001,1e-9\n1000000002,3e-9\n1000000004,4e-9\n",
    "dates.csv": "day;n;note\n2024-01-05;1,5;a\n2024-03-01;;b\n2025-06-30;4;c\n2025-07-30;5;c\n",
    "wide.csv": "\n".join(",".join(str(r * c * c % 11) for c in range(1, 13)) for r in range(9)),
    "long.csv": "".join(f"{n % 97},{n % 89}\n" for n in range(5000)),
    "labels.csv": "u,v,kind\n"
    + "".join(f"{n % 7},{n % 5},{'abc'[n % 4 % 3]}\n" for n in range(30)),
    "pass.csv": "hours,passed\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n",
    "bad.csv": "nothing here",
}
PROGRAMS = {"right.py": line_fit(), "wrong.py": BUGGY, "raises.py": "for n in range(3):\n    1/0\n"}


def texts_for(label):
    return next((texts for key, texts in _TEXTS.items() if re.search(key, label)), NUMBERS)


def _classes(rows, count):
    a, b, c = np.random.default_rng(rows).normal(size=(3, rows))
    ranks = (a + b * b + c / 2).argsort().argsort()
    lines = zip(a, b, c, ranks * count // rows, strict=True)
    return "a,b,c,y\n" + "".join(f"{a:.3f},{b:.3f},{c:.3f},k{y}\n" for a, b, c, y in lines)


def write_files(folder):
    """A folder each of data, programs and a class's printed numbers, and one to write in."""
    classes = {
        "two.csv": _classes(60, 2),
        "eight.csv": _classes(400, 8),
        "many.csv": _classes(4000, 2),
    }
    outputs = {f"{number}.txt": text for number, text in enumerate(TRACES)}
    for part, files in (("data", FILES | classes), ("programs", PROGRAMS), ("outputs", outputs)):
        (folder / part).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / part / name).write_text(text, "utf-8")
    (folder / "written").mkdir(exist_ok=True)
