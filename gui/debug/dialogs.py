"""For when the debugger needs telling: which loop and variables, and which Python."""

import ast
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import exact_text
from descent_lab.engine.checking.programs.debugger import parse_time_limit
from descent_lab.engine.checking.programs.running.interpreters import choose_python
from descent_lab.engine.checking.programs.source import Script, is_stored
from descent_lab.gui.debug.control import ProgramControl
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.preferences import Preferences
from descent_lab.gui.widgets.basic import MUTED, Choice, Label, button, explain, row


def _assigned_in(loop: ast.AST) -> list[str]:
    """An array stands for its items."""
    names = []
    for node in sorted(filter(is_stored, ast.walk(loop)), key=lambda n: getattr(n, "lineno", 0)):
        while isinstance(node, ast.Subscript) and not isinstance(
            getattr(node.slice, "value", 0), str
        ):
            node = node.value
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            names.append(ast.unparse(node))
    return [*dict.fromkeys(names)]


class LoopDialog(Dialog):
    """Runs the program again, with the loop and the parameters named."""

    def __init__(self, control: ProgramControl, program: Script, parent: QWidget) -> None:
        super().__init__("Pick the loop and variables", parent)
        self._control, self._program = control, program
        titles = {
            str(number): f"{program.where(loop.lineno).capitalize()}:  "
            + program.lines[loop.lineno - 1].strip()[:70]
            for number, loop in enumerate(program.loops)
        }
        self.loop = Choice({"": "Find it for me"} | titles)
        self.names, self.others = QListWidget(), QLineEdit()
        self.others.setPlaceholderText("Any others, such as model.w, model.b")
        explain(self.loop, "Loop")
        explain(self.names, "Parameters")
        explain(self.others, "Other parameters")
        self.loop.currentIndexChanged.connect(lambda: self._list_names(()))
        number, names = control.choice or (0, ())
        self.loop.choose(str(number))
        self._list_names(names)
        self.arrange(
            Label("The loop that takes one step in each pass"),
            self.loop,
            Label("The parameters that it moves. With none ticked, they are looked for."),
            self.names,
            self.others,
            grow=self.names,
            lines=(28, 22),
        )

    def _list_names(self, ticked: tuple[str, ...]) -> None:
        number = self.loop.currentData()
        listed = _assigned_in(self._program.loops[int(number)]) if number else []
        self.names.clear()
        for name in listed:
            state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(name, self.names).setCheckState(state)
        self.others.setText(", ".join(name for name in ticked if name not in listed))
        self.others.setEnabled(bool(number))

    def apply(self) -> None:
        if not (listing := self._control.listing) or listing.program.text != self._program.text:
            raise InputError("The program has changed since this was opened. Open it again.")
        items = map(self.names.item, range(self.names.count()))
        names = [each.text() for each in items if each.checkState() == Qt.CheckState.Checked]
        names += self.others.text().replace(",", " ").split()
        number = self.loop.currentData()
        self._control.choice = (int(number), tuple(names)) if number else None
        self._control.run()


class PythonDialog(Dialog):
    """A program that has been run before is run again."""

    def __init__(self, control: ProgramControl, preferences: Preferences, parent: QWidget) -> None:
        super().__init__("Choose Python", parent)
        self._control, self._preferences = control, preferences
        self.python, self.limit = QLineEdit(control.python), QLineEdit(exact_text(control.limit))
        self.python.setPlaceholderText("The first found that has the program's imports")
        explain(self.python, "Python")
        explain(self.limit, "Time limit")
        used = f"It last ran with {r.python}. " if (r := control.trial.result) else ""
        self.arrange(
            Label("The Python that you run it with"),
            row(self.python, button("Browse…", "", self._browse), grow=self.python, gap=8),
            Label(f"{used}To find yours, print sys.executable there.", MUTED, kind="note"),
            Label("Seconds after which a loop is stopped"),
            self.limit,
            None,
            lines=(30, 14),
        )

    def _browse(self) -> None:
        # An environment's Python is a link, and what it leads to lacks its packages.
        as_it_is = QFileDialog.Option.DontResolveSymlinks
        start = self.python.text() or str(Path.home())
        if name := QFileDialog.getOpenFileName(self, "Choose Python", start, options=as_it_is)[0]:
            self.python.setText(name)

    def apply(self) -> None:
        control, typed = self._control, self.python.text().strip().strip("\"'")
        limit = parse_time_limit(self.limit.text())
        if typed and control.listing:
            typed = choose_python(control.listing.program, typed)
        control.python, control.limit = typed, limit
        self._preferences.set("python", typed)
        if control.trial.phase != "asking":
            control.run()
