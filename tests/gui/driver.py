"""Works the real window as a person would, and reads back what it shows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QListView

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.session.experiment import Experiment, Lesson, Stage
from descent_lab.engine.session.session import Session
from descent_lab.gui.dialogs.dialog import Button
from descent_lab.gui.files.origin import Origin

MAIN = Path(__file__).parents[2] / "main.py"
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
NO_BUTTON, NO_KEY = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
AREAS = np.array([150, 200, 250, 300, 350, 400, 600.0])
PRICES = np.array([6450, 7450, 8450, 9450, 11450, 15450, 18450.0])


def by_hand(rates, start=(1700.0, 60.0), x=AREAS, y=PRICES):
    """Textbook descent on the half mean squared error, one step per rate."""
    a, b = start
    for rate in rates:
        errors = a + b * x - y
        a, b = a - rate * errors.mean(), b - rate * (errors * x).mean()
    return np.array([a, b])


def notes(text, settings, title=""):
    return Lesson(title, stages=(Stage(text=text, settings=settings),))


def spin(milliseconds):
    """Unlike QTest.qWait, this lets worker threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def drawn(plot, name):
    mark = plot.marks.get(name)
    return None if mark is None else getattr(mark, "points", np.empty((0, 2))).reshape(-1, 2)


def text_of(box):
    return box.text + "".join(text_of(child) for _, _, child in box.children)


def pick(menu, title):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == title).trigger()


def move_pointer(widget, spot, held=NO_BUTTON):
    """Sent directly: on a real display, QTest moves the pointer and the event comes later."""
    move = QMouseEvent(
        QEvent.Type.MouseMove, spot, widget.mapToGlobal(spot), NO_BUTTON, held, NO_KEY
    )
    QApplication.sendEvent(widget, move)


def pixel_at(plot, place):
    return QPointF(*plot.screen_map.to_pixels(np.array(place, dtype=float)))


def point_at(plot, place):
    move_pointer(plot, pixel_at(plot, place))


def turn_wheel(widget, spot, turn):
    rest = NO_BUTTON, NO_KEY, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(widget, QWheelEvent(spot, spot, QPoint(), QPoint(0, turn), *rest))


class Driver:
    def __init__(self, window):
        self.window, self.controller, self.tabs = window, window.controller, window.tabs

    @property
    def session(self):
        return self.controller.session

    @property
    def theta(self):
        return self.controller.snapshot.theta

    @property
    def status(self):
        return self.window.status.values.text()

    @property
    def verdict(self):
        return self.window.status.verdict.accessibleName()

    def wait_until(self, done, seconds=60):
        for _ in range(seconds * 200):
            if done():
                return
            spin(5)
        raise AssertionError("timed out")

    def settle(self):
        QApplication.processEvents()
        self.wait_until(lambda: not (self.controller.jobs.running or self.controller.player.active))
        QApplication.processEvents()

    def press(self, name, times=1):
        """A toolbar button."""
        for _ in range(times):
            self.click(self.window.toolbar.buttons[name])

    def finish(self):
        self.press("end")
        self.settle()

    def click(self, button):
        """A plot's switch that has no room in its title bar is taken from the plot's menu."""
        for pane in self.window.area.panes.values():
            if pane.isVisible() and pane.isAncestorOf(button) and not button.isVisible():
                pick(pane.menu, button.text())
                return
        assert button.isVisible()
        QTest.mouseClick(
            button,
            LEFT,
            pos=button.rect().center()
            if button.width() < 150
            else QPointF(8, button.height() / 2).toPoint(),
        )

    def click_named(self, parent, text):
        self.click(
            next(
                b for b in parent.findChildren(QAbstractButton) if text in b.text().replace("&", "")
            )
        )

    def menu(self, name):
        action = self.window.menus.actions[name]
        assert action.isEnabled()
        action.trigger()

    def race(self, command):
        self.menu(command)
        self.controller.jobs.wait_for("race")

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def show(self, settings, step=0):
        """In place of the current work, with no question about saving it."""
        self.window.document.begin(Session(Experiment(settings, step=step)))
        self.settle()

    def lesson(self, name):
        """The lesson's own run in the full window, beside some notes."""
        own = load_lesson(name)
        own = replace(own, lesson=notes("Notes", own.settings, own.lesson.title), stage=0)
        self.window.opener.open_experiment(lambda _: own, Origin(lesson=name), at_once=True)
        self.settle()

    def field(self, name):
        field = self.window.panel.form.fields[name]
        if not field.isVisible():
            self.window.panel.more_button.setChecked(True)
            QApplication.processEvents()
        return field

    def type(self, target, text, enter=True):
        edit = target if isinstance(target, QLineEdit) else self.field(target).control
        assert edit.isVisible()
        edit.setFocus()
        edit.selectAll()
        QTest.keyClick(edit, Qt.Key.Key_Delete)
        if text.isascii():
            QTest.keyClicks(edit, text)
        else:
            edit.insert(text)
        if enter:
            QTest.keyClick(edit, Qt.Key.Key_Return)

    def choose(self, target, key):
        box = self.field(target).control if isinstance(target, str) else target
        assert box.findData(key) >= 0
        box.setCurrentIndex(box.findData(key))
        box.activated.emit(box.currentIndex())

    def place_of(self, page):
        tabs = self.tabs
        return next(at for at in range(tabs.count()) if tabs.widget(at).isAncestorOf(page))

    def tab(self, page):
        bar = self.tabs.tabBar()
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(self.place_of(page)).center())
        QApplication.processEvents()
        assert page.isVisible()
        return page

    def plot(self, kind):
        QApplication.processEvents()
        view = self.window.area.panes[kind].view
        assert view.isVisible()
        return view

    def mark(self, kind, name):
        """The points that a plot holds under this name, or None if they are not on show."""
        return drawn(self.plot(kind), name)

    def label(self, kind, name):
        return text_of(self.plot(kind).marks[name].box)

    def drawn_line(self, kind, name="line"):
        """The intercept and slope of a straight line on a plot."""
        return np.polyfit(*self.mark(kind, name).T, 1)[::-1]

    def mouse(self, widget, spots, button=LEFT, release=True):
        """Press at the first spot, move through the rest, and let go."""
        events = [(QEvent.Type.MouseButtonPress, spots[0], button, button)]
        events += [(QEvent.Type.MouseMove, s, Qt.MouseButton.NoButton, button) for s in spots[1:]]
        events += [
            (QEvent.Type.MouseButtonRelease, spots[-1], button, Qt.MouseButton.NoButton)
        ] * release
        for kind, spot, changed, held in events:
            event = QMouseEvent(
                kind, spot, widget.mapToGlobal(spot), changed, held, Qt.KeyboardModifier.NoModifier
            )
            QApplication.sendEvent(widget, event)

    def mouse_on(self, plot, *places, **options):
        """As `mouse`, in the plot's own units."""
        self.mouse(plot, [pixel_at(plot, place) for place in places], **options)

    def slide(self, slider, *values, release=True):
        """Drag the handle from where it is through these of the slider's values."""
        places = [slider.value(), *map(slider.values.index, values)]
        self.mouse(slider, [QPointF(slider.x_of(at), 10) for at in places], release=release)

    def dialog(self):
        self.wait_until(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    def answering(self, *answers):
        """Have the next dialogs answered: a path for a file dialog, else a button's text."""
        timer, waiting = QTimer(self.window, interval=5), list(answers)

        def answer():
            if not (dialog := QApplication.activeModalWidget()):
                return
            given = waiting.pop(0)
            if not waiting:
                timer.stop()
            if isinstance(dialog, QFileDialog):
                dialog.findChild(QListView, "listView").clearSelection()  # as typing does
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(given))
                dialog.accept()
            else:
                next(b for b in dialog.buttons() if dialog.standardButton(b).name == given).click()

        timer.timeout.connect(answer)
        timer.start()

    def through_file_dialog(self, command, path):
        self.answering(path)
        self.menu(command)
        self.settle()

    def open(self, path, content=None):
        """Through File > Open, after writing the text or bytes if there are any."""
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.through_file_dialog("open", path)

    def preview(self, path, content=None):
        """As `open`, for a file that needs the preview, which is returned."""
        self.open(path, content)
        return self.dialog()

    def close_dialog(self, dialog, button=Button.Ok):
        dialog.buttons.button(button).click()
        self.regain_focus()

    def dismiss(self):
        """Close the message on show, and return its text."""
        box = self.dialog()
        text = box.text()
        box.accept()
        self.regain_focus()
        return text

    def regain_focus(self):
        """With no window manager, nothing hands the focus back after a dialog."""
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
