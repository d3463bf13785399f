"""How a run has been behaving lately.

It is looked at afresh only four times each time the run doubles in length. That keeps a diagnosis
from flickering as the cursor moves, and makes most of them cheap.
"""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.engine.problems.formula import Formula
from descent_lab.engine.problems.line_probe import LineProbe, probe_line
from descent_lab.engine.problems.problem import Quadratic, length
from descent_lab.engine.runs.run import Run

_WINDOW = 256
_latest: WeakKeyDictionary[Run, "Trend"] = WeakKeyDictionary()


def trend_at(run: Run, step: int) -> "Trend":
    # Steps taken at an earlier rate say nothing about this one.
    changed = max((at for at, _ in run.settings.rate_changes if at <= step), default=0)
    if not run.ending_at(step):
        step -= (step - changed) % (1 << max(0, (step - changed).bit_length() - 3))
    if run not in _latest or _latest[run].step != step:
        _latest[run] = Trend(run, step, step - changed)
    return _latest[run]


class Trend:
    def __init__(self, run: Run, step: int, age: int) -> None:
        self.problem, self.step, self.age = run.problem, step, age
        span, halfway = min(_WINDOW, (age + 1) // 2), step - age // 2
        self.early, self.late = run.steps(halfway - span, halfway), run.steps(step - span, step)
        loss = (path := run.path(step)).loss[path.numbers >= step - age]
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
        problem = self.problem
        if problem.quadratic:
            return LineProbe("bottom", problem.quadratic.nearest_minimum(self.point))
        if isinstance(problem, Formula) and problem.is_quadratic:
            # With no bowl there is a way down for ever, though the gradient may not point along it.
            ways = np.linalg.eigh(np.nan_to_num(problem.hessian(self.point)))[1].T.astype(float)
            feet = [probe_line(problem, self.point, way) for way in (*ways, *-ways)]
            return next((probe for probe in feet if probe.kind == "bottomless"), feet[0])
        return probe_line(problem, self.point)

    @cached_property
    def steepest(self) -> float:
        """The curvature that the rate must suit in order to settle."""
        return float(self.problem.curvatures(self.probe.point)[0])

    @cached_property
    def quadratic(self) -> Quadratic | None:
        """The problem's own bowl, or one that fits a formula from here to its minimum."""
        problem = self.problem
        if problem.quadratic:
            return problem.quadratic
        curvatures = problem.curvatures(self.point)
        if not curvatures[-1] > max(1e-13 * curvatures[0], 1e-150):
            return None
        ways = np.linalg.eigh(problem.hessian(self.point))[1][:, ::-1].astype(float)
        minimiser = self.point - ways @ (self.late.gradient[-1] @ ways / curvatures)
        if not (np.abs(problem.curvatures(minimiser) / curvatures - 1) < 0.25).all():
            return None
        return Quadratic(minimiser, problem.loss(minimiser), curvatures, ways, ways[:, :0])
