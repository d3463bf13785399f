"""Several features: predicted against actual. A perfect fit lies on the diagonal."""

import numpy as np

from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.data import MOST_RESIDUALS
from descent_lab.gui.plots.plot import Plot, padded


class PredictionsPlot(Plot):
    def frame(self, snapshot: Snapshot) -> Floats | None:
        problem = snapshot.fit
        name, count = problem.data.y_name, len(problem.sample)
        title = "Predicted against actual" + (
            f" ({count} rows, worst included)" if count < problem.rows else ""
        )
        self.name(title, f"actual {name}", f"predicted {name}")
        if not self.is_new("framed", problem.data):
            return None
        self.zoomed = False
        low, high = problem.data.y.min(), problem.data.y.max()
        first = self._places(snapshot, problem.sample, snapshot.plan.start)[:, 1]
        first = np.clip(first, low - (high - low), high + (high - low))
        return padded([(low, low), (high, high), (low, first.min()), (low, first.max())])

    @staticmethod
    def _places(snapshot: Snapshot, rows: Ints, point: Floats) -> Floats:
        problem = snapshot.fit
        return np.column_stack([problem.data.y[rows], problem.predict(problem.data.x[rows], point)])

    def draw(self, snapshot: Snapshot) -> None:
        theme, rows, point = self.theme, snapshot.fit.sample, snapshot.point
        size = 9 if len(rows) <= 60 else 5
        self.line("diagonal", np.repeat(self.box[:, 0], 2), theme.loss, 2, dashed=True)
        for index, pin in enumerate(snapshot.pins):
            few = rows[:: -(-len(rows) // 100)]
            self.dots(
                f"pin {index}",
                self._places(snapshot, few, pin.points[-1]),
                theme.run(pin.colour),
                4,
            )
        places = self._places(snapshot, rows, point)
        if snapshot.phase in ("errors", "loss"):
            some = places[:: -(-len(rows) // MOST_RESIDUALS)]
            self.line(
                "residuals",
                np.stack([some, some[:, [0, 0]]], axis=1),
                theme.highlight,
                4,
                separate=True,
            )
        lit = rows if snapshot.phase == "predict" else None
        if (lit := snapshot.details.rows if snapshot.details.rows is not None else lit) is not None:
            self.dots(
                "batch",
                self._places(snapshot, lit[:MOST_RESIDUALS], point),
                theme.highlight,
                size + 9,
            )
        self.dots("predictions", places, theme.run(snapshot.trail.colour), size)
        if snapshot.row is not None:
            chosen = self._places(snapshot, np.array([snapshot.row]), point)
            self.dots("chosen", chosen, theme.wrong, 20, hollow=True)
        if not ((places[:, 1] >= self.box[0, 1]) & (places[:, 1] <= self.box[1, 1])).any():
            self.remark("The predictions are off the chart")
