"""Opens files, pasted text, lessons and new problems. A failure leaves the current work alone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from descent_lab.engine.api.source import check_are_data
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.types import Progress, no_progress
from descent_lab.engine.data.categories import looks_like_classes
from descent_lab.engine.data.dataset import suggest_columns
from descent_lab.engine.data.reading.options import ReadOptions
from descent_lab.engine.data.table import Table
from descent_lab.engine.files.experiment_file import is_experiment, load_experiment
from descent_lab.engine.files.lessons import lesson_files, load_lesson
from descent_lab.engine.problems.build import model_name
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


def _read_files(paths: Sequence[Path], options: ReadOptions, progress: Progress) -> "Reading":
    from descent_lab.engine.data.reading.paired import read_files

    if len(paths) > 1:
        check_are_data(paths)
    return read_files(paths, options, progress)


def _with_model(settings: Settings, model: str) -> Settings:
    return settings if model == model_name(settings) else settings.but(model=model)


def _read_pasted(text: str, options: ReadOptions, progress: Progress) -> "Reading":
    from descent_lab.engine.data.reading.reader import read_text

    return read_text(text, "Pasted data", options, progress)


class Opener(QObject):
    """Opens lessons, experiments, data and new problems, asking first if work would be lost."""

    notes_wanted = Signal(bool)
    formula_wanted = Signal()
    program_wanted = Signal(Path)

    def __init__(
        self, controller: Controller, document: Document, preferences: Preferences, window: QWidget
    ) -> None:
        super().__init__(window)
        self._controller, self._document, self._preferences = controller, document, preferences
        self._window, self._jobs = window, controller.jobs
        self.last_read: tuple[Read, Sequence[Path]] | None = None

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
        with self._controller.drawing_once():
            self._document.begin(session, origin, goal, unsaved)
            self.notes_wanted.emit(session.opens_on_lesson)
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
        from descent_lab.engine.data.generate import SHAPES, Recipe, generate
        from descent_lab.gui.dialogs.generator import GeneratorDialog

        def use(recipe: Recipe) -> None:
            changes = SHAPES[recipe.shape].settings
            self.open_experiment(
                lambda _: Experiment(settings_for_data(generate(recipe)).but(**changes)), Origin()
            )

        GeneratorDialog(use, self._window).open()

    def choose_file(self) -> None:
        title = "Open data, an experiment or a program, or x and y in two files"
        if paths := pick_to_open(self._window, title, self._preferences.folder):
            self._open_selection(paths)

    def _open_selection(self, paths: Sequence[Path]) -> None:
        """A selection has no order of its own. By name, x comes before y and data before labels."""
        self.open_file(*sorted(paths, key=lambda path: path.name.casefold()))

    def open_file(self, *paths: Path) -> None:
        from descent_lab.engine.checking.programs.source import is_program

        if programs := [*filter(is_program, paths)]:  # any others are the data that it reads
            if len(programs) > 1:
                self._jobs.failed.emit(InputError("Open one program at a time."))
            else:
                self.program_wanted.emit(programs[0])
        elif len(paths) == 1 and is_experiment(paths[0]):
            self.open_experiment(partial(load_experiment, paths[0]), Origin.of(paths[0]))
        else:
            self._read(partial(_read_files, paths), paths)

    def paste(self) -> None:
        self.receive(QApplication.clipboard().mimeData())

    def receive(self, offered: QMimeData | None) -> None:
        """Something dropped or pasted. A web address is just text: nothing is fetched."""
        if offered and (
            files := [url.toLocalFile() for url in offered.urls() if url.isLocalFile()]
        ):
            self._open_selection([*map(Path, files)])
        elif offered and offered.text():
            self._read(partial(_read_pasted, offered.text()), ())
        else:
            self._jobs.failed.emit(InputError("There is nothing to paste. Copy some cells first."))

    def reread(self) -> None:
        if self.last_read:
            self._read(*self.last_read, always_preview=True)

    def _read(self, read: "Read", paths: Sequence[Path], always_preview: bool = False) -> None:
        def with_suggestion(options: ReadOptions, progress: Progress) -> "Reading":
            """Sorting labels takes a pass over them, which the preview then finds done."""
            reading = read(options, progress)
            with suppress(InputError):
                y = suggest_columns(reading.table, reading.target)[1]
                if looks_like_classes(reading.table.columns[reading.table.names.index(y)]):
                    return replace(reading, plain=False)
            return reading

        def preview(outcome: "Reading | InputError") -> None:
            from descent_lab.gui.dialogs.preview import PreviewDialog

            self.last_read = read, paths
            PreviewDialog(
                outcome, with_suggestion, self._jobs, partial(self._fit, paths), self._window
            ).open()

        def done(reading: "Reading") -> None:
            self.last_read = read, paths
            if reading.plain and not always_preview:
                self._fit(paths, reading.table)
            else:
                preview(reading)

        def failed(error: InputError) -> None:
            an_option_may_help = error.field in vars(ReadOptions())
            (preview if an_option_may_help else self._jobs.failed.emit)(error)

        self._jobs.start("open", "Reading", partial(with_suggestion, ReadOptions()), done, failed)

    def _fit(
        self,
        paths: Sequence[Path],
        table: Table,
        x: tuple[str, ...] = (),
        y: str | None = None,
        model: str = "linear",
    ) -> None:
        first, second, *_ = *paths, None, None
        self.open_experiment(
            lambda _: Experiment(_with_model(settings_for_data(table, x, y), model)),
            Origin.of(first, second=second),
        )

    def choose_columns(self) -> None:
        from descent_lab.gui.dialogs.columns import ColumnsDialog

        settings = self._controller.session.settings
        if settings.table is None:
            return

        def chosen(table: Table, x: tuple[str, ...], y: str, model: str) -> None:
            afresh = {"model": model, "start": None, "rate": None, "scale": "auto"}
            changes: dict[str, Any] = {} if model == current else afresh
            if model == current != model_name(settings.but(x=x, y=y)):  # "auto" follows y
                changes["model"] = model
            self._controller.editor.change(x=x, y=y, **changes)

        current = model_name(settings)
        dialog = ColumnsDialog("Choose columns", chosen, self._jobs, self._window)
        dialog.show_table(settings.table, settings.x, settings.y, current)
        dialog.open()
