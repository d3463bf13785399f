"""Qt's table view, set up for very many rows of numbers."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from descent_lab.engine.base.numerals import with_powers
from descent_lab.gui.theme import current_theme
from descent_lab.gui.widgets.basic import WARNING, shortened
from descent_lab.gui.widgets.table_model import Index, TableModel

_MARGIN = 4
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MARKED = QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus


class _CellPainter(QStyledItemDelegate):
    """Qt's own painting asks the model seven things about each cell, which costs a frame."""

    def __init__(self, grid: "TableGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, box = self._grid, option.rect
        cell = grid.rows.page.start + index.row(), index.column()
        refused, ink = cell in grid.rows.refused, grid.ink
        if refused:
            ink = grid.palette().color(WARNING)
            painter.setPen(ink)
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        elif option.state & _MARKED:
            if option.state & QStyle.StateFlag.State_Selected:
                painter.fillRect(box, QColor(current_theme().accent_tint))
                ink = QColor(current_theme().accent)
            if option.state & QStyle.StateFlag.State_HasFocus:
                painter.setPen(ink)
                painter.drawRect(box.adjusted(1, 1, -2, -2))
        box = box.adjusted(_MARGIN, 0, -_MARGIN, 0)
        text = shortened(grid.written(grid.rows.text(*cell)), grid.metrics, box.width())
        painter.setFont(grid.figures)
        painter.setPen(ink)
        painter.drawText(box, _RIGHT | Qt.TextFlag.TextSingleLine, text)


class TableGrid(QTableView):
    """Qt's view, less the parts of it that would visit every row."""

    row_chosen = Signal()
    edit_cancelled = Signal()

    def __init__(self, editable: bool, as_typed: bool = False) -> None:
        super().__init__()
        self.rows, self._as_typed = TableModel(editable), editable or as_typed
        self.rows.setParent(self)
        self.restyle()
        self.setModel(self.rows)
        self.setItemDelegate(_CellPainter(self))
        for header in (self.verticalHeader(), self.horizontalHeader()):
            header.setMinimumSectionSize(1)
            header.setSectionsClickable(False)
            # A header would look through all the selected rows each time that it was painted.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setDefaultAlignment(_RIGHT)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.ContiguousSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)

    def restyle(self) -> None:
        self.ink, self.figures = QColor(current_theme().text), current_theme().figures_font()
        self.metrics = QFontMetrics(self.figures)
        self.verticalHeader().setDefaultSectionSize(self.metrics.height() + 4)

    def written(self, text: str) -> str:
        """What can be edited, and the user's own text, are shown as they would be typed."""
        return text if self._as_typed or "e" not in text else with_powers(text)

    def keyboardSearch(self, search: str) -> None:
        pass

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        self.viewport().update()  # Qt would list every selected cell for a screen reader

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        if hint == QAbstractItemDelegate.EndEditHint.RevertModelCache:
            self.edit_cancelled.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self.indexAt(event.position().toPoint()).isValid():
            self.row_chosen.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before = self.currentIndex().row()
        super().mouseMoveEvent(event)
        if self.currentIndex().row() != before:
            self.row_chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if self.currentIndex().row() != before:
            self.row_chosen.emit()
