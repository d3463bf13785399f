import numpy as np
from pytest import approx

from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from tests.gui.driver import by_hand


def race(app, command="four"):
    app.race(command)
    app.controller.transport.go_to(0)


def results(app):
    """From the top of the table down."""
    table = app.tabs.runs.table
    rows = map(table.verticalHeader().logicalIndex, range(table.rowCount()))
    return [(table.item(row, 0).text(), table.item(row, 3).text()) for row in rows]


def steps_on_the_valley(rate, beta):
    """Of momentum on x²/2 + 25y², until the loss is below the lesson's 1e-7."""
    point, velocity, steps = np.array([-9, 1.5]), np.zeros(2), 0
    while point**2 @ [0.5, 25] >= 1e-7:
        velocity = beta * velocity + point * [1, 50]
        point, steps = point - rate * velocity, steps + 1
    return steps


def test_four_racers_each_have_a_slider_a_colour_and_a_name(app):
    app.lesson("himmelblau")
    race(app)
    rows = app.window.panel.racers.rows
    assert [row.heading.name for row in rows] == ["Gradient descent", "Momentum", "Adam", "AdaGrad"]
    assert len({row.slider.run for row in rows if row.slider.isVisible()}) == 4
    assert app.controller.snapshot.finish_line == 1e-4  # from 170 down to 0
    app.type("start0", "-1")
    assert [racer.trail.points[0, 0] for racer in app.controller.snapshot.racers] == [-1] * 4
    app.menu("undo")
    assert [racer.trail.points[0, 0] for racer in app.controller.snapshot.racers] == [0] * 4


def test_results_are_ranked_by_the_step_that_crosses_the_line(app):
    app.lesson("momentum")
    app.finish()
    assert results(app) == [
        ("Momentum", f"finished in {steps_on_the_valley(0.035, 0.6)} steps"),
        ("plain descent", "finished in 279 steps"),
    ]
    app.slide(app.window.panel.racers.rows[0].slider, 0.001)
    app.finish()
    assert results(app) == [
        ("plain descent", "finished in 279 steps"),
        ("Momentum", f"finished in {steps_on_the_valley(0.001, 0.6):,} steps"),
    ]


def test_a_racers_slider_changes_only_that_racer_and_keeps_the_step(app):
    app.lesson("rates")
    app.press("step", 3)
    slider = app.window.panel.racers.rows[1].slider
    app.slide(slider, 0.2, release=False)
    preview = app.controller.snapshot.preview
    assert (preview.colour, preview.points[1, 0]) == (slider.run, 0.4)
    app.slide(slider, 0.2)
    app.settle()
    heads = {r.trail.name: r.trail.points[-1, 0] for r in app.controller.snapshot.racers}
    assert heads == approx({f"rate {r}": 2 - 2 * (1 - r) ** 3 for r in (2.1, 0.2, 0.5, 1.8)})


def test_a_race_with_no_minimum_has_no_finish_line(app):
    app.lesson("saddle")
    race(app, "rates")
    assert len(app.controller.snapshot.racers) == 3
    assert app.controller.snapshot.finish_line is None


def test_a_ready_made_race_is_not_work_to_save_but_an_edit_before_it_is(app, tmp_path):
    (tmp_path / "own.csv").write_text("x,y\n1,2\n2,5\n4,7\n")
    app.through_file_dialog("open", tmp_path / "own.csv")
    race(app, "rates")
    race(app)
    assert not app.window.document.has_unsaved_work()
    app.through_file_dialog("open", tmp_path / "own.csv")
    app.type("steps", "77")
    race(app)
    assert app.window.document.has_unsaved_work()


def test_the_slider_of_a_hyperparameter_previews_and_the_path_stays(app):
    app.choose("optimizer", "momentum")
    slider = app.window.panel.hyper.sliders["beta"]
    app.slide(slider, 0.0, release=False)
    assert app.controller.snapshot.preview.points[3] == approx(by_hand([1e-6] * 3))
    assert app.session.settings.hyperparameters["beta"] == 0.9
    app.slide(slider, 0.0)
    app.press("step")
    snapshot = app.controller.snapshot
    assert (app.field("hyper beta").control.text(), snapshot.dragging) == ("0", False)
    assert snapshot.preview.points[3] == approx(by_hand([1e-6] * 3))


def test_a_click_on_the_handle_keeps_a_typed_rate(app):
    app.type("rate", "1.2345e-6")
    app.slide(app.window.panel.rate.slider, 1.2345e-6)
    assert app.session.settings.rate == 1.2345e-6
    assert not app.controller.snapshot.dragging


def test_racers_are_not_named_after_what_they_all_share(app):
    app.lesson("overfitting")
    race(app, "rates")
    headings = [row.heading for row in app.window.panel.racers.rows]
    assert [each.name for each in headings] == ["Gradient descent"] * 3
    assert [each.rate for each in headings] == ["0.05", "0.015", "0.15"]
    app.type("l2", "2")
    app.settle()
    assert [each.name for each in headings] == ["L2 2", "Gradient descent", "Gradient descent"]


def test_racers_that_head_for_other_minima_stay_on_the_map(app):
    settings = Settings(formula="(x^2+y-11)^2+(x+y^2-7)^2", start=(1.0, 4.6))
    app.show(settings)
    race(app)
    app.controller.transport.go_to(45)
    app.settle()
    heads = np.array([each.trail.points[-1] for each in app.controller.snapshot.racers])
    assert np.ptp(heads[:, 0]) > 5
    low, high = app.plot(ContourPlot).box
    assert ((low < heads) & (heads < high)).all()


def test_a_drag_ends_with_no_effect_if_its_racer_has_gone(app):
    app.menu("rates")
    app.controller.transport.pause()
    slider = app.window.panel.racers.rows[1].slider
    slider.setSliderDown(True)
    slider.setSliderPosition(slider.sliderPosition() + 3)
    app.controller.comparer.remove_pins([0])
    left = [pin.run for pin in app.session.pins]
    slider.setSliderDown(False)
    assert [pin.run for pin in app.session.pins] == left
    assert app.session.preview is None


def test_a_removed_runs_row_goes_at_once_while_the_race_runs(app):
    app.menu("rates")
    table = app.tabs.runs.table
    app.controller.show()  # after which the numbers rest for a moment
    assert (app.controller.player.active, table.rowCount()) == (True, 3)
    app.controller.comparer.remove_pins([0])
    assert table.rowCount() == 2


def test_a_racer_whose_loss_overflows_at_a_new_start_stays_where_it_was(app):
    race(app, "rates")
    starts = [pin.run.plan.start_theta.tolist() for pin in app.session.pins]
    app.choose("cost", "mae")
    app.type("fixed", "θ1=1e300")
    app.settle()
    assert app.theta[1] == approx(1e300)
    assert starts and [pin.run.plan.start_theta.tolist() for pin in app.session.pins] == starts
