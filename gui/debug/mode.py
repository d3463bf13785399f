"""Puts the debugger in the experiment's place, and back."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QBoxLayout

from descent_lab.engine.session.experiment import Experiment
from descent_lab.gui.commands import Command, commands_of
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.debug.dialogs import LoopDialog, PythonDialog
from descent_lab.gui.debug.page import DebugPage
from descent_lab.gui.debug.trial import Listing
from descent_lab.gui.files.origin import Origin

if TYPE_CHECKING:
    from descent_lab.gui.window import MainWindow

# The commands that have nothing to do with the experiment that is out of sight.
_KEPT = {"formula", "empty", "generate", "open", "debug", "quit", "gallery", "projector", "theme"}
_KEPT |= {"larger", "smaller", "normal", "shortcuts", "about"}


class DebugMode(QObject):
    """The experiment stays as it is meanwhile. Opening another one ends the debugging."""

    def __init__(self, window: "MainWindow", layout: QBoxLayout) -> None:
        super().__init__(window)
        self._window, self.control = window, ProgramControl(self)
        self.control.python = window.preferences.get("python", "")
        self.page = page = DebugPage(
            self.control, window.menus.actions, lambda: window.controller.motion.enabled
        )
        page.hide()
        layout.addWidget(page, 1)
        self._experiment = window.toolbar, window.workspace, window.status
        self._offers = {
            page.menu.addAction(label, act): applies for label, act, applies in self._menu()
        }
        page.menu.aboutToShow.connect(self._update_menu)
        page.leave.clicked.connect(self.leave)
        page.verdict.loop_asked.connect(self._pick_loop)
        page.verdict.python_asked.connect(self._pick_python)
        self.control.changed.connect(window.menus.update)
        window.controller.opened.connect(self.leave)

    @property
    def path(self) -> Path | None:
        """Of the program on show."""
        return self.control.listing.program.path if self.control.listing else None

    def enter(self, listing: Listing) -> None:
        window = self._window
        window.controller.commit_and_pause()
        self.control.open(listing)
        window.menus.use(self._commands())
        for part in self._experiment:
            part.hide()
        self.page.show()
        self.page.source.view.verticalScrollBar().setValue(0)
        self.page.source.view.setFocus()
        window.retitle()

    def leave(self) -> None:
        if not self.path:
            return
        self.control.close()
        self.page.toolbar.show_step(0, 0)
        self.page.hide()
        for part in self._experiment:
            part.show()
        self._window.menus.use(None)
        self._window.area.setFocus()
        self._window.retitle()

    def close(self) -> None:
        self.control.close()
        self.control.join()

    def _commands(self) -> dict[str, Command]:
        control, toolbar, usual = self.control, self.page.toolbar, commands_of(self._window)

        def has_run() -> bool:
            return control.trial.end > 0

        def can_go_on() -> bool:
            return not control.trial.at_end

        def can_go_back() -> bool:
            return control.trial.cursor > 0 or control.trial.visit is not None

        own: dict[str, tuple[Callable[[], object], Callable[[], bool]]] = {
            "run": (control.run_or_pause, has_run),
            "step": (lambda: control.go_to(control.trial.cursor + 1), can_go_on),
            "into": (control.next_line, can_go_on),
            "back": (control.back, can_go_back),
            "end": (lambda: control.go_to(control.trial.end), can_go_on),
            "rewind": (lambda: control.go_to(0), can_go_back),
            "reset": (control.reset, lambda: bool(control.trial.view)),
            "restore": (self._window.toggle_projector, lambda: self._window.appearance.projector),
            "faster": (lambda: toolbar.change_speed(1), has_run),
            "slower": (lambda: toolbar.change_speed(-1), has_run),
        }
        commands = {
            name: each if name.split()[0] in _KEPT else replace(each, enabled=lambda: False)
            for name, each in usual.items()
        }
        for name, (act, enabled) in own.items():
            commands[name] = replace(usual[name], act=act, enabled=enabled)
        for name, label, meaning in (
            ("into", "&Next line", "Go through a step line by line"),
            ("restore", "Leave p&rojector mode", ""),
            ("end", "To &end", "Go to the last step"),
            ("reset", "Rese&t", "Back to step 0, at the program's own rate"),
        ):
            commands[name] = replace(commands[name], label=label, meaning=meaning)
        return commands

    def _menu(self) -> list[tuple[str, Callable[[], object], Callable[[], object]]]:
        control = self.control

        def has_run() -> bool:
            return control.trial.phase != "asking"

        def has_loops() -> bool:
            return bool(has_run() and control.listing and control.listing.program.loops)

        def has_problem() -> bool:
            return bool(control.trial.view and control.trial.view.run)

        return [
            ("Run it again", control.reread, has_run),
            ("Pick the loop and variables…", self._pick_loop, has_loops),
            ("Choose Python…", self._pick_python, lambda: True),
            ("Show its folder", self._show_folder, lambda: True),
            ("Open its problem as an experiment", self._open_problem, has_problem),
            ("Close the debugger", self.leave, lambda: True),
        ]

    def _update_menu(self) -> None:
        for action, applies in self._offers.items():
            action.setEnabled(bool(applies()))

    def _pick_loop(self) -> None:
        if listing := self.control.listing:
            LoopDialog(self.control, listing.program, self._window).open()

    def _pick_python(self) -> None:
        PythonDialog(self.control, self._window.preferences, self._window).open()

    def _show_folder(self) -> None:
        if self.path:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.path.parent))

    def _open_problem(self) -> None:
        if (inspection := self.control.trial.inspection) and (restated := inspection.restated):
            self._window.opener.open_experiment(lambda _: Experiment(restated.settings), Origin())
