"""Each row's prediction and error, and the sums that make the gradient."""

import numpy as np

from descent_lab.engine.base.numerals import show
from descent_lab.engine.base.types import Ints
from descent_lab.engine.explain.rows import StepRows
from descent_lab.engine.runs.step_details import StepDetails
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.lazy_table import LazyTable


class RowTable(LazyTable):
    """A line for each row of the step, and their sums below."""

    def __init__(self, controller: Controller) -> None:
        super().__init__("The rows of this step")
        self._batch: Ints | None = None
        self.chosen.connect(
            lambda at: controller.choose_row(at if self._batch is None else int(self._batch[at]))
        )

    def present(self, snapshot: Snapshot, details: StepDetails, digits: int) -> None:
        rows = StepRows(snapshot.fit, details)
        self._batch = batch = details.rows

        def fetch(places: range) -> list[list[str]]:
            numbers = rows.numbers(places)
            return [
                [f"{number + 1:,}", *(show(value, digits) for value in line)]
                for number, line in zip(numbers, rows.table(numbers).tolist(), strict=True)
            ]

        sums = ("" if total is None else show(total, digits) for total in rows.sums)
        footer = [f"Σ {rows.count:,}", *sums]
        current = -1 if snapshot.row is None else snapshot.row
        if batch is not None:
            current = int([*np.flatnonzero(batch == current), -1][0])
        self.show_rows(["row", *rows.titles], rows.count, fetch, footer, current)
