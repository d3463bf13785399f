"""The controls of This step."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from descent_lab.engine.explain.rounding import ALL_DIGITS
from descent_lab.engine.explain.rule_terms import spells_out_slope
from descent_lab.engine.session.snapshot import Snapshot
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.widgets.basic import button, menu_button, row

AUTOMATIC, EVERY = 0, -1


class ChoiceMenu(QMenu):
    """One of several numbers, each with a title."""

    chosen = Signal()

    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(title, parent)
        self._group = QActionGroup(self)
        self._titles: dict[int, str] = {}
        self._group.triggered.connect(self.chosen)

    def offer(self, titles: dict[int, str], value: int) -> None:
        if titles != self._titles:
            self._titles = titles
            self.clear()
            for key, title in titles.items():
                action = self._group.addAction(self.addAction(title))
                action.setCheckable(True)
                action.setData(key)
        self._action(value).setChecked(True)

    def _action(self, value: int) -> QAction:
        return next((a for a in self.actions() if a.data() == value), self.actions()[0])

    def value(self) -> int:
        return int(self._group.checkedAction().data())

    def setValue(self, value: int) -> None:
        self._action(value).trigger()


class StepTools(QWidget):
    """Which parameter is followed, what it is called, the rows, the digits and copying."""

    changed = Signal()

    def __init__(self, controller: Controller, copy: Callable[[bool], None]) -> None:
        super().__init__()
        self._controller = controller
        self.parameters, self.digits = ChoiceMenu("", self), ChoiceMenu("&Digits", self)
        counts = {count: f"At least {count}" for count in range(2, ALL_DIGITS + 1)}
        self.digits.offer({AUTOMATIC: "Automatic", **counts}, AUTOMATIC)
        self.digits.chosen.connect(self.changed)
        self.parameters.chosen.connect(self._follow)
        self.menu = QMenu(self)
        self.menu.addMenu(self.digits)
        self.copy_text = self.menu.addAction("Copy as &text", lambda: copy(False))
        self.copy_text.setShortcut(QKeySequence.StandardKey.Copy)
        self.copy_text.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.copy_latex = self.menu.addAction("Copy as &LaTeX", lambda: copy(True))
        self.follow = menu_button(
            "Parameter", "The parameter whose working is shown", self.parameters
        )
        self.names = button("b, w", "Write b and w for θ₀ and θ₁", self._rename, True, flat=True)
        self.show_rows = button(
            "Rows", "Each row's prediction and error", self.changed.emit, toggles=True, flat=True
        )
        self.more = menu_button("Digits and copying", "Digits and copying", self.menu, "more")
        self.setLayout(row(self.follow, self.names, self.show_rows, self.more, gap=4))

    def _rename(self) -> None:
        self._controller.set_view(weight_names=self.names.isChecked())

    def _follow(self) -> None:
        self._controller.follow(self.parameters.value())
        self.changed.emit()

    def sync(self, snapshot: Snapshot) -> int | None:
        """Returns the parameter that was chosen, or EVERY, or None if it is left to the room."""
        self.names.setVisible(snapshot.symbols.has_choice)
        self.names.setChecked(snapshot.view.weight_names)
        self.show_rows.setVisible(snapshot.problem.fit is not None)
        return snapshot.followed if snapshot.problem.size > 1 else EVERY

    def show_followed(self, snapshot: Snapshot, index: int | None) -> None:
        if index is None:
            self.follow.hide()
            return
        problem, names = snapshot.problem, snapshot.symbols.point
        terms = zip(names, problem.term_names, strict=True)
        titles = (f"{s}  {term.replace('&', '&&')}" if problem.fit else s for s, term in terms)
        self.parameters.offer({EVERY: "All", **dict(enumerate(titles))}, index)
        self.follow.setVisible(index != EVERY or is_long(snapshot) or snapshot.followed is not None)
        self.follow.setText("All" if index == EVERY else names[index])


def is_long(snapshot: Snapshot) -> bool:
    """Then one parameter's whole working is better than part of every one's."""
    size = snapshot.problem.size
    return size > 2 or (size == 2 and not spells_out_slope(snapshot.plan))


def first_to_follow(snapshot: Snapshot) -> int:
    """A weight shows more of the working than the intercept does."""
    return int(fit.model.is_weight.argmax()) if (fit := snapshot.problem.fit) else 0
