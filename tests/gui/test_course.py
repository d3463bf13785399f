"""Every stage of every lesson, played through real widgets."""

import re

import numpy as np
import pytest

from descent_lab.engine.files.lessons import lesson_files, load_lesson
from descent_lab.gui.panels.stage_controls import OTHER_CONTROLS, setting_of
from tests.gui.student import Student


def fit_by_hand(student):
    for which in (0, 1):
        student.drag("data", "handles", lambda at: np.array([at[0], 4.1 + 1.4 * at[0]]), which)


def start_on_the_right(student):
    student.app.mouse_on(student.plot("landscape"), (0.5, -1.0))
    student.run()


def to_the_end_with(change):
    return lambda student: (change(student.app), student.press("end", 1))


# How each task is done, by its lesson and its stage's title. One that begins "Press Run", "Press
# Step" or "Press Step into" needs no entry.
TASKS = {
    ("line", "A line is a place"): lambda s: s.drag(
        "landscape", "point", lambda _: np.array([3, 2])
    ),
    ("line", "Choose the stride"): lambda s: s.slide("rate", 1.2),
    ("loss", "Fit it by hand"): fit_by_hand,
    ("bowl", "From anywhere"): lambda s: (s.app.mouse_on(s.plot("landscape"), (-70, 60)), s.run()),
    ("bowl", "The gradient"): lambda s: s.drag("landscape", "point", lambda _: np.array([11, -60])),
    ("rates", "Find the border"): lambda s: s.slide("rate", 2),
    ("scaling", "Scale the feature"): lambda s: s.app.click(s.control("scaled").control),
    ("minima", "Start elsewhere"): start_on_the_right,
    ("batches", "It never settles"): to_the_end_with(lambda app: app.type("batch", "20")),
    ("batches", "Or slow down"): to_the_end_with(lambda app: app.choose("schedule", "inverse")),
    ("momentum", "Too much of it"): lambda s: s.slide("hyper beta", 0.92),
    ("find-the-bug", "Let Check find it"): lambda s: s.app.click_named(s.app.tabs.check, "Check"),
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
