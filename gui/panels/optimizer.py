"""The choice of update rule, and the way to one's own."""

from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QWidget

from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.optimizers.typed import TYPED
from descent_lab.engine.runs.plan import Plan
from descent_lab.gui.panels.form import Changes, Form
from descent_lab.gui.widgets.basic import Choice, button, column, row

_TITLES = {name: rule.title for name, rule in RULES.items()}


class OptimizerControl(QWidget):
    """The last of its choices opens the dialog in which a rule is typed."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form, self._cancelled = form, ""
        self.field = form.choice(
            "optimizer", "", "What turns a gradient into a step", _TITLES, read=self._read
        )
        self.field.control.setAccessibleName("Optimizer")
        self.edit = button("Edit the rule…", "Change its equations", self.ask, look="link")
        self.field.body.insertLayout(1, row(self.edit, None))
        self.setLayout(column(self.field))
        form.synced.connect(self._sync)

    def _read(self, key: str) -> Changes:
        if key != TYPED:
            return {"optimizer": key}
        self._form.release("optimizer")
        if self._form.controller.editor.settings.optimizer != TYPED:
            self.ask()
        return {}

    def ask(self) -> None:
        from descent_lab.gui.dialogs.rule import RuleDialog  # not needed at launch

        self._form.controller.commit_and_pause()
        dialog = RuleDialog(self._form.controller, self.window(), self._cancelled)
        dialog.rejected.connect(lambda: self._keep(dialog.text.document()))
        dialog.open()

    def _keep(self, text: QTextDocument) -> None:
        """Escape is easily pressed by mistake."""
        if text.isModified():
            self._cancelled = text.toPlainText()

    def _sync(self, plan: Plan) -> None:
        is_typed = plan.settings.optimizer == TYPED
        assert isinstance(self.field.control, Choice)
        self.field.control.offer(_TITLES | {TYPED: plan.rule.title if is_typed else "Your own…"})
        self.edit.setVisible(is_typed)
