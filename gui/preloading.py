"""Loads, just after the first picture, what would otherwise hold up a later frame."""

from collections.abc import Iterator
from time import perf_counter

from PySide6 import QtCore, QtGui, QtSvg, QtWidgets
from PySide6.QtCore import QObject, QTimer

from descent_lab.engine.base.types import Progress
from descent_lab.engine.session.lesson_numbers import load_grammar
from descent_lab.gui.control.jobs import Jobs

_ONCE_PAINTED_MS = 100
_SLICE_SECONDS = 0.004


def _import_pyqtgraph() -> Iterator[float]:
    """On the window's thread, since PySide crashes if two threads make its classes at once.

    It uses them all. Making them is half of its time, and that half can be done in slices.
    """
    until = perf_counter() + _SLICE_SECONDS
    for module in (QtCore, QtGui, QtWidgets, QtSvg):
        for name in dir(module):
            getattr(module, name)
            if perf_counter() > until:
                yield 0.0
                until = perf_counter() + _SLICE_SECONDS
    import pyqtgraph.functions  # noqa: F401


def _import_libraries(progress: Progress) -> None:
    import contourpy  # noqa: F401
    import numpy.ma
    import numpy.random  # noqa: F401

    load_grammar(progress)


class Preloader(Jobs):
    """Its jobs are apart from the window's, so that no progress bar shows."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        QTimer.singleShot(_ONCE_PAINTED_MS, self, self._begin)

    def _begin(self) -> None:
        self.start("imports", "", _import_libraries, self._then_pyqtgraph)

    def _then_pyqtgraph(self, _: None) -> None:
        self.start_in_slices("pyqtgraph", "", _import_pyqtgraph(), lambda: None)
