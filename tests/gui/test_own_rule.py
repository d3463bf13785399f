import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from pytest import approx

from descent_lab.engine.session.experiment import Experiment, Lesson, Stage
from descent_lab.engine.session.session import Session
from descent_lab.gui.dialogs.dialog import Button
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.plots.progress.loss import LossPlot
from descent_lab.gui.plots.progress.rate import RatePlot
from tests.engine.examples import NARROW, formula, textbook
from tests.gui.driver import pick

BOWL = formula("x^2 + 3y^2", 2, 1, rate=0.1)


def test_a_copy_is_edited_previewed_stepped_and_slid(app):
    app.show(BOWL.but(optimizer="momentum", hyper=(("beta", 0.5),)))
    app.choose("optimizer", "typed")
    dialog = app.dialog()
    assert "beta = 0.5\nv = beta*v + g" in dialog.text.toPlainText()
    QTest.keyClicks(dialog.text, "*boost; boost = 2")
    app.wait_until(lambda: "boost" in dialog.summary.text())
    assert app.controller.snapshot.preview.points[1] == approx([1.2, -0.2])
    assert app.session.settings.optimizer == "momentum"
    app.close_dialog(dialog)
    assert app.field("optimizer").control.currentText() == "My Momentum"
    app.press("step", 3)
    path = textbook("momentum", lambda at, _: at * [2, 6], (2, 1), [0.2] * 3, beta=0.5)
    assert app.theta == approx(path[-1])
    assert "boost" in app.tabs.this_step.step_view.toPlainText()
    slider = app.window.panel.hyper.sliders["boost"]
    app.mouse(slider, [QPointF(slider.width() * 0.55, 9)])
    boost = app.session.settings.hyperparameters["boost"]
    assert 0 < boost < 2
    app.press("step")
    assert app.theta == approx([2 - 0.4 * boost, 1 - 0.6 * boost])
    app.choose("optimizer", "adam")
    assert not slider.isVisible()
    app.choose("optimizer", "typed")
    assert app.dialog().text.toPlainText().endswith(f"boost = {boost:g}")


def test_a_fault_loses_neither_the_text_nor_the_run(app):
    app.show(BOWL)
    app.press("step", 2)
    run = app.session.run
    app.choose("optimizer", "typed")
    dialog = app.dialog()
    QTest.keyClicks(dialog.text, " + * 2")
    typed = dialog.text.toPlainText()
    dialog.buttons.button(Button.Ok).click()
    assert dialog.isVisible()
    assert "line 2" in dialog.message.text()
    line, caret = dialog.pointer.text().split("\n")
    assert line[caret.index("^") :] == "* 2"
    pick(dialog.copies, "Gauss-Newton")
    assert "needs data" in dialog.message.text()
    dialog.text.undo()
    assert dialog.text.toPlainText() == typed
    app.close_dialog(dialog, Button.Cancel)
    assert (app.session.run, app.session.step, app.controller.snapshot.preview) == (run, 2, None)
    assert app.field("optimizer").control.currentData() == "gd"
    app.choose("optimizer", "typed")
    dialog = app.dialog()
    pick(dialog.copies, "What was last cancelled")
    assert dialog.text.toPlainText() == typed


def test_two_typed_rules_race_under_their_own_names_and_are_saved(app, tmp_path):
    app.show(BOWL)
    for title in ("Yogi", "Sign descent"):
        app.window.panel.optimizer.ask()
        dialog = app.dialog()
        pick(dialog.copies, title)
        app.close_dialog(dialog)
        app.menu("pin" if title == "Yogi" else "race")
    app.controller.transport.go_to(4)
    app.settle()
    app.through_file_dialog("save as", tmp_path / "race.descent")
    app.lesson("bowl")
    app.window.opener.open_file(tmp_path / "race.descent")
    app.settle()
    assert [r.trail.name for r in app.controller.snapshot.racers] == ["Sign descent", "Yogi"]
    assert app.theta == approx([1.6, 0.6])


def test_the_range_of_a_projection_is_drawn(app):
    rule = "high = 1.5; theta = clip(theta - rate*g, 1/2, high)"
    app.show(BOWL.but(typed_rule=rule))
    app.type("hyper high", "1.25")
    assert app.mark(ContourPlot, "high edge 0")[:, 0] == approx(1.25)
    assert app.mark(ContourPlot, "low edge 1")[:, 1] == approx(0.5)
    app.type("formula", "x^2")
    app.finish()
    assert app.mark(CurvePlot, "low edge 0")[:, 0] == approx(0.5)
    assert app.theta == [0.5]
    assert "holds x at 0.5" in app.verdict


def test_the_rate_is_plotted(app):
    app.show(BOWL.but(noise=1.0))
    app.type("warmup", "10")
    app.choose("schedule", "cosine")
    assert app.field("decay_steps").control.text() == "210"
    app.click(app.window.panel.more.plot_rate)
    app.press("step", 4)
    steps, rates = app.mark(RatePlot, "planned").T
    falling = 0.05 * (1 + np.cos(np.pi * np.minimum(steps - 10, 200) / 200))
    assert rates == approx(np.where(steps < 10, 0.01 * (steps + 1), falling))
    assert steps[-1] >= 210
    assert app.mark(RatePlot, "point")[0] == approx([4, 0.05])
    app.click(app.window.panel.more.plot_rate)
    assert not app.window.area.panes[RatePlot].isVisible()


def test_batch_sizes_race_against_epochs_or_rows(app):
    app.show(NARROW)  # of 23 rows
    app.menu("batches")
    app.controller.transport.go_to(7)
    app.settle()
    names = [racer.trail.name for racer in app.controller.snapshot.racers]
    assert names == ["all rows", "batch 1", "batch 4"]

    def heads():
        return np.array(
            [app.mark(LossPlot, n)[0, 0] for n in ("point", "pin head 0", "pin head 1")]
        )

    assert app.plot(LossPlot).axes[0].name == "epochs (log scale)"
    assert 10 ** heads() == approx([7, 7 / 23, 27 / 23])
    app.window.area.options.against["rows"].trigger()
    app.controller.set_view(auto_axes=False)
    assert app.plot(LossPlot).axes[0].name == "rows seen"
    assert heads() == approx([7 * 23, 7, 27])


def test_a_stage_can_show_a_constant_of_a_typed_rule(app):
    settings = BOWL.but(typed_rule="low = 1.5; theta = max(theta - rate*g, low)")
    stage = Stage(settings=settings, controls=("optimizer", "low"), plots=("rate",))
    app.window.document.begin(Session(Experiment(settings, Lesson(stages=(stage,)), stage=0)))
    app.controller.guide.follow(True)
    app.settle()
    low = app.window.panel.form.fields["hyper low"]
    assert low.isVisible()
    assert app.window.panel.optimizer.edit.isVisible()
    app.type(low.control, "1.75")
    app.press("step")
    assert app.theta == approx([1.75, 1.75])
    assert app.mark(RatePlot, "point")[0] == approx([1, 0.1])
