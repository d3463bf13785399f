"""Some steps of a run, with their quantities worked out for all of them at once, on demand."""

from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.problems.problem import lengths
from descent_lab.engine.runs.plan import Plan

_TAKE_A_PASS = {"validation_loss", "gradient"}  # over the rows, for each step


def _differences(values: Floats, numbers: Ints) -> Floats:
    """Each row less that of the step before, or NaN where that step is not among them."""
    out = np.empty_like(values)
    out[:1] = np.nan
    with np.errstate(all="ignore"):
        np.subtract(values[1:], values[:-1], out=out[1:])
    if len(numbers) and numbers[-1] - numbers[0] >= len(numbers):
        out[1:][np.diff(numbers) != 1] = np.nan
    return out


class Steps:
    """`numbers` has shape (count,), `states` (count, width) and `points` (count, size)."""

    def __init__(self, plan: Plan, numbers: Ints, states: Floats, loss: Floats | None = None):
        self.plan, self.numbers, self.states = plan, numbers, states
        self.points = states[:, : plan.problem.size]
        self._loss = loss

    @staticmethod
    def starting_at(plan: Plan, first: int, states: Floats) -> "Steps":
        return Steps(plan, np.arange(first, first + len(states)), states)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: slice | Ints) -> "Steps":
        loss = None if self._loss is None else self._loss[which]
        part = Steps(self.plan, self.numbers[which], self.states[which], loss)
        for name in _TAKE_A_PASS & vars(self).keys():
            setattr(part, name, getattr(self, name)[which])
        return part

    @np.errstate(all="ignore")
    def followed_by(self, states: Floats) -> "Steps":
        """A stop rule may look back over thousands of steps, so what is known of them is kept."""
        later = Steps.starting_at(self.plan, int(self.numbers[-1]) + 1, states)
        both = Steps.joined(self, later)
        for name in _TAKE_A_PASS & vars(self).keys():
            setattr(both, name, np.concatenate([getattr(self, name), getattr(later, name)]))
        return both

    def under(self, plan: Plan) -> "Steps":
        """The same steps, as those of a run that shares them."""
        return Steps(plan, self.numbers, self.states, self._loss)

    @staticmethod
    def joined(*parts: "Steps") -> "Steps":
        plan = parts[0].plan
        return Steps(
            plan,
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.states for part in parts]),
            None if plan.loss_is_lazy else np.concatenate([part.loss for part in parts]),
        )

    @property
    def loss(self) -> Floats:
        """On all the rows."""
        if self._loss is None:
            recorded = self.plan.stepper.records_loss
            self._loss = self.states[:, -1] if recorded else self.plan.losses(self.points)
        return self._loss

    @cached_property
    def validation_loss(self) -> Floats:
        """On the rows that are held out, with no penalty. NaN if there are none."""
        losses = self.plan.validation_losses
        return losses(self.points) if losses else np.full(len(self), np.nan)

    @property
    def quick_loss(self) -> Floats:
        """The loss, or the batch's where the loss would cost more than the step did."""
        return self.batch_loss if self.plan.loss_is_lazy else self.loss

    @cached_property
    def theta(self) -> Floats:
        theta = self.plan.problem.to_theta(self.points)
        if self.plan.problem.scaled and len(self) and self.numbers[0] == 0:
            theta[0] = self.plan.start_theta  # as typed, not as it comes back from scaling
        return theta

    @cached_property
    def gradient(self) -> Floats:
        if self.plan.stepper.records_loss:
            return self.states[:, -self.plan.problem.size - 1 : -1]
        return self.plan.gradients(self.points).reshape(self.points.shape)

    @cached_property
    def gradient_norm(self) -> Floats:
        return lengths(self.gradient)

    @cached_property
    def moves(self) -> Floats:
        return _differences(self.points, self.numbers)

    @cached_property
    def step_size(self) -> Floats:
        return lengths(self.moves)

    @cached_property
    def change(self) -> Floats:
        return _differences(self.loss, self.numbers)

    @property
    def flips(self) -> Floats:
        """How many parts of the gradient changed sign."""
        counts = np.zeros(len(self))
        for part in np.sign(self.gradient.T):
            counts[1:] += part[1:] * part[:-1] < 0
        return counts

    @property
    def rate(self) -> Floats:
        return self.plan.rates_at(self.numbers)

    @property
    def batch_loss(self) -> Floats:
        """The loss on the batch that led to each step, taken before that step."""
        return self.states[:, -1]
