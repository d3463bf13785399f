import re
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from descent_lab.engine.files.lessons import load_lesson
from descent_lab.gui.files.figure import Figure
from descent_lab.gui.panels.sliding import ValueSlider
from descent_lab.gui.plots.basins.colouring import FAINTEST, SHADES
from descent_lab.gui.plots.basins.plots import BasinPlot, StartAndRatePlot
from descent_lab.gui.plots.basins.sweep import RateAndBetaPlot
from descent_lab.gui.theme import THEMES, mix
from tests.engine.examples import data, formula
from tests.engine.runs.test_basins import MINIMA
from tests.gui.driver import MAIN, pixel_at, point_at, text_of

HIMMELBLAU = load_lesson("himmelblau").settings


def finished(app, plot):
    QApplication.processEvents()
    app.wait_until(lambda: plot.layer.is_done and plot.layer.cells is plot.layer.map.cells)
    return plot


def basins(app, settings, kind=BasinPlot):
    app.show(settings)
    app.menu("basins")
    return finished(app, app.plot(kind))


def colour_at(plot, place):
    """On the map itself, whatever is drawn over it."""
    picture = plot.marks["basins"]
    spot = pixel_at(plot, place) - picture.rect.topLeft()
    return picture.image.pixelColor(int(spot.x()), int(spot.y())).name()


def hue_at(plot, place):
    theme, colour = plot.theme, colour_at(plot, place)
    shades = [
        [mix(hue, theme.card, s) for s in np.linspace(0, FAINTEST, SHADES)] for hue in theme.basins
    ]
    return next((index for index, each in enumerate(shades) if colour in each), None)


def readout(plot, place):
    point_at(plot, place)
    plot.repaint()
    return text_of(plot.marks["readout"].box)


def test_a_click_runs_to_the_minimum_of_its_colour(app):
    plot = basins(app, HIMMELBLAU.but(optimizer="momentum", rate=None))
    cells, rate = plot.layer.cells, app.session.run.plan.first_rate
    assert cells.ends.shape == (256, 256)
    hues = [hue_at(plot, each) for each in MINIMA]
    assert len({*hues} - {None}) == 4
    for spot in np.random.default_rng(0).uniform(0.02, 0.98, (12, 2)) * plot.screen_map.size:
        corner = plot.screen_map.rect.topLeft()
        place = plot.screen_map.to_points(np.floor(spot) + 0.5 + corner.toTuple())
        hue = hue_at(plot, place)
        app.mouse_on(plot, place)
        app.finish()
        assert app.theta == pytest.approx(MINIMA[hues.index(hue)], abs=1e-4)
    assert app.session.settings.rate == rate
    assert plot.layer.cells is cells  # a new start is no reason to work it out again


def test_it_follows_the_slider_before_it_is_let_go_and_keeps_its_hues(app):
    plot = basins(app, HIMMELBLAU)
    hue = hue_at(plot, MINIMA[0])
    assert hue is not None
    assert readout(plot, (-3, -3)).startswith("reaches")
    app.controller.editor.preview(rate=0.018)  # too much for the third minimum
    assert plot.layer.map.plan.first_rate == 0.018
    finished(app, plot)
    assert plot.layer.outcome_at((-3, -3))[0].startswith("no arrival by step")
    assert (hue_at(plot, MINIMA[0]), hue_at(plot, (-3, -3))) == (hue, None)
    assert app.session.settings.rate == 0.01
    app.type("rate", "0.05")
    assert readout(finished(app, plot), (4, 4)) == "diverges"


def test_the_real_slider_moves_it_in_the_middle_of_a_run(app):
    plot = basins(app, HIMMELBLAU)
    app.press("step", 3)
    (slider,) = app.field("rate").findChildren(ValueSlider)
    spots = [QPointF(slider.width() * share, 9) for share in (0.7, 0.6, 0.5)]
    app.mouse(slider, spots, release=False)
    rate = slider.values[slider.sliderPosition()]
    assert plot.layer.map.plan.first_rate == rate < 0.01
    app.mouse(slider, spots[-1:])
    app.mouse_on(finished(app, plot), (-3, 3))
    assert (app.session.settings.rate, app.session.settings.rate_changes) == (rate, ())


def test_the_steps_that_it_gives_are_those_of_the_run(app):
    plot = basins(app, formula("x^2 + y^2", 3, 0, rate=0.25))
    assert readout(plot, (3, 0)).endswith("in about 12 steps")  # 3/2¹² < 0.001


def test_one_variable_is_mapped_against_the_rate(app):
    plot = basins(app, formula("(x^2 - 1)^2", 1.5, bounds=((-2, 2),)), StartAndRatePlot)
    assert app.mark(StartAndRatePlot, "minima")[:, 0].round(4).tolist() in ([-1, 1], [1, -1])
    far_left, left, right = (hue_at(plot, (x, -1.7)) for x in (-1.5, -0.5, 0.5))
    assert far_left == left != right and None not in (left, right)
    app.mouse_on(plot, (-0.5, -1.7))
    assert app.session.settings.rate == pytest.approx(0.02, rel=0.05)
    app.finish()
    assert app.theta == pytest.approx([-1])


def test_a_scaled_fit_is_mapped_and_a_scaled_typed_model_says_why_not(app):
    plot = basins(app, load_lesson("houses").settings.but(scale="standard", rate=None, stop=None))
    assert (plot.layer.cells.ends == 0).all()
    app.mouse_on(plot, place := plot.box[0] + 0.2 * np.ptp(plot.box, axis=0))
    assert plot.screen_map.apart(app.controller.snapshot.point, place) < 2
    app.show(data([0, 1, 2], [1, 3, 7], model="a*exp(b*x)", scale="standard"))
    app.menu("basins")
    assert "Turn scaling off" in app.label(BasinPlot, "refusal")


def test_an_export_has_the_windows_map_or_works_out_its_own(app):
    plot = basins(app, HIMMELBLAU)
    for like in ([plot], []):
        figure = Figure([BasinPlot], THEMES["light"], like)
        figure.present(app.controller.snapshot)
        (copy,) = figure.plots
        assert (copy.layer.cells is plot.layer.cells) == bool(like)
        assert len({hue_at(copy, each) for each in MINIMA} - {None}) == 4
        assert "α = 0.01" in copy.subtitle
        figure.close()


def test_the_sweep_gains_beta_and_gives_the_pair(app):
    app.show(load_lesson("narrow-valley").settings)
    app.menu("sweep")
    app.settle()
    tab = app.tabs.sweep
    assert not tab.map.isVisible()
    app.choose("optimizer", "momentum")
    app.settle()
    finished(app, tab.map)
    app.click(tab.use_best)
    settings = app.session.settings
    assert (settings.rate, settings.inertia) == pytest.approx((0.0614, 0.566), rel=0.12)  # Polyak's
    app.click(tab.larger)
    large = finished(app, app.plot(RateAndBetaPlot))
    assert readout(large, (-1, 0.2)).endswith("diverges")
    app.mouse_on(large, (-2, 0.8))
    settings = app.session.settings
    assert (settings.rate, settings.inertia) == pytest.approx((0.01, 0.8), rel=0.06)
    app.choose("optimizer", "gd")
    assert "has no β" in app.label(RateAndBetaPlot, "refusal")


def test_a_minimum_has_one_hue_and_letter_on_every_map(app):
    for start in ((4.0, -3.0), (-4.0, 4.0)):
        plot = basins(app, HIMMELBLAU.but(optimizer="momentum", start=start))
        app.controller.set_view(beta_sweep=True)
        pairs, gentle = finished(app, app.plot(RateAndBetaPlot)), (-2.7, 0.3)
        beside = min(MINIMA, key=lambda each: np.hypot(*np.subtract(each, start)))
        assert hue_at(pairs, gentle) == hue_at(finished(app, plot), beside) is not None
        names = {
            re.search("reaches [A-D]", readout(*at))[0] for at in ((pairs, gentle), (plot, beside))
        }
        assert len(names) == 1


def test_a_map_says_when_noise_keeps_the_runs_from_settling(app):
    plot = basins(app, formula("x^2 + y^2", 1, 1, rate=0.1, noise=1.0, steps=100))
    assert "Noise keeps" in text_of(plot.marks["reason"].box)
    app.controller.editor.change(noise=0.0)
    assert "reason" not in finished(app, plot).marks


def test_the_sweep_has_room_for_its_plots(app):
    app.menu("sweep")
    app.settle()
    assert all(plot.screen_map.size[1] > 120 for plot in app.tabs.sweep.plots)


def test_the_command_line_sweeps_the_rate_alone_and_refuses_what_it_cannot_map(tmp_path):
    def draw(*words):
        command = [sys.executable, MAIN, "run", *words, "--picture", tmp_path / "p.svg"]
        return subprocess.run(command, capture_output=True, text=True)

    refused = draw("--lesson", "curve", "--scale", "standard", "--plot", "basins")
    assert (refused.returncode, "Turn scaling off" in refused.stderr) == (2, True)
    assert not (tmp_path / "p.svg").exists()
    assert draw("--lesson", "parabola", "--plot", "sweep").returncode == 0
    assert "Steps to converge" in (tmp_path / "p.svg").read_text("utf-8")


# Machado, Oliveira and Fernandes, 2009, at full severity.
SIGHTS = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


def in_lab(colours, sight):
    rgb = np.array([QColor(each).getRgbF()[:3] for each in colours])
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    x, y, z = np.cbrt(TO_XYZ @ (sight @ linear.T).clip(0, 1))
    return np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("sight", SIGHTS)
@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_no_shade_of_one_basin_looks_like_a_shade_of_another(theme, sight):
    shares = np.linspace(0, FAINTEST, SHADES)
    hues = [in_lab([mix(h, theme.card, s) for s in shares], SIGHTS[sight]) for h in theme.basins]
    assert min(np.linalg.norm(a[:, None] - b, axis=2).min() for a, b in combinations(hues, 2)) > 12
