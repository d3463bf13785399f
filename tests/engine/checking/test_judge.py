import numpy as np
import pytest

from descent_lab.engine.checking.check import check
from descent_lab.engine.checking.judge import Observed, compare, known_mistake
from descent_lab.engine.data.table import table_of
from descent_lab.engine.settings.settings import Settings
from tests.engine.checking.students import from_iter_0

X = np.column_stack([np.ones(6), [1.0, 2, 3, 4, 5, 7]])
Y = np.array([31.0, 52, 68, 95, 110, 149])
RATE = 0.02


def gradient(points):
    return (points @ X.T - Y) @ X / len(Y)


def observe(update, start=(0.3, -0.8)):
    path, kept = [np.array(start)], {}
    for _ in range(6):
        path.append(np.array(update(*path[-1], kept), dtype=float))
    path = np.array(path)
    return Observed(path[:-1], np.diff(path, axis=0), 1e-12 * (1 + np.abs(path[1:])))


def g(b, w):
    return gradient(np.array([b, w]))


def right(b, w, kept):
    return np.array([b, w]) - RATE * g(b, w)


def slope_first(b, w, kept):
    w -= RATE * g(b, w)[1]
    return b - RATE * g(b, w)[0], w


def bias_not_reset(b, w, kept):
    kept["b"] = kept.get("b", 0) + g(b, w)[0]
    return b - RATE * kept["b"], w - RATE * g(b, w)[1]


WRONG = [
    (slope_first, "sequential-update", (0,)),
    (bias_not_reset, "gradient-not-reset", (0,)),
    (lambda b, w, _: [b, w] + RATE * g(b, w), "wrong-sign", (0, 1)),
    (lambda b, w, _: [b, w] - RATE * g(b, w) * [1, -1], "wrong-sign", (1,)),
    (lambda b, w, _: (b, w - RATE * g(b, w)[1]), "not-updated", (0,)),
    (lambda b, w, _: (b, w), "not-updated", (0, 1)),
    (lambda b, w, _: [b, w] - RATE * g(b, w)[::-1], "swapped-gradients", (0, 1)),
    (lambda b, w, _: -RATE * g(b, w), "assigned-not-subtracted", (0, 1)),
    (lambda b, w, kept: [b, w] - RATE * kept.setdefault("g", g(b, w)), "stale-gradient", (0, 1)),
]


@pytest.mark.parametrize(("update", "name", "parameters"), WRONG)
def test_a_mistake_is_named_with_its_parameters(update, name, parameters):
    found = known_mistake(observe(update), gradient, "bw")
    assert (found.id, found.parameters) == (name, parameters)


@pytest.mark.parametrize(("update", "name", "parameters"), WRONG)
def test_printed_steps_get_the_verdict_that_a_programs_steps_do(update, name, parameters):
    settings = Settings(table=table_of("", {"x": X[:, 1], "y": Y}), rate=RATE)
    fit = check(settings, from_iter_0(observe(update).points)).fits[0]
    assert (fit.id, fit.parameters) == (name, parameters)


def test_nothing_is_named_for_right_or_strange_steps():
    assert known_mistake(observe(right), gradient, "bw") is None
    strange = observe(lambda b, w, _: [b, w] - RATE * np.tanh(g(b, w) / 50))
    assert known_mistake(strange, gradient, "bw") is None


def test_each_parameter_is_described():
    ours = np.tile([[1.0], [-0.4], [0.2]], 8)
    yours = ours * [1, 0, -1, 1 / 2.6, 97, -2, 1.03, 1]
    yours[1, -1] = 5
    assert [step.words for step in compare(yours, ours, np.full((1, 8), 1e-9))] == [
        "matches",
        "does not move",
        "wrong sign",
        "2.6× too small",
        "97× too large",
        "wrong sign, and 2× too large",
        "3% too large",
        "differs",
    ]
