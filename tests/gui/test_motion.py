"""Gliding between steps, and the morph that scaling makes."""

import numpy as np
import pytest
from pytest import approx

from descent_lab.gui.plots.fits.data import DataPlot
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from tests.gui.driver import by_hand


@pytest.fixture
def clock(app, monkeypatch):
    """Turns motion on, and sets the time that it sees."""
    now = [0.0]
    monkeypatch.setattr("descent_lab.gui.control.motion.perf_counter", lambda: now[0])
    app.menu("motion")

    def advance(seconds):
        now[0] += seconds
        ticks = []
        app.controller.motion.moved.connect(lambda: ticks.append(1))
        app.wait_until(lambda: ticks)

    return advance


@pytest.mark.parametrize("backwards", [False, True])
def test_marks_glide_while_numbers_are_those_of_the_step(app, clock, backwards):
    before, after = by_hand([]), by_hand([1e-6])
    app.press("step")
    if backwards:
        clock(1)
        app.press("back")
        before, after = after, before
    clock(0.14)
    assert app.mark(ContourPlot, "point")[0] == approx((before + after) / 2)
    assert app.drawn_line(DataPlot) == approx((before + after) / 2)
    assert f"{after[1]:.4g}x" in app.label(DataPlot, "equation")
    assert app.label(ContourPlot, "point label") == f"({after[0]:.4g},{after[1]:.4g})"
    clock(1)
    assert app.mark(ContourPlot, "point")[0] == approx(after, rel=1e-12)
    assert not app.controller.motion.active


def test_nothing_glides_in_a_jump_or_at_speed_or_once_turned_off(app, clock):
    motion = app.controller.motion
    app.controller.transport.go_to(5)
    assert not motion.active
    app.controller.player.set_speed(60)
    app.press("run")
    assert not motion.active
    app.controller.transport.pause()
    app.press("step")
    assert motion.active
    app.menu("motion")
    assert app.mark(ContourPlot, "point")[0] == approx(app.theta, rel=1e-12)


def test_scaling_morphs_the_valley_into_the_bowl(app, clock):
    plot = app.plot(ContourPlot)

    def spots():
        app.plot(ContourPlot)
        pixels = np.array([plot.marks[name].pixels[0] for name in ("point", "optimum")])
        return (pixels - plot.screen_map.middle) / plot.screen_map.size

    valley = spots()
    app.controller.editor.change(scale="standard")
    plot.morphing.setCurrentTime(0)
    assert spots() == approx(valley, abs=0.002)
    assert not plot.shows_ticks
    plot.morphing.setCurrentTime(plot.morphing.duration() - 1)
    nearly = spots()
    app.wait_until(lambda: plot.shows_ticks)
    assert spots() == approx(nearly, abs=0.002)
    assert app.mark(ContourPlot, "point")[0] == approx(app.controller.snapshot.point)
    app.menu("motion")
    app.controller.editor.change(scale="none")
    assert plot.shows_ticks
