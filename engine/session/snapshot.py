"""All that a view needs to draw one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.descent.run import Run
from engine.descent.steps import Steps
from engine.descent.working import Working, work_out
from engine.experiment import ViewOptions
from engine.problems.problem import Bowl, Problem
from engine.types import Floats, Ints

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
    def known_bowl(self) -> Bowl | None:
        """The exact answer, unless it is being kept from a class."""
        return None if self.view.hide_best and self.step == 0 else self.problem.bowl

    @property
    def best(self) -> Floats | None:
        bowl = self.known_bowl
        return bowl.nearest_minimum(self.run.plan.start) if bowl else None

    @cached_property
    def working(self) -> Working:
        return work_out(self.run.plan, self.step, self.path.states[-1])

    @property
    def next_point(self) -> Floats | None:
        """Where the next step lands, if the run has one."""
        return None if self.run.ending_at(self.step) else self.working.next_point
