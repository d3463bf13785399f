"""A table of any length. Only the rows in view exist: Qt's own views keep something per row."""

from collections.abc import Callable, Sequence
from typing import Protocol

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QScrollBar,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from descent_lab.gui.widgets.basic import explain, row


class Cells(Protocol):
    """A row's texts by column. Only those in view are asked for."""

    def __getitem__(self, place: int, /) -> str: ...


Fetch = Callable[[range], Sequence[Cells]]
_MOST_IN_VIEW = 60  # columns
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class LongTable(QWidget):
    chosen = Signal(int)
    edited = Signal(int, int, str)
    copy_asked = Signal()
    delete_asked = Signal()

    def __init__(self, name: str, editable: bool = False) -> None:
        super().__init__()
        self.count, self.current, self._anchor = 0, -1, -1
        self._fetch: Fetch = lambda rows: []
        self._titles: Sequence[str] = ()
        self._footer: Sequence[str] = ()
        self._filling = False
        self.grid, self.bar = QTableWidget(), QScrollBar()
        grid, triggers = self.grid, QAbstractItemView.EditTrigger
        explain(grid, name)
        grid.verticalHeader().hide()
        grid.verticalHeader().setMinimumSectionSize(1)
        grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        grid.horizontalHeader().setHighlightSections(False)
        grid.horizontalHeader().setDefaultAlignment(_RIGHT)
        grid.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        grid.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        grid.setEditTriggers(
            triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed
            if editable
            else triggers.NoEditTriggers
        )
        grid.setShowGrid(False)
        grid.setWordWrap(False)
        grid.setTabKeyNavigation(False)
        grid.cellPressed.connect(self._pressed)
        grid.itemChanged.connect(self._item_changed)
        grid.installEventFilter(self)
        grid.viewport().installEventFilter(self)
        self.bar.valueChanged.connect(self._fill)
        grid.horizontalScrollBar().valueChanged.connect(self._fill)
        self._refit = QTimer(self, singleShot=True, interval=0)  # filling can itself resize
        self._refit.timeout.connect(self._resized)
        self.setLayout(row(grid, self.bar))
        self.layout().setSpacing(0)  # type: ignore[union-attr]

    def show_rows(
        self,
        titles: Sequence[str],
        count: int,
        fetch: Fetch,
        footer: Sequence[str] = (),
        current: int | None = None,
    ) -> None:
        """`fetch` gives the text of a range of rows. The footer stays in view below them."""
        self.count, self._fetch, self._footer = count, fetch, footer
        if list(titles) != self._titles:
            self._titles = list(titles)
            self._widths = [0] * len(titles)
            self.grid.setColumnCount(len(titles))
            self.grid.setHorizontalHeaderLabels(self._titles)
        if current is not None and current != self.current:
            self._move_to(current, extend=False)
        self.current, self._anchor = min(self.current, count - 1), min(self._anchor, count - 1)
        self._fill()

    @property
    def selection(self) -> range:
        first, last = sorted((self._anchor, self.current))
        return range(max(first, 0), last + 1)

    def texts(self) -> list[list[str]]:
        """What is in view."""
        cells = (
            [self.grid.item(r, c) for c in range(self.grid.columnCount())]
            for r in range(self.grid.rowCount())
        )
        return [[cell.text() if cell else "" for cell in line] for line in cells]

    def _page(self) -> int:
        return max(1, self.grid.viewport().height() // self._row_height() - bool(self._footer))

    def _row_height(self) -> int:
        return self.fontMetrics().height() + 4

    def _move_to(self, current: int, extend: bool) -> None:
        self.current = current
        self._anchor = self._anchor if extend and self._anchor >= 0 else current
        if current >= 0:
            self._filling = True
            self.bar.setRange(0, max(0, self.count - self._page()))
            self.bar.setValue(min(max(self.bar.value(), current - self._page() + 1), current))
            self._filling = False

    def _resized(self) -> None:
        self._move_to(self.current, extend=True)
        self._fill()

    def _fill(self) -> None:
        if self._filling or not self._titles:
            return
        self._filling, page, grid = True, self._page(), self.grid
        try:
            self.bar.setRange(0, max(0, self.count - page))
            self.bar.setPageStep(page)
            self.bar.setVisible(self.count > page)
            rows = range(self.bar.value(), min(self.bar.value() + page, self.count))
            first = max(0, grid.columnAt(0))
            places = range(first, min(first + _MOST_IN_VIEW, len(self._titles)))
            whole: list[Cells] = [
                *(self._fetch(rows) if rows else ()),
                *filter(None, [self._footer]),
            ]
            lines = [{place: line[place] for place in places} for line in whole]
            grid.verticalHeader().setDefaultSectionSize(self._row_height())
            grid.setRowCount(len(lines))
            self._size_columns(places, lines)
            for index, line in enumerate(lines):
                self._fill_row(index, line, rows[index] if index < len(rows) else None)
        finally:
            self._filling = False

    def _fill_row(self, index: int, line: dict[int, str], number: int | None) -> None:
        palette, picked = self.palette(), number is not None and number in self.selection
        back = (
            palette.highlight()
            if picked
            else palette.alternateBase()
            if number is None
            else palette.base()
        )
        fore = palette.highlightedText() if picked else palette.text()
        for place, text in line.items():
            if (item := self.grid.item(index, place)) is None:
                item = QTableWidgetItem()
                item.setTextAlignment(_RIGHT)
                self.grid.setItem(index, place, item)
            item.setText(text)
            if item.background() != back:
                item.setBackground(back)
                item.setForeground(fore)

    def _size_columns(self, places: range, lines: list[dict[int, str]]) -> None:
        """Columns only ever widen, so that they do not twitch during a run."""
        metrics = self.fontMetrics()
        for place in places:
            longest = max((self._titles[place], *(line[place] for line in lines)), key=len)[:30]
            self._widths[place] = max(self._widths[place], metrics.horizontalAdvance(longest) + 12)
        spare = max(0, self.grid.viewport().width() - sum(self._widths)) // len(self._widths)
        for place in places:
            self.grid.setColumnWidth(place, self._widths[place] + spare)

    def choose(self, number: int, extend: bool = False) -> None:
        if self.count:
            self._move_to(min(max(number, 0), self.count - 1), extend)
            self._fill()
            self.chosen.emit(self.current)

    def _pressed(self, index: int, _: int) -> None:
        if index < self.grid.rowCount() - bool(self._footer):
            shifted = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
            self.choose(self.bar.value() + index, bool(shifted))

    def _item_changed(self, item: QTableWidgetItem) -> None:
        if not self._filling:
            self.edited.emit(self.bar.value() + item.row(), item.column(), item.text())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._widths = [0] * len(self._titles)
            self._refit.start()
        elif isinstance(event, QWheelEvent) and event.angleDelta().y():
            self.bar.setValue(self.bar.value() - round(event.angleDelta().y() / 40))
            return True
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            return self._key(event)
        return False

    def _key(self, event: QKeyEvent) -> bool:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_asked.emit()
        elif event.matches(QKeySequence.StandardKey.Delete):
            self.delete_asked.emit()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._anchor = 0
            self.choose(self.count - 1, extend=True)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.choose(self.current + (1 if event.key() == Qt.Key.Key_Down else -1), shifted)
            self.grid.setCurrentCell(
                self.current - self.bar.value(), max(0, self.grid.currentColumn())
            )
        else:
            return False
        return True
