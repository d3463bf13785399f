"""The fields of one stage of a lesson."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, get_args

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from descent_lab.engine.base.numerals import exact_text, parse_count, parse_number
from descent_lab.engine.session import experiment
from descent_lab.engine.session.experiment import MAX_CHOICES, Question, Spoiler, Stage
from descent_lab.gui.widgets.basic import Choice, column, explain, holding, row

_KINDS = {
    "nothing": "Reads on",
    "task": "Does something",
    "number": "Gives a number",
    "choice": "Makes a choice",
    "click": "Clicks on a plot",
}
_SPOILERS = ("The best fit", "The next step", "The highest stable rate")
_NUMBERS = "Plain text. Braces give a number: {loss}, {x at 3}, {step at end}, {loss now}."


def _as_typed(edit: QPlainTextEdit) -> str:
    """`toPlainText` would turn the no-break spaces that hold a formula together into plain ones."""
    return re.sub("[\u2028\u2029]", "\n", edit.document().toRawText())


def _kind_of(stage: Stage) -> str:
    if not (question := stage.question):
        return "task" if stage.task or stage.until else "nothing"
    return "choice" if question.choices else "click" if question.plot else "number"


class Ticks(QListWidget):
    """Names to choose from. They stay in the order in which they were chosen."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.chosen: tuple[str, ...] = ()
        self.itemChanged.connect(self._ticked)

    def offer(self, titles: Mapping[str, str], chosen: Iterable[str]) -> None:
        self.clear()
        self.chosen = tuple(chosen)
        for name in dict.fromkeys([*self.chosen, *titles]):
            item = QListWidgetItem(titles.get(name, name))
            item.setData(Qt.ItemDataRole.UserRole, name)
            states = Qt.CheckState
            item.setCheckState(states.Checked if name in self.chosen else states.Unchecked)
            self.addItem(item)

    def _ticked(self, item: QListWidgetItem) -> None:
        name, is_on = (
            item.data(Qt.ItemDataRole.UserRole),
            item.checkState() == Qt.CheckState.Checked,
        )
        self.chosen = (*(each for each in self.chosen if each != name), *([name] if is_on else []))
        self.edited.emit()


class StageForm(QWidget):
    """Two pages, `words` and `shown`. Only the fields of the chosen kind of stage are in view."""

    edited = Signal()

    def __init__(
        self, plots: Mapping[str, str], controls: Mapping[str, str], tabs: Mapping[str, str]
    ):
        super().__init__()
        self._plots, self._controls = plots, controls
        self._is_filling = False
        self._words, self._shown = QFormLayout(), QFormLayout()
        self._kinds_of: dict[QWidget, tuple[str, ...]] = {}
        self._make_words()
        self._make_shown(tabs)
        self.words, self.shown = holding(self._words), holding(self._shown)

    def _add(self, form: QFormLayout, caption: str, control: Any, meaning: str, *kinds: str) -> Any:
        explain(control, caption or control.text(), meaning)
        form.addRow(caption, control)
        if kinds:
            self._kinds_of[control] = kinds
        if isinstance(control, QPlainTextEdit):
            control.setTabChangesFocus(True)
            control.setMinimumHeight(4 * control.fontMetrics().height())
        self._watch(control)
        return control

    def _watch(self, control: QWidget) -> None:
        for name in ("edited", "textChanged", "currentIndexChanged", "toggled"):
            if signal := getattr(control, name, None):
                signal.connect(self._changed)
                return

    def _make_words(self) -> None:
        def add(caption: str, control: QWidget, meaning: str, *kinds: str) -> Any:
            return self._add(self._words, caption, control, meaning, *kinds)

        def line(example: str = "") -> QLineEdit:
            return QLineEdit(placeholderText=example)

        asked = ("number", "choice", "click")
        self.title = add("Heading", line(), "A few words")
        self.text = add("Text", QPlainTextEdit(placeholderText=_NUMBERS), _NUMBERS)
        self.kind = add("The student", Choice(_KINDS), "What the stage asks for")
        self.task = add("Task", line("Press Step."), _NUMBERS, "task")
        self.until = add("Done when", line("step >= 1"), "A condition, as for a breakpoint", "task")
        self.prompt = add("Question", line(), _NUMBERS, *asked)
        self.plot = add("Plot", Choice(self._plots), "The one to click on", "click")
        self.quantity = add("Its answer is", line("loss"), "Such as abs(x - 2)", "number", "click")
        self.up = add("And up", line("Any height"), "The answer's place up the plot", "click")
        self.choices = [
            (line("A choice"), line("Right if: always, or loss < 1"), line("A reply"))
            for _ in range(MAX_CHOICES)
        ]
        self._choice_rows = [holding(row(*edits)) for edits in self.choices]
        for place, edits in enumerate(self.choices, 1):
            for edit, name in zip(edits, ("Choice", "Condition of", "Reply to"), strict=True):
                explain(edit, f"{name} {place}")
                self._watch(edit)
        add("Choices", holding(column(*self._choice_rows)), "", "choice")
        self.step = add("At step", line("The end"), "The step that is asked about", *asked)
        meaning = "As a share of the number, or of the plot's size"
        self.within = add("Near enough", line("Such as 0.1"), meaning, "number", "click")
        meaning = f"Shown once the stage is done. {_NUMBERS}"
        self.explanation = add("Explanation", QPlainTextEdit(), meaning)

    def _make_shown(self, tabs: Mapping[str, str]) -> None:
        def add(caption: str, control: QWidget, meaning: str) -> Any:
            return self._add(self._shown, caption, control, meaning)

        self.plots = add("Plots", Ticks(), "With none ticked, the usual plots and every tab")
        self.tab = add("Tab", Choice({"": "None", **tabs}), "Under the ticked plots")
        self.usual = add("", QCheckBox("The usual controls"), "The settings panel and the verdict")
        self.controls = add("Controls", Ticks(), "Besides Step, Run, Back and Reset")
        self.hidden = add("Hide until done", Ticks(), "What would give the answer away")
        self.rivals = add("Other runs", Ticks(), "One that is not ticked only supplies numbers")
        for ticks, lines in (
            (self.plots, 6),
            (self.controls, 6),
            (self.hidden, 3),
            (self.rivals, 3),
        ):
            ticks.setFixedHeight(lines * (ticks.fontMetrics().height() + 1) + 10)
        meaning = "When the student comes from the stage before"
        self.carries_on = add("", QCheckBox("Keep the student's own run"), meaning)
        self.sample = add("Sample program", QLineEdit(), "A button opens it in the debugger")

    def _changed(self, *_: object) -> None:
        if not self._is_filling:
            self._fold()
            self.edited.emit()

    def _fold(self) -> None:
        for control, kinds in self._kinds_of.items():
            self._words.setRowVisible(control, self.kind.currentData() in kinds)
        used = [at for at, edits in enumerate(self.choices) if any(e.text() for e in edits)]
        for place, each in enumerate(self._choice_rows):
            each.setVisible(place <= max(used, default=0) + 1)
        self._shown.setRowVisible(self.controls, not self.usual.isChecked())
        self._shown.setRowVisible(self.rivals, self.rivals.count() > 0)
        self.tab.setEnabled(bool(self.plots.chosen))

    def fill(self, stage: Stage) -> None:
        self._is_filling, question = True, stage.question or Question("", step=stage.step + 1)
        for name in ("title", "task", "until", "sample"):
            getattr(self, name).setText(getattr(stage, name))
        for name in ("prompt", "quantity", "up"):
            getattr(self, name).setText(getattr(question, name))
        self.text.setPlainText(stage.text)
        self.explanation.setPlainText(stage.explanation)
        self.kind.choose(_kind_of(stage))
        self.plot.choose(question.plot)
        self.step.setText("" if question.step is None else str(question.step))
        self.within.setText("" if question.within is None else exact_text(question.within))
        offered = [(c.text, c.right_if, c.reply) for c in question.choices]
        for edits, texts in zip(self.choices, offered + [("",) * 3] * MAX_CHOICES, strict=False):
            for edit, text in zip(edits, texts, strict=True):
                edit.setText(text)
        self.plots.offer(self._plots, stage.plots or ())
        self.tab.choose(stage.tab)
        self.usual.setChecked(stage.controls is None)
        self.controls.offer(self._controls, stage.controls or ())
        self.hidden.offer(dict(zip(get_args(Spoiler), _SPOILERS, strict=True)), stage.hide)
        self.carries_on.setChecked(stage.carries_on)
        self.list_rivals(stage)
        for edit in self.words.findChildren(QLineEdit):
            edit.setCursorPosition(0)
        self._is_filling = False

    def list_rivals(self, stage: Stage) -> None:
        names = {str(place): rival.name for place, rival in enumerate(stage.rivals)}
        self.rivals.offer(names, (key for key in names if stage.rivals[int(key)].shown))
        self._fold()

    def _question(self, kind: str, but_numbers: bool) -> Question:
        step, within = ("" if but_numbers else e.text().strip() for e in (self.step, self.within))
        written = ([edit.text() for edit in edits] for edits in self.choices)
        choices = tuple(experiment.Choice(*texts) for texts in written if any(texts))
        return Question(
            self.prompt.text(),
            "" if kind == "choice" else self.quantity.text().strip(),
            parse_count(step, "step") if step else None,
            choices if kind == "choice" else (),
            self.plot.currentData() if kind == "click" else "",
            self.up.text().strip() if kind == "click" else "",
            parse_number(within, "share") if within and kind != "choice" else None,
        )

    def read(self, stage: Stage, but_numbers: bool = False) -> Stage:
        """The stage with what the fields hold. Its set-up stays."""
        kind = self.kind.currentData()
        return replace(
            stage,
            title=self.title.text(),
            text=_as_typed(self.text),
            task=self.task.text() if kind == "task" else "",
            until=self.until.text().strip() if kind == "task" else "",
            question=None if kind in ("nothing", "task") else self._question(kind, but_numbers),
            explanation=_as_typed(self.explanation),
            sample=self.sample.text().strip(),
            rivals=tuple(
                replace(rival, shown=str(place) in self.rivals.chosen)
                for place, rival in enumerate(stage.rivals)
            ),
            carries_on=self.carries_on.isChecked(),
            controls=None if self.usual.isChecked() else self.controls.chosen,
            plots=self.plots.chosen or None,
            tab=self.tab.currentData(),
            hide=self.hidden.chosen,
        )
