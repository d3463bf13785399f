"""Rows far into a run are judged rightly, for little more than one replay."""

import numpy as np
import pytest

from descent_lab.engine.checking.check import check
from descent_lab.engine.checking.program import Program
from descent_lab.engine.settings.settings import Settings
from tests.engine.checking.students import X, Y, as_csv, cost, line_gradient, towns
from tests.engine.examples import textbook

FAR = 500_000


@pytest.fixture
def taken(monkeypatch):
    counts, advance = [], Program.advance

    def counting(self, state, step, count, *others):
        counts.append(count)
        return advance(self, state, step, count, *others)

    monkeypatch.setattr(Program, "advance", counting)
    return counts


@pytest.mark.parametrize(
    "steps",
    [[FAR], range(FAR - 5, FAR), range(0, FAR, FAR // 20)],
    ids=["one row", "the last few", "evenly spread"],
)
def test_finding_nothing_takes_under_two_replays(taken, steps):
    text = "\n".join(f"step {k} b={np.sin(k + 1):.6f} w={np.cos(k):.6f} loss=3.5" for k in steps)
    assert check(towns(optimizer="adam", rate=1e-5), text).verdict == "unknown"
    assert 0 < sum(taken) < 2 * FAR


def test_a_right_trace_with_its_losses_is_replayed_once(taken):
    path = textbook("adam", lambda theta, _: line_gradient(theta), (0, 0), [1e-4] * 20_000)
    rows = [(b, w, cost(b, w)) for b, w in path[::1000]]
    text = "\n".join(f"step {1000 * k} b={b} w={w} loss={j}" for k, (b, w, j) in enumerate(rows))
    assert check(towns(optimizer="adam", rate=1e-4), text).verdict == "match"
    assert 20_000 <= sum(taken) < 1.1 * 20_000


@pytest.mark.parametrize("step", [FAR, FAR + 1])
def test_newtons_cycle_is_not_gone_round_for_ever(taken, step):
    settings = Settings(formula="x^4/4 - x^2 + 2x", start=(0.0,), optimizer="newton", rate=1.0)
    checked = check(settings, f"step {step} x={step % 2:.6f}")
    assert (checked.first_mismatch, checked.rows[0].ours) == (None, (step % 2,))
    assert 0 < sum(taken) < FAR / 10


@pytest.mark.parametrize("name", ["line-search", "gauss-newton"])
def test_a_search_that_has_arrived_stays_there(name):
    best = np.polyfit(X, Y, 1)[::-1]
    checked = check(towns(optimizer=name, rate=1.0), as_csv([best]).replace("\n0,", f"\n{FAR},"))
    assert checked.verdict == "match"
