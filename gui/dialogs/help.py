"""The list of shortcuts, and About."""

from collections.abc import Iterable
from html import escape

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QPlainTextEdit, QTextBrowser, QWidget

from descent_lab.engine.base.version import VERSION
from descent_lab.engine.files.lessons import RESOURCES
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.theme import Theme
from descent_lab.gui.widgets.basic import Label, explain, row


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


def _notices() -> str:
    """A built app holds other people's code, and so has each licence in full."""
    built = RESOURCES / "ALL-NOTICES.txt"
    own = [RESOURCES / "NOTICES.txt", *sorted(RESOURCES.glob("fonts/LICENCE*"))]
    return "\n\n".join(file.read_text("utf-8") for file in ([built] if built.exists() else own))


class AboutDialog(Dialog):
    """The version, and the third-party notices."""

    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__("About Descent Lab", parent, asks=False)
        icon = Label()
        icon.setPixmap(parent.windowIcon().pixmap(48))
        self.heading = Label(
            f"Descent Lab {VERSION}\nA classroom tool and step debugger for gradient descent."
        )
        self.text = QPlainTextEdit(_notices(), readOnly=True)
        self.text.document().setDefaultFont(theme.code_font())
        explain(self.text, "Third-party notices")
        self.arrange(row(icon, self.heading, grow=self.heading, gap=12), self.text, lines=(46, 32))
