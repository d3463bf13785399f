"""Ways in which an edit could be lost, most of them first found by the random walk."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLineEdit, QMessageBox
from pytest import approx

from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.session.experiment import Experiment, Lesson, Rival, Stage
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.dialogs.lesson_editor import LessonEditor
from descent_lab.gui.panels.sliding import ValueSlider
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from tests.gui.driver import LEFT, spin


def type_in_cell(app, view, row, column, text):
    view.setFocus()
    view.setCurrentIndex(view.model().index(row, column))
    app.key(Qt.Key.Key_F2)
    app.type(editor := view.findChild(QLineEdit), text, enter=False)
    return editor


@pytest.fixture
def slow_to_fit(app):
    x = np.arange(12_000.0)
    settings = Settings(table=table_of("many", {"x": x, "y": x % 7}), cost="mae", scale="auto")
    app.window.document.begin(Session(Experiment(settings)))
    return app


def test_a_name_that_is_being_typed_outlasts_a_change_and_a_step(app):
    app.menu("pin")
    editor = type_in_cell(app, app.tabs.runs.table, 1, 0, "mine")
    app.menu("plain")
    assert editor.text() == "mine"
    app.press("step")
    assert [pin.name for pin in app.session.pins] == ["mine"]


def test_a_cell_that_is_being_typed_in_is_kept_when_a_row_is_added(app):
    type_in_cell(app, app.tab(app.tabs.data).table.grid, 2, 2, "77")
    app.click(app.tabs.data.add)
    prices = app.session.settings.table.columns[1].values
    assert (len(prices), prices[2]) == (8, 77)


def test_a_deletion_that_is_being_fitted_outlasts_the_next(slow_to_fit):
    app, tab = slow_to_fit, slow_to_fit.tab(slow_to_fit.tabs.data)
    for row in (1, 3):
        tab.table.choose(row)
        app.click(tab.delete)
        assert "settings" in app.controller.jobs.running
    app.settle()
    assert app.session.settings.table.columns[0].values[:4].tolist() == [0, 2, 4, 5]


def test_a_point_that_is_being_fitted_outlasts_the_next(slow_to_fit):
    app, plot = slow_to_fit, slow_to_fit.plot(DataPlot)
    app.click(app.window.area.options.editing)
    for x in (3000, 9000):
        app.mouse_on(plot, (x, 2.5))
        assert "settings" in app.controller.jobs.running
    app.settle()
    assert app.session.settings.table.columns[0].values[12_000:] == approx([3000, 9000], abs=50)


def test_one_part_of_the_start_that_is_being_fitted_outlasts_the_other(slow_to_fit):
    for name, text in (("start0", "3"), ("start1", "4")):
        slow_to_fit.type(name, text)
    slow_to_fit.settle()
    assert slow_to_fit.session.settings.start == (3, 4)


def test_undo_takes_back_the_change_that_is_being_fitted_and_no_other(slow_to_fit):
    app = slow_to_fit
    app.type("l2", "1")
    app.settle()
    app.type("l2", "2")
    for name, l2 in (("undo", 1), ("redo", 2)):
        app.menu(name)
        app.settle()
        assert app.session.settings.l2 == l2


def test_a_field_goes_back_when_its_fit_is_cancelled(slow_to_fit):
    slow_to_fit.type("l2", "2")
    slow_to_fit.window.status.job_bar.cancel.click()
    slow_to_fit.settle()
    assert (slow_to_fit.field("l2").value(), slow_to_fit.session.settings.l2) == ("0", 0)


def test_what_undo_brings_back_during_a_drag_can_be_had_again(app):
    app.lesson("line")
    plot, before = app.plot(ContourPlot), app.session.settings
    app.mouse_on(plot, app.theta, (2, -1), release=False)
    app.menu("undo")
    QTest.mouseRelease(plot, LEFT, pos=plot.rect().center())
    assert app.session.settings != before
    app.menu("undo")
    assert app.session.settings == before


def test_text_typed_while_a_file_is_checked_stays(app, tmp_path):
    (tmp_path / "out.txt").write_text("1 2", "utf-8")
    tab = app.tab(app.tabs.check)
    app.answering(tmp_path / "out.txt")
    app.click(tab.open)
    tab.text.insertPlainText("3 4")
    app.settle()
    assert app.session.trace == tab.text.toPlainText() == "3 4"


def test_an_edit_to_a_long_output_keeps_the_part_that_is_not_shown(app):
    tab, output = app.tab(app.tabs.check), "0.125 0.25\n" * 10_000
    app.controller.set_trace(output)
    tab.text.insertPlainText("b w\n")
    assert app.session.trace == f"b w\n{output}"


def test_a_stage_keeps_the_users_pin_and_settings(app):
    settings = Settings(formula="x^2", rate=0.1)
    stage = Stage(settings=settings.but(rate=0.3), rivals=(Rival("Slow", settings),))
    app.window.document.begin(
        Session(replace(Experiment(settings), lesson=Lesson("", "", (stage,))))
    )
    app.menu("pin")
    app.type("formula", "x^4")
    app.menu("lesson")
    assert [pin.name for pin in app.session.pins] == ["rate 0.1", "Slow"]
    app.menu("undo")
    assert app.session.settings.formula == "x^4"


def test_a_pin_that_was_saved_is_still_saved_at_the_next_stage(app, tmp_path):
    document = app.window.document
    app.window.opener.open_lesson("line")
    app.settle()
    app.menu("pin")
    app.answering(tmp_path / "mine.descent")
    app.menu("save")
    app.settle()
    app.controller.guide.enter(1)
    app.settle()
    assert app.session.pins[0].by_hand and not document.has_unsaved_work()
    app.controller.comparer.remove_pins([0])
    assert document.has_unsaved_work()


@pytest.mark.parametrize("command", ["pin", "unpin"])
def test_a_change_to_the_saved_pins_is_unsaved_at_the_next_stage(app, tmp_path, command):
    app.window.opener.open_lesson("line")
    app.settle()
    app.menu("pin")
    app.answering(tmp_path / "mine.descent")
    app.menu("save")
    app.settle()
    app.menu(command)
    app.controller.guide.enter(1)
    app.settle()
    assert app.window.document.has_unsaved_work()


def test_a_racer_is_renamed_while_the_race_runs(app):
    app.menu("batches")
    table = app.tabs.runs.table
    table.selectRow(2)
    app.click(app.tabs.runs.rename)
    app.type(table.findChild(QLineEdit), "mine")
    spin(150)
    assert [pin.name == "mine" for pin in app.controller.snapshot.listed_pins] == [False, True]


def test_a_change_that_is_being_fitted_outlasts_one_that_is_refused(slow_to_fit):
    app = slow_to_fit
    app.type("l2", "0.5")
    assert "settings" in app.controller.jobs.running
    app.choose("optimizer", "newton")  # which MAE has no curvature for
    app.settle()
    assert (app.session.settings.l2, app.session.settings.optimizer) == (0.5, "gd")
    assert "curvature" in app.field("optimizer").message.text()


def test_the_lesson_editor_keeps_no_break_spaces(app):
    text = "Try 20\u00a0+\u00a0a.\nThen run."
    lesson = Lesson("Mine", stages=(Stage(text=text, settings=app.session.settings),))
    app.window.document.begin(Session(Experiment(app.session.settings, lesson=lesson)))
    app.menu("notes")
    app.type(app.window.findChild(LessonEditor).form.title, "First")
    assert [(each.title, each.text) for each in app.session.lesson.stages] == [("First", text)]


def test_choosing_the_cost_on_show_takes_back_one_that_is_being_fitted(slow_to_fit):
    for cost in ("huber", "mae"):
        slow_to_fit.choose("cost", cost)
    slow_to_fit.settle()
    assert slow_to_fit.session.settings.cost == "mae"


def test_a_drag_does_not_end_on_an_experiment_that_was_opened_during_it(app):
    slider = app.field("validation").findChild(ValueSlider)
    QTest.mousePress(slider, LEFT, pos=slider.rect().center())
    assert app.session.settings.validation
    app.window.document.begin(Session(load_lesson("scaling")))
    QTest.mouseRelease(slider, LEFT, pos=slider.rect().center())
    assert app.session.settings.validation == 0


def test_a_field_goes_back_when_its_sliders_value_is_refused(app):
    app.window.document.begin(Session(Experiment(Settings(formula="x^2", optimizer="newton"))))
    slider = app.field("noise").findChild(ValueSlider)
    QTest.mouseClick(slider, LEFT, pos=slider.rect().center())
    assert "no noise" in app.window.findChild(QMessageBox).text()
    assert (app.field("noise").control.text(), app.session.preview) == ("0", None)


@pytest.mark.parametrize(("command", "name"), [("picture", "a.svg"), ("save as", "a.descent")])
def test_what_opens_while_a_name_is_chosen_is_not_written(
    app, monkeypatch, tmp_path, command, name
):
    def pick(*_):
        app.window.document.begin(Session(load_lesson("bowl")))
        return tmp_path / name

    monkeypatch.setattr("descent_lab.gui.files.document.pick_to_save", pick)
    app.menu(command)
    app.settle()
    assert "nothing was written" in app.window.findChild(QMessageBox).text()
    assert not (tmp_path / name).exists()


def test_a_click_on_a_sliders_handle_replaces_what_its_field_refused(app):
    app.type("degree", "0.02")
    slider = app.field("degree").findChild(ValueSlider)
    QTest.mouseClick(slider, LEFT, pos=QPoint(2, slider.height() // 2))
    assert (app.field("degree").control.text(), app.field("degree").message.text()) == ("1", "")


@pytest.mark.parametrize("carries_on", [True, False])
def test_a_change_that_is_being_fitted_outlasts_the_next_stage(slow_to_fit, carries_on):
    app, settings = slow_to_fit, slow_to_fit.session.settings
    stages = Stage(settings=settings), Stage(settings=settings, carries_on=carries_on)
    app.window.document.begin(Session(Experiment(settings, lesson=Lesson("Two", stages=stages))))
    app.window.show_notes(True)
    app.settle()
    app.type("l2", "2")
    assert "settings" in app.controller.jobs.running
    app.menu("next stage")
    app.settle()
    assert app.session.stage == 1
    if not carries_on:
        assert app.session.settings.l2 == 0
        app.menu("undo")
        app.settle()
    assert app.session.settings.l2 == 2


def test_one_undo_takes_back_a_drag_whose_end_is_fitted_in_the_background(app, monkeypatch):
    app.lesson("two-moons")
    degree, slider = app.session.settings.degree, app.field("degree").findChild(ValueSlider)
    spots = [QPointF(slider.x_of(slider.values.index(each)), 10) for each in (degree, 2)]
    app.mouse(slider, spots, release=False)
    monkeypatch.setattr("descent_lab.gui.control.editor._QUICK_SECONDS", 0)
    app.mouse(slider, [spots[1], QPointF(slider.x_of(slider.values.index(9)), 10)])
    assert (app.session.settings.degree, [*app.controller.jobs.running]) == (2, ["settings"])
    app.settle()
    assert app.session.settings.degree == 9
    app.menu("undo")
    app.settle()
    assert app.session.settings.degree == degree


def test_a_field_that_is_folded_away_while_typed_in_shows_what_came_into_force(app):
    app.lesson("two-moons")
    app.window.show_notes(False)
    app.type("l1", "0.5", enter=False)
    app.window.panel.more_button.setChecked(False)
    assert (app.session.settings.l1, app.field("l1").value()) == (0.5, "0.5")


def test_a_parameter_may_go_while_its_start_is_being_typed(slow_to_fit):
    app = slow_to_fit
    app.click(app.field("intercept").control)
    app.type("start1", "-3", enter=False)
    app.settle()
    app.press("step")
    assert (len(app.theta), app.session.step) == (1, 1)


def test_a_slider_may_be_dragged_while_another_problem_is_being_fitted(app, monkeypatch):
    app.lesson("two-moons")
    app.choose("optimizer", "momentum")
    monkeypatch.setattr("descent_lab.gui.control.editor._QUICK_SECONDS", 0)
    app.type("degree", "9")
    slider = app.field("hyper beta").findChild(ValueSlider)
    app.mouse(slider, [QPointF(slider.x_of(slider.values.index(0.5)), 10)])
    app.settle()
    assert (app.session.settings.degree, app.session.settings.hyperparameters["beta"]) == (9, 0.5)


def test_a_menu_of_parameters_closes_when_a_fit_changes_them(slow_to_fit):
    app, menu = slow_to_fit, slow_to_fit.tabs.this_step.tools.parameters
    app.click(app.field("intercept").control)
    menu.popup(QPoint(400, 400))
    assert menu.isVisible() and len(app.theta) == 2
    app.settle()
    assert not menu.isVisible() and len(app.theta) == 1


@pytest.mark.parametrize("title", ["Intercept", "Plot the rate"])
@pytest.mark.parametrize("typed", ["many", "77"])
def test_a_click_on_a_box_counts_while_a_field_above_it_is_being_typed_in(app, title, typed):
    app.window.resize(1366, 1400)
    app.choose("schedule", "inverse")
    spin(30)
    (box,) = (each for each in app.window.panel.findChildren(QCheckBox) if each.text() == title)
    was_on, spot = box.isChecked(), box.mapTo(app.window, QPoint(8, box.height() // 2))
    app.type("steps", typed, enter=False)
    # Through the window, so that the pointer stays where it is if the panel moves.
    QTest.mousePress(app.window.windowHandle(), LEFT, pos=spot)
    spin(30)
    QTest.mouseRelease(app.window.windowHandle(), LEFT, pos=spot)
    app.press("step")
    assert box.isChecked() != was_on
    assert app.session.settings.intercept == (title != "Intercept")
    assert bool(app.field("steps").message.text()) == (typed == "many")
    assert (app.session.settings.steps == 77) == (typed == "77")


def test_undo_on_the_way_to_a_stage_keeps_the_settings_that_it_would_replace(app):
    own = app.session.settings
    rivals = (Rival("slower", own.but(rate=1e-7)),)  # drawn whole, so set up in the background
    stages = Stage(settings=own), Stage(settings=own, rivals=rivals, racing=False, step=50)
    app.window.document.begin(Session(Experiment(own, lesson=Lesson("Two", stages=stages))))
    app.controller.guide.follow(True)
    app.settle()
    for rate in ("2e-6", "3e-6"):
        app.type("rate", rate)
    app.menu("next stage")
    assert "stage" in app.controller.jobs.running
    app.menu("undo")
    app.settle()
    assert (app.session.settings.rate, app.session.stage) == (3e-6, 0)
    app.menu("undo")
    assert app.session.settings.rate == 2e-6
