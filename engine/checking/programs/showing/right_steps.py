"""What each of a program's steps should have been, from the point that it had reached."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.judge import ParameterStep, compare
from descent_lab.engine.checking.programs.evidence.references import Own, Reference, Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import Fitted, moves_under
from descent_lab.engine.checking.programs.evidence.study import STEPS
from descent_lab.engine.checking.programs.verdicts.case import Case
from descent_lab.engine.checking.programs.verdicts.judged import Judged

_MOST_NUDGED = 12
_MOST_CELLS = 4_000_000  # points × rows, at once
_MOST_REMEMBERED = 2048  # steps that a rule's memory is followed for


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each array has shape (size,), with NaN for what is not known."""

    are_gradients: bool  # or else they are moves
    yours: Floats
    right: Floats
    verdicts: tuple[ParameterStep | None, ...]
    nudges: Floats  # how far each parameter was nudged each way
    nudged: Floats  # the slopes that this gave

    @property
    def differing(self) -> list[int]:
        return [place for place, each in enumerate(self.verdicts) if each and not each.agrees]


def in_parts(reference: Reference, points: Floats, work: Callable[[Floats], Floats]) -> Floats:
    """One of its methods, on a few points at a time. Every step must have the same cost."""
    count = max(_MOST_CELLS // len(reference.y), 1) if isinstance(reference, Standard) else 256
    return np.concatenate([work(points[at : at + count]) for at in range(0, len(points), count)])


def _rule(case: Case, judged: Judged) -> Fitted | None:
    """With no fix, a mistake is measured against plain descent, as its verdict was."""
    reference = judged.reference
    if judged.fitted or not (reference and judged.wrong and judged.verdict == "mistake"):
        return judged.fitted
    departure = case.departure(reference)
    for place, step in enumerate(departure.by_parameter):
        if step.agrees and (slopes := departure.gradients[:, place]).any():
            rate = -departure.observed.moves[:, place] @ slopes / (slopes @ slopes)
            return Fitted(reference, rate=float(rate))
    return None


class RightSteps:
    """The cost that is shown is `scale` times the reference."""

    def __init__(self, case: Case, judged: Judged, rate: float | None, scale: float) -> None:
        """`rate` is the program's own."""
        self._study, self._wrong, self._scale = case.study, judged.wrong, scale
        self.rule = rule = _rule(case, judged)
        self.is_known = bool(
            rule and rule.rate and not rule.variation and isinstance(rule.reference, Standard | Own)
        )
        self.is_plain = bool(rule and rule.optimizer == "gd")
        # The rate, if a step divided by it is the slope of the cost that is shown.
        self._divisor = 0.0
        if rule and self.is_known and self.is_plain and not self.is_batched:
            self._divisor = rule.rate / scale
            if rate:
                self._divisor = rate if np.isclose(rate, self._divisor, 1e-3, 0) else 0.0
        self._factor = self._divisor * scale or (rule.rate if rule else 0.0)

    @cached_property
    def is_batched(self) -> bool:
        """The cost differs from step to step."""
        if not self.rule or isinstance(reference := self.rule.reference, Standard):
            return bool(self.rule and self.rule.reference.is_batched)
        return bool(np.ptp(reference.values(np.repeat(self._study.points[:1], 4, axis=0))))

    def moves(self, path: Floats, first: int, points: Floats, pace: float) -> tuple[Floats, Floats]:
        """From consecutive `points`, at `pace` times the rate, and the rounding error of each.

        `path` has the steps from 0 on. A move that is not known is NaN.
        """
        moves, noise = np.full(points.shape, np.nan), np.zeros(points.shape)
        if not (self.rule and self.is_known):
            return moves, noise
        rule, reference = self.rule, self.rule.reference
        if self.is_plain and not self.is_batched:
            gradients = in_parts(reference, points, reference.gradients)
            noise = in_parts(reference, points, reference.noise)
            gradients[np.abs(gradients) < noise * (1 if isinstance(reference, Own) else 1e-6)] = 0
            return -pace * self._factor * gradients, pace * self._factor * noise
        known = min(first + len(points), len(path), STEPS if self.is_batched else _MOST_REMEMBERED)
        if known > first:
            path = path[:known]
            work = reference.gradients
            gradients = work(path) if self.is_batched else in_parts(reference, path, work)
            made = moves_under(rule.optimizer, rule.hyper, path, gradients)
            moves[: known - first] = made[first:]
        return pace * rule.rate * moves, noise

    def compared(
        self, point: Floats, move: Floats, right: Floats, error: Floats, pace: float
    ) -> Comparison:
        study, size = self._study, np.fmax(np.abs(move), np.abs(right))
        is_single = any("32" in each.kind or study.is_torch for each in study.replayer.variables)
        # A rule's memory, and where it puts its ε, leave small differences of their own.
        share = max(2e-4 if self.is_plain else 1e-2, study.clues.tolerance, 2e-3 * is_single)
        noise = share * (size + 1e-3 * np.nanmax(size, initial=0) + 1e-3 * self._first_move * pace)
        noise += (4e-7 if is_single else 1e-14) * np.abs(point) + 3 * error + 1e-300
        is_judged = np.isfinite(right) & np.isfinite(move)
        steps = compare(move[None], right[None], noise[None])
        verdicts = tuple(s if judged else None for s, judged in zip(steps, is_judged, strict=True))
        unknown = np.full(len(point), np.nan)
        if not (rate := self._divisor * pace):
            return Comparison(False, move, right, verdicts, unknown, unknown)
        return Comparison(True, -move / rate, -right / rate, verdicts, *self._nudged(point))

    @cached_property
    def _first_move(self) -> Floats:
        """Beside which a much later one may be no more than rounding."""
        moves = np.abs(np.diff(self._study.points[:2], axis=0))
        return np.asarray(moves.sum(axis=0) * (1e-3 if self.is_plain else 1))

    def _nudged(self, point: Floats) -> tuple[Floats, Floats]:
        assert self.rule
        places: Sequence[int] = [*dict.fromkeys([*self._wrong, *range(len(point))])][:_MOST_NUDGED]
        widths, slopes = np.full((2, len(point)), np.nan)
        if np.isfinite(point).all():
            widths = 1e-6 * 10 ** np.floor(np.log10(np.maximum(np.abs(point), 1)))
            offsets = np.zeros((len(places), len(point)))
            offsets[range(len(places)), places] = widths[places]
            reference, nudged = self.rule.reference, np.vstack([point + offsets, point - offsets])
            values = in_parts(reference, nudged, reference.values)
            high, low = np.split(self._scale * values, 2)
            slopes[places] = (high - low) / (2 * widths[places])
        return widths, slopes
