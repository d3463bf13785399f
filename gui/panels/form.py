"""Controls bound to settings. What is invalid is flagged where it stands, and stays as typed."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.parsing import parse_setting
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.theme import TICK, current_theme
from descent_lab.gui.widgets.basic import (
    WARNING,
    Choice,
    Label,
    OneLine,
    check_box,
    column,
    explain,
    note,
    row,
)
from descent_lab.gui.widgets.number_edit import NumberEdit
from descent_lab.gui.wording import in_the_window

Changes = dict[str, Any]
Read = Callable[[Any], Changes]
_LONGEST_BESIDE = 14  # characters in a choice that still has its caption beside it


class Field(QWidget):
    """A caption, a control, and room for a message."""

    def __init__(
        self, caption: str, meaning: str, control: QWidget, read: Read, shown: Callable[[Plan], Any]
    ) -> None:
        super().__init__()
        self.control, self.read, self.shown = control, read, shown
        self.caption = OneLine(caption) if isinstance(control, NumberEdit) else Label(caption)
        self.caption.setWordWrap(False)
        self.caption.setBuddy(control)
        self.message = note(WARNING)
        # The text at fault, with a caret below it.
        self.pointer = Label(role=WARNING, hides=True)
        self.pointer.setWordWrap(False)
        self.held = False  # it shows something other than the setting in force
        explain(control, caption or getattr(control, "text", str)(), meaning)
        self.caption.setToolTip(control.toolTip())
        if not caption:
            self.line = row(control, grow=control)
        elif isinstance(control, NumberEdit):
            self.line = row(self.caption, control, grow=self.caption, gap=6)
        elif isinstance(control, Choice) and control.longest > _LONGEST_BESIDE:
            self.line = column(self.caption, control)
        else:
            self.caption.setMinimumWidth(0)
            self.caption.set_kind("caption")
            self.line = row(self.caption, control, grow=control, gap=10)
        self.body = column(self.line, self.message, self.pointer, gap=2)
        self.setLayout(self.body)

    def flag(self, message: str) -> None:
        first, _, rest = in_the_window(message).partition("\n")
        self.message.say(first)
        if rest:
            self.pointer.setFont(current_theme().code_font(TICK))
        self.pointer.say(rest)
        if bool(first) != bool(self.control.property("flagged")):
            self.control.setProperty("flagged", bool(first))
            self.control.style().polish(self.control)

    def value(self) -> Any:
        control = self.control
        if isinstance(control, QCheckBox):
            return control.isChecked()
        return control.currentData() if isinstance(control, QComboBox) else control.property("text")

    def display(self, value: Any) -> None:
        control = self.control
        if isinstance(control, QCheckBox):
            control.setChecked(value)
        elif isinstance(control, Choice):
            control.choose(value)
        elif (
            isinstance(control, QLineEdit) and not control.isModified() and control.text() != value
        ):
            control.setText(value)
            control.setCursorPosition(0)


class Form(QObject):
    """Makes fields, sends what is entered in them, and shows the settings in force."""

    synced = Signal(object)  # with the plan now in force
    entered = Signal()  # a value was accepted with Enter

    def __init__(self, controller: Controller, parent: QObject) -> None:
        super().__init__(parent)
        self.controller = controller
        self.fields: dict[str, Field] = {}
        # Readable entries that were refused. They are tried again with the next change, since
        # some only make sense together: ln(x), and a start above 0.
        self._waiting: dict[str, Changes] = {}
        controller.opened.connect(self._forget)
        controller.changed.connect(self.sync)
        controller.about_to_move.connect(self.commit)

    def text(
        self,
        name: str,
        caption: str,
        meaning: str,
        shown: Callable[[Plan], str],
        read: Read | None = None,
        wide: bool = False,
    ) -> Field:
        """For one number or, if `wide`, for any text."""
        edit = QLineEdit() if wide else NumberEdit()
        edit.editingFinished.connect(lambda: self._finished(name))
        edit.returnPressed.connect(lambda: self._returned(name))
        read = read or (lambda text: {name: parse_setting(name, text)})
        return self._add(name, Field(caption, meaning, edit, read, shown))

    def choice(
        self,
        name: str,
        caption: str,
        meaning: str,
        titles: Mapping[str, str],
        shown: Callable[[Plan], str] | None = None,
        read: Read | None = None,
    ) -> Field:
        box = Choice(titles)
        box.activated.connect(lambda: self.submit(name))
        shown = shown or (lambda plan: str(getattr(plan.settings, name)))
        return self._add(
            name, Field(caption, meaning, box, read or (lambda key: {name: key}), shown)
        )

    def tick(
        self,
        name: str,
        title: str,
        meaning: str,
        shown: Callable[[Plan], bool] | None = None,
        read: Read | None = None,
    ) -> Field:
        box = check_box(title)
        box.clicked.connect(lambda: self._ticked(name))
        shown = shown or (lambda plan: bool(getattr(plan.settings, name)))
        return self._add(name, Field("", meaning, box, read or (lambda on: {name: on}), shown))

    def _add(self, name: str, field: Field) -> Field:
        self.fields[name] = field
        return field

    def _ticked(self, name: str) -> None:
        field = self.fields[name]
        is_on = field.value()
        self.commit()  # which shows the setting in force again, and may hide the box
        if not field.isHidden():
            field.display(is_on)
            self.submit(name)

    def _returned(self, name: str) -> None:
        self._finished(name)
        if not self.fields[name].held:
            self.entered.emit()

    def _finished(self, name: str) -> None:
        edit = self.fields[name].control
        if isinstance(edit, QLineEdit) and edit.isModified():
            edit.setModified(False)
            self.submit(name)

    def commit(self) -> None:
        """Buttons take no focus, so a field never hears that typing is over."""
        for name in list(self.fields):
            self._finished(name)

    def submit(self, name: str) -> None:
        field = self.fields[name]
        self._waiting.pop(name, None)
        try:
            changes = field.read(field.value())
        except InputError as error:
            field.held = True
            field.flag(str(error))
            return
        if changes:
            self._try({**self._waiting, name: changes}, name)
        else:
            self.sync()

    def release(self, *names: str) -> None:
        """Another control has set these, so what was typed in them no longer counts."""
        for name in names:
            self._waiting.pop(name, None)
            self.fields[name].held = False
            self.fields[name].flag("")

    def _try(self, entries: dict[str, Changes], latest: str) -> None:
        def failed(error: InputError) -> None:
            self._waiting |= entries
            for name in entries:
                self.fields[name].held = True
                self.fields[name].flag(messages[name])
            if len(entries) > 1:
                self._try({latest: entries[latest]}, latest)
            else:
                self.fields[latest].flag(self.controller.snapshot.symbols.rename(str(error)))

        messages = {
            name: f"{self.fields[name].message.text()}\n{self.fields[name].pointer.text()}"
            for name in entries
        }
        self.release(*entries)
        self.controller.editor.change(
            failed, **{k: v for each in entries.values() for k, v in each.items()}
        )

    def _forget(self) -> None:
        self.release(*self.fields)
        for field in self.fields.values():
            if isinstance(field.control, QLineEdit):
                field.control.setModified(False)

    def sync(self) -> None:
        plan = self.controller.snapshot.plan
        self.synced.emit(plan)
        if plan is not self.controller.snapshot.plan:  # hiding a field applied what was typed in it
            self.sync()
            return
        for name, field in self.fields.items():
            if field.isHidden():
                self.release(name)
            elif not field.held:
                field.display(field.shown(plan))
