"""Each row's prediction and error, and the sums that make the gradient."""

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Ints
from descent_lab.engine.explain.step_explanation import feature_symbols
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.plots.data import fit_of
from descent_lab.gui.widgets.lazy_table import LazyTable


class RowTable(LazyTable):
    def __init__(self, controller: Controller) -> None:
        super().__init__("The rows of this step")
        self._batch: Ints | None = None
        self.chosen.connect(
            lambda at: controller.choose_row(at if self._batch is None else int(self._batch[at]))
        )

    def present(self, snapshot: Snapshot, digits: int) -> None:
        problem, details = fit_of(snapshot), snapshot.details
        self._batch = batch = details.rows
        count, first = problem.rows if batch is None else len(batch), int(problem.basis.intercept)
        factors = feature_symbols(problem)[first:]

        @np.errstate(all="ignore")
        def fetch(places: range) -> list[list[str]]:
            rows = np.array(places) if batch is None else batch[places.start : places.stop]
            features, y = problem.features(problem.data.x[rows]), problem.data.y[rows]
            predicted = features @ details.point
            errors = predicted - y
            table = np.column_stack(
                [
                    features[:, first:],
                    y,
                    predicted,
                    errors,
                    errors[:, None] * features[:, first:],
                    errors**2,
                ]
            )
            return [
                [f"{row + 1:,}", *(show(v, digits) for v in line)]
                for row, line in zip(rows, table.tolist(), strict=True)
            ]

        # From the gradient, which is those sums, so that a million rows need no adding up.
        sums = [
            show(float(slope) / problem.cost.weight(count), digits) for slope in details.gradient
        ]
        footer = [
            f"Σ {count:,}",
            *[""] * (len(factors) + 3 - first),
            *sums,
            show(2 * details.loss / problem.cost.weight(count), digits),
        ]
        titles = ["row", *factors, "y", "ŷ", "e", *(f"e·{factor}" for factor in factors), "e²"]
        current = -1 if snapshot.row is None else snapshot.row
        if batch is not None:
            current = int([*np.flatnonzero(batch == current), -1][0])
        self.show_rows(titles, count, fetch, footer, current)
