"""The current run and the cursor in it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.data.table import table_of
from descent_lab.engine.explain.step_explanation import phases_of
from descent_lab.engine.runs.conditions import Condition
from descent_lab.engine.runs.history import History
from descent_lab.engine.runs.run import Run
from descent_lab.engine.runs.summary import run_name, short_namer
from descent_lab.engine.session.experiment import Experiment, settings_for_data, with_columns_named
from descent_lab.engine.session.pins import Pin, Pins
from descent_lab.engine.session.snapshot import GREY, ListedPin, Racer, Snapshot, Trail
from descent_lab.engine.session.standings import finish_line
from descent_lab.engine.session.undo import UndoStack
from descent_lab.engine.settings.settings import Settings

# Enough for most classroom runs to end, so that the timeline and the plots can be sized to them.
LOOK_AHEAD_SECONDS = 0.004


def prepared(settings: Settings, dragging: bool = False) -> Run:
    """A run that is ready to show. This may be on a worker thread, so passes over rows go here."""
    run = Run(settings).finish(LOOK_AHEAD_SECONDS / (4 if dragging else 1))
    if fit := run.problem.fit:
        _ = fit.best(run.plan.start), fit.sample
    return run


class Preview(NamedTuple):
    """A run whose whole path is drawn."""

    run: Run
    colour: int
    dragging: bool


class Session:
    """All that the window is working on. Only the controller and its helpers hold one."""

    def __init__(
        self, experiment: Experiment, progress: Progress = no_progress, run: Run | None = None
    ) -> None:
        self.lesson, self.view, self.trace = experiment.lesson, experiment.view, experiment.trace
        self.breakpoints, self.racing = experiment.breakpoints, experiment.racing
        self.colour = experiment.colour
        self.pins = Pins(Pin.restore(saved, progress) for saved in experiment.pins)
        self.undo = UndoStack()
        self._finish_line = lru_cache(1)(finish_line)
        self.row: int | None = None
        self.followed: int | None = None
        self.refitting = False  # a setting of the problem is being dragged
        self.student: History | None = None
        self.has_checked = False  # the student's own numbers have been judged
        self.preview: Preview | None = None
        self.run = run or prepared(with_columns_named(experiment.settings))
        self.stage = experiment.stage
        self.following = False  # the lesson is on show
        self.revealed = False  # the stage is done, and so hides nothing
        self.start(self.run)
        step = 0 if self.answers_hidden else experiment.step
        self._move(max(each.run_to(step, progress) for each in self._moving()))

    @staticmethod
    def empty() -> "Session":
        """An empty plot. Its run is a stand-in that is never shown."""
        session = Session(
            Experiment(settings_for_data(table_of("My points", {"x": [1], "y": [1]})))
        )
        session.blank = session.settings.but(table=table_of("My points", {"x": [], "y": []}))
        return session

    @property
    def settings(self) -> Settings:
        return self.blank or self.run.settings

    def experiment(self) -> Experiment:
        return Experiment(
            self.run.settings,
            self.lesson,
            self.cursor,
            self.colour,
            tuple(pin.saved() for pin in self.pins),
            self.racing,
            self.breakpoints,
            self.trace,
            self.view,
            self.stage,
        ).begun()

    @property
    def is_as_staged(self) -> bool:
        """Whether the runs are just those that the stage sets up."""
        stage = self.lesson.stages[self.stage or 0]
        shown = [rival.settings for rival in stage.rivals if rival.shown]
        own = [pin.run.settings for pin in self.pins if pin.visible]
        try:
            return (self.settings, own) == (with_columns_named(stage.settings), shown)
        except InputError:  # which is reported when the stage is set up
            return False

    @property
    def opens_on_lesson(self) -> bool:
        """Not if the run is someone's own, which the stage's words would not be about."""
        if self.stage is None:
            return bool(self.lesson.stages)
        return not self.lesson.stages[self.stage].is_focused or self.is_as_staged

    def start(self, run: Run) -> None:
        """Make this the current run, at step 0."""
        if run.problem is not self.run.problem:
            self.row = None
        if run.problem.names != self.run.problem.names:
            self.followed = None
        if run.settings != self.run.settings:
            self.student = None
        if self.preview and (self.preview.run, self.preview.colour) != (run, self.colour):
            self.preview = None
        self.run = run
        self.blank: Settings | None = None  # set while the data has no rows, and so no run
        self.furthest = 0  # that the cursor has been
        self._move(0)

    def _move(self, cursor: int) -> None:
        self.cursor, self.furthest = cursor, max(self.furthest, cursor)
        self.phase: str | None = None
        self.hit: Condition | None = None  # the breakpoint that stopped the cursor here

    @property
    def step(self) -> int:
        return min(self.cursor, self.run.last)

    def _moving(self) -> list[Run]:
        rivals = self.pins.drawn_with(self.run) if self.racing else []
        return [self.run, *(pin.run for pin in rivals)]

    @property
    def end(self) -> int:
        """The last step, or the step limit while that is not known."""
        if self.answers_hidden:
            return 0
        return max(run.last if run.ending else run.settings.steps for run in self._moving())

    @property
    def answers_hidden(self) -> bool:
        return self.view.hide_answers and not self.has_checked

    @property
    def at_end(self) -> bool:
        return self.cursor >= self.end

    @property
    def is_large(self) -> bool:
        return self.run.plan.is_large

    def armed(self) -> list[Condition]:
        """A breakpoint that names a parameter of some other problem is left out."""
        conditions = []
        for each in self.breakpoints:
            with suppress(InputError):
                if each.enabled:
                    conditions.append(Condition(each.condition, self.run.problem))
        return conditions

    def advance(
        self, target: int, seconds: float = math.inf, watch: Sequence[Condition] = ()
    ) -> None:
        """Move the cursor towards `target`, as far as every racing run can get in the time."""
        rivals, target = self._moving()[1:], 0 if self.answers_hidden else target
        share = seconds / (1 + sum(not run.ending for run in rivals))
        for run in rivals:
            reached, _ = run.advance(run.last, target, share)
            if not run.ending:
                target = min(target, reached)
        reached, hit = self.run.advance(min(self.cursor, target), target, share, watch)
        waiting = hit or not self.run.ending_at(reached)
        self._move(reached if waiting else min(target, self.end))
        self.hit = hit

    def step_into(self) -> None:
        phases = phases_of(self.run.problem)
        if self.phase == phases[-1]:
            self.advance(self.cursor + 1)
        else:
            self.phase = phases[phases.index(self.phase) + 1 if self.phase else 0]

    def step_back(self) -> None:
        if self.phase:
            phases = (None, *phases_of(self.run.problem))
            self.phase = phases[phases.index(self.phase) - 1]
        else:
            self.advance(max(self.cursor - 1, 0))

    @property
    def can_carry_on(self) -> bool:
        """Whether a new rate takes over from the cursor, rather than starting again.

        After a check it was the program that moved the cursor, and a new rate is a correction.
        """
        return self.step > 0 and not self.run.ending_at(self.step) and self.student is None

    def change_rate_here(self, rate: float) -> None:
        step, run = self.step, self.run.branch(self.step, rate)
        if self.furthest > self.cursor:
            self.pins.keep_branch(self.run, min(self.furthest, self.run.last))
        self.undo.record(self.settings)
        self.start(run.finish(LOOK_AHEAD_SECONDS))
        self._move(step)

    def reset(self) -> None:
        """Back to step 0, with the rate that is showing and no changes of rate ahead."""
        if self.settings.rate_changes:
            self.pins.keep_branch(self.run, min(self.furthest, self.run.last))
            self.undo.record(self.settings)
            self.run = prepared(self.settings.but(rate=self.settings.rate_at(self.step)))
        self.start(self.run)

    def pin(self) -> None:
        """Keep this run, and start the next in a new colour."""
        self.pins.add(self.run, self.step or self.run.last, self.colour, by_hand=True)
        self.colour = self.pins.free_colour()
        self.start(self.run)

    def race(self, runs: Sequence[Run]) -> None:
        """Pin all but the first, which becomes the current run."""
        pinned = [pin.run.settings for pin in self.pins if not pin.branch]
        rivals = [run for run in runs[1:] if run.settings not in pinned]
        self.pins.make_room(len(rivals))
        for run in rivals:
            self.pins.add(run, run.last, self.pins.free_colour(self.colour))
        if runs[0].settings != self.settings:
            self.undo.record(self.settings)
        self.racing = True
        self.start(runs[0])

    def set_racing(self, racing: bool) -> None:
        self.racing = racing
        self.start(self.run)

    def starting_together(self) -> list[Pin]:
        """The racers that start where the current run does, and so move when its start does."""
        rivals, here = self.pins.drawn_with(self.run) if self.racing else [], self.run.plan
        return [
            pin
            for pin in rivals
            if not pin.by_hand and pin.run.plan.start_theta.tolist() == here.start_theta.tolist()
        ]

    def line_up(self, racers: Sequence[Pin]) -> None:
        """Move their starts to the current run's. One whose loss overflows there stays."""
        start = self.run.plan.start_theta.tolist()
        for pin in racers:
            if pin in self.pins.drawn_with(self.run) and pin.run.plan.start_theta.tolist() != start:
                with suppress(InputError):
                    pin.replace_run(prepared(pin.run.settings.but(start=tuple(start))))

    def replace_racer(self, place: int | None, run: Run) -> None:
        """The race goes back to step 0. `place` is among the pins; None is the current run."""
        if place is None:
            self.undo.record(self.settings)
            self.start(run)
        else:
            self.pins[place].replace_run(run)
            self.start(self.run)

    def step_of(self, pin: Pin) -> int:
        if self.answers_hidden:
            return 0
        return min(self.cursor, pin.run.last) if self.racing else pin.step

    def _own_name(self) -> str:
        mixed = any(pin.run.settings.optimizer != Settings.optimizer for pin in self.pins)
        short = short_namer([run.plan for run in self._moving()])
        return short(self.run.plan) if short else run_name(self.run.plan, mixed)

    def name_of(self, pin: Pin) -> str:
        moving = self._moving()
        short = short_namer([run.plan for run in moving]) if pin.run in moving else None
        return short(pin.run.plan) if short and pin.has_automatic_name else pin.name

    def snapshot(self) -> Snapshot:
        problem, path = self.run.problem, self.run.path(self.step)

        def whole(history: History, name: str, colour: int) -> Trail:
            return Trail.of(history.path(history.last), problem, name, colour)

        drawn, own_name = self.pins.drawn_with(self.run), self._own_name()
        trail = Trail.of(path, problem, own_name, self.colour)
        trails = {
            pin: Trail.of(
                pin.run.path(self.step_of(pin)), problem, self.name_of(pin), pin.shown_colour
            )
            for pin in drawn
        }
        rivals = [
            Racer(at, pin.run, trails[pin]) for at, pin in enumerate(self.pins) if pin in drawn
        ]
        hide_best = self.view.hide_best or self.answers_hidden
        preview = None if hide_best else self.preview
        if preview and not preview.dragging and preview.run.last <= self.cursor:
            preview = None  # the path has caught up with it
        is_race, hidden = self.racing and bool(rivals), hide_best and not self.step
        line = self._finish_line(tuple(self._moving())) if is_race and not hidden else None
        stages = self.lesson.stages if self.following else ()
        stage = stages[self.stage or 0] if stages else None
        spoilers = stage.hide if stage and not self.revealed else ()
        return Snapshot(
            history=self.run,
            settings=self.settings,
            blank=self.blank is not None,
            cursor=self.cursor,
            end=self.end,
            furthest=self.furthest,
            phase=self.phase,
            row=self.row,
            followed=self.followed,
            hit=self.hit.text if self.hit else "",
            path=path,
            trail=trail,
            pins=tuple(trails.values()),
            listed_pins=tuple(
                ListedPin(
                    self.name_of(pin), pin.shown_colour, pin.visible, pin.run, self.step_of(pin)
                )
                for pin in self.pins
            ),
            racing=self.racing,
            racers=(Racer(None, self.run, trail), *rivals) if is_race else (),
            finish_line=line,
            preview=whole(preview.run, "", preview.colour) if preview else None,
            previewed=self.preview.run.plan if self.preview and self.preview.dragging else None,
            dragging=self.refitting or bool(self.preview and self.preview.dragging),
            student=whole(self.student, "your numbers", GREY) if self.student else None,
            breakpoints=self.breakpoints,
            lesson=self.lesson,
            stage=stage,
            hidden=("best", "next") if self.answers_hidden else spoilers,
            answers_hidden=self.answers_hidden,
            trace=self.trace,
            view=self.view,
            can_undo=bool(self.undo.earlier),
            can_redo=bool(self.undo.later),
        )
