"""Clicks and drags on a plot."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from descent_lab.engine.base.types import Floats

# Told the mouse's place, whether this is the drag's first move, and whether it is the last.
Dragger = Callable[[Floats, bool, bool], None]


class MouseView(pg.ViewBox):
    """Offers clicks and drags to the plot before treating them as panning."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.disableAutoRange()
        self._dragger: Dragger | None = None

    def let_go(self) -> None:
        self._dragger = None

    def _place(self, position: Any) -> Floats:
        point = self.mapToView(position)
        return np.array([point.x(), point.y()])

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        if self.getViewWidget().snapshot is None:
            return
        self.getViewWidget().click(
            self._place(event.pos()), event.button() == Qt.MouseButton.RightButton
        )

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if self.getViewWidget().snapshot is None:  # a file finished loading, and took the plot away
            event.accept()
            return
        if event.isStart():
            wanted = axis is None and event.button() == Qt.MouseButton.LeftButton
            self._dragger = (
                self.getViewWidget().grab_at(self._place(event.buttonDownPos())) if wanted else None
            )
        if self._dragger:
            event.accept()
            self._dragger(self._place(event.pos()), event.isStart(), event.isFinish())
        else:
            super().mouseDragEvent(event, axis)
