import numpy as np
import pytest

from descent_lab.engine.checking.check import check
from tests.engine.checking.students import cost, descend, towns

WARNING = (
    "/home/ana/hw2/gd.py:14: RuntimeWarning: overflow encountered in square\n"
    "  cost = np.sum(error**2) / (2 * m)\n"
)
# The header, and the line that is printed after each update. `n` counts from 1 and `i` from 0.
FORMATS = [
    ("", "{n},{b:.6f},{w:.6f}"),
    ("", "{b:.6f},{w:.6f}"),
    ("", "{w:.6f} {b:.6f}"),
    ("", "{i}\t{j:.4f}\t{w:.6f}\t{b:.6f}"),
    ("", "{b} {w} {j}"),
    ("iteration\tcost\tw\tb", "{i}\t{j:.4f}\t{w:.6f}\t{b:.6f}"),
    ("intercept;slope", "{b:.6f};{w:.6f}"),
    ("       m         c      loss", "{i}  {w:.6f}  {b:.6f}  {j:.6f}"),
    ("   epoch  theta_0  theta_1", "{i}  {n}  {b:.6f}  {w:.6f}"),
    (",step,theta0,theta1", "{i},{n},{b},{w}"),
    ("Iter   Theta 0   Theta 1   Cost function", "{n}   {b:.5f}   {w:.5f}   {j:.5f}"),
    ("| k | θ₀ | θ₁ | J(θ) |\n|---|---|---|---|", "| {n} | {b:.5f} | {w:.5f} | {j:.3f} |"),
    ("iter theta cost", "{n} [{b:.5f} {w:.5f}] {j:.3f}"),
    ("step,dj_dw,dj_db,w,b", "{n},-3.25,0.5,{w:.5f},{b:.5f}"),
    ("Schritt;Achse;Steigung", "{n};{b:.6f};{w:.6f}"),
    ("step,const,people", "{n},{b:.6f},{w:.6f}"),
    (
        "",
        "Iteration {i:4}: Cost {j:0.2e}  dj_dw: -6.5e+02, dj_db: -4.0e+02  w: {w: .3e}, b:{b: .5e}",
    ),
    ("learning rate: 0.01, iterations: 1500", "m {w}, b {b}, cost {j} iteration {i}"),
    ("", "Epoch {n}/100 - 0s 12ms/step - loss: {before:.4f} - w: {w:.4f} - b: {b:.4f}"),
    ("", "Epoch [{n}/100], Loss: {mse:.4f}, weight: {w:.4f}, bias: {b:.4f}"),
    ("", "[{n}/100] loss={j:.4f} slope={w:.5f} intercept={b:.5f}"),
    ("", "After {n} iterations b = {b}, m = {w}, error = {mse}"),
    ("", "step {n}: theta[0] = {b:.5f}, theta[1] = {w:.5f}"),
    ("", "step {n}: theta(1) = {b:.5f}, theta(2) = {w:.5f}"),
    ("", "θ₁={w:.5f} θ₀={b:.5f}"),
    ("", "Theta 0: {b:.5f} Theta 1: {w:.5f}"),
    ("", "b0={b:.5f} b1={w:.5f}"),
    ("", "w0={b:.5f} w1={w:.5f}"),
    ("", "a={b:.5f} b={w:.5f}"),
    ("", "a={w:.5f} b={b:.5f}"),
    ("", "iteration {i}: w, b = {w:.5f}, {b:.5f}"),
    ("", "{i} [{b:.8f} {w:.8f}]"),
    ("", "[[{b:.8f}]\n [{w:.8f}]]"),
    ("", "iter {i} theta: [[{b:.8f}]\n [{w:.8f}]] cost: [[{j:.8f}]]"),
    ("", "theta = array([{b:.8f}, {w:.8f}])"),
    ("", "({n}, np.float64({b}), np.float64({w}))"),
    ("", "{{'epoch': {i}, 'w': {w}, 'b': {b}, 'lr': 0.01}}"),
    ("", "w: tensor([{w:.4f}], requires_grad=True) b: tensor({b:.4f}, grad_fn=<SubBackward0>)"),
    ("", "params tensor([{w:.4f}, {b:.4f}], device='cuda:0', dtype=torch.float64)"),
    (
        "",
        "Iteration {n}\n  w = {w:.5f}\n  b = {b:.5f}\n  gradient = [1.5, 2.5]\n  cost = {j:.3f}\n",
    ),
    ("", "theta =\n\n   {b:.6f}\n   {w:.6f}\n"),
    ("", "2024-03-05 12:30:45,123 INFO step={n} w={w:.5f} b={b:.5f} (0.3s)"),
    ("", "\x1b[32mstep {n}\x1b[0m w={w:.5f} b={b:.5f}"),
    ("", "step {n}: y = {w:.5f}x + {b:.5f}"),
    ("", "step {n}: h(x) = {b:.5f} + {w:.5f} * x"),
    ("", WARNING + "step {n} w={w:.5f} b={b:.5f}"),
    ("", "Iteration {n}: {b:.5f} {w:.5f}"),
    ("", "Cost after iteration {i}: {j:.6f}"),
    ("", "Cost after {n} iterations: {j:.6f}"),
    ("", "epoch {n}, mean squared error {mse:.6f}"),
    ("", "epoch {n} train_loss {j:.6f} val_loss 3.21"),
    ("", "{j}"),
    ("", "The cost at iteration {i} is {j:.6f}"),
    ("", "J({n}) = {j:.6f}"),
    ("", "Epoch {n}/50\n1/1 [==========] - 0s 3ms/step - loss: {j:.5f}"),
    ("", "         [,1]\n[1,] {b:.7f}\n[2,] {w:.7f}"),
    ("", "(Intercept)  x1\n{b:.7f}  {w:.7f}"),
    ("", '[1] "{n}: b0 = {b:.5f}, b1 = {w:.5f}"'),
    ("", "{i} {j:.5f}"),
]


def printed(header, line, bug="", steps=6):
    path = descend(steps, bug)
    lines = [
        line.format(n=i + 1, i=i, b=b, w=w, j=cost(b, w), mse=2 * cost(b, w), before=cost(*path[i]))
        for i, (b, w) in enumerate(path[1:])
    ]
    return "\n".join([header, *lines])


@pytest.mark.parametrize(("header", "line"), FORMATS)
def test_reads_a_right_program(header, line):
    checked = check(towns(), printed(header, line))
    assert (checked.verdict, checked.steps.tolist()) == ("match", [1, 2, 3, 4, 5, 6])
    if "{w" in line:
        assert np.allclose(checked.theta, descend(6)[1:], atol=1e-3)


@pytest.mark.parametrize(("header", "line"), FORMATS)
def test_reads_a_wrong_program(header, line):
    checked = check(towns(), printed(header, line, "sequential-update"))
    assert (checked.mistake, checked.first_mismatch) == ("sequential-update", 1)


@pytest.mark.parametrize(
    "line", ["{n};{b:.5f};{w:.5f}", "{n}\t{b:.5f}\t{w:.5f}", "step {n}: w = {w:.4e} b = {b:.5f}"]
)
def test_decimal_commas(line):
    assert check(towns(), printed("", line).replace(".", ",")).verdict == "match"


def test_thousands_separators():
    path = descend(3000)
    text = "\n".join(f"step {i:,}: b={path[i][0]:.4f}, w={path[i][1]:.4f}" for i in (1000, 3000))
    checked = check(towns(), text)
    assert (checked.verdict, checked.steps.tolist()) == ("match", [1000, 3000])


@pytest.mark.parametrize("bug", ["", "missing-x"])
@pytest.mark.parametrize(
    "show",
    [
        lambda path: str(np.array(path)),
        lambda path: repr(np.array(path)),
        lambda path: f"history: {[[float(b), float(w)] for b, w in path]}",
        lambda path: str([cost(*at) for at in path]),
        lambda path: f"J_history = {np.array([cost(*at) for at in path])}",
        lambda path: f"w: {[float(w) for _, w in path]}\nb: {[float(b) for b, _ in path]}",
    ],
)
def test_a_history_printed_all_at_once(show, bug):
    checked = check(towns(), show(descend(11, bug)))
    assert (checked.steps.tolist(), checked.mistake) == (list(range(12)), bug or None)
    assert checked.verdict != "unknown"


def test_counted_from_one_and_printed_before_the_update():
    text = "\n".join(f"step {i + 1} b={b:.5f} w={w:.5f}" for i, (b, w) in enumerate(descend(4)))
    checked = check(towns(), text)
    assert (checked.verdict, checked.steps.tolist()) == ("match", [0, 1, 2, 3, 4])
    assert "before the update" in checked.reading


@pytest.mark.parametrize("first", [0, 1, 100])
@pytest.mark.parametrize("bug", ["", "factor-two"])
def test_every_hundredth_step_without_numbers(first, bug):
    text = "\n".join(f"w={w:.6f} b={b:.6f}" for b, w in descend(600, bug)[first::100])
    checked = check(towns(), text)
    assert (checked.steps[:2].tolist(), checked.mistake) == ([first, first + 100], bug or None)
    assert checked.verdict != "unknown"


def test_says_how_it_read_the_loss_and_overlays_it_in_our_units():
    checked = check(towns(), printed("", "epoch {i}: w={w:.4f} b={b:.4f} cost={mse:.4f}"))
    for part in ("“w” is θ₁", "“b” is θ₀", "as MSE", "your 0 is step 1", "4 decimals"):
        assert part in checked.reading
    assert np.allclose(checked.loss, [cost(*at) for at in descend(6)[1:]], atol=1e-4)


def test_labels_are_believed():
    assert check(towns(), printed("", "step {n}: w={b:.5f} b={w:.5f}")).verdict != "match"


@pytest.mark.parametrize("bug", ["", "sequential-update"])
def test_a_log_of_losses_and_then_the_final_values(bug):
    path = descend(1500, bug)
    log = [f"Iteration {i:4}: Cost {cost(*path[i + 1]):8.1f}" for i in range(0, 1500, 150)]
    log.append(f"w,b found by gradient descent: {path[-1][1]} {path[-1][0]}")
    checked = check(towns(), "\n".join(log))
    assert (checked.steps[-1], checked.mistake) == (1500, bug or None)
    assert checked.verdict != "unknown"


def test_an_opening_line_is_the_start():
    b, w = descend(1000)[-1]
    text = (
        f"Starting gradient descent at b = 0, m = 0, error = {2 * cost(0, 0)}\nRunning...\n"
        f"After 1000 iterations b = {b}, m = {w}, error = {2 * cost(b, w)}"
    )
    checked = check(towns(), text)
    assert (checked.verdict, checked.steps.tolist()) == ("match", [0, 1000])


def test_only_the_first_of_two_runs_is_used():
    text = printed("", "step {n} w={w:.5f} b={b:.5f}")
    checked = check(towns(), text + text.replace("=0.", "=7."))
    assert (checked.verdict, len(checked.rows)) == ("match", 6)
    assert "first run" in checked.reading


FINALS = [
    "{b:.6f} {w:.6f}",
    "{b:.6f}\n{w:.6f}",
    "[[{b:.6f}]\n [{w:.6f}]]",
    "Theta found by gradient descent:\n{b:.6f}\n{w:.6f}\nExpected theta (approx): -3.6303 1.1664",
    "Final slope: {w:.6f}\nFinal intercept: {b:.6f}\nR2 score: 0.71",
    "(w,b) found by gradient descent: ({w:8.6f},{b:8.6f})",
]


@pytest.mark.parametrize("steps", [{"steps": 1500}, {}])
@pytest.mark.parametrize("bug", ["", "sequential-update"])
@pytest.mark.parametrize("line", FINALS)
def test_final_values_alone(line, bug, steps):
    b, w = descend(1500, bug)[-1]
    checked = check(towns(**steps), line.format(b=b, w=w))
    assert (checked.steps.tolist(), checked.mistake) == ([1500], bug or None)
    assert checked.verdict != "unknown"


def test_final_values_from_another_step():
    b, w = descend(1499)[-1]
    checked = check(towns(steps=1500), f"w={w:.6f} b={b:.6f}")
    assert (checked.verdict, checked.first_mismatch) == ("unknown", 1500)
    assert "at step 1,499" in checked.detail


def test_steps_past_the_stop_rule_are_compared():
    settings = towns(steps=2, stop=(("loss", 1e9),))
    assert check(settings, printed("", "{n} {b:.5f} {w:.5f}")).verdict == "match"
