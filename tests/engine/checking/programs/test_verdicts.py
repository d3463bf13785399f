"""Right programs are left alone, and a planted mistake is found where it was planted."""

import json
import subprocess
import sys
from textwrap import dedent, indent

import numpy as np
import pytest

from descent_lab.engine.checking.programs import report
from descent_lab.engine.checking.programs.choice import LoopChoice
from tests.engine.checking.programs.students import (
    ADAM,
    BATCHES,
    BOWL,
    DATA,
    LINE,
    LISTS,
    LOGISTIC,
    TORCH,
    TORCH_PYTHON,
    changed,
    debug,
    write,
)

X = [0.3, 0.9, 1.4, 2.2, 2.8, 3.1, 3.9, 4.4]
Y = [1.9, 3.2, 3.7, 5.6, 6.4, 7.4, 8.6, 9.9]
GRADIENT = "np.array([np.mean((p[0] * x + p[1] - y) * x), np.mean(p[0] * x + p[1] - y)])"
WITH_GRADIENT = f"{DATA}def grad(p):\n    return {GRADIENT}\n"

ODD_BUT_RIGHT = {
    "history": """
        path = [np.zeros(2)]
        for k in range(3000):
            path.append(path[-1] - 0.1 * grad(path[-1]))
    """,
    "table": """
        path = np.zeros((3001, 2))
        for k in range(3000):
            path[k + 1] = path[k] - 0.1 * grad(path[k])
    """,
    "recursion": """
        def go(p, n):
            if n == 0:
                return p
            return go(p - 0.2 * grad(p), n - 1)
        go(np.zeros(2), 800)
    """,
    "closure": """
        def main():
            p = np.zeros(2)
            def step():
                nonlocal p
                p = p - 0.1 * grad(p)
            [step() for _ in range(3000)]
        main()
    """,
    "cached": """
        p = np.zeros(2)
        g = grad(p)
        for k in range(3000):
            p = p - 0.1 * g
            g = grad(p)
    """,
    "look ahead": """
        p, v = np.zeros(2), np.zeros(2)
        for k in range(900):
            v = 0.9 * v - 0.05 * grad(p + 0.9 * v)
            p = p + v
    """,
    "schedule": """
        p = np.zeros(2)
        for k in range(4000):
            lr = 0.2 / (1 + 0.001 * k)
            p -= lr * grad(p)
    """,
    "clipped": """
        p = np.zeros(2)
        for k in range(3000):
            p -= 0.1 * np.clip(grad(p), -1, 1)
    """,
    "class attributes": """
        class Line:
            w = b = 0.0
        for k in range(3000):
            gw, gb = grad([Line.w, Line.b])
            Line.w -= 0.1 * gw
            Line.b -= 0.1 * gb
    """,
    "rejected steps": """
        J = lambda p: np.mean((p[0] * x + p[1] - y) ** 2)
        p, size = np.zeros(2), 900.0
        for k in range(2000):
            trial = p - size * grad(p)
            if J(trial) < J(p):
                p, size = trial, size * 1.1
            else:
                size /= 2
    """,
    "annotated": """
        def main() -> None:
            p: np.ndarray = np.zeros(2)
            for k in range(3000):
                g: np.ndarray = grad(p)
                p -= 0.1 * g
        main()
    """,
    "two rates": """
        w = b = 0
        lr_w, lr_b = 0.05, 0.2
        for k in range(3000):
            e = w * x + b - y
            w -= lr_w * (e * x).mean()
            b -= lr_b * e.mean()
    """,
    "nudging": """
        def J(w, b):
            return np.mean((w * x + b - y) ** 2)
        w = b = 0
        for k in range(3000):
            dw = (J(w + 1e-6, b) - J(w - 1e-6, b)) / 2e-6
            db = (J(w, b + 1e-6) - J(w, b - 1e-6)) / 2e-6
            w, b = w - 0.05 * dw, b - 0.05 * db
    """,
    "pandas": """
        import pandas as pd
        d = pd.DataFrame({'x': x, 'y': y})
        p = {'w': 0, 'b': 0}
        for k in range(500):
            d['e'] = p['w'] * d.x + p['b'] - d.y
            p['w'] -= 0.22 * (d.e * d.x).mean()
            p['b'] -= 0.22 * d.e.mean()
    """,
}


@pytest.mark.parametrize(
    "text",
    [LINE, LISTS, *(WITH_GRADIENT + dedent(each) for each in ODD_BUT_RIGHT.values())],
    ids=["line", "lists", *ODD_BUT_RIGHT],
)
def test_a_right_line_is_correct_and_ends_at_least_squares(tmp_path, text):
    result = debug(tmp_path, text)
    assert (result.verdict, result.line) == ("correct", None), result.detail
    assert sorted(result.theta) == pytest.approx(sorted(np.polyfit(X, Y, 1)), rel=1e-4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LOGISTIC, "log loss of a logistic model with an L2 penalty"),
        (BOWL, "your cost"),
        (BATCHES, "momentum"),
        (ADAM, "Adam"),
        ("v = 5\nfor _ in range(200):\n    v -= 0.1 * (2 * v - 3)\n", "no cost"),
    ],
    ids=["ridge", "function", "batches", "adam", "bare"],
)
def test_the_rule_and_the_cost_are_named(tmp_path, text, words):
    result = debug(tmp_path, text)
    assert result.verdict == "correct" and words in result.detail


PLANTED = [
    (LINE, "np.sum(err * x)", "np.sum(err)"),
    (LINE, "w = w - rate", "w = w + rate"),
    (LINE, "b = b - rate * db", "b = b - rate * dw"),
    (LINE, "b = b - rate * db", "b - rate * db"),
    (LINE, "b = b - rate * db", "b = rate * db"),
    (LINE + "    b: float\n", "w = w - rate * dw", "w = w - rate * db"),
    (LINE, "w * x + b - y", "w * x - y"),
    (LINE, "w * x + b - y", "w * x + b + y"),
    (LINE, "np.sum(err) / m", "np.sum(err)"),
    (LINE, "np.sum(err * x) / m", "np.sum(err) * x / m"),
    (LINE, "err ** 2) / (2 * m)", "err) / (2 * m)"),
    (LINE, "/ (2 * m)", "/ 2 * m"),
    (LISTS, "da += miss", "da = miss"),
    (LISTS, "        dc += miss", "    dc += miss"),
    (LISTS, "range(len(xs))", "range(1, len(xs))"),
    (LISTS, "miss * xs[i]", "miss * ys[i]"),
    (LISTS, "    return da /", "        return da /"),
    (LISTS, "    return a, c", "        return a, c"),
    (LOGISTIC, "exp(-z)", "exp(z)"),
    (LOGISTIC, " + lam * self.w)", ")"),
    (LOGISTIC, "np.log(1 - p)", "np.log(1 + p)"),
    (BOWL, "4 * (v + 1) + u", "2 * (v + 1) + u"),
    (BOWL, "2 * (u - 3) + v", "2 * (u - 3)"),
    (BOWL, "abs(f(u, v) - before)", "f(u, v) - before"),
    (BATCHES, "0.8 * velocity + g", "0.8 * velocity - g"),
    (ADAM, "0.001 * g ** 2", "0.001 * g"),
    (ADAM, "-r * p[0] * t", "-r * p[0]"),
]


@pytest.mark.parametrize(("text", "old", "new"), PLANTED, ids=[new for *_, new in PLANTED])
def test_a_planted_mistake_is_found_at_its_line(tmp_path, text, old, new):
    wrong, line = changed(text, old, new)
    result = debug(tmp_path, wrong)
    equally_good = {"0.8 * velocity - g": line + 1}.get(new, line)
    assert result.verdict == "mistake" and result.line in (line, equally_good), report.as_text(
        result
    )


@pytest.mark.parametrize(
    ("text", "old", "new", "lines"),
    [
        (LINE, "    b = b - rate * db\n", "", {8, 11, 12}),
        (LINE, "    b = b - rate * db", "    b_new = b - rate * db", {13}),
        (
            LINE,
            "    db = np.sum(err) / m\n    w = w - rate * dw",
            "    w = w - rate * dw\n    db = np.sum(w * x + b - y) / m",
            {11, 12},
        ),
        (
            LINE,
            "    w = w - rate * dw\n    b = b - rate * db",
            "w = w - rate * dw\nb = b - rate * db",
            {12, 13},
        ),
        (LINE, "m = len(x)", "m = len(x)\nx = x.reshape(-1, 1)", {9}),
        (LISTS, "da, dc = slopes", "dc, da = slopes", {11, 16}),
        (BATCHES, "ys = y[order]", "ys = y", {8, 9}),
        (BATCHES, "at:at + 16], ys[at:at + 16]", "at:16], ys[at:16]", {11}),
    ],
    ids=[
        "never updated",
        "not kept",
        "in turn",
        "after the loop",
        "shapes",
        "swapped",
        "unpaired",
        "empty",
    ],
)
def test_mistakes_that_span_lines(tmp_path, text, old, new, lines):
    result = debug(tmp_path, changed(text, old, new)[0])
    assert result.verdict == "mistake" and result.line in lines, report.as_text(result)


@pytest.mark.parametrize(
    ("text", "old", "new", "headline", "below"),
    [
        (BATCHES, "range(0, 60, 16)", "range(4)", "overlap", 1),
        (
            BATCHES,
            "    for at in range(0, 60, 16):\n",
            "    rate = rate * 0.5 ** epoch\n    for at in range(0, 60, 16):\n",
            "dies away",
            0,
        ),
        (LOGISTIC, "> 0) * 1.0", "> 0) + 1.0", "not 0 and 1", 0),
        (BOWL, "abs(f(u, v) - before) < 1e-12", "abs(gu) < 1e-6 or abs(gv) < 4.1", "too soon", 0),
    ],
    ids=["overlap", "compounding", "labels", "or"],
)
def test_right_steps_in_a_wrong_run(tmp_path, text, old, new, headline, below):
    if headline == "overlap":
        text = text.replace("np.random.permutation(60)", "np.arange(60)")
    text = text.replace("0.02 * v", "rate * v").replace(
        "np.random.seed(1)", "np.random.seed(1); rate = 0.002"
    )
    text = text.replace("np.log(1 - p))", "np.log(1 - p + 1e-12))")
    wrong, line = changed(text, old, new)
    result = debug(tmp_path, wrong)
    assert headline in result.headline and result.line == line + below, report.as_text(result)


@pytest.mark.parametrize(
    ("start", "headline"),
    [
        ("p, a, b = np.array([0, 0]), np.zeros(1), np.zeros(1)", "array of integers"),
        ("p = np.zeros(2); a = b = np.zeros(1)", "share one array"),
    ],
)
def test_mistakes_in_how_arrays_are_made(tmp_path, start, headline):
    loop = """
        for k in range(500):
            g = grad(p)
            a *= 0.5
            b *= 0.5
            a += g[0]
            b += g[1]
            p[0] = p[0] - 0.05 * a[0]
            p[1] = p[1] - 0.05 * b[0]
    """
    result = debug(tmp_path, WITH_GRADIENT + start + dedent(loop))
    assert headline in result.headline and result.line == 7, report.as_text(result)


@pytest.mark.parametrize(
    ("shuffling", "verdict"),
    [
        ("rng.shuffle(X)", "mistake"),
        ("y = y[rng.permutation(50)]", "mistake"),
        ("order = rng.permutation(50); X, y = X[order], y[order]", "correct"),
    ],
)
def test_rows_that_are_shuffled_before_the_loop(tmp_path, shuffling, verdict):
    text, line = changed(LOGISTIC, "Model().fit", f"{shuffling}\nModel().fit")
    result = debug(tmp_path, text)
    assert (result.verdict, result.line) == (verdict, line if verdict == "mistake" else None)


def test_an_iterator_lasts_one_epoch(tmp_path):
    loop = """
        w, rows = 0.0, zip(x, y)
        for epoch in range(50):
            for a, b in rows:
                w -= 0.01 * (w * a - b) * a
    """
    result = debug(tmp_path, DATA + dedent(loop))
    assert (result.headline, result.line) == ("The rows are used up", 8)


def test_a_fix_that_is_shown_makes_the_program_right(tmp_path):
    wrong, line = changed(LINE, "np.sum(err * x)", "np.sum(err)")
    result = debug(tmp_path, wrong)
    assert result.wrong == (0,) and result.parameters == ("w", "b")
    assert "line" not in result.headline.lower()
    assert (tmp_path / "program.py").read_text("utf-8") == wrong
    ((number, text),) = result.fix.added
    lines = wrong.split("\n")
    lines[number - 1] = text
    printed = subprocess.check_output([sys.executable, "-c", "\n".join(lines) + "print(w, b)"])
    assert number == line
    assert [*map(float, printed.split())] == pytest.approx(np.polyfit(X, Y, 1))


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("rate = 0.05", "rate = 0.5", "rate-too-large"),
        ("rate = 0.05", "rate = 0.000001", "rate-too-small"),
        ("3.7, 5.6", "np.nan, 5.6", "missing-values"),
        (
            "m = len(x)\nw, b = 0.0, 0.0\nrate = 0.05",
            "m = len(x)\nx = 300 * x\nw, b = 0.0, 0.0\nrate = 1e-6",
            "ill-conditioned",
        ),
    ],
)
def test_right_code_that_its_settings_defeat(tmp_path, old, new, finding):
    result = debug(tmp_path, changed(LINE, old, new)[0])
    assert (result.verdict, result.findings[0].id, result.line) == ("settings", finding, None)


def _loop(rate, gradient="grad(p)"):
    return f"p = np.zeros(2)\nfor k in range(2000):\n    p = p - {rate} * {gradient}\n"


@pytest.mark.parametrize(("rates", "bad", "good"), [((0.1, 0.9), 11, 8), ((0.9, 0.1), 8, 11)])
def test_a_loop_that_arrives_does_not_hide_one_that_diverges(tmp_path, rates, bad, good):
    result = debug(tmp_path, WITH_GRADIENT + "".join(map(_loop, rates)))
    assert (result.verdict, result.findings[0].id) == ("settings", "rate-too-large")
    assert f"That is the loop at line {bad}. The loop at line {good} is right." in result.detail


def test_a_mistake_in_the_last_of_many_loops_is_found(tmp_path):
    result = debug(tmp_path, WITH_GRADIENT + 5 * _loop(0.1) + _loop(0.1, "-grad(p)"))
    assert (result.verdict, result.line) == ("mistake", 24)


@pytest.mark.parametrize(
    ("rates", "verdict", "words"),
    [
        ([0.1, 0.2, 0.9], "correct", "That is run 1 of the loop. Run 3 goes wrong"),
        ([1e-6, 0.1], "correct", "That is run 2 of the loop. Run 1 goes wrong"),
        ([0.1, 0.2], "correct", ""),
        ([0.8, 0.9], "settings", ""),
    ],
)
def test_one_loop_may_try_several_rates(tmp_path, rates, verdict, words):
    result = debug(tmp_path, f"{WITH_GRADIENT}for rate in {rates}:\n{indent(_loop('rate'), ' ')}")
    assert result.verdict == verdict and words in result.detail
    assert ("goes wrong" in result.detail) == bool(words)


def test_a_likelihood_may_be_climbed_and_printed_at_listed_steps(tmp_path):
    text = """
        Z = np.array([np.ones(8), x]) * [1, -1, -1, 1, -1, 1, 1, 1]
        def fit(p):
            return -np.logaddexp(0, -p @ Z).sum()
        p = np.zeros(2)
        for k in range(1, 2001):
            p += 0.05 * (Z @ (1 - np.tanh(p @ Z / 2)) / 2)
            if k in (1, 10, 100):
                print("log-likelihood", fit(p))
    """
    assert debug(tmp_path, DATA + dedent(text)).verdict == "correct"


@pytest.mark.parametrize(
    ("rows", "size", "sign", "headline"),
    [
        (200, 1, "+", "uphill"),
        (200, 30, "+", "The steps are wrong"),
        (12_000, 3, "-", "The descent is right"),
        (12_000, 3, "+", "uphill"),
    ],
)
def test_many_rows_or_parameters(tmp_path, rows, size, sign, headline):
    text = f"""
        import numpy as np
        X = np.random.default_rng(0).normal(size=({rows}, {size}))
        y, w = X.sum(axis=1) + np.sin(X[:, 0]), np.zeros({size})
        for k in range(100):
            e = X @ w - y
            loss = np.mean(e**2) / 2
            w = w {sign} 0.1 * X.T @ e / len(y)
    """
    result = debug(tmp_path, text)
    assert headline in result.headline and result.line == (8 if sign == "+" else None)
    assert "other parameters" not in result.detail


@pytest.mark.parametrize(
    "before",
    [
        "a = " + "+".join("1" * 900),
        "".join(f"{' ' * n}for _ in [1]:\n" for n in range(15)) + " " * 15 + "0",
    ],
    ids=["long sum", "nested loops"],
)
def test_what_python_can_run_is_no_error_however_deep(tmp_path, before):
    assert debug(tmp_path, f"{before}\n{LINE}").verdict in ("correct", "unknown")


def test_a_finding_quotes_no_rate_that_the_program_does_not_have(tmp_path):
    # This form of momentum at rate 9 is ours at rate 1.8.
    loop = (
        "p = v = np.zeros(2)\nfor k in range(60):\n v = 0.8 * v + 0.2 * grad(p)\n p = p - 9 * v\n"
    )
    result = debug(tmp_path, WITH_GRADIENT + loop)
    assert result.findings[0].id == "rate-too-large" and "1.8" not in report.as_text(result)[:200]


def test_an_overflow_that_raises_is_put_down_to_the_rate(tmp_path):
    text = changed(BOWL, "0.1 * gu, v - 0.1 * gv", "0.9 * gu, v - 0.9 * gv")[0]
    result = debug(tmp_path, text)
    assert result.findings[0].id == "rate-too-large" and "OverflowError" in result.detail


def test_steps_are_the_updates_that_were_made(tmp_path):
    text = """
        v, n = 8.0, 0
        while True:
            g = 2 * v
            if abs(g) < 1e-3:
                break
            v -= 0.25 * g
            n += 1
        print(n)
    """
    result = debug(tmp_path, text)
    assert result.steps == int(result.output) == 14
    assert debug(tmp_path, BATCHES).steps == 80 * 4


@pytest.mark.parametrize(
    "text",
    [
        DATA + "print(np.polyfit(x, y, 1))",
        DATA + "total = 0\nfor a, b in zip(x, y):\n    total += 0.5 * (a - b) ** 2\n",
        LISTS.replace("print(fit(0.05))", ""),
        "",
    ],
    ids=["closed form", "a sum", "never called", "empty"],
)
def test_no_descent(tmp_path, text):
    assert debug(tmp_path, text).verdict == "no-descent"


def test_watch_and_a_choice_name_the_variables(tmp_path):
    watched = "import descent_lab\n" + LINE + "    descent_lab.watch(w=w, b=b, loss=cost)\n"
    assert debug(tmp_path, watched).parameters == ("w", "b")
    assert debug(tmp_path, watched.replace("w=w, ", "")).parameters == ("b",)
    assert debug(tmp_path, LINE, choice=LoopChoice(8, ("w",))).parameters == ("w",)
    assert "numbers in v." in debug(tmp_path, LINE, choice=LoopChoice(8, ("v",))).detail
    subprocess.run([sys.executable, write(tmp_path, watched)], check=True)


def test_a_notebook_is_blamed_by_cell_and_its_shell_lines_are_skipped(tmp_path):
    wrong = changed(LINE, "np.sum(err * x)", "np.sum(err)")[0].removeprefix(DATA)
    sources = [
        "!echo hi > ran.txt\n%matplotlib inline\n" + DATA,
        "%%bash\necho hi > ran.txt",
        wrong,
    ]
    cells = [{"cell_type": "code", "source": each.splitlines(True)} for each in sources]
    cells.insert(1, {"cell_type": "markdown", "source": "Now fit it"})
    facts = report.as_json(debug(tmp_path, json.dumps({"cells": cells}), "fit.ipynb"))
    assert (facts["verdict"], facts["cell"], facts["line"]) == ("mistake", 3, 6)
    assert not (tmp_path / "ran.txt").exists()


@pytest.mark.skipif(not TORCH_PYTHON, reason="set STUDENT_PYTHON to a Python that has torch")
@pytest.mark.parametrize(
    ("old", "new", "verdict", "line"),
    [
        ("lr=0.1", "lr=0.1, momentum=0.5", "correct", None),
        ("    opt.zero_grad()\n", "", "mistake", 9),
        ("net(x), y", "net(x), y.flatten()", "mistake", 9),
    ],
)
def test_torch(tmp_path, old, new, verdict, line):
    result = debug(tmp_path, changed(TORCH, old, new)[0], python=TORCH_PYTHON)
    assert (result.verdict, result.line) == (verdict, line)
