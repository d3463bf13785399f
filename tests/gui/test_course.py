"""Every stage of every lesson, played through real widgets."""

import re

import numpy as np
import pytest
from PySide6.QtWidgets import (
    QMenu,
)

from descent_lab.engine.files.lessons import lesson_files, load_lesson
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.panels.stage_controls import OTHER_CONTROLS, setting_of
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.theme import LESSON, current_theme
from tests.gui.student import Student


def start_on_the_right(student):
    student.app.mouse_on(student.plot("landscape"), (0.5, -1.0))
    student.run()


def typing(name, text):
    return lambda student: student.app.type(name, text)


def choosing(name, key):
    return lambda student: student.app.choose(name, key)


def drag_the_dot_to(*place):
    return lambda student: student.drag("landscape", "point", lambda _: np.array(place))


def dragging(name, value):
    return lambda student: student.drag_slider(name, value)


# How each task is done, by its lesson and its stage's title. One that begins "Press Run", "Press
# Step" or "Press Step into" needs no entry.
TASKS = {
    ("line", "A line is a place"): drag_the_dot_to(3, 2),
    ("line", "The learning rate"): lambda s: s.slide("rate", 1.2),
    ("loss", "Fit it by hand"): Student.fit_by_hand,
    ("bowl", "From anywhere"): lambda s: (s.app.mouse_on(s.plot("landscape"), (-70, 60)), s.run()),
    ("bowl", "The gradient"): drag_the_dot_to(11, -60),
    ("rates", "Find the border"): lambda s: s.slide("rate", 2),
    ("scaling", "Scale the feature"): lambda s: s.app.click(s.control("scaled").control),
    ("minima", "Every start at once"): dragging("rate", 0.24),
    ("minima", "Start elsewhere"): start_on_the_right,
    ("batches", "It never settles"): typing("batch", "20"),
    ("batches", "Or slow down"): choosing("schedule", "inverse"),
    ("momentum", "More of it"): lambda s: s.slide("hyper beta", 0.92),
    ("schedules", "Just right"): typing("decay", "0.97"),
    ("schedules", "Warm up"): typing("warmup", "10"),
    ("find-the-bug", "Let Check find it"): lambda s: s.app.click_named(s.app.tabs.check, "Check"),
    ("outliers", "Don't square"): choosing("cost", "mae"),
    ("outliers", "Huber's blend"): dragging("delta", 2),
    ("curve", "A line won't do"): dragging("degree", 2),
    ("curve", "Say what you know"): drag_the_dot_to(68, 0.08),
    ("curve", "A better guess"): lambda s: (
        s.app.mouse_on(s.plot("landscape"), (1.5, 2.2)),
        s.press("end", 1),
    ),
    ("overfitting", "A perfect fit"): dragging("degree", 11),
    ("overfitting", "Validation"): typing("degree", "5"),
    ("overfitting", "Stop early"): lambda s: s.drag_timeline(0.45),
    ("penalties", "A price on weights"): dragging("l2", 0.02),
    ("penalties", "Lasso"): dragging("l1", 80),
    ("sigmoid", "Shape it"): drag_the_dot_to(-4, 1),
    ("sigmoid", "How sure?"): lambda s: s.drag_threshold(0.85),
    ("two-moons", "Bend it"): dragging("degree", 3),
    ("two-moons", "Noisy moons"): dragging("l2", 0.2),
}
BUTTONS = {"Press Step into": "into", "Press Step": "step", "Press To end": "end"}


def do_the_task(student, name, stage):
    if how := TASKS.get((name, stage.title)):
        how(student)
    elif stage.task.startswith("Press Run"):
        student.run()
    else:
        student.press(next(key for words, key in BUTTONS.items() if stage.task.startswith(words)))
    student.app.settle()


def check_what_is_shown(student, stage):
    window = student.app.window
    assert not student.guide.fault
    assert not re.search(r"[{}…]|undefined|overflow\b", student.words), student.words
    if stage.plots:
        panes = [pane.view for pane in window.area.panes.values() if pane.isVisible()]
        assert {*panes} == {student.plot(name) for name in stage.plots}
        assert window.tabs.isVisible() == bool(stage.tab)
        assert not stage.tab or window.tabs.currentIndex() == [*window.tabs.titles].index(stage.tab)
    if stage.controls is not None:
        fields = window.panel.form.fields
        shown = {setting_of(key) for key, field in fields.items() if field.isVisible()}
        assert shown <= {*stage.controls} <= {*map(setting_of, fields), *OTHER_CONTROLS}
        assert window.status.verdict.isVisible() == ("verdict" in stage.controls)
        assert window.toolbar.buttons["lesson"].isVisible()
        assert not student.pane.scroller.verticalScrollBar().maximum(), "the words do not fit"


@pytest.mark.parametrize("rightly", [True, False])
@pytest.mark.parametrize("name", lesson_files("lessons"))
def test_every_stage_can_be_played(app, name, rightly):
    student, stages = Student(app), load_lesson(name).lesson.stages
    app.window.toolbar.set_speed(6)
    student.begin(name)
    for place, stage in enumerate(stages):
        assert student.guide.place == place
        check_what_is_shown(student, stage)
        assert student.is_done == (not (stage.until or stage.question))
        if stage.question:
            student.reply(rightly)
            assert student.guide.marked.is_right == rightly
        elif stage.until and rightly:
            assert not student.guide._numbers.holds(stage.until, "now", app.controller.snapshot)
            do_the_task(student, name, stage)
        assert student.is_done == (rightly or not stage.until), stage.title
        check_what_is_shown(student, stage)
        if place < len(stages) - 1:
            app.click(student.pane.on)
            app.settle()
    assert not app.window.document.has_unsaved_work()


def test_a_stage_set_far_into_its_run_gets_there(app):
    student = Student(app)
    student.begin("overfitting")
    student.go_to(4)
    assert app.session.cursor == student.guide.stage.step == 50_000
    assert not student.is_done


def test_a_task_at_the_end_of_a_run_shows_the_end_of_each_try_but_can_be_rewound(app):
    student = Student(app)
    student.begin("schedules")
    student.go_to(3)
    for decay, is_done in (("0.6", False), ("0.98", True), ("0.7", True)):
        app.type("decay", decay)
        app.settle()
        assert (app.session.cursor, student.is_done) == (300, is_done)
    app.press("reset")
    app.settle()
    assert app.session.cursor == 0


def test_a_stage_is_not_set_smaller_for_the_answer_before_it(app):
    student = Student(app)
    student.begin("rates")
    student.go_to(2)
    student.reply(rightly=False)
    app.click(student.pane.on)
    app.settle()
    assert f"font-size:{current_theme().pixels(LESSON)}px" in student.pane.text.text()


def test_a_plain_data_plot_has_only_the_current_fit(app):
    app.press("step", 10)
    extras = {"equation", "best", "earlier 0"}
    assert extras <= {*Student(app).plot("data").marks}
    app.menu("plain")
    marks = {*Student(app).plot("data").marks}
    assert "line" in marks and not extras & marks


def test_the_menu_has_the_whole_course_in_order(app):
    menu = app.window.menus.menus["&Lessons"]
    menu.aboutToShow.emit()
    listed = [each for part in menu.findChildren(QMenu) for each in part.actions()]
    titles = [load_lesson(name).lesson.title for name in lesson_files()]
    assert [re.sub(r"^\d+\. ", "", each.text()) for each in listed] == titles
    listed[19].trigger()
    app.settle()
    assert app.window.document.origin.lesson == "sigmoid"


def test_the_course_is_taught_from_the_menu(app):
    menu, pane = app.window.menus.menus["&Lessons"], app.window.lesson
    menu.aboutToShow.emit()
    app.window.menus.menus[menu.actions()[4].text()].actions()[0].trigger()
    for name in lesson_files("lessons"):
        assert app.window.document.origin.lesson == name
        while pane.on.isVisible():
            app.click(pane.on)
            app.settle()
        if pane.next.isVisible():
            app.click(pane.next)
    app.click_named(pane, "Close")
    assert not pane.isVisible()


def test_only_a_lesson_offers_the_next_lesson(app):
    app.lesson("parabola")
    pane = app.window.lesson
    while pane.on.isVisible():
        app.click(pane.on)
    assert pane.next.isVisible()
    app.window.document.begin(Session(Experiment(Settings(formula="x^2"))))
    assert pane.next.isHidden()


def test_one_step_of_the_first_lesson_visibly_moves_the_point_and_the_line(app):
    app.lesson("line")
    app.controller.motion.set_enabled(False)
    marks = (ContourPlot, "point"), (DataPlot, "line")
    before = [app.mark(*mark) for mark in marks]
    app.press("step")
    for (kind, name), was in zip(marks, before, strict=True):
        moved = (app.mark(kind, name) - was) / app.plot(kind).screen_map.per_pixel
        assert np.abs(moved).max() > 25


def test_the_gallery_has_a_picture_of_every_lesson_and_opens_one(app):
    app.click(app.window.toolbar.name)
    gallery = app.dialog()
    app.wait_until(lambda: not gallery.undrawn)
    pictures = {bytes(tile.picture.constBits()) for tile in gallery.tiles.values()}
    assert len(pictures) == len(lesson_files())
    app.click(gallery.tiles["bowl"])
    assert (app.window.document.origin.lesson, app.window.toolbar.name.kind) == ("bowl", "Lesson 3")
