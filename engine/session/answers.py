"""Marks the answer to a stage's question, against the engine's own numbers."""

from typing import NamedTuple

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.session.experiment import Question
from descent_lab.engine.session.lesson_numbers import Reference, StageNumbers, as_text
from descent_lab.engine.settings.settings import MAX_STEPS

_NUMBER_WITHIN, _CLICK_WITHIN = 0.005, 0.06


class Guess(NamedTuple):
    """A number, a choice's place in its list, or a place on a plot that spans this much."""

    values: tuple[float, ...]
    span: tuple[float, ...] = ()


class Marked(NamedTuple):
    """`answer` is a number, a place on the plot, or the places of the right choices."""

    is_right: bool
    verdict: str
    answer: tuple[float, ...]


def asked_at(question: Question) -> int:
    return MAX_STEPS if question.step is None else question.step


def needed_for(question: Question, numbers: StageNumbers) -> list[Reference]:
    step = asked_at(question)
    needed = numbers.in_expression(question.quantity, step)
    needed += numbers.in_expression(question.up, step)
    for choice in question.choices:
        needed += numbers.in_expression(choice.right_if, step, is_condition=True)
        needed += numbers.in_text(choice.reply, step)
    return needed


def answer(question: Question, numbers: StageNumbers) -> tuple[float, ...]:
    step = asked_at(question)
    if not question.choices:
        parts = [question.quantity, *([question.up] if question.plot and question.up else [])]
        return tuple(numbers.value(part, step) for part in parts)
    right = (at for at, each in enumerate(question.choices) if numbers.holds(each.right_if, step))
    if not (places := tuple(map(float, right))):
        raise InputError("None of the choices is right.")
    return places


def mark(question: Question, guess: Guess, numbers: StageNumbers) -> Marked:
    right = answer(question, numbers)
    if question.choices:
        is_right = guess.values[0] in right
        return Marked(is_right, "Right." if is_right else "Not this time.", right)
    if question.plot:
        misses = (abs(a - b) / span for a, b, span in zip(right, *guess, strict=False))
        is_right = all(miss <= (question.within or _CLICK_WITHIN) for miss in misses)
        return Marked(is_right, "Right." if is_right else "Not quite: see the plot.", right)
    miss, size = abs(guess.values[0] - right[0]), abs(right[0])
    shown = as_text(right[0], 4)
    if miss <= _NUMBER_WITHIN * size + 1e-9:
        return Marked(True, f"Right: {shown}.", right)
    if miss <= (question.within or 0) * size:
        return Marked(True, f"Close enough: it is {shown}.", right)
    said = exact_text(guess.values[0]).replace("-", "−", int(guess.values[0] < 0))
    return Marked(False, f"It is {shown}. You said {said}.", right)
