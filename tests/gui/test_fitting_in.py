"""Nothing clips and no number is cut short, at any size."""

import os
import re
import subprocess
import sys
from itertools import combinations

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QColor, QFontMetrics
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QLabel,
    QScrollArea,
    QToolButton,
    QWidget,
)

from descent_lab.gui.panels.pane import Pane
from descent_lab.gui.theme import THEMES
from descent_lab.gui.widgets.basic import Card, OneLine, shortened
from descent_lab.gui.widgets.number_edit import NumberEdit
from descent_lab.gui.widgets.sliders import MarkedSlider
from tests.gui.driver import spin

CONTROLS = QAbstractButton, QComboBox, QLabel, NumberEdit, MarkedSlider, Card


def area_in(widget, outer):
    return QRect(widget.mapTo(outer, QPoint()), widget.size())


def faults(window):
    found = []
    for each in window.centralWidget().findChildren(QWidget):
        if not each.isVisible() or not isinstance(each, CONTROLS) or each.inherits("QHeaderView"):
            continue
        name = f"{type(each).__name__} {each.accessibleName() or each.property('text')}"
        parent, scrolls = each, False
        while (parent := parent.parentWidget()) is not window:
            scrolls |= isinstance(parent.parentWidget(), QScrollArea)
            area = area_in(each, parent)
            if area.left() < 0 or area.right() >= parent.width():
                found.append(f"{name} sticks out sideways")
            if not scrolls and (area.top() < 0 or area.bottom() >= parent.height()):
                found.append(f"{name} sticks out")
        if isinstance(each, OneLine):
            if re.search(r"\d…$", each.shown()) and each.text()[len(each.shown()) - 1].isdigit():
                found.append(f"{name} cuts a number")
        elif isinstance(each, QLabel):
            if each.heightForWidth(each.width()) > each.height():
                found.append(f"{name} is too low")
        elif isinstance(each, NumberEdit):
            if each.fontMetrics().horizontalAdvance(each.text()) > each.width() - 16:
                found.append(f"{name} hides digits")
        elif each.inherits("QToolButton") and each.width() < each.sizeHint().width():
            found.append(f"{name} is too narrow")
    bar = [c for c in window.toolbar.children() if isinstance(c, QWidget) and c.isVisible()]
    for a, b in combinations(bar, 2):
        if a.geometry().intersects(b.geometry()):
            found.append(f"{a.accessibleName()} overlaps {b.accessibleName()}")
    return found


# 960 × 540 is all the room that a 1920 × 1080 screen has at 200%.
@pytest.mark.parametrize(
    ("size", "projector"),
    [
        *((size, False) for size in [(1362, 728), (1020, 728), (1920, 1040), (960, 540)]),
        *((size, True) for size in [(1366, 768), (1024, 768)]),
    ],
)
def test_nothing_clips(launch, size, projector):
    app = launch(size)
    if projector:
        app.menu("projector")
        app.window.showNormal()
        app.window.resize(*size)
    for lesson, notes in [("line", 1), ("houses", 0), ("features", 1), ("rates", 1), ("beale", 0)]:
        app.lesson(lesson)
        app.window.show_notes(notes and not projector)
        if lesson == "houses":
            app.controller.editor.change(rate=1.234567891e-6, start=(1700.123456, -60.25))
        app.controller.transport.go_to(5000)
        app.settle()
        spin(30)
        assert app.window.size().toTuple() == size
        assert faults(app.window) == [], lesson
        assert app.window.area.width() > 0.66 * size[0]


def test_text_is_never_shortened_within_a_number(qapp):
    metrics, text = QFontMetrics(THEMES["light"].font()), "rate 8.52813e-22, then −1,234.5"
    results = {shortened(text, metrics, width) for width in range(10, 300)}
    assert text in results
    for result in results:
        assert set(re.findall(r"[\d.e,-]*\d", result)) <= {"8.52813e-22", "1,234.5"}


def test_a_tiny_number_is_whole_in_the_tables_of_projector_mode(app):
    app.lesson("bowl")
    app.choose("stop", "limit")
    app.press("pin")
    app.menu("projector")
    app.window.showNormal()
    app.window.resize(1366, 768)
    app.controller.transport.go_to(126)
    app.settle()
    table = app.tabs.runs.table
    assert re.fullmatch(r"\d\.\d+e-2\d", table.item(0, 2).text())
    assert not table.isColumnHidden(2)
    grid = app.tab(app.tabs.history).table.grid
    spin(30)
    for line in app.tabs.history.table.texts():
        for place, text in enumerate(line):
            assert grid.metrics.horizontalAdvance(grid.written(text)) <= grid.columnWidth(place) - 8


FIRST_WINDOW = """
import sys
from PySide6.QtCore import QTimer
from descent_lab import main
from descent_lab.gui.launch import start_qt

def report():
    (window,) = (each for each in application.topLevelWidgets() if each.inherits("QMainWindow"))
    print(*window.size().toTuple(), window.document.origin.lesson, window.lesson.isVisible())
    print(*{each.font().family() for each in (window.status.verdict, window.tabs.tabBar())})
    window.close()

application = start_qt()
QTimer.singleShot(100, report)
sys.exit(main.main([]))
"""


@pytest.mark.parametrize(("screen", "scale"), [((1366, 768), 1), ((1920, 1080), 2)])
def test_the_first_window_leaves_room_for_its_title_bar(tmp_path, screen, scale):
    (tmp_path / "screen.json").write_text(
        '{"screens": [{"name": "a", "x": 0, "y": 0, "width": %d, "height": %d, '  # noqa: UP031
        '"logicalDpi": 96, "logicalBaseDpi": 96, "dpr": 1}]}' % screen,
        "utf-8",
    )
    platform = {
        "QT_QPA_PLATFORM": "offscreen:configfile=screen.json",
        "QT_SCALE_FACTOR": f"{scale}",
    }
    done = subprocess.run(
        [sys.executable, "-c", FIRST_WINDOW],
        cwd=tmp_path,
        env=os.environ | platform,
        capture_output=True,
        text=True,
        timeout=60,
    )
    width, height, *opened = done.stdout.split()
    assert opened == ["line", "True", "Inter"]
    assert screen[0] / scale - 20 < int(width) <= screen[0] / scale - 2
    assert screen[1] / scale - 60 < int(height) <= screen[1] / scale - 32


def luminance(colour):
    parts = QColor(colour).getRgbF()[:3]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_text_has_enough_contrast(theme):
    inks = theme.text, theme.secondary, theme.accent, theme.loss, theme.gradient, theme.wrong
    pairs = [(ink, ground) for ink in inks for ground in (theme.card, theme.page)]
    pairs += [(theme.accent, theme.accent_tint), *((ink, theme.card) for ink in theme.runs)]
    for pair in pairs:
        dark, light = sorted(map(luminance, pair))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, pair


@pytest.mark.parametrize("name", ["houses", "sigmoid", "two-moons"])
def test_the_settings_need_no_scrolling_on_a_laptop(launch, name):
    app = launch(size=(1362, 728))
    app.lesson(name)
    app.window.show_notes(False)
    app.settle()
    assert app.window.panel.scroller.verticalScrollBar().maximum() == 0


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
