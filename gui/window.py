"""The main window: puts the parts together, and remembers how they were arranged."""

from weakref import ref

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow, QMenu

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.files.lessons import RESOURCES, lesson_number
from descent_lab.engine.session.experiment import Experiment
from descent_lab.engine.session.session import Session
from descent_lab.gui.appearance import Appearance
from descent_lab.gui.commands import commands_of
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.control.jobs import WRITING
from descent_lab.gui.debug.opening import ProgramOpener
from descent_lab.gui.dialogs.dialog import message_box
from descent_lab.gui.files.autosave import Autosave
from descent_lab.gui.files.document import Document
from descent_lab.gui.files.exporter import Exporter
from descent_lab.gui.files.opener import Opener
from descent_lab.gui.files.origin import Origin
from descent_lab.gui.files.reopen import Reopener
from descent_lab.gui.keyboard import KeySharing
from descent_lab.gui.menus import Menus
from descent_lab.gui.panels.lesson import LessonPane
from descent_lab.gui.panels.parameters import ParameterPanel
from descent_lab.gui.panels.plot_area import PlotArea
from descent_lab.gui.panels.status import StatusArea
from descent_lab.gui.panels.toolbar import Toolbar
from descent_lab.gui.panels.workspace import Workspace
from descent_lab.gui.preferences import Preferences
from descent_lab.gui.tabs.tabs import Tabs
from descent_lab.gui.widgets.basic import column, holding
from descent_lab.gui.wording import in_the_window

_FIRST_SIZE = QSize(1440, 860)
_FRAME = QSize(4, 40)  # the title bar and borders, which are not known until the window is shown


class MainWindow(QMainWindow):
    """One experiment, with everything that shows and changes it."""

    def __init__(
        self, session: Session, origin: Origin | None = None, goal: Experiment | None = None
    ) -> None:
        """`goal` is the experiment in full, if the session was made from it at step 0."""
        preferences = Preferences()
        appearance = Appearance(preferences)  # first, since a window takes its font as it is made
        super().__init__()
        self.preferences, self.appearance = preferences, appearance
        appearance.setParent(self)
        self.controller = controller = Controller(session, self)
        self.document = Document(controller, self.preferences, self)
        self.opener = Opener(controller, self.document, self.preferences, self)
        self.autosave = Autosave(controller, self.document, self)
        self.reopener = Reopener(controller, self.opener, self.autosave, self)
        new_menu = QMenu(self)
        self.panel = ParameterPanel(controller, new_menu)
        self.tabs = Tabs(controller, self.appearance.theme)
        self.area = PlotArea(controller, self.tabs, self.appearance.theme)
        self.status = StatusArea(controller)
        self.lesson = LessonPane(controller)
        self.workspace = Workspace(controller, self.panel, self.area, self.lesson)
        self.exporter = Exporter(controller, self.document, self.area)
        self._layout = column(gap=0)
        self.programs = ProgramOpener(self, self._layout)
        self.menus = Menus(self, commands_of(self), new_menu, self.opener, self.preferences)
        self.toolbar = Toolbar(controller, self.menus.actions)
        self._before_projector: tuple[Qt.WindowState, bool, bool] | None = None
        self._left_with: object = None  # the run that was on show when the lesson was closed
        KeySharing(self)
        self._arrange()
        self.appearance.begin()
        self._connect()
        self._recall()
        self.document.begin(session, origin, goal)

    def _arrange(self) -> None:
        for part in (self.toolbar, self.workspace, self.status):
            self._layout.addWidget(part, int(part is self.workspace))
        self.setCentralWidget(holding(self._layout))
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.setAcceptDrops(True)
        self.area.setFocus()

    def _connect(self) -> None:
        controller = self.controller
        controller.moved.connect(self.menus.update)
        controller.changed.connect(self.retitle)
        self._problem = ref(controller.snapshot.problem)
        controller.changed.connect(self._close_stale_menus)
        controller.lesson_edited.connect(lambda: self.show_notes(True))
        controller.jobs.failed.connect(self._report)
        self.document.renamed.connect(self.retitle)
        self.appearance.changed.connect(lambda: self.workspace.show_parts())
        self.appearance.changed.connect(self.area.set_theme)
        self.appearance.changed.connect(self.tabs.set_theme)
        self.appearance.changed.connect(controller.announce)  # for text that has colours in it
        self.opener.notes_wanted.connect(self.show_notes)
        self.reopener.reopened.connect(
            lambda: self.show_notes(self.preferences.get("notes", False))
        )
        self.opener.formula_wanted.connect(self._edit_formula)
        self.opener.program_wanted.connect(self.programs.open)
        self.lesson.sample_asked.connect(self.programs.open_sample)
        self.panel.form.entered.connect(self.area.setFocus)
        self.panel.problem.columns_asked.connect(self.opener.choose_columns)
        self.tabs.tabBarDoubleClicked.connect(lambda: self.area.enlarge(self.tabs))
        self.toolbar.name.clicked.connect(self.show_gallery)
        self.lesson.closed.connect(self.toggle_lesson)
        self.lesson.next_asked.connect(
            lambda: self.opener.open_lesson(self.opener.next_lesson() or "")
        )

    def _close_stale_menus(self) -> None:
        """A job may change the problem under a menu that lists its parameters, plots or columns."""
        if (problem := self.controller.snapshot.problem) is not self._problem():
            self._problem = ref(problem)
            while (menu := QApplication.activePopupWidget()) and menu.close():
                pass

    def retitle(self) -> None:
        program, own = self.programs.path, f"{self.document.name}{' *' * self.document.edited}"
        self.setWindowTitle(f"{program.name if program else own} – Descent Lab")
        self.toolbar.name.say(self._kind(), self.document.name)
        self.lesson.offer_next(self.opener.next_lesson() is not None)

    def _kind(self) -> str:
        snapshot, lesson = self.controller.snapshot, self.document.origin.lesson
        if lesson and (number := lesson_number(lesson)) is not None:
            return f"Lesson {number}" if number else "Start here"
        return "Race" if snapshot.racers else "Landscape" if lesson else "Experiment"

    def show_gallery(self) -> None:
        from descent_lab.gui.dialogs.gallery import Gallery

        names = "open", "debug", "formula", "empty", "generate"
        own = [self.menus.actions[name] for name in names]
        Gallery(self.opener.open_lesson, own, self.document.origin.lesson, self).open()

    def _report(self, error: InputError) -> None:
        message_box(self, in_the_window(str(error))).open()

    def _edit_formula(self) -> None:
        self.workspace.show_parts(panel=True)
        self.show_notes(False)
        if isinstance(edit := self.panel.problem.formula.control, QLineEdit):
            edit.setFocus()
            edit.selectAll()

    def show_notes(self, shown: bool) -> None:
        self.controller.guide.follow(shown)
        self.workspace.show_parts(notes=shown)

    def toggle_lesson(self) -> None:
        """Out to the full window, or back to the stage, which is set up again if need be."""
        controller, is_back = self.controller, self.lesson.isHidden()
        session, stage = controller.session, controller.guide.stage
        was_begun, left_with, self._left_with = (
            session.stage is not None,
            self._left_with,
            session.run,
        )
        is_changed = was_begun and stage and stage.is_focused and left_with is not session.run
        with controller.drawing_once():
            self.show_notes(is_back)
            if is_back and is_changed:
                controller.guide.enter(controller.guide.place)

    def write_lesson(self) -> None:
        from descent_lab.gui.dialogs.lesson_editor import LessonEditor

        editor = self.findChild(LessonEditor) or LessonEditor(
            self.controller, self.panel.form, self.tabs, self
        )
        editor.show()
        editor.raise_()

    def escape(self) -> None:
        if self.appearance.projector and self.area.enlarged is None and self.area.hasFocus():
            self.toggle_projector()
        self.area.enlarge(None)
        self.area.setFocus()

    def toggle_projector(self) -> None:
        before, self._before_projector = self._before_projector, None
        if before is None:
            self._before_projector = (
                self.windowState(),
                self.panel.isHidden(),
                self.lesson.isHidden(),
            )
        stage = self.controller.snapshot.stage
        folds = not (stage and stage.is_focused)  # a stage has already put away what it can
        full = Qt.WindowState.WindowFullScreen, folds, folds
        state, panel_hidden, lesson_hidden = before or full
        self.workspace.show_parts(panel=not panel_hidden)
        self.show_notes(not lesson_hidden)
        self.appearance.set_projector(before is None)
        self.setWindowState(state)
        self.area.setFocus()

    def _recall(self) -> None:
        preferences, room = self.preferences, self.screen().availableSize()
        if not self.restoreGeometry(preferences.get("geometry", QByteArray())):
            self.resize(_FIRST_SIZE.boundedTo(room - _FRAME))
        self.area.recall(preferences.get("gutters", ""))
        self.toolbar.set_speed(preferences.get("speed", self.toolbar.speed.currentIndex()))
        motion, digits = self.controller.motion, self.tabs.this_step.digits
        motion.set_enabled(preferences.get("motion", motion.enabled))
        if (least := preferences.get("least digits", digits.value())) != digits.value():
            digits.setValue(least)

    def _remember(self) -> None:
        if self.appearance.projector:
            self.toggle_projector()
        self.area.enlarge(None)
        for name, value in {
            "geometry": self.saveGeometry(),
            "gutters": self.area.remembered(),
            "motion": self.controller.motion.enabled,
            "notes": not self.lesson.isHidden(),
            "speed": self.toolbar.speed.currentIndex(),
            "least digits": self.tabs.this_step.digits.value(),
        }.items():
            self.preferences.set(name, value)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() is None and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the cells dragged
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.receive(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.controller.transport.pause()
        still_reopening = self.reopener.close()
        self.controller.jobs.cancel("open")
        written = self.controller.jobs.wait_for(WRITING)  # else its message must be seen
        if not (written and self.document.may_discard(closing=True)):
            event.ignore()
            return
        self.controller.player.pause()
        self.controller.jobs.close()
        self._remember()
        self.hide()  # the record of a large table takes a while to write
        self.programs.close()
        self.autosave.close(keep=not still_reopening)
