"""Writes a lesson beside the window, which shows each change as it is made."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget, QPushButton, QTabWidget, QWidget

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.base.numerals import counted
from descent_lab.engine.session.experiment import MAX_STAGES, Lesson, Stage
from descent_lab.engine.session.proofreading import proofread
from descent_lab.gui.control.controller import Controller
from descent_lab.gui.dialogs.dialog import Dialog
from descent_lab.gui.dialogs.stage_form import StageForm
from descent_lab.gui.panels.form import Form
from descent_lab.gui.panels.stage_controls import OTHER_CONTROLS, setting_of
from descent_lab.gui.plots.catalogue import PLOTS, plots_for
from descent_lab.gui.tabs.tabs import Tabs
from descent_lab.gui.widgets.basic import button, column, explain, note, row, scrolling


def _controls(form: Form) -> dict[str, str]:
    titles: dict[str, str] = {}
    for key, field in form.fields.items():
        name, caption = setting_of(key), field.control.accessibleName()
        titles[name] = f"{name}  ({caption})" if caption.lower() not in ("", name) else name
    return {"rate": titles["rate"]} | OTHER_CONTROLS | dict(sorted(titles.items()))


class LessonEditor(Dialog):
    """Nothing waits for an OK: what is typed is in the experiment, and in its recovery copy."""

    def __init__(self, controller: Controller, settings: Form, tabs: Tabs, parent: QWidget) -> None:
        super().__init__("Write a lesson", parent, asks=False)
        self._controller, self._guide = controller, controller.guide
        self._removed: list[tuple[int, Stage]] = []
        self._listed: tuple[Lesson, int] | None = None
        self.title, self.summary, self.stages = QLineEdit(), QLineEdit(), QListWidget()
        about = QFormLayout()
        for caption, edit in (("Title", self.title), ("Summary", self.summary)):
            explain(edit, caption)
            about.addRow(caption, edit)
            edit.textEdited.connect(self._retitle)
        plots = {entry.name: entry.title or entry.name.capitalize() for entry in PLOTS}
        self.form = StageForm(plots, _controls(settings), tabs.titles)
        self.form.setParent(self)
        self.form.hide()
        self.pages = QTabWidget()
        for page, title in ((self.form.words, "Words"), (self.form.shown, "What it shows")):
            self.pages.addTab(scrolling(column(page)), title)
        self.add = button("Add", "A new stage, set up as the window is now", self._add)
        self.remove = button("Remove", "Remove this stage", self._remove, icon="remove")
        self.restore = button("Put back", "The stage last removed", self._restore, icon="return")
        self.up = button("Move up", "Move up", lambda: self._move(-1), icon="up")
        self.down = button("Move down", "Move down", lambda: self._move(1), icon="down")
        self.take = button(
            "Use the window's run", "Its settings, view, step and pinned runs", self._take
        )
        self.play = button(
            "Try it", "Set this stage up, as a student will find it", self._play, look="tinted"
        )
        self.set_up = note()
        explain(self.stages, "Stages")
        self.stages.setMaximumWidth(220)
        listing = column(self.stages, row(self.add, self.up, self.down, self.remove, self.restore))
        stage = column(self.pages, row(self.set_up, self.take, self.play, grow=self.set_up))
        self.arrange(
            about, body := row(listing, stage, grow=stage, gap=12), grow=body, lines=(48, 35)
        )
        for each in self.buttons.findChildren(QPushButton):
            each.setAutoDefault(False)  # Enter ends a line, not the editing
        self.stages.currentRowChanged.connect(self._choose)
        self.form.edited.connect(self._edit)
        controller.opened.connect(self.close)
        controller.changed.connect(self._sync)
        self._sync()

    @property
    def _lesson(self) -> Lesson:
        return self._controller.snapshot.lesson

    def _write(self, stages: Sequence[Stage], place: int, refill: bool = True) -> None:
        try:
            lesson = replace(self._lesson, stages=tuple(stages))
        except InputError as error:
            self.message.say(str(error))
            return
        self._listed = None if refill else (lesson, place)
        self._controller.set_lesson(lesson, place)
        self._list()

    def _retitle(self) -> None:
        lesson = replace(self._lesson, title=self.title.text(), summary=self.summary.text())
        self._listed = lesson, self._guide.place
        self._controller.set_lesson(lesson, self._guide.place)

    def _replace(self, stage: Stage, refill: bool) -> None:
        stages = list(self._lesson.stages)
        stages[self._guide.place] = stage
        self._write(stages, self._guide.place, refill)

    def _edit(self) -> None:
        if not (stage := self._guide.stage):
            return
        try:
            self._replace(self.form.read(stage), refill=False)
        except InputError as error:  # a number can't be read, but the words are still kept
            self._replace(self.form.read(stage, but_numbers=True), refill=False)
            self.message.say(str(error))

    def _choose(self, place: int) -> None:
        if place >= 0:
            self._guide.show_to_author(place)

    def _add(self) -> None:
        stages, before = list(self._lesson.stages), self._guide.stage
        stage = Stage(settings=self._controller.snapshot.settings)
        if before:
            stage = replace(stage, controls=before.controls, plots=before.plots, tab=before.tab)
        place = self._guide.place + bool(before)
        stages.insert(place, self._guide.with_the_run_on_screen(stage))
        self._write(stages, place)
        self.pages.setCurrentIndex(0)
        self.form.title.setFocus()

    def _remove(self) -> None:
        stages, place = list(self._lesson.stages), self._guide.place
        self._removed.append((place, stages.pop(place)))
        self._write(stages, max(min(place, len(stages) - 1), 0))

    def _restore(self) -> None:
        stages, (place, stage) = list(self._lesson.stages), self._removed.pop()
        stages.insert(place := min(place, len(stages)), stage)
        self._write(stages, place)

    def _move(self, places: int) -> None:
        stages, place = list(self._lesson.stages), self._guide.place
        stages.insert(place + places, stages.pop(place))
        self._write(stages, place + places)

    def _take(self) -> None:
        if stage := self._guide.stage:
            self._replace(self._guide.with_the_run_on_screen(stage), refill=True)

    def _play(self) -> None:
        self._controller.lesson_edited.emit()
        self._guide.enter(self._guide.place)

    def _sync(self) -> None:
        for each in (self.add, self.take):
            each.setEnabled(not self._controller.snapshot.blank)
        if (now := (self._lesson, self._guide.place)) == self._listed:
            return
        self._listed = now
        self.title.setText(self._lesson.title)
        self.summary.setText(self._lesson.summary)
        if stage := self._guide.stage:
            self.form.fill(stage)
        self._list()

    def _list(self) -> None:
        stages, place, stage = self._lesson.stages, self._guide.place, self._guide.stage
        self.stages.blockSignals(True)
        titles = [f"{at}. {each.title}" for at, each in enumerate(stages, 1)]
        if titles != [self.stages.item(at).text() for at in range(self.stages.count())]:
            self.stages.clear()
            self.stages.addItems(titles)
        self.stages.setCurrentRow(place)
        self.stages.blockSignals(False)
        for part in (self.pages, self.remove, self.play):
            part.setEnabled(stage is not None)
        self.take.setVisible(stage is not None)
        self.up.setEnabled(place > 0)
        self.down.setEnabled(place < len(stages) - 1)
        self.restore.setEnabled(bool(self._removed) and len(stages) < MAX_STAGES)
        self.set_up.say(self._describe(stage) if stage else "Set the window up, then press Add.")
        is_quick = stage and not self._controller.editor.is_heavy(stage.settings)
        fault = stage and (proofread(stage, with_names=bool(is_quick)) or self._unsuited(stage))
        self.message.say(fault or "")

    def _unsuited(self, stage: Stage) -> str:
        """Known only while the stage's own run is on screen."""
        snapshot, clicked = self._controller.snapshot, stage.question.plot if stage.question else ""
        if clicked and stage.plots and clicked not in stage.plots:
            return "Tick the plot that is to be clicked on, under What it shows."
        lacking = {*(stage.plots or ()), clicked} - {"", *plots_for(snapshot.problem)}
        if lacking and snapshot.settings == stage.settings:
            return f"This problem has no “{min(lacking)}” plot."
        return ""

    @staticmethod
    def _describe(stage: Stage) -> str:
        settings, others = stage.settings, len(stage.rivals)
        problem = settings.formula if settings.table is None else settings.table.name
        beside = f", with {counted(others, 'other run')}" if others else ""
        return f"Sets up {(problem or '')[:40]} at step {stage.step:,}{beside}."
