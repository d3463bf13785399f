import numpy as np
import pytest

from descent_lab.engine.base.errors import InputError
from descent_lab.engine.checking.check import check
from descent_lab.engine.data.table import table_of
from descent_lab.engine.settings.settings import Settings
from tests.engine.checking.students import (
    HOUSES,
    X,
    Y,
    as_csv,
    cost,
    descend,
    from_iter_0,
    line_gradient,
    towns,
)
from tests.engine.examples import textbook


def with_gradient(gradient, start=(0, 0), name="gd", steps=6):
    return textbook(name, lambda theta, _: gradient(theta), start, [0.01] * steps)


@pytest.mark.parametrize("start", [(0, 0), (0.417, -0.832)])
def test_the_blame_stays_on_the_wrong_parameter(start):
    path = with_gradient(lambda theta: line_gradient(theta) * [1 / 2.6, 1], start)
    checked = check(towns(), from_iter_0(path))
    assert checked.verdict == "unknown"
    assert "θ₀: 2.6× too small; θ₁: matches" in checked.detail
    assert all(row.cells_agree[1] for row in checked.rows)


@pytest.mark.parametrize("name", ["momentum", "adam"])
def test_an_unknown_start_under_a_rule_that_remembers(name):
    text = from_iter_0(with_gradient(line_gradient, (0.417, -0.832), name))
    assert check(towns(optimizer=name), text).verdict == "match"
    text = from_iter_0(with_gradient(lambda theta: -line_gradient(theta), (0.417, -0.832), name))
    assert check(towns(optimizer=name), text).mistake == "wrong-sign"


def test_an_unknown_start_with_the_loss_before_each_update():
    path = descend(5, start=(0.417, -0.832))
    rows = (
        f"iter {i}: b={b:.6f} w={w:.6f} loss={cost(*path[i]):.6f}"
        for i, (b, w) in enumerate(path[1:])
    )
    assert check(towns(), "\n".join(rows)).verdict == "match"


def test_a_drift_too_slow_to_show_in_one_row():
    checked = check(towns(rate=1e-4), as_csv(descend(300, rate=1.1e-4), form=".3f"))
    assert checked.mistake == "different-rate"


def test_working_by_hand_from_rounded_values():
    path = [np.zeros(2)]
    for _ in range(40):
        path.append((path[-1] - 0.01 * line_gradient(path[-1])).round(5))
    assert check(towns(), as_csv(path, form=".5f")).verdict == "match"


@pytest.mark.parametrize("used", [slice(-1), slice(1, None)])
@pytest.mark.parametrize("share", [1, 10 / 11])
def test_a_row_is_left_out(used, share):
    path = with_gradient(lambda theta: share * line_gradient(theta, used))
    assert check(towns(), from_iter_0(path)).mistake == "row-skipped"


@pytest.mark.parametrize("sigmoid", [True, False])
def test_the_sigmoid(sigmoid):
    labels, features = 1.0 * (Y > 10), np.column_stack([np.ones(11), X])

    def gradient(theta):
        z = features @ theta
        return ((1 / (1 + np.exp(-z)) if sigmoid else z) - labels) @ features / 11

    settings = Settings(table=table_of("", {"x": X, "y": labels}), model="logistic", rate=0.01)
    checked = check(settings, from_iter_0(with_gradient(gradient)))
    assert (checked.verdict, checked.mistake) == (
        ("match", None) if sigmoid else ("mistake", "missing-sigmoid")
    )


def test_a_log_loss_with_an_epsilon():
    labels, theta, lines = 1.0 * (Y > 10), np.zeros(2), []
    for step in range(5):
        p = 1 / (1 + np.exp(-theta[0] - theta[1] * X))
        loss = -np.mean(labels * np.log(p + 1e-8) + (1 - labels) * np.log(1 - p + 1e-8))
        lines.append(f"step {step}: theta = {theta} loss = {loss}")
        theta = theta - 0.01 * np.array([np.mean(p - labels), np.mean((p - labels) * X)])
    settings = Settings(table=table_of("", {"x": X, "y": labels}), model="logistic", rate=0.01)
    assert check(settings, "\n".join(lines)).verdict == "match"


@pytest.mark.parametrize("scale", ["standard", "auto"])
@pytest.mark.parametrize("with_y", [False, True])
@pytest.mark.parametrize("ddof", [0, 1])
def test_other_ways_to_standardise_are_right(scale, with_y, ddof):
    x, y = ((values - values.mean()) / values.std(ddof=ddof) for values in (X, Y))
    path = descend(1500, x=x, y=y if with_y else Y)
    checked = check(towns(scale=scale), as_csv(path, every=100))
    assert checked.verdict == "match"
    assert np.allclose(checked.theta[-1], np.polyfit(X, Y, 1)[::-1], atol=1e-3)


@pytest.mark.parametrize("weights", [(4, 4, 3), (1, 1, 1)])
def test_an_epochs_mean_loss(weights):
    parts = [slice(0, 4), slice(4, 8), slice(8, 11)]
    path = textbook("gd", lambda at, k: line_gradient(at, parts[k % 3]), (0, 0), [0.01] * 15)
    losses = [2 * cost(*path[k], X[parts[k % 3]], Y[parts[k % 3]]) for k in range(15)]
    means = np.average(np.reshape(losses, (5, 3)), axis=1, weights=weights)
    text = "\n".join(f"epoch {n}: loss {mean:.5f}" for n, mean in enumerate(means, 1))
    checked = check(towns(batch=4, shuffle=False), text)
    assert checked.verdict == "match"
    assert "averaged over the epoch" in checked.reading


@pytest.mark.parametrize("first", ["", "m = 11", "[1] 11", "(11, 2)", "Loaded 11 rows"])
def test_r_prints_a_row_number_and_programs_print_a_row_count(first):
    text = "\n".join([first, *(f"[1] {cost(*at):.7g}" for at in descend(5)[1:])])
    checked = check(towns(), text)
    assert (checked.verdict, checked.steps.tolist()) == ("match", [1, 2, 3, 4, 5])


def test_what_stands_in_the_brackets_of_f():
    settings = Settings(formula="(x - 5)^2", start=(0.0,), rate=0.1)
    by_step = "\n".join(f"f({k}) = {25 * 0.64**k:.3f}" for k in range(6))
    at_the_end = "step 1: x=1.000\nstep 2: x=1.800\nstep 3: x=2.440\nMinimum: f(5) = 0.000"
    assert [check(settings, text).verdict for text in (by_step, at_the_end)] == ["match"] * 2


def test_a_weight_that_has_become_an_array():
    with pytest.raises(InputError, match="holds 3 numbers"):
        check(towns(), "w: [0.08 0.54 0.03], b: 0.0106")


@pytest.mark.parametrize("text", ["iter 0: w=0 b=0", "iter 0: w=0.4123 b=0.9871", "theta = [3, 1]"])
def test_what_proves_nothing(text):
    assert check(towns(steps=1500), text).verdict == "insufficient"


def test_a_sum_does_not_pass_for_an_odd_rate():
    checked = check(towns(rate=None), as_csv(descend(5, "sum-not-mean")))
    assert checked.verdict == "insufficient"
    assert "sum in place of a mean, at 0.01" in checked.headline


def test_float32_does_not_excuse_a_long_runs_error():
    assert check(HOUSES, "step 500000: b=1705.1 w=28.951").verdict == "unknown"


def test_right_numbers_that_crawl():
    checked = check(towns(rate=1e-7), as_csv(descend(5, rate=1e-7), form=".6g"))
    assert checked.verdict == "match"
    assert "too small" in checked.detail


def test_missing_values_are_named():
    settings = Settings(table=table_of("", {"x": [*X, 3], "y": [*Y, np.nan]}), rate=0.01)
    checked = check(settings, "iter 0: w=nan b=nan\niter 1: w=nan b=nan")
    assert checked.mistake == "missing-values"
    assert "line 12" in checked.detail


def test_every_mistake_is_tried_at_step_half_a_million():
    checked = check(HOUSES, "step 500000: b=1705.3328 w=28.0000")
    assert (checked.verdict, checked.first_mismatch) == ("unknown", 500_000)
    assert "Not every mistake" not in checked.detail


@pytest.mark.parametrize("form", [".8g", ""])
def test_numbers_that_are_short_because_they_are_round(form):
    text = as_csv(with_gradient(lambda theta: np.sign(line_gradient(theta)), steps=3), form=form)
    signs = towns(optimizer="typed", typed_rule="theta = theta - rate*sign(g)")
    assert check(signs, text).verdict == "match"
    assert check(towns(), text).mistake != "not-updated"


def test_standing_still_at_the_minimum_is_no_mistake():
    checked = check(Settings(formula="x^2 + 3y^2", rate=0.1), as_csv([(0, 0)] * 12, form=".2f"))
    assert checked.verdict == "insufficient"
    assert "to 2 decimals" in checked.reading


@pytest.mark.parametrize(("a", "b"), ["ab", "ck", ("b1", "b2")])
def test_a_typed_models_parameters_go_by_their_own_names(a, b):
    def gradient(theta):
        curve = np.exp(theta[1] * X)
        error = theta[0] * curve - Y
        return np.array([np.mean(error * curve), np.mean(error * theta[0] * X * curve)]) / 100

    path = with_gradient(gradient, start=(2, 0.1))
    text = "\n".join(f"step {k}: {b}={q:.6f} {a}={p:.6f}" for k, (p, q) in enumerate(path))
    settings = towns(model=f"{a}*exp({b}*x)", rate=1e-4, start=(2.0, 0.1))
    assert check(settings, text).verdict == "match"
