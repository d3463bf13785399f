"""Drives the cursor with a QTimer. Each tick gives the engine a time budget and paints once."""

import math
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Protocol

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.settings.settings import MAX_STEPS

# Steps a second.
SPEEDS = (1, 2, 5, 10, 20, 60, 200, 1000, 10_000, 100_000, math.inf)
_FRAME_MS = 16
_FRAME_BUDGET = 0.006  # leaves the rest of a frame for painting
_HURRIED_BUDGET = 0.025  # when only the destination matters


class Playable(Protocol):
    """What has a cursor: a session, or a student's program."""

    cursor: int
    hit: Condition | None
    refitting: bool

    @property
    def at_end(self) -> bool: ...

    @property
    def is_large(self) -> bool: ...

    def armed(self) -> list[Condition]: ...

    def advance(self, target: int, seconds: float, watch: Sequence[Condition]) -> None: ...


class Player(QObject):
    """Moves the cursor towards a target, at a pace or flat out."""

    moved = Signal()

    def __init__(self, session: Callable[[], Playable], parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.speed: float = 10
        self.target, self.paced = 0, True  # unpaced, it gets to the target as soon as it can
        self._watch: list[Condition] = []
        self._owed, self._ticked_at = 0.0, 0.0
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def active(self) -> bool:
        return self._timer.isActive()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._set_interval()

    def _set_interval(self) -> None:
        self._timer.setInterval(max(_FRAME_MS, round(1000 / self.speed)) if self.paced else 1)

    def play(self, target: int = MAX_STEPS, watching: bool = True) -> None:
        self._begin(target, True, watching)

    def seek(self, target: int, watching: bool = False) -> None:
        self._begin(target, False, watching)

    def _begin(self, target: int, paced: bool, watching: bool) -> None:
        self.target, self.paced = target, paced
        self._owed, self._ticked_at = 0.0, perf_counter()
        self._watch = self._session().armed() if watching else []
        self._set_interval()
        self._timer.start()
        self._tick()

    def rearm(self) -> None:
        self._watch = self._session().armed()

    def pause(self) -> None:
        self._timer.stop()

    def _steps_due(self) -> int:
        now, before = perf_counter(), self._ticked_at
        self._ticked_at = now
        if self.speed <= 1000 / _FRAME_MS:
            return 1  # at classroom speeds no step is skipped, even if a frame comes late
        whole, self._owed = divmod(min(self._owed + self.speed * (now - before + 1e-9), 1e9), 1)
        return max(1, int(whole))

    def _tick(self) -> None:
        session = self._session()
        try:
            if self.paced:
                due = min(session.cursor + self._steps_due(), self.target)
                session.advance(due, _FRAME_BUDGET, self._watch)
            else:
                # On many rows, the step that overruns and the verdict take passes of their own.
                budget = _HURRIED_BUDGET * (0.6 if session.is_large else 1)
                budget = _FRAME_BUDGET if session.refitting else budget
                session.advance(self.target, budget, self._watch)
        except Exception:
            self.pause()  # or the same fault would come back on every tick
            raise
        if session.hit or session.at_end or session.cursor == self.target:
            self.pause()
        self.moved.emit()
