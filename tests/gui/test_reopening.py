import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.session.experiment import Experiment, Lesson
from descent_lab.engine.settings.settings import Settings
from tests.gui.driver import by_hand, spin

# A real launch, which acts once its window is up.
PROGRAM = """
import os, sys
from PySide6.QtCore import QTimer
from descent_lab import main
from descent_lab.engine.session.experiment import Lesson
from descent_lab.gui.launch import start_qt

def act():
    (window,) = (each for each in application.topLevelWidgets() if each.inherits("QMainWindow"))
    controller = window.controller
    assert window.isVisible()
    {action}
    print("ready", controller.session.cursor, controller.session.settings.formula, flush=True)

application = start_qt()
QTimer.singleShot(0, act)
sys.exit(main.main(sys.argv[1:]))
"""


@pytest.fixture
def process():
    started = []

    def start(action, *words):
        command = [sys.executable, "-c", PROGRAM.format(action=action), *words]
        child = subprocess.Popen(
            command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True
        )
        started.append(child)
        child.said = child.stdout.readline().split()
        assert child.said[0] == "ready"
        return child

    yield start
    for child in started:
        child.kill()
        child.communicate()


@pytest.fixture
def working(process, home, qtbot):
    """A process with notes that are not saved, once it has kept a copy of them."""

    def start(notes, *words):
        child = process(f"controller.set_lesson(Lesson('', {notes!r}))", *words)

        def kept():
            folders = [state.parent for state in home.glob("windows/*/state.json")]
            return any(notes in c.read_text("utf-8") for f in folders for c in f.glob("*.descent"))

        qtbot.waitUntil(kept, timeout=30_000)
        return child

    return start


def crash(child):
    child.kill()
    child.wait()


def relaunch(launch, *answers, resume=True):
    app = launch()
    if answers:
        app.answering(*answers)
    app.window.reopener.start(resume)
    app.wait_until(lambda: not app.window.reopener.waiting)
    app.settle()
    assert not QApplication.activeModalWidget()
    return app


def test_work_is_offered_after_a_crash_but_not_while_its_window_lives(launch, working, tmp_path):
    save_experiment(path := tmp_path / "mine.descent", Experiment(Settings(formula="x^4")))
    child = working("an hour's work", path)
    assert not relaunch(launch).session.settings.formula
    crash(child)
    assert not relaunch(launch, "Cancel").session.settings.formula
    app = relaunch(launch, "Open", resume=False)
    assert app.session.lesson.summary == "an hour's work"
    assert app.window.windowTitle().startswith("mine.descent *")
    assert load_experiment(path).lesson.summary != "an hour's work"
    app.answering("Save")
    assert app.window.close()
    assert load_experiment(path).lesson.summary == "an hour's work"
    assert not relaunch(launch).window.document.edited


def test_each_crashed_window_is_offered(launch, working):
    for child in [working(notes) for notes in ("first work", "second work", "third work")]:
        crash(child)
    assert relaunch(launch, "Discard", "Open").session.lesson.summary == "second work"
    assert relaunch(launch, "Open").session.lesson.summary == "first work"
    assert not relaunch(launch).window.document.edited


def test_recovered_work_does_not_silently_replace_a_newer_file(launch, working, tmp_path):
    save_experiment(path := tmp_path / "mine.descent", Experiment(Settings(formula="x^4")))
    crash(working("older work", path))
    save_experiment(path, Experiment(Settings(formula="x^6 + 1")))
    app = relaunch(launch, "Open")
    app.answering("Cancel")
    app.menu("save")
    app.settle()
    assert load_experiment(path).settings.formula == "x^6 + 1"


def test_a_copy_is_offered_even_if_what_describes_it_is_damaged(launch, working, home):
    crash(working("only copy"))
    next(home.glob("windows/*/state.json")).write_text("[1")
    assert relaunch(launch, "Open").session.lesson.summary == "only copy"


def test_logging_out_keeps_the_very_latest(launch, process):
    action = "controller.set_lesson(Lesson('', 'last words')); window.autosave._logging_out()"
    crash(process(action))
    assert relaunch(launch, "Open").session.lesson.summary == "last words"


def test_only_a_launch_with_no_arguments_reopens(process):
    action = "controller.transport.go_to(3); QTimer.singleShot(0, window.close)"
    assert process(action, "--lesson", "parabola").wait(60) == 0
    assert process("pass", "--formula", "z^8").said == ["ready", "0", "z^8"]
    assert process("pass").said[1] == "3"


def test_a_far_step_on_the_command_line_shows_its_window_first(process, tmp_path):
    endless = Settings(formula="x^2+y^4", start=(1.0, 1.0), rate=1e-9, steps=10**9, stop=())
    save_experiment(path := tmp_path / "far.descent", Experiment(endless, step=10**9))
    child = process("QTimer.singleShot(0, window.close)", path)
    assert int(child.said[1]) < 10**8
    assert child.wait(60) == 0


def test_a_lesson_comes_back_as_it_was_left_time_after_time(app, launch, home):
    app.type("rate", "2e-6")
    app.press("step", 3)
    app.tab(app.tabs.history)
    app.controller.set_view(plots=(("rate", True),), chord=(1.0, 2.0))
    view = app.session.view
    for _ in range(3):
        assert app.window.close()
        app = relaunch(launch)
        assert app.theta == pytest.approx(by_hand([2e-6] * 3), rel=1e-12)
        assert app.session.view == view
        assert app.tabs.history.isVisible()
        assert not app.window.lesson.isVisible()
    assert len(list(home.glob("windows/*/*.descent"))) == 1


def test_discarded_work_does_not_come_back(app, launch, tmp_path):
    app.through_file_dialog("save as", tmp_path / "mine")
    app.controller.set_lesson(Lesson("", "a mistake"))
    spin(1200)
    app.answering("Discard")
    assert app.window.close()
    again = relaunch(launch)
    assert again.window.document.name == "mine.descent"
    assert again.session.lesson.summary != "a mistake"


def test_data_that_changed_meanwhile_is_read_again(app, launch, tmp_path):
    (path := tmp_path / "d.csv").write_text("x,y\n1,2\n2,4\n3,7\n")
    app.window.opener.open_file(path)
    app.settle()
    assert app.window.close()
    path.write_text("x,y\n1,2\n2,4\n3,7\n4,9\n")
    assert len(relaunch(launch).session.settings.table) == 4


def test_two_files_come_back_together(app, launch, tmp_path):
    (x := tmp_path / "x.txt").write_text("1\n2\n3\n")
    (y := tmp_path / "y.txt").write_text("2\n4\n7\n")
    app.window.opener.open_file(x, y)
    app.click(app.dialog().buttons.buttons()[0])
    app.settle()
    assert app.window.close()
    again = relaunch(launch)
    assert again.window.document.name == "x.txt + y.txt"
    assert again.controller.snapshot.fit.data.y.tolist() == [2, 4, 7]


def test_a_file_that_has_gone_leaves_the_first_lesson(app, launch, tmp_path):
    app.lesson("bowl")
    app.through_file_dialog("save as", tmp_path / "mine")
    assert app.window.close()
    (tmp_path / "mine.descent").unlink()
    assert relaunch(launch).window.document.origin.lesson == "houses"


def test_a_large_table_is_reopened_after_the_window_is_up(app, launch, tmp_path):
    (path := tmp_path / "d.csv").write_text("x,y\n" + "1.5,2.5\n3.5,4\n" * 50_000, "utf-8")
    app.window.opener.open_file(path)
    app.settle()
    assert app.window.close()
    hasty = launch()
    hasty.window.reopener.start(True)
    assert len(hasty.session.settings.table) < 100
    assert hasty.window.close()
    assert len(relaunch(launch).session.settings.table) == 100_000


def test_the_user_is_told_once_if_no_copy_can_be_kept(launch, home):
    home.mkdir(parents=True)
    (home / "windows").write_text("in the way")  # before a window can make the folder
    app = launch()
    app.controller.set_lesson(Lesson("", "work"))
    assert "No recovery copy" in app.dismiss()
    app.controller.set_lesson(Lesson("", "more work"))
    spin(1200)
    assert not QApplication.activeModalWidget()
