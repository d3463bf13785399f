"""Where an update rule is typed."""

from collections.abc import Iterable
from contextlib import suppress

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QBoxLayout, QMenu, QPlainTextEdit, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.optimizers.rules import RULES, Rule
from descent_lab.engine.optimizers.typed import EXAMPLES, TYPED, copy_of
from descent_lab.engine.runs.stepper import check_fits
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.theme import CODE, current_theme
from descent_lab.gui.widgets.basic import WARNING, Label, explain, menu_button, note

_GUIDE = (
    "The lines run in order, for each parameter. You are given theta, its gradient g, the rate, "
    "and t, which counts the steps from 1. A name that is used before it is set starts at 0 and "
    "is remembered. A line such as beta = 0.9 makes a slider."
)
_PAUSE = 350  # milliseconds, so that a line is not faulted while it is being typed


def _summary(rule: Rule) -> str:
    kinds: dict[str, Iterable[str]] = {"Remembered": rule.parsed.state[1:], "Sliders": rule.hyper}
    return " ".join(f"{kind}: {', '.join(names)}." for kind, names in kinds.items() if names)


class RuleDialog(Dialog):
    """The plots behind it preview the rule as it is typed. Nothing changes until OK."""

    def __init__(self, controller: Controller, parent: QWidget, cancelled: str = "") -> None:
        super().__init__("Your own update rule", parent)
        self._controller, settings = controller, controller.editor.settings
        self.text = QPlainTextEdit(
            settings.rule_as_typed or copy_of(settings.rule, settings.hyperparameters)
        )
        self.text.setTabChangesFocus(True)
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        explain(self.text, "The rule")
        # The text at fault, with a caret below it.
        self.summary, self.pointer = note(), Label(role=WARNING, hides=True)
        self.pointer.setWordWrap(False)
        for widget in (self.text, self.pointer):
            widget.setFont(current_theme().code_font(CODE))
        self.copies = QMenu(self)
        for name, rule in RULES.items():
            own = settings.hyper if name == settings.optimizer else ()
            values = {key: hyper.default for key, hyper in rule.hyper.items()} | dict(own)
            self._offer(rule.title, copy_of(rule, values))
        self.copies.addSeparator()
        for title, text in EXAMPLES.items():
            self._offer(title, f"# {title}\n{text}")
        if cancelled:
            self.copies.addSeparator()
            self._offer("What was last cancelled", cancelled)
        copies = menu_button("Start from ▾", "Replace the text. Undo brings it back.", self.copies)
        self.arrange(Label(_GUIDE), self.text, self.summary, grow=self.text, beside=copies)
        layout = self.layout()
        assert isinstance(layout, QBoxLayout)
        layout.insertWidget(layout.indexOf(self.message) + 1, self.pointer)
        unit = self.fontMetrics().height()
        self.resize(min(33 * unit, parent.width()), min(24 * unit, parent.height()))
        # In a corner, so that the preview can be seen.
        self.move(parent.mapToGlobal(QPoint(0, max(parent.height() - self.height() - 2 * unit, 0))))
        self._pause = QTimer(self, interval=_PAUSE, singleShot=True)
        self._pause.timeout.connect(self._try)
        self.text.textChanged.connect(self._pause.start)
        self.finished.connect(self._pause.stop)
        self.rejected.connect(controller.editor.preview)
        self._try()

    def _offer(self, title: str, text: str) -> None:
        def replace() -> None:
            self.text.selectAll()
            self.text.insertPlainText(text)  # unlike setPlainText, this can be undone
            self.text.document().setModified(False)
            self.text.setFocus()
            self._try()

        self.copies.addAction(title, replace)

    def _changes(self) -> dict[str, object]:
        return {"optimizer": TYPED, "typed_rule": self.text.toPlainText(), "hyper": ()}

    def _check(self) -> None:
        """Raises InputError, having shown it."""
        plan = self._controller.snapshot.plan
        try:
            settings = self._controller.editor.settings.but(**self._changes())
            check_fits(settings, plan.problem, plan.batches)
        except InputError as error:
            self._say("", *str(error).partition("\n")[::2])
            raise
        self._say(_summary(settings.rule))

    def _say(self, summary: str, message: str = "", pointer: str = "") -> None:
        self.summary.say(summary)
        self.message.say(message)
        self.pointer.say(pointer)

    def _try(self) -> None:
        changes = {}
        with suppress(InputError):
            self._check()
            changes = self._changes()
        self._controller.editor.preview(**changes)

    def apply(self) -> None:
        self._check()
        self._controller.editor.slide(**self._changes())
