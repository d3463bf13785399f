import math

from descent_lab.engine.data.table import table_of
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.settings.settings import Settings


def test_a_classifier_with_a_weight_held_far_out_still_gets_a_rate():
    table = table_of("t", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 0, 1, 0, 1, 1]})
    held = Settings(table=table, model="logistic", fixed=(("θ1", 1e300),))
    for changes in ({}, {"scale": "standard"}, {"cost": "mse"}):
        assert 0 < Plan(held.but(**changes)).first_rate < math.inf
