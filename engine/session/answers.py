"""Works out the answer to a lesson's question."""

from descent_lab.engine.base.numerals import show_grouped
from descent_lab.engine.runs.conditions import Quantity
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Question


def answer(question: Question, run: Run) -> float:
    step, _ = run.advance(0, run.settings.steps if question.step is None else question.step)
    return float(Quantity(question.quantity, run.problem).values(run.steps(step - 1, step))[-1])


def feedback(guess: float, value: float) -> str:
    right = abs(guess - value) <= 5e-3 * abs(value) + 1e-9
    verdict = "You were right." if right else f"You said {show_grouped(guess)}."
    return f"The answer is {show_grouped(value)}. {verdict}"
