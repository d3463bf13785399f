"""Sets a session up as a lesson's stage has it, and a stage as a session has it."""

from collections.abc import Sequence
from dataclasses import replace

from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import Rival, Stage, with_columns_named
from descent_lab.engine.session.pins import Pin, Pins
from descent_lab.engine.session.session import LOOK_AHEAD_SECONDS, Session, prepared


def stage_runs(stage: Stage, progress: Progress = no_progress) -> list[Run]:
    """Its own run, and then those of the rivals that it shows."""
    runs = [prepared(with_columns_named(stage.settings))]
    runs += [prepared(rival.settings) for rival in stage.rivals if rival.shown]
    for run in () if stage.racing else runs[1:]:
        run.run_to(run.settings.steps, progress)
    return runs


def _is_the_users(pin: Pin, session: Session) -> bool:
    """Rather than one that the lesson holds, or that came with it."""
    rivals = (rival for stage in session.lesson.stages for rival in stage.rivals)
    names = [rival.name for rival in rivals if rival.settings == pin.run.settings]
    if pin.by_hand:
        return pin.name not in names
    return not names and not (session.stage is None and pin.visible)


def set_up(session: Session, place: int, runs: Sequence[Run]) -> None:
    """Go to a stage, whose runs these are. With none, carry on with the current ones."""
    stage = session.lesson.stages[place]
    if runs:
        pins = Pins(pin for pin in session.pins if _is_the_users(pin, session))
        pins.make_room(len(runs) - 1)
        for pin in pins:
            pin.visible = False
        is_as_opened = session.stage is None and not session.undo.earlier
        if not (is_as_opened or session.is_as_staged or session.blank):
            session.undo.record(session.settings)
        session.pins, session.colour = pins, pins.free_colour()
        for rival, run in zip((r for r in stage.rivals if r.shown), runs[1:], strict=True):
            pins.add(run, run.last, pins.free_colour(session.colour))
            pins[-1].name = rival.name or pins[-1].name
        session.racing, session.student = stage.racing and len(runs) > 1, None
        session.start(runs[0])
        session.preview = None
        session.advance(stage.step, LOOK_AHEAD_SECONDS)
    view = replace(stage.view, hide_answers=session.view.hide_answers)  # the whole file's choice
    session.stage, session.view = place, replace(view, tab=stage.tab or view.tab)


def with_the_run_of(session: Session, stage: Stage) -> Stage:
    """The stage, set up as the session is. Runs that only its numbers use are kept."""
    shown = [Rival(pin.name, pin.run.settings) for pin in session.pins.drawn_with(session.run)]
    return replace(
        stage,
        settings=session.run.settings,
        view=session.view,
        step=session.cursor,
        rivals=(*shown, *(rival for rival in stage.rivals if not rival.shown)),
        racing=session.racing or not shown,
    )
