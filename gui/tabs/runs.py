"""The current run and the pinned ones, side by side."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from descent_lab.engine.base.numerals import show_grouped
from descent_lab.engine.diagnosis.diagnose import outcome
from descent_lab.engine.runs.history import History
from descent_lab.engine.session.snapshot import Snapshot, Trail
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.theme import Theme
from descent_lab.gui.widgets.basic import OneLine, button, column, explain, row, tip
from descent_lab.gui.widgets.follower import Follower

_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_TITLES = ("run", "steps", "loss", "outcome")


class RunsTab(Follower):
    def __init__(self, controller: Controller, theme: Theme) -> None:
        super().__init__(controller)
        self.theme = theme
        self.table = table = QTableWidget(0, len(_TITLES))
        explain(table, "Runs")
        table.setHorizontalHeaderLabels(_TITLES)
        table.horizontalHeaderItem(2).setToolTip("In the units of the current run's cost")  # type: ignore[union-attr]
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setHighlightSections(False)
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(1)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setTabKeyNavigation(False)
        table.itemChanged.connect(self._altered)
        table.itemSelectionChanged.connect(self._enable)
        self.race = button("Race", "Step all the shown runs together", toggles=True)
        self.race.clicked.connect(controller.comparer.set_racing)
        self.restore = button(
            "Return to",
            "Make this run's settings the current ones",
            lambda: controller.comparer.return_to(self._selected()[0]),
        )
        self.rename = button("Rename", "Or double-click a name", self._rename)
        self.remove = button(
            "Remove",
            "Forget the selected runs",
            lambda: controller.comparer.remove_pins(self._selected()),
        )
        self.note = OneLine()
        buttons = row(self.race, self.note, self.restore, self.rename, self.remove, grow=self.note)
        self.setLayout(column(table, buttons, margin=4))

    def _selected(self) -> list[int]:
        """Places among the pins. The first row is the current run."""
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
        table, metrics = self.table, self.fontMetrics()
        table.blockSignals(True)
        table.setRowCount(1 + len(snapshot.listed_pins))
        table.verticalHeader().setDefaultSectionSize(metrics.height() + 3)
        for place, widest in enumerate((f"{snapshot.end:,}  ", "1.23456e-10", "stopped short"), 1):
            table.setColumnWidth(place, metrics.horizontalAdvance(widest) + 10)
        self._fill(
            0,
            f"{snapshot.trail.name} (current)",
            self.theme.run(snapshot.trail.colour),
            snapshot.history,
            snapshot.step,
        )
        for place, pin in enumerate(snapshot.listed_pins, 1):
            item = self._fill(place, pin.name, self.theme.run(pin.colour), pin.history, pin.step)
            item.setFlags(_PLAIN | Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsUserCheckable)
            item.setCheckState(Qt.CheckState.Checked if pin.visible else Qt.CheckState.Unchecked)
        table.blockSignals(False)
        self.note.say(self.controller.comparer.note)
        self.race.setChecked(snapshot.racing)
        self.race.setEnabled(bool(snapshot.listed_pins))
        self._enable()

    def _fill(
        self, place: int, name: str, colour: str, run: History, step: int
    ) -> QTableWidgetItem:
        shown = self.controller.snapshot.problem
        if run.problem.key == shown.key:
            loss = show_grouped(Trail.of(run.steps(step, step), shown).loss[0])
            state = outcome(run, step, run.converged(step))  # type: ignore[arg-type]
        else:
            loss, state = "", "other problem"
        items = []
        for index, text in enumerate(
            (name, f"{step:,}", loss, "under way" if state == "running" else state)
        ):
            if (item := self.table.item(place, index)) is None:
                item = QTableWidgetItem()
                item.setFlags(_PLAIN)
                self.table.setItem(place, index, item)
            item.setText(text)
            items.append(item)
        items[0].setData(Qt.ItemDataRole.DecorationRole, QColor(colour))
        items[0].setToolTip(tip(name))
        return items[0]
