import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication
from pytest import approx

from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.progress.loss import LossPlot
from tests.gui.driver import AREAS, PRICES, by_hand


def step_view(app):
    return app.tabs.this_step.step_view.toPlainText()


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def test_the_board_shows_the_rule_the_numbers_and_the_result(app):
    assert "θ₁ ← θ₁ − α·∂J/∂θ₁" in step_view(app)
    assert "= 56.2" in step_view(app)
    app.tabs.this_step.digits.setValue(10)
    app.tabs.this_step.tools.copy_text.trigger()
    assert f"= {by_hand([1e-6])[1]:.10g}" in QApplication.clipboard().text()


def test_the_rows_add_up_to_the_gradient_and_pick_out_their_points(app):
    tab = app.tabs.this_step
    app.window.area.enlarge(app.tabs)
    app.click(tab.show_rows)
    app.settle()
    *rows, sums = tab.rows.texts()
    errors = 1700 + 60 * AREAS - PRICES
    assert [[number(cell) for cell in row[-3:]] for row in rows] == approx(
        np.column_stack([errors, errors * AREAS, errors**2])
    )
    assert [number(cell) for cell in sums[-3:]] == approx(
        [errors.sum(), errors @ AREAS, errors @ errors]
    )
    grid = tab.rows.grid
    app.mouse(grid.viewport(), [QPointF(grid.visualRect(grid.model().index(4, 1)).center())])
    app.window.area.enlarge(None)
    assert app.mark(DataPlot, "chosen")[0] == approx([350, 11450])


def test_step_into_lights_each_phase_then_takes_the_step(app):
    lit = [
        (DataPlot, "predictions", "ŷ ="),
        (DataPlot, "residuals", "e = ŷ − y"),
        (LossPlot, "point", "J ="),
        (ContourPlot, "gradient", "∂J/∂θ₁ ="),
        (ContourPlot, "next", "θ₁ ←"),
        (LossPlot, "point", "< 100?"),
    ]
    for kind, name, words in lit:
        app.press("into")
        assert app.plot(kind).marks[name].glow
        assert words in step_view(app)
        assert len(app.tabs.this_step.code.marked) == 1
        assert app.session.cursor == 0
    app.press("back")
    assert app.session.phase == "update"
    app.press("into", 2)
    assert app.theta == approx(by_hand([1e-6]))
    assert not app.plot(ContourPlot).marks["next"].glow


def test_breakpoints_stop_on_the_first_such_step_and_run_carries_on(app):
    app.menu("breakpoints")
    tab = app.tabs.breakpoints
    app.type(tab.entry, "height > 3")
    assert "height" in tab.message.text()
    app.type(tab.entry, "loss < 1e6")
    app.type(tab.entry, "theta1 < 29.5 and step > 10")
    thetas = [by_hand([1e-6] * n) for n in range(60)]
    losses = [((a + b * AREAS - PRICES) ** 2).mean() / 2 for a, b in thetas]
    expected = [
        next(n for n in range(60) if losses[n] < 1e6),
        next(n for n in range(60) if thetas[n][1] < 29.5),
    ]
    app.window.toolbar.set_speed(99)
    for _ in range(2):  # the second time, over steps that are already stored
        for step in expected:
            app.press("run")
            app.settle()
            assert app.session.cursor == step
            assert app.verdict.startswith("Breakpoint")
        app.press("end")
        app.settle()
        assert app.session.cursor == 500_000
        app.press("reset")


def test_a_ready_made_breakpoint(app):
    app.lesson("parabola")
    app.choose("optimizer", "momentum")
    app.menu("breakpoints")
    app.click_named(app.tabs.breakpoints, "changed sign")
    app.press("end")
    app.settle()
    x, v, steps = 0.0, 0.0, 0
    while x < 2:
        v = 0.9 * v + x - 2
        x, steps = x - 0.1 * v, steps + 1
    assert app.session.cursor == steps


def test_check_names_the_mistake_overlays_the_path_and_goes_to_the_step(app):
    lines = [
        f"iter {n}: b={a:.6f} w={b:.6f}" for n in range(1, 6) for a, b in [by_hand([-1e-6] * n)]
    ]
    tab = app.tab(app.tabs.check)
    tab.text.setPlainText("\n".join(lines))
    app.click(tab.run_check)
    app.settle()
    assert tab.checked.mistake == "wrong-sign"
    assert tab.checked.headline in tab.result.toPlainText()
    assert app.session.cursor == 1
    assert app.mark(ContourPlot, "student")[0] == approx(by_hand([-1e-6]))
    app.click(tab.compare)
    app.settle()
    assert "✗ 63.801786" in tab.table.texts()[0]
    app.type("start1", "50")
    assert app.mark(ContourPlot, "student") is None
    assert "Check to compare again" in tab.result.toPlainText()


def test_check_says_why_it_cannot_read_something(app):
    tab = app.tab(app.tabs.check)
    tab.text.setPlainText("<b>no numbers here</b>")
    app.click(tab.run_check)
    app.settle()
    assert tab.checked is None
    assert "no parameters" in tab.result.toPlainText()


def test_a_rate_corrected_after_a_check_applies_from_the_start(app):
    lines = [f"{n},{a:.6g},{b:.6g}" for n in range(1, 9) for a, b in [by_hand([1e-3] * n)]]
    tab = app.tab(app.tabs.check)
    tab.text.setPlainText("\n".join(["step,theta0,theta1", *lines]))
    for mistake in ("different-rate", None):
        app.click(tab.run_check)
        app.settle()
        assert tab.checked.mistake == mistake
        assert "0.001 is too large" in tab.result.toPlainText()
        app.type("rate", "0.001")


def test_the_walk_through_in_the_manual(app):
    app.key(Qt.Key.Key_B, Qt.KeyboardModifier.ControlModifier)
    assert app.tabs.breakpoints.entry.hasFocus()
    for condition, step in (("loss < 1e6", 18), ("theta0 > 1703", 279_750)):
        app.type(app.tabs.breakpoints.entry, condition)
        app.press("end")
        app.settle()
        assert app.session.cursor == step
        assert app.window.status.cure.isVisible() == (step > 18)
    app.click(app.window.status.cure)
    app.settle()
    assert app.theta == approx(np.polyfit(AREAS, PRICES, 1)[::-1])
    assert app.session.cursor < 100


def test_a_breakpoint_that_is_removed_during_a_run_goes_at_once(app):
    app.menu("breakpoints")
    tab = app.tabs.breakpoints
    app.type(tab.entry, "loss < 1")
    app.press("run")
    app.click(tab.remove)
    assert (app.controller.player.active, tab.list.count()) == (True, 0)
