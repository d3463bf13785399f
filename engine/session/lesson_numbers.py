"""The numbers in a lesson: expressions over named quantities, such as `loss at 3 of slow`."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import show_grouped
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.formulas.functions import ARRAY
from descent_lab.engine.formulas.tree import variables
from descent_lab.engine.problems.weight_names import weight_names
from descent_lab.engine.runs.conditions import quantities_of
from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Stage
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.engine.settings.settings import MAX_STEPS

When = int | Literal["now"]
ALWAYS = "always"  # a condition that needs no numbers
_DIGITS = 3
_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*?)(?::\s*(\d\d?))?\}")
_QUALIFIED = re.compile(
    r"\b([^\W\d]\w*)(?:\s+(now)\b|(?=\s+(?:at|of)\s)"
    r"(?:\s+at\s+(\d{1,9}|end)\b)?(?:\s+of\s+(?:(\w+)|'([^']*)'))?)"
)
OF_THE_WINDOW: dict[str, Callable[[Snapshot], float]] = {
    "ended": lambda snapshot: snapshot.cursor >= snapshot.end,
    "checked": lambda snapshot: snapshot.student is not None,
    "pins": lambda snapshot: len(snapshot.pins),
    "threshold": lambda snapshot: snapshot.view.threshold,
}


class Reference(NamedTuple):
    """A quantity, at a step of the stage's run or of a named rival, or else as it is on screen."""

    name: str
    when: When
    rival: str = ""


class Piece(NamedTuple):
    """Part of a text. A number that was worked out has the name of its quantity, or "number"."""

    text: str
    quantity: str = ""


class Expression:
    """Parsed once. Each name in it has become a reference."""

    def __init__(self, text: str, when: When, is_condition: bool) -> None:
        from descent_lab.engine.formulas import parse  # lark is slow to load

        qualified: dict[str, Reference] = {}

        def rename(found: re.Match[str]) -> str:
            name, now, step, word, quoted = found.groups()
            rival = word or quoted or ""
            at: When = "now" if now else MAX_STEPS if step == "end" else int(step) if step else when
            if rival and at == "now":
                raise InputError(f"Give a step, as in “{name} at end of {rival}”.")
            qualified[key := f"qualified{len(qualified)}"] = Reference(name, at, rival)
            return key

        plain = _QUALIFIED.sub(rename, text)
        try:
            tree = (parse.parse_condition if is_condition else parse.parse_expression)(plain)
        except InputError as error:
            fault = str(error).partition("\n")[0].partition(": ")[2] or str(error)
            raise InputError(f"Can't read “{text[:60]}”: {fault}") from None
        names = sorted(variables(tree))
        self.references = [qualified.get(name) or Reference(name, when) for name in names]
        self.evaluate = evaluator([tree], names, ARRAY)


_expression = lru_cache(256)(Expression)


def load_grammar(progress: Progress) -> None:
    """It takes several frames, so it is best done before the student's first step."""
    for text, is_condition in (("step", False), ("step > 0", True)):
        _expression(text, "now", is_condition)


def _of_the_run(history: History, step: int) -> dict[str, Callable[[], float | None]]:
    """What a lesson can name beyond a breakpoint's quantities."""
    plan, problem, fit = history.plan, history.problem, history.problem.fit
    numeric = vars(plan.settings) | plan.settings.hyperparameters
    found: dict[str, Callable[[], float | None]] = {
        name: value.__float__ for name, value in numeric.items() if isinstance(value, int | float)
    }

    def best(index: int) -> Callable[[], float | None]:
        return lambda: None if (theta := problem.exact(plan.start)) is None else theta[index]

    for names in (problem.names, weight_names(problem)):
        found |= {f"best_{name}": best(index) for index, name in enumerate(names)}
    found |= {
        "best_loss": lambda: problem.lowest_loss(plan.start),
        "rate_limit": lambda: plan.stable_limit,
        "condition": lambda: problem.quadratic.condition if problem.quadratic else None,
        "parameters": lambda: problem.size,
        "converged": lambda: history.converged(step),
    }
    if fit:
        found |= {
            "rows": lambda: fit.rows,
            "batch": lambda: plan.settings.batch or fit.rows,
            "epoch_steps": lambda: plan.batches.per_epoch if plan.batches else 1,
            "held_out": lambda: len(fit.data.validation.y) if fit.data.validation else 0,
            "zeros": lambda: int((history.steps(step, step).theta[0] == 0).sum()),
            "best_validation_step": lambda: (seen := history.validation(step)) and seen.best_step,
        }
    if fit and (classifier := fit.classifier):
        found["accuracy"] = lambda: classifier.accuracy(history.steps(step, step).points[0])
    return found


def quantity(name: str, history: History, step: int) -> float:
    if read := quantities_of(history.problem).get(name):
        return float(read(history.steps(step - 1, step))[-1])
    if not (of_the_run := _of_the_run(history, step).get(name)):
        raise InputError(
            f"There is no quantity “{name[:40]}”. Some are step, loss, gradient, rate, best_loss "
            f"and {', '.join(history.problem.names[:4])}."
        )
    return math.nan if (value := of_the_run()) is None else float(value)


def as_text(value: float, digits: int = _DIGITS) -> str:
    """No digit before the point is dropped."""
    whole = len(f"{abs(value):.0f}") if 1 <= abs(value) < 1e10 else 0
    return show_grouped(value, max(digits, whole))


class StageNumbers:
    """Works out one stage's numbers from runs of its own, so it may do that on any one thread.

    A bare name is at the step that the caller gives. `prepare` does all that may be slow.
    """

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.given: dict[str, float] = {}  # such as the student's guess
        self._runs: dict[str, Run] = {}
        self._known: dict[Reference, float | InputError] = {}

    def in_text(self, text: str, when: When) -> list[Reference]:
        return [each for field in fields_in(text) for each in self.in_expression(field, when)]

    def in_expression(self, text: str, when: When, is_condition: bool = False) -> list[Reference]:
        """Empty if it can't be read, which is said when its value is asked for."""
        if text not in ("", ALWAYS):
            with suppress(InputError):
                return list(_expression(text, when, is_condition).references)
        return []

    def prepare(self, references: Iterable[Reference], progress: Progress) -> "StageNumbers":
        for each in references:
            if each.when != "now" and each not in self._known:
                try:
                    run = self._run(each.rival)
                    self._known[each] = quantity(each.name, run, run.run_to(each.when, progress))
                except InputError as error:
                    self._known[each] = error
        return self

    def lacks(self, references: Iterable[Reference]) -> bool:
        return any(each.when != "now" and each not in self._known for each in references)

    def learn(self, other: "StageNumbers") -> None:
        self._known |= other._known

    def _run(self, rival: str) -> Run:
        if rival not in self._runs:
            named = {each.name: each.settings for each in self.stage.rivals}
            if not (settings := named.get(rival) if rival else self.stage.settings):
                raise InputError(f"This stage has no run named “{rival[:40]}”.")
            self._runs[rival] = Run(settings)
        return self._runs[rival]

    def read(self, reference: Reference, snapshot: Snapshot | None = None) -> float:
        name = reference.name
        if name in self.given:
            return self.given[name]
        if reference.when == "now":
            if snapshot is None or snapshot.blank:
                raise InputError(f"There is no run on screen to take “{name[:40]}” from.")
            if name in OF_THE_WINDOW:
                return float(OF_THE_WINDOW[name](snapshot))
            return quantity(name, snapshot.history, snapshot.step)
        self.prepare([reference], no_progress)
        if isinstance(known := self._known[reference], InputError):
            raise known
        return known

    def value(
        self, text: str, when: When, snapshot: Snapshot | None = None, is_condition: bool = False
    ) -> float:
        expression = _expression(text, when, is_condition)
        with np.errstate(all="ignore"):
            inputs = [np.float64(self.read(each, snapshot)) for each in expression.references]
            return float(expression.evaluate(*inputs)[0])

    def holds(self, condition: str, when: When, snapshot: Snapshot | None = None) -> bool:
        if condition in ("", ALWAYS):
            return bool(condition)
        return bool(self.value(condition, when, snapshot, is_condition=True))

    def fill(self, text: str, when: When, snapshot: Snapshot | None = None) -> list[Piece]:
        """The text, with a number for each {expression} or {expression:digits}."""
        pieces, end = [], 0
        for found in _FIELD.finditer(text):
            pieces.append(Piece(text[end : found.start()]))
            end, (field, digits) = found.end(), found.groups()
            if field is None:
                pieces.append(Piece(found[0][0]))
                continue
            number = as_text(self.value(field, when, snapshot), int(digits or _DIGITS))
            named = _expression(field, when, False).references
            pieces.append(Piece(number, named[0].name if len(named) == 1 else "number"))
        return [piece for piece in (*pieces, Piece(text[end:])) if piece.text]


def fields_in(text: str) -> list[str]:
    """The expressions that it has in braces."""
    return [found[1] for found in _FIELD.finditer(text) if found[1] is not None]


def literal(text: str) -> str:
    """Text in which braces are only braces."""
    return text.replace("{", "{{").replace("}", "}}")


def without_numbers(text: str) -> str:
    """The text with an ellipsis for each number that is still to be worked out."""
    return _FIELD.sub(lambda found: "…" if found[1] is not None else found[0][0], text)
