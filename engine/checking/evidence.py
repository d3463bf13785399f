"""How much an agreement proves, in digits: one more digit makes chance ten times less likely."""

import numpy as np

from engine.checking.compare import Agreement, Cells
from engine.checking.program import Program
from engine.types import Floats

_ENOUGH = 1.5
_ENOUGH_AFTER_FITTING = 2.0


def is_convincing(agreement: Agreement, right: Agreement, fitted: int = 0) -> bool:
    """Each quantity that was `fitted` to the trace uses up one of the most telling numbers."""
    program, layout = right.comparer.program, agreement.layout
    start = agreement.comparer.program.printed(agreement.comparer.program.start)
    best = _best_fit(program)
    same_cells = layout.roles is right.layout.roles and len(layout.rows) == len(right.layout.rows)
    rival = right.parameter_cells().ours if same_cells and not fitted else np.nan
    digits = _digits(agreement.parameter_cells(), start, best, rival)
    digits = np.sort(digits[layout.steps > 0] if not fitted else digits, axis=None)
    losses = agreement.loss_cells()
    if losses and agreement.loss and (layout.rests_on_loss or layout.is_final_only):
        bowl, reading = program.plan.problem.bowl, agreement.loss
        first, lowest = program.first_loss, bowl.lowest_loss if bowl else np.nan
        ends = reading.from_ours(np.array([first, lowest]))
        digits = np.sort(np.append(digits, _digits(losses, ends[0], ends[1], np.nan)))
    left = float(digits[: max(0, len(digits) - fitted)].sum())
    return left >= (_ENOUGH_AFTER_FITTING if fitted else _ENOUGH)


def is_at_best_fit(right: Agreement) -> bool:
    """Whether every printed step is at the minimum, where all methods that converge end up."""
    cells, moved = right.parameter_cells(), right.layout.steps > 0
    printed = right.layout.printed[moved]
    near = (np.abs(cells.theirs - _best_fit(right.comparer.program)) <= cells.tolerance)[moved]
    return bool(printed.any() and near[printed].all())


def _best_fit(program: Program) -> Floats:
    bowl = program.plan.problem.bowl
    return program.printed(bowl.nearest_minimum(program.start)) if bowl else program.start * np.nan


def _digits(cells: Cells, start: Floats, best: Floats, rival: Floats | float) -> Floats:
    """A number tells little if it is near the one before it, or near where any descent ends."""
    before = np.concatenate([np.array(start)[None], cells.theirs[:-1]])
    before = np.where(np.isnan(before), start, before)
    surprise = np.fmax(np.abs(cells.theirs - before), np.abs(cells.theirs - rival))
    from_best = np.maximum(np.abs(cells.theirs - best) - cells.tolerance, 0)
    digits = np.log10(1 + np.fmin(surprise, from_best) / cells.tolerance)
    return np.where(np.isfinite(digits) & cells.agree, digits, 0.0)
