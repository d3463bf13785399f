import numpy as np
import pytest

from descent_lab.engine.checking.check import check
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.runs.plan import Plan
from descent_lab.engine.runs.run import Run
from descent_lab.engine.settings.settings import Settings
from tests.engine.checking.students import X, Y, as_csv, cost, line_gradient, towns
from tests.engine.examples import textbook

FIRST_ORDER = ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]
VALLEY = Settings(formula="x^2 + x*y + 2y^2", start=(3.0, -2.0), rate=0.1)


def on_the_line(name, steps=12, rate=0.01, gradient=None):
    gradient = gradient or (lambda theta, step: line_gradient(theta))
    return textbook(name, gradient, (0, 0), [rate] * steps)


def never_reset():
    """The line's gradient, added to all those before it."""
    gradients = []

    def total(theta, step):
        gradients.append(line_gradient(theta))
        return sum(gradients)

    return total


@pytest.mark.parametrize("name", FIRST_ORDER)
def test_each_optimizer(name):
    settings = towns(optimizer=name)
    assert check(settings, as_csv(on_the_line(name), form="")).verdict == "match"
    assert check(settings, as_csv(on_the_line(name, gradient=never_reset()))).mistake == (
        "gradient-not-reset"
    )
    assert "rate is 0.003," in check(settings, as_csv(on_the_line(name, rate=0.003))).headline


def test_newton():
    best = np.polyfit(X, Y, 1)[::-1]
    path = [best * (1 - 0.5**step) for step in range(6)]
    assert check(towns(optimizer="newton", rate=0.5), as_csv(path)).verdict == "match"
    uphill = [best * (1 - 1.5**step) for step in range(6)]
    assert check(towns(optimizer="newton", rate=0.5), as_csv(uphill)).mistake == "wrong-sign"


def test_line_search():
    path = [np.zeros(2)]
    for _ in range(8):
        theta, a = path[-1], 1.0
        g = line_gradient(theta)
        while cost(*theta) - cost(*theta - a * g) < 0.25 * a * g @ g:
            a /= 2
        path.append(theta - a * g)
    settings = towns(optimizer="line-search", rate=1.0)
    assert check(settings, as_csv(path)).verdict == "match"
    assert check(settings, as_csv(on_the_line("adam"))).verdict == "unknown"


@pytest.mark.parametrize(
    ("name", "batch"),
    [*((name, None) for name in RULES), *((name, 4) for name in RULES if not RULES[name].search)],
)
def test_agrees_with_the_run_on_screen(name, batch):
    settings = towns(
        optimizer=name, batch=batch, schedule="inverse", rate_changes=((5, 0.002),), steps=20
    )
    theta = Run(settings).finish().steps(0, 20).theta
    checked = check(settings, as_csv(theta, form=""))
    assert np.array_equal([row.ours for row in checked.rows], theta)


def test_a_schedule():
    rates = [0.01 * 0.9**k for k in range(10)]
    path = textbook("gd", lambda at, _: line_gradient(at), (0, 0), rates)
    assert check(towns(schedule="exponential", decay=0.9), as_csv(path)).verdict == "match"
    assert check(towns(), as_csv(path)).first_mismatch == 2


def in_fours(step):
    return slice(step % 3 * 4, step % 3 * 4 + 4)


@pytest.mark.parametrize(
    ("mistake", "spoil"),
    [
        (None, lambda g, rows: g),
        ("sum-not-mean", lambda g, rows: g * len(X[rows])),
        ("missing-x", lambda g, rows: g[[0, 0]]),
    ],
)
def test_batches_by_step_and_by_epoch(mistake, spoil):
    path = on_the_line(
        "momentum",
        gradient=lambda theta, step: spoil(line_gradient(theta, in_fours(step)), in_fours(step)),
    )
    settings = towns(optimizer="momentum", batch=4, shuffle=False)
    for text in (as_csv(path), as_csv(path[::3], header="epoch,b,w")):
        checked = check(settings, text)
        assert (checked.mistake, checked.steps[-1]) == (mistake, 12)
        assert checked.verdict != "unknown"


def test_the_loss_of_each_shuffled_batch():
    settings = towns(batch=3, seed=7)
    rows = Plan(settings).batches.rows
    path = on_the_line("gd", gradient=lambda theta, step: line_gradient(theta, rows(step)))
    text = "\n".join(
        f"step {k} loss {2 * cost(*path[k], X[rows(k)], Y[rows(k)]):.4f}" for k in range(12)
    )
    checked = check(settings, text)
    assert checked.verdict == "match"
    assert "batch" in checked.reading


def test_rounding_error_that_grows_is_allowed_for():
    settings = towns(optimizer="rmsprop", rate=0.05)
    text = as_csv(on_the_line("rmsprop", 3000, 0.05), every=50, form="")
    assert check(settings, text).verdict == "match"
    text = as_csv(on_the_line("rmsprop", 3000, 0.0501), every=50, form="")
    assert check(settings, text).verdict != "match"


def in_the_valley(bug):
    x, y, lines = 3.0, -2.0, []
    for step in range(1, 9):
        new_x = x + (0.1 if bug == "wrong-sign" else -0.1) * (2 * x + y)
        seen = new_x if bug == "sequential-update" else x
        x, y = new_x, y + (0.1 if bug == "wrong-sign" else -0.1) * (seen + 4 * y)
        lines.append(f"step {step}: y={y:.5f} x={x:.5f} f(x, y)={x * x + x * y + 2 * y * y:.5f}")
    return "\n".join(lines)


@pytest.mark.parametrize("bug", [None, "sequential-update", "wrong-sign"])
def test_a_formula_of_two_variables(bug):
    checked = check(VALLEY, in_the_valley(bug))
    assert (checked.mistake, checked.columns) == (bug, ("x", "y", "loss"))
    assert checked.verdict != "unknown"


@pytest.mark.parametrize(
    "line",
    [
        "{x:.5f}",
        "{n} {x:.5f} {f:.5f}",
        "Iteration {n}: x = {x:.5f}, y = {f:.5f}",
        "x = {x:.5f}, f'(x) = 1.5, f(x) = {f:.5f}",
        "step {n}: f({x:.5f}) = {f:.5f}",
        "Iteration {n}\nX value is {x}",
        "x{n} = {x:.5f}",
        "theta = {x:.5f}",
    ],
)
@pytest.mark.parametrize(("factor", "mistake"), [(1, None), (2, "factor-two")])
def test_a_formula_of_one_variable(line, factor, mistake):
    x, lines = 0.0, []
    for n in range(1, 9):
        x -= 0.1 * factor * (x - 2)
        lines.append(line.format(n=n, x=x, f=0.5 * x * x - 2 * x + 3))
    checked = check(Settings(formula="0.5x^2 - 2x + 3", start=(0.0,), rate=0.1), "\n".join(lines))
    assert (checked.mistake, checked.steps.tolist()) == (mistake, list(range(1, 9)))
    assert checked.verdict != "unknown"
    assert checked.theta[-1, 0] == pytest.approx(x, abs=1e-5)


def test_a_run_that_leaves_the_domain():
    settings = Settings(formula="sqrt(x)", start=(1.0,), rate=1.0)
    with np.errstate(all="ignore"):
        path = textbook("gd", lambda x, _: 0.5 / np.sqrt(x), (1,), [1] * 5)
    assert check(settings, as_csv(path, header="step,x")).verdict == "match"


def test_a_warm_up():
    rates = [0.01 * min((k + 1) / 5, 1) for k in range(10)]
    path = textbook("gd", lambda at, _: line_gradient(at), (0, 0), rates)
    assert check(towns(warmup=5), as_csv(path)).verdict == "match"
    assert check(towns(warmup=4), as_csv(path)).verdict != "match"


def test_a_rate_that_first_drops_after_a_million_steps():
    drop = {"schedule": "step", "decay_every": 1_100_000, "steps": 1_200_000}
    settings = Settings(formula="x^2", start=(1.0,), rate=1e-6, **drop)
    x = (1 - 2e-6) ** 1_100_000 * (1 - 1e-6) ** 100_000
    assert check(settings, f"step 1200000: x={x:.8f}").verdict == "match"


def test_random_numbers_that_cannot_be_the_same_are_named_as_a_cause():
    noisy = VALLEY.but(noise=0.5, steps=10)
    for ours, hint in ((noisy, "noise off"), (towns(batch=4, steps=10), "shuffling off")):
        same, other = (
            check(ours, as_csv(Run(each).finish().steps(0, 10).theta, form=""))
            for each in (ours, ours.but(seed=7))
        )
        assert (same.verdict, other.verdict) == ("match", "unknown")
        assert hint in other.detail
        assert hint not in same.detail
