"""Glides the runs from one step to the next."""

from dataclasses import replace
from time import perf_counter
from typing import Protocol

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.control.player import Player

_GLIDE_SECONDS = 0.28
_FASTEST = 10  # steps a second; any faster, and the steps are their own animation


def eased(share: float) -> float:
    return share * share * (3 - 2 * share)


@np.errstate(all="ignore")
def _between(before: Trail, after: Trail, share: float) -> Trail:
    """The longer trail, with its head part of the way from one's head to the other's."""
    if before.numbers[-1] == after.numbers[-1]:
        return after
    longer = after if after.numbers[-1] > before.numbers[-1] else before
    parts = {}
    for name in ("numbers", "points", "loss"):
        parts[name] = getattr(longer, name).astype(float)
        parts[name][-1] = (1 - share) * getattr(before, name)[-1] + share * getattr(after, name)[-1]
    return replace(after, **parts)


class Moving(Protocol):
    """What has a cursor on show."""

    snapshot: Snapshot
    player: Player


class Motion(QObject):
    """Plots draw `snapshot` whenever this has `moved`.

    It is the controller's snapshot, except that the heads of its trails may be between two steps.
    So marks are placed from `trail` and `pins`, and numbers are read from anything but those.
    """

    moved = Signal()

    def __init__(self, controller: Moving, parent: QObject) -> None:
        """Call `follow` whenever the controller has a new snapshot."""
        super().__init__(parent)
        self._controller, self.enabled = controller, True
        self._shown = self._from = self._to = controller.snapshot
        self._began, self._seconds = 0.0, _GLIDE_SECONDS
        self._timer = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def snapshot(self) -> Snapshot:
        latest = self._controller.snapshot
        return self._shown if self._to is latest else latest

    @property
    def active(self) -> bool:
        return self._timer.isActive()

    def set_enabled(self, enabled: bool) -> None:
        """Without motion, everything jumps straight to where it is going."""
        self.enabled = enabled
        if self.active:
            self._tick()

    def follow(self) -> None:
        before, after, player = self._to, self._controller.snapshot, self._controller.player
        self._to, playing = after, player.active and player.paced
        same_runs = before.history is after.history and (
            [pin.colour for pin in before.pins] == [pin.colour for pin in after.pins]
        )
        steps = abs(after.cursor - before.cursor)
        if self.enabled and same_runs and steps == 1 and not (playing and player.speed > _FASTEST):
            self._from, self._began = before, perf_counter()
            self._seconds = min(_GLIDE_SECONDS, 0.9 / player.speed) if playing else _GLIDE_SECONDS
            self._timer.start()
        elif steps or not same_runs:
            self._timer.stop()
        self._tick()

    def _tick(self) -> None:
        before, after = self._from, self._to
        share = (perf_counter() - self._began) / self._seconds
        if self.active and self.enabled and share < 1:
            trail, *pins = (
                _between(old, new, eased(share))
                for old, new in zip(
                    (before.trail, *before.pins), (after.trail, *after.pins), strict=True
                )
            )
            self._shown = replace(after, trail=trail, pins=tuple(pins))
        else:
            self._timer.stop()
            self._shown = self._from = after
        self.moved.emit()
