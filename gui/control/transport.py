"""Moves the cursor."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gui.control.controller import Controller


class Transport:
    def __init__(self, controller: "Controller") -> None:
        self._controller, self._player = controller, controller.player

    def step(self) -> None:
        self._player.seek(self._controller.still().cursor + 1)

    def step_into(self) -> None:
        self._controller.still().step_into()
        self._controller.set_view(tab="step")
        self._controller.show()

    def back(self) -> None:
        self._controller.still().step_back()
        self._controller.show()

    def reset(self) -> None:
        self._controller.still().reset()
        self._controller.announce()

    def pause(self) -> None:
        self._player.pause()
        self._controller.show()

    def run_or_pause(self) -> None:
        if self._player.active:
            self.pause()
            return
        if (session := self._controller.still()).at_end:
            session.advance(0)
        self._player.play()

    def to_end(self) -> None:
        self._player.seek(self._controller.still().end, watching=True)

    def go_to(self, step: int) -> None:
        self._controller.still()
        self._player.seek(step)
