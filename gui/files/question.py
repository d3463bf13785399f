"""A question with buttons for its answers."""

from collections.abc import Mapping

from PySide6.QtWidgets import QMessageBox, QWidget

from descent_lab.gui.dialogs.dialog import message_box

Answer = QMessageBox.StandardButton


def ask(parent: QWidget, question: str, answers: Mapping[Answer, str], default: Answer) -> Answer:
    """`answers` gives each button's text, or "" for the usual one."""
    box = message_box(parent, question, QMessageBox.Icon.Question)
    box.setStandardButtons(Answer.NoButton)
    for answer, text in answers.items():
        button = box.addButton(answer)
        if text:
            button.setText(text)
    box.setDefaultButton(default)
    return Answer(box.exec())
