import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from descent_lab.gui.widgets.lazy_table import LazyTable
from tests.gui.driver import LEFT, spin

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def squares(qtbot):
    def make(count, **options):
        qtbot.addWidget(table := LazyTable("Squares"))
        table.fetched = 0

        def fetch(rows):
            table.fetched += len(rows)
            return [[str(n), str(n * n)] for n in rows]

        table.resize(400, 300)
        table.show_rows(["n", "n²"], count, fetch, **options)
        with qtbot.waitExposed(table):
            table.show()
        spin(10)
        return table

    return make


def centre(table, row, column=0):
    return table.grid.visualRect(table.grid.model().index(row, column)).center()


def test_gentle_trackpad_scrolling_adds_up(squares):
    table = squares(1000)
    for _ in range(100):
        spot, none = QPointF(50, 50), Qt.KeyboardModifier.NoModifier
        event = QWheelEvent(
            *(spot, spot, QPoint(0, -2), QPoint(0, -4), Qt.MouseButton.NoButton, none),
            *(Qt.ScrollPhase.ScrollUpdate, False),
        )
        QApplication.sendEvent(table.grid.viewport(), event)
    assert 5 <= int(table.texts()[0][0]) <= 15


@pytest.mark.parametrize("delete", [Key.Key_Delete, Key.Key_Backspace])
def test_dragging_selects_rows(app, delete):
    table = app.tab(app.tabs.data).table
    app.window.area.enlarge(app.tabs)
    app.settle()
    app.mouse(table.grid.viewport(), [QPointF(centre(table, row)) for row in (1, 2, 3)])
    assert table.selection == range(1, 4)
    QTest.keyClick(table.grid, delete)
    assert list(app.session.settings.table.columns[0].values) == [150, 350, 400, 600]


def test_only_rows_in_view_are_worked_out_even_when_all_are_selected(squares):
    table = squares(30_000_000, footer=["Σ", "many"])
    assert not table.pages.isVisible()
    QTest.keyClick(table.grid, Key.Key_A, CONTROL)
    QTest.keyClicks(table.grid, "x")
    table.grab()
    assert table.selection == range(30_000_000)
    table.grid.scrollToBottom()
    assert table.texts()[-2:] == [["29999999", str(29_999_999**2)], ["Σ", "many"]]
    assert table.fetched < 300


def test_every_one_of_a_billion_rows_can_be_reached(squares):
    table, chosen = squares(10**9 + 1, current=10**9), []
    table.chosen.connect(chosen.append)
    assert table.pages.isVisible()
    assert table.texts()[-1] == [str(10**9), str(10**18)]
    table.pages.activated.emit(1)
    first = int(table.texts()[0][0])
    assert table.pages.currentText() == f"From {first:,}"
    QTest.mouseClick(table.grid.viewport(), LEFT, pos=centre(table, 0))
    QTest.keyClick(table.grid, Key.Key_Up)
    assert chosen == [first, first - 1]
    assert table.texts()[-1][0] == str(first - 1)
    assert table.grid.viewport().rect().contains(centre(table, first - 1))


def test_a_refused_entry_stays_to_be_corrected(app):
    tab = app.tab(app.tabs.data)
    grid, before = tab.table.grid, app.session.settings.table

    def enter(text):
        QTest.mouseClick(grid.viewport(), LEFT, pos=centre(tab.table, 1, 2))
        app.key(Key.Key_F2)
        app.type(first := QApplication.focusWidget(), text)
        # The entry is refused, and then an editor opens afresh, over several turns of the loop.
        app.wait_until(lambda: QApplication.focusWidget() not in (first, grid, None))
        return QApplication.focusWidget()

    editor = enter("7451o")
    assert isinstance(editor, QLineEdit)
    assert editor.text() == "7451o"
    assert "must be a number" in tab.note.text()
    assert app.session.settings.table is before
    for key in (Key.Key_End, Key.Key_Backspace, Key.Key_Return):
        app.key(key)
    app.wait_until(lambda: app.session.settings.table is not before)
    app.settle()
    assert app.session.settings.table.columns[1].values[1] == 7451

    enter("oops")
    app.key(Key.Key_Escape)
    assert grid.model().index(1, 2).data() == "7451"
    assert "must be a number" not in tab.note.text()

    enter("12..5")
    QTest.mouseClick(grid.viewport(), LEFT, pos=centre(tab.table, 0, 1))
    app.settle()
    assert QApplication.focusWidget() is grid
    assert grid.model().index(1, 2).data() == "12..5"
    app.menu("undo")
    assert grid.model().index(1, 2).data() == "7450"
