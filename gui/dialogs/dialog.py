"""What the dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.gui.theme import PADDING
from descent_lab.gui.widgets.basic import WARNING, Label, Part, column, row

Button = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    """`apply` is called on OK. If it raises InputError, the dialog says why and stays open."""

    def __init__(self, title: str, parent: QWidget, *, asks: bool = True) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.message = Label(role=WARNING, hides=True)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel if asks else Button.Close)
        self.buttons.accepted.connect(self._confirm)
        self.buttons.rejected.connect(self.reject)

    def arrange(
        self,
        *parts: Part,
        grow: Part = None,
        lines: tuple[int, int] | None = None,
        beside: Part = None,
    ) -> None:
        """`lines` is the size, in heights of a line of text. `beside` goes next to the buttons."""
        last = row(beside, self.buttons) if beside else self.buttons
        layout = column(*parts, self.message, last, margin=PADDING, grow=grow, gap=10)
        self.setLayout(layout)
        if lines:
            unit, room = self.fontMetrics().height(), self.screen().availableSize()
            self.resize(
                min(lines[0] * unit, room.width() - 40), min(lines[1] * unit, room.height() - 60)
            )

    def apply(self) -> None:
        """Most dialogs that only tell have nothing to do."""

    def _confirm(self) -> None:
        try:
            self.apply()
        except InputError as error:
            self.message.say(str(error).partition("\n")[0])
        else:
            self.accept()


def message_box(
    parent: QWidget | None, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning
) -> QMessageBox:
    box = QMessageBox(icon, "Descent Lab", text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
