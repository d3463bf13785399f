"""The surface in the real window."""

import re
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtTest import QTest
from pytest import approx

from descent_lab.gui.plots.drawing.text import Text
from descent_lab.gui.plots.landscapes.contours import ContourPlot
from descent_lab.gui.plots.surface.plot import Surface
from tests.gui.driver import text_of, turn_wheel

Key = Qt.Key


@pytest.fixture
def bowl(app):
    app.lesson("bowl")
    app.press("step")
    return app.plot(Surface)


def pixel_of(surface, x, y, loss):
    """From the axes' own ranges, for a height that is not logarithmic."""
    low, high = np.column_stack([surface.field.box, surface.field.axis.losses(np.array([0, 1]))])
    return surface.scene.camera.project(([x, y, loss] - low) / (high - low) * [2, 2, 1] - [1, 1, 0])


def colour_at(surface, pixel):
    return surface.grab().toImage().pixelColor(*pixel.astype(int).tolist()).name()


def hover(surface, pixel):
    QTest.mouseMove(
        surface.window().windowHandle(),
        surface.mapTo(surface.window(), QPoint(*pixel.astype(int).tolist())),
    )
    surface.grab()


def wheel(surface, pixel, turn):
    turn_wheel(surface, QPointF(*pixel), turn)
    surface.grab()


def test_the_point_is_at_its_loss_however_the_surface_is_turned(app, bowl):
    before = pixel_of(bowl, 82, 82, 2 * 72**2)
    assert colour_at(bowl, before) == bowl.theme.run(0)
    settings = app.controller.snapshot.settings
    app.mouse(bowl, [QPointF(100, 100), QPointF(130, 100), QPointF(190, 120)])
    bowl.grab()
    after = pixel_of(bowl, 82, 82, 2 * 72**2)
    assert np.hypot(*(after - before)) > 20
    assert colour_at(bowl, after) == bowl.theme.run(0)
    assert app.controller.snapshot.settings == settings
    app.click(app.window.area.panes[Surface].unzoom)
    assert pixel_of(bowl, 82, 82, 2 * 72**2) == approx(before)


def test_the_wheel_zooms_about_the_pointer(bowl):
    best, point = pixel_of(bowl, 10, 10, 0), pixel_of(bowl, 82, 82, 2 * 72**2)
    wheel(bowl, best, 360)
    assert pixel_of(bowl, 10, 10, 0) == approx(best, abs=1)
    assert np.hypot(*(pixel_of(bowl, 82, 82, 2 * 72**2) - best)) > 1.5 * np.hypot(*(point - best))
    wheel(bowl, best, -3600)
    assert pixel_of(bowl, 82, 82, 2 * 72**2) == approx(point)


def test_the_arrows_turn_it_after_tab_and_step_the_run_after_a_click(app, bowl):
    before = bowl.turning.viewpoint
    bowl.setFocus(Qt.FocusReason.TabFocusReason)
    for key in (Key.Key_Right, Key.Key_Down, Key.Key_Plus):
        app.key(key)
    after = bowl.turning.viewpoint
    assert after.azimuth > before.azimuth and after.elevation > before.elevation and after.zoom > 1
    assert app.controller.snapshot.step == 1
    app.mouse(bowl, [QPointF(100, 100)])
    app.key(Key.Key_Right)
    assert (app.controller.snapshot.step, bowl.turning.viewpoint) == (2, after)


def test_it_sharpens_when_still_and_a_step_does_not_shade_it_again(app, bowl):
    app.wait_until(lambda: bowl.rendering.is_sharp)
    picture = bowl.rendering.picture
    sharp = picture.image
    assert sharp.width() == approx(2 * picture.rect.width(), abs=1)
    app.press("step", 3)
    bowl.grab()
    assert picture.image is sharp


def test_a_stretch_behind_the_surface_is_dotted(app, bowl):
    app.press("step", 8)
    assert app.mark(Surface, "path hidden") is None
    # From behind the start's corner and low down, the path runs down the far side of the near wall.
    app.mouse(bowl, [QPointF(50, 200), QPointF(340, 100)])
    bowl.grab()
    assert len(app.mark(Surface, "path hidden")) > 3


def test_hover_goes_both_ways_and_reads_the_loss(app, bowl):
    hover(bowl, pixel_of(bowl, 82, 82, 2 * 72**2))
    assert app.controller.lit == "model"
    shown = text_of(bowl.marks["readout"].box).removeprefix("f=").replace(",", "")
    assert float(shown) == approx(2 * 72**2, rel=0.03)  # the pointer is on a whole pixel
    hover(bowl, np.array([bowl.width() - 3, bowl.height() - 3]))
    assert app.controller.lit == "" and "readout" not in bowl.marks
    for quantity, mark in (("loss", "level"), ("gradient", "gradient"), ("next", "next")):
        app.controller.point_at(quantity)
        bowl.grab()
        assert bowl.marks[mark].glow


def test_the_point_glides_along_the_surface(app, bowl):
    app.controller.motion.set_enabled(True)
    seen = []
    bowl.presented.connect(lambda: seen.append(bowl.marks["point"].pixels[0]))
    app.press("step")
    app.wait_until(lambda: not app.controller.motion.active)
    first, last = pixel_of(bowl, 82, 82, 2 * 72**2), pixel_of(bowl, 67.6, 67.6, 2 * 57.6**2)
    assert seen[-1] == approx(last)
    assert any(first[1] + 1 < y < last[1] - 1 for _, y in seen)


def test_a_fit_gets_a_surface_of_the_maps_slice_and_zoom(app):
    app.lesson("features")
    app.click(app.window.area.options.solid)
    surface, loss_map = app.plot(Surface), app.plot(ContourPlot)
    assert app.controller.snapshot.view.surface
    assert "slice" in surface.subtitle
    loss_map.pair = [2, 1]
    app.controller.show()
    assert surface.axes == loss_map.axes
    wheel(loss_map, loss_map.screen_map.middle, 600)
    app.wait_until(lambda: not loss_map.panning)
    app.settle()
    surface.grab()
    assert surface.field.box.mean(axis=0) == approx(loss_map.box.mean(axis=0))
    assert np.ptp(surface.field.box, axis=0).max() == approx(np.ptp(loss_map.box, axis=0).max())


@pytest.mark.parametrize("lesson", ["houses", "himmelblau", "beale", "features"])
def test_labels_fit_and_stand_apart_from_every_side(app, lesson):
    app.lesson(lesson)
    app.controller.set_view(surface=True)
    surface = app.plot(Surface)
    assert ("log height" in surface.subtitle) == (lesson in ("himmelblau", "beale"))
    for _ in range(12):
        surface.turn()
        surface.grab()
        labels = {n: m.rect for n, m in surface.backdrop.marks.items() if isinstance(m, Text)}
        assert {"x title", "y title", "loss title"} < set(labels)
        assert all(QRectF(surface.rect()).contains(rect) for rect in labels.values())
        assert not any(a.intersects(b) for a, b in combinations(labels.values(), 2))
        assert sum(name.startswith("loss") for name in labels) > 2


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_it_exports_as_it_is_turned(app, bowl, tmp_path, ending):
    paths = [tmp_path / f"{name}.{ending}" for name in ("before", "after")]
    for path in paths:
        app.answering(path)
        app.window.area.panes[Surface].export_asked.emit()
        app.settle()
        bowl.turn()
    if ending == "png":
        before, after = (np.asarray(Image.open(path).convert("RGB")).astype(int) for path in paths)
        assert (before[..., 1] > before[..., 0] + 20).mean() > 0.08  # the ramp's green
        assert (before != after).any(axis=2).mean() > 0.1
    else:
        image = {
            "svg": rb"<image.*?base64,([^\"]+)",
            "pdf": rb"/Subtype /Image.*?stream(.*?)endstream",
        }
        before, after = (re.findall(image[ending], path.read_bytes(), re.S) for path in paths)
        assert before and after and before != after
