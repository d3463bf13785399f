"""Opens files, pasted text, lessons and new problems. A failure leaves the current work alone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.table import Table
from descent_lab.engine.files.experiment_file import is_experiment, load_experiment
from descent_lab.engine.files.lessons import lesson_files, load_lesson
from descent_lab.engine.session.experiment import Experiment, settings_for_data
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.files.catch_up import at_step_zero
from descent_lab.gui.files.document import Document
from descent_lab.gui.files.origin import Origin
from descent_lab.gui.files.picker import pick_to_open
from descent_lab.gui.preferences import Preferences

if TYPE_CHECKING:
    from descent_lab.engine.data.reading.reader import Reading
    from descent_lab.gui.dialogs.preview import Read

_FIRST_FORMULA = "x^2"


def _read_file(path: Path, options: ReadOptions, progress: Progress) -> "Reading":
    from descent_lab.engine.data.reading.reader import read_file

    return read_file(path, options, progress)


def _read_pasted(text: str, options: ReadOptions, progress: Progress) -> "Reading":
    from descent_lab.engine.data.reading.reader import read_text

    return read_text(text, "Pasted data", options, progress)


class Opener(QObject):
    notes_wanted = Signal(bool)
    formula_wanted = Signal()

    def __init__(
        self, controller: Controller, document: Document, preferences: Preferences, window: QWidget
    ) -> None:
        super().__init__(window)
        self._controller, self._document, self._preferences = controller, document, preferences
        self._window, self._jobs = window, controller.jobs
        self.last_read: tuple[Read, Path | None] | None = None

    def _begin(
        self,
        session: Session,
        origin: Origin | None = None,
        goal: Experiment | None = None,
        unsaved: bool = False,
    ) -> bool:
        self._jobs.cancel("open")
        if not self._document.may_discard():
            return False
        if origin and origin.path and not unsaved and origin.changed_on_disk:
            self.open_file(origin.path)  # as when the answer was to save over it
            return False
        self._document.begin(session, origin, goal, unsaved)
        self.notes_wanted.emit(bool(session.lesson.notes or session.lesson.question))
        return True

    def open_experiment(
        self,
        load: Callable[[Progress], Experiment],
        origin: Origin,
        unsaved: bool = False,
        at_once: bool = False,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        """It is shown at step 0, and catches up from there. `at_once` is for a small one."""

        def work(progress: Progress) -> tuple[Experiment, Session]:
            experiment = load(progress)
            return experiment, Session(at_step_zero(experiment), progress)

        def done(loaded: tuple[Experiment, Session]) -> None:
            experiment, session = loaded
            if self._begin(session, origin, experiment, unsaved):
                then()

        if at_once:
            done(work(no_progress))
        else:
            self._jobs.start("open", "Opening", work, done)

    def open_lesson(self, name: str) -> None:
        self._begin(Session(load_lesson(name)), Origin(lesson=name))

    def next_lesson(self) -> str | None:
        course, lesson = list(lesson_files("lessons")), self._document.origin.lesson
        return course[course.index(lesson) + 1] if lesson in course[:-1] else None

    def new_formula(self) -> None:
        if self._begin(Session(Experiment(Settings(formula=_FIRST_FORMULA)))):
            self.formula_wanted.emit()

    def new_plot(self) -> None:
        self._begin(Session.empty())

    def generate(self) -> None:
        from descent_lab.gui.dialogs.generator import GeneratorDialog

        GeneratorDialog(lambda table: self._fit(None, table), self._window).open()

    def choose_file(self) -> None:
        if path := pick_to_open(
            self._window, "Open data or an experiment", self._preferences.folder
        ):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        if is_experiment(path):
            self.open_experiment(partial(load_experiment, path), Origin.of(path))
        else:
            self._read(partial(_read_file, path), path)

    def paste(self) -> None:
        self.receive(QApplication.clipboard().mimeData())

    def receive(self, offered: QMimeData | None) -> None:
        """Something dropped or pasted. A web address is just text: nothing is fetched."""
        if offered and (
            files := [url.toLocalFile() for url in offered.urls() if url.isLocalFile()]
        ):
            self.open_file(Path(files[0]))
        elif offered and offered.text():
            self._read(partial(_read_pasted, offered.text()), None)
        else:
            self._jobs.failed.emit(InputError("There is nothing to paste. Copy some cells first."))

    def reread(self) -> None:
        if self.last_read:
            self._read(*self.last_read, always_preview=True)

    def _read(self, read: "Read", source: Path | None, always_preview: bool = False) -> None:
        def preview(outcome: "Reading | InputError") -> None:
            from descent_lab.gui.dialogs.preview import PreviewDialog

            self.last_read = read, source
            PreviewDialog(
                outcome, read, self._jobs, partial(self._fit, source), self._window
            ).open()

        def done(reading: "Reading") -> None:
            self.last_read = read, source
            if reading.plain and not always_preview:
                self._fit(source, reading.table)
            else:
                preview(reading)

        def failed(error: InputError) -> None:
            an_option_may_help = error.field in vars(ReadOptions())
            (preview if an_option_may_help else self._jobs.failed.emit)(error)

        self._jobs.start("open", "Reading", partial(read, ReadOptions()), done, failed)

    def _fit(
        self, source: Path | None, table: Table, x: tuple[str, ...] = (), y: str | None = None
    ) -> None:
        self.open_experiment(
            lambda _: Experiment(settings_for_data(table, x, y)), Origin.of(source)
        )

    def choose_columns(self) -> None:
        from descent_lab.gui.dialogs.columns import ColumnsDialog

        settings = self._controller.session.settings
        if settings.table is not None:
            dialog = ColumnsDialog(
                "Choose columns",
                lambda _, x, y: self._controller.editor.change(x=x, y=y),
                self._window,
            )
            dialog.show_table(settings.table, settings.x, settings.y)
            dialog.open()
