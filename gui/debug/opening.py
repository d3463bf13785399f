"""Reads a program for the window. The debugger itself is imported only then, off its thread."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QBoxLayout, QFileDialog

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.files.lessons import RESOURCES
from descent_lab.gui.preferences import windows_folder

if TYPE_CHECKING:
    from descent_lab.gui.debug.mode import DebugMode
    from descent_lab.gui.debug.trial import Listing
    from descent_lab.gui.window import MainWindow


def copy_of_sample(name: str) -> Path:
    """One that the student may edit. A copy that has been edited is kept."""
    samples = {path.stem: path for path in (RESOURCES / "samples").glob("*.py")}
    if name not in samples:
        raise InputError(f"There is no sample program “{name}”. There is {', '.join(samples)}.")
    text, folder = samples[name].read_bytes(), windows_folder().with_name("samples")
    folder.mkdir(parents=True, exist_ok=True)
    copies = (folder / f"{name}{f'_{number}' if number > 1 else ''}.py" for number in count(1))
    path = next(each for each in copies if not each.exists() or each.read_bytes() == text)
    if not path.exists():
        path.write_bytes(text)
    return path


class ProgramOpener(QObject):
    """Opening a program runs nothing."""

    def __init__(self, window: "MainWindow", layout: QBoxLayout) -> None:
        super().__init__(window)
        self._window, self._layout = window, layout
        self.mode: DebugMode | None = None

    @property
    def path(self) -> Path | None:
        """Of the program on show."""
        return self.mode.path if self.mode else None

    def choose(self) -> None:
        folder, kinds = str(self._window.preferences.folder), "Python (*.py *.pyw *.ipynb)"
        if name := QFileDialog.getOpenFileName(self._window, "Debug a program", folder, kinds)[0]:
            self.open(Path(name))

    def open(self, path: Path) -> None:
        self._read(lambda: path)

    def open_sample(self, name: str) -> None:
        self._read(lambda: copy_of_sample(name))

    def _read(self, find: Callable[[], Path]) -> None:
        def work(_: object) -> "Listing":
            from descent_lab.gui.debug.trial import Listing

            return Listing.read(find())

        self._window.controller.jobs.start("open", "Reading", work, self.show)

    def show(self, listing: "Listing") -> None:
        from descent_lab.gui.debug.mode import DebugMode

        self.mode = self.mode or DebugMode(self._window, self._layout)
        self._window.preferences.remember_file(listing.program.path)
        self.mode.enter(listing)

    def close(self) -> None:
        if self.mode:
            self.mode.close()
