"""How much an agreement proves, in digits: one more digit makes chance ten times less likely."""

from dataclasses import replace

import numpy as np

from engine.checking.compare import Agreement, Cells
from engine.checking.program import Program
from engine.types import Floats

_ENOUGH = 1.5
_ENOUGH_AFTER_FITTING = 2.0


def is_convincing(found: Agreement, right: Agreement, fitted: int = 0, digits: int = 0) -> bool:
    """Whether `found` predicts enough digits that the right run does not.

    Each of the `fitted` quantities, of `digits` digits, uses up one of the most telling numbers.
    The rest must hold more digits than were fitted.
    """
    # The right run gets both its own count of the steps and the one that suits `found`.
    layouts = [found.layout]
    if right.layout.roles is found.layout.roles and not found.layout.is_open_ended:
        layouts += [right.layout] * (len(right.layout.rows) == len(found.layout.rows))
    rivals = [_with_landmarks(replace(right, layout=one, loss=found.loss)) for one in layouts]
    telling = []
    for kind, (cells, start, best) in enumerate(_with_landmarks(found, right.comparer.program)):
        surprise = np.fmin.reduce([np.abs(cells.theirs - rival[kind][0].ours) for rival in rivals])
        capped = np.isnan(surprise) | (fitted > 0)
        surprise = np.where(capped, np.fmin(surprise, _moves(cells.theirs, start)), surprise)
        telling.append(_digits(cells, surprise, best))
    ranked = np.sort(np.concatenate(telling))[::-1]
    used, left = ranked[:fitted].sum(), ranked[fitted:].sum()
    if not fitted:
        return bool(left >= _ENOUGH)
    return bool(left > max(_ENOUGH_AFTER_FITTING, min(used, fitted * digits)))


def is_informative(found: Agreement) -> bool:
    """Whether the room left for rounding error is still small beside the steps themselves."""
    parts = _with_landmarks(found)
    total = sum(
        _digits(cells, _moves(cells.theirs, start), np.nan).sum() for cells, start, _ in parts
    )
    return bool(total >= _ENOUGH)


def is_at_best_fit(right: Agreement) -> bool:
    """Whether every printed step is at the minimum, where all methods that converge end up."""
    cells, _, best = _with_landmarks(right)[0]
    moved = right.layout.printed & (right.layout.steps > 0)[:, None]
    return bool(moved.any() and (np.abs(cells.theirs - best) <= cells.tolerance)[moved].all())


def _with_landmarks(
    found: Agreement, right: Program | None = None
) -> list[tuple[Cells, Floats, Floats]]:
    """The printed numbers that count, each kind with its value at the start and at the minimum."""
    program, layout = found.comparer.program, found.layout
    right = right or program
    bowl = right.plan.problem.bowl
    best = right.printed(bowl.nearest_minimum(right.start)) if bowl else right.start * np.nan
    kinds = [(found.parameter_cells(), right.printed(right.start), best)]
    # Beside the parameters, a loss only repeats what they say.
    if found.loss and layout.rests_on_loss and (cells := found.loss_cells()):
        ends = np.array([right.first_loss, bowl.lowest_loss if bowl else np.nan])
        kinds.append((cells, *found.loss.from_ours(ends)))
    return kinds


def _moves(values: Floats, start: Floats) -> Floats:
    before = np.concatenate([np.array(start)[None], values[:-1]])
    moves: Floats = np.abs(values - np.where(np.isnan(before), start, before))
    return moves


def _digits(cells: Cells, surprise: Floats, best: Floats | float) -> Floats:
    """A number also tells little if it is near the minimum, where any descent ends."""
    from_best = np.maximum(np.abs(cells.theirs - best) - cells.tolerance, 0)
    digits = np.log10(1 + np.fmin(surprise, from_best) / cells.tolerance)
    return np.where(np.isfinite(digits) & cells.agree, digits, 0.0).ravel()
