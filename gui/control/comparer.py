"""Pins and races."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.session.pins import Pin
from descent_lab.engine.session.session import prepared
from descent_lab.engine.settings.settings import Settings

if TYPE_CHECKING:
    from descent_lab.gui.control.controller import Controller

_CATCH_UP_SECONDS = 0.02


class Comparer:
    def __init__(self, controller: "Controller") -> None:
        self._controller = controller

    def pin(self) -> None:
        self._add_pins(self._controller.commit_and_pause().pin)

    def race(self, entrants: Callable[[Plan], Sequence[Settings]]) -> None:
        session = self._controller.commit_and_pause()
        if self._add_pins(lambda: session.race([*map(prepared, entrants(session.run.plan))])):
            self._controller.player.play()

    def _add_pins(self, add: Callable[[], None]) -> bool:
        try:
            add()
        except InputError as error:
            self._controller.jobs.failed.emit(error)
            return False
        finally:
            self._controller.announce()
            self._controller.set_view(tab="runs")
        return True

    def set_racing(self, racing: bool) -> None:
        self._controller.commit_and_pause().set_racing(racing)
        self._controller.announce()
        if racing:
            self._controller.player.play()

    def return_to(self, pin: Pin) -> None:
        step = 0 if self._controller.commit_and_pause().racing else pin.step
        self._controller.editor.restart(pin.run.settings, step=step)

    def alter_pin(self, pin: Pin, name: str, visible: bool) -> None:
        pin.name, pin.visible = name, visible
        self._pins_changed()

    def remove_pins(self, pins: Sequence[Pin]) -> None:
        session = self._controller.session
        for pin in pins:
            session.pins.remove(pin)
        session.racing &= bool(len(session.pins))
        self._pins_changed()

    def _pins_changed(self) -> None:
        """A race may now be shorter, or have a runner who is behind."""
        session = self._controller.session
        session.advance(min(session.cursor, session.end), _CATCH_UP_SECONDS)
        self._controller.announce()
