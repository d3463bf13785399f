"""Pins and races."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.session.comparisons import three_batch_sizes, three_rates, tuned_optimizers
from descent_lab.engine.session.session import Preview, prepared
from descent_lab.engine.settings.settings import Settings

if TYPE_CHECKING:
    from descent_lab.gui.control.controller import Controller

_CATCH_UP_SECONDS = 0.02


class Comparer:
    """Carries out what the Compare menu and the Runs tab ask for."""

    def __init__(self, controller: "Controller") -> None:
        self._controller = controller
        self._tuned: list[Settings] = []

    def pin(self) -> None:
        self._add_pins(self._controller.commit_and_pause().pin)

    def race_rates(self) -> None:
        self._race(three_rates(self._controller.commit_and_pause().run.plan))

    def race_batch_sizes(self) -> None:
        """A step of each is not the same work, so the loss is plotted against epochs."""
        try:
            racers = three_batch_sizes(self._controller.commit_and_pause().run.plan)
        except InputError as error:
            self._controller.jobs.failed.emit(error)
            return
        if self._controller.snapshot.view.loss_axis == "steps":
            self._controller.set_view(loss_axis="epochs")
        self._race(racers)

    def race_optimizers(self, names: Sequence[str]) -> None:
        session = self._controller.commit_and_pause()
        plan = session.run.plan

        def start(racers: list[Settings]) -> None:
            # Whatever was changed or opened during the search must not be replaced.
            if self._controller.commit_and_pause() is session and session.settings == plan.settings:
                self._tuned = racers
                self._race(racers)

        tune = partial(tuned_optimizers, plan, names)
        self._controller.jobs.start("race", "Tuning each rate", tune, start)

    def set_racer_rate(self, place: int | None, rate: float, dragging: bool = False) -> None:
        """Preview it or, at the end of the drag, take it. The race stays at the same step."""
        controller, session = self._controller, self._controller.session
        racer = session if place is None else session.pins[place]
        if dragging and controller.editor.is_heavy(racer.run.settings):
            return
        try:
            run = prepared(racer.run.settings.but(rate=rate))
        except InputError as error:
            controller.jobs.failed.emit(error)
            return
        cursor, playing = session.cursor, controller.player.active and controller.player.paced
        if not dragging:
            controller.player.pause()
            session.replace_racer(place, run)
        session.preview = Preview(run, racer.colour, dragging)
        if dragging:
            controller.show()
            return
        session.advance(cursor, _CATCH_UP_SECONDS)
        controller.announce()
        if playing:
            controller.player.play()
        elif session.cursor < min(cursor, session.end):
            controller.player.seek(cursor)

    @property
    def note(self) -> str:
        """How the rates were chosen, for as long as the runs on show are the tuned ones."""
        session = self._controller.session
        shown = [session.settings, *(pin.run.settings for pin in session.pins if pin.visible)]
        if len(shown) > 1 and all(settings in self._tuned for settings in shown):
            return "All rates were tuned by the same search."
        if self._tuned and all(settings in shown for settings in self._tuned):
            return f"{len(self._tuned)} rates were tuned by the same search."
        return ""

    def _race(self, racers: Sequence[Settings]) -> None:
        session = self._controller.session
        before = session.experiment()
        with self._controller.drawing_once():
            if self._add_pins(lambda: session.race([*map(prepared, racers)])):
                self._controller.raced.emit(before)
                self._controller.player.play()

    def _add_pins(self, add: Callable[[], None]) -> bool:
        try:
            add()
        except InputError as error:
            self._controller.jobs.failed.emit(error)
            return False
        finally:
            self._controller.session.view = replace(self._controller.session.view, tab="runs")
            self._controller.announce()
        return True

    def set_racing(self, racing: bool) -> None:
        self._controller.commit_and_pause().set_racing(racing)
        self._controller.announce()
        if racing:
            self._controller.player.play()

    def return_to(self, place: int) -> None:
        pin = self._controller.session.pins[place]
        step = 0 if self._controller.commit_and_pause().racing else pin.step
        self._controller.editor.restart(pin.run.settings, step=step)

    def alter_pin(self, place: int, name: str, visible: bool) -> None:
        session = self._controller.session
        pin = session.pins[place]
        if name != session.name_of(pin):
            pin.name, pin.by_hand = name, True
        pin.visible = visible
        self._pins_changed()

    def remove_pins(self, places: Sequence[int]) -> None:
        self._controller.about_to_move.emit()
        session = self._controller.session
        for pin in [session.pins[place] for place in places]:
            session.pins.remove(pin)
        session.racing &= bool(len(session.pins))
        self._pins_changed()

    def _pins_changed(self) -> None:
        """A race may now be shorter, or have a runner who is behind."""
        session = self._controller.session
        session.preview = None
        session.advance(min(session.cursor, session.end), _CATCH_UP_SECONDS)
        self._controller.announce()
