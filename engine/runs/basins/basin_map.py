"""A grid of runs, worked out coarsely at first and then more finely."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.runs.basins.many_runs import ManyStepper
from descent_lab.engine.runs.basins.minima import Minima
from descent_lab.engine.runs.basins.outcomes import Outcomes
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import Settings

FINEST = 256  # cells each way
MOST_CELLS = 10_000  # rows × parameters, that one step may pass over
LIMITS = (1000, 2000, 5000, 10_000, 20_000)  # of steps, each tried if the last was too few
_MOST_AT_ONCE = 8192  # runs; their arrays stay in the processor's cache
# In nanoseconds, as ManyStepper reckons them.
_FIRST_STEP, _LONGEST_STEP, _QUICK_PASS, _LONGEST_PASS = 4e4, 2e6, 2e9, 5e9


class Span(NamedTuple):
    """What varies along one side: a parameter's start, "rate" or a hyperparameter.

    The ends of a span of rates are powers of ten.
    """

    what: int | str
    low: float
    high: float

    def values(self, count: int) -> Floats:
        """One in the middle of each cell, short enough to copy."""
        width = (self.high - self.low) / count
        places = (self.low + width * (np.arange(count) + 0.5)).tolist()
        digits = 1 - math.floor(math.log10(width))
        if self.what == "rate":
            places = [10 ** min(max(place, -300), 300) for place in places]
            return np.array([float(f"{rate:.{max(digits - 1, 1)}e}") for rate in places])
        return np.array([round(place, digits) for place in places])


@dataclass(frozen=True, eq=False)
class Cells:
    """One pass over the grid. Its arrays are indexed [up, across], from the bottom left."""

    ends: Ints  # as in `outcomes`
    steps: Ints
    limit: int  # the steps that each run was allowed

    def quickest(self) -> tuple[int, int] | None:
        if not (arrived := self.ends >= 0).any():
            return None
        return divmod(int(np.where(arrived, self.steps, np.inf).argmin()), len(self.ends))


def can_be_mapped(plan: Plan) -> bool:
    fit = plan.problem.fit
    rows = fit.rows if fit and fit.is_costly else plan.batches.size if plan.batches else 0
    return rows * plan.problem.size <= MOST_CELLS


class BasinMap:
    """Where the run ends from each cell. It belongs to one thread, and works only when asked."""

    def __init__(
        self,
        plan: Plan,
        across: Span,
        up: Span,
        minima: Minima | None = None,
        finest: int = FINEST,
    ) -> None:
        """Maps that share `minima` give each minimum the same number."""
        self.plan, self.spans, self._finest = plan, (across, up), finest
        self._moves_start = any(isinstance(span.what, int) for span in self.spans)
        self._check()
        typical = plan.start.copy()  # the run's own start may be right beside a minimum
        for span in self.spans if not plan.problem.fit else ():
            if isinstance(span.what, int):
                typical[span.what] = span.low
        self.minima = minima or Minima(plan.problem, typical)
        self._stepper = ManyStepper(plan)
        self.cells: Cells | None = None
        self.is_done = False
        self._work = self._passes()

    def _check(self) -> None:
        problem = self.plan.problem
        if not can_be_mapped(self.plan):
            what = "fit" if problem.is_costly else "batch"
            most = MOST_CELLS // problem.size
            raise InputError(f"This {what} is too large. A map takes up to {most:,} rows.")
        # A typed model is scaled by its derivatives at the start.
        if self._moves_start and self.plan.settings.is_typed and problem.scaled:
            raise InputError("Scaling depends on the start. Turn scaling off to map this.")

    def work(self, seconds: float = math.inf) -> "BasinMap":
        deadline = perf_counter() + seconds
        with np.errstate(all="ignore"):
            for _ in self._work:
                if perf_counter() > deadline:
                    return self
        self.is_done = True
        return self

    def cell_at(self, cells: Cells, place: Floats) -> tuple[int, int]:
        """As an index of `cells`."""
        side = len(cells.ends)
        across, up = (
            int(np.clip((at - span.low) / (span.high - span.low) * side, 0, side - 1))
            for at, span in zip(place, self.spans, strict=True)
        )
        return up, across

    def settings_at(self, cells: Cells, cell: tuple[int, int]) -> Settings:
        """Those of the very run that coloured a cell."""
        side = len(cells.ends)
        theta, varied = self._grid(side, np.array([cell[0] * side + cell[1]]))
        values = {name: float(each[0]) for name, each in varied.items()}
        # An automatic rate would change with the start.
        rate, settings = values.pop("rate", self.plan.first_rate), self.plan.settings
        start = tuple(theta[0].tolist()) if self._moves_start else settings.start
        hyper = tuple((dict(settings.hyper) | values).items())
        return settings.but(start=start, rate=rate, hyper=hyper)

    def _grid(self, side: int, cells: Ints) -> tuple[Floats, dict[str, Floats]]:
        """Each cell's start in the data's units, (count, size), and what else is its own."""
        problem, varied = self.plan.problem, {}
        points = np.tile(self.plan.start, (len(cells), 1))
        for span, index in zip(self.spans, (cells % side, cells // side), strict=True):
            if isinstance(span.what, int):
                points[:, span.what] = span.values(side)[index]
            else:
                varied[span.what] = span.values(side)[index]
        theta = (
            problem.to_theta(points) if self._moves_start else points * 0 + self.plan.start_theta
        )
        for place, value in problem.fit.fixed.items() if problem.fit else ():
            theta[:, place] = value
        return theta, varied

    def _outcomes(self, side: int, cells: Ints) -> Outcomes:
        theta, varied = self._grid(side, cells)
        starts = np.ascontiguousarray(self.plan.problem.to_points(theta).T)
        return Outcomes(self._stepper, self.minima, starts, varied)

    def _passes(self) -> Iterator[None]:
        cost, most = self._stepper.nanoseconds, self.plan.settings.steps
        side = min(max(2 ** int(math.log2(_FIRST_STEP / cost) / 2), 4), 32, self._finest)
        first, shape = self._outcomes(side, np.arange(side * side)), (side, side)
        # With the rate on an axis, the lowest would always ask for more.
        limits = LIMITS[:1] if any(span.what == "rate" for span in self.spans) else LIMITS
        for limit in (min(each, most) for each in limits):
            for _ in first.run_to(limit, recording=True):
                if not self.cells or self.cells.limit != first.step - first.step % 8:
                    so_far = first.step - first.step % 8
                    self.cells = Cells(
                        first.ends.reshape(shape), first.steps.reshape(shape), so_far
                    )
                yield
            if first.work * cost > _LONGEST_PASS / 8 or not first.is_worth_going_on():
                break
        first.conclude()
        if first.steps.max() > 0.6 * limit:  # a finer grid has slower starts still
            limit = min(next((each for each in limits if each > limit), limit), most)
        self.cells = Cells(first.ends.reshape(shape), first.steps.reshape(shape), first.step)
        yield from self._finer_passes(side, limit, first.work * cost / side**2)

    def _finer_passes(self, side: int, limit: int, per_cell: float) -> Iterator[None]:
        cost = self._stepper.nanoseconds
        while side < self._finest and per_cell * 4 * side**2 <= _LONGEST_PASS:
            side *= 2
            # The second picture must come soon, to be seen while a slider moves.
            while 64 < side < self._finest and per_cell * 4 * side**2 <= _QUICK_PASS:
                side *= 2
            ends, steps = np.empty((2, side * side), dtype=np.int64)
            at_once = int(np.clip(_LONGEST_STEP / cost, 16, _MOST_AT_ONCE))
            for cells in np.array_split(np.arange(side * side), math.ceil(side * side / at_once)):
                block = self._outcomes(side, cells)
                yield from block.run_to(limit)
                block.conclude()
                ends[cells], steps[cells] = block.ends, block.steps
            self.cells = Cells(ends.reshape(side, side), steps.reshape(side, side), limit)
