"""Rows of text for a table view, worked out only when they are asked for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal


class Cells(Protocol):
    """A row's texts by column. Only those in view are asked for."""

    def __getitem__(self, place: int, /) -> str: ...


Fetch = Callable[[range], Sequence[Cells]]
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_TEXT_ROLES = {_DISPLAY, int(Qt.ItemDataRole.EditRole)}


def _blank(rows: range) -> Sequence[Cells]:
    return [defaultdict[int, str](str)] * len(rows)


class TableModel(QAbstractTableModel):
    """One page of rows. An index counts from the top of the page, a row number from the first."""

    edited = Signal(int, int, str)  # row number, column, text

    def __init__(self, editable: bool = False) -> None:
        super().__init__()
        self.titles: list[str] = []
        self.page = range(0)
        self.refused: dict[tuple[int, int], str] = {}  # by row number and column
        self._fetch: Fetch = _blank
        self._fetched: dict[int, Cells] = {}
        self._flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if editable:
            self._flags |= Qt.ItemFlag.ItemIsEditable

    def set_rows(self, titles: Sequence[str], page: range, fetch: Fetch) -> None:
        """A page that only grows or shrinks keeps its selection and scroll position."""
        # Qt asks about the old rows while they are being changed.
        self._fetch, self._fetched = _blank, {}
        old, new = len(self.page), len(page)
        if list(titles) != self.titles or page.start != self.page.start:
            self.beginResetModel()
            self.titles, self.page = list(titles), page
            self.endResetModel()
        elif new > old:
            self.beginInsertRows(_ROOT, old, new - 1)
            self.page = page
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(_ROOT, new, old - 1)
            self.page = page
            self.endRemoveRows()
        self._fetch, self._fetched = fetch, {}

    def lines(self, numbers: range) -> list[Cells]:
        """Fetched together, which costs far less than one at a time."""
        if any(number not in self._fetched for number in numbers):
            self._fetched = dict(zip(numbers, self._fetch(numbers), strict=True))
        return [self._fetched[number] for number in numbers]

    def text(self, number: int, column: int) -> str:
        if self.refused and (number, column) in self.refused:
            return self.refused[number, column]
        if number not in self._fetched:
            self._fetched[number] = self._fetch(range(number, number + 1))[0]
        return self._fetched[number][column]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.page)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.titles)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return self._flags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY and orientation == Qt.Orientation.Horizontal:
            return self.titles[section]
        return None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role in _TEXT_ROLES:
            return self.text(self.page.start + index.row(), index.column())
        return None

    def setData(self, index: Index, value: Any, role: int = _DISPLAY) -> bool:
        number, column = self.page.start + index.row(), index.column()
        was_refused = self.refused.pop((number, column), None) is not None
        if was_refused or value != self.text(number, column):
            self.edited.emit(number, column, value)
        return True
