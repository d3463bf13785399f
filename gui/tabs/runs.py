"""The current run and the pinned ones, side by side. In a race, these are the results."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from descent_lab.engine.base.numerals import counted, show, show_point
from descent_lab.engine.diagnosis.diagnose import outcome
from descent_lab.engine.runs.history import History
from descent_lab.engine.session.snapshot import ListedPin, Snapshot, Trail
from descent_lab.engine.session.standings import standings
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.maths.typeset import typeset
from descent_lab.gui.plots.drawing.marks import draw_shape
from descent_lab.gui.theme import CONTROL, REGULAR, SEMIBOLD, TITLE, Theme, current_theme
from descent_lab.gui.widgets.basic import button, column, explain, row, shortened, tip
from descent_lab.gui.widgets.follower import Follower
from descent_lab.gui.widgets.table_model import Index

_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_TITLES = ("run", "steps", "loss", "result", "position")
_NAME, _STEPS, _LOSS, _RESULT, _POSITION = range(len(_TITLES))
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MARGIN, _NAME_WIDTH = 7, 182


class _CellPainter(QStyledItemDelegate):
    """Typesets the numbers, and rules a line under each row."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, box, place = current_theme(), option.rect, index.column()
        text, inner = index.data() or "", box.adjusted(_MARGIN, 0, -_MARGIN, 0)
        if place == _NAME:
            super().paint(painter, option, index)
        elif option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(theme.accent_tint))
        if place == _RESULT:
            done = text.startswith("finished")
            painter.setFont(theme.font(CONTROL - 1, SEMIBOLD if done else REGULAR))
            painter.setPen(QColor(theme.text if done else theme.secondary))
            painter.drawText(inner.adjusted(_MARGIN, 0, _MARGIN, 0), _LEFT, text)
        elif place != _NAME:
            typeset(text, theme, TITLE).paint_in(painter, QRectF(inner), _RIGHT)
        painter.fillRect(box.left(), box.bottom(), box.width(), 1, QColor(theme.hairline))

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """Qt would put the old name back each time that the run moved."""
        if not editor.property("modified"):
            super().setEditorData(editor, index)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        room = option.rect.width() - current_theme().pixels(56)
        option.text = shortened(option.text, QFontMetrics(option.font), room)
        option.state &= ~QStyle.StateFlag.State_HasFocus


def _shape_icon(theme: Theme, colour: int) -> QIcon:
    picture = QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        draw_shape(painter, theme.shape(colour), QPointF(32, 32), 24, theme.run(colour))
    return QIcon(picture)


def _position(theta: list[float]) -> str:
    """To two decimals where that says enough, so that the columns hold still."""
    if all(abs(value) < 1000 for value in theta) and max(map(abs, theta)) >= 0.1:
        texts = [f"{round(value, 2) + 0.0:.2f}".replace("-", "−") for value in theta]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"
    return show_point(theta, 3) if all(map(math.isfinite, theta)) else ""


class RunsTab(Follower):
    """Row 0 is the current run and the rest are the pins, whatever order they are shown in."""

    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__(controller)
        self.theme = theme
        self._widths: dict[int, int] = {}
        self.table = table = QTableWidget(0, len(_TITLES))
        explain(table, "Runs")
        table.setItemDelegate(_CellPainter(table))
        for place, title in enumerate(_TITLES):
            heading = QTableWidgetItem(f"   {title}" if place == _RESULT else f"{title} ")
            heading.setTextAlignment(_LEFT if place in (_NAME, _RESULT) else _RIGHT)
            table.setHorizontalHeaderItem(place, heading)
        table.horizontalHeaderItem(_LOSS).setToolTip("In the units of the current run's cost")  # type: ignore[union-attr]
        for header in (table.horizontalHeader(), table.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setHighlightSections(False)
            header.setMinimumSectionSize(1)
        table.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().moveSection(_POSITION, _RESULT)
        table.setCornerButtonEnabled(False)
        table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setTabKeyNavigation(False)
        table.itemChanged.connect(self._altered)
        table.itemSelectionChanged.connect(self._enable)
        comparer = controller.comparer
        self.race = button("Race", "Step all the shown runs together", toggles=True, flat=True)
        self.race.clicked.connect(comparer.set_racing)
        self.restore = button(
            "Return to",
            "Return to this run: make its settings the current ones",
            lambda: comparer.return_to(self._selected()[0]),
            icon="return",
        )
        self.rename = button("Rename", "Rename this run", self._rename, icon="rename")
        self.remove = button(
            "Remove",
            "Remove the selected runs",
            lambda: comparer.remove_pins(self._selected()),
            icon="remove",
        )
        buttons = column(self.race, self.restore, self.rename, self.remove, None, gap=2)
        for each in (self.restore, self.rename, self.remove):
            buttons.setAlignment(each, Qt.AlignmentFlag.AlignHCenter)
        self.setLayout(row(table, buttons, grow=table, gap=6))
        self.setContentsMargins(8, 3, 2, 0)
        controller.changed.connect(self._runs_changed)

    def _runs_changed(self) -> None:
        """Numbers may lag, but a row must always stand for the pin in its place."""
        snapshot = self.controller.snapshot
        self._widths.clear()
        if self.isVisible() and self.table.rowCount() != 1 + len(snapshot.listed_pins):
            self.refresh(snapshot)

    def _selected(self) -> list[int]:
        """Places among the pins."""
        return sorted({index.row() - 1 for index in self.table.selectedIndexes()} - {-1})

    def _enable(self) -> None:
        count = len(self._selected())
        self.restore.setEnabled(count == 1)
        self.rename.setEnabled(count == 1)
        self.remove.setEnabled(count > 0)

    def _rename(self) -> None:
        """This form of `edit` does not complain if the name is being edited already."""
        row = max(index.row() for index in self.table.selectedIndexes())
        triggers = QAbstractItemView.EditTrigger.AllEditTriggers
        self.table.edit(self.table.model().index(row, 0), triggers, QEvent(QEvent.Type.None_))

    def _altered(self, item: QTableWidgetItem) -> None:
        pin = self.controller.snapshot.listed_pins[item.row() - 1]
        self.controller.comparer.alter_pin(
            item.row() - 1,
            item.text().strip() or pin.name,
            item.checkState() == Qt.CheckState.Checked,
        )

    def refresh(self, snapshot: Snapshot) -> None:
        table, trail, pixels = self.table, snapshot.trail, self.theme.pixels
        name = trail.name if snapshot.racers else f"{trail.name} (current)"
        current = ListedPin(name, trail.colour, True, snapshot.history, snapshot.step)
        runs = [current, *snapshot.listed_pins]
        ranked = {
            0 if racer.place is None else racer.place + 1: finished
            for racer, finished in standings(snapshot)
        }
        table.blockSignals(True)
        table.setRowCount(len(runs))
        table.setIconSize(QSize(pixels(16), pixels(16)))
        for place, run in enumerate(runs):
            self._fill(place, run, self._cells(run.history, run.step, ranked.get(place)))
        table.blockSignals(False)
        self._rank([*ranked], len(runs))
        self._size_columns()
        self.race.setChecked(snapshot.racing)
        self.race.setEnabled(bool(snapshot.listed_pins))
        self._enable()

    def _cells(self, run: History, step: int, finished: int | None) -> list[str]:
        """All but the name."""
        shown = self.controller.snapshot.problem
        if run.problem.key != shown.key:
            return [f"{step:,}", "", "other problem", ""]
        here = run.steps(step, step)
        if finished is None:
            result = outcome(run, step, run.converged(step))
        else:
            result = f"finished in {counted(finished, 'step')}"
        # A fit's losses differ only in their later digits.
        loss = show(Trail.of(here, shown).loss[0], 6 if shown.fit else 3)
        position = _position(here.theta[0].tolist()) if shown.size <= 2 else ""
        return [f"{step:,}", loss, "under way" if result == "running" else result, position]

    def _fill(self, place: int, run: ListedPin, cells: list[str]) -> None:
        for index, text in reversed(list(enumerate([run.name, *cells]))):
            if (item := self.table.item(place, index)) is None:
                self.table.setItem(place, index, item := QTableWidgetItem())
                item.setFlags(_PLAIN)
            item.setText(text)
        assert item
        if item.data(Qt.ItemDataRole.UserRole) != (look := f"{run.colour} {hash(self.theme)}"):
            item.setData(Qt.ItemDataRole.UserRole, look)
            item.setIcon(_shape_icon(self.theme, run.colour))
            item.setForeground(QColor(self.theme.run(run.colour)))
            item.setFont(self.theme.font(CONTROL, SEMIBOLD))
        item.setToolTip(tip(run.name))
        item.setCheckState(Qt.CheckState.Checked if run.visible else Qt.CheckState.Unchecked)
        if place:
            item.setFlags(_PLAIN | Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsUserCheckable)

    def _rank(self, racers: list[int], count: int) -> None:
        """Racers go in the order of their standing, and the others after them."""
        header = self.table.verticalHeader()
        order = [*racers, *(place for place in range(count) if place not in racers)]
        for rank, place in enumerate(order):
            header.moveSection(header.visualIndex(place), rank)
        self.table.setVerticalHeaderLabels(
            [str(racers.index(place) + 1) if place in racers else "" for place in range(count)]
        )
        header.setVisible(bool(racers))

    def _size_columns(self) -> None:
        """Columns only widen during a run. One that has no room is left out, and never cut."""
        table, theme, widths = self.table, self.theme, self._widths
        rows, words = range(table.rowCount()), QFontMetrics(theme.font(CONTROL - 1, SEMIBOLD))
        height = (table.maximumViewportSize().height() - 1) // max(len(rows), 1)
        least, most = theme.pixels(23), theme.pixels(32)
        table.verticalHeader().setDefaultSectionSize(min(max(height, least), most))
        room = table.viewport().width() - theme.pixels(_NAME_WIDTH)
        racing = bool(self.controller.snapshot.racers)
        for place in (_RESULT, _LOSS, *((_POSITION, _STEPS) if racing else (_STEPS, _POSITION))):
            texts = [table.model().index(at, place).data() or "" for at in rows]
            if place == _RESULT:
                wanted = max(
                    map(words.horizontalAdvance, ["finished in 88 steps" * racing, *texts])
                )
            else:
                wanted = math.ceil(max((typeset(t, theme, TITLE).width for t in texts), default=0))
            wanted = max(wanted, words.horizontalAdvance(_TITLES[place])) + 2 * _MARGIN
            widths[place] = max(widths.get(place, 0), wanted)
            room -= widths[place]
            table.setColumnHidden(place, not any(texts) or (room < 0 and place != _RESULT))
            table.setColumnWidth(place, widths[place])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_columns()
