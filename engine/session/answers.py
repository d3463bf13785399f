"""Works out the answer to a lesson's question."""

from engine.descent.conditions import Quantity
from engine.descent.run import Run
from engine.experiment import Question
from engine.numerals import show_grouped


def answer(question: Question, run: Run) -> float:
    step, _ = run.advance(0, run.settings.steps if question.step is None else question.step)
    return float(Quantity(question.quantity, run.problem).values(run.steps(step - 1, step))[-1])


def feedback(guess: float, value: float) -> str:
    right = abs(guess - value) <= 5e-3 * abs(value) + 1e-9
    verdict = "You were right." if right else f"You said {show_grouped(guess)}."
    return f"The answer is {show_grouped(value)}. {verdict}"
