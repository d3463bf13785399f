"""What the plots show, and where."""

from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtWidgets import QApplication
from pytest import approx

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.gui.files.figure import Figure
from descent_lab.gui.plots.drawing.axis import ticks
from descent_lab.gui.plots.drawing.labels import spread
from descent_lab.gui.plots.drawing.text import Text, words
from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot, UnscaledPlot
from descent_lab.gui.plots.landscapes.loss_slice import Slice
from descent_lab.gui.plots.landscapes.ramp import roundest
from descent_lab.gui.plots.progress.coefficients import CoefficientsPlot
from descent_lab.gui.plots.progress.loss import LossPlot, short_names
from descent_lab.gui.plots.surface.plot import Surface
from tests.gui.driver import AREAS, PRICES, by_hand, pixel_at, point_at, text_of, turn_wheel


def texts(plot):
    return {name: mark for name, mark in plot.marks.items() if isinstance(mark, Text)}


def go_to(app, step):
    app.controller.transport.go_to(step)
    app.settle()


def loss_by_hand(intercept, slope):
    return ((intercept + slope * AREAS - PRICES) ** 2).mean() / 2


@pytest.mark.parametrize(
    ("low", "high", "scale", "expected"),
    [
        (-0.3, 1.1, "plain", ["0", "0.5", "1"]),
        (0, 4.4e-6, "plain", ["0", "1e-6", "2e-6", "3e-6", "4e-6"]),
        (-2.5e7, 2.5e7, "plain", ["−2e7", "−1e7", "0", "1e7", "2e7"]),
        (4000, 21_000, "plain", ["5,000", "10,000", "15,000", "20,000"]),
        (1771.801, 1771.8045, "plain", ["1771.801", "1771.802", "1771.803", "1771.804"]),
        (-6.5, 2.5, "log", ["1e-6", "1e-4", "1e-2", "1", "1e2"]),
        (0, 2.2, "whole", ["0", "1", "2"]),
    ],
)
def test_ticks_are_round_and_in_one_style(low, high, scale, expected):
    assert [text for _, text in ticks(low, high, scale, 5)] == expected


def test_levels_are_the_shortest_numbers_in_reach():
    spans = [(0.8, 1.3), (41, 58), (-0.27, -0.23), (465_240, 465_390), (-1, 3)]
    assert [roundest(*span) for span in spans] == [1, 50, -0.25, 465_300, 0]


def test_crowded_names_move_apart_about_their_middle():
    assert spread(np.array([51.0, 10, 49]), 20, 0, 200) == approx([60, 10, 40])
    assert np.isnan(spread(np.zeros(5), 20, 0, 45)).sum() == 2


def test_runs_are_named_by_what_differs():
    assert short_names(["Adam, rate 1, scaled", "Momentum, rate 2, scaled"]) == ["Adam", "Momentum"]
    assert short_names(["Adam, rate 1", "Adam, rate 2"]) == ["rate 1", "rate 2"]


def test_a_long_name_is_never_cut_inside_a_number(app):
    theme = app.plot(DataPlot).theme
    cut = {words("Adam, rate 0.000125", theme, room=room).text for room in range(90, 200, 3)}
    assert [text for text in cut if "0" in text] == ["Adam, rate 0.000125"]


@pytest.mark.parametrize("lesson", ["line", "houses", "features", "rates", "himmelblau", "beale"])
def test_labels_stay_inside_their_plot_and_off_each_other(app, lesson):
    app.lesson(lesson)
    for step in (0, 3, 40):
        go_to(app, step)
        for plot in app.window.area.plots():
            rects = [mark.rect for mark in texts(plot).values()]
            assert rects or plot.title == "Surface"
            inside = plot.screen_map.rect.adjusted(-1, -1, 1, 1)
            assert all(map(inside.contains, rects))
            assert not any(
                a.adjusted(1, 1, -1, -1).intersects(b) for a, b in combinations(rects, 2)
            )


def test_the_best_fit_is_named_where_no_point_or_error_is_in_the_way(app):
    app.show(load_lesson("curve").lesson.stages[2].settings, step=1)
    plot = app.plot(DataPlot)
    rect, ends = plot.marks["best label"].rect, app.mark(DataPlot, "residuals").reshape(-1, 3, 2)
    along = np.linspace(ends[:, 0], ends[:, 1], 30).reshape(-1, 2)
    assert len(ends) == 11
    assert not any(rect.contains(pixel_at(plot, place)) for place in along)


def test_a_contour_label_sits_in_a_gap_in_its_own_contour(app):
    app.lesson("line")
    plot = app.plot(ContourPlot)
    fit, labels = app.controller.snapshot.fit, plot.backdrop.spare
    assert len(labels) >= 5
    for name, text in labels.items():
        centre = np.array(text.rect.center().toTuple())
        around = plot.screen_map.to_points(centre + np.mgrid[-2:3, -2:3].reshape(2, -1).T)
        errors = around[:, :1] + around[:, 1:] * fit.data.x[:, 0] - fit.data.y
        losses = (errors**2).mean(axis=1) / 2
        assert losses.min() < float(text_of(text.box)) < losses.max()
        edge = plot.marks[name.replace("level", "contour")].footprint
        assert not any(text.rect.contains(*spot) for spot in edge[np.isfinite(edge[:, 0])].tolist())


def test_the_map_is_darker_in_the_valley_and_reads_out_the_loss(app):
    plot = app.plot(ContourPlot)
    image = plot.grab().toImage()
    shades = [
        image.pixelColor(QPointF(*plot.screen_map.to_pixels(np.array([1690, slope]))).toPoint())
        for slope in (31, 41, 80)
    ]
    assert shades[0].redF() < shades[1].redF() < shades[2].redF()
    assert app.label(ContourPlot, "valley label") == "valley floor"
    point_at(plot, (1750, 70))
    assert app.label(ContourPlot, "readout") == f"J={loss_by_hand(1750, 70) / 1e8:.4g}×108"
    QApplication.sendEvent(plot, QEvent(QEvent.Type.Leave))
    assert "readout" not in app.plot(ContourPlot).marks


def test_the_gradient_field_points_downhill(app):
    app.lesson("himmelblau")
    app.window.area.options.saved["gradient_field"].trigger()
    tails, tips = app.mark(ContourPlot, "field").reshape(-1, 2, 2).transpose(1, 0, 2)
    x, y = ((tails + tips) / 2).T
    a, b = x * x + y - 11, x + y * y - 7
    downhill = -np.arctan2(2 * a + 4 * y * b, -(4 * x * a + 2 * b))
    assert np.cos(np.arctan2(*(tips - tails).T[::-1]) - downhill) == approx(1, abs=1e-3)


def test_the_equation_and_the_earlier_lines_are_those_of_real_steps(app):
    app.press("step", 4)
    intercept, slope = by_hand([1e-6] * 4)
    assert app.label(DataPlot, "equation").startswith(f"y\u0302={intercept:.4g}+{slope:.4g}x")
    earlier = [
        int(n.split()[1])
        for n in app.plot(DataPlot).marks
        if n[:8] == "earlier " and "label" not in n
    ]
    assert earlier[0] == 0 and len(earlier) > 1
    for step in earlier:
        assert app.drawn_line(DataPlot, f"earlier {step}") == approx(by_hand([1e-6] * step))


def test_hover_lights_up_both_ways(app):
    app.lesson("line")
    plot, step_view = app.plot(ContourPlot), app.tabs.this_step.step_view
    plain = step_view.grab().toImage()
    point_at(plot, app.mark(ContourPlot, "point")[0])
    assert app.plot(DataPlot).marks["line"].glow
    assert step_view.grab().toImage() != plain
    QApplication.sendEvent(plot, QEvent(QEvent.Type.Leave))
    assert step_view.grab().toImage() == plain
    step_view.pointed_at.emit("loss")
    assert {name for name, mark in app.plot(DataPlot).marks.items() if mark.glow} <= {
        "residuals",
        "error label",
    }
    assert app.plot(DataPlot).marks["residuals"].glow


def test_the_loss_plot_avoids_an_l_and_can_be_overruled(app):
    app.press("step", 3)
    assert [axis.scale for axis in app.plot(LossPlot).axes] == ["whole", "plain"]
    go_to(app, 5000)
    assert [axis.scale for axis in app.plot(LossPlot).axes] == ["log", "log"]
    assert "log scale" in app.plot(LossPlot).subtitle
    options = app.window.area.options
    options.scale.opens.aboutToShow.emit()
    options.saved["log_loss"].trigger()
    assert [axis.scale for axis in app.plot(LossPlot).axes] == ["log", "plain"]
    assert app.mark(LossPlot, "point")[0, 1] == approx(loss_by_hand(*app.theta))
    options.saved["auto_axes"].trigger()
    assert app.plot(LossPlot).axes[1].scale == "log"


def test_the_loss_above_the_lowest_falls_in_a_straight_line(app):
    app.lesson("parabola")
    app.controller.editor.change(stop=None, start=(0.0,))
    go_to(app, 90)
    assert "above the lowest" in app.plot(LossPlot).subtitle
    steps, heights = app.mark(LossPlot, "loss").T
    assert heights == approx(np.log10(2 * 0.81**steps), abs=1e-6)


def test_racers_are_named_at_their_ends_and_stop_at_the_finish_line(app):
    app.lesson("rates")
    go_to(app, 60)
    plot = app.plot(LossPlot)
    names = {text_of(mark.box) for name, mark in texts(plot).items() if name.startswith("name")}
    assert names == {"rate 0.02", "rate 0.5", "rate 1.8", "rate 2.1"}
    finish = app.mark(LossPlot, "finish line")[0, 1]
    heads = [mark for name, mark in plot.marks.items() if name == "point" or "head" in name]
    assert len({head.symbol.shape for head in heads}) == 4
    # At the rate 0.5 the excess is 2 × 0.25 to the power of the step.
    crossing = np.ceil((finish - np.log10(2)) / np.log10(0.25))
    assert [crossing, finish] in [head.points[0].tolist() for head in heads]


def test_coefficients_are_in_the_units_of_the_data(app):
    app.lesson("features")
    go_to(app, 20)
    assert app.controller.snapshot.problem.scaled
    assert app.mark(CoefficientsPlot, "ends")[:, 1] == approx(app.theta)


def test_before_and_after_scaling_stand_side_by_side(app):
    app.controller.editor.change(scale="standard", rate=0.5)
    app.window.area.options.saved["before_scaling"].trigger()
    app.press("step", 2)
    assert app.mark(UnscaledPlot, "point")[0] == approx(app.theta)
    assert app.mark(ContourPlot, "point")[0] == approx(app.controller.snapshot.point)
    for band in app.plot(UnscaledPlot).bands[:4]:
        assert loss_by_hand(*band.outlines[0][9]) == approx(band.loss)
    app.mouse_on(app.plot(UnscaledPlot), (1750, 10))
    assert app.theta == approx([1750, 10], abs=1)


def test_a_costly_map_takes_bounded_work_and_is_exact_at_the_best_point(app, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=20_000)
    y = x + random.logistic(size=len(x)) > 0
    rows = (f"{a:.4f},{int(b)}\n" for a, b in zip(x, y, strict=True))
    (tmp_path / "many.csv").write_text("x,y\n" + "".join(rows), "utf-8")
    app.through_file_dialog("open", tmp_path / "many.csv")
    app.dialog().buttons.buttons()[0].click()  # the preview, which suggests the logistic model
    app.settle()
    app.controller.set_view(plots=(("landscape", True),))
    app.settle()
    plot, snapshot = app.plot(ContourPlot), app.controller.snapshot
    assert "estimated" in plot.subtitle
    fit, plane = snapshot.fit, Slice.of(snapshot, [0, 1])
    places = snapshot.best + np.array([(0, 0), (0.02, 0), (0.4, -0.3)])
    scores = fit.to_theta(places) @ [np.ones(len(x)), x.round(4)]
    exact = (np.logaddexp(0, scores) - y * scores).mean(axis=1)
    assert (np.abs(plane.losses(places) / exact - 1) < [1e-9, 1e-5, 0.02]).all()
    cells, scores_of = [], fit.model.scores
    monkeypatch.setattr(
        fit.model, "scores", lambda *a: cells.append((s := scores_of(*a)).size) or s
    )
    plot.look_at(plot.box * 2)
    app.plot(ContourPlot)
    assert 0 < sum(cells) < 600_000


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(app):
    plot = app.plot(DataPlot)
    box, place = plot.box, np.array([500, 12_000.0])
    turn_wheel(plot, pixel_at(plot, place), 240)
    zoomed = app.plot(DataPlot).box
    assert (np.ptp(zoomed, axis=0) < 0.7 * np.ptp(box, axis=0)).all()
    assert (place - zoomed[0]) / np.ptp(zoomed, axis=0) == approx(
        (place - box[0]) / np.ptp(box, axis=0)
    )
    app.wait_until(lambda: not plot.panning)
    app.mouse_on(plot, place, place + np.array([20, 1000]))
    assert app.plot(DataPlot).box == approx(zoomed - [20, 1000])


def test_every_axis_holds_still_while_a_point_is_dragged(app):
    app.lesson("line")
    app.press("step", 3)
    app.click(app.window.area.options.editing)
    plot, start = app.plot(DataPlot), app.mark(DataPlot, "data")[-1]
    seen = []
    app.controller.moved.connect(
        lambda: seen.append(np.array([each.box for each in app.window.area.plots()]))
    )
    heights = np.linspace(start[1], plot.box[0, 1], 6)
    app.mouse_on(plot, *((start[0], height) for height in heights), release=False)
    assert len(seen) >= 5
    assert all(np.array_equal(boxes, seen[0]) for boxes in seen)


def test_a_gif_keeps_its_axes(app, tmp_path):
    go_to(app, 40)
    app.window.area.enlarge(app.window.area.panes[LossPlot])
    app.through_file_dialog("animation", tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        first = np.array(gif.convert("L"), dtype=int)
        gif.seek(gif.n_frames - 1)
        changed = np.abs(np.array(gif.convert("L")) - first) > 60
    assert changed[60:440, 100:].any()
    assert not changed[:470, :60].any() and not changed[472:515].any()


def test_a_caption_has_whole_numbers(app):
    app.type("rate", "1")
    go_to(app, 20)
    figure = Figure([LossPlot], app.plot(LossPlot).theme)
    figure.present(app.controller.snapshot)
    digits, power = f"{by_hand([1] * 20)[1]:.5e}".split("e+")
    assert f"{digits}×10{int(power)}" in text_of(figure.caption)
    figure.close()


def test_a_panned_map_gets_its_labels_back_and_the_surface_catches_up(app):
    app.lesson("himmelblau")
    plot, surface = app.plot(ContourPlot), app.plot(Surface)
    before = surface.field.box.mean(axis=0)
    app.mouse_on(plot, (-2, -2), (-1.5, -2), (-1, -2))
    assert app.plot(ContourPlot).backdrop.spare
    assert app.plot(Surface).field.box.mean(axis=0) == approx(before - [1, 0])


def test_the_controls_are_told_of_a_drag_that_is_held(app):
    app.lesson("line")
    plot = app.plot(ContourPlot)
    app.mouse_on(plot, app.theta, (2, -1), (1, 0), release=False)
    changes = []  # before any event is handled, since the timer may be due already
    app.controller.changed.connect(lambda: changes.append(app.controller.snapshot.settings.start))
    assert app.mark(ContourPlot, "point")[0] == approx([1, 0])
    assert "gradient label" in plot.marks or "point label" in plot.marks
    app.wait_until(lambda: changes)
    assert changes[-1] == approx((1, 0))
