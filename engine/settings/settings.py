"""Everything that decides a run. The window, the command line and files all use this one type."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import MAX_SEED
from descent_lab.engine.data.table import Table
from descent_lab.engine.models.links import MODELS
from descent_lab.engine.models.losses import LOSSES
from descent_lab.engine.optimizers.rules import RULES, Rule
from descent_lab.engine.optimizers.schedules import SCHEDULES
from descent_lab.engine.optimizers.typed import TYPED, read_rule, with_constants

MAX_STEPS = 10**9
MAX_DEGREE = 15
MAX_PATIENCE = 10_000


SCALES = {
    "none": "not scaled",
    "auto": "standardised, and decorrelated if that is not enough",
    "standard": "standardised",
    "range": "scaled to the range 0 to 1",
    "whiten": "standardised and decorrelated",
}
STOP_RULES = {
    "loss-change": "the loss changed by less than",
    "step-size": "the step was shorter than",
    "gradient": "the gradient norm fell below",
    "loss": "the loss fell below",
    "patience": "the steps since the lowest validation loss came to",
}
# Settings that mean nothing for a formula.
DATA_ONLY = (
    "x",
    "y",
    "model",
    "cost",
    "delta",
    "l2",
    "l1",
    "fixed",
    "validation",
    "scale",
    "degree",
    "interactions",
    "intercept",
    "batch",
    "shuffle",
)


BasisName = Literal["centred", "products"]
_FALLING: dict[str, Any] = {"schedule": "exponential", "decay": None}
# Changes that leave the steps already taken as they were.
_KEEP_THE_STEPS = {"steps", "decay_steps", "stop", "rate_changes"}


@dataclass(frozen=True)
class Resolved:
    """What the automatic settings came to when a file was saved. None leaves one automatic."""

    rate: float | None = None
    scale: str | None = None
    start: tuple[float, ...] | None = None
    basis: BasisName | None = None  # in which powers are computed
    stop: tuple[Literal["settled", "cycle", "jitter"], ...] = ("settled", "cycle", "jitter")
    solver: Literal["elimination", "pivoting"] = "elimination"  # of Newton's step on a formula
    scaled_at: tuple[float, ...] | None = None  # for a typed model; None: at the start
    repeats_terms: bool = False  # as some runs that were saved before format 5 do

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise InputError("The rate must be above 0.", "rate")
        if self.scale is not None:
            _check_choice("scale", self.scale, SCALES)


@dataclass(frozen=True)
class Settings:
    """A problem, a start, a rule and when to stop. Checked as it is made."""

    formula: str | None = None
    bounds: tuple[tuple[float, float], ...] = ()  # where each variable of a formula is drawn
    table: Table | None = None
    x: tuple[str, ...] = ()
    y: str | None = None
    model: str = "auto"  # a name in MODELS, or a typed formula; auto is logistic for a text y
    cost: str = "auto"  # the model's own
    delta: float = 1.0  # where the Huber loss turns from a square to a line
    l2: float = 0.0
    l1: float = 0.0
    fixed: tuple[tuple[str, float], ...] = ()  # parameters held still, in the data's units
    validation: float = 0.0  # the share of the rows that is held out
    scale: str = "none"
    degree: int = 1
    interactions: bool = False
    intercept: bool = True

    start: tuple[float, ...] | Literal["random"] | None = None
    seed: int = 0
    rate: float | None = None  # None: chosen to suit the problem
    rate_changes: tuple[tuple[int, float], ...] = ()  # (step, the rate from there on)
    schedule: str = "constant"
    decay: float | None = None
    decay_every: int = 100
    decay_steps: int | None = None  # at which a cosine reaches 0. None: at the step limit
    warmup: int = 0  # steps over which the rate rises, before the schedule begins
    optimizer: str = "gd"  # a name in RULES, or TYPED
    typed_rule: str = ""  # kept while another optimizer is tried
    hyper: tuple[tuple[str, float], ...] = ()
    batch: int | None = None
    shuffle: bool = True
    noise: float = 0.0  # the deviation of what is added to a formula's gradient

    steps: int = 1_000_000
    # None: stop when more steps would change nothing that matters.
    stop: tuple[tuple[str, float], ...] | None = None
    resolved: Resolved = field(default=Resolved(), compare=False)

    def __post_init__(self) -> None:
        self._check_problem()
        self._check_rates()
        self._check_optimizer()
        _check_count("steps", self.steps, 0, MAX_STEPS)
        _check_count("seed", self.seed, 0, MAX_SEED)
        if isinstance(self.start, tuple) and not all(map(math.isfinite, self.start)):
            raise InputError("The start must be finite numbers.", "start")
        for name, value in self.stop or ():
            _check_choice("stop", name, STOP_RULES)
            if not math.isfinite(value) or (name != "loss" and value <= 0):
                raise InputError(f"The stop value for {name} must be above 0.", name)
        if patience := dict(self.stop or ()).get("patience"):
            if not self.validation:
                raise InputError("Early stopping needs some rows held out to validate.", "patience")
            if patience % 1 or patience > MAX_PATIENCE:
                raise InputError(
                    f"The patience must be from 1 to {MAX_PATIENCE:,} steps.", "patience"
                )

    @property
    def rule(self) -> Rule:
        return read_rule(self.typed_rule) if self.optimizer == TYPED else RULES[self.optimizer]

    @property
    def rule_as_typed(self) -> str:
        """The typed rule, with the constants that are in force written in."""
        return with_constants(self.typed_rule, dict(self.hyper if self.optimizer == TYPED else ()))

    @property
    def rate_varies(self) -> bool:
        """By a schedule or a warm-up."""
        return self.schedule != "constant" or self.warmup > 1

    @property
    def schedule_ends(self) -> bool:
        """The rate reaches 0 at `schedule_end`."""
        return "span" in SCHEDULES[self.schedule].equation

    @property
    def schedule_end(self) -> int:
        return self.decay_steps or self.steps

    @property
    def span(self) -> int:
        """The steps that the schedule has after the warm-up."""
        return max(self.schedule_end - self.warmup, 1)

    @property
    def is_typed(self) -> bool:
        return self.model not in ("auto", *MODELS)

    @staticmethod
    def has_delta(cost: str) -> bool:
        return cost in LOSSES and "δ" in LOSSES[cost].value

    @property
    def hyperparameters(self) -> dict[str, float]:
        return {name: hyper.default for name, hyper in self.rule.hyper.items()} | dict(self.hyper)

    @property
    def inertia(self) -> float:
        """The share of the last velocity that the rule keeps."""
        return self.hyperparameters.get(self.rule.inertia, 0.0)

    @property
    def decay_in_use(self) -> float:
        return SCHEDULES[self.schedule].default_decay if self.decay is None else self.decay

    def rate_at(self, step: int) -> float | None:
        """The rate that was set for this step. None if it is the automatic one."""
        return next((rate for at, rate in reversed(self.rate_changes) if at <= step), self.rate)

    def but(self, **changes: Any) -> "Settings":
        """A changed copy. What belonged to the old optimizer, schedule or rate goes with it."""
        if any(getattr(self, name) != changes[name] for name in changes.keys() - _KEEP_THE_STEPS):
            changes.setdefault("resolved", Resolved())
        if "typed_rule" in changes:
            changes = {"optimizer": TYPED, "hyper": (), **changes}
        if (optimizer := changes.get("optimizer", self.optimizer)) != self.optimizer:
            changes = self._going_with_the_optimizer(optimizer) | changes
        if changes.get("table"):
            changes.setdefault("noise", 0.0)
        if changes.get("model", self.model) != self.model:
            changes = {"cost": "auto", "fixed": (), **changes}
        if changes.get("cost", self.cost) != self.cost:
            changes = self._going_with_the_cost(changes) | changes
        if changes.get("validation") == 0 and "patience" in dict(self.stop or ()):
            others = tuple(pair for pair in self.stop or () if pair[0] != "patience")
            changes.setdefault("stop", others or None)
        if changes.get("schedule", self.schedule) != self.schedule:
            changes = {"decay": None, "decay_steps": None, **changes}
        elif self.schedule_ends and changes.get("steps", self.steps) != self.steps:
            changes.setdefault("decay_steps", self.warmup + self.span)  # for the same steps
        if "rate" in changes:
            changes.setdefault("rate_changes", ())
        return replace(self, **changes)

    def _going_with_the_optimizer(self, optimizer: str) -> dict[str, Any]:
        """Built-in rules share hyperparameters. A typed rule's constants stay in its text."""
        if self.optimizer == TYPED:
            return {"hyper": (), "typed_rule": self.rule_as_typed}
        shared = RULES[optimizer].hyper if optimizer in RULES else {}
        return {"hyper": tuple(pair for pair in self.hyper if pair[0] in shared)}

    def _going_with_the_cost(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Where the slope does not shrink with the error, only a falling rate lets a run land."""
        implied: dict[str, Any] = (
            {} if self.has_delta(changes["cost"]) else {"delta": Settings.delta}
        )
        if changes.get("rate", self.rate) is not None or changes.keys() & {"schedule", "decay"}:
            return implied
        rule = RULES.get(changes.get("optimizer", self.optimizer), self.rule)
        if changes["cost"] in LOSSES and LOSSES[changes["cost"]].levels_off and not rule.search:
            return implied | (_FALLING if self.schedule == "constant" else {})
        fell = {"schedule": self.schedule, "decay": self.decay} == _FALLING
        return implied | ({"schedule": "constant", "decay": None} if fell else {})

    def _check_problem(self) -> None:
        if (self.formula is None) == (self.table is None):
            raise InputError("Give either a formula or data.", "formula")
        _check_choice("cost", self.cost, ["auto", *LOSSES])
        for name in ("l2", "l1"):
            if not 0 <= getattr(self, name) < 1e100:
                raise InputError(f"The penalty {name} must be from 0 to 1e100.", name)
        if not 1e-100 < self.delta < 1e100:
            raise InputError("The delta must be above 0.", "delta")
        if self.delta != Settings.delta and not self.has_delta(self.cost):
            raise InputError("A delta is for the Huber cost.", "delta")
        if not 0 <= self.validation < 1:
            raise InputError("The share to validate on must be from 0 to below 1.", "validation")
        if not all(math.isfinite(value) for _, value in self.fixed):
            raise InputError("A parameter must be held at a finite number.", "fixed")
        _check_choice("scale", self.scale, SCALES)
        _check_count("degree", self.degree, 1, MAX_DEGREE)
        if not all(0 < high - low < 1e150 for low, high in self.bounds):
            raise InputError("Each range to draw must run from low to high.", "bounds")
        for name in DATA_ONLY if self.table is None else ():
            # Files with a formula may hold the usual model and cost by name.
            if getattr(self, name) not in (
                getattr(Settings, name),
                "linear",
                MODELS["linear"].loss,
            ):
                raise InputError(f"The setting “{name}” is for data, not for a formula.", name)

    def _check_rates(self) -> None:
        for rate in (self.rate, *(rate for _, rate in self.rate_changes)):
            if rate is not None and not 0 < rate < math.inf:
                raise InputError("The rate must be above 0.", "rate")
        steps = [step for step, _ in self.rate_changes]
        if steps != sorted(set(steps)) or not all(0 < step <= MAX_STEPS for step in steps):
            raise InputError("Changes of rate must be at rising steps, from 1.", "rate")
        _check_choice("schedule", self.schedule, SCHEDULES)
        _check_count("decay_every", self.decay_every, 1, MAX_STEPS)
        _check_count("warmup", self.warmup, 0, MAX_STEPS)
        if self.decay_steps is not None:
            _check_count("decay_steps", self.decay_steps, 1, MAX_STEPS + 1)
            if not self.schedule_ends:
                raise InputError("The decay steps are for the cosine schedule.", "decay_steps")
            if self.decay_steps <= self.warmup:
                raise InputError("The warm-up must end before the cosine reaches 0.", "warmup")
        if self.decay is None:
            return
        if not SCHEDULES[self.schedule].default_decay:
            raise InputError(f"A decay needs a schedule other than {self.schedule}.", "decay")
        most = 1e100 if self.schedule == "inverse" else 1
        if not 0 < self.decay <= most:
            raise InputError(f"The decay must be above 0 and at most {most:g}.", "decay")

    def _check_optimizer(self) -> None:
        _check_choice("optimizer", self.optimizer, [*RULES, TYPED])
        rule = self.rule
        for name, value in self.hyper:
            if name not in rule.hyper:
                has = f"It has {', '.join(rule.hyper)}" if rule.hyper else "It has none"
                raise InputError(f"{rule.title} has no hyperparameter {name}. {has}.", name)
            rule.hyper[name].check(name, value)
        if not 0 <= self.noise < 1e100:
            raise InputError("The noise must be from 0 to 1e100.", "noise")
        if self.noise and self.table is not None:
            raise InputError("Noise is for a formula. With data, use mini-batches.", "noise")
        if self.batch is not None:
            _check_count("batch", self.batch, 1, MAX_STEPS)


def _check_choice(field: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"No {field} “{value[:40]}”. Choose from {', '.join(choices)}.", field)


def _check_count(field: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        name = field.replace("_", " ")
        raise InputError(f"The {name} must be from {least} to {most:,}.", field)
