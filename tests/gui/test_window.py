"""The window as a whole: its layout, themes, preferences, help and errors."""

import gc
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QSplitterHandle,
    QWidget,
)
from pytest import approx

from descent_lab.gui.launch import report_surprise
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.theme import THEMES, is_restyling
from tests.gui.driver import by_hand, spin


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


def test_no_job_starts_once_the_window_has_closed(app):
    app.menu("sweep")
    app.settle()
    app.window.close()
    app.controller.editor.change(optimizer="momentum")
    app.tabs.sweep.refresh(app.controller.snapshot)
    assert not app.controller.jobs.running
    assert gc.isenabled()  # it is off for as long as any thread is unaccounted for


def test_the_theme_follows_the_system_until_one_is_chosen(app, monkeypatch):
    def system_turns(scheme):
        hints = QGuiApplication.styleHints()
        monkeypatch.setattr(type(hints), "colorScheme", lambda _: scheme)
        hints.colorSchemeChanged.emit(scheme)
        return app.window.toolbar.grab().toImage().pixelColor(1, 1).name()

    assert system_turns(Qt.ColorScheme.Dark) == THEMES["dark"].card
    assert system_turns(Qt.ColorScheme.Light) == THEMES["light"].card
    app.menu("theme light")
    assert system_turns(Qt.ColorScheme.Dark) == THEMES["light"].card


def test_motion_and_dragged_gutters_are_remembered(app, launch):
    app.controller.motion.set_enabled(True)
    app.menu("motion")
    app.press("step")
    assert not app.controller.motion.active
    app.window.area.moveSplitter(250, 1)
    height = app.plot(DataPlot).height()
    assert app.window.close()
    other = launch()
    assert other.window.preferences.get("motion", True) is False
    assert abs(other.plot(DataPlot).height() - height) <= 2


def test_the_maths_has_the_whole_width_unless_the_top_row_is_full(app):
    area = app.window.area
    assert area.tabs_card.width() == area.width()
    assert app.plot(LossPlot).parent().y() == app.plot(DataPlot).parent().y()
    app.click(area.options.solid)
    app.settle()
    assert len([pane for pane in area.panes.values() if pane.isVisible()]) == 4
    assert area.panes[LossPlot].parent() is area.tabs_card.parent()
