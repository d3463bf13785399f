"""Holds some rows out of a fit, to test it on."""

from dataclasses import replace

import numpy as np

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.base.types import Bools
from descent_lab.engine.data.dataset import Dataset


def split(data: Dataset, share: float, seed: int | None) -> Dataset:
    """With no seed, the last rows are held out. Like a shuffle, this is part of the file format."""
    count = int(share * len(data.y) + 0.5)
    if not 0 < count < len(data.y):
        side = "train" if count else "validate"
        raise InputError(
            f"Holding out {share:.0%} of {counted(len(data.y), 'row')} leaves none to {side} on.",
            "validation",
        )
    # A draw for each row of the table, so that adding a point moves few rows from side to side.
    draws = np.arange(len(data.table)) if seed is None else _draws(seed, len(data.table))
    held_out = np.zeros(len(data.y), dtype=bool)
    held_out[np.argpartition(draws[data.rows], -count)[-count:]] = True
    if data.classes and len(seen := np.unique(data.y[~held_out])) < len(data.classes):
        missing = min({*range(len(data.classes))} - {*seen.tolist()})
        raise InputError(
            f"Every row of the class “{data.classes[missing]}” would be held out. Hold out "
            "fewer, or shuffle with another seed.",
            "validation",
        )
    return replace(_part(data, ~held_out), validation=_part(data, held_out))


def _draws(seed: int, rows: int) -> np.ndarray:
    return np.random.RandomState([seed, 0, 1]).rand(rows)


def _part(data: Dataset, kept: Bools) -> Dataset:
    return replace(data, x=np.asfortranarray(data.x[kept]), y=data.y[kept], rows=data.rows[kept])
