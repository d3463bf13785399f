"""Evenly spaced states of a run, in a fixed amount of memory."""

import numpy as np

from descent_lab.engine.base.types import Floats

_FLOATS = 2**20


class Checkpoints:
    """Keeps every step until it is full, then every second one, and so on."""

    def __init__(self, first_state: Floats) -> None:
        self._states = np.empty((_FLOATS // len(first_state) // 2 * 2, len(first_state)))
        self._states[0] = first_state
        self.spacing = 1

    def add(self, first: int, states: Floats) -> None:
        """Offer the states from step `first` on."""
        while (first + len(states) - 1) // self.spacing >= len(self._states):
            kept = self._states[::2].copy()
            self._states[: len(kept)] = kept
            self.spacing *= 2
        due = states[-first % self.spacing :: self.spacing]
        place = -(-first // self.spacing)
        self._states[place : place + len(due)] = due

    def between(self, first: int, last: int) -> Floats:
        """From the checkpoint at or before `first` to the one at or before `last`."""
        return self._states[first // self.spacing : last // self.spacing + 1]

    def copy_to(self, other: "Checkpoints", last: int) -> None:
        kept = self.between(0, last)
        other._states[: len(kept)], other.spacing = kept, self.spacing
