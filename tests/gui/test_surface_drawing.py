"""The renderer and its geometry, against answers worked out another way."""

import numpy as np
import pytest
from pytest import approx

from descent_lab.gui.plots.surface.axes import loss_ticks
from descent_lab.gui.plots.surface.camera import CORNERS, FLOOR, Camera, Viewpoint
from descent_lab.gui.plots.surface.colouring import SHADES, Colouring, tones_of
from descent_lab.gui.plots.surface.heights import HeightField, LossAxis
from descent_lab.gui.plots.surface.paths import draped, stretches
from descent_lab.gui.plots.surface.raster import Raster
from descent_lab.gui.theme import THEMES

BOX = np.array([[-1.0, -1.0], [1.0, 1.0]])
SIZE = np.array([400.0, 300.0])


@np.errstate(all="ignore")
def field_of(function, is_quadratic=False, side=200):
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    losses = function(x, y)
    return HeightField(BOX, losses, LossAxis(losses, np.nan, is_quadratic))


def camera_at(azimuth=18, elevation=36):
    corners = np.vstack([CORNERS, CORNERS * [1, 1, 0] + [0, 0, 1]])
    return Camera(Viewpoint(azimuth, elevation)).fitted(corners, SIZE, np.full((2, 2), 5))


def rendered(field, camera, colouring):
    raster = Raster(field, camera, colouring, np.array([(0, 0), SIZE]), 1)
    list(raster.fill(25))
    return raster.pixels


def by_height(field):
    """Gives each pixel of the surface the number of its tone, and leaves out the floor."""
    colouring = Colouring(field.axis, np.empty(0), THEMES["dark"])
    colouring.surface = np.arange(len(colouring.surface), dtype=np.uint32) // SHADES + 1
    colouring.floor[:] = 0
    return colouring


def waves(x, y):
    return 0.5 + 0.5 * np.sin(4 * x) * np.cos(5 * y)


def holed(x, y):
    return np.where(np.hypot(x, y) < 0.5, np.nan, waves(x, y))


@pytest.mark.parametrize("function", [waves, holed])
@pytest.mark.parametrize("angles", [(18, 36), (0, 80), (90, 10), (215, 25)])
def test_each_pixel_shows_the_nearest_point_on_its_line_of_sight(function, angles):
    field, camera = field_of(function), camera_at(*angles)
    pixels, agreed, hits = rendered(field, camera, by_height(field)), [], 0
    for column, row in np.random.default_rng(0).integers(0, SIZE, (600, 2)):
        z = np.linspace(1, 0, 3000)
        ground = np.array([column + 0.5, row + 0.5]) - camera.project(np.outer(z, [0, 0, 1]))
        x, y = np.linalg.solve(camera.matrix[:2].T, ground.T)
        gaps = np.where(np.maximum(abs(x), abs(y)) <= 1, z - function(x, y), np.nan)
        met, tone = z[:-1][gaps[:-1] * gaps[1:] <= 0], int(pixels[row, column]) - 1
        hits += bool(len(met))
        agreed.append(abs(tone - tones_of(met[0])) < 12 if len(met) else tone < 0)
    assert hits > 60
    assert np.mean(agreed) > 0.985


def test_contours_run_where_the_loss_has_their_level():
    field, camera = field_of(lambda x, y: x * x + y * y, True), camera_at(elevation=70)
    colouring = Colouring(field.axis, np.array([0.25]), THEMES["dark"])
    colouring.surface[:], colouring.floor[:], colouring.floor_lines[:] = 0, 0, 0
    rows, columns = np.nonzero(rendered(field, camera, colouring) & 0xFF)
    angles = np.linspace(0, 2 * np.pi, 2000)
    ring = camera.project(np.column_stack([np.cos(angles), np.sin(angles), 0 * angles + 0.25]) / 2)
    gaps = np.hypot(columns[:, None] + 0.5 - ring[:, 0], rows[:, None] + 0.5 - ring[:, 1])
    assert gaps.min(axis=0).max() < 1
    assert gaps.min(axis=1).max() < 1.3


def test_from_the_front_x_runs_right_and_y_away_as_on_the_map():
    origin, x, y, z = camera_at(azimuth=0).project(np.vstack([np.zeros(3), np.eye(3)]))
    assert np.sign((np.array([x, y, z]) - origin).round(6)).tolist() == [[1, 0], [0, -1], [0, -1]]


def test_a_ridge_hides_what_is_behind_it():
    field = field_of(lambda x, y: -np.sqrt(np.abs(y) + 0.01))
    places = field.on_surface(np.array([(0, -0.5), (0, -0.1), (0, 0), (0, 0.5)]))
    assert field.hides(places, camera_at(0, 20).to_eye).tolist() == [False, False, False, True]
    assert field.hides(places, camera_at(180, 20).to_eye).tolist() == [True, True, False, False]
    assert not field.hides(places, camera_at(90, 20).to_eye).any()


def test_the_place_under_a_pixel_is_the_one_drawn_there():
    field, camera = field_of(lambda x, y: x * x + y * y, True), camera_at()
    place = np.array([0.3, 0.4, 0.125])
    on_floor = camera.on_floor(camera.project(place))
    assert on_floor[2] == FLOOR
    assert field.seen_at(on_floor, camera.to_eye) == approx(place, abs=0.003)
    assert field.seen_at(camera.on_floor(np.zeros(2)), camera.to_eye) is None


@pytest.mark.parametrize(
    ("function", "is_log", "is_cut"),
    [
        (lambda x, y: x * x - y * y, False, False),
        (lambda x, y: -np.exp(-300 * (x * x + y * y)), False, False),
        (lambda x, y: np.sqrt(x) + y, False, False),
        (lambda x, y: (1 - 2 * x) ** 2 + 100 * (2 * y - 4 * x * x) ** 2, True, False),
        (lambda x, y: 1 / (x * x + y * y), True, True),
        (lambda x, y: -1 / np.hypot(x, y), False, True),
        (lambda x, y: 1 / x + y, False, True),
        (lambda x, y: 0 * x + 3, False, False),
        (lambda x, y: np.sqrt(x - 5), False, False),
    ],
)
def test_the_height_is_logarithmic_or_cut_off_only_where_that_helps(function, is_log, is_cut):
    field = field_of(function)
    assert (field.axis.is_log, field.is_cut) == (is_log, is_cut)
    heights = np.linspace(0, 1, 5)
    assert field.axis.heights(field.axis.losses(heights)) == approx(heights)


def test_no_wall_joins_the_two_sides_of_a_pole():
    field = field_of(lambda x, y: 1 / x + 0 * y)
    middle = field.on_surface(np.array([(0.0, 0.0)]))
    assert np.isnan(middle[0, 2])


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12, 1e298])
@pytest.mark.parametrize("power", [1, 4])
def test_loss_ticks_are_round_and_stand_at_their_own_heights(scale, power):
    field = field_of(lambda x, y: scale * (x * x + y * y) ** power)
    heights, texts = zip(*loss_ticks(field.axis, 0.15), strict=True)
    values = [float(text.replace(",", "")) for text in texts]
    assert len(values) >= 4
    assert values[0] == 0
    assert values == [float(f"{value:.1e}") for value in values]
    assert field.axis.heights(np.array(values)) == approx(heights)
    assert np.diff(heights).min() >= 0.149


def test_a_step_across_a_bowl_follows_it_down_and_up():
    field = field_of(lambda x, y: x * x + y * y, True)
    x, y, z = draped(field, np.array([(-0.8, 0, 0.32), (0.6, 0, 0.18)])).T
    assert (x[0], x[-1]) == (-0.8, 0.6)
    assert len(x) > 30
    assert z == approx((x * x + y * y) / 2, abs=1e-3)


def test_a_path_that_leaves_the_box_is_drawn_as_far_as_the_rim():
    field = field_of(lambda x, y: x * x + y * y, True)
    steps = np.array([(0.5, 0, 0.125), (-4, 0, 8), (30, 0, 450), (-1e200, 0, np.inf)])
    places = draped(field, steps)
    assert (np.nanmin(places[:, 0]), np.nanmax(places[:, 0])) == approx((-1, 1))
    assert np.isnan(places[-1]).all()


def test_a_run_above_a_slice_keeps_its_own_loss():
    field = field_of(lambda x, y: x * x + y * y, True)
    places = draped(field, np.array([(0, 0, 0.9), (0.5, 0, 0.4)]))
    assert places[[0, -1], 2] == approx([0.9, 0.4])


def test_seen_and_hidden_stretches_meet():
    pixels, chosen = np.arange(10.0).reshape(5, 2), np.array([True, False, False, True])
    assert np.nan_to_num(stretches(pixels, chosen)[:, 0], nan=-1).tolist() == [0, 2, -1, 6, 8, -1]
    assert np.nan_to_num(stretches(pixels, ~chosen)[:, 0], nan=-1).tolist() == [2, 4, 6, -1]
