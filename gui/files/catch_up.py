"""Takes an experiment that was opened at step 0 on to the steps at which it was saved."""

from collections.abc import Iterator
from dataclasses import replace

from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.session import Session
from descent_lab.gui.control.controller import Controller

JOB = "catch up"
_SLICE_SECONDS = 0.025


def at_step_zero(experiment: Experiment) -> Experiment:
    pins = tuple(replace(pin, step=0) for pin in experiment.pins)
    return replace(experiment, step=0, pins=pins)


class CatchUp:
    """Remembers the steps that are not reached yet, even if cancelled, so that Save keeps them."""

    def __init__(
        self, controller: Controller, session: Session, goal: Experiment | None = None
    ) -> None:
        self._controller, self._session = controller, session
        saved = goal or session.experiment()
        self._step: int | None = saved.step
        self._run, self._left_at = self._session.run, self._session.cursor
        pairs = zip(self._session.pins, saved.pins, strict=True)
        self._pin_steps = {pin: each.step for pin, each in pairs if pin.step < each.step}

    def start(self) -> None:
        if self._step_to_reach() or self._pin_steps:
            self._controller.jobs.start_in_slices(
                JOB, "Going to the saved step", self._slices(), self._controller.announce
            )

    def experiment(self) -> Experiment:
        """The session's, as it will be once it has caught up."""
        now = self._session.experiment()
        pins = tuple(
            replace(saved, step=self._pin_steps.get(pin, saved.step))
            for pin, saved in zip(self._session.pins, now.pins, strict=True)
        )
        return replace(now, step=self._step_to_reach() or now.step, pins=pins)

    def _step_to_reach(self) -> int | None:
        """None once it is reached, or the user has moved the cursor or changed the run."""
        session = self._session
        untouched = session.run is self._run and session.cursor == self._left_at
        if not untouched or session.cursor >= min(self._step or 0, session.end):
            self._step = None
        return self._step

    def _slices(self) -> Iterator[float]:
        session, done = self._session, 0
        total = (self._step or 0) + sum(self._pin_steps.values())
        while step := self._step_to_reach():
            session.advance(step, _SLICE_SECONDS)
            done = self._left_at = session.cursor
            if self._step_to_reach():
                self._controller.show()
                yield done / total
        for pin, step in self._pin_steps.items():
            while pin.step < step and not pin.run.ending_at(pin.step) and pin in session.pins:
                pin.step, _ = pin.run.advance(pin.step, step, _SLICE_SECONDS)
                self._controller.show()
                yield (done + pin.step) / total
            done += step
