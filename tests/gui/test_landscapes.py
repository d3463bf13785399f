"""Chords, partial derivatives and slices on the plots of the loss."""

import numpy as np
import pytest

from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.landscapes.slices import SecondSlicePlot, SlicePlot
from tests.engine.examples import data, formula
from tests.gui.driver import AREAS, PRICES

BOWL = formula("x^2 + 3y^2 + xy", 2, -1, rate=0.1, bounds=((-3, 3), (-3, 3)))


def test_a_chord_shows_where_a_curve_is_not_convex(app):
    app.show(formula("x^4 - 2x^2", 1.7, bounds=((-1.8, 1.8),)))
    app.click(app.window.area.options.chord)
    x, y = (ends := app.mark(CurvePlot, "chord ends")).T
    assert y == pytest.approx(x**4 - 2 * x**2)
    assert "not convex" in app.label(CurvePlot, "chord verdict")
    app.mouse_on(app.plot(CurvePlot), ends[0], (1.6, 0), (1.5, 0))
    assert app.session.view.chord == pytest.approx((x[1], 1.5), abs=0.02)
    assert app.label(CurvePlot, "chord verdict") == "curve nowhere above chord"
    assert app.session.settings.start == (1.7,)


def test_the_chords_card_keeps_clear_of_the_tangent(app):
    app.show(formula("cos(x)", 0.2, bounds=((-4, 4),)))
    app.controller.set_view(chord=(-3.0, 3.0))
    marks = app.plot(CurvePlot).marks
    assert not any(marks["chord verdict"].rect.contains(*at) for at in marks["tangent"].footprint)


def test_a_straight_stretch_is_not_called_concave(app):
    app.show(formula("|0.1x + 1e6|", 2, bounds=((-3, 3),)))
    app.controller.set_view(chord=(-1.3, 2.1))
    assert "nowhere" in app.label(CurvePlot, "chord verdict")


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_with_the_intercept_held_the_loss_is_a_curve_in_the_slope(app, scale):
    app.show(data(AREAS, PRICES, fixed=(("theta0", 1000.0),), scale=scale), step=2)
    plot = app.plot(CurvePlot)
    assert [type(each) for each in app.window.area.plots()][:2] == [DataPlot, CurvePlot]
    assert plot.subtitle == "θ₀ held at 1000"
    x, y = app.mark(CurvePlot, "curve").T
    slopes = x / (np.sqrt(np.mean(AREAS**2)) if scale == "standard" else 1)
    assert y == pytest.approx(((1000 + np.outer(slopes, AREAS) - PRICES) ** 2).mean(axis=1) / 2)
    assert app.mark(CurvePlot, "optimum")[0, 1] == pytest.approx(y.min(), rel=1e-3)


def test_the_partial_derivatives_add_up_to_the_downhill_arrow(app):
    app.show(BOWL)
    app.window.area.options.saved["partials"].trigger()
    across, up, both = (
        np.diff(app.mark(ContourPlot, name), axis=0)[0]
        for name in ("partial 0", "partial 1", "gradient")
    )
    assert (across[1], up[0]) == (0, 0)
    assert across + up == pytest.approx(both)
    assert across[0] / up[1] == pytest.approx(3 / -4)
    assert app.label(ContourPlot, "partial label 0").replace(" ", "").endswith("=−3")
    assert app.label(ContourPlot, "partial label 1").replace(" ", "").endswith("=4")


def test_each_slice_goes_through_the_point_with_the_partial_as_its_slope(app):
    app.show(BOWL)
    app.window.area.options.saved["slices"].trigger()
    for x, y in ((2, -1), (1.7, -0.6)):
        u, height = app.mark(SlicePlot, "curve").T
        assert height == pytest.approx(u * u + 3 * y * y + u * y)
        v, height = app.mark(SecondSlicePlot, "curve").T
        assert height == pytest.approx(x * x + 3 * v * v + x * v)
        assert app.drawn_line(SlicePlot, "tangent")[1] == pytest.approx(2 * x + y)
        assert app.drawn_line(SecondSlicePlot, "tangent")[1] == pytest.approx(6 * y + x)
        app.press("step")
    x = app.theta[0]
    app.mouse_on(plot := app.plot(SecondSlicePlot), (2, plot.box[:, 1].mean()))
    assert app.session.settings.start == pytest.approx((x, 2), abs=0.02)
