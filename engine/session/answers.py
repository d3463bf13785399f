"""Works out the answer to a lesson's question."""

from engine.descent.conditions import Quantity
from engine.descent.run import Run
from engine.experiment import Question
from engine.numerals import show_grouped


def answer(question: Question, run: Run) -> tuple[int, float]:
    """The step that the question is about, and its quantity there."""
    step, _ = run.advance(0, run.settings.steps if question.step is None else question.step)
    return step, float(
        Quantity(question.quantity, run.problem).values(run.steps(step - 1, step))[-1]
    )


def feedback(guess: float, step: int, value: float) -> str:
    verdict = f"You said {show_grouped(guess)}."
    if abs(guess - value) <= 5e-3 * abs(value) + 1e-9:
        verdict = "You were right."
    elif abs(guess - value) <= 0.15 * abs(value):
        verdict += " Close."
    return f"At step {step:,} the answer is {show_grouped(value)}. {verdict}"
