"""The facts about one step of a run that several findings draw on."""

import math
from functools import cached_property

import numpy as np

from engine.descent.auto_rate import auto_rate
from engine.descent.run import Run
from engine.descent.steps import Steps
from engine.diagnosis.finding import Cure
from engine.diagnosis.forecast import steps_needed
from engine.numerals import round_down, show
from engine.problems.formula import FormulaProblem
from engine.problems.problem import Bowl, length
from engine.problems.terrain import directions


class Evidence:
    def __init__(self, run: Run, step: int) -> None:
        self.run, self.step = run, step
        self.plan, self.problem, self.settings = run.plan, run.problem, run.settings
        self.path = run.path(step)
        self.point, self.loss = self.path.points[-1], float(self.path.loss[-1])
        self.first_loss = float(self.path.loss[0])
        self.ending = run.ending_at(step)
        self.converged = self.problem.is_minimum(self.point, self.plan.start)
        self.rate = self.plan.rate(step)
        self.steps_left = 0 if self.ending else self.settings.steps - step

    @cached_property
    def recent(self) -> Steps:
        """The last few steps, all at the rate now set."""
        changed = max((at for at, _ in self.settings.rate_changes if at <= self.step), default=0)
        return self.path[-min(33, self.step - changed + 1) :]

    @cached_property
    def rises(self) -> int:
        """How many recent steps raised the loss by more than rounding."""
        return int((self.recent.change > 1e-12 * np.abs(self.recent.loss)).sum())

    @cached_property
    def reversals(self) -> int:
        """How many recent steps went back against the one before."""
        moves = self.recent.moves
        return int(((moves[1:] * moves[:-1]).sum(axis=1) < 0).sum())

    @cached_property
    def stalled(self) -> bool:
        """The last third of a fair run got no lower than the third before it."""
        numbers, loss = self.path.numbers, self.path.loss
        late = numbers > self.step * 2 // 3
        middle = ~late & (numbers > self.step // 3)
        if self.step < 30 or len(self.recent) < 30 or not middle.any():
            return False
        swing = loss[late].max() - loss[late].min()
        return bool(loss[late].mean() >= loss[middle].mean() - 0.25 * swing and swing > 0)

    @cached_property
    def exploded(self) -> bool:
        """The loss is far above anything early in the run, and at or near its highest."""
        if self.ending and self.ending.status == "diverged":
            return self.loss > self.first_loss or self.step == 0
        lowest = self.problem.bowl.lowest_loss if self.problem.bowl else self.path.loss.min()
        depth = max(self.first_loss - lowest, abs(self.first_loss))
        return bool(self.recent.loss[-4:].min() - self.first_loss > 100 * depth > 0) or bool(
            self.rises >= max(3, len(self.recent) - 1) and self.loss - self.first_loss > 3 * depth
        )

    @cached_property
    def steepest(self) -> float:
        return float(np.abs(self.problem.curvatures(self.point)).max())

    @cached_property
    def terrain(self) -> str:
        if isinstance(self.problem, FormulaProblem) and not self.problem.bowl:
            return self.problem.terrain(self.point, self.plan.start)
        return "minimum" if self.converged else "slope"

    @cached_property
    def bowl(self) -> Bowl | None:
        """The problem's own bowl, or the one that fits a formula just here."""
        if self.problem.bowl:
            return self.problem.bowl
        curvatures = self.problem.curvatures(self.point)
        if not curvatures[-1] > max(1e-13 * curvatures[0], 1e-150):
            return None
        hessian, slope = self.problem.hessian(self.point), self.path[-1:].gradient[0]
        ways = np.linalg.eigh(hessian)[1][:, ::-1].astype(float)
        bottom = self.point - ways @ (slope @ ways / curvatures)
        return Bowl(bottom, self.problem.loss(bottom), curvatures, ways, ways[:, :0])

    @cached_property
    def needed(self) -> float:
        """More steps to converge at this rate; NaN where that can't be told."""
        if not self.bowl or self.plan.batches:
            return math.nan
        if self.plan.stable_product:
            return steps_needed(self.plan, self.bowl, self.point, self.rate)
        if len(self.recent) < 10:
            return math.nan
        pace = length(self.point - self.recent.points[0]) / (len(self.recent) - 1)
        return (
            length(self.bowl.nearest_minimum(self.point) - self.point) / pace if pace else math.inf
        )

    @property
    def too_slow(self) -> bool:
        return self.needed > self.steps_left or self.needed > 10_000

    @cached_property
    def falls_forever(self) -> bool:
        """Some straight line leads down from here, and never levels off."""
        problem = self.problem
        if problem.bowl or self.converged:
            return False
        if self.ending and self.ending.status == "diverged" and self.loss < -1e50:
            return True
        if self.terrain != "slope" and not getattr(problem, "is_quadratic", False):
            return False
        ways = directions(problem, self.point)
        if not getattr(problem, "is_quadratic", False):
            slopes = ways @ self.path[-1:].gradient[0]
            ways = ways[[int(np.nan_to_num(slopes).argmin())]]
        distances = max(1.0, length(self.point)) * 2.0 ** np.arange(-8, 60)
        for way in ways:
            heights = problem.losses(self.point + distances[:, None] * way)
            drops = -np.diff(heights[: int(np.argmax([*np.isneginf(heights), True])) + 1])
            if len(drops) > 2 and (drops > 0).all() and drops[-1] >= 0.99 * drops[-2]:
                return True
        return False

    def rate_cure(self, larger: bool) -> Cure:
        suited, current = (
            auto_rate(self.problem, self.settings, self.plan.start),
            self.plan.base_rate(self.step),
        )
        if suited <= current if larger else suited >= current:
            suited = round_down(min(current, 1e300) * 10 if larger else max(current, 1e-300) / 3)
        return Cure(f"Use rate {show(suited)}", {"rate": suited})
