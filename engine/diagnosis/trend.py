"""How a run has been behaving lately.

It is looked at afresh only four times each time the run doubles in length. That keeps a diagnosis
from flickering as the cursor moves, and makes most of them cheap.
"""

from functools import cached_property
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Floats
from descent_lab.engine.problems.line_probe import LineProbe, has_no_lower_bound, probe_line
from descent_lab.engine.problems.problem import Quadratic, length
from descent_lab.engine.runs.cycles import cycle_from
from descent_lab.engine.runs.history import History

_WINDOW = 256
# Where each loss takes a pass over the rows, look at no more cells than this.
_CELLS = 2_000_000
_latest: WeakKeyDictionary[History, "Trend"] = WeakKeyDictionary()


def trend_at(run: History, step: int) -> "Trend":
    # Steps taken at an earlier rate say nothing about this one.
    changed = max((at for at, _ in run.settings.rate_changes if at <= step), default=0)
    if not run.ending_at(step):
        step -= (step - changed) % (1 << max(0, (step - changed).bit_length() - 3))
    if run not in _latest or _latest[run].step != step:
        _latest[run] = Trend(run, step, step - changed)
    return _latest[run]


class Trend:
    """The `late` steps up to `step`, and `early` ones from halfway through those at this rate."""

    def __init__(self, run: History, step: int, age: int) -> None:
        self.problem, self.step, self.age = run.problem, step, age
        self._ended = run.ending_at(step) is not None
        fit = self.problem.fit
        cells = fit.rows * fit.size if fit and fit.is_costly else 1
        window = min(_WINDOW, max(_CELLS // cells, 4))
        span, halfway = min(window, (age + 1) // 2), step - age // 2
        self.early, self.late = run.steps(halfway - span, halfway), run.steps(step - span, step)
        self.path = path = run.path(step)
        loss = path.loss[path.numbers >= step - age]
        self.has_risen = bool((np.diff(loss) > 1e-12 * np.abs(loss[1:])).any())
        self.was_lower = bool(loss.min() < loss[-1] - 1e-12 * abs(loss[-1]))
        self.point, self.loss = self.late.points[-1], float(self.late.loss[-1])
        self.span = max(1.0, length(self.point))  # the size of the neighbourhood

    @cached_property
    def rises(self) -> float:
        """The share of late steps that raised the loss by more than rounding."""
        late = self.late
        return int((late.change > 1e-12 * np.abs(late.loss)).sum()) / max(len(late) - 1, 1)

    @cached_property
    def crossings(self) -> float:
        """The share of late steps after which the gradient pointed back the other way."""
        slopes = self.late.gradient / self.late.gradient_norm[:, None]
        return int(((slopes[1:] * slopes[:-1]).sum(axis=1) < 0).sum()) / max(len(slopes) - 1, 1)

    @cached_property
    def climbs(self) -> float:
        """The share of late steps that set off uphill. One that overshoots sets off downhill."""
        slopes = (self.late.gradient[:-1] * self.late.moves[1:]).sum(axis=1)
        return int((slopes > 0).sum()) / max(len(slopes), 1)

    @property
    def seen(self) -> str:
        """The late steps in a sentence."""
        first, taken = int(self.late.numbers[0]), len(self.late) - 1
        return (
            f"From step {first:,} to {self.step:,}, the loss rose in "
            f"{counted(round(self.rises * taken), 'step')} and the gradient reversed in "
            f"{round(self.crossings * taken):,}."
        )

    @cached_property
    def stalled(self) -> bool:
        """The loss is about where it was when the run was half as long."""
        late = self.late.loss
        return self.age >= 16 and bool(late.mean() >= self.early.loss.mean() - np.ptp(late) / 4)

    @cached_property
    def pace(self) -> float:
        """The length of a late step, on average."""
        return float(self.late.step_size[1:].mean()) if self.age else np.nan

    @cached_property
    def probe(self) -> LineProbe:
        """Where the slope under the point ends."""
        if quadratic := self.problem.quadratic:
            return LineProbe("minimum", quadratic.nearest_minimum(self.point))
        if fit := self.problem.fit:
            if (best := fit.best(self.late.plan.start)) is None:
                return LineProbe("asymptote", self.point)
            return LineProbe("kink" if fit.cost.smoothed else "minimum", best)
        return probe_line(self.problem, self.point)

    @cached_property
    def _probes(self) -> list[LineProbe]:
        """Along a valley the gradient points at the far wall, so look where the run heads too."""
        problem, ways = self.problem, list[Floats]()
        if problem.quadratic or problem.fit or problem.size == 1:
            return [self.probe]
        axes = np.linalg.eigh(np.nan_to_num(problem.hessian(self.point)))[1].T.astype(float)
        if problem.is_quadratic:
            ways = [*axes, *-axes]  # with no minimum, one of these falls for ever
        elif self.age >= 16 or self._ended:
            heading = self.point - self.early.points[-1] if self.age else -self.late.gradient[-1]
            main = np.where(np.abs(heading) > np.abs(heading).max() / 2, heading, 0)
            along = axes[np.abs(axes @ heading).argmax()]
            ways = [heading, main, along * np.sign(along @ heading)]
        return [self.probe, *(probe_line(problem, self.point, way) for way in ways)]

    @cached_property
    def unbounded(self) -> bool:
        problem, gradient = self.problem, self.late.gradient[-1]
        if problem.fit:
            return False  # no loss on data is negative
        if any(has_no_lower_bound(problem, self.point, probe) for probe in self._probes):
            return True
        if not self._ended or not 0 < length(gradient) < np.inf:
            return False
        # A line search can end as near to a pole as floats allow, so step back to see it.
        back = self.point + 1e-4 * self.span * gradient / length(gradient)
        return has_no_lower_bound(problem, back, probe_line(problem, back, -gradient))

    @cached_property
    def asymptote(self) -> bool:
        """Ahead, the loss falls towards a value that it never reaches."""
        problem = self.problem
        return any(
            kind == "asymptote"
            and problem.loss(end) < self.loss
            and not problem.is_minimum(end, self.point)
            for kind, end in self._probes
        )

    @cached_property
    def cycle(self) -> Floats | None:
        """The points (period, size) that the run goes round for ever, if it does."""
        if self.late.plan.is_large and not (self.has_risen or self._ended):
            return None  # it is still going down, so the passes would be wasted
        states = cycle_from(self.late.plan, self.step, self.late.states[-1])
        if states is None:
            return None
        points = states[:, : self.problem.size]
        # The last bits may take several turns to come round.
        near = 1e-9 * np.ptp(points, axis=0).max()
        turns = (np.abs(np.roll(points, by, axis=0) - points).max() for by in count(1))
        return points[: next(by for by, gap in enumerate(turns, 1) if gap <= near)]

    @cached_property
    def steepest(self) -> float:
        """The curvature that the rate must suit in order to settle."""
        return float(self.problem.curvatures(self.probe.point)[0])

    @cached_property
    def quadratic(self) -> Quadratic | None:
        """The problem itself if it is quadratic, or one that fits it from here to its minimum."""
        problem = self.problem
        if problem.quadratic:
            return problem.quadratic
        if (fit := problem.fit) and (fit.lasso or fit.rows * fit.size > 10**5):
            return None
        curvatures = problem.curvatures(self.point)
        if len(curvatures) < problem.size:
            return None
        if not curvatures[-1] > max(1e-13 * curvatures[0], 1e-150):
            return None
        ways = np.linalg.eigh(problem.hessian(self.point))[1][:, ::-1].astype(float)
        minimiser = self.point - ways @ (self.late.gradient[-1] @ ways / curvatures)
        there = problem.curvatures(minimiser)
        if not (np.abs(there / curvatures - 1) < 0.25).all():
            return None
        # A kink on the way changes the gradient but not the curvature.
        left = problem.gradients(minimiser[None])[0] @ ways / curvatures
        if not length(left) <= 0.25 * length(minimiser - self.point) + 1e-9 * self.span:
            return None
        return Quadratic(minimiser, problem.loss(minimiser), there, ways, ways[:, :0])
