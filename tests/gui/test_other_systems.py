"""What Windows, macOS and other keyboards need, as far as any system can show it."""

import subprocess
import sys

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMenu

from descent_lab import main
from descent_lab.gui.application import FileRequests
from descent_lab.gui.system import qt_hint

Key, Modifier = Qt.Key, Qt.KeyboardModifier


def test_no_menu_is_empty_before_it_is_shown(app):
    menus = [*app.window.menus.menus.values(), *app.window.menuBar().findChildren(QMenu)]
    assert [menu.title() for menu in menus if menu.title() and menu.isEmpty()] == []


def test_only_about_and_quit_move_to_the_application_menu(app):
    actions = app.window.menus.actions
    moved = {name for name in actions if actions[name].menuRole() != QAction.MenuRole.NoRole}
    assert moved == {"about", "quit"}


def test_speed_and_projector_mode_have_keys_on_every_keyboard(app):
    speed = app.window.toolbar.speed
    before = speed.currentIndex()
    app.key(Key.Key_Up, Modifier.ControlModifier)
    assert speed.currentIndex() == before + 1
    app.key(Key.Key_Down, Modifier.ControlModifier)
    assert speed.currentIndex() == before
    app.key(Key.Key_F, Modifier.ControlModifier | Modifier.ShiftModifier)
    assert app.window.appearance.projector


def test_a_file_from_the_finder_opens_after_what_was_being_reopened(app, tmp_path):
    path = tmp_path / "größe.descent"
    main.main(["run", "--lesson", "bowl", "--steps", "3", "--save", str(path)])
    FileRequests(app.window)
    QApplication.sendEvent(QApplication.instance(), QFileOpenEvent(str(path)))
    app.window.reopener.waiting = lambda: None
    QTimer.singleShot(200, lambda: setattr(app.window.reopener, "waiting", None))
    app.wait_until(lambda: app.window.document.origin.path == path)
    assert app.window.reopener.waiting is None


def test_with_no_console_a_refusal_is_shown_in_a_box(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)
    shown = []

    def read():
        if box := QApplication.activeModalWidget():
            shown.append(box.text())
            box.accept()

    timer = QTimer(interval=10)
    timer.timeout.connect(read)
    timer.start()
    assert main.window([str(tmp_path / "gone.descent")]) == 2
    timer.stop()
    assert len(shown) == 1 and "gone.descent" in shown[0]


@pytest.mark.parametrize(
    ("system", "words"), [("win32", "Visual C++"), ("darwin", "macOS 13"), ("linux", "apt")]
)
def test_the_advice_when_qt_cannot_start_is_for_the_system(system, words):
    assert words in qt_hint(system)
    assert ("sudo" in qt_hint(system)) == (system == "linux")


PRELOADING = """
import os, sys, threading
from descent_lab import main

def on_import(event, arguments):
    if event == "import" and arguments[0].startswith("pyqtgraph"):
        from PySide6.QtWidgets import QApplication

        shown = any(each.isVisible() for each in QApplication.topLevelWidgets())
        print(shown, threading.current_thread() is threading.main_thread(), flush=True)
        os._exit(0)

sys.addaudithook(on_import)
main.main([])
"""


def test_pyqtgraph_is_imported_after_the_window_shows_and_on_its_thread():
    """Two threads that make PySide's classes at once crash it."""
    done = subprocess.run(
        [sys.executable, "-c", PRELOADING], capture_output=True, text=True, timeout=60
    )
    assert done.stdout.strip() == "True True"
