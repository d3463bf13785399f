import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QSplitterHandle,
    QToolButton,
    QWidget,
)
from pytest import approx

from descent_lab.engine.files.lessons import lesson_files
from descent_lab.gui.dialogs.lesson_editor import LessonEditor
from descent_lab.gui.launch import report_surprise
from descent_lab.gui.panels.pane import Pane
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.theme import is_restyling
from tests.gui.driver import by_hand, spin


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


def test_projector_mode_enlarges_and_folds(app):
    size, width = (
        app.window.status.font().pixelSize(),
        app.plot(DataPlot).marks["line"].width,
    )
    app.key(Qt.Key.Key_F11)
    app.settle()
    assert not app.window.panel.isVisible()
    assert app.window.status.font().pixelSize() > 1.3 * size
    assert app.plot(DataPlot).marks["line"].width > 1.3 * width
    app.menu("projector")
    assert app.window.panel.isVisible()


def test_preferences_are_remembered(app, launch):
    app.menu("theme dark")
    app.menu("larger")
    app.menu("faster")
    assert app.window.close()
    other = launch()
    assert other.window.palette().window().color().lightness() < 80
    assert other.plot(DataPlot).theme.zoom == 1.1
    assert other.controller.player.speed == 20


@pytest.mark.parametrize("size", [(1366, 768), (1024, 768), (960, 540)])
@pytest.mark.parametrize("lesson", ["houses", "features", "momentum"])
def test_nothing_is_pushed_out_of_a_small_window(launch, size, lesson):
    app = launch(size)
    app.lesson(lesson)
    app.press("step", 3)
    app.settle()
    assert app.window.size().toTuple() == size
    assert app.window.area.width() > 0.58 * size[0]
    assert app.window.toolbar.sizeHint().width() <= size[0]
    panel = app.window.panel.scroller
    assert panel.widget().width() <= panel.viewport().width()
    for pane in app.window.findChildren(Pane):
        for button in pane.findChildren(QToolButton):
            assert not button.isVisible() or button.width() >= button.sizeHint().width()


def test_every_control_has_a_name_and_takes_the_focus(app):
    kinds = QAbstractButton, QLineEdit, QComboBox, QAbstractSlider
    controls = [each for kind in kinds for each in app.window.centralWidget().findChildren(kind)]
    own = [
        c
        for c in controls
        if not isinstance(c, QScrollBar) and not c.objectName() and type(c) is not QAbstractButton
    ]
    assert len(own) > 50
    for control in own:
        assert control.accessibleName()
        assert control.focusPolicy() & Qt.FocusPolicy.TabFocus


def test_the_shortcut_list_and_about(app):
    app.key(Qt.Key.Key_F1)
    assert "PgDown" in app.dialog().text.toPlainText()
    app.dialog().reject()
    app.menu("about")
    assert "Descent Lab 1" in app.dialog().heading.text()
    notices = app.dialog().text.toPlainText()
    assert "Lesser General Public License" in notices and "SIL OPEN FONT LICENSE" in notices


def test_an_unexpected_exception_shows_a_dialog_and_the_window_lives(app, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", report_surprise)
        patch.setattr(app.session, "advance", lambda *_: 1 / 0)
        app.press("run")
        assert "ZeroDivisionError" in app.dismiss()
    assert QApplication.activeModalWidget() is None
    app.press("step")
    assert app.theta == approx(by_hand([1e-6]))


def test_no_widget_is_deleted_while_qt_restyles_them_all(app):
    """A splitter that loses a plot deletes its handle, which Qt would then crash on."""
    area, deleted_during = app.window.area, []

    class Squeezing(QWidget):
        def changeEvent(self, event):
            if is_restyling():
                area.resize(500, 600)

    app.window.resize(1900, 1000)
    app.window.show_notes(False)
    spin(20)
    squeezing = Squeezing(app.window)
    for handle in area.findChildren(QSplitterHandle):
        handle.destroyed.connect(lambda: deleted_during.append(is_restyling()))
    app.menu("larger")
    squeezing.deleteLater()
    app.window.resize(800, 600)
    spin(20)
    assert deleted_during
    assert not any(deleted_during)
