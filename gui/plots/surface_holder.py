"""Starts the 3-D view on first use, or says that it can't be had."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QOpenGLContext
from PySide6.QtWidgets import QLabel, QStackedLayout, QWidget

from engine.session.snapshot import Snapshot
from engine.types import Floats
from gui.theme import Theme

if TYPE_CHECKING:
    from gui.plots.surface import Surface


@cache
def has_opengl() -> bool:
    if QGuiApplication.platformName() in ("offscreen", "minimal"):
        return False
    context = QOpenGLContext()
    return context.create() and context.format().majorVersion() >= 2


class SurfaceHolder(QWidget):
    retitled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.title = "Surface (drag to turn)"
        self.surface: Surface | None = None
        self.message = QLabel(
            "The 3-D view needs OpenGL, which this display lacks.\nEverything else works."
        )
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setWordWrap(True)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.message)
        self.setAccessibleName("Surface of the loss")

    def present_region(
        self, snapshot: Snapshot, pair: list[int], box: Floats, theme: Theme
    ) -> None:
        if not has_opengl():
            return
        if self.surface is None:
            from gui.plots.surface import Surface

            self.surface = Surface()
            self._stack.setCurrentIndex(self._stack.addWidget(self.surface))
        self.surface.present(snapshot, pair, box, theme)
        kind = "Surface" if snapshot.problem.size == 2 else "Surface of the slice"
        title = f"{kind} ({'log height; ' * bool(self.surface.log_height)}drag to turn)"
        if title != self.title:
            self.title = title
            self.retitled.emit()
