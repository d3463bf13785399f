import math
import runpy

import numpy as np
import pytest
from pytest import approx

import descent_lab
from descent_lab.engine.base.errors import InputError
from descent_lab.engine.diagnosis.diagnose import diagnose
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.optimizers.typed import EXAMPLES, copy_of, read_rule
from descent_lab.engine.session.comparisons import FOUR_RACERS, tuned_optimizers
from tests.engine.examples import (
    HOUSES,
    NARROW,
    PARABOLA,
    WIDE,
    finished,
    formula,
    last_theta,
    script_theta,
    textbook,
    thetas,
)

QUARTIC = "x^4 + x*y + (1 + y)^2"
SHORT = formula(QUARTIC, 1.5, -0.5, rate=0.05, steps=30, stop=())
ADAMAX = "m = .9m + .1g; u = max(.999u, |g| + 1e-8); theta -= rate/(1 - .9^t)*m/u"
AMSGRAD = """m = 0.9*m + 0.1*g; v = 0.5*v + 0.5*g^2; top = max(top, v)
theta = theta - rate*m/(1 - 0.9^t)/(sqrt(top/(1 - 0.5^t)) + 1e-8)"""
CENTRED = """a = 0.99*a + 0.01*g; s = 0.99*s + 0.01*g^2; b = b/2 + g/(sqrt(s - a^2) + 1e-8)
theta = theta - rate*b"""


def slope(theta, step=0):
    x, y = theta
    return np.array([4 * x**3 + y, x + 2 * (1 + y)])


# The answers are those of torch.optim, in double precision.
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"optimizer": "adadelta", "rate": 2, "rho": 0.8, "eps": 1e-3},
            [0.6958936440174665, -1.3479529858553407],
        ),
        (
            {"optimizer": "adamw", "weight_decay": 0.3, "beta1": 0.8, "beta2": 0.9},
            [0.520107308708112, -1.1764730316288503],
        ),
        ({"schedule": "cosine"}, [0.6508863822961495, -1.1720022330534625]),
        ({"schedule": "cosine", "warmup": 6}, [0.65547039926304, -1.1858052993954196]),
        (
            {"optimizer": "adam", "warmup": 4, "schedule": "step", "decay_every": 7},
            [0.8654780884870459, -1.1814781228752405],
        ),
        ({"rule": ADAMAX}, [0.7843801012280479, -1.3578500600559646]),
        ({"rule": AMSGRAD}, [0.7214642302144069, -1.3987972147765328]),
        ({"rule": CENTRED, "rate": 0.01}, [0.7274388577821238, -1.3657695525178009]),
        ({"rule": EXAMPLES["Clipped gradient"]}, [0.6872397866058462, -1.3116924533282506]),
    ],
)
def test_the_library_and_its_script_agree_with_torch(options, expected, tmp_path):
    given = {"formula": QUARTIC, "start": (1.5, -0.5), "rate": 0.05, "steps": 30, "stop": "none"}
    result = descent_lab.run(
        **given | options, script=tmp_path / "run.py", save=tmp_path / "run.descent"
    )
    assert result.theta == approx(expected, rel=1e-11)
    assert runpy.run_path(str(tmp_path / "run.py"))["theta"] == approx(expected, rel=1e-11)
    assert descent_lab.run(tmp_path / "run.descent").theta.tolist() == result.theta.tolist()


def test_yogi():
    theta, m, v = np.array([1.5, -0.5]), 0, 0
    for t in range(1, 31):
        g = slope(theta)
        m, v = 0.9 * m + 0.1 * g, v - 0.3 * np.sign(v - g * g) * g * g
        theta -= 0.05 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.7**t)) + 1e-3)
    run = finished(SHORT, typed_rule=EXAMPLES["Yogi"], hyper=(("beta2", 0.7),))
    assert last_theta(run) == approx(theta, rel=1e-12)


@pytest.mark.parametrize("name", RULES)
def test_a_copy_is_the_same_rule_and_an_edited_one_takes_the_same_steps(name, tmp_path):
    original = finished(NARROW, optimizer=name, steps=6)
    text = copy_of(RULES[name], original.settings.hyperparameters)
    copy = finished(NARROW, typed_rule=text, steps=6)
    assert thetas(copy).tolist() == thetas(original).tolist()
    assert copy.plan.stable_limit == original.plan.stable_limit
    edited = finished(NARROW, typed_rule=f"{text} + 0", steps=6, rate=original.plan.first_rate)
    assert edited.plan.stable_limit is None
    assert last_theta(edited) == approx(last_theta(original), rel=1e-9)
    assert script_theta(edited, tmp_path) == approx(last_theta(original), rel=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "v = 0.8*v + g; theta = theta - rate*v;",
        "β = 0.8\r\n\r\n  v ← β·v + g  # velocity; kept\r\nθ ← θ − α·v\r\n",
        "v *= 4/5; v += g; theta -= rate v",
        "m̂ <- g + 0.8 m̂; theta := theta - rate*m_hat",
        "theta = theta - rate*(g + beta_1*old); old = g + beta1*old; beta1 = 1 - 0.2",
        "v = np.sqrt(0.64)*v + g**1; theta = theta - rate*v",
    ],
)
def test_momentum_however_it_is_written(text):
    expected = textbook("momentum", slope, (1.5, -0.5), [0.05] * 30, beta=0.8)
    assert thetas(finished(SHORT, typed_rule=text)) == approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (" # nothing", "is empty"),
        ("v = v + g", "never sets theta"),
        ("theta - rate*g", "line 1 of the rule, there is no “=”"),
        ("v = g\n\ntheta = theta - * v", "line 3 of the rule at position 17"),
        ("v = g; theta = ", "line 2 of the rule .* ends too soon"),
        ("theta = theta - lr*g", "“lr” is never set. A rule is given theta, g, rate and t"),
        ("theta = Theta - rate*g", "Did you mean theta"),
        ("v = 0; v = 0.9*v + g; theta -= v", "starts at 0 by itself"),
        ("v = 0.9*v[t-1] + g; theta -= v", "can't have an index"),
        ("v_t = 0.9v_{t-1} + g; theta -= v_t", "can't have an index"),
        ("v = 2v(t-1) + g; theta -= v", "“v” is not a function"),
        ("theta -= g/norm(g)", "“norm” is not a function"),
        ("theta = np.maximum(theta, 0)", "Did you mean max"),
        ("rate = rate/2; theta -= rate*g", "“rate” is the rate, and can't be set"),
        ("α = 0.1; theta -= α*g", "“α” is the rate"),
        ("e = 1e-8; theta -= g/e", "“e” is a number"),
        ("sign = 1; theta -= g", "“sign” is a function"),
        ("theta[0] = 1", "one name"),
        ("theta -= 0,5*g", "decimal point"),
        ("theta = clip(theta - g, 1, -1)", "low end comes first"),
        ("theta -= g*9^9^9", "too large"),
        ("v = g; d = newton_direction(); theta -= d", "must come first"),
        ("theta -= rate*newton_direction()", "alone on its line"),
        ("d += backtrack(); theta -= d*g", "alone on its line"),
        ("shrink = 1; a = backtrack(); theta -= a*g", "below 1"),
        ("theta = __import__('os').getcwd()", "not a function"),
        ("theta = g.real", "not expected"),
        ("_batch = g; theta = g", "one name"),
        ("theta = g;" * 31, "limit is 30"),
        ("#" * 10**6, "limit is 2,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_named(text, complaint):
    with pytest.raises(InputError, match=complaint):
        read_rule(text)


def test_constants_that_were_changed_stay_in_the_text():
    typed = SHORT.but(typed_rule="Keep = 0.5  # of v\nv = Keep*v + g; theta -= rate*v")
    away = typed.but(hyper=(("Keep", -0.25),)).but(optimizer="adam")
    assert away.typed_rule == "Keep = -0.25  # of v\nv = Keep*v + g; theta -= rate*v"
    assert away.but(optimizer="typed").hyperparameters == {"Keep": -0.25}
    result = descent_lab.run(formula="x^2", rule=typed.typed_rule, hyper={"Keep": -0.25}, steps=1)
    assert result.rule == away.typed_rule


@pytest.mark.parametrize("problem", [SHORT.but(noise=0.1), NARROW.but(batch=5, degree=2), WIDE])
def test_no_name_or_title_can_disturb_a_script(problem, tmp_path):
    names = "np X x y k rows loss gradient lambda print noise batches part0 decay base_rate data"
    first, *rest = names.split()
    lines = [f"{b} = {b}/9 + {a}" for a, b in zip(names.split(), rest, strict=False)]
    text = "\n".join(['# """; exit(3) #', f"{first} = g", *lines, "theta -= rate*data"])
    run = finished(problem, typed_rule=text, rate=1e-4, steps=5, schedule="exponential")
    assert script_theta(run, tmp_path) == approx(last_theta(run), rel=1e-7)


@pytest.mark.parametrize("problem", [PARABOLA, HOUSES.but(scale="auto"), WIDE.but(scale="auto")])
@pytest.mark.parametrize(
    "text",
    [
        "v = 0.95*v + g; theta -= rate*v",
        "theta -= 1000*rate*g",
        "v = 0.9*v + 0.1*g; theta -= rate*v",
        "s += g^2; theta -= rate*g/sqrt(s + 1e-9)",
        ADAMAX,
        EXAMPLES["Yogi"],
    ],
    ids=lambda text: text[:24],
)
def test_the_automatic_rate_suits_a_rule_never_seen_before(problem, text):
    run = finished(problem, typed_rule=text, steps=8000)
    assert run.converged(run.last)


def said(settings, text):
    run = finished(settings, typed_rule=text)
    diagnosis = diagnose(run, run.last)
    return run, diagnosis.verdict, [finding.id for finding in diagnosis.findings]


def test_projection_ends_on_the_edge_and_says_so():
    run, verdict, _ = said(formula("(x-3)^2 + (y-x/2)^2", 0, 0), EXAMPLES["Projected descent"])
    assert last_theta(run) == approx([1, 0.5])
    assert verdict.startswith("Not converged")
    assert "holds x at 1, the edge" in verdict


def test_the_rate_is_not_blamed_for_what_the_rule_does():
    assert said(PARABOLA, "theta += rate*g")[2] == ["uphill"]
    assert said(PARABOLA.but(rate=1e-9), "theta -= 5*g")[2] == ["soaring"]
    assert said(PARABOLA.but(rate=1e-9), "theta = theta/2 - g/10")[2] == ["stuck"]


@pytest.mark.parametrize("problem", [PARABOLA, WIDE])
@pytest.mark.parametrize("value", ["g/v", "sqrt(-1 - g^2)", "(t - 5)^0.5", "1/(1 - t)", "ln(0*g)"])
def test_an_equation_with_no_value_is_not_called_divergence(problem, value):
    run, verdict, found = said(problem, f"step = {value}; v = g; theta -= rate*step")
    assert (run.last, run.ending.status, found) == (0, "undefined", ["rule-undefined"])
    assert "equation for step has no value" in verdict


def test_a_rule_that_pauses_has_not_settled():
    run, _, _ = said(PARABOLA.but(rate=0.5), "theta -= rate*g*clip(t - 100, 0, 1)")
    assert last_theta(run) == approx([2])


def test_a_tower_of_powers_overflows_at_once():
    run = finished(PARABOLA, typed_rule="theta -= rate*g/t^t^t^t", rate=0.1)
    assert (run.last, run.ending.status) == (2, "diverged")
    assert math.isfinite(last_theta(run)[0])


def test_a_typed_rule_races_the_others():
    racers = tuned_optimizers(finished(SHORT, typed_rule=f"# Adamax\n{ADAMAX}").plan, FOUR_RACERS)
    assert [each.rule.title for each in racers] == [
        "Adamax",
        "Gradient descent",
        "Momentum",
        "Adam",
    ]


def test_weight_decay_is_named_and_can_be_turned_off():
    run = finished(formula("(x - 300)^2", 0, optimizer="adamw"))
    assert last_theta(run) == approx([100], rel=1e-3)  # where λθ = 1, the size of Adam's step
    (finding,) = diagnose(run, run.last).findings
    assert finding.id == "weight-decay"
    assert last_theta(finished(run.settings, **finding.cure.changes)) == approx([300])
