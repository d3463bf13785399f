"""An empty plot, waiting for its first point."""

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.data.edits import add_row
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.plots.drawing.axis import column_axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.drawing.text import words
from descent_lab.gui.plots.plot import Plot
from descent_lab.gui.theme import MEDIUM, TITLE


class BlankPlot(Plot):
    """A click adds the table's first row."""

    @property
    def settings(self) -> Settings:
        assert self.snapshot
        return self.snapshot.settings

    def _names(self) -> tuple[str, str]:
        return (*self.settings.x, "x")[0], self.settings.y or "y"

    def describe(self, snapshot: Snapshot) -> None:
        x, y = self._names()
        self.name("An empty plot", "", column_axis(x, "x"), column_axis(y, "y"))

    def frame(self, snapshot: Snapshot) -> Floats | None:
        return np.array([[0.0, 0.0], [10.0, 10.0]])

    def draw(self, canvas: Canvas, snapshot: Snapshot) -> None:
        invitation = words("Click to add points", self.theme, self.theme.text, MEDIUM, TITLE)
        canvas.card("invitation", invitation, (0.5, 0.5))

    def click(self, place: Floats, right: bool) -> None:
        if self.settings.table is not None and not right:
            cells = dict(zip(self._names(), self.tidy(place).tolist(), strict=True))
            self.dragged.emit({"table": add_row(self.settings.table, cells)}, True, True)
