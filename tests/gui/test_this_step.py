"""The This step tab: its working, its rows, and Step into."""

import numpy as np
from PySide6.QtCore import QPointF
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


def test_the_tab_shows_the_rule_the_numbers_and_the_result(app):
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
