"""The experiment as a file: where it lives, whether it is saved, and saving it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QLineEdit, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress
from descent_lab.engine.files.atomic import refuse_to_overwrite
from descent_lab.engine.files.experiment_file import SUFFIX, save_experiment
from descent_lab.engine.session.experiment import Experiment, ViewOptions
from descent_lab.engine.session.pins import Pin
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.control.jobs import WRITING, write_key
from descent_lab.gui.files import catch_up
from descent_lab.gui.files.origin import Origin
from descent_lab.gui.files.picker import pick_to_save
from descent_lab.gui.files.question import Answer, ask
from descent_lab.gui.preferences import Preferences


def edits_of(experiment: Experiment) -> Experiment:
    """Moving the cursor or looking at another tab is not an edit."""
    return replace(experiment, step=0, view=ViewOptions())


def _typed_in(settings: Settings) -> str | None:
    return settings.model if settings.is_typed else settings.formula


def _hand_pins(session: Session) -> list[tuple[Pin, str, Settings]]:
    return [(pin, pin.name, pin.run.settings) for pin in session.pins if pin.by_hand]


class Document(QObject):
    """What the window has open."""

    renamed = Signal()

    def __init__(self, controller: Controller, preferences: Preferences, window: QWidget) -> None:
        super().__init__(window)
        self._controller, self._preferences, self._window = controller, preferences, window
        self.origin = Origin()
        self._catch_up = catch_up.CatchUp(controller, controller.session)
        self._saved: Experiment | None = edits_of(self.experiment())
        self._raced: Experiment | None = None  # what a ready-made race made of the saved one
        self._written: list[tuple[Pin, str, Settings]] = []  # hand pins at the last Save
        controller.about_to_move.connect(self._commit_cell)
        controller.raced.connect(self._note_race)
        controller.guide.entered.connect(self._note_stage)

    def _note_stage(self) -> None:
        """What a stage sets up is the lesson's doing, and not an edit."""
        session, stage = self._controller.session, self._controller.guide.stage
        self._controller.jobs.cancel(catch_up.JOB)
        self._catch_up = catch_up.CatchUp(self._controller, session)
        self._saved = self._saved and replace(self._saved, stage=session.stage)
        if self._saved and stage and not (stage.carries_on and not session.is_as_staged):
            now = session.experiment()
            pins = now.pins if _hand_pins(session) == self._written else self._saved.pins
            self._saved = replace(
                self._saved, settings=now.settings, colour=now.colour, racing=now.racing, pins=pins
            )

    def _note_race(self, before: Experiment) -> None:
        if edits_of(before) in (self._saved, self._raced):
            self._raced = edits_of(self.experiment())

    def begin(
        self,
        session: Session,
        origin: Origin | None = None,
        goal: Experiment | None = None,
        unsaved: bool = False,
    ) -> None:
        """`goal` is the experiment in full, if the session was made from it at step 0."""
        self._controller.jobs.cancel(catch_up.JOB)
        self.origin, self._written = origin or Origin(), []
        self._catch_up = catch_up.CatchUp(self._controller, session, goal)
        self._saved, self._raced = None if unsaved else edits_of(self.experiment()), None
        if len(files := self.origin.files) == 1:
            self._preferences.remember_file(files[0])
        elif files:  # either of them alone would be of no use among the recent files
            self._preferences.folder = files[0].parent
        self._controller.open(session)
        self._catch_up.start()

    def experiment(self) -> Experiment:
        """What Save would write."""
        return self._catch_up.experiment()

    @property
    def name(self) -> str:
        if self.origin.file:
            return " + ".join(file.name for file in self.origin.files)
        session = self._controller.session
        table = session.settings.table
        return session.lesson.title or ("Formula" if table is None else table.name)

    @property
    def edited(self) -> bool:
        now = edits_of(self.experiment())
        if self._controller.session.blank and self._saved:  # its settings are a stand-in
            now = replace(now, settings=self._saved.settings)
        return now != self._saved

    def has_unsaved_work(self, closing: bool = True) -> bool:
        """Trying settings, breakpoints or a ready-made race is not work on a built-in lesson.

        Nor is it on anything else that was never saved, when the user opens something new. A
        ready-made race alone is never work.
        """
        session, saved = self._controller.session, self._saved
        if saved is None or self.origin.path or (closing and not self.origin.lesson):
            return self.edited and edits_of(self.experiment()) != self._raced
        return (
            (not session.blank and session.settings.table is not saved.settings.table)
            or _typed_in(session.settings) not in (None, _typed_in(saved.settings))
            or (session.lesson, session.trace) != (saved.lesson, saved.trace)
            or any(pin.by_hand for pin in session.pins)
        )

    def _commit_cell(self) -> None:
        """Buttons take no focus, so a table never hears that typing in a cell is over."""
        typed_in = self._window.focusWidget()
        viewport = typed_in.parent() if isinstance(typed_in, QLineEdit) else None
        if typed_in and viewport and isinstance(view := viewport.parent(), QAbstractItemView):
            view.commitData(typed_in)
            view.closeEditor(typed_in, QAbstractItemDelegate.EndEditHint.NoHint)

    def may_discard(self, closing: bool = False) -> bool:
        jobs = self._controller.jobs
        if self.origin.path:
            jobs.wait_for(write_key(self.origin.path))
        self._controller.editor.finish()
        if not self.has_unsaved_work(closing):
            return True
        self._controller.transport.pause()
        question = (
            f"Save the changes to “{self.name}”?"
            if self.origin.path
            else "Save this work as an experiment?"
        )
        answers = dict.fromkeys((Answer.Save, Answer.Discard, Answer.Cancel), "")
        answer = ask(self._window, question, answers, Answer.Save)
        if answer == Answer.Save and (path := self.save()):
            jobs.wait_for(WRITING if closing else write_key(path))  # an export may take minutes
        return answer == Answer.Discard or (answer == Answer.Save and not self.edited)

    def ask_where(self, title: str, kinds: Mapping[str, str], note: str = "") -> Path | None:
        """A file to write. An export is never written over the file that was opened."""
        session = self._controller.session
        self._controller.editor.finish()
        stem = re.sub(r"[^\w -]+", "", self.origin.file.stem if self.origin.file else self.name)
        suggested = self._preferences.folder / f"{stem[:60] or 'run'}{note}"
        inputs = (
            [] if SUFFIX in kinds else [self.origin.source, self.origin.second, self.origin.path]
        )
        try:
            path = pick_to_save(
                self._window, title, suggested, kinds, lambda to: refuse_to_overwrite(to, inputs)
            )
            if path and session is not self._controller.session:
                raise InputError(f"“{self.name}” opened meanwhile, so nothing was written.")
        except InputError as error:
            self._controller.jobs.failed.emit(error)
            return None
        if path:
            self._preferences.folder = path.parent
        return path

    def save(self) -> Path | None:
        """Returns the file that is being written, if one is."""
        self._controller.editor.finish()
        if self.origin.path:  # an earlier Save must not pass for someone else's
            self._controller.jobs.wait_for(write_key(self.origin.path))
        if not (path := self.origin.path):
            return self.save_as()
        if not self.origin.changed_on_disk or (answer := self._ask_to_replace()) == Answer.Yes:
            self._save_to(path)
            return path
        return self.save_as() if answer == Answer.Save else None

    def _ask_to_replace(self) -> Answer:
        question = (
            f"“{self.name}” was changed by another window or program since it was opened or saved "
            "here. Replacing it loses those changes."
        )
        answers = {Answer.Save: "Save as…", Answer.Yes: "Replace", Answer.Cancel: ""}
        return ask(self._window, question, answers, Answer.Save)

    def save_as(self) -> Path | None:
        if path := self.ask_where("Save the experiment", {SUFFIX: "Descent Lab experiment"}):
            self._save_to(path)
        return path

    def _save_to(self, path: Path) -> None:
        session, experiment, origin = self._controller.session, self.experiment(), self.origin
        pins = _hand_pins(session)

        def write(progress: Progress) -> Origin:
            save_experiment(path, experiment, progress)
            return origin.saved_to(path)

        def saved(origin: Origin) -> None:
            self._preferences.remember_file(path)
            if self._controller.session is session:
                self.origin, self._saved, self._raced = origin, edits_of(experiment), None
                self._written = pins
                self.renamed.emit()

        self._controller.jobs.write(path, "Saving", write, saved)
