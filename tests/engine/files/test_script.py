import json
import runpy
import subprocess
import sys

import pytest

from descent_lab.engine.data.table import table_of
from descent_lab.engine.files.script import write_script
from descent_lab.engine.optimizers.rules import RULES
from descent_lab.engine.settings.settings import SCALES, Settings
from tests.engine.examples import (
    HOUSES,
    NARROW,
    ROSENBROCK,
    WIDE,
    data,
    finished,
    formula,
    last_theta,
    scatter,
    suits,
)

HOSTILE = table_of(
    '"""\nexit(3)', {'a"""\nexit(1)#': [1, 2, 4], "\\\r exit(2) \udc80 é": [2, 3, 7]}
)


def export(tmp_path, settings):
    run = finished(settings)
    write_script(tmp_path / "run.py", run.plan, run.last)
    return tmp_path / "run.py", pytest.approx(last_theta(run), rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("optimizer", RULES)
def test_the_script_stands_alone(tmp_path, optimizer):
    path, expected = export(tmp_path, HOUSES.but(optimizer=optimizer, scale="auto", steps=40))
    done = subprocess.run([sys.executable, "-I", path], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout.splitlines()[-1]) == expected


@pytest.mark.parametrize(
    "settings",
    [
        *(ROSENBROCK.but(optimizer=name, steps=60) for name in RULES if suits(name, ROSENBROCK)),
        *(WIDE.but(optimizer=name, cost="sse", steps=30) for name in RULES),
        *(NARROW.but(scale=name, degree=2, steps=30) for name in SCALES),
        *(NARROW.but(scale=name, degree=3, intercept=False, steps=30) for name in SCALES),
        NARROW.but(optimizer="line-search"),
        NARROW.but(batch=5, optimizer="adam", seed=4, steps=2000),
        NARROW.but(batch=5, shuffle=False, cost="half-sse", steps=50),
        data(*scatter(5000, 1), batch=2000, steps=10),
        NARROW.but(rate=0.01, rate_changes=((5, 0.1),), start="random", steps=20),
        *(
            NARROW.but(rate=0.1, rate_changes=((5, 0.2),), schedule=name, decay_every=3, steps=20)
            for name in ("step", "exponential", "inverse")
        ),
        formula("|lambda|^1.5 + max(theta, 0) + cos(theta)/lambda^-2", 1, 2, steps=9),
        formula("sqrt(1 + g^2) + k^4", 0.5, 2, optimizer="newton", steps=5),
        formula("3x", 1, steps=0),
        data([3], [4], steps=5),
        HOUSES.but(rate=1e-3, steps=50),
        Settings(table=HOSTILE, steps=20),
    ],
)
def test_the_script_repeats_the_run(tmp_path, capsys, settings):
    path, expected = export(tmp_path, settings)
    runpy.run_path(str(path))
    assert json.loads(capsys.readouterr().out.splitlines()[-1]) == expected
