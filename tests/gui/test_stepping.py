import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication
from pytest import approx

from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.progress.loss import LossPlot
from tests.gui.driver import AREAS, PRICES, by_hand, spin

Key = Qt.Key
BEST = np.polyfit(AREAS, PRICES, 1)[::-1]


def test_it_opens_paused_on_the_houses(app):
    assert "Descent Lab" in app.window.windowTitle()
    assert not app.controller.player.active
    assert app.mark(DataPlot, "data") == approx(np.column_stack([AREAS, PRICES]))
    assert app.drawn_line(DataPlot) == approx([1700, 60])
    assert app.drawn_line(DataPlot, "best") == approx(BEST)
    assert app.mark(ContourPlot, "optimum")[0] == approx(BEST)
    assert [axis.name for axis in app.plot(DataPlot).axes] == ["area", "price"]
    assert not app.window.panel.more.isVisible()
    assert not app.window.lesson.isVisible()


def test_step_moves_the_point_the_line_and_the_loss_together(app):
    app.press("step", 3)
    expected = by_hand([1e-6] * 3)
    predicted = expected[0] + expected[1] * AREAS
    assert app.drawn_line(DataPlot) == approx(expected)
    assert app.mark(DataPlot, "residuals")[1::3, 1] == approx(predicted)
    assert app.mark(ContourPlot, "point")[0] == approx(expected, rel=1e-12)
    assert app.mark(ContourPlot, "next")[0] == approx(by_hand([1e-6] * 4), rel=1e-12)
    assert len(app.mark(ContourPlot, "path")) == 4
    assert app.mark(LossPlot, "point")[0] == approx([3, ((predicted - PRICES) ** 2).mean() / 2])
    assert app.status.startswith("Step 3 ")


def test_the_keys_of_a_keyboard_and_a_clicker(app):
    for key, step in [
        (Key.Key_Right, 1),
        (Key.Key_PageDown, 2),
        (Key.Key_PageUp, 1),
        (Key.Key_Left, 0),
        (Key.Key_Left, 0),
    ]:
        app.key(key)
        assert app.session.cursor == step
    app.key(Key.Key_Space)
    app.wait_until(lambda: app.session.cursor >= 3)
    app.key(Key.Key_Space)
    paused_at = app.session.cursor
    spin(250)
    assert app.session.cursor == paused_at
    app.key(Key.Key_End)
    app.settle()
    assert app.session.cursor == 500_000
    app.key(Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    assert app.drawn_line(DataPlot) == approx([1700, 60])


def test_space_works_a_control_that_was_reached_with_the_keyboard(app):
    app.field("scaled").control.setFocus(Qt.FocusReason.TabFocusReason)
    app.key(Key.Key_Space)
    assert app.session.run.problem.scaled
    assert not app.controller.player.active


def test_a_long_run_pauses_at_once_and_carries_on(app):
    app.type("steps", "1e9")
    app.press("end")
    app.wait_until(lambda: app.session.cursor > 100_000)
    app.press("run")
    assert not app.controller.player.active
    assert app.status.startswith(f"Step {app.session.cursor:,} ")
    before, theta = app.session.cursor, app.theta
    app.press("back")
    app.press("step")
    assert (app.session.cursor, app.theta.tobytes()) == (before, theta.tobytes())


def test_the_houses_are_explained_and_one_click_cures_them(app):
    app.press("end")
    app.settle()
    assert app.mark(ContourPlot, "point")[0] == approx([1705.333, 28.951], abs=5e-4)
    assert "66 short" in app.verdict
    app.click(app.window.status.why)
    details = app.dialog().text.toPlainText()
    assert "782,251" in details
    assert "465,235.6" in details
    app.dialog().reject()
    app.click(app.window.status.cure)
    app.settle()
    assert app.drawn_line(DataPlot) == approx(BEST)
    assert app.verdict.startswith("Converged")


def test_the_timeline_and_go_to_move_the_cursor(app):
    app.lesson("parabola")
    slider = app.window.toolbar.timeline.slider
    app.mouse(slider, [QPointF(slider.x_of(step), 10) for step in (70, 40)])
    assert app.mark(CurvePlot, "point")[0, 0] == approx(2 - 2 * 0.9**40)
    app.menu("go to")
    dialog = app.dialog()
    app.type(dialog.step, "85")
    assert "0 to 84" in dialog.message.text()
    app.type(dialog.step, "7")
    assert app.session.cursor == slider.value() == 7


def test_the_parabola_shows_its_tangent_and_trail(app):
    app.lesson("parabola")
    app.press("step", 2)
    assert app.plot(CurvePlot).box[:, 0] == approx([-1, 6])
    x, y = app.mark(CurvePlot, "curve").T
    assert y == approx(0.5 * x**2 - 2 * x + 3)
    assert app.mark(CurvePlot, "path")[:, 0] == approx([0, 0.2, 0.38])
    assert app.drawn_line(CurvePlot, "tangent")[1] == approx(0.38 - 2)


def test_the_contours_of_the_houses_are_true_level_curves(app):
    bands = app.plot(ContourPlot).bands
    assert len(bands) >= 8
    for band in bands:
        outline = band.outlines[0]
        errors = outline[:, :1] + outline[:, 1:] * AREAS - PRICES
        assert (errors**2).mean(axis=1) / 2 == approx(band.loss, rel=1e-9)


def test_an_exploding_run_leaves_the_plots_usable(app):
    frames = [app.plot(kind).box for kind in (DataPlot, ContourPlot)]
    app.type("rate", "1e-3")
    app.press("end")
    app.settle()
    assert "too large" in app.verdict
    assert np.array_equal(frames, [app.plot(kind).box for kind in (DataPlot, ContourPlot)])
    assert app.mark(ContourPlot, "beyond") is not None
    assert "log scale" in app.plot(LossPlot).subtitle
    shown = app.status + app.tabs.this_step.step_view.toPlainText()
    assert "nan" not in shown.lower()
    assert "inf" not in shown.lower()


def test_history_follows_the_run_moves_the_cursor_and_copies(app):
    app.press("end")
    app.settle()
    history = app.tab(app.tabs.history)
    assert history.table.count == 500_001
    assert history.table.texts()[-1][:3] == ["500,000", "1705.33", "28.951"]
    history.table.grid.scrollToTop()
    grid = history.table.grid
    app.mouse(grid.viewport(), [QPointF(grid.visualRect(grid.model().index(2, 1)).center())])
    assert app.theta == approx(by_hand([1e-6] * 2), rel=1e-12)
    grid.setFocus()
    app.key(Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    app.key(Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    header, *rows = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    assert header[:4] == ["step", "theta0", "theta1", "loss"]
    assert np.array(rows, dtype=float)[:, 1:3] == approx(
        np.array([by_hand([1e-6] * n) for n in (2, 3)]), rel=1e-13
    )


def test_double_clicking_a_title_enlarges_the_plot(app, qtbot):
    pane = app.window.area.panes[LossPlot]
    qtbot.mouseDClick(pane.title, Qt.MouseButton.LeftButton)
    assert app.plot(LossPlot).width() > 1000
    assert not app.window.area.panes[DataPlot].isVisible()
    app.key(Key.Key_Escape)
    assert app.plot(DataPlot).width() > 300


def test_a_point_is_painted_where_the_axes_say_it_is(app):
    app.press("step", 2)
    plot = app.plot(ContourPlot)
    spot = QPointF(*plot.screen_map.to_pixels(by_hand([1e-6] * 2))).toPoint()
    image = plot.grab().toImage()
    assert image.pixelColor(spot).name() == plot.theme.run(0)
