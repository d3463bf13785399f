"""A step's explanation, and a check of its arithmetic."""

from decimal import Decimal

from descent_lab.engine.explain.step_explanation import StepExplanation, phases_of
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import SCALAR
from descent_lab.engine.formulas.parse import parse_formula
from descent_lab.engine.runs.step_details import step_details


def explained_at(run, step, digits=3, **options):
    details = step_details(run.plan, step, run.steps(step, step).states[0])
    return StepExplanation(run, details, digits, **options), details


def calculate(term):
    return evaluator([parse_formula(term.text)], [], SCALAR)()[0]


def texts(explanation, *phases):
    return [str(line) for phase in phases for line in explanation.lines(phase)]


def assert_adds_up(explanation, problem):
    """A calculator, given the numbers as shown, rounds to the result as shown."""
    lines = [line for phase in phases_of(problem)[:-1] for line in explanation.lines(phase)]
    assert any(line.numbers for line in lines), "no line shows its numbers"
    for line in lines:
        if line.numbers:
            result = Decimal(line.result.text.replace("−", "-"))
            half_unit = 0.5 * 10.0 ** result.as_tuple().exponent
            miss = abs(calculate(line.numbers) - float(result))
            assert miss <= half_unit + 1e-13 * abs(float(result)), str(line)
