"""Takes random actions in the window, from all that it has on offer, and checks after each."""

import faulthandler
import random
import re
import shutil
import signal
import sys
import traceback
from functools import cache, partial
from time import perf_counter, thread_time
from weakref import WeakKeyDictionary

from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QTimer, QUrl, qInstallMessageHandler
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QMenu, QMessageBox

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.session.session import Session
from descent_lab.gui.files.origin import Origin
from descent_lab.gui.preferences import windows_folder
from descent_lab.gui.window import MainWindow
from tests.gui.driver import LEFT, Driver, spin
from tests.gui.walk import round_trips
from tests.gui.walk.agreement import check_views
from tests.gui.walk.controls import PLAIN, Hands, controls_in, label_of, plain_words
from tests.gui.walk.inputs import FILES, write_files
from tests.gui.walk.record import Record
from tests.gui.walk.settling import Settling
from tests.gui.walk.system import System

# How much more or less often than the rest. What is slow, or ends what the walk has built up, is
# rare, and what leads to more controls is common.
_WEIGHTS = {
    "command (quit|animation)": 0.01,
    "command (theme|projector|larger|smaller|normal)": 0.02,
    "command debug|Debug my code|TransportBar: (Close|Open)|Close the debugger|Mark a folder": 0.1,
    "command (gallery|about|shortcuts|copy|picture)|NameButton|Copy$|Export…": 0.1,
    "command (four|optimizers|formula|empty|paste|hide answers|panel|enlarge)": 0.25,
    "QScrollBar|Dot: |QSplitterHandle|Pane: Pane|: (Close|Cancel)$": 0.25,
    "command (step|back|end|undo)|Tabs: |More settings|field (optimizer|model)$": 4,
    "plot |DataTab|RunsTab|Asking|ClickTarget|Run it$": 2,
}
_PAINTED = 0.25  # of the actions. The rest come in bursts, as they do on a slow machine.
_STAYS_IN_DEBUGGER = 0.85  # most commands would leave it
# Qt commits a cell a moment after Enter, and says so if a job that ended has already done it.
_HARMLESS = (
    "This plugin does not support",
    "QAbstractItemView::commitData",
    "QAbstractItemView::closeEditor",
)
_STOP = KeyboardInterrupt()
_HUNG_SECONDS = 300
_PATIENCE = [0.2] * 9 + [4]  # seconds
_SIZES = [(1366, 768)] * 3 + [(1024, 600), (800, 560), (1920, 1080)]


@cache
def _weight(label):
    return next((weight for key, weight in _WEIGHTS.items() if re.search(key, label)), 1)


def _is_question(widget):
    return isinstance(widget, QMessageBox) and widget.isVisible() and len(widget.buttons()) > 1


class Walker:
    """A new control or command is walked with no change here."""

    def __init__(self, folder, report, monkeypatch):
        self.folder, self.report, self.random = folder, report, random.Random(report.seed)
        self.system = System(folder, self.random, monkeypatch, report.note)
        self.answers = []  # to the next questions, in place of random ones
        self.app, self._errors, self._labels = None, [], WeakKeyDictionary()
        self._deadlines, self._settling = WeakKeyDictionary(), Settling()
        write_files(folder)
        monkeypatch.setattr(sys, "excepthook", lambda _, error, __: self._errors.append(error))
        # A question does not return until it is answered.
        self._answering = QTimer(interval=5, timeout=self._answer)
        self._kinds = {
            self._work_a_control: 62,
            self._give_a_command: 30,
            partial(self._pick_from, "&Lessons"): 0.7,
            partial(self._pick_from, "Open &recent"): 0.2,
            partial(self._act, "wait", lambda: spin(20)): 1,
            partial(self._act, "resize", self._resize): 0.2,
            partial(self._act, "drop", self._drop): 0.5,
            partial(self.round_trip, round_trips.undo_and_redo): 1,
            partial(self.round_trip, round_trips.save_and_reopen): 0.4,
            partial(self.round_trip, round_trips.crash_and_recover): 0.04,
        }

    def __enter__(self):
        self._handler = qInstallMessageHandler(self._qt_said)
        # Raised inside a call from Qt, it could crash the process before the report.
        self._on_interrupt = signal.signal(signal.SIGINT, lambda *_: self._errors.append(_STOP))
        self._answering.start()
        self.launch()
        return self

    def __exit__(self, *_):
        self.close()
        self._answering.stop()
        faulthandler.cancel_dump_traceback_later()
        qInstallMessageHandler(self._handler)
        signal.signal(signal.SIGINT, self._on_interrupt)

    def _qt_said(self, kind, context, text):
        if not text.startswith(_HARMLESS):
            calls = "".join(traceback.format_stack(limit=6))
            self._errors.append(AssertionError(f"Qt said: {text}\n{calls}"))

    def launch(self):
        window = MainWindow(Session(load_lesson("houses")), Origin(lesson="houses"))
        self.app, self.record = Driver(window), Record(window)
        self.hands = Hands(self.random, self.record, self.report.note)
        window.preferences.set("python", sys.executable)
        window.show_notes(True)
        window.reopener.start(True)
        window.resize(*_SIZES[0])
        window.show()
        self.app.wait_until(lambda: not window.reopener.waiting)
        self.app.controller.jobs.wait_for("open")
        self._focus(window)  # only now, since a question about recovery takes it away

    def close(self):
        """Whatever state it is in."""
        window = self.app.window
        self.report.known |= {f"command {name}" for name in window.menus.actions}
        self.report.known |= {f"field {name}" for name in window.panel.form.fields}
        self.hands.let_go()
        window.document.may_discard = lambda closing=False: True
        self.record.discarding = True
        window.controller.jobs.cancel(*window.controller.jobs.running)
        for dialog in window.findChildren(QDialog):
            dialog.reject()
        self.app.wait_until(window.close)
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def step(self, action=None):
        """One action, at random if none is given. After a failure, a fresh window takes over."""
        faulthandler.dump_traceback_later(_HUNG_SECONDS, exit=True, file=sys.__stderr__)
        try:
            self._cancel_long_jobs()
            if action:
                action()
            elif popup := QApplication.activePopupWidget():
                self._pick_in(popup)
            elif dialog := self._dialog():
                self._use_dialog(dialog)
            elif self.app.window.programs.path and self.random.random() < _STAYS_IN_DEBUGGER:
                self._work_a_control()
            else:
                self.random.choices([*self._kinds], self._kinds.values())[0]()
        except Exception as error:
            self._errors.append(error)
        if _STOP in self._errors:
            raise _STOP
        if self._errors:
            self.report.failed(self._errors[0])
            self.close()
            shutil.rmtree(windows_folder(), ignore_errors=True)
            self._errors.clear()
            self.launch()

    def _cancel_long_jobs(self):
        """Or an export of a million steps would share the processor with the next hundreds."""
        jobs, now = self.app.controller.jobs, perf_counter()
        seconds = self.random.choice(_PATIENCE)
        for key, job in [*jobs.running.items()]:
            if key != "settings" and now > self._deadlines.setdefault(job, now + seconds):
                jobs.cancel(key)

    def _act(self, label, action, widget=None, is_timed=True):
        self.report.begin(label)
        self.record.before(label, widget)
        began = thread_time()
        action()
        self._settling.finish()
        self.report.took(label if is_timed else "round trips", thread_time() - began)
        if is_painted := self.random.random() < _PAINTED:
            began = thread_time()
            QApplication.processEvents()
            self.report.took("painting", thread_time() - began)
        if not self.app.window.isVisible():
            self.record.check_nothing_was_discarded(closing=True)
            self.close()
            self.launch()
        elif not self._errors:
            self.record.after(is_mid_drag=bool(self.hands.held))
            if is_painted and not self.hands.held:
                check_views(self.app)

    def _choose(self, labels):
        """What has seldom been reached is preferred."""
        counts, mean = self.report.counts, self.report.counts.total() / 300 + 1
        weights = [_weight(label) * (1 + 3 / (1 + 9 * counts[label] / mean)) for label in labels]
        return self.random.choices(range(len(labels)), weights)[0]

    def _focus(self, window):
        """With no window manager, nothing else hands the focus over."""
        if not window.isActiveWindow():
            window.activateWindow()
            QApplication.processEvents()

    def _work_a_control(self, window=None):
        if not window:
            self._focus(window := self.app.window)
            self._let_the_program_run()
            if QApplication.activeModalWidget():
                return
        self._settling.watch(window)
        if controls := controls_in(window):
            self.work(controls[self._choose([*map(self._label_of, controls)])])

    def _label_of(self, control):
        if control not in self._labels:
            self._labels[control] = label_of(control, self.app.window.panel.form)
            self.report.known.add(self._labels[control])
        return self._labels[control]

    def work(self, control):
        label = self._label_of(control)
        self._act(label, partial(self.hands.work, control, label), control)
        if self.hands.held:  # a key may be pressed in the middle of a drag
            actions, window = self.app.window.menus.actions, self.app.window
            keyed = [name for name, each in actions.items() if each.shortcuts() and name != "quit"]
            self.command(keyed[self._choose([f"command {name}" for name in keyed])])
            if window is self.app.window:
                self._act(label, self.hands.let_go, control)

    def _let_the_program_run(self):
        mode = self.app.window.programs.mode
        if mode and mode.control.is_busy and self.random.random() < 0.3:
            self.app.wait_until(lambda: not mode.control.is_busy)

    def _give_a_command(self):
        window = self.app.window
        self._focus(window)
        offered = [name for name, action in window.menus.actions.items() if action.isEnabled()]
        self.command(offered[self._choose([f"command {name}" for name in offered])])

    def command(self, name):
        window, action = self.app.window, self.app.window.menus.actions[name]

        def give():
            if name == "paste":
                QApplication.clipboard().setText(self.random.choice([*FILES.values(), ""]))
            if action.shortcuts() and window.area.hasFocus():
                self.report.note("by key")
                QTest.keySequence(window.area, self.random.choice(action.shortcuts()))
            else:
                window.menus.update()  # as opening its menu does
                action.trigger()

        if not QApplication.activeModalWidget():
            self._act(f"command {name}", give)

    def _pick_from(self, title):
        self._pick_in(self.app.window.menus.menus[title], f"{plain_words(title)} menu")

    def _pick_in(self, menu, label=""):
        if not isinstance(menu, QMenu):
            menu.close()
            return
        if not menu.isVisible():
            menu.aboutToShow.emit()
        offered = [each for each in menu.actions() if each.isEnabled() and each.text()]
        names = {action: name for name, action in self.app.window.menus.actions.items()}
        labels = [
            f"command {names[each]}"
            if each in names
            else label or f"menu: {plain_words(each.text())}"
            for each in offered
        ]
        menu.close()
        if offered:
            action = offered[place := self._choose(labels)]
            if inner := action.menu():
                self._pick_in(inner, label or f"menu: {plain_words(action.text())}")
            else:
                self._act(
                    labels[place], lambda: (self.report.note(action.text()), action.trigger())
                )

    def _dialog(self):
        if modal := QApplication.activeModalWidget():
            return modal
        beside = (e for e in QApplication.topLevelWidgets() if isinstance(e, QDialog))
        shown = [each for each in beside if each.isVisible()]
        return shown[0] if shown and self.random.random() < 0.5 else None

    def _use_dialog(self, dialog):
        self._focus(dialog)
        if dialog is not (QApplication.activeModalWidget() or dialog) or not dialog.isVisible():
            return
        name, chance = type(dialog).__name__, self.random.random()
        okay = dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok)
        if okay and okay.isEnabled() and chance < 0.3:
            self._act(f"{name}: OK", partial(QTest.mouseClick, okay, LEFT))
        elif chance > 0.96:
            self._act(f"{name}: Escape", partial(QTest.keyClick, dialog, Qt.Key.Key_Escape))
        else:
            self._work_a_control(dialog)

    def _answer(self):
        box = QApplication.activeModalWidget()
        if box and not _is_question(box) and any(map(_is_question, QApplication.topLevelWidgets())):
            box.reject()  # a job has opened it in front of the question
        elif _is_question(box):
            buttons = {box.standardButton(each).name: each for each in box.buttons()}
            usual = self.random.choice([*buttons, *buttons.keys() & {"Discard", "Yes"}])
            answer = self.answers.pop() if self.answers else usual
            self.report.note(f"answer {answer}")
            self.record.discarding = answer == "Discard"
            buttons[answer].click()

    def round_trip(self, trip):
        self._act(trip.__name__.replace("_", " "), partial(trip, self), is_timed=False)

    def _resize(self):
        self.app.window.resize(*self.random.choice(_SIZES))

    def _drop(self):
        offered, path = QMimeData(), self.random.choice(self.system.to_open())
        offered.setUrls([QUrl.fromLocalFile(path)])
        self.report.note(path.name)
        drop = QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, offered, LEFT, PLAIN)
        self.app.window.dropEvent(drop)
