"""What a view may ask of a run, whether it was computed here or recorded from a program."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.runs.endings import Ending
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.runs.validation import ValidationCurve, ValidationRecord


class History(ABC):
    """Steps 0 to `last`. Reading them never changes them."""

    last: int  # the furthest step known so far
    ending: Ending | None = None

    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings, self.problem = plan, plan.settings, plan.problem

    @abstractmethod
    def steps(self, first: int, last: int) -> Steps:
        """The known steps in this range, both ends included."""

    @abstractmethod
    def path(self, step: int) -> Steps:
        """Enough steps to draw the run up to `step`, ending with the last few in full."""

    def after(self, step: int) -> tuple[Steps, Ending | None]:
        """This step and the next if there is one, and how the run ends there if it does."""
        return self.steps(step, min(step + 1, self.last)), self.ending_at(step + 1)

    def validation(self, step: int) -> ValidationCurve | None:
        """The loss on the held-out rows up to this step, and where it was lowest."""
        return self._validation.up_to(step) if self.plan.validation_losses else None

    @cached_property
    def _validation(self) -> ValidationRecord:
        return ValidationRecord(self)

    def converged(self, step: int) -> bool:
        return self.problem.is_minimum(self.steps(step, step).points[0], self.plan.start)

    def ending_at(self, step: int) -> Ending | None:
        return self.ending if self.ending and step >= self.ending.step else None


class RecordedRun(History):
    """The steps that a program reported, which may have gaps. `plan` is what it meant to do."""

    def __init__(self, plan: Plan, numbers: Ints, theta: Floats, loss: Floats) -> None:
        """`theta` has shape (count, size). A loss that is NaN is worked out from it."""
        super().__init__(plan)
        states = np.full((len(numbers), len(plan.first_state)), np.nan)
        states[:, : self.problem.size] = points = self.problem.to_points(theta)
        loss, unknown = loss.copy(), np.isnan(loss)
        loss[unknown] = self.problem.losses(points[unknown])
        self._steps, self.last = Steps(plan, numbers, states, loss), int(numbers[-1])
        self.ending = Ending("step-limit", "step-limit", self.last, "the record ends here")

    def steps(self, first: int, last: int) -> Steps:
        return self._steps[slice(*np.searchsorted(self._steps.numbers, [first, last + 1]))]

    def path(self, step: int) -> Steps:
        return self.steps(0, step)
