"""Everything that is saved. A lesson is an experiment too."""

from dataclasses import dataclass, replace
from typing import Literal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import choose_columns
from descent_lab.engine.data.table import Table
from descent_lab.engine.settings.settings import MAX_STEPS, Settings

MAX_PINS = 8
MAX_BRANCHES = 20
COLOURS = 9  # the current run and eight pins
MAX_STAGES, MAX_CHOICES = 40, 8

# What could give an answer away: the best fit, the next step, and the highest stable rate.
Spoiler = Literal["best", "next", "limit"]


@dataclass(frozen=True)
class Breakpoint:
    """A condition that pauses a run."""

    condition: str
    enabled: bool = True


@dataclass(frozen=True)
class SavedPin:
    """A pinned run, as the settings and the step that give it."""

    name: str
    settings: Settings
    step: int
    colour: int
    visible: bool = True
    branch: bool = False  # kept by the program when the rate was changed in its past


@dataclass(frozen=True)
class ViewOptions:
    """How the plots and tabs are set."""

    tab: str = "step"
    log_loss: bool = False
    log_steps: bool = False
    excess_loss: bool = False  # the loss is plotted less the lowest that it can be
    loss_axis: Literal["steps", "epochs", "rows"] = "steps"  # what the loss is plotted against
    auto_axes: bool = True  # those three are also turned on where the curve would be an "L"
    gradient_field: bool = False
    before_scaling: bool = False  # a second loss map, in the data's own units
    surface: bool = False  # beside a fit's loss map; a formula always has one
    squares: bool = False
    plain: bool = False  # a regression's plot has no equation, earlier fits or best fit
    split_arrows: bool = False
    basins: bool = False  # a map of the minimum that each start reaches
    beta_sweep: bool = False  # a map of the steps needed at each rate and β
    partials: bool = False  # the downhill arrow's part along each axis of the loss map
    slices: bool = False  # the loss along each of two parameters, with its tangent
    chord: tuple[float, ...] = ()  # its two ends, on the loss curve
    other_loss: bool = False  # a classifier's loss map under the squared error and the log loss
    as_classes: bool = False  # a regression on 0 and 1 is read against the threshold
    hide_best: bool = False  # until the first step, so that a class can guess
    hide_answers: bool = False  # a handout: no steps until the student has checked their own
    weight_names: bool = False  # b and w, rather than θ₀ and θ₁
    threshold: float = 0.5  # of two classes, the second is chosen from this probability up
    plots: tuple[tuple[str, bool], ...] = ()  # those that were shown or hidden by hand

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise InputError("The threshold must be between 0 and 1.", "threshold")
        if len(self.chord) not in (0, 2):
            raise InputError("A chord has two ends.", "chord")


@dataclass(frozen=True)
class Choice:
    """One of the answers on offer."""

    text: str
    right_if: str = ""  # a condition, or "always"
    reply: str = ""  # to a student who chooses it


@dataclass(frozen=True)
class Question:
    """Asks for a number, one of `choices`, or a click on `plot`. The answer is never stored."""

    prompt: str
    quantity: str = ""  # the number, or how far across the plot to click
    step: int | None = None  # that is asked about; None is the end
    choices: tuple[Choice, ...] = ()
    plot: str = ""
    up: str = ""  # how far up the plot to click, if that matters
    within: float | None = None  # near enough, as a share of the number or of the plot's size

    def __post_init__(self) -> None:
        if not 0 <= (self.step or 0) <= MAX_STEPS:
            raise InputError("A question's step is out of range.")
        if len(self.choices) > MAX_CHOICES:
            raise InputError(f"A question can have up to {MAX_CHOICES} choices.")


@dataclass(frozen=True)
class Rival:
    """Another run of a stage. One that is not shown only supplies numbers for the text."""

    name: str
    settings: Settings
    shown: bool = True


@dataclass(frozen=True, kw_only=True)
class Stage:
    """A run that is set up, a few words, and one thing to do or to answer."""

    title: str = ""
    text: str = ""
    task: str = ""
    until: str = ""  # the condition that shows the task to be done
    question: Question | None = None
    explanation: str = ""  # for afterwards
    sample: str = ""  # a bundled program, to offer in the program debugger

    settings: Settings
    view: ViewOptions = ViewOptions()
    step: int = 0
    rivals: tuple[Rival, ...] = ()
    racing: bool = True  # otherwise the rivals are drawn whole
    carries_on: bool = False  # coming from the stage before, the student's own run stays

    controls: tuple[str, ...] | None = None  # None: the usual ones
    plots: tuple[str, ...] | None = None  # None: the usual ones, and every tab
    tab: str = ""
    hide: tuple[Spoiler, ...] = ()  # until the stage is done

    def __post_init__(self) -> None:
        if not 0 <= self.step <= MAX_STEPS:
            raise InputError("A stage's step is out of range.")
        if sum(rival.shown for rival in self.rivals) > MAX_PINS:
            raise InputError(f"A stage can show up to {MAX_PINS} other runs.")

    @property
    def is_focused(self) -> bool:
        """Whether it leaves part of the window out."""
        return self.controls is not None or self.plots is not None


@dataclass(frozen=True)
class Lesson:
    """What a teacher adds to an experiment."""

    title: str = ""
    summary: str = ""
    stages: tuple[Stage, ...] = ()

    def __post_init__(self) -> None:
        if len(self.stages) > MAX_STAGES:
            raise InputError(f"A lesson can have up to {MAX_STAGES} stages.")


@dataclass(frozen=True)
class Experiment:
    """A session without its computed steps."""

    settings: Settings
    lesson: Lesson = Lesson()
    step: int = 0
    colour: int = 0
    pins: tuple[SavedPin, ...] = ()
    racing: bool = False
    breakpoints: tuple[Breakpoint, ...] = ()
    trace: str = ""  # the text in the Check tab
    view: ViewOptions = ViewOptions()
    stage: int | None = None  # that the rest belongs to; None until the lesson is begun

    def begun(self) -> "Experiment":
        """At some stage, so that opening it does not set one up in place of its run."""
        return replace(self, stage=self.stage or 0) if self.lesson.stages else self


def settings_for_data(table: Table, x: tuple[str, ...] = (), y: str | None = None) -> Settings:
    """New data arrives scaled and with its rate chosen, so that Run reaches the best fit."""
    return Settings(table=table, x=x, y=y, scale="auto")


def with_columns_named(settings: Settings) -> Settings:
    """Fix the choice of columns, so that an edit to the data can't change the default."""
    if settings.table is None:
        return settings
    x, y = choose_columns(settings.table, settings.x, settings.y)
    return settings.but(x=tuple(column.name for column in x), y=y.name)
