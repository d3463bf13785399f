"""Follows many runs until each has arrived, broken down or run out of steps."""

from collections.abc import Iterator, Mapping

import numpy as np

from descent_lab.engine.base.types import Bools, Floats, Ints
from descent_lab.engine.formulas.tree import walk
from descent_lab.engine.problems.problem import Problem
from descent_lab.engine.runs.basins.many_runs import ManyRuns, ManyStepper
from descent_lab.engine.runs.basins.minima import Minima

# An outcome is one of these, or the number of a minimum.
UNFINISHED, DIVERGES, UNDEFINED, STUCK = -1, -2, -3, -4

_DEFINED_EVERYWHERE = {"number", "name", "neg", "+", "-", "*", "abs", "sign", "max", "min"}
_DEFINED_EVERYWHERE |= {"sin", "cos", "atan", "exp", "sinh", "cosh", "tanh", "sigmoid", "softplus"}
_FAR = 1e9  # radii of convergence: about a million times the problem's own scale
_DEEP = 1e-5  # of the squared distance that counts as converged
_FLOATS_AT_ONCE = 2**17


def _has_a_domain(problem: Problem) -> bool:
    tree = problem.fit.model.tree if problem.fit else problem.tree

    def is_whole(value: float, op: str) -> bool:
        return op == "number" and value >= 0 and value.is_integer()

    return tree is not None and not all(
        node.op in _DEFINED_EVERYWHERE
        or (node.op == "/" and node.args[1].op == "number")
        or (node.op == "^" and is_whole(node.args[1].value, node.args[1].op))
        for node in walk([tree])
    )


class Outcomes:
    """How each run ends, and at which step. The caller turns numpy's warnings off."""

    def __init__(
        self, stepper: ManyStepper, minima: Minima, starts: Floats, varied: Mapping[str, Floats]
    ) -> None:
        """`starts` has shape (size, count)."""
        self._runs, self._minima = ManyRuns(stepper, starts, varied), minima
        self._problem, self._plan, count = stepper.plan.problem, stepper.plan, starts.shape[1]
        self.ends, self.steps = np.full(count, UNFINISHED), np.zeros(count, dtype=np.int64)
        self.work = 0  # steps, summed over the runs
        self._going, self._has_domain = np.arange(count), _has_a_domain(self._problem)
        # For each run that is going, the minimum that it is within reach of, and since when.
        self._at, self._since = np.full(count, -1), np.zeros(count, dtype=np.int64)
        self._radii = minima.radii_at(np.abs(starts).max(axis=1))
        self._next_search = 0
        self._record: list[tuple[Ints, Floats]] | None = None
        self._end(~np.isfinite(self._problem.losses(starts.T)), UNDEFINED, 0)

    @property
    def step(self) -> int:
        return self._runs.step

    def _end(self, which: Bools, ends: Ints | int, steps: Ints | int) -> None:
        if which.any():
            ended = self._going[which]
            self.ends[ended] = np.broadcast_to(ends, which.shape)[which]
            self.steps[ended] = np.broadcast_to(steps, which.shape)[which]
            self._runs.keep(rest := ~which)
            self._going, self._at, self._since = (
                each[rest] for each in (self._going, self._at, self._since)
            )

    def run_to(self, last: int, recording: bool = False) -> Iterator[None]:
        """Yields often. With `recording`, `is_worth_going_on` can be asked afterwards."""
        runs, self._record = self._runs, [] if recording else None
        while len(self._going) and runs.step < last:
            room = max(_FLOATS_AT_ONCE // runs.points.size, 8)
            count = min(max(runs.step // 3, 8), room, max(last // 24, 8), last - runs.step)
            path = np.empty((count + 1, *runs.points.shape))
            path[0] = runs.points
            for row in path[1:]:
                runs.advance()
                row[:] = runs.points
                yield
            self.work += count * len(self._going)
            yield from self._judge(path, runs.step == last)
            if self._record is not None:
                self._record.append((self._going, self._problem.losses(runs.points.T)))

    def _judge(self, path: Floats, is_last: bool) -> Iterator[None]:
        """`path` is the latest steps of the runs that are going: (steps, size, count)."""
        minima, now, radii = self._minima, self.step, self._radii[:, None]
        ends, steps = self._breakdowns(path)
        here, sound = path[-1], ends == UNFINISHED
        move = (np.abs(here - path[-2]) / radii).max(axis=0)
        drift = np.maximum(move, (np.abs(here - path[len(path) // 2]) / radii).max(axis=0))
        self._at[~(sound & (move <= 2))] = -1
        new = np.flatnonzero(sound & (move <= 2) & (self._at < 0))
        which = minima.nearest(here[:, new])
        lost = new[(which < 0) & (drift[new] < (1 if is_last else 0.1))]
        still = lost[drift[lost] < 1e-7]
        if len(lost) and (is_last or len(still) or now >= self._next_search):
            known, self._next_search = len(minima.found), now + now // 4
            for _ in minima.search(here[:, lost], self._radii, 8 if is_last else 2):
                yield
            if len(minima.found) > known:
                which = minima.nearest(here[:, new])
        self._at[new], self._since[new] = which, now - len(path) + 1
        if len(near := np.flatnonzero(self._at >= 0)):
            arrived = self._follow(path.take(near, axis=2), near)
            ends[arrived], steps[arrived] = self._at[arrived], self._since[arrived]
        if len(still := still[self._at[still] < 0]):
            points, moves = here[:, still], (here - path[-2])[:, still]
            stuck = self._problem.settled(points.T, self._plan.start, moves.T)
            ends[still[stuck & ~minima.may_hold_another(points, self._radii)]] = STUCK
        self._end(ends != UNFINISHED, ends, steps)

    def _follow(self, path: Floats, near: Ints) -> Ints:
        """Of the runs beside a minimum, those that are there to stay and not passing through."""
        distances, now = self._minima.distances(path, self._at[near]), self.step
        outside = ~(distances <= 1)
        numbers = np.arange(now - len(path) + 2, now + 2)[:, None]
        self._since[near] = since = np.maximum(self._since[near], (outside * numbers).max(axis=0))
        self._at[near[outside[-1]]] = -1
        is_deep = (distances[-3:] < _DEEP).all(axis=0)
        # A run may fall right beside a minimum at which the rate is unstable, and leave slowly.
        third = max(len(path) // 3, 1)
        closes_in = distances[-third:].max(axis=0) <= distances[-2 * third : -third].max(axis=0)
        closes_in |= distances[-1] < _DEEP**3
        return np.asarray(near[~outside[-1] & closes_in & (is_deep | (now >= 2 * since + 64))])

    def _breakdowns(self, path: Floats) -> tuple[Ints, Ints]:
        count, size, now = path.shape[2], path.shape[1], self.step
        ends, steps = np.full(count, UNFINISHED), np.full(count, now)
        if not self._has_domain:
            ends[~np.isfinite(path[-1]).all(axis=0)] = DIVERGES
            return ends, steps
        # The gradient may well exist where the loss does not, as it does for ln x.
        points = path.transpose(1, 0, 2).reshape(size, -1).T
        losses = self._problem.losses(points).reshape(len(path), count)
        bad = ~(np.isfinite(losses) & np.isfinite(path).all(axis=1))
        runs = np.flatnonzero(bad.any(axis=0))
        first = bad[:, runs].argmax(axis=0)
        is_far = (np.abs(path[first - 1, :, runs]) > _FAR * self._radii).any(axis=1)
        overflows = is_far | (losses[first, runs] == np.inf)
        ends[runs], steps[runs] = np.where(overflows, DIVERGES, UNDEFINED), now - len(path) + first
        return ends, steps

    def _are_far(self) -> Bools:
        return np.asarray((np.abs(self._runs.points.T) > _FAR * self._radii).any(axis=1))

    def is_worth_going_on(self) -> bool:
        """Whether more steps would tell more: runs are still ending, or steadily on their way."""
        going = self._going[~self._are_far()]
        if not self._record or len(self._record) < 4 or len(going) < 0.005 * len(self.ends):
            return False
        if ((self.ends >= 0) & (self.steps > self.step / 2)).sum() > 0.05 * len(going):
            return True
        losses = np.array([values[np.searchsorted(runs, going)] for runs, values in self._record])
        peaks = np.array([part.max(axis=0) for part in np.array_split(losses, 4)])
        changes = np.diff(peaks, axis=0) / np.abs(peaks[1:])
        return bool(((changes < -1e-9).all(axis=0) | (changes > 1e-9).all(axis=0)).mean() > 0.25)

    def conclude(self) -> None:
        """There will be no more steps."""
        self._end((self._at >= 0) & (self._since <= 0.9 * self.step), self._at, self._since)
        self._end(self._are_far(), DIVERGES, self.step)
