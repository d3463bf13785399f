"""Moves the cursor."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from descent_lab.gui.control.controller import Controller


class Transport:
    """The intents of the toolbar's buttons."""

    def __init__(self, controller: "Controller") -> None:
        self._controller, self._player = controller, controller.player

    def step(self) -> None:
        self._player.seek(self._controller.commit_and_pause().cursor + 1)

    def step_into(self) -> None:
        self._controller.commit_and_pause().step_into()
        with self._controller.drawing_once():
            self._controller.set_view(tab="step")
            self._controller.show()

    def back(self) -> None:
        self._controller.commit_and_pause().step_back()
        self._controller.show()

    def reset(self) -> None:
        self._controller.commit_and_pause().reset()
        self._controller.announce()

    def pause(self) -> None:
        self._player.pause()
        self._controller.show()

    def run_or_pause(self) -> None:
        if self._player.active:
            self.pause()
            return
        if (session := self._controller.commit_and_pause()).at_end:
            session.advance(0)
        self._player.play()

    def to_end(self) -> None:
        self._player.seek(self._controller.commit_and_pause().end, watching=True)

    def go_to(self, step: int) -> None:
        self._controller.commit_and_pause()
        self._player.seek(step)
