"""What plots of the data's rows share: choosing one, and adding, moving and deleting them."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import Signal

from descent_lab.engine.base.numerals import SUBSCRIPTS
from descent_lab.engine.base.types import Floats, Ints
from descent_lab.engine.data.dataset import Dataset
from descent_lab.engine.data.edits import add_row, delete_rows, same_rows, set_cells
from descent_lab.engine.data.table import Column, Table
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.plots.drawing.axis import Axis, Scale, column_axis
from descent_lab.gui.plots.drawing.canvas import Canvas
from descent_lab.gui.plots.mouse import Dragger
from descent_lab.gui.plots.plot import GRAB_PIXELS, Plot
from descent_lab.gui.theme import Theme

EDITING = "click adds · drag moves · right-click deletes"
THIN = 1.6  # the width of a dashed line


def dot_size(rows: int) -> float:
    return 11.5 if rows <= 30 else 9 if rows <= 80 else 6.5 if rows <= 500 else 4


@lru_cache(maxsize=16)
def some_rows(rows: int, most: int) -> Ints:
    """At random, since rows that are evenly spaced may all be of one kind."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def parts_of(data: Dataset) -> list[Dataset]:
    """The training rows, and any that are held out."""
    return [data, *filter(None, [data.validation])]


def feature_axis(column: Column, symbol: str, is_indicator: bool = False) -> Axis:
    scale: Scale = "whole" if is_indicator else "date" if column.kind == "date" else "plain"
    is_spelt_out = column.name.lower().replace("_", "").translate(SUBSCRIPTS) == symbol
    return column_axis(symbol if is_spelt_out else column.name, symbol, scale)


def shown_point(snapshot: Snapshot) -> Floats:
    """The run's point or, while a setting is dragged, the one that it would lead to."""
    preview = snapshot.preview if is_previewing(snapshot) else None
    return np.asarray((preview or snapshot.trail).points[-1])


def is_previewing(snapshot: Snapshot) -> bool:
    return snapshot.dragging and snapshot.preview is not None


def preview_name(snapshot: Snapshot) -> str:
    assert snapshot.preview
    return f"preview, step {int(snapshot.preview.numbers[-1]):,}"


def compared_fits(
    snapshot: Snapshot, canvas: Canvas, theme: Theme, width: float
) -> Iterator[tuple[str, Floats, str, str, float]]:
    """The student's, the preview's and the next step's, as (mark, point, label, colour, width)."""
    colour = theme.run(snapshot.trail.colour)
    if theirs := snapshot.student_now:
        yield "student", *theirs, theme.wrong, width
    if snapshot.preview and not snapshot.dragging:
        faint = theme.faded(colour, 0.25)
        yield "preview", snapshot.preview.points[-1], preview_name(snapshot), faint, 2
    if "next" in canvas.lit and (ahead := snapshot.next_point) is not None:
        yield "next", ahead, "next", colour, THIN


class RowsPlot(Plot):
    """A subclass says where each row is drawn, and which cells a place stands for."""

    row_chosen = Signal(object)
    editing = False  # as the switch has it

    @property
    def can_edit(self) -> bool:
        return bool(self.editing and self.snapshot and self.snapshot.fit.data.is_editable)

    def places(self, data: Dataset, rows: Ints | slice) -> Floats:
        raise NotImplementedError

    def cells(self, data: Dataset, place: Floats) -> dict[str, float]:
        """Those that a drag to this place changes."""
        raise NotImplementedError

    def new_cells(self, data: Dataset, place: Floats) -> Mapping[str, float | str]:
        return self.cells(data, place)

    def rows_near(self, data: Dataset, place: Floats) -> Ints:
        """Those that could be under the pointer."""
        reach = GRAB_PIXELS * self.screen_map.per_pixel[0]
        return np.flatnonzero(np.abs(data.x[:, 0] - place[0]) <= reach)

    def _row_at(self, place: Floats) -> tuple[Dataset, int] | None:
        assert self.snapshot
        nearest, found = float(GRAB_PIXELS), None
        for part in parts_of(self.snapshot.fit.data):
            rows = self.rows_near(part, place)
            gaps = np.hypot(*((self.places(part, rows) - place) / self.screen_map.per_pixel).T)
            if len(rows) and gaps.min() <= nearest:
                nearest, found = gaps.min(), (part, int(rows[gaps.argmin()]))
        return found

    def _edit(self, edit: Callable[[Table], Table], first: bool = True, last: bool = True) -> None:
        self.dragged.emit({"table": edit}, first, last)

    def click(self, place: Floats, right: bool) -> None:
        assert self.snapshot
        data, found = self.snapshot.fit.data, self._row_at(place)
        if self.can_edit and right and found:
            rows = [int(found[0].rows[found[1]])]
            self._edit(lambda table: delete_rows(table, same_rows(data.table, rows, table)))
        elif self.can_edit and not right and not found:
            self._edit(partial(add_row, values=self.new_cells(data, place)))
        else:  # This step has no line for a row that is held out
            self.row_chosen.emit(found[1] if found and found[0] is data else None)

    def grab_at(self, place: Floats) -> Dragger | None:
        found = self._row_at(place) if self.can_edit else None
        return partial(self._move_point, *found) if found else None

    def _move_point(self, data: Dataset, row: int, place: Floats, first: bool, last: bool) -> None:
        cells = self.cells(data, np.clip(place, *self.box))

        def move(table: Table) -> Table:
            found = same_rows(data.table, [int(data.rows[row])], table)
            return set_cells(table, found[0], cells) if found else table

        self._edit(move, first, last)
