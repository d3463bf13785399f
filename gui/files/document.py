"""The experiment as a file: where it lives, whether it is saved, and saving it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.files.atomic import refuse_to_overwrite
from descent_lab.engine.files.experiment_file import SUFFIX, is_experiment, save_experiment
from descent_lab.engine.session.experiment import Experiment, ViewOptions
from descent_lab.engine.session.session import Session
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.dialogs.dialog import message_box
from descent_lab.gui.files.picker import pick_to_save
from descent_lab.gui.preferences import Preferences

_Answer = QMessageBox.StandardButton


def _edits(experiment: Experiment) -> Experiment:
    """Moving the cursor or looking at another tab is not an edit."""
    return replace(experiment, step=0, view=ViewOptions())


class Document(QObject):
    renamed = Signal()

    def __init__(self, controller: Controller, preferences: Preferences, window: QWidget) -> None:
        super().__init__(window)
        self._controller, self._preferences, self._window = controller, preferences, window
        self.source: Path | None = None  # the file that was opened
        self.path: Path | None = None  # the .descent file that Save writes
        self._saved = _edits(controller.session.experiment())

    def begin(self, session: Session, source: Path | None = None) -> None:
        self.source, self.path = source, source if source and is_experiment(source) else None
        self._saved = _edits(session.experiment())
        if source:
            self._preferences.remember_file(source)
        self._controller.open(session)

    @property
    def name(self) -> str:
        if file := self.path or self.source:
            return file.name
        session = self._controller.session
        table = session.settings.table
        return session.lesson.title or ("Formula" if table is None else table.name)

    @property
    def edited(self) -> bool:
        session = self._controller.session
        return not session.blank and _edits(session.experiment()) != self._saved

    @property
    def only_tinkered_with(self) -> bool:
        """No more than the settings of something that was never saved have changed."""
        now = _edits(self._controller.session.experiment())
        same_data = now.settings.table is self._saved.settings.table
        return (
            not self.path
            and same_data
            and replace(now, settings=self._saved.settings) == self._saved
        )

    def may_discard(self, closing: bool = False) -> bool:
        self._controller.about_to_move.emit()
        if not self.edited or (self.only_tinkered_with and not closing):
            return True
        self._controller.transport.pause()
        question = (
            f"Save the changes to “{self.name}”?"
            if self.path
            else "Save this work as an experiment?"
        )
        box = message_box(self._window, question, QMessageBox.Icon.Question)
        box.setStandardButtons(_Answer.Save | _Answer.Discard | _Answer.Cancel)
        box.setDefaultButton(_Answer.Save)
        answer = box.exec()
        if answer == _Answer.Save:
            self.save()
            self._controller.jobs.wait_for_writing()
        return answer == _Answer.Discard or (answer == _Answer.Save and not self.edited)

    def ask_where(self, title: str, kinds: Mapping[str, str], note: str = "") -> Path | None:
        """A file to write, which is never the one that was opened."""
        stem = re.sub(
            r"[^\w -]+", "", Path(self.name).stem if self.source or self.path else self.name
        )
        path = pick_to_save(
            self._window, title, self._preferences.folder / f"{stem[:60] or 'run'}{note}", kinds
        )
        if path is None:
            return None
        try:
            if SUFFIX in kinds and not is_experiment(path):
                raise InputError(f"An experiment's name must end in {SUFFIX}.")
            refuse_to_overwrite(path, [] if SUFFIX in kinds else [self.source, self.path])
        except InputError as error:
            self._controller.jobs.failed.emit(error)
            return None
        self._preferences.folder = path.parent
        return path

    def save(self) -> None:
        self._save_to(self.path) if self.path else self.save_as()

    def save_as(self) -> None:
        if path := self.ask_where("Save the experiment", {SUFFIX: "Descent Lab experiment"}):
            self._save_to(path)

    def _save_to(self, path: Path) -> None:
        self._controller.about_to_move.emit()
        session = self._controller.session
        experiment = session.experiment()

        def saved(_: None) -> None:
            self._preferences.remember_file(path)
            if self._controller.session is session:
                self.path, self._saved = path, _edits(experiment)
                self.renamed.emit()

        self._controller.jobs.start(
            f"write {path}", "Saving", partial(save_experiment, path, experiment), saved
        )
