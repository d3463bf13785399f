"""Numbers at the ends of the floats. A warning from numpy or Qt fails any test."""

import numpy as np
import pytest

from descent_lab.engine.data.table import table_of
from descent_lab.engine.session.experiment import Experiment, ViewOptions
from descent_lab.engine.session.session import Session
from descent_lab.engine.settings.settings import Settings
from descent_lab.gui.plots.catalogue import PLOTS
from descent_lab.gui.plots.fits.weights import WeightsPlot

A, B, NOISE = np.random.default_rng(2).normal(size=(3, 40)).round(2)
COLUMNS = {"a": A, "b": B, "y": A - B + NOISE, "two": (A + NOISE > 0) * 1.0}
TABLE = table_of("points", COLUMNS | {"three": np.digitize(A + NOISE, [-0.5, 0.5]) * 1.0})
LINE = Settings(table=TABLE, x=("a",), y="y", scale="none", stop=())
FITS = {
    "line": (LINE, 2),
    "plane": (LINE.but(x=("a", "b")), 3),
    "two classes on a line": (LINE.but(y="two", model="logistic"), 2),
    "two classes": (LINE.but(x=("a", "b"), y="two", model="logistic"), 3),
    "three classes on a line": (LINE.but(y="three", model="logistic", degree=2), 9),
    "three classes": (LINE.but(x=("a", "b"), y="three", model="logistic"), 9),
}
EVERY_PLOT = ViewOptions(plots=tuple((each.name, True) for each in PLOTS if each.title))


@pytest.mark.parametrize("size", [1e-315, 1e-308, 1e-200, 1e150])
@pytest.mark.parametrize("fit", FITS)
def test_bars_keep_their_proportions_and_every_view_draws(app, fit, size):
    settings, count = FITS[fit]
    start = size * np.resize([2.0, -4.0, 3.0, 1.0], count)
    settings = settings.but(start=tuple(start), rate=5e-324)
    app.window.document.begin(Session(Experiment(settings, view=EVERY_PLOT)))
    app.settle()
    marks = app.plot(WeightsPlot).marks
    heights = np.concatenate([marks[name].rects[:, 3] for name in marks if "bars" in name])
    assert heights[1] > 20
    assert heights / heights[1] == pytest.approx(abs(start / start[1]))
    app.press("step")
    for page in (app.tabs.this_step, app.tabs.history, app.tabs.values):
        app.tab(page)
        app.window.grab()


@pytest.mark.parametrize("fit", ["three classes on a line", "three classes"])
def test_no_class_is_named_where_the_scores_overflow(app, fit):
    settings, _ = FITS[fit]
    app.show(settings.but(start=(0, 0, 0, 0, 1, 2, 0, 3, 5)))
    tab = app.tab(app.tabs.values)
    app.type(tab.where, " ".join(["100"] * len(settings.x)))
    assert tab.prediction.text() == "three = 2, with probability 1"
    app.type(tab.where, " ".join(["1e308"] * len(settings.x)))
    assert "scores overflow" in tab.prediction.text()


def test_generated_points_of_one_height_are_drawn_across_the_middle(app):
    app.menu("generate")
    dialog = app.dialog()
    app.type(dialog.edits["intercept"], "1e30", enter=False)
    image = dialog.picture.pixmap().toImage()
    blank = image.pixel(0, 0)
    inked = [
        y
        for y in range(image.height())
        if any(image.pixel(x, y) != blank for x in range(0, image.width(), 4))
    ]
    assert np.mean(inked) == pytest.approx(image.height() / 2, abs=2)
