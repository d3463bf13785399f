"""A gradient descent program as a student might have written it, right or wrong."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.update_mistakes import Mistake, Update
from descent_lab.engine.formulas.built_in import statement
from descent_lab.engine.optimizers.searches import NoStep
from descent_lab.engine.problems.fit import Batch
from descent_lab.engine.runs.loop import Loop
from descent_lab.engine.runs.plan import Plan

_ARRAY_STEP_COST = 25  # a step on arrays, counted in steps on floats


@dataclass(frozen=True, eq=False)
class Program:
    """The plan's own rule, schedule and batches, perhaps with a mistake."""

    plan: Plan
    start: Floats
    # theta in the data's own units is matrix·point + offset, and a loss is `loss_unit` of theirs.
    matrix: Floats
    offset: Floats
    loss_unit: float = 1.0
    prints_theta: bool = False  # it converts the scaled features' parameters back to print them
    scaling: str = ""  # how its features are scaled, if that is not what is set
    mistake: Mistake | None = None
    # In place of the right ones: the gradient at a point on some rows, and the loss at points.
    gradient: Callable[[Floats, Batch], Floats] | None = None
    wrong_losses: Callable[[Floats], Floats] | None = None

    @cached_property
    def is_scaled(self) -> bool:
        return not np.array_equal(self.matrix, np.eye(len(self.start)))

    def theta(self, points: Floats) -> Floats:
        return points @ self.matrix.T + self.offset if self.is_scaled else points

    def printed(self, points: Floats) -> Floats:
        return self.theta(points) if self.prints_theta else points

    def points(self, printed: Floats) -> Floats:
        if not self.prints_theta:
            return printed
        return np.linalg.solve(self.matrix, printed - self.offset).astype(float)

    def losses(self, points: Floats) -> Floats:
        return (self.wrong_losses or self.plan.problem.losses)(points)

    @cached_property
    def first_loss(self) -> float:
        return abs(float(self.losses(self.start[None])[0]))

    @cached_property
    def update(self) -> Update:
        return self.mistake.update if self.mistake else Update()

    @cached_property
    def memory(self) -> int:
        """How many entries of a state, after the point, are carried to the next step."""
        return len(self.start) * (len(self.plan.equations.state) - 1 + self.update.remembers)

    @cached_property
    def is_steady(self) -> bool:
        """A step depends on the state alone, whatever its number."""
        plan = self.plan
        varies = plan.is_noisy or plan.settings.rate_varies
        return not (varies or self.update.stale or "t" in plan.equations.names)

    @cached_property
    def is_affine(self) -> bool:
        """A step is a fixed matrix times the state plus an offset."""
        is_linear = self.plan.problem.is_quadratic and self.plan.rule.stable_below
        return bool(is_linear and self.is_steady and not self.update.truncated)

    @cached_property
    def step_cost(self) -> float:
        """Roughly how long a step takes, where a plain step on two floats is 1."""
        plan, turns = self.plan, len(self.update.turns) or 1
        if self._on_floats:
            return turns * plan.problem.size * len(plan.equations.lines)
        fit = plan.problem.fit
        rows = fit.rows if fit and (fit.is_costly or self.gradient) else 0
        rows = plan.batches.size if plan.batches else rows
        cost = _ARRAY_STEP_COST * (16 if plan.rule.search else 1 + len(plan.equations.state))
        return turns * (cost + rows * plan.problem.size / 20)

    def steps_within(self, cost: float) -> float:
        """How far it can be replayed for this cost. Affine steps are taken many at a time."""
        return np.inf if self.is_affine else cost / self.step_cost

    def state_at(self, point: Floats, earlier: Floats | None = None) -> Floats:
        """The state at this point, remembering what an `earlier` one did."""
        state = self.plan.stepper.first_state(point, self._loop)
        if earlier is not None:
            carried = slice(len(point), len(point) + self.memory)
            state[carried] = earlier[carried]
        return state

    def advance(self, state: Floats, step: int, count: int, rate: float) -> Floats:
        """The states after `step`. There are fewer than `count` if the arithmetic breaks down."""

        def rates(first: int, last: int) -> Iterable[float]:
            if self.is_steady:
                return repeat(rate, last - first)
            factor = rate / self.plan.first_rate
            return list((self.plan.rates_at(np.arange(first, last)) * factor).tolist())

        plan = self.plan
        states, failure = plan.stepper.advance(state, step, count, rates, self._loop)
        if isinstance(failure, NoStep):  # a search that has arrived stays where it is
            last = states[-1] if len(states) else state
            if plan.problem.is_minimum(last[: len(self.start)], plan.start):
                return np.vstack([states, np.tile(last, (count - len(states), 1))])
        return states

    @property
    def _on_floats(self) -> bool:
        on_arrays = self.plan.batches or self.gradient or self.update.swapped
        return self.plan.stepper.on_floats and not on_arrays

    @cached_property
    def _loop(self) -> Loop | None:
        """None stands for the plan's own, which gives the very bits that are on screen."""
        if not self.mistake:
            return None
        stepper, update, at = self.plan.stepper, self.update, self.mistake.parameters
        changes = [
            (f"g = {update.factor}*g", update.factor != 1),
            (f"_kept = {update.carry}*_kept + g", update.carry),
            ("_kept = _kept + max(2 - t, 0)*g", update.stale),
            ("g = _kept", update.remembers),
            ("theta = 0*theta", update.assigned),
        ]
        lines = [statement(text) for text, applies in changes if applies]
        # g is carried only so that a change to it can be kept to some of the parameters.
        builder = stepper.builder(self._on_floats, ["_kept", "g"] if update.remembers else ["g"])
        for turn in update.turns or [None]:
            if self.gradient:
                builder.add_call("g", "wrong_gradient", "theta", "_batch")
            else:
                stepper.add_gradient(builder)
            if update.swapped:
                builder.add_call("g", "swapped", "g")
            builder.add(lines, only=at)
            builder.add(self.plan.equations.statements, only=turn)
        if update.truncated:
            builder.add([statement("theta = trunc(theta)")])
        order = np.arange(len(self.start))
        order[list(at)] = at[::-1]
        functions = {
            "trunc": (lambda value: float(int(value))) if self._on_floats else np.trunc,
            "swapped": lambda g: g[order],
            "wrong_gradient": self._wrong_gradient,
        }
        return stepper.build(builder, functions)

    def _wrong_gradient(self, point: Floats, batch: Batch | None) -> Floats:
        fit = self.plan.problem.fit
        assert self.gradient
        assert fit
        return self.gradient(point, batch or (fit.all_features, fit.data.y, fit.weight(fit.rows)))


def right_program(plan: Plan) -> Program:
    size = plan.problem.size
    return Program(plan, plan.start, plan.problem.to_theta(np.eye(size)).T, np.zeros(size))
