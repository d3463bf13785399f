import numpy as np

from descent_lab.engine.checking.check import check
from descent_lab.engine.data.table import table_of
from descent_lab.engine.settings.settings import Settings
from tests.engine.checking.students import descend

X, Y = np.array([1.0, 4, 6, 9]), np.array([2.0, 7, 9, 16])
SETTINGS = Settings(table=table_of("t", {"x": X, "y": Y}), rate=0.01)


def printed(rate, bug=""):
    path = descend(6, bug, rate, x=X, y=Y)[1:]
    return "\n".join(f"step {k}: b={b:.6g} w={w:.6g}" for k, (b, w) in enumerate(path, 1))


def test_right_code_that_explodes_is_told_why():
    checked = check(SETTINGS.but(rate=0.5), printed(0.5))
    assert checked.verdict == "match"
    assert "0.5 is too large" in checked.detail


def test_an_unscaled_run_that_explodes_is_told_why_when_the_settings_scale():
    checked = check(SETTINGS.but(rate=0.5, scale="standard"), printed(0.5))
    assert checked.mistake == "scaling"
    assert "0.5 is too large" in checked.detail


def test_a_healthy_run_gets_no_warning():
    assert "trouble" not in check(SETTINGS, printed(0.01)).detail


def test_the_right_numbers_are_those_that_the_fixed_program_will_print():
    checked = check(SETTINGS.but(scale="auto"), printed(0.01, "sum-not-mean"))
    assert checked.mistake == "sum-not-mean"
    assert np.allclose(checked.rows[0].ours, [0.01 * Y.mean(), 0.01 * (X * Y).mean()])
