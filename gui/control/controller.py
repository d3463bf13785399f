"""Holds the session and tells the views when it changes. Views never talk to each other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from descent_lab.engine.session.experiment import Breakpoint, Lesson
from descent_lab.engine.session.session import Session
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.checker import Checker
from descent_lab.gui.control.comparer import Comparer
from descent_lab.gui.control.editor import Editor
from descent_lab.gui.control.guide import Guide
from descent_lab.gui.control.jobs import Jobs
from descent_lab.gui.control.motion import Motion
from descent_lab.gui.control.player import Player
from descent_lab.gui.control.transport import Transport


class Controller(QObject):
    """Views read `snapshot`, and call the intents here and on the helpers."""

    opened = Signal()  # another experiment
    changed = Signal()  # settings, pins, breakpoints or options
    moved = Signal()  # anything at all: there is a new snapshot
    lesson_edited = Signal()
    raced = Signal(object)  # a ready-made race has begun; with the experiment as it was before
    pointed_at = Signal(str)
    about_to_move = Signal()  # a last chance to apply what has been typed

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.snapshot: Snapshot = session.snapshot()
        self.lit = ""
        self._is_drawing_later = False
        self.jobs = Jobs(self)
        self.jobs.abandoned.connect(self.announce)  # a field must not show what never took effect
        self.player = Player(lambda: self.session, self)
        self.player.moved.connect(self.show)
        self.transport, self.editor, self.comparer = Transport(self), Editor(self), Comparer(self)
        self.checker = Checker(self)
        self.guide = Guide(self)
        self.motion = Motion(self, self)
        self.moved.connect(self.motion.follow)
        self._soon = QTimer(self, singleShot=True, interval=90)
        self._soon.timeout.connect(self.changed)

    def show(self) -> None:
        """Call after moving the cursor, or changing what is drawn at it."""
        self.snapshot = self.session.snapshot()
        self._draw()

    def announce(self) -> None:
        """Call after any other change to the session."""
        self.snapshot = self.session.snapshot()
        self.changed.emit()
        self._draw()

    def _draw(self) -> None:
        if not self._is_drawing_later:
            self.moved.emit()

    @contextmanager
    def drawing_once(self) -> Iterator[None]:
        """For several changes together: only the last snapshot is drawn. Ask nothing inside it."""
        was, self._is_drawing_later = self._is_drawing_later, True
        try:
            yield
        finally:
            self._is_drawing_later = was
        self._draw()

    def announce_soon(self) -> None:
        """For a drag: plots follow at once, and controls no faster than they can be read."""
        self.show()
        if not self._soon.isActive():
            self._soon.start()

    def commit_and_pause(self) -> Session:
        """The session, paused, with whatever was typed applied."""
        self.about_to_move.emit()
        if self.player.active:
            self.transport.pause()
        return self.session

    def open(self, session: Session) -> None:
        self.player.pause()
        self.jobs.cancel("settings", "check", "mark", "race", "sweep", "stage")
        self.session, self.snapshot = session, session.snapshot()
        self.opened.emit()
        self.announce()

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        self.session.breakpoints = tuple(breakpoints)
        self.player.rearm()
        self.announce()

    def set_view(self, **options: Any) -> None:
        if (view := replace(self.session.view, **options)) != self.session.view:
            self.session.view = view
            self.announce()

    def set_lesson(self, lesson: Lesson, stage: int = 0) -> None:
        self.guide.rewrite(lesson, stage)
        self.lesson_edited.emit()

    def choose_row(self, row: int | None) -> None:
        self.session.row = row
        self.show()

    def follow(self, parameter: int) -> None:
        """Show this parameter's working in This step; with −1, that of them all."""
        self.session.followed, self.session.view = parameter, replace(self.session.view, tab="step")
        self.announce()

    def point_at(self, quantity: str) -> None:
        """Light up "model", "loss", "gradient" or "next" in every view; with "", nothing."""
        if quantity != self.lit:
            self.lit = quantity
            self.pointed_at.emit(quantity)

    def set_trace(self, text: str) -> None:
        self.jobs.cancel("check")  # it is of other text, or would put a file's in place of this
        self.session.trace = text
        self.show()
