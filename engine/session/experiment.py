"""Everything that is saved. A lesson is an experiment too."""

from dataclasses import dataclass
from typing import Literal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.dataset import choose_columns
from descent_lab.engine.data.table import Table
from descent_lab.engine.settings.settings import Settings

MAX_PINS = 8
MAX_BRANCHES = 20
COLOURS = 9  # the current run and eight pins


@dataclass(frozen=True)
class Question:
    """Predict, then run. The answer is never stored: it is `quantity` at `step`."""

    prompt: str
    quantity: str
    step: int | None = None  # None: at the end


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
class Lesson:
    """What a teacher adds to an experiment."""

    title: str = ""
    notes: str = ""
    question: Question | None = None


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
    split_arrows: bool = False
    hide_best: bool = False  # until the first step, so that a class can guess
    weight_names: bool = False  # b and w, rather than θ₀ and θ₁
    threshold: float = 0.5  # of two classes, the second is chosen from this probability up
    plots: tuple[tuple[str, bool], ...] = ()  # those that were shown or hidden by hand

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise InputError("The threshold must be between 0 and 1.", "threshold")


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


def settings_for_data(table: Table, x: tuple[str, ...] = (), y: str | None = None) -> Settings:
    """New data arrives scaled and with its rate chosen, so that Run reaches the best fit."""
    return Settings(table=table, x=x, y=y, scale="auto")


def with_columns_named(settings: Settings) -> Settings:
    """Fix the choice of columns, so that an edit to the data can't change the default."""
    if settings.table is None:
        return settings
    x, y = choose_columns(settings.table, settings.x, settings.y)
    return settings.but(x=tuple(column.name for column in x), y=y.name)
