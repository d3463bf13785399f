"""How much an agreement proves, in digits: one more digit makes chance ten times less likely."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.compare import Agreement, Cells
from descent_lab.engine.checking.program import Program

_TO_RULE_OUT_CHANCE = 2.5  # some hundreds of programs and readings are tried
_TO_RULE_OUT_THE_RIGHT_RUN = 1.5
_TO_CONFIRM_A_FIT = 2.0
_STANDING_STILL = 0.7  # what it tells that a number is still at its start


class _Printed(NamedTuple):
    """The parameters or the losses, with what they are at the start and at the minimum."""

    cells: Cells
    start: Floats
    best: Floats

    @property
    def moves(self) -> Floats:
        values = self.cells.theirs
        before = np.concatenate([np.array(self.start)[None], values[:-1]])
        moves: Floats = np.abs(values - np.where(np.isnan(before), self.start, before))
        return moves

    def digits(self, surprise: Floats) -> Floats:
        """A number tells little if it is near the minimum, where any descent ends."""
        cells = self.cells
        from_best = np.maximum(np.abs(cells.theirs - self.best) - cells.tolerance, 0)
        digits = np.log10(1 + np.minimum(np.fmin(surprise, from_best) / cells.tolerance, 1e17))
        return np.where(np.isfinite(digits) & cells.agree, digits, 0.0).ravel()


def is_convincing(found: Agreement, right: Agreement, fitted: int = 0, digits: int = 0) -> bool:
    """Whether `found` predicts enough digits that the right run does not.

    Each of the `fitted` quantities, of `digits` digits, uses up one of the most telling numbers.
    The rest must hold more digits than were fitted.
    """
    # The right run gets both its own count of the steps and the one that suits `found`.
    layouts = [found.layout]
    if right.layout.roles is found.layout.roles and not found.layout.is_open_ended:
        layouts += [right.layout] * (len(right.layout.rows) == len(found.layout.rows))
    rivals = [_printed(replace(right, layout=layout, loss=found.loss)) for layout in layouts]
    telling = []
    for printed, *others in zip(_printed(found, right.comparer.program), *rivals, strict=True):
        surprise = np.fmin.reduce([_misses(other.cells) for other in others])
        capped = np.isnan(surprise) | (fitted > 0)
        telling.append(printed.digits(np.where(capped, np.fmin(surprise, printed.moves), surprise)))
    ranked = np.sort(np.concatenate(telling))[::-1]
    used, left = ranked[:fitted].sum(), ranked[fitted:].sum()
    needed = max(_TO_CONFIRM_A_FIT, min(used, fitted * digits))
    enough = left > (needed if fitted else _TO_RULE_OUT_THE_RIGHT_RUN)
    return bool(enough) and is_beyond_chance(found, right.comparer.program)


def is_beyond_chance(found: Agreement, right: Program, minimum_counts: bool = False) -> bool:
    """Whether the numbers that agree have enough digits for that to mean anything."""
    total = 0.0
    for printed in _printed(found, right):
        if minimum_counts:
            printed = printed._replace(best=printed.best * np.nan)
        theirs = printed.cells.theirs
        total += printed.digits(np.fmin(printed.moves, np.abs(theirs))).sum()
        unmoved = np.abs(theirs - printed.start) <= printed.cells.tolerance
        total += _STANDING_STILL * unmoved[found.layout.steps > 0].sum()
    return total >= _TO_RULE_OUT_CHANCE


def is_at_best_fit(right: Agreement) -> bool:
    """Whether every printed step is at the minimum, where all methods that converge end up."""
    cells, _, best = _printed(right)[0]
    moved = right.layout.printed & (right.layout.steps > 0)[:, None]
    return bool(moved.any() and (np.abs(cells.theirs - best) <= cells.tolerance)[moved].all())


def _printed(found: Agreement, right: Program | None = None) -> list[_Printed]:
    right = right or found.comparer.program
    quadratic = right.plan.problem.quadratic
    best = (
        right.printed(quadratic.nearest_minimum(right.start)) if quadratic else right.start * np.nan
    )
    kinds = [_Printed(found.parameter_cells(), right.printed(right.start), best)]
    # Beside the parameters, a loss only repeats what they say.
    if found.loss and found.layout.rests_on_loss and (cells := found.loss_cells()):
        ends = np.array([right.first_loss, quadratic.lowest_loss if quadratic else np.nan])
        kinds.append(_Printed(cells, *found.loss.from_ours(ends)))
    return kinds


def _misses(cells: Cells) -> Floats:
    return np.where(cells.agree, 0.0, np.abs(cells.theirs - cells.ours))
