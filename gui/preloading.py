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


def _make_qt_classes() -> Iterator[float]:
    """PySide makes each class on first use, and crashes if two threads do so at once.

    Importing pyqtgraph uses them all, so they are made beforehand, on the window's thread.
    """
    until = perf_counter() + _SLICE_SECONDS
    for module in (QtCore, QtGui, QtWidgets, QtSvg):
        for name in dir(module):
            getattr(module, name)
            if perf_counter() > until:
                yield 0.0
                until = perf_counter() + _SLICE_SECONDS


def _import_libraries(progress: Progress) -> None:
    import contourpy  # noqa: F401
    import numpy.ma
    import numpy.random  # noqa: F401
    import pyqtgraph.functions  # noqa: F401

    load_grammar(progress)


class Preloader(Jobs):
    """Its jobs are apart from the window's, so that no progress bar shows."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        QTimer.singleShot(_ONCE_PAINTED_MS, self, self._begin)

    def _begin(self) -> None:
        self.start_in_slices(
            "classes", "", _make_qt_classes(), lambda: self.start("imports", "", _import_libraries)
        )
