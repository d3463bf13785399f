"""All that a view needs to draw one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.explain.symbols import Symbols
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.step_details import StepDetails, step_details
from descent_lab.engine.runs.steps import Steps
from descent_lab.engine.runs.validation import ValidationCurve
from descent_lab.engine.session.experiment import Breakpoint, Lesson, Spoiler, Stage, ViewOptions
from descent_lab.engine.settings.settings import Settings

GREY = -1  # the colour of a branch


@dataclass(frozen=True, eq=False)
class Trail:
    """A run's path, in the units of the current run, whatever its own cost and scaling."""

    name: str
    colour: int
    numbers: Ints
    points: Floats
    loss: Floats
    plan: Plan  # the run's own

    @staticmethod
    def of(path: Steps, shown: Problem, name: str = "", colour: int = GREY) -> "Trail":
        own = path.plan.problem
        if own is shown:
            return Trail(name, colour, path.numbers, path.points, path.loss, path.plan)
        points = shown.to_points(path.theta)
        if own.loss_kind != shown.loss_kind:
            return Trail(name, colour, path.numbers, points, shown.losses(points), path.plan)
        with np.errstate(over="ignore"):  # a run that diverged may not fit in these units
            loss = path.loss / own.loss_unit * shown.loss_unit
        return Trail(name, colour, path.numbers, points, loss, path.plan)


@dataclass(frozen=True, eq=False)
class ListedPin:
    """A pinned run, whether or not it is drawn. Intents name it by its place in the list."""

    name: str
    colour: int
    visible: bool
    history: History
    step: int


@dataclass(frozen=True, eq=False)
class Racer:
    """A run in a race. `place` is its place among the pins, or None for the current run."""

    place: int | None
    history: History
    trail: Trail


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot:
    """Views read this and nothing else. To change anything, they ask the controller."""

    history: History
    settings: Settings  # while `blank`, these are not the history's
    blank: bool  # the data has no rows yet, so the history is a stand-in
    cursor: int  # in a race, this may be past the end of the current run
    end: int  # the last step, or the step limit while that is not known
    furthest: int  # that the cursor has been
    phase: str | None
    row: int | None  # the chosen row of the data
    followed: int | None  # the parameter whose working was asked for; −1 is all of them
    hit: str  # the breakpoint that stopped the cursor here
    path: Steps
    trail: Trail
    pins: tuple[Trail, ...]  # those that are drawn
    listed_pins: tuple[ListedPin, ...]
    racing: bool
    racers: tuple[Racer, ...]  # the current run first; none unless it has a rival
    finish_line: float | None  # the loss that racers must get below
    preview: Trail | None  # the whole path that a drag gives; a slider leaves it on show
    previewed: Plan | None  # that of the preview, while it is being dragged
    dragging: bool  # the preview, or the problem, is that of a drag that has not ended
    student: Trail | None
    breakpoints: tuple[Breakpoint, ...]
    lesson: Lesson
    stage: Stage | None  # while the lesson is being followed
    hidden: tuple[Spoiler, ...]  # what the stage keeps from the student for now
    answers_hidden: bool  # in a handout, until the student has checked their own numbers
    trace: str
    view: ViewOptions
    can_undo: bool
    can_redo: bool

    @property
    def plan(self) -> Plan:
        return self.history.plan

    @property
    def problem(self) -> Problem:
        return self.history.problem

    @property
    def fit(self) -> Fit:
        """For views that are offered only when there is data."""
        assert self.problem.fit
        return self.problem.fit

    @cached_property
    def symbols(self) -> Symbols:
        """Views name the parameters and the loss from here, never from the problem."""
        return Symbols(self.problem, self.view.weight_names)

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
    def best(self) -> Floats | None:
        """The exact answer, unless there is none or it is being kept from a class."""
        hidden = "best" in self.hidden or (self.view.hide_best and self.step == 0)
        return None if hidden else self.problem.best(self.plan.start)

    @property
    def lowest_loss(self) -> float | None:
        return None if self.best is None else self.problem.lowest_loss(self.plan.start)

    @property
    def stable_limit(self) -> float | None:
        return None if "limit" in self.hidden else self.plan.stable_limit

    @property
    def slice_point(self) -> Floats:
        """Where a plot of two parameters holds the others."""
        best = self.problem.best(self.plan.start)
        return np.zeros(2) if self.problem.size == 2 else self.plan.start if best is None else best

    @property
    def student_now(self) -> tuple[Floats, str] | None:
        """Their point at this step, or else at the last before it that they printed, by name."""
        if not self.student:
            return None
        known = np.flatnonzero(np.isfinite(self.student.points.sum(axis=1)))
        if not known.size:
            return None
        place = known[max(int((self.student.numbers[known] <= self.step).sum()) - 1, 0)]
        return self.student.points[place], f"yours, step {self.student.numbers[place]:,}"

    @property
    def validation(self) -> ValidationCurve | None:
        return self.history.validation(self.step)

    @cached_property
    def details(self) -> StepDetails:
        return step_details(self.plan, self.step, self.path.states[-1])

    @property
    def next_point(self) -> Floats | None:
        """Where the next step lands, if the run has one."""
        is_hidden = "next" in self.hidden
        return None if is_hidden or self.history.ending_at(self.step) else self.details.next_point
