"""When a student's program is run and ended, and what is said when it does not descend."""

import subprocess
import sys

import psutil
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QLabel

from descent_lab.engine.files.lessons import RESOURCES
from descent_lab.gui import launch as launching
from descent_lab.main import main
from tests.gui.driver import spin
from tests.gui.programs import BUGGY, line_fit

LEAVES_A_MARK = "import os\nopen('ran.txt', 'a').write(f'{os.getpid()}\\n')\n"
ENDLESS = f"{LEAVES_A_MARK}while True:\n    pass\n"


def runs(debugging):
    mark = debugging.folder / "ran.txt"
    return [*map(int, mark.read_text("utf-8").split())] if mark.exists() else []


def test_nothing_runs_until_it_is_allowed(debugging, app, launch):
    debugging.open(LEAVES_A_MARK + BUGGY)
    assert debugging.headline == "Run my_gd.py?"
    assert "your rights, as python would" in debugging.words
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Right):
        app.key(key)
    debugging.write(LEAVES_A_MARK + line_fit())
    app.wait_until(lambda: "    dw = np.mean(err * x)" in debugging.rows("code"))
    debugging.settle()
    assert not runs(debugging)

    debugging.ask("run")
    debugging.press("step", 2)
    debugging.control.try_rate(0.1)
    debugging.settle()
    assert len(runs(debugging)) == 1

    debugging.open(LEAVES_A_MARK + BUGGY, "other.py")
    assert debugging.headline == "Run other.py?"
    app.window.close()
    again = launch(resume=True)
    again.settle()
    assert again.window.programs.mode is None
    assert len(runs(debugging)) == 1


def test_every_way_in(debugging, app):
    def leave_by(name):
        app.settle()
        assert debugging.headline == f"Run {name}?"
        assert app.window.windowTitle().startswith(name)
        app.click(debugging.page.leave)
        assert not debugging.page.isVisible()

    for command in ("open", "debug"):
        app.through_file_dialog(command, debugging.write(BUGGY, f"{command}.py"))
        leave_by(f"{command}.py")

    files = QMimeData()
    paths = debugging.write("x,y\n1,2\n", "data.csv"), debugging.write(BUGGY, "dropped.py")
    files.setUrls([QUrl.fromLocalFile(path) for path in paths])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, files, *keys))
    leave_by("dropped.py")

    recent = app.window.menus.menus["Open &recent"]
    recent.aboutToShow.emit()
    recent.actions()[1].trigger()
    leave_by("debug.py")


def test_the_command_line_opens_a_program(tmp_path, monkeypatch, capsys):
    (path := tmp_path / "my_gd.py").write_text(BUGGY, "utf-8")
    opened = []
    monkeypatch.setattr(launching, "open_window", lambda *_, program: opened.append(program) or 0)
    assert (main([str(path)]), opened) == (0, [path])
    assert main([str(path), "--rate", "1"]) == 2
    assert "no other file or setting" in capsys.readouterr().err


def test_the_launch_does_not_import_the_debugger():
    text = "import sys, descent_lab.gui.window; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", text], capture_output=True, text=True).stdout
    assert "descent_lab.gui.window" in loaded
    assert "pygments" not in loaded
    assert "checking.programs" not in loaded


def test_a_lesson_opens_a_copy_of_its_sample(debugging, app):
    app.window.opener.open_lesson("debugging")
    app.controller.guide.enter(len(app.session.lesson.stages) - 1)
    app.settle()
    app.click(app.window.lesson.sample)
    app.settle()
    copy = app.window.programs.path
    assert RESOURCES not in copy.parents
    debugging.ask("run")
    debugging.ask("line")
    assert "x is missing" in debugging.words
    app.click(debugging.page.leave)

    copy.write_text("# mine\n")
    app.click(app.window.lesson.sample)
    app.settle()
    assert (copy.read_text("utf-8"), app.window.programs.path.name) == ("# mine\n", "fit_2.py")
    app.window.lesson.sample_asked.emit("../../main")
    assert "no sample program" in app.dismiss()


@pytest.mark.parametrize("how", ["cancel", "leave", "close", "lesson"])
def test_the_process_is_ended(debugging, app, how):
    debugging.open(ENDLESS)
    debugging.ask("run", wait=False)
    app.wait_until(lambda: runs(debugging))
    assert debugging.headline == "Running my_gd.py…"
    {
        "cancel": lambda: debugging.ask("cancel"),
        "leave": lambda: app.click(debugging.page.leave),
        "close": app.window.close,
        "lesson": lambda: app.window.opener.open_lesson("bowl"),
    }[how]()
    app.wait_until(lambda: not psutil.pid_exists(runs(debugging)[0]), 10)
    assert debugging.page.isVisible() == (how == "cancel")


def test_the_experiment_waits_unchanged(debugging, app):
    app.press("step", 3)
    app.menu("pin")
    before = app.window.document.experiment()
    debugging.run(BUGGY)
    debugging.press("step", 2)
    assert not any(app.window.menus.actions[name].isEnabled() for name in ("save", "pin", "undo"))
    app.click(debugging.page.leave)
    assert app.window.document.experiment() == before
    assert app.window.toolbar.buttons["into"].text() == "Step into"
    app.press("step")
    assert app.session.cursor == 1


def test_saving_runs_it_again(debugging, app):
    path = debugging.run(BUGGY)
    for text, verdict in ((line_fit(), "correct"), (BUGGY, "mistake"), ("1 / 0\n", "error")):
        if verdict == "error":
            path.write_text(text, "utf-8")
        else:
            debugging.write(text, "saving.tmp").replace(path)
        app.wait_until(lambda v=verdict: getattr(debugging.control.trial.result, "verdict", 0) == v)
        debugging.settle()
    result = debugging.control.trial.result
    debugging.write("not the program", "beside.txt")
    spin(400)
    assert debugging.control.trial.result is result


def test_a_save_that_cannot_be_read_does_not_run_the_old_text(debugging, app):
    path = debugging.run(LEAVES_A_MARK + BUGGY)
    path.write_bytes(b"name = '\xe9'\n")
    app.wait_until(lambda: debugging.headline == "It could not be run")
    debugging.ask("again")
    assert "UTF-8" in debugging.words
    assert len(runs(debugging)) == 1


def test_an_error_is_shown_at_its_line_with_its_shapes_and_output(debugging):
    debugging.run(
        "import numpy as np\nprint('so far')\nX, w = np.ones((5, 2)), np.ones(3)\nX @ w\n"
    )
    assert "ValueError" in debugging.headline
    assert "X has shape (5, 2)" in debugging.rows("note")[0]
    assert debugging.tab("Output").toPlainText() == "so far"
    assert not debugging.page.toolbar.buttons["run"].isEnabled()


def test_their_text_stays_text(debugging, app):
    debugging.run("print('<b>hi</b>')\nraise ValueError('<h1>big</h1>')\n", "a&b.py")
    assert "<h1>big</h1>" in debugging.words
    assert debugging.tab("Output").toPlainText() == "<b>hi</b>"
    labels = debugging.page.findChildren(QLabel)
    assert {each.textFormat() for each in labels} == {Qt.TextFormat.PlainText}


def test_a_missing_module_leads_to_choosing_python(debugging, app):
    debugging.run("import a_module_that_is_not_installed\n")
    assert debugging.headline == "A module is missing"
    debugging.ask("python")
    dialog = app.dialog()
    app.type(dialog.python, str(debugging.folder / "none"))
    assert "There is no Python at" in dialog.message.text()
    debugging.write("while True:\n    pass\n")
    app.type(dialog.limit, "0.3", enter=False)
    app.type(dialog.python, sys.executable)
    app.wait_until(lambda: debugging.headline == "It did not finish")
    assert "0.3 s" in debugging.words


def test_a_crash_is_reported(debugging):
    debugging.run("import os\nos._exit(7)\n")
    assert "status 7" in debugging.words


def test_the_loop_and_its_variables_can_be_picked(debugging, app):
    debugging.run("for i in range(3):\n    pass\nw = 8.0\nfor i in range(9):\n    w = 8.0 - i\n")
    assert debugging.headline == "No gradient descent was found"
    debugging.ask("loop")
    dialog = app.dialog()
    app.choose(dialog.loop, "1")
    (name,) = dialog.names.findItems("w", Qt.MatchFlag.MatchExactly)
    name.setCheckState(Qt.CheckState.Checked)
    app.click_named(dialog, "OK")
    debugging.settle()
    debugging.press("step", 4)
    assert debugging.cells(0)[0] == "w = 5"


def test_a_file_that_cannot_be_read_leaves_the_window_as_it_was(debugging, app):
    debugging.open("{not json", "broken.ipynb")
    assert "not a notebook" in app.dismiss()
    assert app.window.workspace.isVisible()
