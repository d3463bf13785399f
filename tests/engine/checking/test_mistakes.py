import numpy as np
import pytest

from descent_lab.engine.checking.check import check
from descent_lab.engine.data.table import table_of
from descent_lab.engine.settings.settings import Settings
from tests.engine.checking.students import (
    AREA,
    HOUSES,
    PRICE,
    X,
    Y,
    as_csv,
    cost,
    descend,
    towns,
)

BUGS = {
    "sequential-update": ("sequential-update", 1),
    "slope-first": ("sequential-update", 1),
    "wrong-sign": ("wrong-sign", 1),
    "sum-not-mean": ("sum-not-mean", 1),
    "factor-two": ("factor-two", 1),
    "missing-x": ("missing-x", 1),
    "gradient-not-reset": ("gradient-not-reset", 2),
    "sums-not-reset": ("gradient-not-reset", 2),
    "integer-theta": ("integer-theta", 1),
    "broadcasting": ("broadcasting", 1),
}


@pytest.mark.parametrize("form", [".4f", ".6g", ".3e", ""])
@pytest.mark.parametrize("bug", BUGS)
def test_names_the_mistake_and_where_it_first_shows(bug, form):
    checked = check(towns(), as_csv(descend(10, bug), form=form))
    assert (checked.verdict, checked.mistake, checked.first_mismatch) == ("mistake", *BUGS[bug])


@pytest.mark.parametrize("bug", BUGS)
def test_names_the_mistake_from_every_hundredth_step(bug):
    checked = check(towns(), as_csv(descend(1000, bug), every=100))
    assert (checked.mistake, checked.first_mismatch) == (BUGS[bug][0], 100)


@pytest.mark.parametrize("bug", [bug for bug in BUGS if bug != "broadcasting"])
def test_names_the_mistake_from_the_loss_alone(bug):
    text = "\n".join(f"iter {i}: {cost(*at):.6f}" for i, at in enumerate(descend(10, bug)))
    assert check(towns(), text).mistake == BUGS[bug][0]


def test_broadcasting_spoils_the_loss_too():
    path = descend(6, "broadcasting")
    text = "\n".join(f"loss {cost(b, w, X, Y.reshape(-1, 1)):.5f}" for b, w in path)
    assert check(towns(), text).mistake == "broadcasting"


def test_shows_both_values_and_the_fix():
    wrong, right = descend(5, "sequential-update"), descend(5)
    checked = check(towns(), as_csv(wrong))
    assert f"θ₁ is {wrong[1][1]:.6f} and should be {right[1][1]:.6f}" in checked.detail
    assert "old values" in checked.detail
    assert checked.columns == ("θ₀", "θ₁")
    assert [row.agrees for row in checked.rows] == [True] + [False] * 5
    assert checked.rows[1].cells_agree == (True, False)
    from_their_rows = [descend(1, start=at)[1] for at in wrong[:-1]]
    assert np.allclose([row.ours for row in checked.rows[1:]], from_their_rows, atol=2e-6)
    assert all(row.cells_agree == (True, False) for row in checked.rows[1:])
    assert np.allclose(checked.theta, wrong, atol=1e-6)
    assert np.isnan(checked.loss).all()


def test_lists_every_mistake_that_fits():
    x, y = np.array([1.0, 2.0]), np.array([300.0, 500.0])
    settings = Settings(table=table_of("two", {"x": x, "y": y}), rate=0.01)
    checked = check(settings, as_csv(descend(5, "factor-two", x=x, y=y)))
    assert {fit.id for fit in checked.fits} == {"sum-not-mean", "factor-two", "different-rate"}
    assert all(fit.fix in checked.detail for fit in checked.fits)


def test_a_trace_that_overflows_is_compared_to_its_end():
    text = as_csv(descend(400, "sum-not-mean"), form=".8g")
    assert text.endswith("nan,nan")
    checked = check(towns(), text)
    assert checked.mistake == "sum-not-mean"
    assert np.isnan(checked.theta[-1]).all()
    assert check(towns(cost="half-sse"), text).verdict == "match"


def test_nan_alone_names_no_mistake():
    checked = check(towns(), "step 1000: w=nan b=nan\nstep 2000: w=nan b=nan")
    assert (checked.verdict, checked.first_mismatch) == ("unknown", 1000)
    assert "too long" in checked.detail


@pytest.mark.parametrize(
    "scaled",
    [
        (X - X.mean()) / X.std(),
        (X - X.mean()) / X.std(ddof=1),
        (X - X.min()) / np.ptp(X),
        (X - X.mean()) / np.ptp(X),
        X / X.max(),
    ],
)
def test_scaled_against_raw(scaled):
    assert check(towns(), as_csv(descend(8, x=scaled))).mistake == "scaling"


def test_raw_against_scaled():
    checked = check(towns(scale="standard"), as_csv(descend(8)))
    assert checked.mistake == "scaling"
    assert "Your features are not scaled" in checked.detail


def test_a_scaled_run_may_be_printed_in_either_units():
    path = descend(8, x=(X - X.mean()) / X.std())
    own = [(b - w * X.mean() / X.std(), w / X.std()) for b, w in path]
    for printed in (path, own):
        checked = check(towns(scale="standard"), as_csv(printed))
        assert checked.verdict == "match"
        assert np.allclose(checked.theta, own, atol=1e-5)


def test_swapped_columns():
    assert check(towns(), as_csv(descend(8, rate=0.01, x=Y, y=X))).mistake == "swapped-xy"


@pytest.mark.parametrize("every", [1, 100])
@pytest.mark.parametrize("rate", [0.003, 0.0123, 0.0001, 0.03])
def test_says_which_rate(rate, every):
    checked = check(towns(), as_csv(descend(8 * every, rate=rate), every))
    assert checked.mistake == "different-rate"
    assert f"The rate is {rate}," in checked.headline


def test_a_summed_gradient_with_a_summed_loss():
    path = descend(4, "sum-not-mean")
    text = "\n".join(f"step {i} loss {2 * len(X) * cost(*at):.3f}" for i, at in enumerate(path))
    checked = check(towns(), text)
    assert checked.mistake == "sum-not-mean"
    assert "as SSE" in checked.reading
    assert np.allclose(checked.loss, [cost(*at) for at in path], rtol=1e-5)


def test_a_mean_where_the_cost_is_a_sum():
    checked = check(towns(cost="half-sse"), as_csv(descend(4)))
    assert (checked.mistake, "Do not divide" in checked.detail) == ("sum-not-mean", True)


def test_dividing_by_one_row_too_few():
    checked = check(towns(), as_csv(descend(8, rate=0.01 * 11 / 10)))
    assert checked.mistake == "different-rate"
    assert "dividing by 10" in checked.detail


def test_integers_that_never_leave_zero():
    path = descend(3, "integer-theta", rate=1e-6)
    assert check(towns(rate=1e-6), as_csv(path, form=".3e")).mistake == "integer-theta"


def test_finds_the_rate_from_the_loss_alone():
    text = "\n".join(f"{2 * cost(*at):.5f}" for at in descend(8, rate=0.003))
    assert "The rate is 0.003," in check(towns(), text).headline


@pytest.mark.parametrize("first_row", [0, 1])
@pytest.mark.parametrize(("start", "shown"), [((1, 1), "(1, 1)"), ((-2.5, 0.75), "(−2.5, 0.75)")])
def test_says_which_start(start, shown, first_row):
    lines = as_csv(descend(8, start=start)).splitlines()
    text = "\n".join([lines[0], *lines[1 + first_row :]])
    checked = check(towns(start=(0.0, 0.0)), text)
    assert (checked.mistake, checked.first_mismatch) == ("different-start", first_row)
    assert f"The start is {shown}," in checked.headline
    assert check(towns(), text).verdict == "match"


@pytest.mark.parametrize("every", [1, 10])
@pytest.mark.parametrize("bug", ["", *(bug for bug in BUGS if bug != "integer-theta")])
def test_a_start_that_was_never_printed(bug, every):
    path = descend(6 * every, bug, rate=0.002, start=(0.49671415, -0.1382643))[1::every]
    text = "\n".join(f"iter {i * every}: w={w:.6f} b={b:.6f}" for i, (b, w) in enumerate(path))
    checked = check(towns(rate=0.002), text)
    assert (checked.verdict, checked.mistake) == (
        ("mistake", BUGS[bug][0]) if bug else ("match", None)
    )


def test_a_random_start_and_only_the_loss():
    path = descend(9, start=(0.49671415, -0.1382643))
    text = "\n".join(f"epoch {i}: loss {2 * cost(*at):.5f}" for i, at in enumerate(path))
    assert check(towns(), text).verdict == "match"


def test_another_rate_and_another_start():
    checked = check(towns(start=(0.0, 0.0)), as_csv(descend(8, rate=0.004, start=(3, -1))))
    assert "0.004" in checked.headline
    assert "(3, −1)" in checked.detail


@pytest.mark.parametrize("bug", ["", "sequential-update", "missing-x"])
def test_an_automatic_rate_is_not_held_against_the_student(bug):
    checked = check(towns(rate=None, scale="auto"), as_csv(descend(8, bug, rate=0.015)))
    assert checked.mistake == (bug or None)
    assert "worked out as 0.015" in checked.detail
    assert "not scaled" in checked.detail


@pytest.mark.parametrize(
    "text",
    [
        as_csv(descend(8, "squared-error")),
        as_csv(descend(8, "sequential-update", rate=0.007)),
        "step,theta0,theta1\n0,5.123456,2.654321",  # any start fits one row
        "step 1: w=0.123456",  # any rate fits one number
        "step 1: w=0.3 b=0.04",
        "step 50: loss 1",  # among so many programs, one is bound to print a given digit
        "loss 1\n" * 50,
    ],
)
def test_never_guesses(text):
    checked = check(towns(), text)
    assert checked.verdict in ("unknown", "insufficient")
    assert (checked.mistake, checked.fits) == (None, ())


def test_random_numbers_fit_nothing():
    random = np.random.default_rng(0)
    for rows in (2, 3, 5) * 4:
        assert (
            check(towns(), as_csv(random.normal(size=(rows, 2)), form=".3f")).verdict == "unknown"
        )


def test_one_wrong_digit_late_in_the_trace():
    path = descend(50)
    path[37] = (path[37][0] + 5e-6, path[37][1])
    checked = check(towns(), as_csv(path))
    assert (checked.verdict, checked.first_mismatch) == ("unknown", 37)


def test_the_best_fit_does_not_say_how_it_was_reached():
    w, b = np.polyfit(X, Y, 1)
    checked = check(towns(steps=1500), f"w={w:.4f} b={b:.4f}")
    assert checked.verdict == "unknown"
    assert "minimum itself" in checked.detail


def test_right_parameters_with_a_wrong_loss():
    text = "\n".join(
        f"step {i} b={b:.5f} w={w:.5f} loss={np.abs(b + w * X - Y).mean():.5f}"
        for i, (b, w) in enumerate(descend(5))
    )
    checked = check(towns(), text)
    assert checked.verdict == "unknown"
    assert "your loss differs" in checked.headline


def test_says_when_too_few_digits_could_hide_a_mistake():
    assert (
        "one after another"
        in check(towns(rate=1e-4), as_csv(descend(3, rate=1e-4), form=".4f")).detail
    )
    assert check(towns(), as_csv(descend(3))).detail == ""


@pytest.mark.parametrize("form", [".8f", ""])
@pytest.mark.parametrize(("steps", "rate"), [(1500, 0.01), (300, 0.05)])
def test_float32_programs_are_right(steps, rate, form):
    path = [tuple(map(float, at)) for at in descend(steps, rate=rate, kind=np.float32)]
    checked = check(towns(rate=rate), as_csv(path, every=10, form=form))
    assert checked.verdict == "match"
    assert "float32" in checked.detail


@pytest.mark.parametrize("bug", ["sequential-update", "factor-two", "gradient-not-reset"])
def test_float32_hides_no_mistake(bug):
    text = as_csv(descend(200, bug, kind=np.float32), every=10, form=".8f")
    assert check(towns(), text).mistake == bug


@pytest.mark.parametrize("form", [".6f", ""])
def test_a_mistake_as_small_as_float32_error_is_still_found(form):
    path = descend(5, "sequential-update", 1e-6, (1700, 60), AREA, PRICE)
    assert check(HOUSES, as_csv(path, form=form)).mistake == "sequential-update"


def test_half_a_million_steps():
    # The update is linear, so its matrix power is an answer that needs no loop.
    design = np.column_stack([np.ones(7), AREA])
    best = np.linalg.lstsq(design, PRICE)[0]
    step = np.eye(2) - 1e-6 * design.T @ design / 7
    b, w = best + np.linalg.matrix_power(step, 500_000) @ ((1700, 60) - best)
    checked = check(HOUSES, f"theta0 = {b:.5f}\ntheta1 = {w:.5f}")
    assert (checked.verdict, checked.steps.tolist()) == ("match", [500_000])


@pytest.mark.parametrize("features", [2, 10])
@pytest.mark.parametrize("bug", ["", "sequential-update", "missing-x"])
def test_several_features_with_the_bias_last(features, bug):
    random = np.random.default_rng(1)
    x, y = random.normal(1, 1, size=(30, features)), random.normal(5, 1, size=30)
    columns = {f"f{index}": column for index, column in enumerate(x.T)}
    settings = Settings(table=table_of("", columns | {"y": y}), x=tuple(columns), y="y", rate=0.05)
    w, b, lines = np.zeros(features), 0.0, []
    for step in range(6):
        error = x @ w + b - y
        w = w - 0.05 * (error.mean() if bug == "missing-x" else error @ x / 30)
        b = b - 0.05 * (x @ w + b - y if bug == "sequential-update" else error).mean()
        lines.append(f"iteration {step}: w = {w}, b = {b:.6f}")
    checked = check(settings, "\n".join(lines))
    assert (checked.verdict, checked.mistake) == (("mistake", bug) if bug else ("match", None))


def test_a_line_through_the_origin():
    w, lines = 0.0, []
    for step in range(1, 6):
        w -= 0.01 * (w * X - Y).mean()
        lines.append(f"step {step}: w = {w:.5f}")
    assert check(towns(intercept=False), "\n".join(lines)).mistake == "missing-x"
