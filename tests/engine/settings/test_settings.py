import math

import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.summary import run_name
from tests.engine.examples import HOUSES


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"formula": "x"}, "formula"),
        ({"rate": math.nan}, "rate"),
        ({"rate_changes": ((5, 1.0), (5, 2.0))}, "rate"),
        ({"start": (math.inf, 0.0)}, "start"),
        ({"steps": 10**9 + 1}, "steps"),
        ({"degree": 16}, "degree"),
        ({"seed": -1}, "seed"),
        ({"batch": 0}, "batch"),
        ({"cost": "hinge"}, "cost"),
        ({"stop": (("gradient", 0.0),)}, "gradient"),
        ({"decay": 0.5}, "decay"),
        ({"schedule": "step", "decay": 2.0}, "decay"),
        ({"optimizer": "adam", "hyper": (("beta1", 1.0),)}, "beta1"),
        ({"optimizer": "adam", "hyper": (("eps", 0.0),)}, "eps"),
    ],
)
def test_a_bad_setting_names_its_field(changes, field):
    with pytest.raises(InputError) as refusal:
        HOUSES.but(**changes)
    assert refusal.value.field == field


def test_what_belonged_to_the_old_choice_goes_with_it():
    changes = {"hyper": (("beta", 0.5),), "decay": 0.1, "rate_changes": ((3, 0.2),), "rate": 0.1}
    old = HOUSES.but(optimizer="momentum", schedule="step", **changes)
    assert run_name(Plan(old)) == "Momentum, rate 0.1 → 0.2, β 0.5, step decay"
    assert old.but(optimizer="nesterov").hyper == old.hyper
    assert old.but(optimizer="adam").hyper == ()
    assert old.but(schedule="inverse").decay is None
    assert old.but(rate=0.3).rate_changes == ()
