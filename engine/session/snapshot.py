"""All that a view needs to draw one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.problems.problem import Problem, Quadratic
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.step_details import StepDetails, step_details
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.session.experiment import ViewOptions

GREY = -1  # the colour of a branch


@dataclass(frozen=True, eq=False)
class Trail:
    """A run's path, in the units of the current run, whatever its own cost and scaling."""

    name: str
    colour: int
    numbers: Ints
    points: Floats
    loss: Floats

    @staticmethod
    def of(path: Steps, shown: Problem, name: str = "", colour: int = GREY) -> "Trail":
        own = path.plan.problem
        if own is shown:
            return Trail(name, colour, path.numbers, path.points, path.loss)
        with np.errstate(over="ignore"):  # a run that diverged may not fit in these units
            loss = path.loss / own.loss_unit * shown.loss_unit
        return Trail(name, colour, path.numbers, shown.to_points(path.theta), loss)


@dataclass(frozen=True, eq=False)
class Snapshot:
    run: Run
    cursor: int  # in a race, this may be past the end of the current run
    path: Steps
    trail: Trail
    pins: tuple[Trail, ...]
    preview: Trail | None  # the whole path that a drag in progress would give
    student: Trail | None
    phase: str | None
    row: int | None  # the chosen row of the data
    view: ViewOptions

    @property
    def problem(self) -> Problem:
        return self.run.problem

    @property
    def step(self) -> int:
        return int(self.path.numbers[-1])

    @property
    def point(self) -> Floats:
        return np.asarray(self.path.points[-1])

    @cached_property
    def theta(self) -> Floats:
        return np.asarray(self.path[-1:].theta[0])

    @property
    def loss(self) -> float:
        return float(self.path.loss[-1])

    @property
    def known_quadratic(self) -> Quadratic | None:
        """The exact answer, unless it is being kept from a class."""
        return None if self.view.hide_best and self.step == 0 else self.problem.quadratic

    @property
    def best(self) -> Floats | None:
        quadratic = self.known_quadratic
        return quadratic.nearest_minimum(self.run.plan.start) if quadratic else None

    @cached_property
    def details(self) -> StepDetails:
        return step_details(self.run.plan, self.step, self.path.states[-1])

    @property
    def next_point(self) -> Floats | None:
        """Where the next step lands, if the run has one."""
        return None if self.run.ending_at(self.step) else self.details.next_point
