"""Works out the answer to a lesson's question."""

from descent_lab.engine.base.numerals import show_grouped
from descent_lab.engine.runs.conditions import Quantity
from descent_lab.engine.runs.history import History
from descent_lab.engine.session.experiment import Question


def answer(question: Question, history: History) -> float:
    """The history has reached the step that is asked about, or its end."""
    step = history.last if question.step is None else min(question.step, history.last)
    steps = history.steps(step - 1, step)
    return float(Quantity(question.quantity, history.problem).values(steps)[-1])


def feedback(guess: float, value: float) -> str:
    right = abs(guess - value) <= 5e-3 * abs(value) + 1e-9
    verdict = "You were right." if right else f"You said {show_grouped(guess)}."
    return f"The answer is {show_grouped(value)}. {verdict}"
