"""Noise on a formula's gradient. The step and the seed alone decide it."""

from functools import lru_cache

import numpy as np

from descent_lab.engine.base.types import Floats


def normal_draws(seed: int, block: int, size: int) -> Floats:
    """A row for each of the next 1,024 steps, with mean 0 and deviation 1."""
    # Unlike default_rng, RandomState promises the same numbers in every numpy release.
    return np.random.RandomState([seed, block]).standard_normal((1024, size))


_PER_BLOCK = 1024
_kept_draws = lru_cache(maxsize=32)(normal_draws)


class Noise:
    """Independent normal draws, one for each parameter at each step."""

    def __init__(self, deviation: float, seed: int, size: int) -> None:
        self.deviation, self._seed, self._size = deviation, seed, size

    def between(self, first: int, last: int) -> Floats:
        """Of shape (last − first, size), for the steps that leave `first` and those after it."""
        blocks = range(first // _PER_BLOCK, max(first, last - 1) // _PER_BLOCK + 1)
        draws = np.concatenate([_kept_draws(self._seed, block, self._size) for block in blocks])
        return self.deviation * draws[first % _PER_BLOCK :][: last - first]
