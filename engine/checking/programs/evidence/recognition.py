"""Tells whether a program's own cost is a textbook one, from its values at a few points."""

from dataclasses import dataclass

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.programs.evidence.references import Standard
from descent_lab.engine.checking.programs.evidence.rule_fit import penalty_masks
from descent_lab.engine.checking.programs.evidence.study import Study


@dataclass(frozen=True, eq=False)
class Recognised:
    """A cost that is `factor` times a standard one, or the root of that."""

    standard: Standard
    factor: float


def sample_points(study: Study, end: Floats | None) -> Floats:
    """Spread about the way from the start to the end, so as to tell one cost from another."""
    start = study.held_points[0]
    far = end if end is not None and np.abs(end - start).max() < 1e6 else study.held_points[1]
    reach = np.clip(far - start, -2 - 10 * np.abs(start), 2 + 10 * np.abs(start))
    reach = np.where(np.abs(reach) < 1e-6, 1e-2, reach)
    shares = np.random.default_rng(4).uniform(-0.2, 0.8, study.held_points.shape)
    return np.asarray(start + shares * reach)


def recognise(values: Floats, points: Floats, standard: Standard) -> Recognised | None:
    """Whether a cost's values at these points are the standard's, with any penalty."""
    plain = standard.but(l2=0.0, l1=0.0)
    data = plain.values(points)
    known = np.isfinite(values) & np.isfinite(data)
    if standard.cost == "cross-entropy":  # a cost that clips departs from it far from the fit
        known &= np.abs(points @ standard.design.T).max(axis=1) < 11
    if known.sum() < 5 or not np.ptp(values[known]):
        return None
    penalties: list[tuple[str, Floats, Floats | None]] = [("", np.zeros(1), None)]
    for mask in penalty_masks(standard):
        penalties += [("l2", mask, points**2 @ mask / 2), ("l1", mask, np.abs(points) @ mask)]
    for name, mask, penalty in penalties:
        matrix = np.column_stack(
            [data, np.ones_like(data), *([] if penalty is None else [penalty])]
        )
        for power in (1, 2):
            wanted = values[known] ** power
            scales = np.abs(matrix[known]).max(axis=0) + 1e-300
            found = np.linalg.lstsq(matrix[known] / scales, wanted)[0] / scales
            room = (2e-4 if standard.model == "logistic" else 1e-7) * np.ptp(wanted)
            if np.abs(matrix[known] @ found - wanted).max() <= room:
                more = {name: mask * found[2] / found[0]} if name else {}
                return Recognised(plain.but(**more), float(found[0]))
    return None
