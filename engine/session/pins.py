"""Runs that are kept beside the current one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.summary import run_name
from descent_lab.engine.session.experiment import COLOURS, MAX_BRANCHES, MAX_PINS, SavedPin
from descent_lab.engine.session.snapshot import GREY


@dataclass(eq=False)
class Pin:
    """A run, and the step at which it is drawn."""

    name: str
    run: Run
    step: int
    colour: int
    visible: bool = True
    branch: bool = False
    by_hand: bool = False  # pinned or named by the user since opening, so worth a prompt to save

    @staticmethod
    def restore(saved: SavedPin, progress: Progress) -> "Pin":
        run = Run(saved.settings)
        step = run.run_to(saved.step, progress)
        return Pin(saved.name, run, step, saved.colour, saved.visible, saved.branch)

    @property
    def shown_colour(self) -> int:
        return GREY if self.branch else self.colour

    @property
    def has_automatic_name(self) -> bool:
        return self.name == run_name(self.run.plan)

    def replace_run(self, run: Run) -> None:
        if self.has_automatic_name:
            self.name = run_name(run.plan)
        self.run, self.step = run, run.last

    def saved(self) -> SavedPin:
        return SavedPin(
            self.name, self.run.settings, self.step, self.colour, self.visible, self.branch
        )


class Pins:
    """The pins that were asked for, and the branches that a change of rate left behind."""

    def __init__(self, pins: Iterable[Pin] = ()) -> None:
        self._pins = list(pins)

    def __iter__(self) -> Iterator[Pin]:
        return iter(self._pins)

    def __getitem__(self, place: int) -> Pin:
        return self._pins[place]

    def __len__(self) -> int:
        return len(self._pins)

    def make_room(self, count: int) -> None:
        if (taken := sum(not pin.branch for pin in self._pins)) + count > MAX_PINS:
            raise InputError(
                f"Up to {MAX_PINS} runs can be pinned. Remove {taken + count - MAX_PINS} in the "
                "Runs tab first."
            )

    def add(self, run: Run, step: int, colour: int, by_hand: bool = False) -> None:
        self.make_room(1)
        self._pins.append(Pin(run_name(run.plan), run, step, colour, by_hand=by_hand))

    def keep_branch(self, run: Run, step: int) -> None:
        name = f"earlier: {run_name(run.plan)}"
        self._pins.append(Pin(name, run, step, 0, visible=False, branch=True))
        for oldest in [pin for pin in self._pins if pin.branch][:-MAX_BRANCHES]:
            self.remove(oldest)

    def remove(self, pin: Pin) -> None:
        self._pins.remove(pin)

    def free_colour(self, *also_taken: int) -> int:
        taken = {pin.colour for pin in self._pins if not pin.branch} | {*also_taken}
        return min(set(range(COLOURS)) - taken, default=0)

    def drawn_with(self, run: Run) -> list[Pin]:
        return [p for p in self._pins if p.visible and p.run.problem.key == run.problem.key]
