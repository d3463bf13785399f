"""Any text is refused with a message, or gives a rule that everything downstream can handle.

For more cases, or others: RULE_SEEDS=1000:9000 uv run pytest tests/engine/optimizers/test_fuzz.py
"""

import math
import os
import random
import re

import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.explain.latex import aligned
from descent_lab.engine.explain.rule_terms import pseudocode
from descent_lab.engine.explain.step_explanation import StepExplanation, phases_of
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.optimizers.typed import EXAMPLES, copy_of
from descent_lab.engine.runs.step_details import step_details
from tests.engine.examples import NARROW, WIDE, finished, formula, last_theta, script_theta

SEEDS = range(*map(int, os.environ.get("RULE_SEEDS", "0:100").split(":")))
BOWL = formula("x^2 + 3y^2", 1, -2)
PROBLEMS = [BOWL, BOWL.but(noise=1.0), NARROW.but(batch=4), WIDE, WIDE.but(fixed=(("theta1", 1),))]
TEXTS = [
    *EXAMPLES.values(),
    *(copy_of(rule, {n: h.default for n, h in rule.hyper.items()}) for rule in RULES.values()),
]
PIECES = [
    *"+-*/^()[]{}|,;#=\n\r\t\0 .'\"\\_<>!&@%:←·−²₁θαβεπ√\u0302\u2028\u00a0é٣𝑥\udc80",
    *("theta", "g", "rate", "t", "e", "0", "-1", "1e308", "1e-320", "9^9", "t^t", "**", "+="),
    *("sqrt", "ln(", "max(", "clip(", "exp", "or", "not", "lambda", "np.", "_hat", "backtrack()"),
    *("/0", "/(t-2)", "^0.5", "^t", "^-1", "*1e308", "/g", "; theta = t", "; g2 = g2*g2 + 9"),
]


def mutated(draw):
    parts = re.findall(r"[\w.]+|.", draw.choice(TEXTS), re.DOTALL)
    for _ in range(draw.choice([1, 1, 2, 5])):
        at = draw.randrange(len(parts))
        parts[at : at + draw.choice([0, 1])] = [draw.choice(draw.choice([PIECES, parts]))]
    return "".join(parts)


def exercise(run):
    symbols = Symbols(run.problem)
    aligned(line for _, line in pseudocode(run.plan, symbols))
    for step in {0, run.last}:
        steps = run.steps(step, min(step + 1, run.last))
        details = step_details(run.plan, step, steps.states[0])
        if step < run.last:
            assert details.next_point == pytest.approx(steps.points[1], rel=1e-6, abs=1e-9)
        explanation = StepExplanation(run, details, 3, only=[0])
        lines = [line for phase in phases_of(run.problem) for line in explanation.lines(phase)]
        aligned(lines)
        diagnosis = diagnose(run, step)
        shown = " ".join([*map(str, lines), *(each.message for each in diagnosis.findings)])
        assert not re.search(r"\b(nan|inf)\b", shown)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_rule_is_refused_or_runs(seed):
    draw = random.Random(seed)
    for _ in range(20):
        try:
            run = finished(draw.choice(PROBLEMS), typed_rule=mutated(draw), steps=6)
        except InputError as error:
            assert str(error).partition("\n")[0].endswith(".")
        else:
            exercise(run)


FORMS = {
    "({} + {})": lambda a, b: a + b,
    "({} - {})": lambda a, b: a - b,
    "({}*{})": lambda a, b: a * b,
    "({}/(|{}| + 3))": lambda a, b: a / (abs(b) + 3),
    "(-{}^2*{})": lambda a, b: -(a**2) * b,
    "max({}, {})": max,
    "clip({}, -1, abs({}))": lambda a, b: min(max(a, -1), abs(b)),
    "(sqrt(abs({}) + 1)^tanh({}))": lambda a, b: math.sqrt(abs(a) + 1) ** math.tanh(b),
    "(sigmoid({})/2*{})": lambda a, b: b / (1 + math.exp(-a)) / 2,
}


def expression(draw, names, depth):
    """Its text, and a function of the names' values that works it out."""
    if not depth or draw.random() < 0.2:
        name = draw.choice(names)
        return name, lambda values: values[name]
    form = draw.choice([*FORMS])
    (a, first), (b, second) = (expression(draw, names, depth - 1) for _ in range(2))
    return form.format(a, b), lambda values: FORMS[form](first(values), second(values))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_rule_takes_the_steps_that_its_lines_say(seed, tmp_path):
    draw = random.Random(seed)
    targets = draw.sample(["theta", "v", "x", "k", "loss", "m_hat", "if"], 3)
    targets.insert(draw.randrange(4), "theta")
    names = [*targets, "g", "rate", "t", "c"]
    lines = [(name, *expression(draw, names, 2)) for name in targets]
    text = "\n".join(["c = -0.3", *(f"{name} = sin({typed})" for name, typed, _ in lines)])
    run = finished(draw.choice([BOWL, WIDE]), typed_rule=text, rate=0.2, steps=3, stop=())
    each = [dict.fromkeys(targets, 0.0) | {"theta": value} for value in run.plan.start]
    for t in (1, 2, 3):
        gradient = run.problem.gradient(np.array([values["theta"] for values in each]))
        for values, g in zip(each, gradient, strict=True):
            values |= {"g": g, "rate": 0.2, "t": t, "c": -0.3}
            for name, _, work_out in lines:
                values[name] = math.sin(work_out(values))
    expected = pytest.approx([values["theta"] for values in each], abs=1e-5)
    assert last_theta(run) == expected
    assert script_theta(run, tmp_path, 3) == expected
    exercise(run)
