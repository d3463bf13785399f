import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.optimizers.rules import RULES, Hyper, Rule
from tests.engine.examples import NARROW, ROSENBROCK, WIDE, finished, formula, script_theta, thetas

NAMES = (
    "r part0 state recorded rates sum0_0 x y X k np loss gradient sin theta_0 g_0 v_0 decay rows"
)


@pytest.mark.parametrize("name", NAMES.split())
@pytest.mark.parametrize("problem", [ROSENBROCK, NARROW, NARROW.but(batch=5), WIDE])
def test_a_rule_may_use_any_name(monkeypatch, tmp_path, problem, name):
    problem = problem.but(rate=1e-4, steps=12, schedule="inverse")
    expected = thetas(finished(problem, optimizer="momentum"))
    for v, beta in ((name, "beta"), ("v", name)):
        lines = (f"{v} = {beta}*{v} + g", f"theta = theta - rate*{v}")
        monkeypatch.setitem(RULES, "mine", Rule("Mine", lines, {beta: Hyper(0.9, "β", "")}))
        run = finished(problem, optimizer="mine")
        assert (thetas(run) == expected).all()
        assert script_theta(run, tmp_path, 12) == pytest.approx(expected[-1])


@pytest.mark.parametrize("problem", [NARROW, WIDE])
def test_a_rule_may_remember_a_number_that_all_parameters_share(monkeypatch, problem):
    lines = ("step = (rate + before)/2", "before = rate", "theta = theta - step*g")
    monkeypatch.setitem(RULES, "mine", Rule("Mine", lines))
    expected = finished(problem, rate=0.005, rate_changes=((1, 0.01),), steps=5)
    assert np.allclose(
        thetas(finished(problem, optimizer="mine", rate=0.01, steps=5)), thetas(expected)
    )


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        (["theta = theta - rate*w"], "“w” is never set"),
        (["rate = rate/2", "theta = theta - rate*g"], "“rate” can't be set"),
        (["_v = g", "theta = theta - _v"], "“_v” can't be a name"),
        (["theta = theta - open(g)"], "“open” is not a known function"),
        (["v = g"], "must set theta"),
        (["theta - g"], "Write each line"),
        (["theta = theta % g"], "Write each line"),
    ],
)
def test_a_rule_is_checked_as_it_is_defined(lines, fault):
    with pytest.raises(InputError, match=fault):
        Rule("Mine", tuple(lines))


def test_a_script_may_have_a_variable_named_theta(tmp_path):
    run = finished(formula("cosh(theta - 2)", optimizer="newton"))
    assert script_theta(run, tmp_path) == pytest.approx([2])
