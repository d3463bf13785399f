import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
)
from pytest import approx

from descent_lab.engine.data.edits import set_cells
from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.atomic import write_bytes
from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.session.experiment import Experiment, Lesson, SavedPin, settings_for_data
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.dialogs.lesson_editor import LessonEditor
from descent_lab.gui.plots.fits.data import DataPlot
from tests.gui.driver import by_hand, spin

ENDLESS = Settings(formula="x^2 + y^4", start=(1.0, 1.0), rate=1e-9, steps=10**9, stop=())


def rate_in(path):
    return load_experiment(path).settings.rate


@pytest.fixture
def saved(app, tmp_path):
    app.through_file_dialog("save as", tmp_path / "work")
    app.regain_focus()
    return tmp_path / "work.descent"


def test_reopening_the_same_file_and_answering_save_shows_what_was_saved(app, saved):
    app.type("rate", "2e-6")
    app.answering("Save")
    app.window.opener.open_file(saved)
    app.settle()
    assert app.session.settings.rate == 2e-6
    assert not app.window.document.edited
    app.menu("save")
    app.settle()
    assert rate_in(saved) == 2e-6


def test_saving_on_the_way_to_a_lesson_neither_waits_for_an_export_nor_loses_it(app, saved):
    export, may_end = saved.with_name("history.csv"), threading.Event()

    def write(_):
        may_end.wait(20)
        write_bytes(export, b"whole")

    app.controller.jobs.write(export, "Saving", write)
    app.type("rate", "2e-6")
    app.answering("Save")
    app.window.opener.open_lesson("bowl")
    app.wait_until(lambda: app.session.settings.formula)
    was_written = export.exists()
    may_end.set()
    app.settle()
    assert (rate_in(saved), was_written, export.read_bytes()) == (2e-6, False, b"whole")


def test_a_second_window_asks_before_replacing_the_first_ones_save(app, saved, launch):
    other = launch()
    other.window.opener.open_file(saved)
    other.settle()
    other.menu("lesson")
    other.type("rate", "3e-6")
    for _ in range(3):  # its own saves are no reason to ask
        other.menu("save")
    other.settle()
    app.regain_focus()
    app.type("rate", "2e-6")
    app.answering("Cancel")
    app.menu("save")
    app.settle()
    assert (rate_in(saved), app.window.document.edited) == (3e-6, True)
    app.answering("Yes")
    app.menu("save")
    app.settle()
    assert rate_in(saved) == 2e-6
    other.answering("Save", saved.with_name("mine"))
    other.menu("save")
    other.settle()
    assert (rate_in(saved), rate_in(saved.with_name("mine.descent"))) == (2e-6, 3e-6)


@pytest.mark.parametrize(
    ("command", "suffix"),
    [("picture", ".png"), ("history", ".csv"), ("script", ".py"), ("save as", ".descent")],
)
def test_a_name_with_a_dot_gets_its_ending_and_that_name_is_asked_about(
    app, tmp_path, command, suffix
):
    app.press("step")
    typed, final = tmp_path / "rate 0.01", tmp_path / f"rate 0.01{suffix}"
    typed.write_text("another file")
    final.write_text("precious")
    app.answering(typed, "No", tmp_path / "rate 0.02")
    app.menu(command)
    app.settle()
    assert final.read_text("utf-8") == "precious"
    assert (tmp_path / f"rate 0.02{suffix}").stat().st_size > 100
    app.answering(typed, "Yes")
    app.menu(command)
    app.settle()
    assert final.stat().st_size > 100
    assert typed.read_text("utf-8") == "another file"


def test_save_includes_a_cell_that_is_still_being_typed(app, saved):
    grid = app.tab(app.tabs.data).table.grid
    grid.setFocus()
    grid.setCurrentIndex(grid.model().index(0, 2))
    app.key(Qt.Key.Key_F2)
    app.type(QApplication.focusWidget(), "123", enter=False)
    app.menu("save")
    app.settle()
    assert load_experiment(saved).settings.table.columns[1].values[0] == 123


def test_save_includes_an_edit_that_is_still_being_fitted(app, tmp_path):
    table = table_of("Long", {"x": range(250_000), "y": range(250_000)})
    save_experiment(path := tmp_path / "long.descent", Experiment(settings_for_data(table)))
    app.window.opener.open_file(path)
    app.settle()
    app.controller.editor.change(table=set_cells(app.session.settings.table, 0, {"y": -7}))
    assert "settings" in app.controller.jobs.running
    app.menu("save")
    app.settle()
    assert load_experiment(path).settings.table.columns[1].values[0] == -7


def test_an_earlier_write_cannot_overtake_a_later_one(app, tmp_path):
    path, go_on = tmp_path / "file", threading.Event()
    app.controller.jobs.write(path, "", lambda _: (go_on.wait(), write_bytes(path, b"old")))
    app.controller.jobs.write(tmp_path / "x/../file", "", lambda _: write_bytes(path, b"new"))
    spin(50)
    go_on.set()
    app.controller.jobs.wait_for("write")
    assert path.read_bytes() == b"new"


def test_the_window_stays_to_say_that_a_last_export_failed(app, tmp_path):
    path = tmp_path / "gone" / "file"
    app.controller.jobs.write(path, "", lambda _: write_bytes(path, b""))
    assert not app.window.close()
    assert "no such folder" in app.dismiss()


def test_a_typed_formula_is_asked_about_before_it_is_replaced(app):
    app.lesson("bowl")
    app.type("formula", "x^4 + (x - y)^2")
    app.answering("Cancel")
    app.lesson("houses")
    assert app.session.settings.formula == "x^4 + (x - y)^2"


def test_trying_settings_and_races_on_a_lesson_asks_nothing(app):
    app.type("rate", "2e-6")
    app.menu("optimizers")
    app.wait_until(lambda: len(app.session.pins) > 1)
    app.lesson("bowl")
    assert app.session.settings.formula
    app.press("step", 3)
    app.press("back")
    app.type("rate", "0.01")
    assert len(app.session.pins) == 1  # the branch that was left
    app.menu("optimizers")
    app.wait_until(lambda: len(app.session.pins) > 2)
    assert app.window.close()


def test_notes_are_work_even_with_no_data(app):
    app.menu("empty")
    app.controller.set_lesson(Lesson("Mine", "An hour's writing"))
    app.answering("Cancel")
    assert not app.window.close()


def test_a_far_step_opens_at_once_and_saving_meanwhile_keeps_the_steps(app, tmp_path):
    pin = SavedPin("far", ENDLESS.but(rate=2e-9), 8 * 10**8, 1)
    save_experiment(path := tmp_path / "far.descent", Experiment(ENDLESS, step=10**9, pins=(pin,)))

    def steps_after_saving():
        app.menu("save")
        app.controller.jobs.wait_for("write")
        again = load_experiment(path)
        return again.step, [each.step for each in again.pins]

    app.window.opener.open_file(path)
    bar = app.window.status.job_bar
    app.wait_until(lambda: app.session.settings.formula and bar.isVisible())
    assert "saved step" in bar.label.text()
    assert 0 < app.session.cursor < 10**9
    assert not app.window.document.edited
    assert steps_after_saving() == (10**9, [8 * 10**8])
    app.wait_until(lambda: "saved step" in bar.label.text())
    app.click(bar.cancel)
    app.settle()
    assert steps_after_saving() == (10**9, [8 * 10**8])
    app.controller.transport.go_to(5)
    assert steps_after_saving() == (5, [8 * 10**8])


def test_catching_up_arrives_at_the_saved_steps(app, tmp_path):
    houses = app.session.settings
    pin = SavedPin("slow", houses.but(rate=1e-7), 200_000, 1)
    save_experiment(path := tmp_path / "e.descent", Experiment(houses, step=20_000, pins=(pin,)))
    app.window.opener.open_file(path)
    app.settle()
    assert app.theta == pytest.approx(by_hand([1e-6] * 20_000), rel=1e-10)
    assert [each.step for each in app.session.pins] == [200_000]
    assert not app.window.document.edited


def test_an_experiment_reopens_at_the_same_step_without_the_data_file(app, launch, tmp_path):
    (data := tmp_path / "own.csv").write_text("x,y\n1,2\n2,5\n4,7\n")
    app.through_file_dialog("open", data)
    app.press("step", 2)
    app.press("pin")
    app.press("step", 3)
    app.type("rate", "0.05")
    app.press("step", 4)
    app.menu("breakpoints")
    app.type(app.tabs.breakpoints.entry, "loss < 0.3")
    app.menu("notes")
    editor = app.window.findChild(LessonEditor)
    app.click(editor.add)
    editor.form.text.setPlainText("<img src='x'> & more")
    editor.close()
    app.through_file_dialog("save", tmp_path / "homework")
    assert app.window.windowTitle().startswith("homework.descent –")
    data.unlink()
    other = launch()
    other.through_file_dialog("open", tmp_path / "homework.descent")
    assert (other.status, other.theta.tobytes()) == (app.status, app.theta.tobytes())
    assert other.drawn_line(DataPlot, "pin 0") == approx(app.drawn_line(DataPlot, "pin 0"))
    assert other.window.lesson.text.plain == "<img src='x'> & more"
    assert other.tabs.breakpoints.list.item(0).text() == "loss < 0.3"


def test_closing_with_unsaved_edits_asks_first(app, tmp_path):
    app.type("rate", "2e-6")
    app.press("pin")
    app.answering("Cancel")
    assert not app.window.close()
    app.answering("Save", tmp_path / "kept.descent")
    assert app.window.close()
    assert "2e-06" in (tmp_path / "kept.descent").read_text("utf-8")


def test_stepping_is_not_an_edit_but_a_pin_is(app):
    app.press("step")
    assert not app.window.document.edited
    app.press("pin")
    app.answering("Cancel")
    app.lesson("bowl")
    assert len(app.session.pins) == 1
    app.answering("Discard")
    app.lesson("bowl")
    assert app.session.settings.formula


def test_a_damaged_experiment_is_refused(app, tmp_path):
    (tmp_path / "bad.descent").write_text('{"descent_lab_format": 1, "settings": {')
    app.through_file_dialog("open", tmp_path / "bad.descent")
    assert "damaged" in app.dismiss()
