"""Replays a judged program for the window: its whole path, and any step statement by statement."""

from dataclasses import dataclass, replace

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.checking.programs.evidence.as_settings import Restated
from descent_lab.engine.checking.programs.evidence.references import Own, Standard
from descent_lab.engine.checking.programs.result import Debugged
from descent_lab.engine.checking.programs.running.replayer import Replayer
from descent_lab.engine.checking.programs.showing.as_typed_model import restate_curve
from descent_lab.engine.checking.programs.showing.line_values import (
    Visit,
    before_the_loop,
    visits_by_step,
)
from descent_lab.engine.checking.programs.showing.other_rate import find_rate
from descent_lab.engine.checking.programs.showing.right_steps import (
    Comparison,
    RightSteps,
    in_parts,
)
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.judged import Judged

_WALK_SECONDS = 5.0
_BLOCK = 16  # steps in one replay
_MANY_CELLS = 50_000  # of data, from which a step is slow
_MOST_OWN_LOSSES = 1024


@dataclass(frozen=True, eq=False)
class Record:
    """A run's path, thinned if it is long. `points` has shape (count, size)."""

    numbers: Ints
    points: Floats
    loss: Floats | None  # where there is a cost that is not one of the engine's problems
    is_whole: bool  # the replay did not run out of time
    rate: float | None  # unless it is the program's own
    strays: bool  # it should have ended where the real run did, and has not

    @property
    def last(self) -> int:
        return int(self.numbers[-1])


@dataclass(frozen=True, eq=False)
class Step:
    """The pass of the loop that leaves step `number`."""

    number: int
    point: Floats
    after: Floats | None
    right: Floats | None  # where it should have gone
    visits: tuple[Visit, ...]
    comparison: Comparison | None
    should_be: tuple[Visit, ...]  # each visit to the mistaken line, as it runs with the fix


def _restated(case: Case, judged: Judged, rate: float | None) -> Restated | None:
    """The program's own cost is a fit if it can be, since its data can then be drawn."""
    reference, fitted, study = judged.reference, judged.fitted, case.study
    if isinstance(reference, Own):
        values = reference.values(case.samples)
        for standard in study.standards[:4]:
            if known := case.recognised(values, standard):
                factor = known.factor
                # It may be the root of that, as an RMSE is, which has other slopes.
                is_multiple = np.allclose(
                    values, factor * known.standard.values(case.samples), 1e-5
                )
                scaled = fitted and replace(fitted, rate=fitted.rate * factor)
                if is_multiple and factor > 0 and (found := case.restated(known.standard, scaled)):
                    return replace(found, scale=found.scale / factor)
        if found := restate_curve(study, reference, fitted, rate, case.ending.steps):
            return found
    return case.restated(reference, fitted) if reference else None


class Inspection:
    """Its methods block, and must not overlap."""

    @np.errstate(all="ignore")
    def __init__(self, case: Case, judged: Judged, result: Debugged) -> None:
        if judged.verdict == "unknown" and not judged.fitted:
            judged = replace(judged, reference=None)  # its cost is only a guess
        self._case, self._judged, self._result = case, judged, result
        self._replayer, reference = case.study.replayer, judged.reference
        self.rate = find_rate(case.study)
        rate = self.rate.value if self.rate else None
        self.restated = _restated(case, judged, rate)
        self.before = before_the_loop(self._replayer)
        loop = case.study.loops[0]
        self.loop_lines: tuple[int, int] = loop.lineno, loop.end_lineno
        scale = self.restated.scale if self.restated else 1.0
        self._right = RightSteps(case, judged, rate, scale)
        self._block = 2 if np.size(getattr(reference, "design", 0)) > _MANY_CELLS else _BLOCK

    def _at(self, rate: float | None, fixed: bool = False) -> Replayer:
        replayer, edit = self._replayer, self._judged.fix if fixed else None
        if rate and self.rate:
            return self.rate.replayer_at(replayer, rate, edit)
        return replayer.with_text(edit.applied(replayer.program.text)) if edit else replayer

    @np.errstate(all="ignore")
    def record(self, rate: float | None = None, fixed: bool = False) -> Record | None:
        """At another rate, or with the fix, a loop may stop at another step."""
        steps, is_own = self._result.steps, not (rate or fixed)
        most = steps if is_own else max(10 * steps, 1000)
        walk = self._at(rate, fixed).walk(
            most, ignore_stops=False, precise=False, seconds=_WALK_SECONDS
        )
        numbers, points = walk.numbers, walk.points
        if not len(points):
            return None
        has_ended = bool(walk.ended or walk.error or walk.reshaped)
        is_whole = has_ended or (is_own and numbers[-1] >= steps)
        end = self._result.theta
        is_comparable = is_own and numbers[-1] == steps and len(end) == points.shape[1]
        # A loop that was stopped for time may be in the middle of a step.
        strays = is_comparable and not self._case.ending.timed_out
        strays = strays and not np.allclose(points[-1], end, 1e-6, 0, equal_nan=True)
        return Record(numbers, points, self._losses(points), is_whole, rate, bool(strays))

    def _losses(self, points: Floats) -> Floats | None:
        reference = self._judged.reference
        if rows := self._case.rows(reference) if reference and reference.is_batched else None:
            reference = rows.whole
        if self.restated or not isinstance(reference, Standard | Own):
            return None
        if self._right.is_batched if isinstance(reference, Own) else reference.is_batched:
            return None
        losses = np.full(len(points), np.nan)
        shares = np.linspace(0, 1, _MOST_OWN_LOSSES) ** 2
        some = np.unique((shares * (len(points) - 1)).round().astype(int))
        some = some[np.isfinite(points[some]).all(axis=1)]
        if len(some):
            losses[some] = in_parts(reference, points[some], reference.values)
        return losses

    @np.errstate(all="ignore")
    def steps(self, record: Record, number: int) -> dict[int, Step | None]:
        """This step and those near it. One that a replay can't reach in time is None."""
        first, replayer = number - number % self._block, self._at(record.rate)
        count = max(min(self._block, record.last - first), 1)
        found: dict[int, Step | None] = dict.fromkeys([number, *range(first, first + count)])
        own = list(visits_by_step(replayer, first, count, seconds=2 * _WALK_SECONDS))
        if not own:
            return found
        points = np.array([point for _, point, _, _ in own])
        pace = record.rate / self.rate.value if record.rate and self.rate else 1.0
        unthinned = record.points[record.numbers == np.arange(len(record.numbers))]
        moves, errors = self._right.moves(unthinned, first, points, pace)
        fixed = self._fixed_steps(record, first, points)
        for place, (at, point, after, visits) in enumerate(own):
            move = moves[place]
            fixed_point, should_be = fixed.get(at, (None, ()))
            if fixed_point is not None and not np.isfinite(move).any():
                move = fixed_point - point
            elif fixed_point is not None and not np.allclose(fixed_point, point + move, 1e-4):
                should_be = ()  # the fix changes what a step is
            is_known, comparison = np.isfinite(move).any(), None
            if is_known and after is not None:
                comparison = self._right.compared(point, after - point, move, errors[place], pace)
            right = point + move if is_known else None
            found[at] = Step(at, point, after, right, visits, comparison, should_be)
        return found

    def _fixed_steps(
        self, record: Record, first: int, points: Floats
    ) -> dict[int, tuple[Floats | None, tuple[Visit, ...]]]:
        """Where the fixed program goes from these points, and its visits to the mistaken line."""
        if not (self._judged.fix and self._right.is_plain):
            return {}
        replayer = self._at(record.rate, fixed=True)
        if len(replayer.program.loops) != len(self._replayer.program.loops):
            return {}
        restarts = {first + place: replayer.split(point) for place, point in enumerate(points)}
        own, node, line = self._replayer.program, self._judged.node, 0
        if node and len(replayer.program.lines) == len(own.lines):
            is_moved = replayer.program.lines[node.lineno - 1] in own.lines
            line = 0 if is_moved else own.statement(node).lineno
        steps = visits_by_step(
            replayer, first, len(points), restarts=restarts, seconds=2 * _WALK_SECONDS
        )
        return {
            at: (after, tuple(each for each in visits if each.line == line))
            for at, _, after, visits in steps
        }
