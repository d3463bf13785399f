"""Finds whatever can be worked in a window, and works it by its type, with real events."""

import re
from functools import cache

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputMethodEvent, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QSplitterHandle,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from descent_lab.gui.panels.form import Field
from descent_lab.gui.plots.plot import Plot
from tests.gui.driver import LEFT, RIGHT, drawn
from tests.gui.walk.inputs import texts_for

Key, PLAIN, NO_BUTTON = Qt.Key, Qt.KeyboardModifier.NoModifier, Qt.MouseButton.NoButton
_KEYS = [Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down, Key.Key_Plus, Key.Key_Minus]
_HANDLES = ["data", "point", "handles", "class 1", "held out", "chord ends"]
# Their words come from a lesson or a diagnosis, so one label stands for all of them.
_NAMELESS = ("ChoiceButton", "Tile", "StatusArea", "FindingsDialog")


def _is_ours(kind):
    return kind.__module__.startswith("descent_lab")


@cache
def _way_to_work(kind):
    """The name of a method of `Hands`, or None for a widget that only shows something."""
    for base, way in (
        (QAbstractButton, "press"),
        ((QLineEdit, QPlainTextEdit), "type_in"),
        (QComboBox, "choose"),
        (QHeaderView, None),
        (QAbstractItemView, "use_list"),
        (QTabBar, "turn_tab"),
        ((QAbstractSlider, QSplitterHandle), "slide"),
    ):
        if issubclass(kind, base):
            return way
    own = (name for each in kind.__mro__ if _is_ours(each) for name in vars(each))
    return "point" if any(name.startswith("mouse") for name in own) else None


def controls_in(parent):
    found = (each for each in parent.findChildren(QWidget) if _way_to_work(type(each)))
    return [e for e in found if e.isVisible() and e.isEnabled() and e.window() is parent]


def ancestors(widget):
    while widget:
        yield widget
        widget = widget.parentWidget()


def field_of(widget):
    return next((each for each in ancestors(widget) if isinstance(each, Field)), None)


def plain_words(text):
    return re.sub(r"[-−]?\d[\d.,e-]*", "#", text.replace("&", ""))


def label_of(widget, form):
    """Such as "field rate", "field rate MarkedSlider" or "RunsTab: Remove"."""
    kind = type(widget).__name__
    if field := field_of(widget):
        name = next((name for name, each in form.fields.items() if each is field), "")
        return f"field {name}" if widget is field.control else f"field {name} {kind}"
    if isinstance(widget, Plot):
        return f"plot {kind}"
    kinds = (type(each) for each in ancestors(widget))
    owners = [k.__name__ for k in kinds if _is_ours(k) and ".widgets." not in k.__module__]
    owner = "LessonEditor" if "LessonEditor" in owners else (owners or ["Qt"])[0]
    words = widget.accessibleName() or widget.property("text")
    is_named = words and owner not in _NAMELESS and not isinstance(widget.parent(), QTabBar)
    return f"{owner}: {plain_words(words) if is_named else kind}"


def enter_text(edit, text):
    """In one event, as an input method does."""
    edit.setFocus()
    edit.selectAll()
    if text:
        event = QInputMethodEvent()
        event.setCommitString(text)
        QApplication.sendEvent(edit, event)
    else:
        QTest.keyClick(edit, Key.Key_Delete)


class Hands:
    """Each way of working a control tells `record` what it is about to enter."""

    def __init__(self, random, record, note):
        self.random, self.record, self.note = random, record, note
        self.held = None  # a drag that has not been let go

    def work(self, widget, label):
        getattr(self, _way_to_work(type(widget)))(widget, label)

    def _chance(self, share):
        return self.random.random() < share

    def _spot(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def _drag(self, widget, spots, button=LEFT):
        self.note(f"{button.name} {[spot.toTuple() for spot in spots]}")
        QTest.mousePress(widget, button, PLAIN, spots[0])
        for spot in spots[1:]:
            self._move(widget, spot, button)
        self.held = widget, button, PLAIN, spots[-1]
        if isinstance(widget.window(), QDialog) or self._chance(0.95):
            self.let_go()

    def let_go(self):
        held, self.held = self.held, None
        if held and isValid(held[0]):
            QTest.mouseRelease(*held)

    def _move(self, widget, spot, held=NO_BUTTON):
        places = QPointF(spot), QPointF(widget.mapToGlobal(spot))
        event = QMouseEvent(QEvent.Type.MouseMove, *places, NO_BUTTON, held, PLAIN)
        QApplication.sendEvent(widget, event)

    def _key(self, widget, key, modifier=PLAIN):
        self.note(key.name)
        widget.setFocus()
        QTest.keyClick(widget, key, modifier)

    def press(self, button, label):
        spot = QPoint(min(8, button.width()), button.height() // 2)
        # One that has only just been shown may not have been laid out yet.
        if (field := field_of(button)) and button is field.control and button.hitButton(spot):
            self.record.enters(field, not button.isChecked())
        QTest.mouseClick(button, LEFT, PLAIN, spot)

    def type_in(self, edit, label):
        if edit.isReadOnly():
            return
        self.note(repr(text := self.random.choice(texts_for(label))))
        self.record.types(edit, label, text)
        enter_text(edit, text)
        if isinstance(edit, QLineEdit) and self._chance(0.8):  # or it is left for the next action
            self.note((key := Key.Key_Return if self._chance(0.8) else Key.Key_Tab).name)
            QTest.keyClick(edit, key)

    def choose(self, box, label):
        if not box.count():
            return
        box.setFocus()
        box.setCurrentIndex(place := self.random.randrange(max(box.count(), 1)))
        self.note(repr(box.currentData()))
        if field := field_of(box):
            self.record.enters(field, box.currentData())
        box.activated.emit(place)

    def turn_tab(self, bar, label):
        shown = [place for place in range(bar.count()) if bar.isTabVisible(place)]
        self.note(bar.tabText(place := self.random.choice(shown)))
        click = QTest.mouseDClick if self._chance(0.03) else QTest.mouseClick
        click(bar, LEFT, PLAIN, bar.tabRect(place).center())

    def slide(self, slider, label):
        if isinstance(slider, QAbstractSlider) and self._chance(0.2):
            self._key(slider, self.random.choice(_KEYS[:4]))
            return
        spots = [self._spot(slider) for _ in range(self.random.choice([1, 1, 2]))]
        if isinstance(slider, QSplitterHandle):
            spots.append(QPoint(*(self.random.randint(-200, 200) for _ in "xy")))
        self._drag(slider, spots)

    def use_list(self, view, label):
        view.setFocus()  # which may commit an edit, and so change the rows
        room, model = view.viewport(), view.model()
        index = view.indexAt(spot := self._spot(room))
        if not index.isValid() or self._chance(0.3):
            index = model.index(self.random.randrange(max(model.rowCount(), 1)), 0)
            view.scrollTo(index)
            spot = view.visualRect(index).center()
        if not index.isValid():
            return
        self.note(f"cell {index.row()}, {index.column()}")
        flags = index.flags()
        if index.data(Qt.ItemDataRole.CheckStateRole) is not None and self._chance(0.5):
            spot.setX(view.visualRect(index).left() + 10)
        held = Qt.KeyboardModifier.ShiftModifier if self._chance(0.1) else PLAIN
        QTest.mouseClick(room, LEFT, held, spot)
        if flags & Qt.ItemFlag.ItemIsEditable and self._chance(0.6):
            self._key(view, Key.Key_F2)
            if editor := next((e for e in view.findChildren(QLineEdit) if e.isVisible()), None):
                self.type_in(editor, label)
        elif self._chance(0.15):
            self._key(view, self.random.choice([Key.Key_Up, Key.Key_Down, Key.Key_Delete]))
        elif self._chance(0.1):
            self._key(view, Key.Key_C, Qt.KeyboardModifier.ControlModifier)

    def point(self, widget, label):
        """For what handles the mouse itself: hover, click, drag, turn the wheel or press a key."""
        target = widget.viewport() if hasattr(widget, "viewport") else widget
        spot, kind = self._handle(widget) or self._spot(target), self.random.random()
        if kind < 0.2:
            self._move(target, spot)
        elif kind < 0.3:
            self.note(f"wheel {(turn := self.random.choice([-1200, -120, 120, 1200]))}")
            places = QPointF(spot), QPointF(target.mapToGlobal(spot)), QPoint(), QPoint(0, turn)
            modes = NO_BUTTON, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
            QApplication.sendEvent(target, QWheelEvent(*places, *modes))
        elif kind < 0.35:
            self._key(widget, self.random.choice(_KEYS))
        elif kind < 0.4:
            self.note("double click")
            QTest.mouseDClick(target, LEFT, PLAIN, spot)
        else:
            spots = [spot, self._spot(target)] if kind < 0.65 else [spot]
            self._drag(target, spots, RIGHT if self._chance(0.15) else LEFT)

    def _handle(self, plot):
        """A random spot would seldom hit a point that can be dragged."""
        names = [name for name in _HANDLES if name in plot.marks] if isinstance(plot, Plot) else []
        if names and self._chance(0.5):
            points = drawn(plot, self.random.choice(names))[:20]
            if points := [p for p in points if plot.screen_map.holds(p)]:
                return QPointF(*plot.screen_map.to_pixels(self.random.choice(points))).toPoint()
        return None
