"""Turns the commands into actions and menus, and keeps them up to date."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from descent_lab.engine.files.lessons import course, lesson_number, load_lesson
from descent_lab.gui.appearance import SYSTEM
from descent_lab.gui.commands import Command
from descent_lab.gui.files.opener import Opener
from descent_lab.gui.preferences import Preferences
from descent_lab.gui.theme import THEMES
from descent_lab.gui.widgets.basic import tip

# A dash is a separator, and a name with & is another menu.
_BAR = ("&File", "&Edit", "&Run", "&Compare", "&View", "&Lessons", "&Help")
_CONTENTS = {
    "&File": "&New, open, Open &recent, reread, debug, -, save, save as, save data, &Export, -, "
    "quit",
    "&New": "formula, empty, generate, paste",
    "&Export": "picture, animation, history, script",
    "&Edit": "undo, redo, -, copy, paste, -, columns, notes",
    "&Run": "run, step, into, back, end, -, rewind, reset, go to, breakpoints, -, faster, slower",
    "&Compare": "four, optimizers, rates, batches, -, pin, race, unpin, -, sweep, basins",
    "&View": "projector, &Theme, larger, smaller, normal, motion, -, panel, lesson, enlarge, "
    "restore, -, plain, hide best, hide answers, weight names",
    "&Theme": ", ".join(f"theme {name}" for name in (SYSTEM, *THEMES)),
    "&Lessons": "gallery, next stage, previous stage, -",
    "&Help": "shortcuts, about",
}
_ROLES = {"about": QAction.MenuRole.AboutRole, "quit": QAction.MenuRole.QuitRole}


def _describe(action: QAction, command: Command) -> None:
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setText(command.label)
    action.setToolTip(
        tip(f"{command.meaning} ({keys})" if command.meaning and keys else command.meaning)
    )


class Menus(QObject):
    """The menu bar, and an action for each command."""

    def __init__(
        self,
        window: QMainWindow,
        commands: Mapping[str, Command],
        new_menu: QMenu,
        opener: Opener,
        preferences: Preferences,
    ) -> None:
        super().__init__(window)
        self._window, self._usual, self._commands = window, commands, commands
        self._opener, self._preferences = opener, preferences
        self.actions = {name: self._action(name, command) for name, command in commands.items()}
        new_menu.setTitle("&New")
        self.menus = {"&New": new_menu}
        for title in _BAR:
            window.menuBar().addMenu(self._menu(title))
        self.menus["&Lessons"].aboutToShow.connect(self._list_lessons)
        self.menus["Open &recent"].aboutToShow.connect(self._list_recent)
        self._list_recent()  # macOS hides an empty menu, which is then never about to show

    def _action(self, name: str, command: Command) -> QAction:
        action = QAction(command.label, self._window, checkable=command.checked is not None)
        action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
        # Or macOS would go by the label, and take "Settings panel" for the preferences.
        action.setMenuRole(_ROLES.get(name, QAction.MenuRole.NoRole))
        _describe(action, command)
        action.triggered.connect(lambda: self._carry_out(self._commands[name]))
        self._window.addAction(action)  # so that the keys work with the menu bar hidden
        return action

    def use(self, commands: Mapping[str, Command] | None) -> None:
        """Gives every action another meaning or, with None, its usual one."""
        self._commands = commands or self._usual
        for name, command in self._commands.items():
            _describe(self.actions[name], command)
        self.update()

    def _carry_out(self, command: Command) -> None:
        command.act()
        self.update()

    def _menu(self, title: str) -> QMenu:
        if title not in self.menus:
            self.menus[title] = QMenu(title, self._window)
        menu = self.menus[title]
        menu.aboutToShow.connect(self.update)
        for name in filter(None, _CONTENTS.get(title, "").split(", ")):
            if name == "-":
                menu.addSeparator()
            elif "&" in name:
                menu.addMenu(self._menu(name))
            else:
                menu.addAction(self.actions[name])
        return menu

    def update(self) -> None:
        for name, command in self._commands.items():
            self.actions[name].setEnabled(command.enabled())
            if command.checked:
                self.actions[name].setChecked(command.checked())

    def _list_lessons(self) -> None:
        menu = self.menus["&Lessons"]
        if "Landscapes" in self.menus:
            return
        for part, names in course().items():
            self.menus[part] = menu.addMenu(part)
            for name in names:
                title, number = load_lesson(name).lesson.title, lesson_number(name)
                self.menus[part].addAction(
                    title if number is None else f"{number}. {title}",
                    partial(self._opener.open_lesson, name),
                )

    def _list_recent(self) -> None:
        menu = self.menus["Open &recent"]
        menu.clear()
        for path in self._preferences.recent_files:
            menu.addAction(
                f"{path.name}  ({path.parent.name})".replace("&", "&&"),
                partial(self._opener.open_file, path),
            )
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)
