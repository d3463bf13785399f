import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.data.generate import Recipe, generate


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
