"""A table of any length: Qt's table view, on a model that works out only the rows in view."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QItemSelectionModel, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from descent_lab.gui.widgets.basic import Choice, column, explain
from descent_lab.gui.widgets.table_grid import TableGrid
from descent_lab.gui.widgets.table_model import Cells, Fetch

_MOST_PIXELS = 2**31 - 1  # Qt holds the height of all the rows in an int
_PAGE_UNIT = 10_000_000  # rows
_MOST_IN_VIEW = 60  # columns
_MOST_CHARACTERS = 30  # that a column widens for, which is more than any number has
_Select = QItemSelectionModel.SelectionFlag


class LazyTable(QWidget):
    """Rows numbered from 0, with an optional footer. It has pages only past Qt's limit."""

    chosen = Signal(int)
    edited = Signal(int, int, str)
    edit_cancelled = Signal()
    copy_asked = Signal()
    delete_asked = Signal()

    def __init__(self, name: str, editable: bool = False, as_typed: bool = False) -> None:
        super().__init__()
        self.count = 0
        self._fetch: Fetch = lambda rows: []
        self._widths: list[int] = []
        self.grid = TableGrid(editable, as_typed)
        self.footer, self.pages = TableGrid(False), Choice()
        grid, footer = self.grid, self.footer
        explain(grid, name)
        explain(footer, f"{name}: totals")
        explain(self.pages, "Page", "This table is too long for one scroll bar")
        footer.horizontalHeader().hide()
        footer.setObjectName("totals")
        footer.setSelectionMode(footer.SelectionMode.NoSelection)
        footer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        footer.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        footer.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid.rows.edited.connect(self.edited)
        grid.row_chosen.connect(lambda: self.chosen.emit(self.current))
        grid.edit_cancelled.connect(self.forget_refused)
        grid.edit_cancelled.connect(self.edit_cancelled)
        grid.verticalScrollBar().valueChanged.connect(self._size_columns)
        grid.horizontalScrollBar().valueChanged.connect(self._size_columns)
        grid.installEventFilter(self)
        grid.viewport().installEventFilter(self)
        self.pages.activated.connect(self._page_chosen)
        self._refit = QTimer(self, singleShot=True, interval=0)  # sizing can itself resize
        self._refit.timeout.connect(self._resized)
        layout = column(grid, footer, self.pages, grow=grid)
        layout.setSpacing(0)
        self.setLayout(layout)
        footer.hide()
        self.pages.hide()

    def show_rows(
        self,
        titles: Sequence[str],
        count: int,
        fetch: Fetch,
        footer: Sequence[str] = (),
        current: int | None = None,
    ) -> None:
        """`fetch` gives the text of a range of rows. The footer stays in view below them."""
        if list(titles) != self.grid.rows.titles:
            self._widths = [0] * len(titles)
        self.count, self._fetch = count, fetch
        self.footer.rows.set_rows(titles, range(bool(footer)), lambda rows: [footer])
        self.footer.setVisible(bool(footer))
        self._turn_to(self.grid.rows.page.start, titles)
        if current is not None and current != self.current:
            self._move_to(min(current, count - 1))
        self._size_columns()
        self.grid.viewport().update()
        self.footer.viewport().update()

    @property
    def current(self) -> int:
        """The number of the row with the cursor, or -1."""
        index = self.grid.currentIndex()
        return self.grid.rows.page.start + index.row() if index.isValid() else -1

    @property
    def selection(self) -> range:
        parts = self.grid.selectionModel().selection()
        spans = [(parts.at(n).top(), parts.at(n).bottom()) for n in range(parts.count())]
        if not spans:
            return range(0)
        return self.grid.rows.page[min(spans)[0] : max(last for _, last in spans) + 1]

    def texts(self) -> list[list[str]]:
        """The rows in view, and the footer."""
        places = range(len(self.grid.rows.titles))
        return [[line[place] for place in places] for line in self._lines_in_view()]

    def choose(self, number: int) -> None:
        if self.count:
            self._move_to(min(max(number, 0), self.count - 1))
            self.chosen.emit(self.current)

    def keep_refused(self, number: int, place: int, text: str) -> None:
        """Leave a refused entry in its cell, to be corrected. Escape gives it up."""
        self.grid.rows.refused = {(number, place): text}
        self.grid.viewport().update()
        QTimer.singleShot(0, self, self._edit_refused)  # once the editor has closed

    def forget_refused(self) -> None:
        self.grid.rows.refused = {}
        self.grid.viewport().update()

    def _edit_refused(self) -> None:
        """Not if the user has moved on: that would trap them in the cell."""
        index = self.grid.currentIndex()
        if self.grid.hasFocus() and (self.current, index.column()) in self.grid.rows.refused:
            self.grid.edit(index)

    @property
    def _page_length(self) -> int:
        most = _MOST_PIXELS // self.grid.verticalHeader().defaultSectionSize()
        return most - most % _PAGE_UNIT or most

    def _turn_to(self, number: int, titles: Sequence[str] | None = None) -> None:
        """Show the page that holds this row."""
        length, rows = self._page_length, self.grid.rows
        page = max(0, min(number, self.count - 1)) // length
        numbers = range(self.count)[page * length : (page + 1) * length]
        rows.set_rows(rows.titles if titles is None else titles, numbers, self._fetch)
        starts = range(0, self.count, length)
        self.pages.setVisible(len(starts) > 1)
        if len(starts) > 1:
            self.pages.offer({str(start): f"From {start:,}" for start in starts})
            self.pages.setCurrentIndex(page)

    def _page_chosen(self, page: int) -> None:
        self._turn_to(page * self._page_length)
        self.grid.scrollToTop()
        self._size_columns()

    def _move_to(self, number: int) -> None:
        grid = self.grid
        if number < 0:
            grid.selectionModel().clear()
            return
        if number not in grid.rows.page:
            self._turn_to(number)
        index = grid.rows.index(number - grid.rows.page.start, max(0, grid.currentIndex().column()))
        grid.setAutoScroll(False)  # it would scroll sideways too
        grid.selectionModel().setCurrentIndex(index, _Select.ClearAndSelect | _Select.Rows)
        grid.setAutoScroll(True)
        self._scroll_to_current()

    def _scroll_to_current(self) -> None:
        grid, bar = self.grid, self.grid.verticalScrollBar()
        if (row := grid.currentIndex().row()) >= 0:
            grid.updateGeometries()  # Qt would extend the scroll bar only later
            height = grid.verticalHeader().defaultSectionSize()
            lowest = (row + 1) * height - grid.viewport().height()
            bar.setValue(min(max(bar.value(), lowest), row * height))

    def _resized(self) -> None:
        self.grid.restyle()
        self.footer.restyle()
        self.footer.setFixedHeight(self.footer.verticalHeader().defaultSectionSize())
        self._widths = [0] * len(self._widths)
        self._turn_to(max(self.current, self.grid.rows.page.start))
        self._scroll_to_current()
        self._size_columns()

    def _lines_in_view(self) -> list[Cells]:
        grid, top = self.grid, self.grid.verticalScrollBar().value()
        height = grid.verticalHeader().defaultSectionSize()
        numbers = grid.rows.page[top // height : (top + grid.viewport().height() - 1) // height + 1]
        return [*grid.rows.lines(numbers), *self.footer.rows.lines(self.footer.rows.page)]

    def _size_columns(self) -> None:
        """Columns only ever widen, so that they do not twitch during a run."""
        grid, titles, widths = self.grid, self.grid.rows.titles, self._widths
        if not titles or len(titles) != len(widths):
            return
        first, lines = max(0, grid.columnAt(0)), self._lines_in_view()
        places = range(first, min(first + _MOST_IN_VIEW, len(titles)))
        for place in places:
            texts = {titles[place], *(grid.written(line[place]) for line in lines)}
            longest = max(map(len, texts))
            # Letters, signs and digits differ in width, so the longest may not be the widest.
            widest = max(
                grid.metrics.horizontalAdvance(text[:_MOST_CHARACTERS])
                for text in texts
                if len(text) > longest - 4
            )
            widths[place] = max(widths[place], widest + 14)
        spare = max(0, grid.viewport().width() - sum(widths)) // len(widths)
        for place in places:
            grid.setColumnWidth(place, widths[place] + spare)
            self.footer.setColumnWidth(place, widths[place] + spare)
        self.footer.horizontalHeader().setOffset(grid.horizontalScrollBar().value())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.StyleChange, QEvent.Type.FontChange):
            self._refit.start()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            return self._key(event)
        return False

    def _key(self, event: QKeyEvent) -> bool:
        steps: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
        beside = self.current + steps.get(event.key(), 0)
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_asked.emit()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):  # a Mac has only the second
            self.delete_asked.emit()
        elif (
            self.current >= 0 and beside in range(self.count) and beside not in self.grid.rows.page
        ):
            self.choose(beside)
        else:
            return False
        return True
