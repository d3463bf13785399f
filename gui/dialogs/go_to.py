"""Asks for a step."""

from PySide6.QtWidgets import QLineEdit, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import parse_count
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.widgets.basic import Label, explain


class GoToDialog(Dialog):
    """Moves the cursor to the step that is typed."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__("Go to step", parent)
        self._controller = controller
        self.step = QLineEdit()
        explain(self.step, "Step")
        self.arrange(Label(f"Step, from 0 to {controller.snapshot.end:,}:"), self.step)

    def apply(self) -> None:
        step, end = parse_count(self.step.text(), "step"), self._controller.snapshot.end
        if not 0 <= step <= end:
            raise InputError(f"The step must be from 0 to {end:,}.")
        self._controller.transport.go_to(step)
