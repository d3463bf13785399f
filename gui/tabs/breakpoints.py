"""Conditions that pause a run."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.runs.conditions import READY_MADE, Condition
from descent_lab.engine.session.experiment import Breakpoint
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.basic import WARNING, Label, button, column, explain, row
from descent_lab.gui.widgets.follower import Follower

_HELP = (
    "Run pauses at the step where this turns true. Use step, loss, change (in the loss), gradient "
    "(its norm), step_size, rate and the parameters' names, joined by and, or, not."
)


class BreakpointsTab(Follower):
    """A field for a new condition, above the list."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.entry = QLineEdit(placeholderText="loss < 1e6 and step > 10")
        self.list, self.message = QListWidget(), Label(role=WARNING, hides=True)
        explain(self.entry, "New breakpoint", _HELP)
        explain(self.list, "Breakpoints")
        self.entry.returnPressed.connect(self._add_typed)
        self.list.itemChanged.connect(self._ticked)
        self.add = button("Add", _HELP, self._add_typed)
        self.ready_made = [
            button(title, condition, lambda condition=condition: self._add(condition))  # type: ignore[misc]
            for title, condition in READY_MADE.items()
        ]
        self.remove = button("Remove", "Remove the selected breakpoint", self._remove)
        self.setLayout(
            column(
                row(self.entry, self.add),
                self.message,
                row(self.list, column(self.remove, None)),
                row(*self.ready_made, None),
                margin=4,
            )
        )

    def _add_typed(self) -> None:
        if self._add(self.entry.text()):
            self.entry.clear()
            self.entry.clearFocus()

    def _add(self, text: str) -> bool:
        snapshot = self.controller.snapshot
        try:
            added = Breakpoint(Condition(text, snapshot.problem).text)
        except InputError as error:
            self.message.say(str(error).partition("\n")[0])
            return False
        self.message.say("")
        self.controller.set_breakpoints(
            [*(b for b in snapshot.breakpoints if b.condition != added.condition), added]
        )
        return True

    def _ticked(self, item: QListWidgetItem) -> None:
        kept, place = list(self.controller.snapshot.breakpoints), self.list.row(item)
        kept[place] = Breakpoint(kept[place].condition, item.checkState() == Qt.CheckState.Checked)
        self.controller.set_breakpoints(kept)

    def _remove(self) -> None:
        kept = list(self.controller.snapshot.breakpoints)
        if kept:
            del kept[self.list.currentRow()]
            self.controller.set_breakpoints(kept)

    def refresh(self, snapshot: Snapshot) -> None:
        breakpoints, titles = snapshot.breakpoints, {v: k for k, v in READY_MADE.items()}
        self.list.blockSignals(True)
        while self.list.count() > len(breakpoints):
            self.list.takeItem(0)
        for place, each in enumerate(breakpoints):
            if place == self.list.count():
                self.list.addItem("")
            try:
                holds = Condition(each.condition, snapshot.problem).holds(snapshot.path[-2:])[-1]
                state = "   (true now)" if holds else ""
            except InputError:
                state = "   (does not apply to this problem)"
            item = self.list.item(place)
            item.setText(titles.get(each.condition, each.condition) + state)
            item.setCheckState(Qt.CheckState.Checked if each.enabled else Qt.CheckState.Unchecked)
        self.list.blockSignals(False)
        self.remove.setEnabled(bool(breakpoints))
