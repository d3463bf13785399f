"""What is being minimised: the formula, or the data and its columns."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from descent_lab.engine.base.numerals import counted
from descent_lab.engine.formulas.display import written
from descent_lab.engine.formulas.terms import joined, letter
from descent_lab.engine.problems.fit import Fit
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.maths.label import MathsLabel
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.theme import current_theme
from descent_lab.gui.widgets.basic import (
    WARNING,
    Choice,
    OneLine,
    column,
    menu_button,
    note,
    row,
    tip,
)
from descent_lab.gui.wording import in_the_window

_SEVERAL = "\n"  # no column has this name
_LONGEST = 160


class ProblemControl(QWidget):
    """The formula as it was understood, or the columns and how they were read."""

    columns_asked = Signal()

    def __init__(self, form: Form, new_menu: QMenu) -> None:
        super().__init__()
        self._form = form
        self.title = OneLine(kind="title")
        new = menu_button("New", "Type a formula, plot your own points or generate some", new_menu)
        self.formula = form.text(
            "formula",
            "",
            "A function of up to ten variables, such as 0.5x^2 - 2x + 3 or sin(x) + y².",
            lambda plan: plan.settings.formula or "",
            lambda text: {"formula": text},
            wide=True,
        )
        self.formula.control.setAccessibleName("Formula")
        self.understood = MathsLabel(current_theme(), 18, wraps=True)
        self.x_picker = form.choice(
            "x", "x", "The feature: the column to predict from", {}, self._x_key, self._read_x
        )
        self.y_picker = form.choice(
            "y", "y", "The column to predict", {}, self._y_key, self._read_y
        )
        for picker in (self.x_picker, self.y_picker):
            picker.caption.set_kind("letter")
        self.note, self.skipped = note(), note(WARNING)
        self.setLayout(
            column(
                row(self.title, new, grow=self.title),
                self.formula,
                self.understood,
                self.x_picker,
                self.y_picker,
                self.note,
                self.skipped,
                gap=6,
            )
        )
        form.synced.connect(self._sync)

    def _fit(self) -> Fit:
        return self._form.controller.snapshot.fit

    def _x_key(self, plan: Plan) -> str:
        names = self._fit().data.chosen
        return names[0] if len(names) == 1 else _SEVERAL

    def _y_key(self, plan: Plan) -> str:
        return self._fit().data.y_name

    def _read_x(self, key: str) -> Changes:
        if key == _SEVERAL:
            self.columns_asked.emit()
            return {}
        return {"x": (key,), "y": self.y_picker.value()}

    def _read_y(self, key: str) -> Changes:
        chosen = self.x_picker.value()
        data = self._fit().data
        changes: Changes = {"x": data.chosen if chosen == _SEVERAL else (chosen,), "y": key}
        holds_text = any(c.name == key and c.kind == "text" for c in data.table.columns)
        return changes | (
            {"model": "auto"} if key != data.y_name and (holds_text or data.classes) else {}
        )

    def _sync(self, plan: Plan) -> None:
        problem = plan.problem
        self.formula.setVisible(not problem.fit)
        self.x_picker.setVisible(self.formula.isHidden())
        self.y_picker.setVisible(self.formula.isHidden())
        self.understood.setVisible(problem.tree is not None)
        if problem.tree is not None:
            self.understood.set_theme(current_theme())
            formula = written(problem.tree, longest=_LONGEST)
            self.understood.say(joined("=", letter("f").of("loss"), formula))
            self.understood.setToolTip(tip("\n".join(problem.understood)))
        if not problem.fit:
            self.title.say("Function")
            self.note.say("")
            self.skipped.say("")
            return
        data = self._fit().data
        names = {each.name: each.name for each in data.table.columns}
        several = counted(len(data.chosen), "column") if len(data.chosen) > 1 else "More"
        own = dict(zip(data.chosen, data.chosen, strict=True))  # formulas of columns too
        for field, extra in (
            (self.x_picker, {**own, _SEVERAL: f"{several}…"}),
            (self.y_picker, {}),
        ):
            assert isinstance(field.control, Choice)
            field.control.offer(names | extra)
        self.title.say("Data")
        rows = 0 if self._form.controller.snapshot.blank else len(data.y)
        held_out = f", {len(data.validation.y):,} more held out" if data.validation else ""
        self.note.say(
            f"{data.table.name}: {counted(rows, 'row')}{held_out}\n{data.date_note}".strip()
        )
        self.skipped.say(in_the_window(data.describe_skipped()))
