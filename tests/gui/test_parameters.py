import numpy as np
import pytest
from PySide6.QtCore import QPointF
from pytest import approx

from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.progress.loss import LossPlot
from tests.gui.driver import by_hand


@pytest.mark.parametrize("typed", ["2e-6", "0.000002", "0,000002"])
def test_a_rate_is_read_however_it_is_typed(app, typed):
    app.type("rate", typed)
    app.press("step")
    assert app.theta == approx(by_hand([2e-6]))


def test_what_was_typed_counts_without_enter(app):
    app.type("rate", "3e-6", enter=False)
    app.press("step")
    assert app.theta == approx(by_hand([3e-6]))


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("rate", "fast"),
        ("rate", "-1"),
        ("steps", "2.5"),
        ("start1", "1e999"),
        ("batch", "8"),
        ("degree", "16"),
    ],
)
def test_an_invalid_entry_is_flagged_and_stays_as_typed(app, name, typed):
    app.press("step", 2)
    run = app.session.run
    app.type(name, typed)
    assert app.field(name).message.isVisible()
    assert (app.session.run, app.session.cursor) == (run, 2)
    app.type("seed", "5")
    assert app.session.settings.seed == 5
    assert app.field(name).control.text() == typed
    assert app.field(name).message.isVisible()


def test_a_bad_formula_is_pointed_at_and_a_good_one_is_shown_as_understood(app):
    app.lesson("parabola")
    app.type("formula", "x^2 + (x")
    assert "position 7" in app.field("formula").message.text()
    assert app.session.settings.formula == "0.5x^2 - 2x + 3"
    app.type("formula", "f(x,y) = 3xy + x²")
    assert not app.field("formula").message.isVisible()
    understood = app.window.panel.problem.understood
    assert understood.text() == "f = 3x·y + x²"
    assert "∂f/∂y = 3x" in understood.toolTip()
    assert app.plot(ContourPlot)


def test_entries_that_only_make_sense_together_apply_together(app):
    app.lesson("parabola")
    app.type("formula", "x - ln(x)")
    assert "start" in app.field("formula").message.text()
    app.type("start0", "3")
    app.press("step")
    assert not app.field("formula").message.isVisible()
    assert app.theta == approx([3 - 0.1 * (1 - 1 / 3)])


def test_scaling_keeps_the_line_and_the_rate_and_says_what_it_means(app):
    app.click(app.field("scaled").control)
    rate = app.window.panel.rate
    assert app.drawn_line(DataPlot) == approx([1700, 60])
    assert rate.field.control.text() == "1e-6"
    assert "hand calculation" in rate.scaled_note.text()
    plot = app.plot(ContourPlot)
    ring = plot.bands[0].outlines[0] / plot.screen_map.per_pixel
    assert np.ptp(ring[:, 0]) == approx(np.ptp(ring[:, 1]), rel=0.01)
    app.click(rate.unscale)
    assert not app.field("scaled").control.isChecked()


def test_the_rate_slider_marks_the_limit_previews_and_applies(app):
    app.lesson("parabola")
    slider = app.window.panel.rate.slider
    limit = QPointF(slider.x_of(slider.unsafe_from), 10)
    app.mouse(slider, [limit - QPointF(40, 0), limit], release=False)
    assert app.mark(CurvePlot, "preview steps")[:2, 0] == approx([0, 4], rel=0.1)
    assert app.session.settings.rate == 0.1
    app.mouse(slider, [limit])
    assert app.session.settings.rate == approx(2, rel=0.1)
    assert app.mark(CurvePlot, "preview steps")[:2, 0] == approx([0, 4], rel=0.1)
    app.type("start0", "1")
    assert app.mark(CurvePlot, "preview") is None


def test_a_click_sets_the_start_and_a_drag_previews_the_path(app):
    app.lesson("bowl")
    plot = app.plot(ContourPlot)
    box = plot.box
    app.mouse_on(plot, (-50, 60))
    assert app.theta == approx([-50, 60], abs=1.5)
    assert float(app.field("start1").control.text()) == app.theta[1]
    app.mouse_on(plot, app.theta, (-60, 20), (-70, -40), release=False)
    assert app.mark(ContourPlot, "preview")[[0, -1]] == approx(
        np.array([[-70, -40], [10, 10]]), abs=1.5
    )
    assert np.array_equal(plot.box, box)


def test_a_random_start_is_seeded(app):
    starts = []
    for _ in range(2):
        app.click(app.window.panel.start.random)
        starts.append(app.theta.tolist())
    app.type("seed", "0")
    assert app.theta.tolist() == starts[0] != starts[1]


@pytest.mark.parametrize("action", ["type", "reset", "edit"])
def test_the_rate_is_automatic_before_a_change_further_on(app, action):
    app.type("rate", "auto")
    chosen = app.session.run.plan.first_rate
    app.press("step", 3)
    app.type("rate", "4e-7")
    app.menu("rewind")
    assert app.field("rate").control.text() == "auto"
    if action == "type":
        app.type("rate", repr(chosen))
    elif action == "reset":
        app.press("reset")
    else:
        app.choose("cost", "sse")
    assert app.session.settings.rate == (chosen if action == "type" else None)
    assert not app.session.settings.rate_changes


def test_a_new_rate_carries_on_from_the_cursor_and_replays(app):
    app.press("step", 3)
    app.type("rate", "4e-6")
    app.press("step", 2)
    theta = app.theta
    assert theta == approx(by_hand([1e-6] * 3 + [4e-6] * 2), rel=1e-12)
    assert len(app.window.toolbar.timeline.slider.marks) == 1
    assert app.mark(LossPlot, "rate change 0")[0, 0] == approx(3)
    app.menu("rewind")
    assert app.field("rate").control.text() == "1e-6"
    app.press("step", 5)
    assert app.theta.tobytes() == theta.tobytes()
    app.press("reset")
    app.press("step")
    assert app.theta == approx(by_hand([4e-6]))


def test_a_new_rate_in_the_past_keeps_the_old_run(app):
    app.press("step", 6)
    app.press("back", 4)
    app.type("rate", "4e-6")
    runs = app.tab(app.tabs.runs)
    runs.table.selectRow(1)
    app.click(runs.restore)
    app.settle()
    assert app.theta == approx(by_hand([1e-6] * 6), rel=1e-12)


def test_a_new_rate_while_running_does_not_pause(app):
    app.press("run")
    app.type("rate", "2e-6")
    assert app.controller.player.active
    assert app.session.settings.rate_changes == ((app.session.cursor, 2e-6),)


def test_hyperparameters_schedules_and_stop_rules(app):
    app.lesson("parabola")
    app.choose("optimizer", "momentum")
    app.type("hyper beta", "1.5")
    assert "below 1" in app.field("hyper beta").message.text()
    app.type("hyper beta", "0.5")
    app.choose("schedule", "exponential")
    app.type("decay", "0.9")
    app.choose("stop", "loss")
    app.type("loss", "2")
    app.finish()
    x, v, steps = 0.0, 0.0, 0
    while 0.5 * x * x - 2 * x + 3 >= 2:
        v = 0.5 * v + x - 2
        x, steps = x - 0.1 * 0.9**steps * v, steps + 1
    assert (app.session.cursor, app.theta[0]) == (steps, approx(x))


def test_choosing_what_is_already_chosen_changes_nothing(app):
    app.press("step", 2)
    run = app.session.run
    app.choose("x", "area")
    app.type("rate", "0.000001")
    assert (app.session.run, app.session.cursor) == (run, 2)


def test_the_minimum_is_in_view_even_if_the_run_never_gets_there(app):
    app.menu("formula")
    app.type("start0", "3")
    app.type("rate", "30")
    app.type("formula", "1/x + ln(x)")
    low, high = app.plot(CurvePlot).box[:, 0]
    assert low < 1 < 3 < high < 10


def test_a_start_that_is_very_far_out_is_framed(app):
    app.menu("formula")
    app.type("start0", "1e120")
    app.type("formula", "|x|")
    assert app.mark(CurvePlot, "point")[0] == approx([1e120, 1e120])


def test_one_control_chooses_how_the_run_stops(app):
    app.lesson("parabola")
    assert app.field("stop").control.currentData() == "loss-change"
    app.choose("stop", "gradient")
    app.type("gradient", "1")
    app.finish()
    assert app.session.cursor == 7  # 2·0.9⁷ < 1 < 2·0.9⁶
    app.choose("stop", "limit")
    app.type("steps", "12")
    app.finish()
    assert app.session.cursor == 12
    app.controller.editor.change(stop=(("loss", 2.0), ("gradient", 0.5)))
    assert app.field("stop").control.currentData() == "several"
    assert [app.field(rule).control.text() for rule in ("loss", "gradient")] == ["2", "0.5"]
