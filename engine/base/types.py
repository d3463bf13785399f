"""Type names shared across the engine."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

MAX_SEED = 2**32 - 1

# Told the fraction done, often. It may raise Cancelled.
Progress = Callable[[float], None]


def no_progress(fraction: float) -> None:
    """The Progress of a job that nobody is watching."""


# Told in words what a long job does next. It gives the Progress of that part.
Announce = Callable[[str], Progress]


def unannounced(activity: str) -> Progress:
    return no_progress
