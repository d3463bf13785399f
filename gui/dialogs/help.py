"""The list of shortcuts, and About."""

from collections.abc import Iterable
from html import escape

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMessageBox, QTextBrowser, QWidget

from descent_lab.engine.base.version import VERSION
from descent_lab.gui.dialogs.dialog import Dialog, message_box
from descent_lab.gui.widgets.basic import explain


class ShortcutsDialog(Dialog):
    """Every command that has a key."""

    def __init__(self, actions: Iterable[QAction], parent: QWidget) -> None:
        super().__init__("Keyboard shortcuts", parent, asks=False)
        native = QKeySequence.SequenceFormat.NativeText
        lines = [
            (
                action.text().replace("&", ""),
                " or ".join(keys.toString(native) for keys in action.shortcuts()),
            )
            for action in actions
            if action.shortcuts()
        ]
        lines.append(("Next control (Space and the arrows then work it)", "Tab"))
        self.text = QTextBrowser()
        explain(self.text, "Keyboard shortcuts")
        cells = (
            f"<tr><td><b>{escape(keys)}</b></td><td>{escape(name)}</td></tr>"
            for name, keys in lines
        )
        self.text.setHtml(f"<table cellpadding=2>{''.join(cells)}</table>")
        self.arrange(self.text, lines=(34, 42))


def show_about(parent: QWidget) -> None:
    text = (
        f"Descent Lab {VERSION}\n\nA classroom tool and step debugger for gradient descent.\n\n"
        "Built on Qt for Python, pyqtgraph and numpy."
    )
    box = message_box(parent, text, QMessageBox.Icon.NoIcon)
    box.setIconPixmap(parent.windowIcon().pixmap(64))
    box.open()
