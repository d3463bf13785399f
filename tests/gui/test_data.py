import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from pytest import approx

from descent_lab.gui.plots.blank import BlankPlot
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.fits.predictions import PredictionsPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.progress.coefficients import CoefficientsPlot
from tests.gui.driver import AREAS, LEFT, PRICES, RIGHT, move_pointer, spin


def best_line(x, y):
    return np.polyfit(x, y, 1)[::-1]


def test_a_plain_file_goes_straight_to_the_plot_and_run_fits_it(app, tmp_path):
    app.open(tmp_path / "own.csv", "hours,mark\n1,52\n2,55\n4,70\n7,81\n")
    assert app.field("rate").control.text() == "auto"
    assert app.field("scaled").control.isChecked()
    app.window.toolbar.set_speed(99)
    app.press("run")
    app.settle()
    assert app.drawn_line(DataPlot) == approx(best_line([1, 2, 4, 7], [52, 55, 70, 81]))
    assert app.verdict.startswith("Converged")
    recent = app.window.menus.menus["Open &recent"]
    recent.aboutToShow.emit()
    app.lesson("bowl")
    recent.actions()[0].trigger()
    app.settle()
    assert "own.csv" in app.window.windowTitle()


@pytest.mark.parametrize("content", [b"", b"just words\nand more\n", bytes(range(256)) * 4])
def test_a_bad_file_gets_its_cause_and_the_work_stays(app, tmp_path, content):
    app.press("step", 2)
    (tmp_path / "bad.csv").write_bytes(content)
    app.through_file_dialog("open", tmp_path / "bad.csv")
    assert "bad.csv" in app.dismiss()
    assert app.status.startswith("Step 2 ")


def test_a_workbook_offers_its_sheets_and_columns_can_change_later(app, tmp_path):
    book, random = openpyxl.Workbook(), np.random.default_rng(1)
    book.active.append(["a", "b"])
    book.active.append([1, 2])
    sheet, rows = book.create_sheet("Flats"), random.uniform(1, 9, (12, 3))
    for row in [["area", "age", "price"], *rows.tolist()]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    app.through_file_dialog("open", tmp_path / "book.xlsx")
    dialog = app.dialog()
    app.choose(dialog.choices["sheet"], "Flats")
    app.settle()
    dialog.x_picker.item(1).setCheckState(Qt.CheckState.Checked)
    app.click(dialog.buttons.buttons()[0])
    app.settle()
    app.finish()
    features = np.column_stack([np.ones(12), rows[:, :2]])
    exact = np.linalg.lstsq(features, rows[:, 2])[0]
    assert app.mark(PredictionsPlot, "predictions") == approx(
        np.column_stack([rows[:, 2], features @ exact])
    )
    assert len(app.mark(CoefficientsPlot, "ends")) == 3
    assert "slice" in app.plot(ContourPlot).subtitle
    app.choose("x", "age")
    assert app.drawn_line(DataPlot, "best") == approx(best_line(rows[:, 1], rows[:, 2]))


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # Qt 6.9 takes only a QPoint
def test_paste_and_drop(app, tmp_path):
    QApplication.clipboard().setText("<b>x</b>\ty\n1,5\t2\n2,5\t4\n3,5\t6\n")
    app.key(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    app.settle()
    assert app.drawn_line(DataPlot, "best") == approx([-1, 2])
    assert app.plot(DataPlot).axes[0].name == "<b>x</b>"
    (tmp_path / "drop.txt").write_text("1 5\n2 8\n3 11\n")
    offered = QMimeData()
    offered.setUrls([QUrl.fromLocalFile(tmp_path / "drop.txt")])
    details = Qt.DropAction.CopyAction, offered, LEFT, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(app.window, QDragEnterEvent(QPointF(9, 9).toPoint(), *details))
    QApplication.sendEvent(app.window, QDropEvent(QPointF(9, 9), *details))
    app.settle()
    assert app.drawn_line(DataPlot, "best") == approx([2, 3])


def test_points_are_added_dragged_and_deleted_with_undo(app):
    plot = app.plot(DataPlot)
    app.click(app.window.area.options.editing)
    app.mouse_on(plot, (500, 30_000))
    app.mouse_on(plot, (150, 6450), (160, 15_000), (170, 20_000))
    app.mouse_on(plot, (400, 15_450), button=RIGHT)
    points = app.mark(DataPlot, "data")
    assert points[[0, -1]] == approx(np.array([[170, 20_000], [500, 30_000]]), rel=0.02)
    assert 400 not in points[:, 0]
    assert app.mark(ContourPlot, "optimum")[0] == approx(best_line(*points.T))
    for _ in range(3):
        app.menu("undo")
    assert app.mark(DataPlot, "data") == approx(np.column_stack([AREAS, PRICES]))
    app.menu("redo")
    assert len(app.mark(DataPlot, "data")) == 8


def test_starting_from_an_empty_plot(app):
    app.menu("empty")
    app.mouse_on(app.plot(BlankPlot), (2, 3))
    app.mouse_on(app.plot(DataPlot), (8, 6))
    app.finish()
    assert app.drawn_line(DataPlot) == approx([2, 0.5], abs=0.08)
    app.menu("undo")
    app.menu("undo")
    assert app.plot(BlankPlot)
    assert not app.window.menus.actions["run"].isEnabled()


def test_the_table_is_edited_and_saved_elsewhere_never_over_the_file(app, tmp_path):
    app.open(source := tmp_path / "own.csv", "=x,y\n1,2\n2,4\n3,6\n")
    tab = app.tab(app.tabs.data)

    def edit(text):
        tab.table.grid.setCurrentIndex(tab.table.grid.model().index(2, 2))
        QTest.keyClick(tab.table.grid, Qt.Key.Key_F2)
        editor = tab.table.grid.viewport().focusWidget()
        QTest.keyClicks(editor, text)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        app.settle()

    edit("six")
    assert "must be a number" in tab.note.text()
    edit("9")
    assert app.drawn_line(DataPlot, "best") == approx(best_line([1, 2, 3], [2, 4, 9]))
    app.through_file_dialog("save data", source)
    assert "input file" in app.dismiss()
    app.through_file_dialog("save data", tmp_path / "copy")
    assert source.read_text("utf-8") == "=x,y\n1,2\n2,4\n3,6\n"
    assert (tmp_path / "copy.csv").read_text("utf-8").split() == ["'=x,y", "1,2", "2,4", "3,9"]


def test_the_line_is_dragged_and_descent_starts_from_the_guess(app):
    plot = app.plot(DataPlot)
    pivot, handle = app.mark(DataPlot, "handles")
    app.mouse_on(plot, handle, (handle[0], 30_000), (handle[0], 20_000))
    guess = app.theta
    assert guess[0] + guess[1] * np.array([pivot[0], handle[0]]) == approx(
        [pivot[1], 20_000], rel=0.02
    )
    assert app.drawn_line(DataPlot) == approx(guess)
    assert app.session.settings.start == tuple(guess)


def test_squares_are_square_on_the_screen(app):
    app.click(app.window.area.options.squares)
    plot = app.plot(DataPlot)
    sides = np.ptp(plot.marks["squares"].rings, axis=1) / plot.screen_map.per_pixel
    assert sides[:, 1] * plot.screen_map.per_pixel[1] == approx(1700 + 60 * AREAS - PRICES)
    assert sides[:, 0] == approx(sides[:, 1])


def test_a_polynomial_draws_its_curve_and_values_predicts(app):
    app.type("degree", "2")
    x, y = app.mark(DataPlot, "best").T
    curve = np.polyfit(AREAS, PRICES, 2)
    assert y == approx(np.polyval(curve, x))
    tab = app.tab(app.tabs.values)
    app.type(tab.where, "500")
    assert f"best {np.polyval(curve, 500):,.1f}" in tab.prediction.text()
    explained = 1 - np.var(PRICES - np.polyval(curve, AREAS)) / np.var(PRICES)
    assert f"{explained:.6g}" in tab.quality.text()


def test_large_data_is_a_density_image_that_shows_an_outlier(app, tmp_path):
    x = np.random.default_rng(0).uniform(0, 10, 250_000)
    np.savetxt(tmp_path / "big.csv", [*np.column_stack([x, x]), (5, 100)], "%.3f", ",")
    app.through_file_dialog("open", tmp_path / "big.csv")
    image = app.plot(DataPlot).marks["density"].image
    opacity = np.frombuffer(image.constBits(), np.uint8)[3::4]
    assert np.count_nonzero(opacity[: len(opacity) // 2] > 80) == 1
    app.type("degree", "2")
    app.settle()
    assert len(app.theta) == 3


def test_reading_can_be_cancelled(app, tmp_path):
    (tmp_path / "big.csv").write_text("1.5,2.5\n3.5,4\n" * 300_000, "utf-8")
    app.window.opener.open_file(tmp_path / "big.csv")
    app.window.status.job_bar.cancel.click()
    app.controller.jobs.join()
    app.settle()
    assert len(app.mark(DataPlot, "data")) == 7


def test_the_generator(app):
    app.menu("generate")
    dialog = app.dialog()
    app.type(dialog.edits["size"], "0")
    assert "size" in dialog.message.text()
    app.type(dialog.edits["noise"], "0", enter=False)
    app.type(dialog.edits["size"], "12")
    app.settle()
    assert len(app.mark(DataPlot, "data")) == 12
    assert app.drawn_line(DataPlot, "best") == approx([2, 1.5])


def test_a_drag_to_a_start_that_is_not_finite_is_ignored(app):
    app.plot(DataPlot).dragged.emit({"start": (np.nan, np.inf)}, True, True)
    assert app.drawn_line(DataPlot) == approx([1700, 60])


@pytest.mark.parametrize("lesson", ["parabola", "loss"])
def test_a_drag_ends_when_something_else_is_opened(app, lesson):
    app.window.document.may_discard = lambda closing=False: True
    plot, handle = app.plot(DataPlot), app.mark(DataPlot, "handles")[1]
    app.mouse_on(plot, handle, (handle[0], 25_000), release=False)
    app.lesson(lesson)
    settings = app.session.settings
    spin(20)
    move_pointer(plot, QPointF(200, 100), held=LEFT)
    assert app.session.settings == settings
