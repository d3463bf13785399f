"""Finds what is wrong with a stage's expressions, without running it."""

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.session.answers import asked_at
from descent_lab.engine.session.experiment import Stage
from descent_lab.engine.session.lesson_numbers import (
    ALWAYS,
    OF_THE_WINDOW,
    Expression,
    Reference,
    StageNumbers,
    When,
    fields_in,
)


def _expressions(stage: Stage) -> list[Expression]:
    question = stage.question
    after: When = asked_at(question) if question else "now"
    texts: list[tuple[str, When]] = [(stage.text, stage.step), (stage.task, stage.step)]
    texts += [(stage.explanation, after)]
    found = [Expression(stage.until, "now", True)] if stage.until else []
    if question:
        texts += [
            (text, stage.step) for text in (question.prompt, *(c.text for c in question.choices))
        ]
        texts += [(choice.reply, after) for choice in question.choices]
        if question.choices and not any(choice.right_if for choice in question.choices):
            raise InputError(f"Say when a choice is right: “{ALWAYS}”, or a condition.")
        if not (question.choices or question.quantity):
            raise InputError("Say what the answer is, such as loss.")
        conditions = (c.right_if for c in question.choices if c.right_if not in ("", ALWAYS))
        found += [Expression(text, after, True) for text in conditions]
        found += [Expression(t, after, False) for t in (question.quantity, question.up) if t]
    return found + [Expression(f, when, False) for text, when in texts for f in fields_in(text)]


def proofread(stage: Stage, with_names: bool = True) -> str:
    """The first fault, if there is one. To know the names takes the first step's set-up."""
    numbers = StageNumbers(stage)
    numbers.given = {"guess": 0, "answer": 0} if stage.question else {}
    try:
        for expression in _expressions(stage):
            for name, when, rival in expression.references if with_names else ():
                if not (when == "now" and name in OF_THE_WINDOW):
                    numbers.read(Reference(name, 0, rival))
    except InputError as error:
        return str(error)
    return ""
