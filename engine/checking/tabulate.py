"""The student's numbers beside the right ones."""

from typing import NamedTuple

import numpy as np

from descent_lab.engine.base.types import Floats
from descent_lab.engine.checking.compare import Agreement
from descent_lab.engine.checking.result import Row


class SideBySide(NamedTuple):
    """A table of printed and expected values."""

    columns: tuple[str, ...]
    rows: tuple[Row, ...]


def side_by_side(right: Agreement) -> SideBySide:
    layout, program = right.layout, right.comparer.program
    problem, cells = program.plan.problem, right.parameter_cells()
    symbols = problem.point_symbols if program.prints_scaled else problem.symbols
    shown = [
        (symbols[place], column, cells.ours[:, place], cells.agree[:, place])
        for place, column in enumerate(layout.roles.parameters)
        if column
    ]
    if right.loss and (losses := right.loss_cells()):
        shown.append(("loss", right.loss.column, losses.ours, losses.agree))
    titles, columns, ours, agree = zip(*shown, strict=True)
    rows = map(
        Row,
        layout.steps.tolist(),
        (tuple(column.cells.get(row, "") for column in columns) for row in layout.rows.tolist()),
        map(tuple, np.transpose(ours).tolist()),
        map(tuple, np.transpose(agree).tolist()),
    )
    return SideBySide(titles, tuple(rows))


def their_path(read: Agreement) -> tuple[Floats, Floats]:
    """The parameters in the data's own units, and the loss under the settings' cost."""
    layout, program = read.layout, read.comparer.program
    theta = program.plan.problem.to_theta(layout.values) if program.prints_scaled else layout.values
    loss = np.full(len(layout.rows), np.nan)
    if read.loss:
        loss = read.loss.to_ours(read.loss.column.values[layout.rows])
    return np.where(np.isfinite(theta), theta, np.nan), np.where(np.isfinite(loss), loss, np.nan)
