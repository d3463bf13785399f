"""Settings with every blank filled in: all that is needed to take a step."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, islice
from time import perf_counter

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted, show_point
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.formulas.built_in import built_in
from descent_lab.engine.formulas.code import evaluator
from descent_lab.engine.optimizers.ranges import allowed_range
from descent_lab.engine.optimizers.searches import backtrack
from descent_lab.engine.problems.build import problem_for
from descent_lab.engine.runs.auto_rate import auto_rate
from descent_lab.engine.runs.batches import Batches
from descent_lab.engine.runs.rates import Rates
from descent_lab.engine.runs.stepper import Stepper
from descent_lab.engine.settings.settings import Resolved, Settings

_LOSSES_KEPT = 8192


def _until(deadline: float, rates: Iterator[float]) -> Iterator[list[float]]:
    """A few at a time, since reading the clock for each would slow a quick step."""
    while some := list(islice(rates, 16)):
        yield some
        if perf_counter() > deadline:
            return


class Plan:
    """The problem, start, batches and rates that some settings come to."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.rule = settings, settings.rule
        self.problem = problem_for(settings)
        fit, theta = self.problem.fit, self._start_theta()
        self.start_theta = fit.holding(theta) if fit else theta
        self.start = self.problem.to_points(self.start_theta)
        self._check_start()
        self.batches = self._batches()
        self.stepper = Stepper(settings, self.problem, self.batches)
        self.equations = self.stepper.equations
        self.first_rate = settings.rate or settings.resolved.rate or self.suited_rate
        self.rates = Rates(settings, self.first_rate)
        self.is_noisy = bool(self.batches or settings.noise)  # steps don't use the true gradient
        self.first_state = self.stepper.first_state(self.start)
        self.is_large = bool(fit and fit.is_large)
        self.loss_is_lazy = self.is_large and self.batches is not None
        self.losses = self._remembering(self.problem.losses)
        self.gradients = self._remembering(self.problem.gradients)
        self.validation_losses = None
        if fit and fit.data.validation:
            self.validation_losses = self._remembering(fit.validation_losses)

    def _remembering(self, losses: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
        """A path is drawn again and again, so values that take a long pass are kept."""
        if not self.is_large:
            return losses
        one = lru_cache(_LOSSES_KEPT)(lambda key: losses(np.frombuffer(key)[None])[0])
        return lambda points: np.array([one(point.tobytes()) for point in points])

    @property
    def scale(self) -> str:
        """The scaling that is used, which is never "auto"."""
        return fit.model.scale if (fit := self.problem.fit) else "none"

    def as_resolved(self) -> Settings:
        """Settings that give this run however the automatic choices may change."""
        settings, fit = self.settings, self.problem.fit
        reduction = fit.model.reduction if fit else None
        resolved = Resolved(
            None if settings.rate else self.first_rate,
            self.scale if settings.scale == "auto" else None,
            None if isinstance(settings.start, tuple) else tuple(self.start_theta.tolist()),
            reduction.basis.name if reduction and settings.degree > 1 else None,
            settings.resolved.stop,
            settings.resolved.solver,
            fit.model.scaled_at if fit and settings.scale == "auto" else None,
            settings.resolved.repeats_terms,
        )
        if fit:
            return settings.but(x=fit.data.chosen, y=fit.data.y_name, resolved=resolved)
        return settings.but(resolved=resolved)

    def _start_theta(self) -> Floats:
        settings, problem = self.settings, self.problem
        given = settings.start if isinstance(settings.start, tuple) else settings.resolved.start
        if given is not None:
            if len(given) != problem.size:
                raise InputError(
                    f"The start needs {counted(problem.size, 'number')} "
                    f"({', '.join(problem.symbols)}), not {len(given)}.",
                    "start",
                )
            return np.array(given, dtype=float)
        if settings.start is None:
            return problem.default_start()
        random = np.random.RandomState(settings.seed)
        for _ in range(100):  # until one is inside the formula's domain
            draws = random.uniform(-1, 1, problem.size)
            if len(settings.bounds) == problem.size:
                low, high = np.transpose(settings.bounds)
                drawn = low + (high - low) * (draws + 1) / 2
            else:
                drawn = problem.random_start(draws)
            theta = np.array([float(f"{value:.4g}") for value in drawn])  # short enough to copy
            if math.isfinite(problem.loss(problem.to_points(theta))):
                break
        return theta

    def _check_start(self) -> None:
        if not math.isfinite(self.problem.loss(self.start)):
            fault = "overflows" if self.problem.overflows(self.start) else "is undefined"
            raise InputError(
                f"The loss {fault} at the start {show_point(self.start_theta)}. "
                "Choose another start.",
                "start",
            )

    def _batches(self) -> Batches | None:
        settings, problem = self.settings, self.problem.fit
        if settings.batch is None or not problem:
            return None
        if settings.batch > problem.rows:
            raise InputError(
                f"A batch of {settings.batch:,} is larger than the data, which has "
                f"{counted(problem.rows, 'row')}.",
                "batch",
            )
        if settings.batch == problem.rows:
            return None
        return Batches(problem, settings.batch, settings.shuffle, settings.seed)

    @cached_property
    def suited_rate(self) -> float:
        """The rate that "auto" stands for."""
        return auto_rate(self.problem, self.settings, self.start)

    @cached_property
    def stable_product(self) -> float | None:
        """The rule converges on a quadratic while rate × curvature stays below this."""
        if not self.rule.stable_below or self.batches:
            return None
        hyper = self.settings.hyperparameters
        bound = evaluator([built_in(self.rule.stable_below)], [*hyper], {})
        return float(bound(*hyper.values())[0])

    @property
    def stable_limit(self) -> float | None:
        """The rate above which the run must diverge, where there is such a rate."""
        if not self.stable_product or not self.problem.quadratic:
            return None
        return self.stable_product / float(self.problem.quadratic.curvatures[0])

    @cached_property
    def allowed_range(self) -> tuple[float, float]:
        """Of each part of a point. It is endless unless the rule projects onto a range."""
        return allowed_range(self.equations, self.settings.hyperparameters)

    def base_rate(self, step: int) -> float:
        """The rate that was set for this step, before any warm-up or schedule."""
        return self.rates.base(step)

    def rate(self, step: int) -> float:
        """The rate of the step that leaves `step`."""
        return next(iter(self.rates.between(step, step + 1)))

    def rates_at(self, steps: Ints) -> Floats:
        return self.rates.at(steps)

    def rows_seen(self, steps: Ints | Floats) -> Floats:
        """By that many steps on data, counting a row each time that it is used."""
        rows = fit.rows if (fit := self.problem.fit) else 1
        if not self.batches:
            return np.asarray(steps * float(rows), dtype=float)
        epochs, taken = np.divmod(steps, self.batches.per_epoch)
        short = (self.batches.size - self.batches.short) % self.batches.size
        # Only the last batch of an epoch may be short. A gliding head is part of the way into it.
        into_last = np.maximum(taken - (self.batches.per_epoch - 1), 0)
        return np.asarray(epochs * float(rows) + taken * self.batches.size - into_last * short)

    def advance(
        self, state: Floats, step: int, count: int, deadline: float = math.inf
    ) -> tuple[Floats, Exception | None]:
        """The states after `step`, and the error that cut them short if one did.

        A line search also stops soon after `deadline`. Beside the domain's edge, its steps take
        thousands of times as long as those before them.
        """
        if not (self.rule.search and self.rule.search.function is backtrack):
            return self.stepper.advance(state, step, count, self.rates.between)
        rates = chain.from_iterable(_until(deadline, iter(self.rates.between(step, step + count))))
        return self.stepper.advance(state, step, count, lambda *_: rates)
