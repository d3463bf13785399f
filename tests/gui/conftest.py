import threading

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.session.session import Session
from descent_lab.gui.files.origin import Origin
from descent_lab.gui.launch import start_qt
from descent_lab.gui.window import MainWindow
from tests.gui.driver import Driver
from tests.gui.programs import Debugging


@pytest.fixture(scope="session")
def qapp():
    return start_qt()


@pytest.fixture
def launch(qtbot, qapp):
    """Opens windows, and checks at the end that each closes with nothing left running."""
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    windows, threads = [], threading.active_count()

    def open_window(size=(1366, 768), resume=None):
        window = MainWindow(Session(load_lesson("houses")), Origin(lesson="houses"))
        windows.append(window)
        window.controller.motion.set_enabled(False)  # so that marks are where the step is
        if resume is not None:
            window.reopener.start(resume)
        if size:
            window.resize(*size)
        with qtbot.waitExposed(window):
            window.show()
        driver = Driver(window)
        driver.regain_focus()
        return driver

    yield open_window
    while dialog := QApplication.activeModalWidget():
        dialog.reject()
    for window in windows:
        window.document.may_discard = lambda closing=False: True
        assert window.close()
        assert not window.controller.player.active
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert threading.active_count() == threads


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def debugging(app, tmp_path):
    return Debugging(app, tmp_path)
