"""What stages can do, and writing them. test_course.py plays the built-in ones."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from pytest import approx

from descent_lab.engine.files.experiment_file import load_experiment, save_experiment
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.session.experiment import Experiment, Lesson, Question, Stage
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.dialogs.lesson_editor import LessonEditor
from descent_lab.gui.files.origin import Origin
from descent_lab.gui.panels.stage_controls import setting_of
from tests.gui.driver import drawn, notes, spin
from tests.gui.student import Student

HALVING = Settings(formula="x^2", start=(8.0,), rate=0.25)


@pytest.fixture
def student(app):
    return Student(app)


def take(student, *stages):
    experiment = Experiment(HALVING, Lesson("Mine", stages=stages))
    student.app.window.opener.open_experiment(lambda _: experiment, Origin(), at_once=True)
    student.app.settle()


def tick(ticks, name):
    items = (ticks.item(at) for at in range(ticks.count()))
    next(i for i in items if i.data(Qt.ItemDataRole.UserRole) == name).setCheckState(Qt.Checked)


def test_progress_is_remembered(student, launch):
    student.begin("parabola")
    student.reply()
    student.go_to(2)
    other = Student(launch())
    other.begin("parabola")
    assert (other.pane.title.text(), other.app.theta[0]) == ("And again", approx(0.2))
    assert [dot.is_done for dot in other.pane.dots.dots[:3]] == [True, False, False]
    other.app.click(other.app.window.toolbar.name)
    assert other.app.dialog().tiles["parabola"].done == approx(1 / 5)


def test_the_next_launch_is_at_the_same_stage_and_step(student, launch):
    student.begin("line")
    spin(1200)  # a recovery copy is made at the first stage
    student.go_to(2)
    student.app.press("step", 2)
    assert student.app.window.close()
    again = Student(launch(resume=True))
    again.app.settle()
    assert (again.pane.title.text(), again.app.session.cursor) == ("Walk downhill", 6)


def test_the_way_out_and_back(student):
    app, window = student.app, student.app.window
    student.begin("rates")
    student.go_to(3)
    assert not (window.panel.isVisible() or window.tabs.isVisible())
    app.press("lesson")
    assert window.panel.isVisible() and window.tabs.tabBar().isVisible() and app.verdict
    assert window.panel.isAncestorOf(app.field("rate")) and app.session.settings.rate == 1.2
    app.type("formula", "x^4")
    app.press("lesson")
    assert (student.pane.title.text(), app.session.settings.rate) == ("Find the border", 1.2)
    assert app.session.settings.formula == load_lesson("rates").settings.formula
    app.menu("undo")
    assert app.session.settings.formula == "x^4"


def test_a_students_own_pin_outlives_the_stage(student):
    student.begin("rates")
    student.go_to(3)
    student.app.type("rate", "0.77")
    student.app.menu("pin")
    student.go_to(4)
    student.go_to(0)
    assert [(pin.run.settings.rate, pin.visible) for pin in student.app.session.pins] == [(0.77, 0)]
    assert student.app.window.document.has_unsaved_work()


def test_answers_are_kept_back_until_the_stage_is_done(student):
    question = Question("?", "x", 1)
    hide, shown = ("best", "next", "limit"), {"plots": ("landscape",), "controls": ("rate",)}
    take(student, Stage(settings=HALVING, question=question, hide=hide, **shown))

    def given_away():
        marks = (drawn(student.plot("landscape"), name) for name in ("optimum", "next"))
        return [*(m is not None for m in marks), student.app.window.panel.rate.note.isVisible()]

    assert given_away() == [False] * 3
    student.app.type(student.asking.guess, "four")
    assert "number" in student.asking.message.text() and not student.is_done
    student.app.type("rate", "0.1")  # the question is still about the stage's own run
    student.app.type(student.asking.guess, "5")
    student.app.settle()
    assert student.asking.result.text() == "It is 4. You said 5."
    assert given_away() == [True] * 3 and student.app.theta == [4]


def test_any_field_can_be_borrowed_and_goes_back(student):
    window, houses = student.app.window, load_lesson("houses").settings
    fields = window.panel.form.fields
    settings = houses.but(optimizer="adam", schedule="step", degree=2, start=None, batch=2)
    names = tuple(dict.fromkeys(map(setting_of, fields)))
    take(student, *(Stage(settings=settings, controls=names[at::8]) for at in range(8)))
    seen = set()
    for place in range(8):
        student.go_to(place)
        shown = {key for key, field in fields.items() if field.isVisible()}
        assert {*map(setting_of, shown)} <= {*names[place::8]}
        seen |= shown
    student.app.press("lesson")
    window.panel.more_button.setChecked(True)
    spin(10)
    assert seen == {key for key, field in fields.items() if field.isVisible()}
    assert all(window.panel.isAncestorOf(field) for field in fields.values())


def test_a_stage_can_carry_on_and_offer_a_sample(student, qtbot):
    first = Stage(settings=HALVING, task="Go", until="x < 3", explanation="{x} at {step}")
    take(student, first, Stage(settings=HALVING, text="{x now}", carries_on=True, sample="a.py"))
    student.app.press("run")
    student.app.settle()
    assert student.asking.explanation.plain == "2 at 2"
    student.app.key(Qt.Key.Key_PageDown, Qt.KeyboardModifier.ControlModifier)
    student.app.press("step")
    assert student.pane.text.plain == "1"
    with qtbot.waitSignal(student.pane.sample_asked) as asked:
        student.app.click(student.pane.sample)
    assert asked.args == ["a.py"]


def test_a_slow_number_does_not_hold_the_window_up(student):
    endless = HALVING.but(rate=1e-12, steps=10**9, stop=())
    take(student, Stage(settings=HALVING), Stage(settings=endless, text="It ends at {x at end}."))
    student.app.click(student.pane.on)
    student.app.press("step")
    assert (student.pane.text.plain, student.app.session.cursor) == ("It ends at ….", 1)
    student.go_to(0)


def test_a_teacher_writes_a_lesson_and_a_student_takes_it(app, launch, tmp_path):
    app.menu("formula")
    for name, text in (("start0", "8"), ("rate", "0.25")):
        app.type(name, text)
    app.menu("notes")
    editor = app.window.findChild(LessonEditor)
    form = editor.form
    app.type(editor.title, "Halving")
    app.click(editor.add)
    QTest.keyClicks(form.text, "We start at {x}, in {lsos}")
    assert "lsos" in editor.message.text()
    form.text.setPlainText("We start at {x}.")
    app.choose(form.kind, "number")
    for edit, text in ((form.prompt, "Next?"), (form.quantity, "x"), (form.step, "soon")):
        app.type(edit, text)
    assert "soon" in editor.message.text() and app.session.lesson.stages[0].question.prompt
    app.type(form.step, "2")
    tick(form.plots, "landscape")
    assert app.window.lesson.text.plain == "We start at 8." and not editor.message.text()

    app.menu("pin")
    app.type("rate", "0.125")
    app.click(editor.add)
    app.choose(form.kind, "choice")
    for edits, texts in zip(
        form.choices, (("Ahead", "x < x at 0/9"), ("Behind", "always")), strict=False
    ):
        for edit, text in zip(edits, texts, strict=False):
            app.type(edit, text)
    app.click(editor.remove)
    app.click(editor.restore)
    app.click(editor.up)
    app.click(editor.down)
    app.click(editor.play)
    app.settle()
    app.through_file_dialog("save", tmp_path / "halving")
    assert load_experiment(tmp_path / "halving.descent").lesson == app.session.lesson

    saved = load_experiment(tmp_path / "halving.descent")  # as on a computer that is new to it
    save_experiment(tmp_path / "b.descent", replace(saved, lesson=replace(saved.lesson, title="B")))
    student = Student(launch())
    student.app.through_file_dialog("open", tmp_path / "b.descent")
    student.app.type(student.asking.guess, "2")
    student.app.settle()
    assert student.guide.marked.is_right and not student.app.session.pins
    student.go_to(1)
    student.app.click(student.asking.choices[0])
    student.app.settle()
    assert student.guide.marked.answer == (1,)
    assert np.ravel([pin.points[-1] for pin in student.app.controller.snapshot.pins]) < 8


def test_the_editor_keeps_every_stage_as_it_is(student):
    for name in ("rates", "batches", "loss", "find-the-bug"):
        student.begin(name)
        student.app.menu("notes")
        editor = next(e for e in student.app.window.findChildren(LessonEditor) if e.isVisible())
        for place, stage in enumerate(student.app.session.lesson.stages):
            editor.stages.setCurrentRow(place)
            assert editor.form.read(stage) == stage
        assert not student.app.window.document.has_unsaved_work()


def test_a_question_stays_in_view_under_long_notes(student):
    take(student, Stage(settings=HALVING, text="Words. " * 200, question=Question("?", "x", 1)))
    spin(20)
    assert student.asking.guess.visibleRegion().boundingRect() == student.asking.guess.rect()


def test_a_faulty_stage_says_why_and_the_lesson_goes_on(student):
    unfit = load_lesson("houses").settings.but(y="cost")
    typo = Stage(settings=HALVING, text="{lsos}", plots=("confusion",))
    take(student, typo, Stage(settings=unfit), Stage(settings=HALVING, text="{x}"))
    assert "lsos" in student.asking.message.text() and student.plot("landscape")
    student.app.click(student.pane.on)
    assert "cost" in student.app.dismiss()
    student.go_to(2)
    assert student.pane.text.plain == "8"


def test_long_notes_scroll_and_lose_nothing(app):
    text = "\n\n".join(f"Part {n}: <b>the loss</b> & " + "words " * 9 * n for n in range(1, 6))
    app.controller.set_lesson(notes(text, app.session.settings))
    spin(30)
    pane, shown = app.window.lesson, QTextDocument()
    shown.setHtml(pane.text.text())
    assert shown.toPlainText().split() == text.split()
    assert pane.scroller.verticalScrollBar().maximum() > 0
    assert pane.text.height() >= pane.text.heightForWidth(pane.text.width())
