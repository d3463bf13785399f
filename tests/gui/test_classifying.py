"""The plots of classifiers, weights, validation and typed models, against numpy by hand."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from descent_lab.engine.data.reading.reader import read_text
from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.experiment_file import load_experiment
from descent_lab.engine.files.lessons import load_lesson
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.files.figure import Figure
from descent_lab.gui.plots.catalogue import plots_for
from descent_lab.gui.plots.classifiers.accuracy import AccuracyPlot
from descent_lab.gui.plots.classifiers.boundary import BoundaryPlot
from descent_lab.gui.plots.classifiers.probability import ProbabilityPlot
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.fits.weights import WeightsPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.other_loss import OtherLossPlot
from descent_lab.gui.plots.progress.loss import LossPlot
from tests.engine.examples import data
from tests.gui.driver import RIGHT, drawn, pick, text_of

A, B, C, NOISE = np.random.default_rng(1).normal(size=(4, 80)).round(2)
Y = (A - B + NOISE > 0.3) * 1.0
TABLE = table_of("points", {"a": A, "b": B, "c": C, "y": Y})
X = np.column_stack([np.ones(80), A, B])
LOGISTIC = Settings(table=TABLE, x=("a", "b"), y="y", model="logistic", rate=0.5, stop=())
SIZES, SICK = np.array([0, 1, 2, 3, 4, 5, 14.0]), np.array([0, 0, 0, 1, 1, 1, 1.0])


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def descend(steps, x=X, y=Y, rate=0.5):
    path = [np.zeros(x.shape[1])]
    for _ in range(steps):
        path.append(path[-1] - rate * x.T @ (sigmoid(x @ path[-1]) - y) / len(y))
    return np.array(path)


def line(app, kind, name="boundary"):
    points = app.mark(kind, name)
    points = points[np.isfinite(points).all(axis=1)]
    assert len(points)
    return points.T


def test_the_boundary_and_the_field_follow_each_step(app):
    app.show(LOGISTIC)
    assert "no boundary yet" in app.label(BoundaryPlot, "keys")
    for theta in descend(3)[1:]:
        app.press("step")
        a, b = line(app, BoundaryPlot)
        assert theta[0] + theta[1] * a + theta[2] * b == pytest.approx(0, abs=1e-9)
    plot = app.plot(BoundaryPlot)
    image, theme = plot.grab().toImage(), plot.theme
    for share in ((0.03, 0.55), (0.97, 0.5)):
        place = plot.box[0] + share * np.ptp(plot.box, axis=0)
        chance = sigmoid(theta @ [1, *place])
        card, tint = (
            np.array(QColor(c).getRgb()) for c in (theme.card, theme.class_tint(int(chance > 0.5)))
        )
        seen = image.pixelColor(*plot.screen_map.to_pixels(place).astype(int)).getRgb()
        assert seen == pytest.approx(card + (tint - card) * abs(2 * chance - 1), abs=3)


def test_polynomial_terms_curve_the_boundary(app):
    table = table_of("ring", {"a": A, "b": B, "y": (np.hypot(A, B) < 1) * 1.0})
    app.show(LOGISTIC.but(table=table, degree=2, start=(1.0, 0.0, -1.0, 0.0, -1.0)))
    assert np.hypot(*line(app, BoundaryPlot)) == pytest.approx(1, abs=2e-3)


def test_the_threshold_moves_the_boundary_the_table_and_the_accuracy(app, tmp_path):
    app.show(LOGISTIC, 40)
    tab, theta = app.tab(app.tabs.mistakes), descend(40)[-1]
    app.mouse(tab.threshold, [QPointF(tab.threshold.x_of(80), 9)])
    threshold = app.controller.snapshot.view.threshold
    assert threshold == pytest.approx(0.8, abs=0.011)
    a, b = line(app, BoundaryPlot)
    assert sigmoid(theta[0] + theta[1] * a + theta[2] * b) == pytest.approx(threshold)
    chosen = sigmoid(X @ theta) >= threshold
    for cell in np.ndindex(2, 2):
        rows = ((cell[0] == Y) & (chosen == cell[1])).sum()
        assert text_of(tab.plot.marks[f"training {cell}"].box) == str(rows)
    figures = app.label(AccuracyPlot, "figures")
    assert f"{(chosen == Y).mean():.1%}{(chosen == Y).sum()} of 80 right" in figures
    assert app.mark(BoundaryPlot, "mistakes") == pytest.approx(X[chosen != Y, 1:])
    assert app.theta == pytest.approx(theta)

    plot = app.plot(BoundaryPlot)
    scale = plot.legend.scale.translated(0, plot.height() - plot.footer_height)
    app.mouse(plot, [scale.center(), scale.center() - QPointF(scale.width() / 4, 0)])
    assert tab.threshold.value() == 25
    app.through_file_dialog("save as", tmp_path / "e.descent")
    assert load_experiment(tmp_path / "e.descent").view.threshold == 0.25


def test_twenty_classes_have_twenty_shapes_and_boundaries_where_two_tie(app):
    labels = np.arange(80) % 20
    centres = np.column_stack([labels % 5, labels // 5]) * 1.0
    table = table_of("grid", {"a": centres[:, 0] + A / 9, "b": centres[:, 1] + B / 9, "y": labels})
    nearest = np.column_stack([-(centres**2).sum(axis=1) / 2, centres])[:20]
    app.show(LOGISTIC.but(table=table, start=tuple(nearest.ravel().tolist())))
    symbols = [app.plot(BoundaryPlot).marks[f"class {n}"].symbol for n in range(20)]
    assert len({s.shape for s in symbols}) == len({s.colour for s in symbols}) == 20
    places = line(app, BoundaryPlot).T
    assert np.abs(places % 1 - 0.5).min(axis=1).max() < 0.04
    halfway = [(a + 0.5, b) for a in range(4) for b in range(4)]
    for place in (*halfway, *((a, b + 0.5) for a in range(5) for b in range(3))):
        assert np.hypot(*(places - place).T).min() < 0.08


def test_more_features_are_a_slice_of_any_two(app):
    app.show(LOGISTIC.but(x=("a", "c", "b")), 30)
    plot, theta = app.plot(BoundaryPlot), descend(30, np.column_stack([X, C]))[-1]
    assert [axis.name for axis in plot.axes] == ["a", "b"]  # c says nothing of y
    assert "the other at its mean" in plot.subtitle
    pick(app.window.area.options.classes[plot].axes[1], "c")
    plot.repaint()
    a, c = line(app, BoundaryPlot)
    assert theta @ [1, 0, B.mean(), 0] + theta[1] * a + theta[3] * c == pytest.approx(0, abs=1e-9)
    assert drawn(plot, "class 1") == pytest.approx(np.column_stack([A, C])[Y == 1])


def test_one_feature_shows_the_sigmoid(app):
    app.show(LOGISTIC.but(x=("a",)), 10)
    (x, chance), theta = line(app, ProbabilityPlot, "line"), descend(10, X[:, :2])[-1]
    assert chance == pytest.approx(sigmoid(theta[0] + theta[1] * x))
    assert line(app, ProbabilityPlot)[0] == pytest.approx(-theta[0] / theta[1])
    assert app.mark(ProbabilityPlot, "class 1") == pytest.approx(np.column_stack([A, Y])[Y == 1])


@pytest.mark.parametrize("labels", [("cat", "dog"), ("-1", "1")])
def test_points_of_a_chosen_class_are_added_dragged_and_deleted(app, labels):
    rows = "".join(f"{a},{b},{labels[int(y)]}\n" for a, b, y in zip(A, B, Y, strict=True))
    app.show(LOGISTIC.but(table=read_text(f"a,b,y\n{rows}", "pets").table))
    plot = app.plot(BoundaryPlot)
    box, near = plot.box.copy(), 2 * plot.screen_map.per_pixel.max()
    first, second = box[0] + np.array([[0.03, 0.04], [0.96, 0.04]]) * np.ptp(box, axis=0)
    for index in (1, 0):
        key, name = plot.legend.keys[index].center(), f"class {index}"
        app.mouse(plot, [key + QPointF(0, plot.height() - plot.footer_height)])
        app.mouse_on(plot, first)
        assert app.mark(BoundaryPlot, name)[-1] == pytest.approx(first, abs=near)
        assert app.controller.snapshot.fit.data.classes == labels
        app.mouse_on(plot, first, (0, 0), second)
        assert app.mark(BoundaryPlot, name)[-1] == pytest.approx(second, abs=near)
        app.mouse_on(plot, second, button=RIGHT)
        assert app.mark(BoundaryPlot, name) == pytest.approx(X[index == Y, 1:])
    assert (plot.box == box).all()
    app.show(LOGISTIC.but(x=("a^3", "b")))
    assert app.window.area.options.classes[plot].editing.isHidden()


def test_lasso_zeroes_bars_and_a_click_follows_one(app):
    app.show(LOGISTIC.but(x=("a", "b", "c"), l1=6.0), 300)
    plot, theta = app.plot(WeightsPlot), app.controller.snapshot.point
    errors = sigmoid(X @ theta[:3]) - Y
    assert abs(errors @ C) < 6  # so by the lasso's own condition, c's weight is 0
    assert [text_of(plot.marks[f"term {n} 0"].box) for n in range(4)] == ["intercept", *"abc"]
    assert plot.marks["zeros"].pixels[:, 0] == pytest.approx([plot.spot_of(3)[0]])
    heights = plot.marks["bars 0"].rects[:, 3]
    assert heights[1] / heights[2] == pytest.approx(abs(theta[1] / theta[2]))
    assert "1 of 3 at exactly 0" in plot.subtitle
    app.tab(app.tabs.history)
    app.mouse(plot, [QPointF(*plot.spot_of(2))])
    working = app.tabs.this_step.step_view.toPlainText()
    assert app.tabs.this_step.isVisible()
    assert "θ₂" in working
    assert "θ₁ ←" not in working
    assert "followed" in plot.marks


def test_validation_marks_the_best_step(app):
    wavy = LOGISTIC.but(degree=3, interactions=True, validation=0.6, shuffle=False, rate=0.2)
    app.show(wavy, 1500)
    powers = [(i - j, j) for i in range(4) for j in range(i + 1)]
    x = np.column_stack([A**i * B**j for i, j in powers])
    path = descend(1500, x[:32], Y[:32], 0.2)
    scores = path @ x[32:].T
    losses = (np.logaddexp(0, scores) - Y[32:] * scores).mean(axis=1)
    best, plot = int(losses.argmin()), app.plot(LossPlot)
    assert 0 < best < 1000
    assert drawn(plot, "best validation")[0] == pytest.approx([np.log10(best), losses[best]])
    assert drawn(plot, "validation")[-1] == pytest.approx([np.log10(1500), losses[-1]])
    assert plot.marks["after the best"].rings[0][:, 0].min() == pytest.approx(np.log10(best))
    assert f"overfitting since step {best}" in plot.subtitle
    a, b = line(app, BoundaryPlot, "best validation")
    assert np.column_stack([a**i * b**j for i, j in powers]) @ path[best] == pytest.approx(
        0, abs=0.01
    )
    hollow = app.plot(BoundaryPlot).marks["held out 1"]
    assert hollow.symbol.hollow
    assert hollow.points == pytest.approx(X[32:][Y[32:] == 1, 1:])
    right = ((scores[-1] >= 0) == Y[32:]).sum()
    assert f"{right} of 48 right" in app.label(AccuracyPlot, "figures")
    app.controller.transport.go_to(best)
    app.settle()
    assert "after the best" not in plot.marks  # it does not tell what is still to come


def test_a_regression_shows_its_held_out_rows(app):
    app.show(Settings(table=TABLE, x=("a",), y="c", validation=0.25, shuffle=False))
    assert app.mark(DataPlot, "held out") == pytest.approx(np.column_stack([A, C])[60:])
    assert app.plot(DataPlot).screen_map.inside(np.column_stack([A, C])).all()


def test_a_typed_curve_has_gaps_where_it_is_undefined_and_at_a_pole(app):
    table = table_of("t", {"x": [0.1, 1, 2, 4, 6], "y": [-1, -1, -2, 3, 1]})
    app.show(Settings(table=table, model="a*sqrt(x)/(x-b)", start=(1.0, 3.0)))
    x, y = app.mark(DataPlot, "line").T
    assert np.isnan(y[x < 0]).all()
    assert np.isnan(y[np.abs(x - 3) < 0.05]).any()
    sound = (x > 0) & (np.abs(x - 3) > 0.05)
    assert y[sound] == pytest.approx(np.sqrt(x[sound]) / (x[sound] - 3))


def test_the_axes_hold_while_a_penalty_is_dragged(app):
    app.show(LOGISTIC.but(l2=0.01, scale="standard", stop=None), 50)
    plots = [app.plot(BoundaryPlot), app.plot(LossPlot)]
    app.controller.editor.refit(True, False, pytest.fail, l2=0.02)
    app.settle()
    boxes, tallest = [p.box.copy() for p in plots], app.plot(WeightsPlot).marks["bars 0"].rects
    app.controller.editor.refit(False, False, pytest.fail, l2=50.0)
    app.settle()
    assert all((plot.box == box).all() for plot, box in zip(plots, boxes, strict=True))
    assert app.plot(WeightsPlot).marks["bars 0"].rects[1, 3] < tallest[1, 3] / 2
    app.controller.editor.refit(False, True, pytest.fail, l2=50.0)
    app.settle()
    assert not app.controller.snapshot.dragging


def test_many_rows_are_all_counted_once_the_point_rests(app):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 90_000))
    y = a - b + noise > 0
    app.show(LOGISTIC.but(table=table_of("t", {"a": a, "b": b, "y": y * 1.0}), start=(0, 1.0, 0)))
    plot = app.plot(AccuracyPlot)
    app.wait_until(lambda: "sample" not in text_of(plot.marks["figures"].box))
    assert f"{((a >= 0) == y).sum():,}" in text_of(plot.marks["figures"].box)
    assert "2,000 of 90,000 rows" in app.plot(BoundaryPlot).subtitle


def test_plots_are_offered_by_what_they_can_mean(app, tmp_path):
    app.show(LOGISTIC, 5)
    area, snapshot = app.window.area, app.controller.snapshot
    assert [*plots_for(snapshot.problem, snapshot.view)] == ["data", "loss", "accuracy", "weights"]
    data, loss, accuracy, weights, tabs = (
        card.mapTo(area, card.rect().center())
        for card in (*(plot.parent() for plot in area.plots()), area.tabs_card)
    )
    assert data.x() == weights.x() < loss.x() < accuracy.x()
    assert loss.y() == accuracy.y() < tabs.y()
    area.enlarge(area.panes[AccuracyPlot])
    for kind in (BoundaryPlot, LossPlot, WeightsPlot):
        area.enlarge_next()
        assert area.plots() == [app.plot(kind)]
    area.enlarge(None)
    pick(area.options.plots_menu, "Loss map")
    assert "slice" in app.plot(ContourPlot).title
    pick(area.options.plots_menu, "Weights")
    assert not area.panes[WeightsPlot].isVisible()
    figure = Figure([*plots_for(snapshot.problem).values()], area.theme)
    figure.present(snapshot)
    for kind in ("png", "pdf", "svg"):
        figure.begin_saving(tmp_path / f"all.{kind}")()
    figure.close()
    drawing = (tmp_path / "all.svg").read_text("utf-8")
    assert all(text in drawing for text in ("class 1", "of 80 right", "predicted", "intercept"))
    app.lesson("bowl")
    on_request = {"rate", "basins", "sweep", "slice", "second-slice"}
    offered = {*plots_for(app.controller.snapshot.problem)}
    assert offered - on_request == {"landscape", "surface", "loss"}
    assert not app.tabs.isTabVisible(app.place_of(app.tabs.mistakes))


def test_a_line_on_labels_is_read_against_a_threshold(app):
    app.show(load_lesson("line").settings)
    switch = app.window.area.options.as_classes
    assert switch.isHidden()
    app.show(data(SIZES, SICK, scale="standard"), step=500)
    app.click(switch)
    slope, intercept = np.polyfit(SIZES, SICK, 1)
    plot = app.plot(DataPlot)
    assert plot.marks["region 1"].rings[0][0, 0] == pytest.approx((0.5 - intercept) / slope)
    assert app.mark(DataPlot, "mistakes").tolist() == [[3, 1]]
    assert app.mark(DataPlot, "class 1")[:, 0].tolist() == [3, 4, 5, 14]
    assert app.label(DataPlot, "tally") == "6 of 7 right"
    app.mouse_on(plot, (10, 0.5), (10, 0.3), (10, 0.45))
    assert app.session.view.threshold == 0.45
    assert app.label(DataPlot, "tally") == "7 of 7 right"


@pytest.mark.parametrize("cost", ["cross-entropy", "half-mse"])
def test_the_squared_error_stands_beside_the_log_loss(app, cost):
    x, y = np.arange(8.0), np.array([0, 0, 0, 1, 0, 1, 1, 1.0])
    app.show(data(x, y, model="logistic", cost=cost), step=5)
    app.controller.set_view(other_loss=True)
    plots = {plot.title: plot for plot in map(app.plot, (ContourPlot, OtherLossPlot))}
    p, place = sigmoid(-1 + 0.7 * x), np.array([[-1, 0.7]])
    assert plots["Squared error"].plane.losses(place) == pytest.approx(((p - y) ** 2).mean() / 2)
    log_loss = -(y * np.log(p) + (1 - y) * np.log(1 - p)).mean()
    assert plots["Log loss"].plane.losses(place) == pytest.approx(log_loss)
    assert (app.mark(OtherLossPlot, "path") == app.mark(ContourPlot, "path")).all()


def test_the_keys_of_a_race_go_under_the_boundary_plot(app):
    app.show(LOGISTIC, step=3)
    plot = app.plot(BoundaryPlot)
    height = plot.screen_map.size[1]
    assert "keys" in plot.marks
    app.race("rates")
    app.controller.transport.go_to(3)
    app.settle()
    assert "keys" not in app.plot(BoundaryPlot).marks
    assert "best fit" in text_of(plot._footer[0])
    assert plot.screen_map.size[1] < height


@pytest.mark.parametrize("rows", [12, 40, 80])
def test_no_error_stroke_shows_through_a_label_of_the_sigmoid(app, rows):
    x = np.linspace(0, 10, rows)
    app.show(data(x, (x + 3 * np.sin(7 * x) > 5) * 1.0, model="logistic"), step=1)
    marks = app.plot(ProbabilityPlot).marks
    labels = [mark for name, mark in marks.items() if name.endswith("label")]
    assert labels
    strokes = np.nan_to_num(marks["residuals"].footprint)
    for label in labels:
        assert label.fill or not any(label.rect.contains(*at) for at in strokes)


def test_a_race_shows_each_runs_validation_loss(app):
    app.show(LOGISTIC.but(validation=0.5, shuffle=False))
    app.race("rates")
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
