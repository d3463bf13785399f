"""One table of models against the window's features, and the controls that choose them."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from pytest import approx
from scipy.optimize import curve_fit

from descent_lab.engine.problems.fit import Fit
from descent_lab.gui.plots.landscapes.curve import CurvePlot
from descent_lab.gui.widgets.sliders import MarkedSlider
from tests.engine.problems.models import AMOUNT, CASES, PLAIN, A
from tests.engine.problems.test_models import by_hand


def drag(app, name, *values, release=True):
    app.slide(app.field(name).findChild(MarkedSlider), *values, release=release)
    app.settle()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_model_steps_breaks_undoes_and_saves(app, case, tmp_path):
    app.show(case.settings(rate=0.02, steps=50))
    path = by_hand(case, app.theta, 0.02, 6)
    app.press("into", 7)
    assert app.theta == approx(path[1], abs=1e-7)
    app.menu("breakpoints")
    app.type(app.tabs.breakpoints.entry, "step = 6")
    app.finish()
    assert app.theta == approx(path[6], abs=1e-7)
    for place in range(app.tabs.count()):
        if app.tabs.isTabVisible(place):
            app.tabs.setCurrentIndex(place)
            assert not app.tabs.currentWidget().grab().isNull()
    app.through_file_dialog("save as", tmp_path / "fit.descent")
    app.through_file_dialog("picture", tmp_path / "fit.svg")
    assert "<svg" in (tmp_path / "fit.svg").read_text("utf-8")
    app.type("steps", "3")
    app.menu("undo")
    app.settle()
    assert app.session.settings.steps == 50
    app.window.document.may_discard = lambda closing=False: True
    app.window.opener.open_file(tmp_path / "fit.descent")
    app.settle()
    assert app.theta == approx(path[6], abs=1e-7)


def test_a_typed_model_is_chosen_typed_and_fitted(app):
    app.show(CASES["products"].settings().but(x=("a",)))
    box = app.field("model").control
    app.choose(box, box.itemData(box.count() - 1))
    assert app.field("typed model").control.text() == "a*x + b"
    app.type("typed model", "c*ln(k - 3*x) + d")
    assert "undefined for x = 0.524485" in app.field("typed model").message.text()
    app.type("start", "-1, 1, 7")
    assert not app.field("typed model").message.text()
    app.type("typed model", "c*exp(k*x)")
    app.choose("optimizer", "gauss-newton")
    app.finish()
    expected = curve_fit(lambda x, c, k: c * np.exp(k * x), A, AMOUNT, xtol=1e-14)[0]
    assert app.theta == approx(expected, rel=1e-6)
    assert app.verdict.startswith("Converged")


def test_a_column_of_labels_as_y_gives_a_classifier(app):
    app.show(CASES["ridge"].settings(scale="auto").but(l2=0.0))
    app.choose("y", "passed")
    assert app.field("model").control.currentData() == "logistic"
    assert app.field("cost").control.currentText() == "Cross-entropy"
    app.finish()
    assert CASES["logistic"].gradient(app.theta) == approx([0] * 3, abs=1e-5)
    assert "P(passed = yes)" in app.status
    values = app.tab(app.tabs.values)
    right = ((PLAIN @ app.theta > 0) == CASES["logistic"].y).mean()
    assert f"accuracy {right:g}" in values.quality.text().replace("\u00a0", " ")
    app.choose("y", "amount")
    assert app.field("model").control.currentData() == "linear"


def test_dragging_the_penalty_shows_each_fit_and_is_one_undo(app):
    app.show(CASES["ridge"].settings().but(l2=0.0))
    drag(app, "l2", 1.0, 10.0, release=False)
    penalty = np.diag([0, 10, 10])
    assert app.theta == approx(np.linalg.solve(PLAIN.T @ PLAIN + penalty, PLAIN.T @ AMOUNT))
    drag(app, "l2", 0.0)
    drag(app, "l1", 1.0, 10.0)
    assert app.theta[1] > 0
    assert app.theta[2] == 0
    app.menu("undo")
    assert app.session.settings.l1 == 0


def test_the_plots_keep_up_with_a_drag_that_changes_the_parameters(app):
    app.show(CASES["ridge"].settings(scale="auto").but(x=("a",), l2=0.0, intercept=False))
    assert app.plot(CurvePlot)
    slider = app.field("degree").findChild(MarkedSlider)
    app.mouse(slider, [QPointF(slider.x_of(at), 10) for at in (0, 5)], release=False)
    assert len(app.theta) == 6
    assert not app.window.area.panes[CurvePlot].isVisible()


@pytest.mark.parametrize("typed", ["θ0=1,5", "intercept = 1.5", "THETA0=1.5;", "θ₀=1.5, w2=0,25"])
def test_a_parameter_is_held_by_any_of_its_names(app, typed):
    app.show(CASES["ridge"].settings().but(l2=0.0))
    app.type("fixed", typed)
    app.finish()
    held = np.array([1.5, 0, 0.25 * ("w2" in typed)])
    free = [1] if held[2] else [1, 2]
    held[free] = np.linalg.lstsq(PLAIN[:, free], AMOUNT - PLAIN @ held)[0]
    assert app.theta == approx(held, rel=1e-5)


def test_rows_are_held_out_and_a_run_stops_early(app):
    app.show(CASES["products"].settings(scale="standard").but(degree=4))
    app.type("validation", "50%")
    app.choose("stop", "patience")
    app.finish()
    losses = app.session.run.steps(0, app.session.step).validation_loss
    assert len(losses) - 1 - losses.argmin() == 20
    assert app.verdict.startswith("Stopped early")
    assert "Overfitting" in app.verdict
    drag(app, "validation", 0.0)
    assert app.session.settings.stop is None


@pytest.fixture
def searches(monkeypatch):
    """The thread of each Hessian, of which a search for the best fit takes one an iteration."""
    threads, hessian = [], Fit.hessian

    def noted(*arguments, **options):
        threads.append(threading.current_thread())
        return hessian(*arguments, **options)

    monkeypatch.setattr(Fit, "hessian", noted)
    return threads


def test_a_small_fit_that_proves_hard_leaves_the_windows_thread(app, searches):
    app.lesson("two-moons")
    app.type("seed", "11")
    app.choose("cost", "mae")
    assert "settings" in app.controller.jobs.running
    app.settle()
    assert app.session.settings.cost == "mae"
    assert searches.count(threading.main_thread()) < 400 and len(searches) > 1000
    app.menu("undo")
    assert (app.session.settings.cost, app.session.settings.seed) == ("auto", 11)


def test_a_fit_that_is_cancelled_stops_searching(app, monkeypatch):
    app.lesson("two-moons")
    reached, cancelled, after = threading.Event(), threading.Event(), []
    hessian = Fit.hessian

    def held(*arguments, **options):
        if threading.current_thread() is not threading.main_thread():
            reached.set()
            after.append(cancelled.wait(60))
        return hessian(*arguments, **options)

    monkeypatch.setattr(Fit, "hessian", held)
    app.type("degree", "7")
    app.choose("cost", "mae")
    app.wait_until(reached.is_set)
    app.window.status.job_bar.cancel.click()
    cancelled.set()
    app.controller.jobs.join()
    assert after == [True]
    assert (app.session.settings.cost, app.session.settings.degree) == ("auto", 7)
