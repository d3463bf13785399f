import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.generate import SHAPES, Recipe, generate, usual_recipe
from descent_lab.engine.runs.run import Run
from descent_lab.engine.session.experiment import settings_for_data


def columns(**recipe):
    return [column.values for column in generate(Recipe(**recipe)).columns]


def test_the_data_has_the_line_and_the_noise_asked_for():
    x, y = columns(intercept=-3, slope=2, noise=0.5, size=5000)
    assert np.polyfit(x, y, 1) == pytest.approx([2, -3], abs=0.05)
    assert (y - 2 * x).std() == pytest.approx(0.5, rel=0.05)


def test_outliers_move_only_their_own_points():
    assert (columns(outliers=3)[1] != columns()[1]).sum() == 3


@pytest.mark.parametrize(
    "recipe", [{"size": 0}, {"outliers": 31}, {"noise": -1}, {"slope": np.nan}]
)
def test_an_impossible_recipe_is_refused(recipe):
    with pytest.raises(InputError, match=next(iter(recipe))):
        columns(**recipe)


def test_a_line_recipe_keeps_its_numbers():
    made = columns(size=4, outliers=1, seed=3)
    assert [column.tolist() for column in made] == [[5.5, 7.1, 2.9, 5.1], [21.71, 12.3, 6.27, 9.02]]


def test_each_shape_is_as_described():
    x, y = columns(shape="parabola", noise=0)
    assert np.polyfit(x, y, 2) == pytest.approx([0.5, -4, 10])
    x, y = columns(shape="wave", noise=0)
    assert y == pytest.approx(5 * np.sin(0.7 * x))
    x1, x2, label = columns(shape="rings", noise=0)
    assert np.hypot(x1, x2) == pytest.approx(1 + label, abs=1e-3)
    x1, x2, label = columns(shape="moons", noise=0, classes=7)
    assert np.hypot(x1 - label, x2 - label / 2) == pytest.approx(1, abs=1e-3)
    x1, x2, label = columns(shape="blobs", noise=0, classes=5)
    assert np.bincount(label.astype(int)).tolist() == [6] * 5
    assert np.hypot(np.diff(x1), np.diff(x2)) == pytest.approx(4, abs=1e-2)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_fitted_well_by_its_own_model(shape):
    settings = settings_for_data(generate(usual_recipe(shape))).but(**SHAPES[shape].settings)
    run = Run(settings).finish()
    assert run.converged(run.last) and run.last < 3000
    fit, point = run.problem.fit, run.steps(run.last, run.last).points[0]
    if fit.classifier:
        assert fit.classifier.accuracy(point) > 0.95
    else:
        assert (fit.predict(fit.data.x, point) - fit.data.y).std() < 1.3
