import numpy as np
import pytest

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.gui.plots.classifiers.boundary import BoundaryPlot
from descent_lab.gui.plots.classifiers.probability import ProbabilityPlot
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.landscapes.other_loss import OtherLossPlot
from descent_lab.gui.plots.landscapes.slices import SecondSlicePlot, SlicePlot
from descent_lab.gui.plots.progress.loss import LossPlot
from tests.engine.examples import data, formula
from tests.gui.driver import AREAS, PRICES
from tests.gui.test_classifying import LOGISTIC, X, Y, descend, show, sigmoid, text_of

BOWL = formula("x^2 + 3y^2 + xy", 2, -1, rate=0.1, bounds=((-3, 3), (-3, 3)))
SIZES, SICK = np.array([0, 1, 2, 3, 4, 5, 14.0]), np.array([0, 0, 0, 1, 1, 1, 1.0])


def said(app, kind, name):
    return text_of(app.plot(kind).marks[name].box)


def test_a_chord_shows_where_a_curve_is_not_convex(app):
    show(app, formula("x^4 - 2x^2", 1.7, bounds=((-1.8, 1.8),)))
    app.click(app.window.area.options.chord)
    x, y = (ends := app.mark(CurvePlot, "chord ends")).T
    assert y == pytest.approx(x**4 - 2 * x**2)
    assert "not convex" in said(app, CurvePlot, "chord verdict")
    app.mouse_on(app.plot(CurvePlot), ends[0], (1.6, 0), (1.5, 0))
    assert app.session.view.chord == pytest.approx((x[1], 1.5), abs=0.02)
    assert said(app, CurvePlot, "chord verdict") == "curve nowhere above chord"
    assert app.session.settings.start == (1.7,)


def test_the_chords_card_keeps_clear_of_the_tangent(app):
    show(app, formula("cos(x)", 0.2, bounds=((-4, 4),)))
    app.controller.set_view(chord=(-3.0, 3.0))
    marks = app.plot(CurvePlot).marks
    assert not any(marks["chord verdict"].rect.contains(*at) for at in marks["tangent"].footprint)


def test_a_straight_stretch_is_not_called_concave(app):
    show(app, formula("|0.1x + 1e6|", 2, bounds=((-3, 3),)))
    app.controller.set_view(chord=(-1.3, 2.1))
    assert "nowhere" in said(app, CurvePlot, "chord verdict")


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_with_the_intercept_held_the_loss_is_a_curve_in_the_slope(app, scale):
    show(app, data(AREAS, PRICES, fixed=(("theta0", 1000.0),), scale=scale), step=2)
    plot = app.plot(CurvePlot)
    assert [type(each) for each in app.window.area.plots()][:2] == [DataPlot, CurvePlot]
    assert plot.subtitle == "θ₀ held at 1000"
    x, y = app.mark(CurvePlot, "curve").T
    slopes = x / (np.sqrt(np.mean(AREAS**2)) if scale == "standard" else 1)
    assert y == pytest.approx(((1000 + np.outer(slopes, AREAS) - PRICES) ** 2).mean(axis=1) / 2)
    assert app.mark(CurvePlot, "optimum")[0, 1] == pytest.approx(y.min(), rel=1e-3)


def test_the_partial_derivatives_add_up_to_the_downhill_arrow(app):
    show(app, BOWL)
    app.window.area.options.saved["partials"].trigger()
    across, up, both = (
        np.diff(app.mark(ContourPlot, name), axis=0)[0]
        for name in ("partial 0", "partial 1", "gradient")
    )
    assert (across[1], up[0]) == (0, 0)
    assert across + up == pytest.approx(both)
    assert across[0] / up[1] == pytest.approx(3 / -4)
    assert said(app, ContourPlot, "partial label 0").replace(" ", "").endswith("=−3")
    assert said(app, ContourPlot, "partial label 1").replace(" ", "").endswith("=4")


def test_each_slice_goes_through_the_point_with_the_partial_as_its_slope(app):
    show(app, BOWL)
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


def test_a_line_on_labels_is_read_against_a_threshold(app):
    show(app, load_lesson("line").settings)
    switch = app.window.area.options.as_classes
    assert switch.isHidden()
    show(app, data(SIZES, SICK, scale="standard"), step=500)
    app.click(switch)
    slope, intercept = np.polyfit(SIZES, SICK, 1)
    plot = app.plot(DataPlot)
    assert plot.marks["region 1"].rings[0][0, 0] == pytest.approx((0.5 - intercept) / slope)
    assert app.mark(DataPlot, "mistakes").tolist() == [[3, 1]]
    assert app.mark(DataPlot, "class 1")[:, 0].tolist() == [3, 4, 5, 14]
    assert said(app, DataPlot, "tally") == "6 of 7 right"
    app.mouse_on(plot, (10, 0.5), (10, 0.3), (10, 0.45))
    assert app.session.view.threshold == 0.45
    assert said(app, DataPlot, "tally") == "7 of 7 right"


@pytest.mark.parametrize("cost", ["cross-entropy", "half-mse"])
def test_the_squared_error_stands_beside_the_log_loss(app, cost):
    x, y = np.arange(8.0), np.array([0, 0, 0, 1, 0, 1, 1, 1.0])
    show(app, data(x, y, model="logistic", cost=cost), step=5)
    app.controller.set_view(other_loss=True)
    plots = {plot.title: plot for plot in map(app.plot, (ContourPlot, OtherLossPlot))}
    p, place = sigmoid(-1 + 0.7 * x), np.array([[-1, 0.7]])
    assert plots["Squared error"].plane.losses(place) == pytest.approx(((p - y) ** 2).mean() / 2)
    log_loss = -(y * np.log(p) + (1 - y) * np.log(1 - p)).mean()
    assert plots["Log loss"].plane.losses(place) == pytest.approx(log_loss)
    assert (app.mark(OtherLossPlot, "path") == app.mark(ContourPlot, "path")).all()


def test_the_keys_of_a_race_go_under_the_boundary_plot(app):
    show(app, LOGISTIC, step=3)
    plot = app.plot(BoundaryPlot)
    height = plot.screen_map.size[1]
    assert "keys" in plot.marks
    app.menu("rates")
    app.controller.jobs.wait_for("race")
    app.controller.transport.go_to(3)
    app.settle()
    assert "keys" not in app.plot(BoundaryPlot).marks
    assert "best fit" in text_of(plot._footer[0])
    assert plot.screen_map.size[1] < height


@pytest.mark.parametrize("rows", [12, 40, 80])
def test_no_error_stroke_shows_through_a_label_of_the_sigmoid(app, rows):
    x = np.linspace(0, 10, rows)
    show(app, data(x, (x + 3 * np.sin(7 * x) > 5) * 1.0, model="logistic"), step=1)
    marks = app.plot(ProbabilityPlot).marks
    labels = [mark for name, mark in marks.items() if name.endswith("label")]
    assert labels
    strokes = np.nan_to_num(marks["residuals"].footprint)
    for label in labels:
        assert label.fill or not any(label.rect.contains(*at) for at in strokes)


def test_a_race_shows_each_runs_validation_loss(app):
    show(app, LOGISTIC.but(validation=0.5, shuffle=False))
    app.menu("rates")
    app.controller.jobs.wait_for("race")
    app.controller.transport.go_to(20)
    app.settle()
    snapshot, plot = app.controller.snapshot, app.plot(LossPlot)
    assert len(snapshot.racers) == 3
    assert snapshot.finish_line
    for racer in snapshot.racers:
        scores = descend(20, X[:40], Y[:40], racer.history.plan.first_rate) @ X[40:].T
        losses = (np.logaddexp(0, scores) - Y[40:] * scores).mean(axis=1)
        curve = app.mark(LossPlot, f"validation {racer.trail.colour}")
        assert curve[:, 1] == pytest.approx(losses)
        assert plot.screen_map.inside(curve).all()
