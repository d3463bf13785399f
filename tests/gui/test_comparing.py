import math

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QLineEdit
from pytest import approx

from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.progress.loss import LossPlot
from tests.gui.driver import AREAS, PRICES, by_hand, drawn


def column(table, place):
    return [table.item(row, place).text() for row in range(table.rowCount())]


def test_a_pin_stays_on_every_plot_in_its_own_colour(app):
    app.press("step", 4)
    app.press("pin")
    app.type("rate", "2e-6")
    app.press("step")
    assert app.drawn_line(DataPlot, "pin 0") == approx(by_hand([1e-6] * 4))
    assert app.drawn_line(DataPlot) == approx(by_hand([2e-6]))
    pens = [
        (app.plot(kind).marks["pin 0"], app.plot(kind).marks[name])
        for kind, name in [(DataPlot, "line"), (ContourPlot, "path"), (LossPlot, "loss")]
    ]
    colours = {tuple(mark.colour for mark in pair) for pair in pens}
    assert [len(set(pair)) for pair in colours] == [2]


def test_pins_are_renamed_hidden_removed_and_limited_to_eight(app):
    app.press("pin", 9)
    assert "8" in app.dismiss()
    runs = app.tabs.runs
    runs.table.selectRow(1)
    app.click(runs.rename)
    app.click(runs.rename)
    app.type(runs.table.findChild(QLineEdit), "<i>slow</i>")
    app.settle()
    runs.table.item(8, 0).setCheckState(Qt.CheckState.Unchecked)
    assert [pin.name for pin in app.controller.snapshot.pins][:1] == ["<i>slow</i>"]
    assert app.mark(LossPlot, "pin 7") is None
    runs.table.selectRow(1)
    app.click(runs.remove)
    assert "<i>slow</i>" not in column(runs.table, 0)
    assert runs.table.rowCount() == 8


def test_other_costs_and_scalings_are_compared_in_common_units(app):
    app.press("step", 4)
    app.press("pin")
    app.choose("cost", "sse")
    app.click(app.field("scaled").control)
    a, b = by_hand([1e-6] * 4)
    assert app.mark(LossPlot, "pin 0")[-1, 1] == approx(((a + b * AREAS - PRICES) ** 2).sum())
    assert app.mark(ContourPlot, "pin head 0")[0] == approx([a + b * AREAS.mean(), b * AREAS.std()])


def test_three_rates_race_on_one_timeline(app):
    app.lesson("parabola")
    app.menu("rates")
    app.controller.transport.go_to(5)
    heads = [app.mark(CurvePlot, name)[0, 0] for name in ("point", "pin head 0", "pin head 1")]
    assert heads == approx([2 - 2 * (1 - rate) ** 5 for rate in (0.1, 0.03, 0.3)])
    app.press("end")
    app.settle()
    steps = [int(text) for text in column(app.tabs.runs.table, 1)]
    assert steps[2] < steps[0] == 84 < steps[1] == app.session.cursor


def test_a_run_that_diverges_leaves_the_race_and_the_axes_usable(app):
    app.lesson("parabola")
    app.type("rate", "0.9")
    app.menu("rates")
    app.press("end")
    app.settle()
    # The loss is 2(1 − rate)²ᵏ above the lowest, and the finish line is 1e-6 above it.
    steps = [math.ceil(math.log(5e-7) / math.log((1 - rate) ** 2)) for rate in (0.9, 0.27)]
    assert column(app.tabs.runs.table, 3) == [
        *(f"finished in {count} steps" for count in steps),
        "diverged",
    ]
    assert app.plot(LossPlot).box[1, 1] < 20
    assert app.plot(CurvePlot).box[:, 0] == approx([-1, 6])


def test_all_optimizers_race(app):
    app.lesson("bowl")
    app.menu("optimizers")
    app.wait_until(lambda: app.session.racing)
    app.controller.transport.go_to(600)
    app.settle()
    assert len({pin.run.settings.optimizer for pin in app.session.pins}) == 8
    for index in range(7):
        assert app.mark(ContourPlot, f"pin head {index}")[0] == approx([10, 10], abs=2)


def test_the_current_rate_is_tuned_too_and_the_window_says_so(app):
    app.lesson("bowl")
    app.menu("optimizers")
    app.wait_until(lambda: app.session.racing)
    assert app.session.settings.rate == 0.5  # one over the curvature
    assert "tuned by the same search" in app.window.panel.racers.note.text()
    app.menu("undo")
    assert (app.session.settings.rate, app.window.panel.racers.note.text()) == (0.1, "")


def test_a_change_made_while_the_rates_are_tuned_is_kept(app):
    app.lesson("bowl")
    app.controller.comparer.race_optimizers(["gd", "adam"])
    app.controller.editor.change(rate=0.25)
    app.settle()
    assert (app.session.settings.rate, len(app.session.pins)) == (0.25, 0)


def test_the_step_splits_into_gradient_and_momentum(app):
    app.lesson("momentum")
    app.press("step")
    first = np.array([-9, 75.0])
    here = np.array([-9, 1.5]) - 0.035 * first
    corner = here - 0.035 * here * [1, 50]
    assert app.mark(ContourPlot, "gradient part")[:2] == approx(np.array([here, corner]))
    assert app.mark(ContourPlot, "momentum part")[1] == approx(corner - 0.035 * 0.6 * first)


def test_batches_show_their_rows_their_loss_and_the_epoch(app):
    app.type("batch", "3")
    app.click(app.field("shuffle").control)
    app.press("step", 4)
    assert app.mark(DataPlot, "batch")[:, 0] == approx(AREAS[3:6])
    assert "epoch 2" in app.status
    first = ((1700 + 60 * AREAS - PRICES)[:3] ** 2).mean() / 2
    assert app.mark(LossPlot, "batch loss")[0] == approx([0, first])


def test_the_sweep_ranges_itself_marks_the_limit_and_gives_its_rate(app):
    app.menu("sweep")
    app.settle()
    plot = app.tabs.sweep.plots[0]
    assert (plot.trials[0].rate, plot.trials[-1].rate) == approx((1e-8, 1e-4))
    assert 10 ** drawn(plot, "limit")[0, 0] == approx(1.633e-5, rel=1e-3)
    app.mouse_on(plot, (-7, plot.box[:, 1].mean()))
    assert app.session.settings.rate == approx(1e-7, rel=0.15)


def test_a_click_on_the_sweep_may_come_before_it_is_first_painted(app):
    app.menu("sweep")
    plot = app.tabs.sweep.plots[0]
    app.controller.jobs.join()
    QApplication.sendPostedEvents(None, QEvent.Type.MetaCall)
    plot.click(np.array([-7.0, 0.0]), right=False)
    assert app.session.settings.rate == approx(1e-7, rel=0.15)


def test_a_diverged_pin_that_overflows_in_another_cost(app):
    app.type("rate", "2e-5")
    app.press("end")
    app.settle()
    app.press("pin")
    app.choose("cost", "sse")
    app.menu("race")
    app.press("end")
    app.settle()
    assert column(app.tabs.runs.table, 2)[1] == "overflow"
    assert np.isfinite(app.plot(LossPlot).box).all()
