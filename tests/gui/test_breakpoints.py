import numpy as np
from PySide6.QtCore import Qt
from pytest import approx

from tests.gui.driver import AREAS, PRICES, by_hand


def test_breakpoints_stop_on_the_first_such_step_and_run_carries_on(app):
    app.menu("breakpoints")
    tab = app.tabs.breakpoints
    app.type(tab.entry, "height > 3")
    assert "height" in tab.message.text()
    app.type(tab.entry, "loss < 1e6")
    app.type(tab.entry, "theta1 < 29.5 and step > 10")
    thetas = [by_hand([1e-6] * n) for n in range(60)]
    losses = [((a + b * AREAS - PRICES) ** 2).mean() / 2 for a, b in thetas]
    expected = [
        next(n for n in range(60) if losses[n] < 1e6),
        next(n for n in range(60) if thetas[n][1] < 29.5),
    ]
    app.window.toolbar.set_speed(99)
    for _ in range(2):  # the second time, over steps that are already stored
        for step in expected:
            app.press("run")
            app.settle()
            assert app.session.cursor == step
            assert app.verdict.startswith("Breakpoint")
        app.finish()
        assert app.session.cursor == 500_000
        app.press("reset")


def test_a_ready_made_breakpoint(app):
    app.lesson("parabola")
    app.choose("optimizer", "momentum")
    app.menu("breakpoints")
    app.click_named(app.tabs.breakpoints, "changed sign")
    app.finish()
    x, v, steps = 0.0, 0.0, 0
    while x < 2:
        v = 0.9 * v + x - 2
        x, steps = x - 0.1 * v, steps + 1
    assert app.session.cursor == steps


def test_the_walk_through_in_the_manual(app):
    app.key(Qt.Key.Key_B, Qt.KeyboardModifier.ControlModifier)
    assert app.tabs.breakpoints.entry.hasFocus()
    for condition, step in (("loss < 1e6", 18), ("theta0 > 1703", 279_750)):
        app.type(app.tabs.breakpoints.entry, condition)
        app.finish()
        assert app.session.cursor == step
        assert app.window.status.cure.isVisible() == (step > 18)
    app.click(app.window.status.cure)
    app.settle()
    assert app.theta == approx(np.polyfit(AREAS, PRICES, 1)[::-1])
    assert app.session.cursor < 100


def test_a_breakpoint_that_is_removed_during_a_run_goes_at_once(app):
    app.menu("breakpoints")
    tab = app.tabs.breakpoints
    app.type(tab.entry, "loss < 1")
    app.press("run")
    app.click(tab.remove)
    assert (app.controller.player.active, tab.list.count()) == (True, 0)
