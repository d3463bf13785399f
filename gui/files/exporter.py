"""The window's exports. They cover the run up to the cursor; from step 0, the whole run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from descent_lab.engine.base.types import Progress
from descent_lab.engine.files.pictures import PICTURE_KINDS
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.session import Session
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.control.jobs import write_key
from descent_lab.gui.files.document import Document
from descent_lab.gui.files.figure import Figure
from descent_lab.gui.panels.pane import Pane
from descent_lab.gui.panels.plot_area import PlotArea


class Exporter(QObject):
    """Asks where, and writes each kind of export."""

    def __init__(self, controller: Controller, document: Document, area: PlotArea) -> None:
        super().__init__(area)
        self._controller, self._document, self._area = controller, document, area
        area.copy_asked.connect(self.copy)
        area.export_asked.connect(self.picture)

    def _figure(self, pane: Pane | None = None) -> Figure:
        plots = [pane.view] if pane else self._area.plots()
        figure = Figure([type(plot) for plot in plots], self._area.theme, plots)
        figure.present(self._controller.snapshot)
        return figure

    def copy(self, pane: Pane | None = None) -> None:
        if not self._controller.session.blank:
            figure = self._figure(pane)
            QApplication.clipboard().setImage(figure.image())
            figure.close()

    def picture(self, pane: Pane | None = None) -> None:
        if self._controller.session.blank or not (
            path := self._document.ask_where("Export a picture", PICTURE_KINDS)
        ):
            return
        figure = self._figure(pane)
        try:
            finish = figure.begin_saving(path)
            self._controller.jobs.write(path, "Saving", lambda _: finish())
        finally:
            figure.close()

    def _last_step(self) -> int:
        session = self._controller.session
        return session.cursor or session.end

    def _write(self, path: Path, write: Callable[[Run, int, Progress], None]) -> None:
        settings, last = self._controller.session.settings, self._last_step()

        def work(progress: Progress) -> None:
            run = Run(settings)  # the window's own run is not for sharing between threads
            write(run, run.run_to(last, progress), progress)

        self._controller.jobs.write(path, "Exporting", work)

    def history(self) -> None:
        from descent_lab.engine.files.history import write_history

        if path := self._document.ask_where("Export the history", {".csv": "CSV"}, " history"):
            self._write(
                path, lambda run, last, progress: write_history(path, run, last, 1, progress)
            )

    def script(self) -> None:
        from descent_lab.engine.files.script import write_script

        if path := self._document.ask_where("Export a script", {".py": "Python"}):
            self._write(
                path, lambda run, last, progress: write_script(path, run.plan, last, progress)
            )

    def data(self) -> None:
        from descent_lab.engine.files.data_file import write_table

        path = self._document.ask_where("Save data as", {".csv": "CSV"}, " copy")
        if path and (table := self._controller.session.settings.table) is not None:
            self._controller.jobs.write(path, "Saving", partial(write_table, path, table))

    def animation(self) -> None:
        from descent_lab.gui.files.animation import Animation

        if not (path := self._document.ask_where("Export an animation", {".gif": "GIF"})):
            return
        jobs, key = self._controller.jobs, write_key(path)
        experiment = replace(self._controller.session.experiment(), step=self._last_step())
        figure = self._figure()

        def draw(session: Session) -> None:
            film = Animation(figure, session, session.cursor)
            jobs.start_in_slices(
                key,
                "Drawing",
                film.draw(),
                lambda: jobs.write(path, "Saving", lambda _: film.save(path)),
            )

        jobs.start(key, "Running", partial(Session, experiment), draw)
