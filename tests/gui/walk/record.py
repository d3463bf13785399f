"""The walk's own record of the user's work, against which it checks that no edit is lost.

1. What is entered comes into force, or is refused in view.
2. Nothing changes but what the action is about.
3. Settings and data that are replaced can be had back with Undo.
4. Unsaved work goes only on the answer Discard.
"""

import math
import re
from collections import Counter
from functools import cache

from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QPlainTextEdit

from descent_lab.engine.files.experiment_file import load_experiment
from descent_lab.gui.dialogs.stage_form import _as_typed
from tests.gui.walk.controls import ancestors, field_of
from tests.gui.walk.work import (
    SETTINGS,
    differences,
    parts_in,
    parts_of,
    settings_parts,
    words_in,
)

_RATE, _EVERY = "rate rate_changes", " ".join(SETTINGS)
_START = "start pins"  # racers keep to the same start
_COST = "cost delta schedule decay decay_steps"
_MODEL = f"model fixed scale degree interactions intercept {_START} {_RATE} {_COST}"
_OPTIMIZER = "optimizer hyper typed_rule"
# What an action may change, by its label. A field may also change the setting of its name.
_MAY_CHANGE = {
    "field formula": f"bounds {_START}",
    r"field (model|typed model|y)\b": f"x {_MODEL}",
    r"field (x|degree|interactions|intercept)\b": f"{_START}",
    "field cost": _COST,
    "field schedule": "decay decay_steps",
    "field steps": "decay_steps",
    "field validation": "stop",
    r"field (loss|step-size|gradient|patience)\b": "stop",
    "field start": _START,
    "StartControl: Random": f"seed {_START}",
    "field scaled|Turn scaling off": f"scale {_START}",
    "field (scale|seed|fixed|l1|l2|validation|shuffle)": "pins",
    "field rate|SweepTab|plot SweepPlot": _RATE,
    "field optimizer|RuleDialog": _OPTIMIZER,
    "SweepTab: Use|plot RateAndBeta": f"hyper {_RATE}",
    "plot ": f"{_START} {_RATE}",
    "editing a plot|BlankPlot|DataTab": f"table {_START}",
    "ColumnsDialog": f"x y {_MODEL}",
    "command (undo|redo)|RunsTab: Return to|Asking|ChoiceButton|ClickTarget": f"{_EVERY} pins",
    "StatusArea|FindingsDialog": " ".join(SETTINGS - {"table", "formula"}) + " pins",
    "command reset|Toolbar: Reset": _RATE,
    "command (pin|unpin|rates|batches)$|Toolbar: Pin|RunsTab": "pins",
    "command (four|optimizers)|Rate of ": f"pins {_RATE}",
    "CheckTab|MarksDialog": "trace",
    "BreakpointsTab": "breakpoints",
    "LessonEditor": "lesson",
}
_REMOVES_PINS = "command unpin|RunsTab: Remove"
_REMOVES_WORDS = "LessonEditor: (Remove|The student)"
_JOBS_THAT_EDIT = {"settings", "race", "check"}
# What is asked about even where nothing was ever saved.
_ALWAYS_WORK = {"table", "formula", "lesson", "trace"}


@cache
def _may_change(label):
    named = " ".join(parts for key, parts in _MAY_CHANGE.items() if re.search(key, label))
    own = label.split()[1:2] if label.startswith("field ") else []
    return frozenset([*named.split(), *own])


def _number(text):
    """Only what Python reads too. Other ways of writing a number have tests of their own."""
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None


def _pin_value(pin):
    return pin.name, settings_parts(pin.settings)


class Record:
    """Told of each action before it is taken, and checked after it."""

    def __init__(self, window):
        self._window, self._controller, self._form = window, window.controller, window.panel.form
        self.discarding = False  # that was the answer to a question, during this action
        self._controller.opened.connect(self._opened)
        self._controller.guide.entered.connect(self._staged)
        self._controller.raced.connect(self._raced)
        window.document.renamed.connect(self._saved)
        self._begin()

    def _begin(self):
        self._session, self._origin = self._controller.session, self._window.document.origin
        self._settings, self._is_own = self._session.settings, False
        self._pin_count, self._is_undoing = len(self._session.pins), False
        self.parts = parts_in(self._session)
        self._safe = [self.parts]  # as on disk, and as each stage or race has left it since
        self._safe_pins = [*map(_pin_value, self._session.experiment().pins)]
        self._allowed, self._not_edits = set(), set()
        self._entries = {}  # by control: what it may change, and a check that it did
        self._pins = {}  # each that was made by hand, and its name
        self._label, self._replaced_words, self._new_words = "", [], []

    def recovered(self):
        self._safe = [self._safe[0] | {"trace": None}]

    def allow(self, label):
        changes = _may_change(label)
        if changes & SETTINGS and self._settings.rate_changes:
            changes |= _may_change("field rate")  # the run starts again, at the rate in force
        self._supersede(changes)

    def _supersede(self, changes):
        self._allowed |= changes
        self._entries = {
            control: (parts, None if parts & changes - {"pins"} else verify)
            for control, (parts, verify) in self._entries.items()
        }

    def before(self, label, widget=None):
        self._label = label
        self.allow(label)
        if label == "JobBar: Cancel":
            self._entries = {
                control: (parts, None) for control, (parts, _) in self._entries.items()
            }
        if getattr(widget, "editing", False):
            self.allow("editing a plot")

    def enters(self, field, value):
        def verify():
            if field.message.text() or field.isHidden():
                return
            plan = self._session.run.plan
            if field is self._form.fields["rate"]:
                shown = value if value in (plan.settings.rate, *rates(plan.settings)) else None
            elif label.startswith("field start") and plan.settings.fixed:
                return  # a held parameter starts where it is held
            elif isinstance(shown := field.shown(plan), str) and isinstance(value, float):
                shown = _number(shown.replace(",", ""))
                shown = value if shown is None or math.isclose(shown, value) else shown
            assert shown == value, f"lost: {value!r} in {label}, which has {shown!r}"

        def rates(settings):
            return (rate for _, rate in settings.rate_changes)

        label, opens_dialog = self._label, value in ("\n", "typed")
        parts = _may_change(label) | _may_change("field rate")
        self._entries[field.control] = parts, None if opens_dialog or value is None else verify

    def types(self, edit, label, text):
        view = next((e for e in ancestors(edit) if isinstance(e, QAbstractItemView)), None)
        if field := field_of(edit):
            is_formula = label in ("field formula", "field typed model")
            self.enters(field, text if is_formula else _number(text))
        elif view:
            cell = view.indexAt(edit.geometry().center())
            self._entries[view] = _may_change(label), self._cell_check(cell, label, text)
        elif label.startswith("CheckTab") and (text or edit.toPlainText()):
            self._entries[edit] = {"trace"}, lambda: self._check_trace(text)
        elif label.startswith("LessonEditor") and not re.search("At step|Near enough", label):
            old = _as_typed(edit) if isinstance(edit, QPlainTextEdit) else edit.text()
            self._replaced_words, self._new_words = words_in(old), words_in(text)

    def _check_trace(self, text):
        assert self._session.trace == text, "lost: the text in Check"

    def _cell_check(self, cell, label, text):
        row, place, tab = cell.row(), cell.column(), self._window.tabs

        def named():
            assert self._session.name_of(pin) == text, "lost: a pin's name"
            if pin in self._session.pins:
                self._pins[pin] = pin.name

        def edited():
            column = self._session.settings.table.columns[place - 1]
            if column.kind == "number" and not tab.data.table.grid.rows.refused:
                assert column.values[row] == value, f"lost: {value} in a cell"

        if label.startswith("RunsTab"):
            pin = self._session.pins[row - 1]
            return named if text and text != self._session.name_of(pin) else None
        return edited if (value := _number(text)) is not None and place else None

    def _is_being_typed(self, control):
        if isinstance(control, QAbstractItemView):
            return control.state() == QAbstractItemView.State.EditingState
        return isinstance(control, QLineEdit) and control.isModified()

    def _staged(self):
        self._supersede(SETTINGS | {"pins"})
        self._not_edits |= SETTINGS | {"pins"}

    def _raced(self):
        self._not_edits |= {"pins", *_may_change("field rate")}

    def _saved(self):
        self._origin = self._window.document.origin
        on_disk = load_experiment(self._origin.path)
        self._safe, self._safe_pins = [parts_of(on_disk)], [*map(_pin_value, on_disk.pins)]

    def _opened(self):
        try:
            self.check_nothing_was_discarded(closing=False)
        finally:
            self._begin()

    def check_nothing_was_discarded(self, closing):
        session, origin = self._session, self._origin
        now = parts_in(session)
        edits = set.intersection(*(differences(each, now) for each in self._safe)) - self._not_edits
        if session.blank:
            edits -= SETTINGS
        if not origin.path and not (closing and not origin.lesson):
            edits &= _ALWAYS_WORK | ({"model"} if session.settings.is_typed else set())
        by_hand = self._pins.keys() & {*session.pins}
        if any(_pin_value(pin.saved()) not in self._safe_pins for pin in by_hand):
            edits.add("pins")
        assert self.discarding or not edits, f"lost without asking: {sorted(edits)}"

    def after(self, is_mid_drag=False):
        session, self.discarding = self._session, False
        before, self.parts = self.parts, (now := parts_in(session))
        changed = differences(before, now)
        for name in changed - self._allowed:
            raise AssertionError(f"lost: {name} changed\nfrom {before[name]}\nto {now[name]}")
        if self._not_edits:
            self._safe.append(self._safe[-1] | {name: now[name] for name in self._not_edits})
            self._safe_pins += [_pin_value(pin.saved()) for pin in session.pins if not pin.by_hand]
        is_mid_drag |= "settings" in self._controller.jobs.running  # its end may be what is fitted
        self._check_undo(is_own=not (is_mid_drag or "table" in self._not_edits))
        self._not_edits = set()
        self._check_pins()
        self._check_words(before["lesson"], now["lesson"])
        if not self._controller.jobs.running.keys() & _JOBS_THAT_EDIT:
            self._check_entries()

    def _check_entries(self):
        self._allowed = set()
        for control, (parts, verify) in [*self._entries.items()]:
            field = field_of(control)
            # An entry that was refused is tried again with the next.
            if self._is_being_typed(control) or (field and field.held):
                self._allowed |= parts
                if field and field.message.text() and not self._is_being_typed(control):
                    self._entries[control] = parts, None  # it has been refused in view
            else:
                del self._entries[control]
                if verify and not self._session.blank:
                    verify()

    def _check_undo(self, is_own):
        session, replaced, was_undoing = self._session, self._settings, self._is_undoing
        self._is_undoing = self._controller.editor.settings in session.undo.earlier[-1:]
        if replaced == session.settings:
            return
        was_own, self._is_own, self._settings = self._is_own, is_own, session.settings
        was_own &= replaced.table is None or len(replaced.table) > 0
        was_own &= not was_undoing  # Undo may end and an edit follow, which rightly ends Redo
        staged = [stage.settings for stage in session.lesson.stages]
        if was_own and replaced not in (*staged, *session.undo.earlier, *session.undo.later):
            raise AssertionError("lost: Undo lacks the settings that were replaced")

    def _check_pins(self):
        pins = list(self._session.pins)
        if re.search(_REMOVES_PINS, self._label):
            self._pins = {pin: name for pin, name in self._pins.items() if pin in pins}
        rivals = [rival for stage in self._session.lesson.stages for rival in stage.rivals]
        for pin in self._pins.keys() - pins:
            name = pin.name if pin.has_automatic_name else self._pins[pin]  # it follows the rate
            held = [(rival.name, rival.settings) for rival in rivals]
            assert (name, pin.run.settings) in held, "lost: a run that was pinned by hand"
            del self._pins[pin]
        if re.search("command pin|Toolbar: Pin", self._label) and len(pins) > self._pin_count:
            self._pins[pins[-1]] = pins[-1].name
        self._pin_count = len(pins)

    def _check_words(self, before, now):
        replaced, new = self._replaced_words, self._new_words
        self._replaced_words = self._new_words = []
        if (new or before is not now) and not re.search(_REMOVES_WORDS, self._label):
            kept = Counter(words_in(before)) - Counter(replaced) + Counter(new)
            missing = kept - Counter(words_in(now))
            assert not missing, f"lost: words of the lesson\n{[*missing]}"
